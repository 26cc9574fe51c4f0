//! The verdict on a whole log: is its history whole?

use std::{collections::HashMap, io::Read};

use serde::Serialize;

use super::{
    LogAt, Lookup, Time, Trust,
    capsules::Runs,
    period::{Clocks, Period},
    run,
    time::{Anchors, Pick},
};
use crate::{
    AnchorReport, Code, Fault, Gap, Hash, Head, KeyHistory, Report, RunState, Verdict,
    fault::{FirstFault, require},
    json::Documents,
};

/// A log that is consistent in itself. Run files and chains remain to be checked against it.
#[must_use]
#[derive(Clone, Debug)]
pub struct Audit {
    anchors: Anchors,
    keys: KeyHistory,
    head: Head,
    runs: Runs,
    heads: HashMap<LogAt, Result<Head, String>>,
    wants_run_files: bool,
    excuses_open_runs: bool,
    fault: FirstFault,
}

/// A [`Report`] on a log, with what an auditor asks next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AuditReport {
    /// The verdict.
    #[serde(flatten)]
    pub report: Report,
    /// The number of entries.
    pub size: Option<u64>,
    /// The root over them.
    pub root: Option<Hash>,
    /// How often the keys changed.
    pub key_changes: usize,
    /// The number of runs in the period.
    pub runs: usize,
    /// Those that have not ended.
    pub open_runs: Vec<String>,
    /// Those that were given up.
    pub abandoned_runs: Vec<String>,
    /// Those without a run file, where run files were checked.
    pub missing_runs: Vec<String>,
    /// Those whose claimed start or end the proven anchors contradict: backdated, postdated or unreadable.
    pub misdated_runs: Vec<String>,
}

impl From<Fault> for AuditReport {
    fn from(fault: Fault) -> Self {
        Self::new(fault.into())
    }
}

impl AuditReport {
    fn new(report: Report) -> Self {
        let [open_runs, abandoned_runs, missing_runs, misdated_runs] = Default::default();
        let (size, root) = (None, None);
        Self {
            report,
            size,
            root,
            key_changes: 0,
            runs: 0,
            open_runs,
            abandoned_runs,
            missing_runs,
            misdated_runs,
        }
    }
}

impl Audit {
    pub(super) fn new(
        anchors: Anchors,
        keys: KeyHistory,
        head: Head,
        runs: Runs,
        heads: HashMap<LogAt, Result<Head, String>>,
    ) -> Self {
        Self {
            anchors,
            keys,
            head,
            runs,
            heads,
            wants_run_files: false,
            excuses_open_runs: false,
            fault: FirstFault::default(),
        }
    }

    /// From now on each run in the period needs a file, given to [`Audit::run_file`].
    pub fn want_run_files(&mut self) {
        self.wants_run_files = true;
    }

    /// A run that is still open needs no file. An archive holds only closed ones.
    pub fn excuse_open_runs(&mut self) {
        self.excuses_open_runs = true;
    }

    /// Checks a run file, called `name` in messages, against the log. One of another log is passed over.
    pub fn run_file(&mut self, name: &str, file: impl Read) {
        self.want_run_files();
        let outcome = self.match_run_file(file);
        self.fault.note(outcome.map_err(|fault| fault.within(name)));
    }

    /// What to ask the chains before [`Audit::conclude`].
    pub fn lookups(&self) -> Vec<Lookup> {
        self.anchors.lookups()
    }

    /// The verdict.
    pub fn conclude(&self, time: Time<'_>, period: Period) -> AuditReport {
        let mut audit = AuditReport::new(self.anchors.conclude(time, Pick::Latest));
        (audit.size, audit.root, audit.key_changes) =
            (Some(self.head.size), Some(self.head.root), self.keys.changes().len());
        let proven: Vec<AnchorReport> =
            audit.report.anchors.iter().filter(|anchor| anchor.verdict == Verdict::Proven).cloned().collect();
        self.list_runs(&mut audit, &proven, period);

        let mut first = self.fault.clone();
        if let Some(run) = audit.missing_runs.first() {
            let message = format!(
                "{} of the runs have no file that is up to date, first {run:?}",
                audit.missing_runs.len()
            );
            first.note(Err(Code::RunMissing.because(message)));
        }
        let report = &mut audit.report;
        if let Err(fault) = first.outcome() {
            report.fail(fault);
        } else if !matches!(report.verdict, None | Some(Verdict::Invalid | Verdict::Intact))
            && let Err(fault) = self.check_complete(&proven, period)
        {
            report.fail(fault);
        }
        self.list_gaps(report, &proven, time);
        // The file may leave out the very anchors that would contradict a claim.
        if let outside @ 1.. = self.runs.0.len() - audit.runs {
            let text = format!("{outside} of the runs, which by their own claims lie outside the period");
            report.leaves_out(Gap::OtherRuns, text);
        }
        if self.wants_run_files && self.excuses_open_runs && !audit.open_runs.is_empty() {
            report.leaves_out(Gap::RunFiles, "the events of the runs that are still open");
        }
        audit
    }

