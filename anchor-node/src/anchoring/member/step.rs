//! One step of a member at one hub.

use std::time::Duration;

use peaklog_prover::{Hash, Head, MemberHead};

use super::{
    HubLink, Membership,
    confirm::{Chains, confirm},
    intake::{Intake, MAX_LOG_IDS, Taken, wanted},
};
use crate::{
    Error, ErrorKind, Log, Result,
    anchoring::{
        ChainAccess,
        ledger::{backlog, head_at},
    },
    config::units::UnixMillis,
    log::heads::{Admission, LastHead, NewHead, ViasReply, ViasRequest},
    store::{
        Db, Fence,
        anchoring::{Disagreement, HubTrouble, Incident, MemberState, StoredVia, ViaStage},
    },
};

/// How many pages of vias one step fetches. With `confirm::PER_STEP` it bounds the step's work.
const MAX_PAGES: usize = 4;
/// How often a head is sent in one step, if another process of this member keeps getting there first.
const MAX_SENDS: usize = 3;
/// For how long after its time an anchor's evidence is waited for. Some hubs never have any.
const EVIDENCE_WAIT: Duration = Duration::from_hours(3);
/// The longest interval that a hub is taken to have. A longer one would keep alarms from being raised.
const MAX_HUB_INTERVAL: Duration = Duration::from_hours(7 * 24);

/// When a step sends the member's head. It is always the present head, and never a queued one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sending {
    Never,
    /// When a record has waited for the member's interval, or enough records wait.
    IfDue,
    /// Unless the hub has a head of at least this size.
    ToCover(u64),
}

/// What to do in a step.
pub(super) struct Step<'a> {
    pub log: &'a Log,
    pub membership: &'a Membership,
    pub access: &'a ChainAccess,
    pub sending: Sending,
    /// Whether to ask the chain again about the latest vias that it has confirmed.
    pub look_again: bool,
    /// Keeps a node that has lost its lock from storing what it heard before that.
    pub fence: Fence,
}

/// How a step ended.
pub(super) struct Progress {
    /// What is stored now.
    pub state: MemberState,
    /// What the hub did in this very step. The state may hold an older incident.
    pub incident: Option<Incident>,
    /// Whether something that was sent still waits for its anchor, its evidence or its confirmation.
    pub is_busy: bool,
    /// Whether vias are left that a further step would take at once.
    pub has_more: bool,
}

/// What a step has learnt from the hub so far.
#[derive(Default)]
struct Heard {
    /// The hub's first reply, without its vias.
    reply: Option<ViasReply>,
    /// The size of the hub's last head, if that is this log's.
    sent: Option<u64>,
    disagreement: Option<Disagreement>,
    incident: Option<Incident>,
    offered_again: Vec<StoredVia>,
    has_more: bool,
}

/// Why the talk with the hub ended early.
enum Failure {
    Hub(HubTrouble),
    /// The member's own store failed.
    Local(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Local(error)
    }
}

/// What an error of a [`HubLink`] means for the member.
pub(super) fn trouble_of(error: Error) -> HubTrouble {
    match error.kind {
        ErrorKind::Unavailable => HubTrouble::Unreachable(error.message),
        _ => HubTrouble::Refused(error.message),
    }
}

fn at_hub(error: Error) -> Failure {
    Failure::Hub(trouble_of(error))
}

/// The shortest interval at which a hub says that it anchors, if it has a chain.
pub(super) fn hub_interval(reply: &ViasReply) -> Option<Duration> {
    let seconds = reply.chains.iter().map(|chain| chain.interval_seconds.max(1)).min()?;
    Some(Duration::from_secs(seconds).min(MAX_HUB_INTERVAL))
}

/// Whether a head that a hub names is one that this log has had.
pub(super) async fn is_ours(log: &Log, last: LastHead) -> Result<bool> {
    let head = Head { size: last.size, root: last.root };
    log.store.read(move |db| Ok(head_at(db, head.size)? == Some(head))).await
}

/// Whether a head is due, if the hub has the first `sent` entries.
pub(super) fn is_due(db: &Db, membership: &Membership, sent: u64) -> Result<bool> {
    let backlog = backlog(db, membership.hub(), sent)?;
    let waiting = backlog.entries + backlog.events;
    let interval = membership.pace(&membership.state(db)?).interval;
    let is_old_enough =
        backlog.since.is_none_or(|since| UnixMillis::of(db.now()).has_waited(since, interval));
    Ok(waiting > 0 && (is_old_enough || membership.settings.max_waiting.is_some_and(|most| waiting >= most)))
}

