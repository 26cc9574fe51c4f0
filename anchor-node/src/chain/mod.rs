//! Anchoring, and reading chains.
//!
//! - An **anchor** is a size and root of the log that the registry contract has stored, with the time.
//! - A **registration** is the log's place in one registry on one chain.
//! - An **anchorer** is the one process that sends anchors for a log on a chain.
//! - An **admin transaction** deploys the registry, registers a log or changes who controls it.
//!
//! ```text
//! anchor, Anchorers ─► anchorer ─► machine ─┬─► connection ─► rpc ◄─ Observer
//!                      Plan ───────┘        └─► ledger ─► store ◄─ Status
//! ```
//!
//! A verifier reads through an [`Observer`]. A keeper registers a log with a [`Plan`], and then anchors it,
//! either once with [`anchor`] or continually with [`Anchorers`]. Both run the same state machine.

mod alarms;
mod anchorer;
mod calldata;
mod check;
mod connection;
mod first_look;
mod ledger;
mod machine;
mod observer;
mod once;
pub(crate) mod registry;
pub(crate) mod rpc;
mod service;
pub(crate) mod settings;
mod setup;
mod status;
mod target;
pub(crate) mod units;
mod wallet;

pub use alarms::{Alarm, AlarmCode};
pub use calldata::{RegistryCall, calldata};
pub(crate) use check::check_store;
pub use observer::Observer;
pub use once::{Anchored, PerChain, Until, anchor, refresh};
pub use registry::Roles;
pub use service::Anchorers;
pub use settings::{ChainSettings, Finality};
pub use setup::{Deployment, OwnerAction, Plan, Sender, Transaction, roles};
pub use status::{ChainStatus, Pending, Status};
pub use target::{Access, DEFAULT_RPC_URL};
pub use units::{Period, Wei};
