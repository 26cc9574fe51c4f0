//! Stamping digests.

use std::ops::Range;

use peaklog_prover::{Hash, Receipt, Stamp, StampKind, Subject};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Log;
use crate::{
    ErrorKind, Result,
    store::{JobSize, NewEntry},
    sys::{blocking, random::Random},
};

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
        let (stamps, positions) = self.append_stamps(digests).await?;
        let first = positions.start;
        self.with_receipts(move |receipts| {
            (first..).zip(stamps).map(|(index, stamp)| receipts.of(index, Subject::Stamp(stamp))).collect()
        })
        .await
    }

    /// As [`Log::stamp`] for any number, returning only their positions. [`Log::find`] and
    /// [`Log::receipt`] give a receipt when one is needed.
    pub async fn stamp_without_receipts(&self, digests: &[Digest]) -> Result<Range<u64>> {
        Ok(self.append_stamps(digests).await?.1)
    }

    async fn append_stamps(&self, digests: &[Digest]) -> Result<(Vec<Stamp>, Range<u64>)> {
        let origin = self.origin();
        let size = JobSize::of_rows(digests.len());
        let (stamps, entries) = match size {
            JobSize::Small => bound_stamps(origin, digests)?,
            JobSize::Bulk => {
                let digests = digests.to_vec();
                blocking(move || bound_stamps(origin, &digests)).await?
            }
        };
        let first = self.store.write_sized(size, None, move |db| db.append(&entries)).await?;
        Ok((stamps, first..first + digests.len() as u64))
    }
}

/// Gives each digest a random nonce, and the salt that binds it to the log `origin`.
fn bound_stamps(origin: Hash, digests: &[Digest]) -> Result<(Vec<Stamp>, Vec<NewEntry>)> {
    let nonces = Random::new()?.many(digests.len());
    let parts: Vec<_> =
        digests.iter().zip(nonces).map(|(one, nonce)| (one.kind, one.digest, nonce)).collect();
    let stamps = in_parallel(&parts, |parts| Stamp::bound_all(origin, parts));
    let entries = in_parallel(&stamps, NewEntry::stamps);
    Ok((stamps, entries))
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
