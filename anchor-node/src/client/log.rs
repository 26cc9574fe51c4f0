//! Calls for stamps, receipts and the log itself.

use std::io::Write;

use peaklog_prover::{
    Checkpoint, Entry, Hash, Json, KeyHistory, Receipt, Signed, StampKind, Subject, tree::Merkle,
    verify::Dating,
};

use super::{Client, with_query};
use crate::{
    Digest, Result,
    api::{
        anchors::{FinalAnchorsReply, FinalAnchorsRequest},
        log::{
            AnchorsReply, AnchorsRequest, CheckpointReply, ConsistencyReply, FindQuery, LogFileQuery, Sizes,
            StampsQuery, StampsReply, StampsRequest,
        },
        problem::not_a_node,
    },
    log::upgrade::{HeldEntry, Offer},
};

/// Whether `receipt` is for this digest, and leads from it to its checkpoint.
fn is_for(receipt: &Receipt, digest: Hash, kind: Option<StampKind>) -> bool {
    let Subject::Stamp(stamp) = &receipt.subject else { return false };
    let head = receipt.checkpoint.envelope.tree();
    let leaf = Entry::stamp(stamp).leaf();
    let root = Merkle::KECCAK.root_from_path(leaf, receipt.index, head.size, &receipt.checkpoint.path);
    stamp.digest == digest && kind.is_none_or(|kind| kind == stamp.kind) && root == Some(head.root)
}

/// The receipts of a reply, each with its keys.
fn receipts_in(StampsReply { keys, receipts, .. }: StampsReply) -> Result<Vec<Receipt>> {
    let read = |text: &[u8]| match &keys {
        Some(keys) => Receipt::read_with_keys(&Json::parse(text)?, keys),
        None => Receipt::parse(text),
    };
    receipts.into_iter().map(|text| read(text.get().as_bytes()).map_err(not_a_node)).collect()
}

/// Refuses a reply that does not fit its request.
fn check_reply(fits: bool) -> Result<()> {
    if fits { Ok(()) } else { Err(not_a_node("it does not answer what was asked")) }
}

impl Client {
    /// The most receipts that one call makes or upgrades.
    pub const MAX_RECEIPTS: usize = crate::Log::MAX_RECEIPTS;

    /// Stamps all of `digests`, at most [`Client::MAX_RECEIPTS`], durably or not at all, and returns their
    /// receipts in order.
    pub async fn stamp(&self, digests: &[Digest]) -> Result<Vec<Receipt>> {
        let request = StampsRequest { stamps: digests.into(), receipts: None };
        let path = with_query("/v1/stamps", &StampsQuery { keys_once: true })?;
        let receipts = receipts_in(self.post(&path, &request).await?)?;
        let matches = |(receipt, asked): (_, &Digest)| is_for(receipt, asked.digest, Some(asked.kind));
        check_reply(receipts.len() == digests.len() && receipts.iter().zip(digests).all(matches))?;
        Ok(receipts)
    }

    /// As [`Client::stamp`] for up to about 700,000 digests, returning only their positions.
    pub async fn stamp_without_receipts(&self, digests: &[Digest]) -> Result<std::ops::Range<u64>> {
        let request = StampsRequest { stamps: digests.into(), receipts: Some(false) };
        let first = self.post::<StampsReply>("/v1/stamps", &request).await?.first.unwrap_or(0);
        Ok(first..first.saturating_add(digests.len() as u64))
    }

    /// The receipt of entry `index`, with the anchors that are final by now.
    pub async fn receipt(&self, index: u64) -> Result<Receipt> {
        self.get(&format!("/v1/receipts/{index}")).await
    }

    /// The receipt of the earliest stamp of `digest`, of this kind or of any.
    pub async fn find(&self, digest: Hash, kind: Option<StampKind>) -> Result<Receipt> {
        let receipt = self.get(&with_query(&format!("/v1/digests/{digest}"), &FindQuery { kind })?).await?;
        check_reply(is_for(&receipt, digest, kind))?;
        Ok(receipt)
    }

    /// Each of `receipts`, at most [`Client::MAX_RECEIPTS`], with the anchors and
    /// evidence that it lacked. One fails alone if it is damaged, of another log, or its entry was lost.
    ///
    /// No anchor is ever taken out. But a new one is only the log's word, and a false one makes a receipt
    /// invalid, so verify the result before it replaces a receipt that had an anchor.
    pub async fn upgrade(&self, receipts: &[Receipt]) -> Result<Vec<Result<Receipt>>> {
        let offers = self.offers(receipts).await?;
        Ok(offers.into_iter().zip(receipts).map(|(offer, receipt)| Ok(offer?.add_to(receipt))).collect())
    }

    /// What the log says of the anchors of each of `receipts`.
    pub(crate) async fn offers(&self, receipts: &[Receipt]) -> Result<Vec<Result<Offer>>> {
        let request = AnchorsRequest { entries: receipts.iter().map(HeldEntry::of).collect() };
        let AnchorsReply { origin, entries } = self.post("/v1/upgrade", &request).await?;
        check_reply(entries.len() == receipts.len())?;
        Ok(entries
            .into_iter()
            .zip(receipts)
            .map(|(anchors, receipt)| anchors.offer_for(receipt, origin))
            .collect())
    }

    /// One page of final anchors, for a follower that has their entries already.
    pub(crate) async fn final_anchors(&self, request: &FinalAnchorsRequest) -> Result<Vec<Dating>> {
        let FinalAnchorsReply { anchors, via } = self.post("/v1/anchors", request).await?;
        Ok(Dating::all(anchors, via).collect())
    }

    /// A fresh checkpoint and the keys that signed it. Whose keys they are is for the caller to pin.
    pub async fn checkpoint(&self) -> Result<(Signed<Checkpoint>, KeyHistory)> {
        let CheckpointReply { envelope, keys, .. } = self.get("/v1/checkpoint").await?;
        keys.check()?;
        keys.check_checkpoint(&envelope)?;
        Ok((envelope, keys))
    }

    /// The proof that the log at size `new` extends itself at size `old`.
    pub async fn consistency(&self, old: u64, new: u64) -> Result<Vec<Hash>> {
        Ok(self.get::<ConsistencyReply>(&with_query("/v1/consistency", &Sizes { old, new })?).await?.proof)
    }

    /// Writes the log file. From a position above 0 it is a continuation, which lacks the entries before
    /// that and the anchors that cover no others.
    pub async fn export_log(&self, from: u64, file: &mut (impl Write + ?Sized)) -> Result<()> {
        self.download(&with_query("/v1/log", &LogFileQuery { from: Some(from) })?, file).await
    }
}
