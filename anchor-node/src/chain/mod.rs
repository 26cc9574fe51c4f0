//! Anchoring, and reading chains.

mod calldata;
mod observer;
mod registry;
mod rpc;
mod settings;

pub use calldata::calldata;
pub use observer::{Finality, Observer};
pub use settings::ChainSettings;
