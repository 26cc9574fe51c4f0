//! `peaklog key`

use std::path::PathBuf;

use clap::{Args, Subcommand};
use peaklog_node::{
    ErrorKind, Log, NewLog, Result,
    maintenance::{KeyChange, PostQuantum},
};
use peaklog_prover::{Hash, KeyAlgorithm, KeyHistory, PublicKey};
use serde::Serialize;
use serde_json::json;

use crate::{
    args::log::FolderArgs,
    output::{Exit, Output, file, secret_file::keep_out_of_git},
};

#[derive(Args)]
pub struct Key {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    log: FolderArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Show every key that the log has had
    List,
    /// Replace the signing keys, with their own consent
    Rotate(Change),
    /// Replace lost or stolen signing keys, with the recovery key
    Recover {
        /// The recovery key's file [default: recovery.pem in the log's folder]
        #[arg(long, value_name = "PATH")]
        recovery_key: Option<PathBuf>,
        /// Replace the recovery key too, and write the new one to this file
        #[arg(long, value_name = "PATH")]
        new_recovery_key: Option<PathBuf>,
        #[command(flatten)]
        change: Change,
    },
    /// Write a public key in PEM
    Export {
        /// The key's id [default: the Ed25519 signing key in force]
        id: Option<Hash>,
        /// The file to write [default: stdout]
        #[arg(short, long, value_name = "PATH")]
        output: Option<PathBuf>,
        /// Replace that file
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
struct Change {
    /// Why; anyone with a later receipt can read it
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// A second signing key from now on [default: of the same algorithm as before, if any]
    #[arg(long, value_name = "ALG", value_parser = ["ml-dsa-44", "ml-dsa-65", "ml-dsa-87", "none"])]
    post_quantum: Option<String>,
}

/// One key in one role.
#[derive(Serialize)]
struct Row {
    id: Hash,
    algorithm: KeyAlgorithm,
    role: &'static str,
    /// The entry that named it first.
    added: u64,
    /// The entry that named it no longer.
    retired: Option<u64>,
    /// Where its secret half lies in the log's folder.
    file: Option<String>,
}

impl Key {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let log = self.log.log()?;
        match self.action {
            Action::List => list(out, &log, &log.keys().await?),
            Action::Rotate(change) => {
                show_change(out, &log, &log.rotate_keys(&change.key_change("rotation")?).await?)
            }
            Action::Recover { recovery_key, new_recovery_key, change } => {
                let path = match recovery_key {
                    Some(path) => path,
                    None => recovery_in_folder(&log)?,
                };
                if let Some(path) = &new_recovery_key {
                    keep_out_of_git(out, path, false);
                }
                let keys = log
                    .recover_keys(&change.key_change("recovery")?, &path, new_recovery_key.as_deref())
                    .await?;
                if let Some(path) = new_recovery_key {
                    out.say(format_args!(
                        "wrote the new recovery key to {}: keep it off this machine",
                        path.display()
                    ));
                }
                show_change(out, &log, &keys);
            }
            Action::Export { id, output, force } => {
                let keys = log.keys().await?;
                let key = find(&keys, id)?;
                let Some(pem) = key.to_pem() else {
                    return Err(ErrorKind::Invalid.error("signature_invalid", "that is no valid key"));
                };
                match output {
                    Some(path) => file::write(out, &path, force, pem.as_bytes())?,
                    None => {
                        for line in pem.lines() {
                            out.say(line);
                        }
                    }
                }
                out.json(&json!({"id": key.id(), "algorithm": key.algorithm(), "pem": pem}));
            }
        }
        Ok(Exit::DONE)
    }
}

impl Change {
    fn key_change(self, usual_reason: &str) -> Result<KeyChange> {
        let mut change = KeyChange::default();
        change.reason = self.reason.unwrap_or_else(|| usual_reason.into());
        change.post_quantum = match self.post_quantum.as_deref() {
            None => PostQuantum::AsBefore,
            Some("none") => PostQuantum::Drop,
            Some(name) => PostQuantum::Use(name.parse()?),
        };
        Ok(change)
    }
}

fn recovery_in_folder(log: &Log) -> Result<PathBuf> {
    let path = NewLog::default().recovery_path(log.dir());
    if !path.exists() {
        let error = ErrorKind::Usage.error("no_recovery_key", "the recovery key is not in the log's folder");
        return Err(error.hint("name its file with --recovery-key"));
    }
    Ok(path)
}

fn find(keys: &KeyHistory, id: Option<Hash>) -> Result<&PublicKey> {
    let found = match id {
        Some(id) => {
            keys.sets().flat_map(|set| set.signing.iter().chain(set.recovery)).find(|key| key.id() == id)
        }
        None => keys.latest().signing.first(),
    };
    found.ok_or_else(|| {
        ErrorKind::NotFound.error("no_key", "this log has had no such key").hint("peaklog key list")
    })
}

/// Every key that the log has had, with the entries between which it was in force.
fn rows(log: &Log, keys: &KeyHistory) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for set in keys.sets() {
        let signing = set.signing.iter().map(|key| (key, "signing"));
        let mut named: Vec<_> = signing.chain(set.recovery.iter().map(|key| (key, "recovery"))).collect();
        for row in rows.iter_mut().filter(|row| row.retired.is_none()) {
            match named.iter().position(|(key, role)| (key.id(), *role) == (row.id, row.role)) {
                Some(kept) => {
                    named.remove(kept);
                }
                None => row.retired = Some(set.index),
            }
        }
        rows.extend(named.into_iter().map(|(key, role)| {
            let file = log.key_file(key).map(|path| path.display().to_string());
            Row { id: key.id(), algorithm: key.algorithm(), role, added: set.index, retired: None, file }
        }));
    }
    rows
}

fn list(out: Output, log: &Log, keys: &KeyHistory) {
    let rows = rows(log, keys);
    let cells = |row: &Row| {
        let span = match row.retired {
            Some(retired) => format!("entries {} to {retired}", row.added),
            None => format!("since entry {}", row.added),
        };
        let secret = if row.file.is_some() { "here" } else { "not here" };
        vec![row.role.into(), row.algorithm.to_string(), span, secret.into(), row.id.to_string()]
    };
    out.table(&["ROLE", "ALGORITHM", "IN FORCE", "SECRET", "ID"], rows.iter().map(cells));
    out.json(&json!({"origin": keys.origin(), "keys": rows}));
}

fn show_change(out: Output, log: &Log, keys: &KeyHistory) {
    let now = keys.latest();
    out.say(format_args!("logged the change of keys as entry {}", now.index));
    for key in now.signing {
        out.say(format_args!("signing with {} {}", key.algorithm(), key.id()));
    }
    let is_classical = |key: &PublicKey| key.algorithm() == KeyAlgorithm::Ed25519;
    if now.recovery.iter().any(is_classical) && !now.signing.iter().all(is_classical) {
        out.warn("the recovery key can replace both keys, and it is Ed25519");
        out.hint("peaklog key recover --new-recovery-key PATH");
    }
    out.hint("anchor the change, and make a new backup: earlier ones lack these keys");
    out.json(&json!({"origin": keys.origin(), "index": now.index, "keys": rows(log, keys)}));
}
