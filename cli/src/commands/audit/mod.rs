//! `peaklog audit`

mod follow;

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use jiff::Timestamp;
use peaklog_node::{
    ErrorKind, Result,
    archive::Archive,
    audit::{Inquiry, pack::Pack},
    config::TimeSpan,
    evidence::{self, RunFiles},
    mirror::{AlarmFile, Follower},
};
use peaklog_prover::verify::AuditReport;
use serde_json::json;

use crate::{
    args::{
        files,
        hubs::HubArgs,
        log::LogArgs,
        pins::VerifyArgs,
        times::{parse_time, period},
    },
    output::{self, Exit, Output, audit_report, bars},
};

#[derive(Args)]
#[command(group(ArgGroup::new("source").conflicts_with_all(["dir", "node", "follow"])))]
#[command(mut_arg("hubs", |hubs| hubs.conflicts_with("no_time")))]
pub struct Audit {
    /// A pack's folder, or a log file; - is stdin. Without one, the log at --dir or --node is audited
    #[arg(value_name = "PACK|LOGFILE", group = "source")]
    file: Option<PathBuf>,
    /// Audit an archive and the run files in it: a folder, or s3://BUCKET/PREFIX
    #[arg(long, value_name = "PLACE", group = "source", conflicts_with = "runs")]
    archive: Option<String>,
    /// Check the evidence that a mirror or --follow kept; exit 1 if it proves that the log forked or shrank
    #[arg(long, value_name = "FILE", group = "source")]
    #[arg(conflicts_with_all = ["runs", "from", "to", "key", "log_id", "hubs"])]
    alarm: Option<PathBuf>,
    /// Every run must have its file among the *.peak.jsonl under this folder
    #[arg(long, value_name = "DIR")]
    runs: Option<PathBuf>,
    /// Ask only about runs that had not ended before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    from: Option<Timestamp>,
    /// Ask only about the time before this
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    to: Option<Timestamp>,
    /// Go on checking the log as it grows, until it is found wrong
    #[arg(long, conflicts_with_all = ["runs", "from", "to", "block_hash"], help_heading = "Following")]
    follow: bool,
    /// How long to wait between checks
    #[arg(
        long,
        value_name = "DURATION",
        default_value = "30s",
        requires = "follow",
        help_heading = "Following"
    )]
    interval: TimeSpan,
    /// Where to keep the two checkpoints, if the log forks or shrinks
    #[arg(
        long,
        value_name = "PATH",
        default_value = "alarm.json",
        requires = "follow",
        help_heading = "Following"
    )]
    save_alarm: PathBuf,
    #[command(flatten)]
    verifier: VerifyArgs,
    #[command(flatten)]
    hubs: HubArgs,
    #[command(flatten)]
    log: LogArgs,
}

impl Audit {
    pub async fn run(self, out: Output) -> Result<Exit> {
        if self.follow {
            let mut follower = Follower::new(self.log.client()?, self.verifier.trust()?);
            for hub in self.hubs.nodes()? {
                follower.add_hub(hub);
            }
            return follow::run(out, follower, &self.verifier, self.interval, &self.save_alarm).await;
        }
        if let Some(path) = &self.alarm {
            return self.check_alarm(out, path);
        }
        if self.from.zip(self.to).is_some_and(|(from, to)| from >= to) {
            return Err(ErrorKind::Usage.error("usage", "--from must be before --to"));
        }
        let pack = self.file.as_deref().filter(|path| Pack::is_named_by(path)).map(Pack::open).transpose()?;
        if pack.is_some() && self.runs.is_some() {
            return Err(
                ErrorKind::Usage.error("usage", "a pack has its own run files, so it takes no --runs")
            );
        }
        let mut inquiry = Inquiry::default();
        inquiry.trust = self.verifier.trust()?;
        inquiry.period = period(self.from, self.to);
        inquiry.run_files = self.runs.as_deref().map(|folder| run_files(out, folder)).transpose()?;
        let chains = self.verifier.observer().await?;
        inquiry.chains = chains.as_ref();
        inquiry.block = self.verifier.block();
        inquiry.hubs = self.hubs.sources()?;

        let spinner = bars::spinner("auditing");
        if let Some((pack, path)) = pack.zip(self.file.as_ref()) {
            let report = pack.audit(&inquiry).await?;
            drop(spinner);
            return Ok(audit_report::show_pack(out, path, &report));
        }
        let mut hidden = Vec::new();
        let report = match (&self.file, &self.archive) {
            (Some(path), _) => inquiry.of_file(evidence::open(path)?).await?,
            (_, Some(place)) => {
                let mut contents = Archive::at(place)?.read().await?;
                hidden = contents.hidden().to_vec();
                contents.audit(&inquiry).await?
            }
            _ => inquiry.of_log_and_its_hubs(&self.log.handle()?).await?,
        };
        drop(spinner);
        if !hidden.is_empty() {
            return Ok(show_hidden(out, &hidden, &report));
        }
        let name = self.file.as_ref().map(|path| path.display().to_string()).or(self.archive);
        Ok(audit_report::show(out, name.as_deref().unwrap_or("the log"), &report))
    }

    fn check_alarm(&self, out: Output, path: &Path) -> Result<Exit> {
        let alarm = AlarmFile::parse(&files::read(path, AlarmFile::MAX_BYTES)?)
            .map_err(|error| error.within(path.display()))?;
        let origin = alarm.origin();
        let finding = alarm.finding();
        if let Some(pinned) = self.verifier.trust()?.origin.filter(|pinned| *pinned != origin) {
            let message = format!("this is evidence against the log {origin}, not the pinned {pinned}");
            return Err(ErrorKind::Usage.error("other_log", message));
        }
        out.say(format_args!("invalid: {finding} ({})", finding.code));
        out.say(format_args!("origin: {origin}"));
        let mut document = output::error_json(&finding);
        document["origin"] = json!(origin);
        out.json(&document);
        Ok(Exit::INVALID)
    }
}

/// The run files under `folder`, with a warning if some of the operating system's were left out.
fn run_files(out: Output, folder: &Path) -> Result<Vec<PathBuf>> {
    let RunFiles { files, litter } = RunFiles::under(folder)?;
    if let Some(first) = litter.first() {
        let count = output::count(litter.len(), "file");
        out.warn(format_args!("passed over {count} of the operating system's, such as {}", first.display()));
    }
    Ok(files)
}

/// Reports that someone tried to change the archive. The first versions, which its lock kept, get a verdict too.
fn show_hidden(out: Output, hidden: &[String], first_versions: &AuditReport) -> Exit {
    let message = format!("a later version or a delete marker hides {}", audit_report::some_of(hidden));
    out.json(&json!({
        "verdict": "invalid", "code": "object_hidden", "message": message, "time": null, "not_checked": [],
        "hidden": hidden, "first_versions": first_versions,
    }));
    out.say(format_args!("invalid: {message} (object_hidden)"));
    out.say("the first versions, which are still there, give this:");
    audit_report::show(out, "the archive", first_versions);
    Exit::INVALID
}
