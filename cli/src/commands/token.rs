//! `peaklog token`

use clap::{
    Args, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use peaklog_node::{ErrorKind, Log, Result, Scope};
use peaklog_prover::Hash;
use serde_json::json;

use crate::{
    args::{
        log::FolderArgs,
        quota::{self, QuotaArgs},
    },
    output::{Exit, Output},
};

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
        /// read: receipts, runs and salts. audit: the log file. member: at a hub, the heads of one log. May be repeated
        #[arg(long, required_unless_present = "replaces", value_delimiter = ',', value_parser = scope_parser())]
        scope: Vec<Scope>,
        /// Inherit the runs and the quota of this token and, without --scope, its scopes
        #[arg(long, value_name = "OLD")]
        replaces: Option<String>,
        /// With --scope member: the log whose heads it may send
        #[arg(long, value_name = "HASH", conflicts_with = "replaces")]
        origin: Option<Hash>,
    },
    /// List the tokens, with their quotas
    List,
    /// Limit what a token may ask of a node. Past its quota it gets 429
    Quota {
        /// The token's name
        name: String,
        #[command(flatten)]
        limits: QuotaArgs,
    },
    /// Refuse a token from now on, and end its requests under way
    Revoke {
        /// The token's name
        name: String,
    },
}

fn scope_parser() -> impl TypedValueParser<Value = Scope> {
    PossibleValuesParser::new(["write", "approve", "read", "audit", "member"])
        .try_map(|name| name.parse::<Scope>())
}

impl Token {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let log = match self.action {
            // A token's name must be found before it can be revoked.
            TokenAction::List | TokenAction::Revoke { .. } => self.folder.open_with(Log::open_to_revoke)?,
            _ => self.folder.log()?,
        };
        match self.action {
            TokenAction::Create { name, mut scope, replaces, origin } => {
                let tokens = log.tokens().await?;
                let old = tokens.iter().find(|token| Some(&token.name) == replaces.as_ref());
                if let Some(old) = old.filter(|_| scope.is_empty()) {
                    scope.clone_from(&old.scopes);
                }
                let secret = match (&replaces, origin) {
                    (Some(old), _) => log.create_token_replacing(&name, &scope, old).await?,
                    (None, None) => log.create_token(&name, &scope).await?,
                    (None, Some(origin)) if scope == [Scope::Member] => {
                        log.create_member_token(&name, origin).await?
                    }
                    (None, Some(_)) => {
                        return Err(
                            ErrorKind::Usage.error("bad_scope", "--origin goes with --scope member alone")
                        );
                    }
                };
                out.say(&secret);
                let variable =
                    if scope.contains(&Scope::Member) { "PEAKLOG_HUB_TOKEN" } else { "PEAKLOG_TOKEN" };
                out.hint(format!("put it in {variable}; it cannot be shown again"));
                if let Some(old) = old.filter(|old| old.revoked.is_none()) {
                    out.hint(format!("the old token works until: peaklog token revoke {}", old.name));
                }
                out.json(&json!({"name": name, "scopes": scope, "token": &secret}));
            }
            TokenAction::List => {
                let tokens = log.tokens().await?;
                let has_origins = tokens.iter().any(|token| token.origin.is_some());
                let has_quotas = tokens.iter().any(|token| !token.quota.is_unlimited());
                let rows = tokens.iter().map(|token| {
                    let scopes: Vec<_> = token.scopes.iter().map(Scope::to_string).collect();
                    let revoked = token.revoked.clone().unwrap_or_default();
                    let replaces = token.replaces.clone().unwrap_or_default();
                    let mut row =
                        vec![token.name.clone(), scopes.join(","), token.created.clone(), revoked, replaces];
                    row.extend(has_quotas.then(|| token.quota.to_string()));
                    row.extend(token.origin.map(|origin| origin.to_string()));
                    row
                });
                let mut headings = vec!["NAME", "SCOPES", "CREATED", "REVOKED", "REPLACES"];
                headings.extend(has_quotas.then_some("QUOTA"));
                headings.extend(has_origins.then_some("ORIGIN"));
                out.table(&headings, rows);
                out.json(&json!({"tokens": tokens}));
            }
            TokenAction::Quota { name, limits } => {
                let quota = log.change_token_quota(&name, |quota| limits.apply_to(quota)).await?;
                quota::show(out, "token", &name, quota);
            }
            TokenAction::Revoke { name } => {
                log.revoke_token(&name).await?;
                out.say(format_args!("revoked the token {name}"));
                out.json(&json!({"name": name, "revoked": true}));
            }
        }
        Ok(Exit::DONE)
    }
}
