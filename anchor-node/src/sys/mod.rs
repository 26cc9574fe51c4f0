//! Plumbing that is not particular to Peaklog.

mod blocking;
pub mod fs;
pub(crate) mod json;

pub(crate) use blocking::blocking;
