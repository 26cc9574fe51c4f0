//! From a tenant's address to its hub's.

use super::{Client, Transport};
use crate::Result;

impl Client {
    /// The hub that serves this client's log, if its address is a tenant's. It gets no token, since a hub's
    /// log is public.
    pub(crate) fn host(&self) -> Result<Option<Self>> {
        let Transport::Node { url, .. } = &self.0 else { return Ok(None) };
        let hub = url.as_str().trim_end_matches('/').rsplit_once("/logs/");
        hub.map(|(hub, _)| Self::remote(hub, None)).transpose()
    }
}
