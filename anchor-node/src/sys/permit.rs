//! A limit on how many large requests are worked on at once.
//!
//! Work on a request takes many times the bytes of its body in memory, so it waits for a permit. A body waits only
//! for others of its own class: a medium one never for a large one, and a writer's never for a reader's.

use std::sync::{Arc, LazyLock};

use tokio::sync::Semaphore;

use super::party::{Permits, Purpose, Requester, Work};

/// A body that is smaller than this never waits.
pub(crate) const SMALL_BYTES: usize = 16 << 10;
/// A body of up to this size is *medium*, and any other is *large*.
pub(crate) const MEDIUM_BYTES: usize = 1 << 20;

/// How many bytes of medium bodies are worked on at once.
static MEDIUM: LazyLock<Arc<Semaphore>> = LazyLock::new(|| Arc::new(Semaphore::new(4 << 20)));
/// How many large bodies are. The limits of a request bound the memory that each takes.
static LARGE: LazyLock<Arc<Semaphore>> = LazyLock::new(|| Arc::new(Semaphore::new(3)));
/// How many bodies of questions are.
static QUESTIONS: LazyLock<Arc<Semaphore>> = LazyLock::new(|| Arc::new(Semaphore::new(2)));

/// Permission to work on a body. Move it into the work itself, which carries on if the caller hangs up.
pub(crate) struct WorkPermit {
    _permits: Permits,
}

impl WorkPermit {
    /// Waits until there is room to work on a body of this size.
    pub async fn acquire(bytes: usize) -> Self {
        if bytes < SMALL_BYTES {
            return Self { _permits: Permits::default() };
        }
        let requester = Requester::current();
        let (work, pool, amount) = match requester.purpose {
            Purpose::Read => (Work::Question, &QUESTIONS, 1),
            _ if bytes <= MEDIUM_BYTES => (Work::MediumBody, &MEDIUM, bytes as u32),
            _ => (Work::LargeBody, &LARGE, 1),
        };
        let mut permits = requester.within_share(work, amount).await;
        permits.add(pool, amount).await;
        Self { _permits: permits }
    }
}
