//! Peaklog's log, run recorder, anchorer and HTTP API.

pub mod chain;
#[allow(dead_code)]
mod error;
mod http;

pub use error::{Error, ErrorKind, Result};
