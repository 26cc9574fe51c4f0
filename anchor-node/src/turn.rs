//! Work on a request takes many times the bytes of its body, so large requests take turns.

use tokio::sync::{Semaphore, SemaphorePermit};

/// The bytes that are worked on at once. A large body, which the limits of a request bound, takes half.
const WORKING_BYTES: usize = 4 << 20;
/// A smaller body does not wait.
pub(crate) const SMALL_BYTES: usize = 16 << 10;

/// Leave to work on a body. Move it into the work, which carries on if the caller leaves.
pub(crate) struct Turn {
    _share: Option<SemaphorePermit<'static>>,
}

impl Turn {
    pub async fn take(bytes: usize) -> Self {
        static WORKING: Semaphore = Semaphore::const_new(WORKING_BYTES);
        if bytes < SMALL_BYTES {
            return Self { _share: None };
        }
        Self { _share: WORKING.acquire_many(bytes.min(WORKING_BYTES / 2) as u32).await.ok() }
    }

    /// Gives the turn up, now that `outcome` is known.
    pub fn ends_after<T>(self, outcome: T) -> T {
        outcome
    }
}
