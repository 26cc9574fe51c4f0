//! Which anchors an upgraded receipt has.
//!
//! The log is not trusted. It could call a true anchor withdrawn, or offer a false one, which would make the
//! whole receipt invalid. So only a chain takes an anchor out of a receipt, and when a receipt that had an
//! anchor gains one that no chain has confirmed, the earlier file is kept.

use std::collections::HashSet;

use peaklog_prover::{
    Anchor, AnchorProof, AnchorReport, Code, KnownChain, Receipt, Verdict,
    verify::{self, Facts, Lookup, Shown, Sound, Time, Trust},
};

use super::{Failure, Remedy, Rpcs, failure::Result};
use crate::{
    Cause, Client, ErrorKind,
    log::upgrade::{Offer, is_same_claim},
};

/// A receipt as it should be from now on.
pub(super) struct Upgrade {
    /// The receipt, which may be unchanged.
    pub receipt: Receipt,
    /// Whether the earlier file must be kept, because a new anchor rests on the log's word alone.
    pub keep_earlier: bool,
}

/// Asks the log for the anchors of `receipts`, and asks the chains about those that could cost a proof.
pub(super) async fn upgrades(
    client: &Client,
    receipts: &[Receipt],
    rpcs: &Rpcs,
) -> Result<Vec<Result<Upgrade>>> {
    let offers = client.offers(receipts).await?;
    let lookups: HashSet<Lookup> = receipts
        .iter()
        .zip(&offers)
        .filter_map(|(receipt, offer)| questions(receipt, offer.as_ref().ok()?))
        .flat_map(|questions| questions.lookups())
        .collect();
    let lookups = Vec::from_iter(lookups);
    let facts = rpcs.connect_for(&lookups).await?.facts(&lookups).await;
    Ok(receipts.iter().zip(offers).map(|(receipt, offer)| decide(receipt, offer?, &facts)).collect())
}

/// The anchors that a chain should judge: the receipt's own, followed by the new ones. There are none if
/// the receipt has no anchor to lose, or if the log offers exactly those that it has.
fn questions(receipt: &Receipt, offer: &Offer) -> Option<Sound> {
    let new = offer.new_to(receipt);
    let agrees = new.is_empty()
        && receipt.anchors.iter().all(|held| offer.includes(&held.anchor) && !offer.disputes(&held.anchor));
    if receipt.anchors.is_empty() || agrees {
        return None;
    }
    let mut all = receipt.clone();
    all.anchors.extend(new);
    // The question is only whether the named contract holds the anchor. Trusting it is up to a verifier.
    let mut trust = Trust::default();
    trust.registries = all.anchors.iter().map(|proof| proof.anchor.registry).collect();
    verify::receipt(&all, &Shown::default(), &trust).ok()
}

fn decide(receipt: &Receipt, offer: Offer, facts: &Facts) -> Result<Upgrade> {
    let Some(questions) = questions(receipt, &offer) else {
        return Ok(Upgrade { receipt: offer.add_to(receipt), keep_earlier: false });
    };
    let reports = questions.conclude(Time::Chains(facts)).anchors;
    let (held_reports, new_reports) = reports.split_at(receipt.anchors.len());

    let mut standing = receipt.clone();
    standing.anchors.clear();
    for (held, report) in receipt.anchors.iter().zip(held_reports) {
        let is_disputed = offer.disputes(&held.anchor);
        match report.verdict {
            // While the log still offers the anchor, the RPC may be of another chain with the same id.
            Verdict::Invalid if is_disputed || !offer.includes(&held.anchor) => {}
            Verdict::Unchecked | Verdict::Pending if is_disputed => return Err(undecided(report)),
            _ => standing.anchors.push(held.clone()),
        }
    }

    let mut upgraded = offer.add_to(&standing);
    let mut keep_earlier = false;
    for (AnchorProof { anchor, .. }, report) in offer.new_to(receipt).iter().zip(new_reports) {
        if !has(&upgraded, anchor) {
            continue;
        }
        match report.verdict {
            Verdict::Proven => {}
            Verdict::Invalid => {
                let message = format!("the log offers a false anchor: {}", report.message);
                let error = ErrorKind::Invalid.error("anchor_mismatch", message);
                return Err(error.hint("the file was left as it was; tell the log's keeper").into());
            }
            _ => keep_earlier = true,
        }
    }
    // The log may call an anchor withdrawn and offer it too. What the chain denied must not come back.
    upgraded.anchors.retain(|proof| has(&standing, &proof.anchor) || !has(receipt, &proof.anchor));
    Ok(Upgrade { receipt: upgraded, keep_earlier })
}

fn has(receipt: &Receipt, anchor: &Anchor) -> bool {
    receipt.anchors.iter().any(|proof| is_same_claim(&proof.anchor, anchor))
}

/// The failure for an anchor that the log disowns, while its chain has not said whether it stands.
fn undecided(report: &AnchorReport) -> Failure {
    let chain = KnownChain::describe(report.chain_id);
    let message = format!(
        "the log disowns the anchor on {chain}, which stays until the chain says so too: {}",
        report.message
    );
    match report.code {
        Some(Code::NotFinal) => ErrorKind::Pending.error("not_final", message).into(),
        Some(Code::ChainUnreachable) => {
            ErrorKind::Unavailable.error(Cause::ChainUnreachable, message).remedy(Remedy::GiveRpc)
        }
        _ => ErrorKind::Unavailable.error(Cause::NoChain, message).remedy(Remedy::GiveRpc),
    }
}
