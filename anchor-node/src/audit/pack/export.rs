//! Writing a pack.
//!
//! ```text
//! ┌─► fetch the log files ─► rehearse the audit ─ passes ─► run files, summary, page, manifest
//! └── wait for final anchors ◄── log an entry if need be ◄─┘ the period has not ended
//! ```

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use jiff::{SignedDuration, Timestamp};
use peaklog_prover::{Code, Hash, PackPeriod, Verdict, verify::AuditReport};
use serde::Serialize;
use tokio::time::{Instant, sleep, timeout_at};

use super::{
    HUB_PREFIX, LOG_FILE, LOG_SUFFIX, MANIFEST, PAGE, RUNS, SUMMARY,
    anchors::{Anchoring, anchor_folder, until_final},
    draft::Draft,
    rehearsal::{Claimed, LogFile, Rehearsal, open},
    summary::summary,
};
use crate::{
    Client, Error, ErrorKind, Result,
    anchoring::{ChainAccess, member::HubStatus},
    api,
    audit::{HubSource, handover, live::host_of},
    evidence::{LogHandle, RunFileNames},
};

/// Each entry may cost an anchor. Two end a period, and a third makes up for a block that is dated just
/// before its end.
const MAX_ENTRIES: u32 = 3;
/// How often anchors are waited for, which bounds the wait in a log that needs no entry.
const MAX_WAITS: u32 = 8;
/// The longest that a chain's clock is given to catch up with this machine's.
const MAX_CLOCK_LAG: Duration = Duration::from_secs(15);

/// A request for a pack.
pub struct Export<'a> {
    /// The log.
    pub log: &'a LogHandle,
    /// The pack's folder, which must be new or empty.
    pub dir: &'a Path,
    /// The period, which must be over.
    pub period: PackPeriod,
    /// The logs of hubs. Each present hub that is not among them is fetched from where the log knows it.
    pub hubs: &'a [HubSource],
    /// How a log in a folder anchors. If it names a chain or a hub, only that one is waited for.
    pub access: &'a ChainAccess,
    /// How long to wait for anchors, if not for as long as it takes.
    pub timeout: Option<Duration>,
}

/// What an export is doing. A step may be reported many times.
#[derive(Clone, Copy, Debug)]
pub enum ExportStep<'a> {
    /// Waiting for this time, before which no anchor would count.
    WaitingUntil(Timestamp),
    /// An entry was logged, so that another anchor comes.
    LoggedEntry,
    /// Waiting for a final anchor from the chain or hub of this name.
    WaitingForAnchor(&'a str),
    /// Waiting for a node that failed in this way.
    LogUnavailable(&'a Error),
}

/// What was written.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// The period that the pack claims.
    pub period: PackPeriod,
    /// The number of run files.
    pub run_files: usize,
    /// The number of hubs' log files.
    pub hub_files: usize,
    /// How many entries were logged to end the period.
    pub entries_logged: u32,
    /// The log ids under which the pack goes on passing, however the log grows.
    pub log_ids: Vec<Hash>,
    /// The hubs that the log has left, and whose anchors are in the pack. They cannot end the period, so its
    /// audit needs one of `log_ids` as a pin.
    pub former_hubs: Vec<Hash>,
}

/// The log files in a pack that is not finished.
struct Attempt<'a> {
    draft: Draft<'a>,
    log: LogFile,
    hubs: Vec<LogFile>,
    log_ids: Vec<Hash>,
    rehearsal: Rehearsal,
}

