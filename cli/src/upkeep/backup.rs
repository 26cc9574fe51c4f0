//! `backup` and `restore`

use std::path::PathBuf;

use clap::Args;
use indicatif::BinaryBytes;
use peaklog_node::{ErrorKind, Log, Result, Token, custody::Checked};
use serde::Serialize;

use super::{
    check::{Chains, report},
    show_live_tokens,
};
use crate::{
    exit::Exit,
    file,
    output::{self, Output},
    reach::FolderArgs,
};

#[derive(Args)]
pub struct Backup {
    /// The file to write
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// Replace an earlier backup of that name
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    log: FolderArgs,
}

#[derive(Args)]
pub struct Restore {
    /// A file that peaklog backup wrote
    backup: PathBuf,
    #[command(flatten)]
    chains: Chains,
    #[command(flatten)]
    log: FolderArgs,
}

#[derive(Serialize)]
struct Restored<'a> {
    #[serde(flatten)]
    checked: &'a Checked,
    live_tokens: &'a [Token],
}

impl Backup {
    pub async fn run(self, out: Output) -> Result<Exit> {
        if file::is_dash(&self.output) {
            return Err(
                ErrorKind::Usage.error("usage", "a backup holds secret keys, so it goes only to a file")
            );
        }
        let spinner = output::spinner("copying and checking");
        let backup = self.log.log()?.backup(&self.output, self.force).await?;
        drop(spinner);
        out.say(format_args!("wrote {} ({})", self.output.display(), BinaryBytes(backup.bytes)));
        let exit = report(out, &backup.checked, &backup, false);
        out.note(
            "it holds the signing keys, every salt and any RPC URL, unencrypted, but not the recovery key",
        );
        Ok(exit)
    }
}

impl Restore {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let (dir, spinner) = (self.log.dir()?, output::spinner("restoring and checking"));
        let log = Log::restore(&self.backup, &dir).await?;
        let checked = log
            .check_restored(self.chains.access().as_ref())
            .await
            .map_err(|error| error.within("restored, but not checked"))?;
        drop(spinner);
        out.say(format_args!("restored the log {} in {}", log.origin(), dir.display()));
        // The report names any damage that keeps them from being read.
        let live_tokens = log.live_tokens().await.unwrap_or_default();
        let restored = Restored { checked: &checked, live_tokens: &live_tokens };
        let exit = report(out, &checked, &restored, false);
        show_live_tokens(out, &live_tokens);
        Ok(exit)
    }
}
