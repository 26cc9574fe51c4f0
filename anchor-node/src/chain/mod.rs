//! Reading chains. Nothing here knows of a log's store, or holds a wallet.
//!
//! ```text
//! Observer ─► registry ─► rpc ─► a chain's node
//! ```
//!
//! A verifier asks an [`Observer`] what the registry holds, and hands the answers to the prover.
//! `calldata` turns a receipt into a call that a contract can make.

mod calldata;
mod observer;
pub(crate) mod registry;
pub(crate) mod rpc;

pub use calldata::{CallChoice, NoCall, TimeCall, calldata};
pub use observer::Observer;
pub use registry::Roles;
