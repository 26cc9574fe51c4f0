//! Being anchored through a hub, with no wallet.
//!
//! - A **hub** is a log of other logs' heads, and a **member** is one of those logs.
//! - A **via** leads from a member's head to a final anchor of its hub.
//! - A **step** sends the member's present head if one is due, and collects the vias that are new.
//!
//! ```text
//! anchor, refresh, serve ─► step ─┬─► HubLink ─► the hub
//!                                 ├─► intake: is each via of this log, and sound? ─► store ◄─ HubStatus
//!                                 └─► confirm: does its chain hold it? ─► RPC, if the member has one
//! ```
//!
//! The hub is not trusted. Nothing that it says in a step stops recording, and no via that was once handed out
//! is ever deleted. Any number of processes may take steps at once, but of the nodes that serve a log only one
//! does.

mod check;
mod confirm;
mod intake;
mod join;
mod link;
mod membership;
mod once;
mod service;
mod status;
mod step;

pub(crate) use check::{agreement, check_store, forks};
pub use join::{Join, Joined, JoinedLog, Left, join, leave};
pub(crate) use join::{has_joined, join_hosted};
pub(crate) use link::HubLink;
pub(crate) use membership::{Membership, check_settings};
pub(crate) use once::refresh;
pub use once::{PerHub, Sent, anchor};
pub(super) use service::serve;
pub use status::{HubAnchors, HubStatus};
pub(crate) use step::{Sending, step_hosted};
