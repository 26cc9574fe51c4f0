//! A *hub*: a log of the heads of other logs, its *members*. One anchor of the hub dates them all.
//!
//! A member sends its *head*, which is its size and root, and the hub *admits* it if it extends the member's
//! last. Once an anchor of the hub is final, the member fetches a *via*: the path from its head to that anchor.
//! A *tenant* is a member that the hub's own node hosts.
//!
//! ```text
//! member ─ head ─► quotas ─► admission ─► entry ─► the hub's anchor
//!        ◄─ via ─────────────────────────────────────────┘
//! ```

mod admission;
mod hosted;
mod quotas;
mod tenants;
mod vias;

pub(crate) use quotas::Quotas;

pub use crate::{
    log::heads::{Admission, HubChain, LastHead, NewHead, ViasReply, ViasRequest},
    store::Tenant,
};
