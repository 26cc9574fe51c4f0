//! A limit on how many large requests are worked on at once.
//!
//! Work on a request takes many times the bytes of its body in memory, so a large one waits for a permit.

use tokio::sync::{Semaphore, SemaphorePermit};

/// How many bytes of bodies are worked on at once. However large a body is, it counts for at most half of
/// this. The limits of a request bound the memory that it takes.
const WORKING_BYTES: usize = 4 << 20;
/// A body that is smaller than this never waits.
pub(crate) const SMALL_BYTES: usize = 16 << 10;

/// Permission to work on a body. Move it into the work itself, which carries on if the caller hangs up.
pub(crate) struct WorkPermit {
    _bytes: Option<SemaphorePermit<'static>>,
}

impl WorkPermit {
    /// Waits until there is room to work on a body of this size.
    pub async fn acquire(bytes: usize) -> Self {
        static WORKING: Semaphore = Semaphore::const_new(WORKING_BYTES);
        if bytes < SMALL_BYTES {
            return Self { _bytes: None };
        }
        let counted = bytes.min(WORKING_BYTES / 2) as u32;
        Self { _bytes: WORKING.acquire_many(counted).await.ok() }
    }
}
