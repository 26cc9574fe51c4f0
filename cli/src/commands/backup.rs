//! `peaklog backup`

use std::path::PathBuf;

use clap::Args;
use indicatif::BinaryBytes;
use peaklog_node::{ErrorKind, Log, Result, evidence::is_dash};

use crate::{
    args::log::FolderArgs,
    output::{Exit, Output, bars, check_report, count, secret_file::keep_out_of_git},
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

impl Backup {
    pub async fn run(self, out: Output) -> Result<Exit> {
        if is_dash(&self.output) {
            return Err(
                ErrorKind::Usage.error("usage", "a backup holds secret keys, so it goes only to a file")
            );
        }
        let log = self.log.log()?;
        let folder = Log::tenants_backups(&self.output);
        keep_out_of_git(out, &self.output, self.force);
        if log.is_hub().await != Ok(false) {
            keep_out_of_git(out, &folder, true);
        }
        let spinner = bars::spinner("copying and checking");
        let mut backup = log.backup(&self.output, self.force).await?;
        let tenants = log.back_up_tenants(&self.output, self.force, &mut backup.checked).await?;
        drop(spinner);
        out.say(format_args!("wrote {} ({})", self.output.display(), BinaryBytes(backup.bytes)));
        if tenants > 0 {
            out.say(format_args!("backed up {} in {}", count(tenants, "tenant"), folder.display()));
        }
        let exit = check_report::show(out, &backup.checked, &backup, false);
        out.note(
            "it holds the signing keys, every salt and any RPC URL, unencrypted, but not the recovery key",
        );
        Ok(exit)
    }
}