/// One step for a log that the hub with this origin hosts. It returns whether the log is settled, so that
/// it needs no further step until it is written to.
pub(crate) async fn step_hosted(log: &Log, hub: Hash, link: &impl HubLink) -> Result<bool> {
    let Some(membership) = Membership::all(log)?.into_iter().find(|membership| membership.hub() == hub)
    else {
        return Ok(true);
    };
    let access = ChainAccess::default();
    let step = Step {
        log,
        membership: &membership,
        access: &access,
        sending: Sending::ToCover(u64::MAX),
        look_again: false,
        fence: Fence::default(),
    };
    let Progress { state, is_busy, has_more, .. } = step.take(Ok(link)).await?;
    Ok(!is_busy && !has_more && state.trouble.is_none())
}

impl Step<'_> {
    /// Takes the step, and stores how it ended. What goes wrong at the hub or the chain is left in the state,
    /// and is no error. `link` is an error if the hub cannot even be addressed.
    pub async fn take(&self, link: Result<&impl HubLink>) -> Result<Progress> {
        let mut heard = Heard::default();
        let outcome = match link {
            Ok(link) => self.talk(link, &mut heard).await,
            Err(error) => Err(at_hub(error)),
        };
        let trouble = match outcome {
            Ok(()) => None,
            Err(Failure::Hub(trouble)) => Some(trouble),
            Err(Failure::Local(error)) => return Err(error),
        };
        // The chain is asked even if the hub is gone.
        let chains = Chains::new(self.log, self.access, Some(self.membership))?;
        let confirmed =
            confirm(self.log, self.membership.hub(), &chains, &heard.offered_again, self.look_again).await?;
        heard.incident = confirmed.incident.or(heard.incident);

        let membership = self.membership.clone();
        let fence = self.fence.clone();
        let save = move |db: &Db| {
            fence.check(db)?;
            let now = UnixMillis::of(db.now());
            let update = |state: &mut MemberState| heard.update(state, now, trouble, confirmed.trouble);
            let state = db.update_member_state(membership.hub(), membership.settings.generation, update)?;
            let is_busy = heard.is_busy(db, &membership, state.sent)?;
            Ok(Progress { state, incident: heard.incident, is_busy, has_more: heard.has_more })
        };
        self.log.store.write(save).await
    }

    async fn talk(&self, link: &impl HubLink, heard: &mut Heard) -> Result<(), Failure> {
        let generation = self.membership.settings.generation;
        let mut reply = self.fetch(link).await?;
        if is_ours(self.log, reply.last).await? {
            heard.sent = Some(reply.last.size);
            heard.disagreement =
                reply.latest_generation.filter(|latest| *latest > generation).map(Disagreement::Generation);
        } else {
            heard.disagreement = Some(Disagreement::Head(reply.last.size));
        }
        let has_chain = !reply.chains.is_empty();
        heard.reply = Some(ViasReply { vias: Vec::new(), withdrawn: Vec::new(), ..reply.clone() });

        for page in 1..=MAX_PAGES {
            let is_full = reply.vias.len() >= ViasReply::PAGE;
            let taken = self.take_in(reply, heard.sent.is_none()).await?;
            heard.incident = taken.incident.or(heard.incident.take());
            heard.offered_again.extend(taken.offered_again);
            heard.has_more = is_full && taken.new > 0;
            if !heard.has_more || page == MAX_PAGES {
                break;
            }
            reply = self.fetch(link).await?;
        }

        self.send(link, heard).await?;
        if has_chain { Ok(()) } else { Err(Failure::Hub(HubTrouble::NoChain)) }
    }

    async fn fetch(&self, link: &impl HubLink) -> Result<ViasReply, Failure> {
        let membership = self.membership.clone();
        let after = self.log.store.read(move |db| wanted(db, &membership)).await?;
        let request = ViasRequest { generation: self.membership.settings.generation, after };
        let mut reply = link.vias(&request).await.map_err(at_hub)?;
        if reply.hub != self.membership.hub() {
            return Err(Failure::Hub(HubTrouble::OtherHub(reply.hub)));
        }
        if reply.origin != self.log.origin() {
            return Err(Failure::Hub(HubTrouble::Refused(format!(
                "the token is for the log {}",
                reply.origin
            ))));
        }
        // The reply is taken in by the store's one writer, which a hub must not be able to keep from recording.
        reply.vias.truncate(ViasReply::PAGE * MAX_LOG_IDS);
        let excess = reply.withdrawn.len().saturating_sub(ViasReply::PAGE * MAX_LOG_IDS);
        reply.withdrawn.sort_by_key(|anchor| anchor.time);
        reply.withdrawn.drain(..excess);
        Ok(reply)
    }

    async fn take_in(&self, reply: ViasReply, has_other_heads: bool) -> Result<Taken> {
        if reply.vias.is_empty() && reply.withdrawn.is_empty() {
            return Ok(Taken::default());
        }
        let membership = self.membership.clone();
        let origin = self.log.origin();
        let fence = self.fence.clone();
        let write = move |db: &Db| {
            fence.check(db)?;
            let intake =
                Intake { db, membership: &membership, origin, has_other_heads, taken: Taken::default() };
            let taken = intake.take(&reply.vias, &reply.withdrawn)?;
            // It is stored with the vias that it is about, so that a step which is cut short loses no alarm.
            if let Some(incident) = taken.incident.clone() {
                let note = |state: &mut MemberState| state.incident = Some(incident);
                db.update_member_state(membership.hub(), membership.settings.generation, note)?;
            }
            Ok(taken)
        };
        self.log.store.write(write).await
    }

    async fn should_send(&self, sent: u64) -> Result<bool> {
        let membership = self.membership.clone();
        let sending = self.sending;
        let read = move |db: &Db| match sending {
            // An old copy must not be anchored through a hub either: a later backup would then be behind.
            _ if db.behind()?.is_some() => Ok(false),
            Sending::Never => Ok(false),
            Sending::IfDue => is_due(db, &membership, sent),
            Sending::ToCover(size) => Ok(sent < size),
        };
        self.log.store.read(read).await
    }

    async fn send(&self, link: &impl HubLink, heard: &mut Heard) -> Result<(), Failure> {
        let Some(mut sent) = heard.sent else { return Ok(()) };
        if !self.should_send(sent).await? {
            return Ok(());
        }
        // If capsules cannot be signed, the entries that are logged already are still sent.
        if let Err(error) = self.log.before_anchor().await {
            tracing::error!(%error, "cannot log capsules for the open runs");
        }
        for _ in 0..MAX_SENDS {
            let Head { size, root } = self.log.head().await?;
            if size == sent {
                return Ok(());
            }
            let head = NewHead {
                origin: self.log.origin(),
                generation: self.membership.settings.generation,
                size,
                root,
                consistency: self.log.consistency(sent, size).await?,
            };
            let last = match link.send_head(&head).await.map_err(at_hub)? {
                Admission::Logged(_) => {
                    heard.sent = Some(size);
                    return Ok(());
                }
                Admission::Refused(last) => last,
            };
            if !is_ours(self.log, last).await? {
                heard.disagreement = Some(Disagreement::Head(last.size));
                return Ok(());
            }
            if last.size == sent {
                return Err(Failure::Hub(HubTrouble::Refused(
                    "it turns down a head that extends its last".into(),
                )));
            }
            sent = last.size;
            heard.sent = Some(sent);
        }
        Ok(())
    }
}

