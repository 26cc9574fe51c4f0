//! From anchors and what a chain holds, to a time.

use std::collections::HashMap;

use super::{Trust, dating::Dating};
use crate::{
    Address, Anchor, AnchorReport, Code, Fault, Gap, Hash, Head, KnownChain, Registration, Report, Verdict,
    Via, fault::require,
};

/// A log in a trusted registry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LogAt {
    /// The chain. Only an RPC that gives this chain id may answer.
    pub chain_id: u64,
    /// The contract.
    pub registry: Address,
    /// The log there.
    pub log_id: Hash,
}

/// A question for a chain: `anchoredAt(log_id, size, root)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lookup {
    /// Whom to ask.
    pub log: LogAt,
    /// The size and root.
    pub head: Head,
}

/// What a chain said.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// It answered.
    Held {
        /// The anchor's time, if the registry has that anchor.
        time: Option<u64>,
        /// The size of the head that the anchor extended. Without it no period can be proven.
        previous_size: Option<u64>,
        /// The time of the finalized header, read before the anchor and at no later block. `None` if
        /// the latest block is to decide.
        finalized: Option<u64>,
    },
    /// No RPC was given for that chain.
    NoChain,
    /// The RPC failed, for this reason.
    Unreachable(String),
}

/// Answers to look-ups. One that is missing counts as [`Answer::NoChain`].
pub type Facts = HashMap<Lookup, Answer>;

/// Where a verdict's time comes from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Time<'a> {
    /// From nowhere. The best verdict is `intact`, and needs a pinned origin or key.
    Unasked,
    /// From RPCs.
    Chains(&'a Facts),
    /// From the anchors' own evidence, under a block that the caller knows to be final on that chain.
    Block {
        /// The chain, since a header names none.
        chain_id: u64,
        /// The block's hash.
        hash: Hash,
    },
}

/// Anchors whose roots are known to cover the record.
#[derive(Clone, Debug)]
pub(super) struct Anchors {
    pub origin: Hash,
    pub trust: Trust,
    pub list: Vec<Dating>,
}

/// Which proven anchor gives a report its time.
#[derive(Clone, Copy)]
pub(super) enum Pick {
    Earliest,
    Latest,
}

impl LogAt {
    pub(crate) fn of(anchor: &Anchor, origin: Hash) -> Self {
        Self {
            chain_id: anchor.chain_id,
            registry: anchor.registry,
            log_id: anchor.registration().log_id(origin),
        }
    }
}

impl Anchors {
    /// Those that no pin passes over, each with its question for the chain.
    fn counted(&self) -> impl Iterator<Item = (&Dating, Lookup)> {
        let counted = self.list.iter().filter(|dating| self.trust.counts(dating.log_id(self.origin)));
        counted.map(|dating| (dating, dating.lookup(self.origin)))
    }

    /// Those that can prove a time.
    fn trusted(&self) -> impl Iterator<Item = &Dating> {
        self.counted().map(|(dating, _)| dating).filter(|dating| self.trust.trusts(dating.anchor().registry))
    }

    pub fn lookups(&self) -> Vec<Lookup> {
        self.counted()
            .map(|(_, lookup)| lookup)
            .filter(|lookup| self.trust.trusts(lookup.log.registry))
            .collect()
    }

    /// The registration of each of the log's own anchors that can prove a time.
    pub fn registrations(&self) -> impl Iterator<Item = Registration> {
        self.trusted().filter_map(|dating| match dating {
            Dating::Direct(anchor) => Some(anchor.registration()),
            Dating::Via(_) => None,
        })
    }

    /// Each `via` that can prove a time.
    pub fn vias(&self) -> impl Iterator<Item = &Via> {
        self.trusted().filter_map(|dating| match dating {
            Dating::Direct(_) => None,
            Dating::Via(via) => Some(via),
        })
    }

