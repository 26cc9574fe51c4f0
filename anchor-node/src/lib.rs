//! Peaklog's log, run recorder, anchorer and HTTP API.
//!
//! ```text
//! Client ─► api ─► log, recorder ─► store (SQLite) ◄─ chain ─► registry
//! ```
//!
//! [`Log`] is a log's folder, and [`Node`] serves one. A [`Client`] reaches either through the same
//! routes. [`Anchorers`] put a log on its chains, and an [`Observer`] reads them. Every verdict is
//! `peaklog_prover`'s. Hidden items serve the `peaklog` command, and may change in any release.
//!
//! ```
//! use peaklog_node::{Client, Log, NewLog};
//! use serde_json::json;
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let dir = tempfile::tempdir()?;
//! let log = Client::local(Log::create(&dir, &NewLog::default()).await?);
//! let run = log.open_run(&json!({"principal": "build-agent"})).await?;
//!
//! // The action runs only once its intent is on disk.
//! let pay = async || ("paid", json!({"status": "ok"}));
//! let (result, recorded) = log.act(&run, &json!({"tool": "pay"}), pay).await?;
//! recorded?;
//!
//! assert_eq!(result, "paid");
//! assert_eq!(log.run(&run).await?.summary.count, 3);
//! log.seal(&run, None).await?;
//! # Ok(())
//! # }
//! ```

#[doc(hidden)]
pub mod agents;
mod api;
pub mod audit;
#[doc(hidden)]
pub mod chain;
mod client;
#[doc(hidden)]
pub mod copies;
#[doc(hidden)]
pub mod custody;
mod error;
#[doc(hidden)]
pub mod evidence;
mod http;
mod log;
mod node;
mod random;
pub mod recorder;
mod settings;
mod store;
#[doc(hidden)]
pub mod sys;
#[doc(hidden)]
pub mod telemetry;
mod turn;

#[doc(inline)]
pub use chain::{Anchorers, Finality, Observer};
pub use client::{Client, PendingAction};
#[doc(hidden)]
pub use error::Cause;
pub use error::{Error, ErrorKind, Result};
pub use log::{Digest, Log, NewLog};
pub use node::Node;
#[doc(hidden)]
pub use settings::{RunSettings, Settings};
pub use store::{Scope, Token};
