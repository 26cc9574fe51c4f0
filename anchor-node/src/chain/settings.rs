//! One chain's settings.

/// `[chains.NAME]`
#[derive(Clone, Debug, serde::Deserialize)]
pub struct ChainSettings {}
