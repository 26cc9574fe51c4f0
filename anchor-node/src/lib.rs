//! Peaklog's log, run recorder, anchorer and HTTP API.
//!
//! ```text
//! Client ─► api ─► log, recorder ─► store (SQLite) ◄─ chain ─► registry
//! ```
//!
//! [`Log`] is a log's folder, and [`Node`] serves one. A [`Client`] reaches either through the same
//! routes. Every verdict is `peaklog_prover`'s.

pub mod agents;
mod api;
pub mod audit;
pub mod chain;
mod client;
pub mod copies;
pub mod custody;
mod error;
mod http;
mod log;
mod node;
mod random;
pub mod recorder;
mod settings;
mod store;
pub mod telemetry;
mod turn;

pub use client::Client;
pub use error::{Error, ErrorKind, Result};
pub use log::{Digest, Log, NewLog, Scope, Token};
pub use node::Node;
pub use settings::{RunSettings, Settings};
