//! Anchoring, and reading chains.

mod calldata;
mod observer;
mod registry;
mod rpc;

pub use calldata::calldata;
pub use observer::{Finality, Observer};
