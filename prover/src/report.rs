//! A verdict with its reasons. Only this crate can make one.

use serde::Serialize;

use crate::{Address, Code, Fault, Hash, Verdict};

/// What a verifier concluded, and what it did not look at.
#[must_use]
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// `None` for input that could not be read.
    pub verdict: Option<Verdict>,
    /// Why it is not `proven` or `intact`.
    pub code: Option<Code>,
    /// The reason in words. It may quote the input.
    pub message: String,
    /// When `proven`: the block time, in Unix seconds, of the earliest proven anchor, or for an audit
    /// of the latest. An anchor on a test chain counts only when there is no other.
    pub time: Option<u64>,
    /// `time` plus the freedom that the chain's block producers have to backdate, where that is known.
    pub no_later_than: Option<u64>,
    /// The chain that `time` is from.
    pub chain_id: Option<u64>,
    /// The log, once its signatures have been checked.
    pub origin: Option<Hash>,
    /// The entry's position in the log.
    pub index: Option<u64>,
    /// For a stamp whose receipt is sound: whether the stamp is bound to its log.
    pub bound: Option<bool>,
    /// The position in its run file of the first event that fails.
    pub first_bad_event: Option<u64>,
    /// The fields of an event that the content shown is, such as `input` or `private.user`.
    pub matched_content: Vec<String>,
    /// What the verdict does not cover.
    pub not_checked: Vec<NotChecked>,
    /// How each anchor fared.
    pub anchors: Vec<AnchorReport>,
}

/// How one anchor fared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AnchorReport {
    /// Its chain.
    pub chain_id: u64,
    /// Its registry.
    pub registry: Address,
    /// Its log id, derived from the origin. Through a hub it is the member's, as are `size` and `root`.
    pub log_id: Hash,
    /// The number of entries that it covers.
    pub size: u64,
    /// The root over them.
    pub root: Hash,
    /// The time that it claims, in Unix seconds: a fact only if the verdict is `proven`.
    pub time: u64,
    /// As [`Report::no_later_than`], if the verdict is `proven`.
    pub no_later_than: Option<u64>,
    /// The hub that it leads through, if any.
    pub via: Option<ViaReport>,
    /// The verdict on it alone.
    pub verdict: Verdict,
    /// Why it is not `proven`.
    pub code: Option<Code>,
    /// The reason in words.
    pub message: String,
    /// The size of the anchor that this one extended, if this one is proven and the chain said so.
    #[serde(skip)]
    pub(crate) previous_size: Option<u64>,
}

/// The hub's part of an anchor that leads through a hub.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ViaReport {
    /// The hub's origin.
    pub hub: Hash,
    /// The hub's log id, under which the registry holds the anchor.
    pub log_id: Hash,
    /// The number of the hub's entries that the anchor covers.
    pub size: u64,
    /// The root over them.
    pub root: Hash,
    /// The position of the member's head among them.
    pub index: u64,
}

/// Something that a verdict does not cover.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NotChecked {
    /// Which.
    pub code: Gap,
    /// In words, to follow "not checked: ".
    pub text: String,
}

/// The things that a verdict may leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Gap {
    /// Only a digest was checked, and no file against it.
    File,
    /// The content behind an event's commitments.
    Content,
    /// Who keeps the log.
    Keeper,
    /// That the keeper has no other history.
    OnlyHistory,
    /// That no key was replaced since.
    KeyRevocation,
    /// That no run or entry is missing.
    Completeness,
    /// When the record existed.
    Time,
    /// That the anchor's block is final.
    Finality,
    /// The anchor is on a test chain.
    TestChain,
    /// How far the chain's block times can be trusted.
    Clock,
    /// Anchors that were not proven.
    OtherAnchors,
    /// That the given block hash is of that chain, and final.
    BlockHash,
    /// Entries after the latest proven anchor.
    UnanchoredEntries,
    /// The log's other generations.
    OtherGenerations,
    /// That each run's events are still there.
    RunFiles,
    /// Runs that claim to lie outside the period asked about.
    OtherRuns,
    /// That the record was made for this log, and not taken from another.
    Binding,
}

impl Report {
    pub(crate) fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        Self {
            verdict: Some(verdict),
            code: None,
            message: message.into(),
            time: None,
            no_later_than: None,
            chain_id: None,
            origin: None,
            index: None,
            bound: None,
            first_bad_event: None,
            matched_content: Vec::new(),
            not_checked: Vec::new(),
            anchors: Vec::new(),
        }
    }

    /// Takes the verdict of `fault`, and with that gives up any time.
    pub(crate) fn fail(&mut self, fault: Fault) {
        (self.verdict, self.code, self.message) = (fault.code.verdict(), Some(fault.code), fault.message);
        (self.time, self.no_later_than, self.chain_id, self.first_bad_event) =
            (None, None, None, fault.event);
    }

    pub(crate) fn leaves_out(&mut self, code: Gap, text: impl Into<String>) {
        self.not_checked.push(NotChecked { code, text: text.into() });
    }

    /// Whether the verdict is `proven` or `intact`.
    pub fn holds(&self) -> bool {
        matches!(self.verdict, Some(Verdict::Proven | Verdict::Intact))
    }
}

impl From<Fault> for Report {
    fn from(fault: Fault) -> Self {
        let mut report = Self::new(Verdict::Unchecked, "");
        report.fail(fault);
        report
    }
}
