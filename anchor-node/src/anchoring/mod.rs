//! Putting a log on its chains.
//!
//! - An **anchor** is a size and root of the log that the registry contract has stored, with the time.
//! - A **registration** is the log's place in one registry on one chain.
//! - An **anchorer** is the one process that sends anchors for a log on a chain.
//! - An **admin transaction** deploys the registry, registers a log or changes who controls it.
//!
//! ```text
//! anchor, Anchorers ─► anchorer ─► machine ─┬─► connection ─► chain's RPC
//!                      Plan ───────┘        └─► ledger ─► store ◄─ Status
//! ```
//!
//! A keeper registers a log with a [`Plan`], and then anchors it, either once with [`anchor`] or continually
//! with [`Anchorers`]. Both run the same state machine. A log with no wallet is anchored through a hub instead:
//! see [`member`].

mod admin;
mod alarms;
mod anchorer;
mod check;
mod connection;
mod first_look;
mod ledger;
mod machine;
pub mod member;
mod once;
mod pricing;
mod remote_signer;
mod service;
mod status;
mod target;
mod wallet;

pub use admin::{Check, CheckOutcome, Deployment, OwnerAction, Plan, Readiness, Sender, Transaction, roles};
pub use alarms::{Alarm, AlarmCode};
pub(crate) use check::check_store;
pub(crate) use once::refresh_chains;
pub use once::{Anchored, PerChain, Until, Waiting, anchor, refresh};
pub use service::Anchorers;
pub use status::{ChainStatus, NextDue, Pending, RetentionStatus, Served, Status};
pub use target::{ChainAccess, DEFAULT_RPC_URL};
