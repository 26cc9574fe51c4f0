//! Stamping digests.

use std::ops::Range;

use peaklog_prover::{Hash, Receipt, Stamp, StampKind, Subject};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Log;
use crate::{ErrorKind, Result, store::NewEntry, sys::random::Random};

/// How many stamps one thread hashes at a time. Fewer are not worth handing to another thread.
const STAMPS_PER_TASK: usize = 1024;

/// Something to stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Digest {
    /// How it was made: `blake3` (the default), `sha256`, `keccak256` or `json`.
    #[serde(default)]
    #[schema(value_type = String, default = "blake3")]
    pub kind: StampKind,
    /// 32 bytes, in hex.
    #[schema(value_type = String)]
    pub digest: Hash,
}

#[doc(hidden)]
impl Log {
    /// The most receipts that one call makes or upgrades.
    pub const MAX_RECEIPTS: usize = 10_000;

    /// Stamps all of `digests` durably, or none, and returns their receipts in order.
    pub async fn stamp(&self, digests: &[Digest]) -> Result<Vec<Receipt>> {
        within_receipt_limit(digests.len())?;
        let stamps = self.bound_stamps(digests)?;
        let first = self.append_stamps(&stamps).await?.start;
        self.with_receipts(move |receipts| {
            (first..).zip(stamps).map(|(index, stamp)| receipts.of(index, Subject::Stamp(stamp))).collect()
        })
        .await
    }

    /// As [`Log::stamp`] for any number, returning only their positions. [`Log::find`] and
    /// [`Log::receipt`] give a receipt when one is needed.
    pub async fn stamp_without_receipts(&self, digests: &[Digest]) -> Result<Range<u64>> {
        self.append_stamps(&self.bound_stamps(digests)?).await
    }

    /// Gives each digest a random nonce, and the salt that binds it to this log.
    fn bound_stamps(&self, digests: &[Digest]) -> Result<Vec<Stamp>> {
        let nonces = Random::new()?.many(digests.len());
        let parts: Vec<_> =
            digests.iter().zip(nonces).map(|(one, nonce)| (one.kind, one.digest, nonce)).collect();
        Ok(in_parallel(&parts, |parts| Stamp::bound_all(self.origin(), parts)))
    }

    async fn append_stamps(&self, stamps: &[Stamp]) -> Result<Range<u64>> {
        let entries = in_parallel(stamps, NewEntry::stamps);
        let first = self.store.write(move |db| db.append(&entries)).await?;
        Ok(first..first + stamps.len() as u64)
    }
}

/// Refuses a call that asks for too many receipts.
pub(super) fn within_receipt_limit(count: usize) -> Result<()> {
    if count <= Log::MAX_RECEIPTS {
        return Ok(());
    }
    let message = format!("{count} receipts were asked for, and the limit is {} at once", Log::MAX_RECEIPTS);
    Err(ErrorKind::TooLarge.error("too_large", message).hint("send smaller batches"))
}

/// Does `work` on all of `items`, on every core if they are many.
fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&[T]) -> Vec<U> + Send + Sync) -> Vec<U> {
    if items.len() < 2 * STAMPS_PER_TASK {
        return work(items);
    }
    items.par_chunks(STAMPS_PER_TASK).flat_map_iter(work).collect()
}
