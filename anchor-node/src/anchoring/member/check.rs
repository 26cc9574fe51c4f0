//! Whether the stored vias agree with the log, with the hubs and with their chains. Nothing here writes.

use std::collections::BTreeSet;

use peaklog_prover::{Hash, KnownChain};

use super::{
    HubLink, Membership,
    confirm::{Chains, Finding},
    membership::{MAX_GENERATION, TIMEOUT},
    step::{is_ours, trouble_of},
};
use crate::{
    Error, ErrorKind, Log, Result,
    anchoring::{ChainAccess, PerChain, ledger::head_at},
    chain::rpc::RpcError,
    log::heads::{ViasReply, ViasRequest},
    store::{
        Db, Fork,
        anchoring::{Disagreement, HubTrouble, StoredVia, ViaLog, ViaStage},
    },
};

/// What is wrong in the tables of a member, in words.
pub(crate) fn check_store(db: &Db, origin: Hash) -> Result<Vec<String>> {
    // Reading the states is their check, since JSON that cannot be parsed is an error.
    db.member_states()?;
    let mut faults = Vec::new();
    if db.stray_vias()? > 0 {
        faults.push("some vias are under a log id that is not listed".into());
    }
    for log in db.via_logs()? {
        let mut above = 0;
        while let page @ [.., last] = &db.vias_above(log.log_id, above)?[..] {
            above = last.via.size;
            for StoredVia { via, .. } in page {
                let anchor = &via.anchor.anchor;
                let fault = if ViaLog::of(via, origin) != log {
                    "is under the wrong log id"
                } else if head_at(db, via.size)? != Some(via.tree()) {
                    "is not of this log's tree"
                } else if via.check_path(origin).is_err() {
                    "does not lead to its anchor"
                } else if anchor
                    .evidence
                    .as_ref()
                    .is_some_and(|evidence| evidence.check(anchor, via.hub).is_err())
                {
                    "has evidence that does not prove it"
                } else {
                    continue;
                };
                faults.push(format!("the via of size {} through the hub {} {fault}", via.size, log.hub));
            }
        }
    }
    Ok(faults)
}

/// What the hubs and their chains say of a log.
#[derive(Default)]
pub(crate) struct Agreement {
    /// For each hub, the number of its anchors that a chain confirmed. An error is of the kind `Invalid` only
    /// if a chain denies an anchor, since a hub's word is no evidence.
    pub outcomes: Vec<PerChain<u64>>,
    pub warnings: Vec<String>,
}

/// Asks each hub whether its last head is this log's, and the chains whether they hold every via that is shown.
pub(crate) async fn agreement(log: &Log, access: &ChainAccess) -> Result<Agreement> {
    let via_logs = log.store.read(Db::via_logs).await?;
    let chain_of = |hub: Hash| via_logs.iter().find(|log| log.hub == hub).map_or(0, |log| log.chain_id);
    let mut left: BTreeSet<Hash> = via_logs.iter().map(|log| log.hub).collect();
    let mut agreement = Agreement::default();
    for membership in Membership::chosen(log, access)? {
        let hub = membership.hub();
        left.remove(&hub);
        let chains = Chains::new(log, access, Some(&membership))?;
        let at_chains = tally(log, hub, &chains).await;
        let at_hub = agrees(log, &membership).await;
        agreement.warn_of_unasked(&membership.name, &at_chains);
        let outcome = at_chains.and_then(|tally| at_hub.map(|()| tally.confirmed));
        agreement.outcomes.push(PerChain { chain: membership.name, chain_id: chain_of(hub), outcome });
    }
    // Receipts still show the vias of a hub that the log has left.
    for hub in left.into_iter().filter(|_| access.chain.is_none()) {
        let name = format!("the hub {hub}");
        let at_chains = tally(log, hub, &Chains::new(log, access, None)?).await;
        agreement.warn_of_unasked(&name, &at_chains);
        let outcome = at_chains.map(|tally| tally.confirmed);
        if outcome != Ok(0) {
            agreement.outcomes.push(PerChain { chain: name, chain_id: chain_of(hub), outcome });
        }
    }
    Ok(agreement)
}

impl Agreement {
    fn warn_of_unasked(&mut self, name: &str, tally: &Result<Tally>) {
        if let Ok(Tally { unasked: unasked @ 1.., .. }) = tally {
            let advice = "give --rpc-url for its chain";
            self.warnings
                .push(format!("{name}: no chain has confirmed {unasked} of its anchors now ({advice})"));
        }
    }
}

