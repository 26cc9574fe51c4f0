//! Plumbing that is not particular to Peaklog.

mod blocking;
pub mod fs;
pub(crate) mod http;
pub(crate) mod json;
pub(crate) mod permit;
pub(crate) mod random;

pub(crate) use blocking::blocking;
pub mod secret;
