//! Plumbing that is not particular to Peaklog.

mod blocking;
pub mod fs;
pub(crate) mod http;
pub(crate) mod json;
#[cfg(feature = "sqlite")]
pub(crate) mod party;
#[cfg(feature = "sqlite")]
pub(crate) mod permit;
pub(crate) mod random;

pub(crate) use blocking::blocking;
pub mod secret;
