//! Whether what is stored agrees with itself and with the chains. Nothing here writes.

use futures_util::future::join_all;
use peaklog_prover::{
    Hash, Registration,
    verify::{Answer, Lookup},
};
use secrecy::ExposeSecret;

use super::{
    ChainAccess, PerChain,
    ledger::{StoreLedger, head_at},
    machine::Ledger,
    target::Target,
};
use crate::{
    ErrorKind, Log, Result,
    chain::{Observer, registry::log_at, rpc::RpcError},
    store::{
        Db, Fork,
        anchoring::{Stage, Stop, Tracked},
    },
};

/// Bounds the questions to an RPC that claims to have every generation.
const MAX_LATER_GENERATIONS: u64 = 100;

impl ChainAccess {
    /// Checks on each chain that its head is a prefix of the log, and that it holds every anchor stored as
    /// final, of earlier generations too. An outcome is the number of those, or an error: of kind `Invalid` if
    /// they disagree, and `Unavailable` if the chain could not be asked.
    pub async fn agreement(&self, log: &Log) -> Result<Vec<PerChain<u64>>> {
        let targets = self.targets(log)?;
        Ok(join_all(targets.iter().map(async |target| target.outcome(agrees(log, target).await))).await)
    }

    /// The chains that have anchored entries which the log lacks. One that cannot be asked is not among them.
    pub(crate) async fn forks(&self, log: &Log) -> Result<Vec<Fork>> {
        let targets = self.targets(log)?;
        let outcomes = join_all(targets.iter().map(|target| latest_fork(log, target))).await;
        Ok(outcomes.into_iter().flatten().collect())
    }
}

/// The fork in the latest generation that has one. Restored settings may be older than the chain's last
/// generation, so those after the configured one are asked too.
async fn latest_fork(log: &Log, target: &Target) -> Option<Fork> {
    let observer = observe(target).await.ok()?;
    let mut registration = target.settings.registration();
    let mut fork = None;
    while let Ok(Some(head)) = observer.head(log_at(registration, log.origin())).await {
        let ours = log.store.read(move |db| head_at(db, head.size)).await;
        if ours.is_ok_and(|ours| ours != Some(head)) {
            fork = Some(Fork::on_chain(&target.name, registration, log.origin(), head.size));
        }
        registration.generation += 1;
        if registration.generation - target.settings.registration().generation > MAX_LATER_GENERATIONS {
            break;
        }
    }
    fork
}

async fn observe(target: &Target) -> Result<Observer> {
    target.rpcs()?;
    let urls: Vec<_> = target.urls.iter().map(ExposeSecret::expose_secret).collect();
    Observer::connect(&urls, Some(target.settings.policy().finality)).await
}

async fn agrees(log: &Log, target: &Target) -> Result<u64> {
    let current = target.settings.registration();
    let observer = observe(target).await?;
    let head = observer.head(log_at(current, log.origin())).await?;
    let ledger = StoreLedger::new(log, current);
    if let Some(head) = head
        && ledger.head_at(head.size).await? != Some(head)
    {
        return Err(Stop::Forked { chain_size: head.size, local_size: log.head().await?.size }.into());
    }
    let mut confirmed = 0;
    for registration in log.store.read(Db::registrations).await? {
        if registration.chain_id == current.chain_id {
            confirmed += confirm(log, registration, &observer).await?;
        }
    }
    head.map(|_| confirmed).ok_or_else(|| Stop::NotRegistered.into())
}

/// Checks that the chain holds every final anchor of one registration, and counts them.
async fn confirm(log: &Log, registration: Registration, observer: &Observer) -> Result<u64> {
    let ledger = StoreLedger::new(log, registration);
    let at = log_at(registration, log.origin());
    let mut confirmed = 0;
    let mut above = 0;
    loop {
        let mut page = ledger.read(move |db, log_id| db.anchors_above(log_id, above)).await?;
        let Some(last) = page.last() else { return Ok(confirmed) };
        above = last.head.size;
        page.retain(|anchor| anchor.stage >= Stage::Final);
        let lookups: Vec<_> = page.iter().map(|anchor| Lookup { log: at, head: anchor.head }).collect();
        let facts = observer.facts(&lookups).await;
        for (Tracked { head, time: stored, .. }, lookup) in page.iter().zip(&lookups) {
            match facts.get(lookup) {
                Some(Answer::Held { time, .. }) if *time == Some(*stored) => confirmed += 1,
                Some(Answer::Held { finalized, .. })
                    if finalized.is_none_or(|finalized| finalized > *stored) =>
                {
                    let message = format!(
                        "the chain does not hold the stored anchor of size {} at time {stored}",
                        head.size
                    );
                    let hint = "after a reorg, peaklog anchor corrects the store; otherwise restore a backup";
                    return Err(ErrorKind::Invalid.error("anchor_mismatch", message).hint(hint));
                }
                Some(Answer::Unreachable(why)) => return Err(RpcError::unreachable(why.clone())),
                _ => return Err(RpcError::unreachable("the RPC is behind a final anchor".into())),
            }
        }
    }
}

/// What is wrong in the tables of anchors and transactions, in words.
pub(crate) fn check_store(db: &Db, origin: Hash) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    for registration in db.registrations()? {
        let log_id = registration.log_id(origin);
        let chain_id = registration.chain_id;
        let mut above = 0;
        if !db.is_registered(log_id)? {
            faults.push(format!("a registration on chain {chain_id} does not give its log id"));
        }
        // Reading the state is its check, since JSON that cannot be parsed is an error.
        db.anchorer_state(log_id)?;
        while let page @ [.., last] = &db.anchors_above(log_id, above)?[..] {
            above = last.head.size;
            for anchor in page {
                let mut fault = |what: &str| {
                    faults.push(format!("the anchor of size {} on chain {chain_id} {what}", anchor.head.size))
                };
                if head_at(db, anchor.head.size)? != Some(anchor.head) {
                    fault("is not of this log's tree");
                }
                let Some(evidence) = &anchor.evidence else { continue };
                let block = evidence.block().map(|block| (block.number, block.hash));
                if evidence.check(&anchor.claim(registration), origin).is_err()
                    || block != Ok((anchor.block.number, anchor.block.hash))
                {
                    fault("has evidence that does not prove it");
                }
            }
        }
    }
    faults
        .extend(db.damaged_txs()?.iter().map(|nonce| format!("the transaction at nonce {nonce} is damaged")));
    Ok(faults)
}
