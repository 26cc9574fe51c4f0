//! `init` and `token`.

use std::path::PathBuf;

use clap::{
    Args, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use peaklog_node::{Log, NewLog, Result, Scope};
use peaklog_prover::{KeyAlgorithm, PublicKey};
use serde_json::json;

use crate::{exit::Exit, output::Output, reach::FolderArgs};

#[derive(Args)]
pub struct Init {
    /// A label, which anyone with a receipt can read
    #[arg(long, default_value = "", hide_default_value = true)]
    name: String,
    /// Sign with an ML-DSA key as well as the Ed25519 one
    #[arg(long, value_name = "ALG", value_parser = post_quantum_parser())]
    post_quantum: Option<KeyAlgorithm>,
    /// Write the recovery key to this new file instead of the log's folder
    #[arg(long, value_name = "PATH")]
    recovery_key: Option<PathBuf>,
    #[command(flatten)]
    folder: FolderArgs,
}

#[derive(Args)]
pub struct Token {
    #[command(subcommand)]
    action: TokenAction,
    #[command(flatten)]
    folder: FolderArgs,
}

#[derive(Subcommand)]
enum TokenAction {
    /// Print a new token. Only its hash is kept
    Create {
        /// It becomes the source of the events sent with the token
        name: String,
        /// write: stamp, and record in its own runs. approve: approvals, gate decisions and leases in any run.
        /// read: receipts, runs and salts. audit: the log file. May be repeated
        #[arg(long, required_unless_present = "replaces", value_delimiter = ',', value_parser = scope_parser())]
        scope: Vec<Scope>,
        /// Inherit the runs of this token and, without --scope, its scopes
        #[arg(long, value_name = "OLD")]
        replaces: Option<String>,
    },
    /// List the tokens
    List,
    /// Refuse a token from the next request on
    Revoke {
        /// The token's name
        name: String,
    },
}

/// Reads the name of an ML-DSA algorithm.
pub fn post_quantum_parser() -> impl TypedValueParser<Value = KeyAlgorithm> {
    PossibleValuesParser::new(["ml-dsa-44", "ml-dsa-65", "ml-dsa-87"])
        .try_map(|name| name.parse::<KeyAlgorithm>())
}

fn scope_parser() -> impl TypedValueParser<Value = Scope> {
    PossibleValuesParser::new(["write", "approve", "read", "audit"]).try_map(|name| name.parse::<Scope>())
}

pub async fn init(args: Init, out: Output) -> Result<Exit> {
    let (dir, mut new) = (args.folder.dir()?, NewLog::default());
    (new.name, new.post_quantum, new.recovery_key) = (args.name, args.post_quantum, args.recovery_key);
    let log = Log::create(&dir, &new).await?;
    let (keys, recovery) = (log.keys().await?, new.recovery_path(&dir));
    let signing = keys.latest().signing;

    out.say(format_args!("created a log in {}", dir.display()));
    out.say(format_args!("origin: {}", log.origin()));
    signing.iter().for_each(|key| out.say(format_args!("signing key: {} ({})", key.id(), key.algorithm())));
    out.say(format_args!("recovery key: {}", recovery.display()));
    out.hint("keep the recovery key on another machine: whoever has it can replace the signing keys");
    out.json(&json!({
        "dir": dir.to_string_lossy(),
        "origin": log.origin(),
        "signing_keys": signing.iter().map(PublicKey::id).collect::<Vec<_>>(),
        "recovery_key": recovery.to_string_lossy(),
    }));
    Ok(Exit::DONE)
}

pub async fn token(args: Token, out: Output) -> Result<Exit> {
    let log = args.folder.log()?;
    match args.action {
        TokenAction::Create { name, mut scope, replaces } => {
            let tokens = log.tokens().await?;
            let old = tokens.iter().find(|token| Some(&token.name) == replaces.as_ref());
            if let Some(old) = old.filter(|_| scope.is_empty()) {
                scope.clone_from(&old.scopes);
            }
            let secret = match &replaces {
                Some(old) => log.create_token_replacing(&name, &scope, old).await?,
                None => log.create_token(&name, &scope).await?,
            };
            out.say(&secret);
            out.hint("put it in PEAKLOG_TOKEN; it cannot be shown again");
            if let Some(old) = old.filter(|old| old.revoked.is_none()) {
                out.hint(format!("the old token works until: peaklog token revoke {}", old.name));
            }
            out.json(&json!({"name": name, "scopes": scope, "token": &secret}));
        }
        TokenAction::List => {
            let tokens = log.tokens().await?;
            let rows = tokens.iter().map(|token| {
                let scopes: Vec<_> = token.scopes.iter().map(Scope::to_string).collect();
                let revoked = token.revoked.clone().unwrap_or_default();
                let replaces = token.replaces.clone().unwrap_or_default();
                vec![token.name.clone(), scopes.join(","), token.created.clone(), revoked, replaces]
            });
            out.table(&["NAME", "SCOPES", "CREATED", "REVOKED", "REPLACES"], rows);
            out.json(&json!({"tokens": tokens}));
        }
        TokenAction::Revoke { name } => {
            log.revoke_token(&name).await?;
            out.say(format_args!("revoked the token {name}"));
            out.json(&json!({"name": name, "revoked": true}));
        }
    }
    Ok(Exit::DONE)
}
