//! Plumbing that is not particular to Peaklog.

pub mod fs;
pub(crate) mod json;
