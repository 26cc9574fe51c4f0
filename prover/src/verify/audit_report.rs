//! What an audit reports.

use serde::Serialize;

use super::Generation;
use crate::{Fault, Hash, Report};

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
    /// For a hub: the number of logs whose heads it holds.
    pub members: usize,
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
    /// The generations that have a proven anchor, and the others that their creators registered.
    pub generations: Vec<Generation>,
}

impl From<Fault> for AuditReport {
    fn from(fault: Fault) -> Self {
        Self::new(fault.into())
    }
}

impl AuditReport {
    pub(super) fn new(report: Report) -> Self {
        Self {
            report,
            size: None,
            root: None,
            key_changes: 0,
            members: 0,
            runs: 0,
            open_runs: Vec::new(),
            abandoned_runs: Vec::new(),
            missing_runs: Vec::new(),
            misdated_runs: Vec::new(),
            generations: Vec::new(),
        }
    }
}
