//! Auditing a log step by step, as it grows.
//!
//! Each *step* asks the node for its checkpoint and its new entries, and the chains for their heads and
//! anchors. A *continuation* is a log file that starts at the first new entry. A *late* anchor is one that
//! became final after its entries were fetched, and so is not in any continuation.

mod chains;
mod hubs;

use std::fs::File;

use peaklog_prover::{
    Code, Hash, Report, Verdict,
    verify::{Answer, Audit, AuditReport, Auditor, Dating, Period, Time, Trust},
};

use super::{
    alarm::{AlarmFile, KeyedCheckpoint, Prefix},
    state::FollowerState,
};
use crate::{
    Cause, Client, Error, ErrorKind, Log, Result,
    audit::{ask_generations, live::download, spool::lines, streamed_proofs},
    chain::Observer,
    store::TreeId,
};

/// Checks that each state of a log extends the one before, and agrees with its chains. It keeps no entry.
pub struct Follower {
    node: Client,
    trust: Trust,
    state: Option<FollowerState>,
    alarm: Option<AlarmFile>,
    /// One follower for each of the log's hubs.
    hubs: Vec<Follower>,
    /// If this follows a hub for one of its members: that member's origin.
    member: Option<Hash>,
}

/// All that a step has fetched and checked, short of the verdict.
struct Fetched {
    state: FollowerState,
    audit: Audit,
    file: Option<File>,
    changes: AnchorChanges,
}

/// A step that passed every check.
pub(super) struct Step {
    pub state: FollowerState,
    pub report: AuditReport,
    /// The new entries, if the log grew.
    pub file: Option<File>,
    pub changes: AnchorChanges,
}

/// What changed among the anchors over entries that were fetched in earlier steps.
#[derive(Default)]
pub(super) struct AnchorChanges {
    /// New anchors over earlier entries, and known ones with new evidence.
    pub late: Vec<Dating>,
    /// Anchors that their chain no longer holds.
    pub withdrawn: Vec<Dating>,
}

/// Makes a failed request `Unavailable`. A node's own complaint, or a reply that cannot be read, is no evidence
/// against the log.
fn from_node(error: Error) -> Error {
    match error.kind {
        ErrorKind::Unauthorized | ErrorKind::Forbidden => error,
        ErrorKind::Invalid if error.is(Cause::SignatureInvalid) => error,
        _ => Error { kind: ErrorKind::Unavailable, ..error },
    }
}

pub(super) fn failure(code: Code, message: &str) -> Error {
    let kind = match code.verdict() {
        Some(Verdict::Invalid) => ErrorKind::Invalid,
        Some(_) => ErrorKind::Unavailable,
        None => ErrorKind::Usage,
    };
    let hint = (code == Code::NoChain).then(|| "add --rpc-url for that chain".into());
    Error { hint, ..kind.error(code.to_string(), message) }
}

/// Refuses a step that is wrong or unchecked. One that is not anchored yet passes.
fn accept(report: &Report) -> Result<()> {
    let unreachable = report.anchors.iter().find(|anchor| anchor.code == Some(Code::ChainUnreachable));
    match (report.code, unreachable) {
        (Some(code), _) if code != Code::LogIncomplete && code.verdict() != Some(Verdict::Pending) => {
            Err(failure(code, &report.message))
        }
        (_, Some(anchor)) => Err(failure(Code::ChainUnreachable, &anchor.message)),
        _ => Ok(()),
    }
}

impl Follower {
    /// Follows the log at `node`, which needs the `audit` scope. The first step audits all of it.
    pub fn new(node: Client, trust: Trust) -> Self {
        Self { node, trust, state: None, alarm: None, hubs: Vec::new(), member: None }
    }

    /// Follows one of the log's hubs too. Only that shows how far a member has anchored.
    pub fn add_hub(&mut self, hub: Client) {
        let mut trust = Trust::default();
        trust.registries.clone_from(&self.trust.registries);
        self.hubs.push(Self::new(hub, trust));
    }

    /// An auditor that has seen nothing.
    fn new_auditor(&self) -> Auditor {
        match self.member {
            Some(member) => Auditor::of_hub(&self.trust, member),
            None => Auditor::new(&self.trust),
        }
    }

    /// Checks what is new, and gives the verdict on the whole log. Without `chains` the best is `intact`.
    ///
    /// An error leaves the follower as it was. Only [`ErrorKind::Invalid`] speaks against the log.
    pub async fn step(&mut self, chains: Option<&Observer>) -> Result<AuditReport> {
        let Step { state, report, .. } = self.check(chains, None).await?;
        self.advance(state);
        Ok(report)
    }

    /// The evidence, if the last step found that the log forked or shrank.
    pub fn alarm(&self) -> Option<&AlarmFile> {
        self.alarm.as_ref()
    }

    /// Starts from a mirror's copy, which is audited again. Its anchors were proven before they were stored,
    /// but under a finality that is not known, so the first step asks about the latest ones again.
    pub(super) async fn resume(&mut self, copy: &Log) -> Result<()> {
        let file = download(&Client::local(copy.clone()), 0).await?;
        let mut state = FollowerState::read(self.new_auditor(), None, file)?;
        drop(state.auditor.finish()?);
        for known in state.anchors.values_mut() {
            known.answer =
                Some(Answer::Held { time: Some(known.time()), previous_size: None, finalized: None });
        }
        self.advance(state);
        Ok(())
    }