    /// One wrong anchor makes the verdict `invalid`; else one proven makes it `proven`; else `unchecked`
    /// goes before `pending`.
    pub fn conclude(&self, time: Time<'_>, pick: Pick) -> Report {
        let mut report = Report::new(Verdict::Intact, "signed and logged by the pinned keeper");
        report.origin = Some(self.origin);
        if let Time::Unasked = time {
            report.leaves_out(Gap::Time, "when it existed");
            if !self.trust.pins_keeper() {
                let why = "without a time or a pinned origin or key, anyone could have made this";
                report.fail(Code::Malformed.because(why));
            }
            return report;
        }
        report.anchors = self.counted().map(|(dating, lookup)| self.judge(dating, &lookup, time)).collect();
        let with =
            |verdict| report.anchors.iter().enumerate().filter(move |(_, anchor)| anchor.verdict == verdict);
        let best = with(Verdict::Proven).min_by_key(|(_, anchor)| {
            (
                is_on_test_chain(anchor),
                if let Pick::Earliest = pick { anchor.time } else { u64::MAX - anchor.time },
            )
        });
        let deciding = (with(Verdict::Invalid).next().or(best))
            .or_else(|| with(Verdict::Unchecked).next())
            .or_else(|| with(Verdict::Pending).next())
            .map(|(at, anchor)| (at, anchor.clone()));
        match deciding {
            None if self.list.is_empty() => report.fail(Code::NotAnchored.because("not anchored yet")),
            None => report.fail(Code::NotAnchored.because("no anchor is under a pinned log id")),
            Some((_, AnchorReport { code: Some(code), message, .. })) => report.fail(code.because(message)),
            Some((at, anchor)) => {
                let lookup = self.counted().nth(at).map(|(_, lookup)| lookup);
                prove(&mut report, &anchor, time, lookup);
                report.no_later_than = tightest_bound(&report.anchors, &anchor, pick);
            }
        }
        report
    }

    fn judge(&self, dating: &Dating, lookup: &Lookup, time: Time<'_>) -> AnchorReport {
        let anchor = dating.anchor();
        let via = dating.hub_report();
        let trusted = require(self.trust.trusts(anchor.registry), Code::UntrustedRegistry, || {
            format!("the contract {} is not a released registry, and could hold any time", anchor.registry)
        });
        let outcome = trusted.and_then(|()| match time {
            Time::Chains(facts) => against_chain(anchor, facts.get(lookup).unwrap_or(&Answer::NoChain)),
            Time::Block { chain_id, hash } => {
                against_block(anchor, dating.anchored_origin(self.origin), chain_id, hash)
            }
            Time::Unasked => Err(Code::NoChain.because("no time was asked for")),
        });
        let slack =
            KnownChain::find(anchor.chain_id).and_then(|chain| chain.slack).filter(|_| outcome.is_ok());
        let previous_size = outcome.as_ref().ok().copied().flatten();
        let (verdict, code, message) = match outcome {
            Ok(_) => {
                let how = if via.is_some() { " through a hub" } else { "" };
                (Verdict::Proven, None, format!("anchored on {}{how}", KnownChain::describe(anchor.chain_id)))
            }
            Err(fault) => {
                (fault.code.verdict().unwrap_or(Verdict::Unchecked), Some(fault.code), fault.message)
            }
        };
        let &Anchor { chain_id, registry, time, .. } = anchor;
        let log_id = dating.log_id(self.origin);
        let Head { size, root } = dating.tree();
        let no_later_than = slack.map(|slack| time.saturating_add(slack));
        AnchorReport {
            chain_id,
            registry,
            log_id,
            size,
            root,
            time,
            no_later_than,
            via,
            verdict,
            code,
            message,
            previous_size,
        }
    }
}

fn is_on_test_chain(anchor: &AnchorReport) -> bool {
    KnownChain::find(anchor.chain_id).is_some_and(|chain| chain.is_test)
}

