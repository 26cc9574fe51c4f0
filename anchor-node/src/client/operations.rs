//! Calls for a node's keeper.

use super::Client;
use crate::{Result, anchoring::Status, maintenance::Checked};

#[doc(hidden)]
impl Client {
    /// How anchoring stands. Any token may ask.
    pub async fn status(&self) -> Result<Status> {
        self.get("/v1/status").await
    }

    /// See [`Log::check`](crate::Log::check). A node asks the RPCs that are saved in its folder. The `audit` scope is enough.
    pub async fn check(&self, chains: bool) -> Result<Checked> {
        self.get(&format!("/v1/check?chains={chains}")).await
    }
}
