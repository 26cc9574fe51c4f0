//! Which anchors an upgraded receipt has.
//!
//! The log is not trusted. It could call a true anchor withdrawn, or offer a false one, which would make the
//! whole receipt invalid. So only a chain takes an anchor out of a receipt, and when a receipt that had an
//! anchor gains one that no chain has confirmed, the earlier file is kept. A via counts as an anchor here.

use std::collections::HashSet;

use peaklog_prover::{
    AnchorReport, Code, KnownChain, Receipt, Verdict,
    verify::{self, Facts, Lookup, Shown, Sound, Time, Trust},
};

use super::{Failure, FileRemedy, Rpcs, failure::Result};
use crate::{
    Cause, Client, ErrorKind,
    log::{claim::Claim, upgrade::Offer},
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
        .filter_map(|(receipt, offer)| questions(receipt, offer.as_ref().ok()?, rpcs))
        .flat_map(|questions| questions.receipt.lookups())
        .collect();
    let lookups = Vec::from_iter(lookups);
    let facts = rpcs.connect_for(&lookups).await?.facts(&lookups).await;
    Ok(receipts.iter().zip(offers).map(|(receipt, offer)| decide(receipt, offer?, rpcs, &facts)).collect())
}

/// What the chains should judge for one receipt.
struct Questions {
    /// The receipt's own claims and the new ones, in the order in which a report lists them.
    claims: Vec<Claim>,
    /// The receipt with all of those.
    receipt: Sound,
}

/// There are no questions if the log offers exactly the anchors that the receipt has. Nor are there any
/// about a receipt's first anchors, unless one rests on a hub's word and the holder has named an RPC.
fn questions(receipt: &Receipt, offer: &Offer, rpcs: &Rpcs) -> Option<Questions> {
    let held = Claim::all_of(receipt);
    let new = offer.new_to(&held);
    let agrees = new.is_empty() && held.iter().all(|claim| offer.includes(claim) && !offer.disputes(claim));
    let can_check_a_hub = !rpcs.urls.is_empty() && new.iter().any(|claim| claim.hub().is_some());
    if agrees || (held.is_empty() && !can_check_a_hub) {
        return None;
    }
    let all = Claim::replace_in(receipt, held.into_iter().chain(new));
    let claims = Claim::all_of(&all);
    // The question is only whether the named contract holds the anchor. Trusting it is up to a verifier.
    let mut trust = Trust::default();
    trust.registries = claims.iter().map(|claim| claim.anchor().registry).collect();
    Some(Questions { claims, receipt: verify::receipt(&all, &Shown::default(), &trust).ok()? })
}

fn decide(receipt: &Receipt, offer: Offer, rpcs: &Rpcs, facts: &Facts) -> Result<Upgrade> {
    let Some(questions) = questions(receipt, &offer, rpcs) else {
        return Ok(Upgrade { receipt: offer.add_to(receipt), keep_earlier: false });
    };
    let held = Claim::all_of(receipt);
    let reports = questions.receipt.conclude(Time::Chains(facts)).anchors;
    let (held_reports, new_reports): (Vec<_>, Vec<_>) =
        questions.claims.iter().zip(&reports).partition(|(claim, _)| claim.is_among(&held));

    let mut standing = Vec::new();
    for (claim, report) in held_reports {
        let is_disputed = offer.disputes(claim);
        match report.verdict {
            // While the log still offers the anchor, the RPC may be of another chain with the same id.
            Verdict::Invalid if is_disputed || !offer.includes(claim) => {}
            Verdict::Unchecked | Verdict::Pending if is_disputed => return Err(undecided(report)),
            _ => standing.push(claim.clone()),
        }
    }

    let mut upgraded = Claim::all_of(&offer.add_to(&Claim::replace_in(receipt, standing.clone())));
    let mut keep_earlier = false;
    for (claim, report) in new_reports {
        if !claim.is_among(&upgraded) {
            continue;
        }
        match report.verdict {
            Verdict::Proven => {}
            Verdict::Invalid => {
                let message = format!("the log offers a false anchor: {}", report.message);
                let error = ErrorKind::Invalid.error("anchor_mismatch", message);
                return Err(error.hint("the file was left as it was; tell the log's keeper").into());
            }
            _ => keep_earlier = !held.is_empty(),
        }
    }
    // The log may call an anchor withdrawn and offer it too. What the chain denied must not come back.
    upgraded.retain(|claim| claim.is_among(&standing) || !claim.is_among(&held));
    Ok(Upgrade { receipt: Claim::replace_in(receipt, upgraded), keep_earlier })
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
            ErrorKind::Unavailable.error(Cause::ChainUnreachable, message).remedy(FileRemedy::GiveRpc)
        }
        _ => ErrorKind::Unavailable.error(Cause::NoChain, message).remedy(FileRemedy::GiveRpc),
    }
}