/// The earliest `no_later_than` among the proven anchors that cover all that `dating` is to date. A later
/// anchor can give it, if its chain has a stricter clock. A test chain never bounds another chain's time.
fn tightest_bound(anchors: &[AnchorReport], dating: &AnchorReport, pick: Pick) -> Option<u64> {
    // Every anchor of a receipt covers its record. In an audit, a smaller anchor covers less of the log.
    let covers = |anchor: &AnchorReport| matches!(pick, Pick::Earliest) || anchor.size >= dating.size;
    let counts =
        |anchor: &&AnchorReport| covers(anchor) && is_on_test_chain(anchor) == is_on_test_chain(dating);
    anchors.iter().filter(counts).filter_map(|anchor| anchor.no_later_than).min()
}

/// Gives `report` the time of `anchor`, with all that this time rests on.
fn prove(report: &mut Report, anchor: &AnchorReport, time: Time<'_>, lookup: Option<Lookup>) {
    (report.verdict, report.message) = (Some(Verdict::Proven), anchor.message.clone());
    report.time = Some(anchor.time);
    report.chain_id = Some(anchor.chain_id);
    let name = KnownChain::describe(anchor.chain_id);
    match KnownChain::find(anchor.chain_id) {
        Some(chain) if chain.is_test => {
            report
                .leaves_out(Gap::TestChain, format!("{name} is for tests, so this proves nothing to others"));
        }
        Some(KnownChain { slack: Some(_), .. }) => {}
        Some(_) => report.leaves_out(Gap::Clock, format!("how far {name} can backdate a block")),
        None => {
            report.leaves_out(Gap::Clock, format!("how far {name}, which is unknown, can backdate a block"))
        }
    }
    match time {
        Time::Chains(facts) => {
            if let Some(Answer::Held { finalized: None, .. }) = lookup.and_then(|lookup| facts.get(&lookup)) {
                report.leaves_out(Gap::Finality, "that the anchor's block is final");
            }
        }
        _ => report.leaves_out(Gap::BlockHash, format!("that the given hash is of a final block of {name}")),
    }
    let others = report.anchors.iter().filter(|anchor| anchor.verdict != Verdict::Proven).count();
    if others > 0 {
        report.leaves_out(Gap::OtherAnchors, format!("{others} of the {} anchors", report.anchors.len()));
    }
}

/// Returns the size of the head that the anchor extended, if the answer gives it.
fn against_chain(anchor: &Anchor, answer: &Answer) -> Result<Option<u64>, Fault> {
    let claimed = anchor.time;
    let chain = KnownChain::describe(anchor.chain_id);
    match *answer {
        Answer::NoChain => Err(Code::NoChain.because(format!("no RPC was given for {chain}"))),
        Answer::Unreachable(ref why) => {
            Err(Code::ChainUnreachable.because(format!("cannot ask {chain}: {why}")))
        }
        // Blocks can share a time, so only a strictly later final block settles the anchor's.
        Answer::Held { finalized: Some(finalized), .. } if finalized <= claimed => {
            Err(Code::NotFinal.because(format!("{chain} is not final up to the anchor's time yet")))
        }
        Answer::Held { time: Some(held), previous_size, .. } => {
            require(held == claimed, Code::AnchorMismatch, || {
                format!("the anchor claims time {claimed}, but {chain} holds {held}")
            })
            .map(|()| previous_size)
        }
        Answer::Held { time: None, .. } => Err(Code::AnchorMismatch
            .because(format!("{chain} holds no anchor of size {} with that root for this log", anchor.size))),
    }
}

fn against_block(anchor: &Anchor, origin: Hash, chain_id: u64, hash: Hash) -> Result<Option<u64>, Fault> {
    let chain = KnownChain::describe(anchor.chain_id);
    let no_chain = |what: String| Err(Code::NoChain.because(format!("the anchor on {chain} {what}")));
    match &anchor.evidence {
        _ if anchor.chain_id != chain_id => no_chain(format!("is not on chain {chain_id}")),
        None => no_chain("has no offline evidence".into()),
        Some(evidence) if evidence.block_hash() != hash => {
            // Its own hash is not shown, since a forged block would pass under that.
            let which =
                evidence.block().map_or("another block".into(), |block| format!("block {}", block.number));
            no_chain(format!("has evidence for {which}, whose hash is not the given one"))
        }
        Some(evidence) => evidence.previous_size(anchor, origin).map(Some),
    }
}
