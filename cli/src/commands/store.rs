//! `peaklog store`

use std::path::PathBuf;

use clap::{Args, Subcommand};
use peaklog_node::{ErrorKind, Log, Result, StoreKind};
use serde_json::json;

use crate::{
    args::log::{FolderArgs, store_parser},
    output::{Exit, Output, bars, count},
};

#[derive(Args)]
pub struct Store {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    log: FolderArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Take the log and its tenants from SQLite to PostgreSQL, or back
    Move {
        /// The store to end in [default: the other one]
        #[arg(long, value_name = "STORE", value_parser = store_parser())]
        to: Option<StoreKind>,
    },
    /// Make a folder for the log that the database holds
    Attach,
    /// Replace the secret under which PostgreSQL holds the signing keys
    Rekey {
        /// A file with the new secret, as 64 hex digits [default: a random one]
        #[arg(long, value_name = "FILE")]
        new: Option<PathBuf>,
        /// The old secret is lost: drop the keys, for peaklog key recover to replace
        #[arg(long)]
        lost: bool,
    },
}

impl Store {
    pub async fn run(self, out: Output) -> Result<Exit> {
        match self.action {
            Action::Move { to } => move_log(out, &self.log, to).await?,
            Action::Attach => attach(out, &self.log)?,
            Action::Rekey { new, lost } => {
                let rekeyed = self.log.log()?.replace_store_secret(new.as_deref(), lost).await?;
                out.say("the signing keys are wrapped under the new secret");
                for origin in &rekeyed.dropped {
                    out.warn(format_args!(
                        "the log {origin} cannot sign until peaklog key recover gives it new keys"
                    ));
                }
                if rekeyed.in_folder {
                    out.hint("copy this folder's store.key to every other node");
                }
                out.json(&rekeyed);
            }
        }
        Ok(Exit::DONE)
    }
}

async fn move_log(out: Output, folder: &FolderArgs, to: Option<StoreKind>) -> Result<()> {
    let spinner = bars::spinner("copying and comparing");
    let moved = Log::move_store(&folder.dir()?, to).await?;
    drop(spinner);
    out.say(format_args!("the log is in {}: size {}, root {}", moved.store, moved.size, moved.root));
    if moved.tenants > 0 {
        out.say(format_args!("with its {}", count(moved.tenants, "tenant")));
    }
    out.hint("start the node again");
    out.json(&json!({
        "store": moved.store, "origin": moved.origin, "size": moved.size, "root": moved.root, "tenants": moved.tenants,
    }));
    Ok(())
}

fn attach(out: Output, folder: &FolderArgs) -> Result<()> {
    let dir = folder.dir()?;
    let Some(log) = Log::attach(&dir)? else {
        let error = ErrorKind::Usage.error("no_log", "the database holds no log in this schema");
        return Err(error.hint("check PEAKLOG_DATABASE_URL and PEAKLOG_DATABASE_SCHEMA"));
    };
    out.say(format_args!("{} is now a folder of the log {}", dir.display(), log.origin()));
    out.hint("to sign, it needs a copy of store.key, or PEAKLOG_STORE_KEY");
    out.json(&json!({"dir": dir.to_string_lossy(), "origin": log.origin()}));
    Ok(())
}
