//! `peaklog export`

mod feed;
mod log_file;
mod pack;

use std::{
    env,
    path::{Path, PathBuf},
};

use clap::{
    ArgGroup, Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use feed::Feed;
use jiff::Timestamp;
use log_file::Runs;
use peaklog_node::{
    ErrorKind, Result, audit,
    config::TimeSpan,
    evidence::is_dash,
    telemetry::{Collector, Format, Selection},
};
use peaklog_prover::PackPeriod;

use crate::{
    args::{
        chain::WalletArgs,
        hubs::HubArgs,
        log::LogArgs,
        times::{parse_time, period},
    },
    output::{Exit, Output},
};

const PACK: &str = "A pack for an auditor";
const EVENTS: &str = "Events for another system";

#[derive(Args)]
#[command(group(ArgGroup::new("with_period").args(["runs", "format", "pack"])))]
#[command(group(ArgGroup::new("for_audit").args(["runs", "pack"])))]
#[command(group(ArgGroup::new("anchoring").multiple(true).requires("pack").conflicts_with("output").args([
    "timeout", "chain", "rpc_url", "keystore", "account", "password_file", "signer_url", "signer_account",
])))]
#[command(mut_arg("hubs", |hubs| hubs.requires("for_audit")))]
pub struct Export {
    /// Where to write; - is stdout, which is the default with --format
    #[arg(short, long, value_name = "PATH", required_unless_present_any = ["format", "pack"])]
    output: Option<PathBuf>,
    /// Beside the log file, write each run's file into this folder
    #[arg(long, value_name = "DIR")]
    runs: Option<PathBuf>,
    /// Only runs or events from this date or time on
    #[arg(long, value_name = "TIME", value_parser = parse_time, requires = "with_period")]
    from: Option<Timestamp>,
    /// Only runs or events before this date or time
    #[arg(long, value_name = "TIME", value_parser = parse_time, requires = "with_period")]
    to: Option<Timestamp>,
    #[command(flatten)]
    hubs: HubArgs,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    /// Write all that an audit of a period needs into this new folder, once anchors have ended the period.
    /// Without --to, it ends now
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "force"], help_heading = PACK)]
    pack: Option<PathBuf>,
    /// Stop waiting for those anchors after this long, such as 90s or 1h, with exit code 3
    #[arg(long, value_name = "DURATION", help_heading = PACK)]
    timeout: Option<TimeSpan>,
    /// Write events, as JSON Lines, OTLP GenAI spans or OCSF API Activity
    #[arg(long, help_heading = EVENTS)]
    #[arg(value_parser = PossibleValuesParser::new(["jsonl", "otlp", "ocsf"]).try_map(|name| name.parse::<Format>()))]
    format: Option<Format>,
    /// Only the events of this run
    #[arg(long, value_name = "ID", requires = "format", conflicts_with = "runs", help_heading = EVENTS)]
    run: Option<String>,
    /// Go on from the position in this file, and save the new one there after delivery
    #[arg(long, value_name = "FILE", requires = "format", conflicts_with = "runs", help_heading = EVENTS)]
    cursor: Option<PathBuf>,
    /// Send the spans to this OTLP/HTTP receiver, with the headers in PEAKLOG_COLLECTOR_HEADERS
    #[arg(long, value_name = "URL", requires = "format", conflicts_with = "output", help_heading = EVENTS)]
    collector: Option<String>,
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    wallet: WalletArgs,
}

impl Export {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let usage = |why: &str| Err(ErrorKind::Usage.error("usage", why));
        if self.from.zip(self.to).is_some_and(|(from, to)| from >= to) {
            return usage("--from must be before --to, which is the first moment left out");
        }
        if self.collector.is_some() && self.format != Some(Format::Otlp) {
            return usage("a collector takes --format otlp");
        }
        if self.cursor.is_some() && self.cursor == self.output {
            return usage("--cursor and --output name the same file");
        }
        if let Some(dir) = &self.pack {
            return self.write_pack(out, dir).await.map(|()| Exit::DONE);
        }
        let client = self.log.client()?;
        let path = self.output.as_deref().unwrap_or(Path::new("-"));
        let Some(format) = self.format else {
            let hubs = self.hubs.sources()?;
            let runs =
                self.runs.as_deref().map(|folder| Runs { folder, from: self.from, to: self.to, hubs: &hubs });
            return log_file::write(out, &client, path, runs, self.force).await.map(|()| Exit::DONE);
        };
        let mut selection = Selection::default();
        selection.format = format;
        selection.run = self.run;
        selection.from = self.from;
        selection.to = self.to;
        let feed = Feed::resume(out, client, selection, self.cursor)?;
        let Some(url) = self.collector else { return feed.write(path, self.force).await };
        // Not OTEL_EXPORTER_OTLP_HEADERS, which is likely to hold a token for the node.
        let headers =
            env::var_os("PEAKLOG_COLLECTOR_HEADERS").map(|list| list.to_string_lossy().into_owned().into());
        feed.send(&Collector::new(&url, headers.as_ref())?).await
    }

    async fn write_pack(&self, out: Output, dir: &Path) -> Result<()> {
        if is_dash(dir) {
            return Err(ErrorKind::Usage.error("usage", "a pack is a folder, so it cannot go to stdout"));
        }
        let bounds = period(self.from, Some(self.to.unwrap_or_else(Timestamp::now)));
        let period = PackPeriod::new(bounds.from, bounds.to.unwrap_or_default())
            .map_err(|fault| ErrorKind::Usage.error("usage", fault.message))?;
        let export = audit::pack::Export {
            log: &self.log.handle()?,
            dir,
            period,
            hubs: &self.hubs.sources()?,
            access: &self.wallet.access(),
            timeout: self.timeout.map(|timeout| timeout.0),
        };
        pack::write(out, &export).await
    }
}
