//! A member's calls to its hub. Nothing in a reply is checked here.

use axum::http::{Method, StatusCode};

use super::{Client, Transport, read_all};
use crate::{
    Result,
    api::{hub::HeadRefusal, problem},
    error::bad_request,
    hub::{Admission, NewHead, ViasReply, ViasRequest},
};

#[doc(hidden)]
impl Client {
    /// Asks a hub to log a head. Sending the last head again does no harm.
    pub async fn send_head(&self, head: &NewHead) -> Result<Admission> {
        let request = serde_json::to_vec(head).map_err(bad_request)?;
        let response = self.exchange(Method::POST, "/v1/heads", request).await?;
        let status = response.status();
        let reply = read_all(response.into_body()).await?;
        if status.is_success() {
            return serde_json::from_slice(&reply).map(Admission::Logged).map_err(problem::not_a_node);
        }
        match serde_json::from_slice::<HeadRefusal>(&reply) {
            Ok(refusal) if status == StatusCode::CONFLICT => Ok(Admission::Refused(refusal.last)),
            _ => Err(problem::from_reply(status, &reply)),
        }
    }

    /// The hub that serves this client's log, if its address is a tenant's. It gets no token, since a hub's
    /// log is public.
    pub(crate) fn host(&self) -> Result<Option<Self>> {
        let Transport::Node { url, .. } = &self.0 else { return Ok(None) };
        let hub = url.as_str().trim_end_matches('/').rsplit_once("/logs/");
        hub.map(|(hub, _)| Self::remote(hub, None)).transpose()
    }

    /// How the token's member stands at a hub, with a page of its vias.
    pub async fn vias(&self, request: &ViasRequest) -> Result<ViasReply> {
        self.post("/v1/vias", request).await
    }
}
