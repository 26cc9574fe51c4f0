//! Peaklog's log, run recorder, anchorer and HTTP API.
//!
//! ```text
//! Client ─► api ─► log, recorder ─► store ◄─ anchoring ─► chain ─► registry
//! ```
//!
//! [`Log`] is a log's folder, and [`Node`] serves one. A [`Client`] reaches either through the same
//! routes. [`Anchorers`] put a log on its chains, and an [`Observer`] reads them. Every verdict is
//! `peaklog_prover`'s. Hidden items serve the `peaklog` command, and may change in any release.
//!
//! | Feature | Gives |
//! |---|---|
//! | None | [`Observer`] and [`audit`] of files: all that a verifier needs beside `peaklog_prover` |
//! | `sqlite` | [`Log`], [`Client`] and [`Anchorers`] |
//! | `server` | [`Node`] |
//! | `archive` | A node that writes its archive to a folder or an S3 bucket |
//!
//! All are on by default.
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

// The shared modules have items that only the optional ones use.
#![cfg_attr(not(all(feature = "server", feature = "archive")), allow(dead_code, unused_imports))]

// In the order of the layers: each module imports only from those before it.
mod error;

#[doc(hidden)]
pub mod sys;

#[doc(hidden)]
pub mod config;

#[cfg(feature = "sqlite")]
mod store;

#[doc(hidden)]
pub mod chain;
#[cfg(feature = "sqlite")]
mod log;

#[cfg(feature = "sqlite")]
pub mod recorder;

#[cfg(feature = "sqlite")]
#[doc(hidden)]
pub mod anchoring;
#[cfg(feature = "sqlite")]
#[doc(hidden)]
pub mod telemetry;

#[cfg(feature = "sqlite")]
#[doc(hidden)]
pub mod hub;

#[cfg(feature = "sqlite")]
#[doc(hidden)]
pub mod maintenance;

#[cfg(feature = "sqlite")]
mod api;

#[cfg(feature = "sqlite")]
mod client;

#[cfg(feature = "sqlite")]
#[doc(hidden)]
pub mod evidence;

#[cfg(feature = "sqlite")]
#[doc(hidden)]
pub mod agents;
pub mod audit;

#[cfg(feature = "archive")]
#[doc(hidden)]
pub mod archive;
#[cfg(feature = "server")]
#[doc(hidden)]
pub mod mirror;

#[cfg(feature = "archive")]
#[doc(hidden)]
pub mod replay;

#[cfg(feature = "server")]
mod node;

#[cfg(feature = "sqlite")]
#[doc(inline)]
pub use anchoring::Anchorers;
#[doc(inline)]
pub use chain::Observer;
#[cfg(feature = "sqlite")]
pub use client::{Client, ContentReceipt, PendingAction};
#[doc(inline)]
pub use config::Finality;
#[doc(hidden)]
pub use config::{RunSettings, Settings};
#[doc(hidden)]
pub use error::Cause;
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "sqlite")]
pub use log::{Digest, Log, NewLog};
#[cfg(feature = "server")]
pub use node::Node;
#[cfg(feature = "sqlite")]
pub use store::{Scope, StoreKind, Token};