impl Heard {
    fn update(
        &self,
        state: &mut MemberState,
        now: UnixMillis,
        trouble: Option<HubTrouble>,
        chain_trouble: Option<String>,
    ) {
        if let Some(reply) = &self.reply {
            state.hub_interval = hub_interval(reply);
            state.seen_at = Some(now);
            state.disagreement = self.disagreement;
        }
        state.sent = self.sent.unwrap_or(state.sent);
        state.incident = self.incident.clone().or(state.incident.take());
        let since = state.trouble.as_ref().map_or(now, |(since, _)| *since);
        state.trouble = trouble.map(|trouble| (since, trouble));
        let since = state.chain_trouble.as_ref().map_or(now, |(since, _)| *since);
        state.chain_trouble = chain_trouble.map(|why| (since, why));
    }

    /// Whether, on some chain of the hub, the first `sent` entries still lack a via or its evidence.
    fn is_busy(&self, db: &Db, membership: &Membership, sent: u64) -> Result<bool> {
        let Some(reply) = &self.reply else { return Ok(true) };
        if sent <= MemberHead::start(reply.origin).size || self.sent.is_none() {
            return Ok(false);
        }
        let logs = membership.logs(db)?;
        for chain in &reply.chains {
            let Some(log) = logs.iter().find(|log| log.hub_log_id == chain.log_id) else { return Ok(true) };
            let Some(StoredVia { via, .. }) = db.last_vias(log.log_id, ViaStage::Unconfirmed, 1)?.pop()
            else {
                return Ok(true);
            };
            let anchor = &via.anchor.anchor;
            let is_recent =
                UnixMillis::of(db.now()).since(UnixMillis::from_secs(anchor.time)) < EVIDENCE_WAIT;
            if via.size < sent || (anchor.evidence.is_none() && is_recent) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
