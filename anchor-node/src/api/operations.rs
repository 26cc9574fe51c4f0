//! Health, status and metrics.

use super::Routes;

pub(super) fn open() -> Routes {
    Routes::new()
}

pub(super) fn guarded() -> Routes {
    Routes::new()
}
