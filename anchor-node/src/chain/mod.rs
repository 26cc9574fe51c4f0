//! Anchoring, and reading chains.
//!
//! ```text
//! anchor, Anchorers ─► anchorer ─► machine ─┬─► connection ─► rpc ◄─ Observer
//!                      Plan ───────┘        └─► books ─► store ◄─ Status
//! ```
//!
//! A verifier reads through an [`Observer`]. A keeper registers a log with a [`Plan`], and anchors it once
//! with [`anchor`] or for good with [`Anchorers`]; both run the one state machine.

mod anchorer;
mod books;
mod calldata;
mod check;
mod connection;
mod first_look;
pub(crate) mod machine;
mod observer;
mod once;
mod registry;
mod rpc;
mod service;
mod settings;
mod setup;
mod status;
mod target;
mod units;
mod wallet;

pub use calldata::{RegistryCall, calldata};
pub(crate) use check::check_store;
pub use observer::{Finality, Observer};
pub use once::{Anchored, PerChain, Until, anchor, refresh};
pub use registry::Roles;
pub use service::Anchorers;
pub use settings::ChainSettings;
pub use setup::{Deployment, OwnerAction, Plan, Sender, Transaction, roles};
pub use status::{Alarm, ChainStatus, Pending, Status};
pub use target::{Access, DEFAULT_RPC_URL};
pub use units::{Period, Wei};
