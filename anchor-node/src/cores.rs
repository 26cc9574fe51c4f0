//! Sharing one request's work among the cores.

use std::{num::NonZero, panic, thread};

/// `work` on each share of `items`, in order. With fewer than `least` for each of two, there is one share.
pub(crate) fn in_shares<T: Sync, U: Send>(
    items: &[T],
    least: usize,
    work: impl Fn(&[T]) -> U + Sync,
) -> Vec<U> {
    if items.len() < 2 * least {
        return vec![work(items)];
    }
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let (own, rest) = items.split_at(items.len().div_ceil(cores).max(least));
    thread::scope(|scope| {
        let others: Vec<_> = rest.chunks(own.len()).map(|share| scope.spawn(|| work(share))).collect();
        let others =
            others.into_iter().map(|other| other.join().unwrap_or_else(|why| panic::resume_unwind(why)));
        [work(own)].into_iter().chain(others).collect()
    })
}
