//! `peaklog init`

use std::path::PathBuf;

use clap::Args;
use peaklog_node::{Log, NewLog, Result, StoreKind};
use peaklog_prover::{KeyAlgorithm, PublicKey};
use serde_json::json;

use crate::{
    args::{
        log::{FolderArgs, StoreArgs},
        post_quantum_parser,
    },
    output::{Exit, Output, secret_file::keep_out_of_git},
};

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
    /// Make a hub: a public log of other logs' heads, which anchors them all with one transaction
    #[arg(long)]
    hub: bool,
    #[command(flatten)]
    kept: StoreArgs,
    #[command(flatten)]
    folder: FolderArgs,
}

impl Init {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let dir = self.folder.dir()?;
        if let Some(path) = &self.recovery_key {
            keep_out_of_git(out, path, false);
        }
        let mut new = NewLog::default();
        new.name = self.name;
        new.post_quantum = self.post_quantum;
        new.recovery_key = self.recovery_key;
        new.hub = self.hub;
        new.store = self.kept.store;
        let log = Log::create(&dir, &new).await?;
        let keys = log.keys().await?;
        let recovery = new.recovery_path(&dir);
        let signing = keys.latest().signing;

        let what = if self.hub { "hub" } else { "log" };
        out.say(format_args!("created a {what} in {}", dir.display()));
        out.say(format_args!("origin: {}", log.origin()));
        for key in signing {
            out.say(format_args!("signing key: {} ({})", key.id(), key.algorithm()));
        }
        out.say(format_args!("recovery key: {}", recovery.display()));
        out.hint("keep the recovery key on another machine: whoever has it can replace the signing keys");
        if new.store == StoreKind::Postgres {
            out.note("its records are in PostgreSQL; each further node needs a copy of this folder, without the recovery key");
        }
        out.json(&json!({
            "dir": dir.to_string_lossy(),
            "origin": log.origin(),
            "signing_keys": signing.iter().map(PublicKey::id).collect::<Vec<_>>(),
            "recovery_key": recovery.to_string_lossy(),
        }));
        Ok(Exit::DONE)
    }
}