impl<'a> Export<'a> {
    /// Waits until anchors end the period, and writes the pack. On an error it leaves no file.
    pub async fn run(&self, report: &(dyn Fn(ExportStep) + Sync)) -> Result<Exported> {
        // A period that ends "now" was rounded up to the next second.
        if self.period.end().duration_since(Timestamp::now()) > SignedDuration::from_secs(1) {
            let message = format!("the period {} is not over yet", self.period);
            return Err(ErrorKind::Usage.error("usage", message).hint("without --to, it ends now"));
        }
        let deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut entries_logged = 0;
        let mut waits = 0;
        loop {
            let draft = Draft::new(self.dir)?;
            self.log.refresh().await?;
            let anchoring = Anchoring::of(self.log.client(), self.access.chain.as_deref()).await?;
            let attempt = self.fetch(draft, &anchoring).await?;
            let audit = attempt.rehearsal.conclude();
            if audit.report.holds() && anchoring.log_ids().is_some() {
                return self.finish(attempt, &anchoring, entries_logged).await;
            }
            let needs_entry = anchoring.needs_entry(self.period, attempt.log.claimed.latest_capsule);
            // If an entry's anchor came out too early, the next ones would too, unless they wait as long.
            let start = anchoring.counts_from(self.period).as_second().unsigned_abs();
            let lag =
                if entries_logged > 0 { start.saturating_sub(attempt.log.claimed.latest_anchor) } else { 0 };
            drop(attempt);
            if audit.report.verdict == Some(Verdict::Invalid) {
                return Err(would_fail(&audit));
            }
            if anchoring.is_nowhere() {
                let message = "the log is on no chain, so no anchor will come to end the period";
                let error = ErrorKind::Pending.error("not_anchored", message);
                return Err(error.hint("peaklog deploy, or peaklog join URL"));
            }
            if waits == MAX_WAITS || (needs_entry && entries_logged == MAX_ENTRIES) {
                return Err(would_fail(&audit).hint(
                    "new anchors did not end the period: see that the chain's clock is past its end, and \
                     that --hub names no old file",
                ));
            }
            sleep(Duration::from_secs(lag).min(MAX_CLOCK_LAG)).await;
            let advance = self.advance(&anchoring, needs_entry, report);
            match deadline {
                Some(deadline) => timeout_at(deadline, advance).await.map_err(|_| timed_out())??,
                None => advance.await?,
            }
            entries_logged += u32::from(needs_entry);
            waits += 1;
        }
    }

    /// Gets one more final anchor from the period's end on.
    async fn advance(
        &self,
        anchoring: &Anchoring,
        needs_entry: bool,
        report: &(dyn Fn(ExportStep) + Sync),
    ) -> Result<()> {
        let client = self.log.client();
        let start = anchoring.counts_from(self.period);
        if let Ok(left) = Duration::try_from(start.duration_since(Timestamp::now())) {
            if left > Duration::from_secs(1) {
                report(ExportStep::WaitingUntil(start));
            }
            sleep(left).await;
        }
        if needs_entry {
            anchoring.log_entry(client, self.period).await?;
            report(ExportStep::LoggedEntry);
        }
        if let Some(log) = self.log.folder() {
            anchor_folder(log, self.access, report).await?;
        }
        until_final(client, self.access.chain.as_deref(), async || self.log.refresh().await, report).await
    }

