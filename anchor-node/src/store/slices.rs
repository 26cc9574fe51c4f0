//! Long work that need not be one transaction, cut into *slices* so that other writes come in between.

use std::time::{Duration, Instant};

use super::{Db, JobSize, Store};
use crate::Result;

/// A slice takes no more items after this long.
const SLICE_TIME: Duration = Duration::from_millis(10);

impl Store {
    /// Runs `step` on each of `items` in order, and returns `state` as the steps left it.
    ///
    /// Small work is one job. Bulk work is as many as it takes, so after an error or a crash its earlier items may
    /// be stored. No item is ever stored in part.
    pub async fn write_in_slices<T: Send + 'static, S: Send + 'static>(
        &self,
        size: JobSize,
        items: Vec<T>,
        mut state: S,
        step: fn(&Db, &mut S, T) -> Result<()>,
    ) -> Result<S> {
        let mut items = items.into_iter();
        while items.len() > 0 {
            let slice = move |db: &Db| {
                let started = Instant::now();
                for item in items.by_ref() {
                    step(db, &mut state, item)?;
                    if size == JobSize::Bulk && started.elapsed() >= SLICE_TIME {
                        break;
                    }
                }
                Ok((items, state))
            };
            (items, state) = self.write_sized(size, None, slice).await?;
        }
        Ok(state)
    }
}