    fn match_run_file(&mut self, file: impl Read) -> Result<(), Fault> {
        let mut lines = Documents::of_export(file);
        let header = run::read_header(&mut lines)?;
        let (capsule, index) = (header.capsule()?, header.receipt.index);
        if header.receipt.keys.origin() != self.keys.origin() {
            return Ok(());
        }
        let logged = self.runs.0.get_mut(capsule.run.as_str());
        let is_later = index >= self.head.size;
        let prefix = logged.as_ref().filter(|_| is_later).map(|run| run.tree);
        let _sound = run::check(&header, lines, &Trust::default(), prefix)?;
        // The file brings its own keys, which could stop short of a revocation or fork from it.
        let shared = header.receipt.keys.sets().zip(self.keys.sets());
        let same_keys = shared.filter(|(theirs, ours)| theirs.envelope == ours.envelope).count();
        let needed = self.keys.sets().filter(|set| set.index < index).count();
        require(same_keys >= needed, Code::SignatureInvalid, || {
            "its keys are not those that the log had".into()
        })?;
        let Some(run) = logged else {
            return require(is_later, Code::LogForked, || {
                format!(
                    "run {:?} was logged as entry {index}, but the log file does not have it",
                    capsule.run
                )
            });
        };
        require(!is_later || run.state == RunState::Open, Code::CapsuleConflict, || {
            format!("run {:?} has a capsule after its final one", capsule.run)
        })?;
        run.has_file |= is_later || run.last == capsule.hash_of();
        Ok(())
    }

    /// A run is in the period if the times that its capsules claim overlap it. Anchoring froze those
    /// claims, and one that the anchors contradict takes no run out of the audit.
    fn list_runs(&self, audit: &mut AuditReport, proven: &[AnchorReport], period: Period) {
        let clocks = Clocks::new(proven);
        let mut runs: Vec<_> = self.runs.0.iter().collect();
        runs.sort_by_key(|(_, run)| run.first_index);
        for (id, run) in runs {
            let is_misdated = clocks.misdate(run);
            if !period.overlaps(run) && !is_misdated {
                continue;
            }
            audit.runs += 1;
            let is_excused = self.excuses_open_runs && run.state == RunState::Open;
            let lists = [
                (run.state == RunState::Open, &mut audit.open_runs),
                (run.state == RunState::Abandoned, &mut audit.abandoned_runs),
                (self.wants_run_files && !run.has_file && !is_excused, &mut audit.missing_runs),
                (is_misdated, &mut audit.misdated_runs),
            ];
            lists.into_iter().filter(|(belongs, _)| *belongs).for_each(|(_, list)| list.push(id.to_string()));
        }
    }

    /// Each log must be covered to its head, or to a proven anchor at or after the period's end.
    fn check_complete(&self, proven: &[AnchorReport], period: Period) -> Result<(), Fault> {
        let ends_period = |anchor: &&AnchorReport| period.to.is_some_and(|to| anchor.time as i64 >= to);
        let mut heads: Vec<_> = self.heads.iter().collect();
        heads.sort_by_key(|(log, _)| (log.chain_id, log.log_id));
        for (log, head) in heads {
            let mut anchors = proven.iter().filter(|anchor| anchor.log_id == log.log_id);
            match head {
                _ if anchors.clone().any(|anchor| ends_period(&anchor)) => {}
                Ok(head) => require(head.size <= self.head.size, Code::LogIncomplete, || {
                    format!(
                        "the file has {} entries, but chain {} has anchored {}",
                        self.head.size, log.chain_id, head.size
                    )
                })?,
                Err(why) => require(anchors.next().is_none(), Code::LogIncomplete, || {
                    format!(
                        "the head on chain {} is unknown ({why}), so the file may end early",
                        log.chain_id
                    )
                })?,
            }
        }
        // Else a file could end early by leaving out the anchors on a chain that cannot be asked.
        let is_settled = |log_id: &Hash| {
            self.heads.iter().any(|(log, head)| log.log_id == *log_id && head.is_ok())
                || proven.iter().any(|anchor| anchor.log_id == *log_id && ends_period(&anchor))
        };
        match self.anchors.trust.log_ids.iter().find(|log_id| !is_settled(log_id)) {
            Some(log_id) if !proven.is_empty() => Err(Code::LogIncomplete.because(format!(
                "no RPC gave the head of the pinned log id {log_id}, so the file may end early"
            ))),
            _ => Ok(()),
        }
    }

    /// What the chains may hold beyond the file, where that does not decide the verdict.
    fn list_unseen(&self, report: &mut Report) {
        let size = self.head.size;
        if let Some(head) =
            self.heads.values().flatten().map(|head| head.size).filter(|head| *head > size).max()
        {
            let text = format!("entries {size} to {}, which are anchored but not in the file", head - 1);
            report.leaves_out(Gap::Completeness, text);
        }
        let was_read = |id: &Hash| self.heads.iter().any(|(log, head)| log.log_id == *id && head.is_ok());
        for id in self.anchors.trust.log_ids.iter().filter(|id| !was_read(id)) {
            report.leaves_out(Gap::Completeness, format!("what is anchored under the pinned log id {id}"));
        }
    }

    fn list_gaps(&self, report: &mut Report, proven: &[AnchorReport], time: Time<'_>) {
        self.anchors.trust.list_gaps(report);
        if let Time::Unasked = time {
            report.leaves_out(Gap::Completeness, "whether the file is complete");
        } else {
            self.list_unseen(report);
        }
        let anchored = proven.iter().map(|anchor| anchor.size).max().unwrap_or(0);
        if anchored < self.head.size {
            let text = format!("entries {anchored} to {}, which no proven anchor covers", self.head.size - 1);
            report.leaves_out(Gap::UnanchoredEntries, text);
        }
        report.leaves_out(Gap::OtherGenerations, "other generations of this log");
        if !self.wants_run_files && !self.runs.0.is_empty() {
            report
                .leaves_out(Gap::RunFiles, "that each run's events can still be shown (give the run files)");
        }
    }
}