/// The hubs that hold a head which the log lacks. One that cannot be asked is not among them.
pub(crate) async fn forks(log: &Log, access: &ChainAccess) -> Result<Vec<Fork>> {
    let mut forks = Vec::new();
    for membership in Membership::chosen(log, access)? {
        if let Ok(fork) = latest_fork(log, &membership).await {
            forks.extend(fork);
        }
    }
    Ok(forks)
}

/// Restored settings may be older than the log's last generation at the hub, so that one is asked about too.
async fn latest_fork(log: &Log, membership: &Membership) -> Result<Option<Fork>> {
    let configured = membership.settings.generation;
    let reply = ask(log, membership, configured).await?;
    let fork = |generation, size| Some(Fork::at_hub(&membership.name, membership.hub(), generation, size));
    if let Some(latest) = reply.latest_generation
        && (configured + 1..=MAX_GENERATION).contains(&latest)
        && let Ok(later) = ask(log, membership, latest).await
        && !is_ours(log, later.last).await?
    {
        return Ok(fork(latest, later.last.size));
    }
    Ok(if is_ours(log, reply.last).await? { None } else { fork(configured, reply.last.size) })
}

/// Asks a hub how one generation of the log stands there.
async fn ask(log: &Log, membership: &Membership, generation: u64) -> Result<ViasReply> {
    let membership_for_read = membership.clone();
    let logs = log.store.read(move |db| membership_for_read.logs(db)).await?;
    let size = log.head().await?.size;
    let request = ViasRequest { generation, after: logs.iter().map(|log| (log.hub_log_id, size)).collect() };
    let ask = async { membership.link(log, TIMEOUT)?.vias(&request).await };
    let reply = ask.await.map_err(|error| membership.trouble(&trouble_of(error)))?;
    if reply.hub != membership.hub() {
        return Err(membership.trouble(&HubTrouble::OtherHub(reply.hub)));
    }
    Ok(reply)
}

async fn agrees(log: &Log, membership: &Membership) -> Result<()> {
    if membership.settings.url.is_none() {
        return Ok(());
    }
    let generation = membership.settings.generation;
    let reply = ask(log, membership, generation).await?;
    if !is_ours(log, reply.last).await? {
        return Err(membership.disagreement(Disagreement::Head(reply.last.size)));
    }
    match reply.latest_generation.filter(|latest| *latest > generation) {
        Some(latest) => Err(membership.disagreement(Disagreement::Generation(latest))),
        None => Ok(()),
    }
}

#[derive(Default)]
struct Tally {
    confirmed: u64,
    /// Those for which there is no RPC, or none that is final up to their time.
    unasked: u64,
}

async fn tally(log: &Log, hub: Hash, chains: &Chains) -> Result<Tally> {
    let mut tally = Tally::default();
    for via_log in log.store.read(Db::via_logs).await?.into_iter().filter(|via_log| via_log.hub == hub) {
        let mut above = 0;
        loop {
            let mut page = log.store.read(move |db| db.vias_above(via_log.log_id, above)).await?;
            let Some(last) = page.last() else { break };
            above = last.via.size;
            page.retain(|stored| stored.stage >= ViaStage::Unconfirmed);
            for (stored, finding) in page.iter().zip(chains.ask(via_log.chain_id, &page).await) {
                match finding {
                    Finding::True => tally.confirmed += 1,
                    Finding::NoRpc | Finding::TooEarly => tally.unasked += 1,
                    Finding::Unreachable(why) => return Err(RpcError::unreachable(why)),
                    Finding::False => return Err(mismatch(stored, "the hub's anchor")),
                    Finding::FalseEvidence => {
                        return Err(mismatch(stored, "the block of the evidence for the anchor"));
                    }
                }
            }
        }
    }
    Ok(tally)
}

fn mismatch(StoredVia { via, .. }: &StoredVia, what: &str) -> Error {
    let chain = KnownChain::describe(via.anchor.anchor.chain_id);
    let message = format!("{chain} does not hold {what} of {} entries", via.size);
    let hint = "peaklog status --rpc-url URL takes it out of the store's receipts";
    ErrorKind::Invalid.error("anchor_mismatch", message).hint(hint)
}
