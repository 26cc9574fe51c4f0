//! Routes for OpenTelemetry and exports.

use super::Routes;

pub(super) fn guarded() -> Routes {
    Routes::new()
}
