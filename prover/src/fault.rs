//! Verdicts, their codes, and the error that carries one.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a verifier concluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The record existed by the time of an anchor that the chain holds.
    Proven,
    /// The record is in the pinned keeper's log; its time was not asked for.
    Intact,
    /// Sound so far, but not anchored or not final yet.
    Pending,
    /// The verifier could not look.
    Unchecked,
    /// The evidence is wrong.
    Invalid,
}

/// Why a verdict is not `proven`. Codes are ordered as the checks run: the least one is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// The input is unreadable, which says nothing about tampering.
    Malformed,
    /// A later `format`, `v` or kind.
    UnsupportedVersion,
    /// A hash or signature algorithm that this verifier does not have.
    UnknownAlgorithm,
    /// The file is not the one that was stamped.
    DigestMismatch,
    /// A stamp's nonce does not give its salt under the receipt's origin.
    StampNotBound,
    /// A run file has more or fewer events than its capsule says.
    EventCountMismatch,
    /// An event does not hash to its leaf.
    LeafHashMismatch,
    /// An event's `run`, `seq` or `prev` does not follow on.
    ChainBroken,
    /// The last leaf is not the capsule's `head`.
    ChainHeadMismatch,
    /// The leaves, or an event's path, do not give the capsule's `root`.
    RootMismatch,
    /// Content does not open its commitment.
    ContentMismatch,
    /// A rule for statements and keys is broken, or the origin is not the pinned one.
    SignatureInvalid,
    /// A path does not lead from the entry to its root.
    InclusionInvalid,
    /// A run's capsules do not form one chain.
    CapsuleConflict,
    /// The entries do not give a root that was signed or anchored.
    LogForked,
    /// In a hub's log, a member's head does not extend the one before it.
    HeadConflict,
    /// A logged run has no run file.
    RunMissing,
    /// The pinned key is not in the record's history of keys. It may be a later key of the same log.
    UnknownKey,
    /// The chain does not hold what the anchor claims.
    AnchorMismatch,
    /// The anchor names a contract that is not known to be the registry.
    UntrustedRegistry,
    /// No RPC or evidence was given for any anchor's chain.
    NoChain,
    /// An RPC did not answer.
    ChainUnreachable,
    /// The log file may lack entries or anchors that the audit is about.
    LogIncomplete,
    /// The run has not ended, so the file may be a prefix.
    RunOpen,
    /// No anchor covers the entry yet.
    NotAnchored,
    /// The anchor's block is not final yet.
    NotFinal,
}

impl Code {
    /// The verdict that goes with this code. Unreadable input has none.
    pub fn verdict(self) -> Option<Verdict> {
        match self {
            Self::Malformed => None,
            Self::RunOpen | Self::NotAnchored | Self::NotFinal => Some(Verdict::Pending),
            Self::UnsupportedVersion
            | Self::UnknownAlgorithm
            | Self::UnknownKey
            | Self::UntrustedRegistry
            | Self::NoChain
            | Self::ChainUnreachable
            | Self::LogIncomplete => Some(Verdict::Unchecked),
            _ => Some(Verdict::Invalid),
        }
    }

    #[doc(hidden)]
    pub fn because(self, message: impl Into<String>) -> Fault {
        Fault { code: self, message: message.into(), event: None }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A check that failed, or input that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Fault {
    /// The broken guarantee.
    pub code: Code,
    /// What was found, in words. It may quote the input.
    pub message: String,
    /// The position of the first bad event, where there is one.
    pub event: Option<u64>,
}

impl Fault {
    pub(crate) fn at_event(self, seq: u64) -> Self {
        Self { event: Some(seq), ..self }
    }

    /// Puts the place in front of the message.
    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

/// Keeps the fault whose check runs first, so that one pass gives the answer of many.
#[derive(Clone, Debug, Default)]
pub(crate) struct FirstFault(Option<Fault>);

impl FirstFault {
    pub fn note(&mut self, outcome: Result<(), Fault>) {
        if let Err(fault) = outcome
            && self.0.as_ref().is_none_or(|first| fault.code < first.code)
        {
            self.0 = Some(fault);
        }
    }

    pub fn outcome(&self) -> Result<(), Fault> {
        self.0.clone().map_or(Ok(()), Err)
    }
}

/// `Ok` if `holds`, else a fault with this code.
pub(crate) fn require(holds: bool, code: Code, message: impl FnOnce() -> String) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(code.because(message())) }
}