    /// Writes the log files. The log's comes first, so that its hubs' have every anchor that it names.
    async fn fetch(&self, mut draft: Draft<'a>, anchoring: &Anchoring) -> Result<Attempt<'a>> {
        let log = download(&mut draft, LOG_FILE, &HubSource::Node(self.log.client().clone())).await?;
        let name = |earlier: usize| format!("{HUB_PREFIX}{}{LOG_SUFFIX}", earlier + 1);
        let mut hubs: Vec<LogFile> = Vec::new();
        for source in self.hubs {
            let file = download(&mut draft, &name(hubs.len()), source).await;
            hubs.push(file.map_err(|error| error.within("--hub"))?);
        }
        for hub in &anchoring.hubs {
            let is_its_log = |file: &LogFile| file.claimed.origin == Some(hub.origin);
            if hubs.iter().any(is_its_log) {
                continue;
            }
            let Some(source) = self.known_source(hub)? else { return Err(needs_hub(hub)) };
            let file = download(&mut draft, &name(hubs.len()), &HubSource::Node(source)).await;
            let file = file.map_err(|error| error.within(&hub.name).hint(NAME_THE_HUB))?;
            if !is_its_log(&file) {
                return Err(needs_hub(hub));
            }
            hubs.push(file);
        }
        // A mirror anchors nothing itself, so all that its file has must end the period.
        let log_ids = anchoring.log_ids().filter(|log_ids| !log_ids.is_empty());
        let log_ids = log_ids.unwrap_or_else(|| log.claimed.log_ids.iter().copied().collect());
        let rehearsal = Rehearsal::new(&log, &hubs, log_ids.clone(), self.period).await?;
        Ok(Attempt { draft, log, hubs, log_ids, rehearsal })
    }

    /// The hub at the address in the log's settings or, for a tenant, the hub that hosts it.
    fn known_source(&self, hub: &HubStatus) -> Result<Option<Client>> {
        if let Some(url) = &hub.url {
            return Client::remote(url, None).map(Some);
        }
        host_of(self.log)
    }

    /// Adds all the other files, and checks the pack once more as a whole.
    async fn finish(
        &self,
        attempt: Attempt<'_>,
        anchoring: &Anchoring,
        entries_logged: u32,
    ) -> Result<Exported> {
        let Attempt { mut draft, log, hubs, log_ids, mut rehearsal } = attempt;
        let run_files = self.write_runs(&mut draft, &log, &hubs).await?;
        rehearsal.add_run_files(&run_files)?;
        let audit = rehearsal.conclude();
        if !audit.report.holds() {
            return Err(would_fail(&audit));
        }
        draft.write(SUMMARY, &summary(self.period, &audit, &log.claimed.chain_ids, hubs.len()))?;
        draft.write(PAGE, api::PAGE)?;
        draft.write(MANIFEST, &self.period.to_manifest())?;
        draft.keep()?;

        let is_former =
            |hub: &Hash| !anchoring.is_nowhere() && anchoring.hubs.iter().all(|it| it.origin != *hub);
        Ok(Exported {
            period: self.period,
            run_files: run_files.len(),
            hub_files: hubs.len(),
            entries_logged,
            log_ids,
            former_hubs: log.claimed.hubs.iter().copied().filter(is_former).collect(),
        })
    }

    /// Writes the file of each run that an audit can ask for, whichever log ids it pins.
    async fn write_runs(
        &self,
        draft: &mut Draft<'_>,
        log: &LogFile,
        hubs: &[LogFile],
    ) -> Result<Vec<PathBuf>> {
        let sources: Vec<_> = hubs.iter().map(|hub| HubSource::File(hub.path.clone())).collect();
        let runs = handover::runs_of(self.period.into(), &open(&log.path)?, &sources).await?;
        draft.add_folder(RUNS)?;
        let mut names = RunFileNames::default();
        let mut paths = Vec::new();
        for run in runs {
            let mut file = draft.create(Path::new(RUNS).join(names.of(&run)))?;
            self.log.client().export_run(&run, false, &mut file.writer).await?;
            paths.push(file.finish()?);
        }
        Ok(paths)
    }
}

/// Writes the log file from `source` into the pack.
async fn download(draft: &mut Draft<'_>, name: &str, source: &HubSource) -> Result<LogFile> {
    let mut file = draft.create(name)?;
    match source {
        HubSource::Node(client) => client.export_log(0, &mut file.writer).await?,
        HubSource::File(path) => {
            _ = io::copy(&mut open(path)?, &mut file.writer).map_err(|error| Error::io(path, &error))?;
        }
    }
    let path = file.finish()?;
    Ok(LogFile { claimed: Claimed::read(&path)?, path })
}

const NAME_THE_HUB: &str = "add --hub with the hub's address, or a mirror's";

fn needs_hub(hub: &HubStatus) -> Error {
    let message = format!("the pack needs the log of {}, whose origin is {}", hub.name, hub.origin);
    ErrorKind::Usage.error("needs_hub", message).hint(NAME_THE_HUB)
}

/// The error for a pack that would not pass its audit.
fn would_fail(audit: &AuditReport) -> Error {
    let fault = audit.report.code.unwrap_or(Code::NotAnchored).because(audit.report.message.clone());
    Error::from(fault).within("the pack would not pass its audit")
}

fn timed_out() -> Error {
    ErrorKind::Pending
        .error("not_anchored", "the anchors that end the period did not come before the timeout")
        .hint("run this again later, with the same --to")
}