    pub(super) fn advance(&mut self, state: FollowerState) {
        self.state = Some(state);
    }

    /// Checks the next step without taking it. A `copy` of the entries so far can prove more forks.
    pub(super) async fn check(&mut self, chains: Option<&Observer>, copy: Option<&Log>) -> Result<Step> {
        self.alarm = None;
        let step = self.check_once(chains, copy).await?;
        // An anchor may have landed between reading the log and reading the chain.
        if step.report.report.code == Some(Code::LogIncomplete) {
            return self.check_once(chains, copy).await;
        }
        Ok(step)
    }

    async fn check_once(&mut self, chains: Option<&Observer>, copy: Option<&Log>) -> Result<Step> {
        let Fetched { mut state, mut audit, file, changes } = self.fetch(chains, copy).await?;
        let mut facts = state.facts();
        if let Some(chains) = chains {
            facts.extend(self.follow_hubs(&mut audit, chains).await);
            self.prove_prefixes(&mut audit, &state).await?;
        }
        let time = if chains.is_some() { Time::Chains(&facts) } else { Time::Unasked };
        let report = audit.conclude(time, Period::default());
        accept(&report.report)?;
        state.drop_unproven_anchors();
        Ok(Step { state, report, file, changes })
    }

    async fn fetch(&mut self, chains: Option<&Observer>, copy: Option<&Log>) -> Result<Fetched> {
        let (mut state, file) = self.entries(copy).await?;
        let mut changes = AnchorChanges::default();
        if let Some(chains) = chains {
            changes = self.anchors(&mut state, chains).await?;
        }
        // The heads hold for this step alone, so the auditor that is kept never sees them.
        let mut auditor = state.auditor.clone();
        if let Some(chains) = chains {
            self.give_heads(&mut auditor, &state, chains).await?;
        }
        let mut audit = auditor.finish()?;
        if let Some(chains) = chains {
            ask_generations(&mut audit, chains).await;
        }
        Ok(Fetched { state, audit, file, changes })
    }

    /// Fetches and checks the node's new entries. Returns the state with them, and their file.
    async fn entries(&mut self, copy: Option<&Log>) -> Result<(FollowerState, Option<File>)> {
        let (envelope, keys) = self.node.checkpoint().await.map_err(from_node)?;
        let theirs = KeyedCheckpoint { envelope, keys };
        let ours = self.state.as_ref();
        let now = &theirs.envelope;
        if let Some(ours) = ours {
            let before = &ours.checkpoint;
            if now.origin != before.origin {
                let message = format!("the node now serves the log {}, not {}", now.origin, before.origin);
                return Err(ErrorKind::Usage.error("other_log", message).hint("check the node's address"));
            } else if now.tree() == before.tree() {
                return Ok((ours.clone(), None));
            } else if now.size <= before.size {
                let message = format!(
                    "the node shows a checkpoint of {} entries, older than the one of {} that it showed before; \
                     anyone can replay one, so this proves nothing against the log",
                    now.size, before.size
                );
                let stale = ErrorKind::Unavailable.error(Cause::StaleCheckpoint, message);
                let stale = stale.hint("look for a cache, a lagging mirror or a wrong clock at that address");
                return Err(self.raise_alarm(theirs, copy).await?.unwrap_or(stale));
            }
        }
        let auditor = ours.map_or_else(|| self.new_auditor(), |ours| ours.auditor.clone());
        let file = download(&self.node, auditor.size()).await.map_err(from_node)?;
        let mut state = FollowerState::read(auditor, ours, &file).map_err(from_node)?;
        match state.auditor.finish().map_err(Error::from) {
            Ok(_) => Ok((state, Some(file))),
            Err(error) if error.kind != ErrorKind::Invalid => Err(from_node(error)),
            // A node that will not help to prove a fork has still sent entries that do not fit.
            Err(error) => Err(self.raise_alarm(theirs, copy).await.ok().flatten().unwrap_or(error)),
        }
    }

    /// Raises the alarm, if `theirs` can be shown to contradict the last checkpoint.
    async fn raise_alarm(&mut self, theirs: KeyedCheckpoint, copy: Option<&Log>) -> Result<Option<Error>> {
        let Some(ours) = self.state.as_ref().map(FollowerState::keyed_checkpoint).transpose()? else {
            return Ok(None);
        };
        let prefix = match (ours.envelope.size, theirs.envelope.size, copy) {
            (old, new, _) if old < new => {
                let entries = lines(download(&self.node, 0).await?);
                let leaves =
                    entries.filter_map(|line| line.map(|line| Some(line.entry()?.leaf())).transpose());
                Some(streamed_proofs::prove(leaves, |nodes| Prefix::of(nodes, old, new))?)
            }
            (new, old, Some(copy)) if old < new => {
                Some(copy.store.read(move |db| Prefix::of(&mut db.tree(TreeId::LOG), old, new)).await?)
            }
            _ => None,
        };
        self.alarm = AlarmFile::raise([ours, theirs], prefix);
        Ok(self.alarm.as_ref().map(AlarmFile::finding))
    }
}
