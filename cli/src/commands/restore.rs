//! `peaklog restore`

use std::path::PathBuf;

use clap::Args;
use peaklog_node::{Log, Result, StoreKind, Token, maintenance::Checked};
use serde::Serialize;

use crate::{
    args::{
        chain::CheckChainArgs,
        log::{FolderArgs, StoreArgs},
    },
    output::{Exit, Output, bars, check_report, count, tokens},
};

#[derive(Args)]
pub struct Restore {
    /// A file that peaklog backup wrote
    backup: PathBuf,
    #[command(flatten)]
    chains: CheckChainArgs,
    #[command(flatten)]
    kept: StoreArgs,
    #[command(flatten)]
    log: FolderArgs,
}

#[derive(Serialize)]
struct Restored<'a> {
    #[serde(flatten)]
    checked: &'a Checked,
    live_tokens: &'a [Token],
}

impl Restore {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let dir = self.log.dir()?;
        let spinner = bars::spinner("restoring and checking");
        let is_for_postgres = self.kept.store == StoreKind::Postgres;
        if is_for_postgres {
            Log::expect_vacant_database(&dir)?;
        }
        let mut log = Log::restore(&self.backup, &dir).await?;
        let mut checked = log
            .check_restored(self.chains.access().as_ref())
            .await
            .map_err(|error| error.within("restored, but not checked"))?;
        let tenants = log.restore_tenants(&self.backup, &mut checked).await?;
        if is_for_postgres && checked.damage.is_empty() {
            drop(log);
            Log::move_store(&dir, Some(StoreKind::Postgres)).await.map_err(|error| {
                error
                    .within("restored in the folder, but not moved to PostgreSQL")
                    .hint("peaklog store move --to postgres")
            })?;
            log = Log::open(&dir)?;
        } else if is_for_postgres {
            out.warn("the log stays in SQLite until its damage is mended; then run peaklog store move");
        }
        drop(spinner);
        out.say(format_args!("restored the log {} in {}", log.origin(), dir.display()));
        if tenants > 0 {
            out.say(format_args!("it hosts {}", count(tenants, "tenant")));
        }
        // The report names any damage that keeps them from being read.
        let live_tokens = log.live_tokens().await.unwrap_or_default();
        let restored = Restored { checked: &checked, live_tokens: &live_tokens };
        let exit = check_report::show(out, &checked, &restored, false);
        tokens::show_live(out, &live_tokens);
        if log.is_retention_paused().await == Ok(true) {
            out.warn("retention is paused, since a backup lacks any hold that was placed after it");
            out.hint("place those holds again, and then: peaklog retention set PERIOD");
        }
        Ok(exit)
    }
}
