//! Looking a request's token up in the store.
//!
//! Requests that arrive together with one token share a look-up. It begins after each of them has arrived, so a
//! token is still refused from the first request after its revocation on.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use peaklog_prover::Hash;

use crate::{Log, Result, store::Token};

/// The tokens that were live at their last look-up, each with the time at which that began.
type LastSeen = HashMap<Hash, (Arc<Token>, Instant)>;

#[derive(Default)]
pub(super) struct TokenLookup(Mutex<LastSeen>);

impl TokenLookup {
    /// The token whose secret has this hash, unless there is none or it is revoked.
    pub async fn live_token(&self, log: &Log, hash: Hash) -> Result<Option<Arc<Token>>> {
        let arrived = Instant::now();
        // This lets the other requests that are waiting arrive too.
        tokio::task::yield_now().await;
        if let Some((token, _)) = self.last_seen().get(&hash).filter(|(_, began)| *began > arrived) {
            return Ok(Some(token.clone()));
        }
        let began = Instant::now();
        let token = log.live_token_with_hash(hash).await?.map(Arc::new);
        match &token {
            Some(token) => self.last_seen().insert(hash, (token.clone(), began)),
            None => self.last_seen().remove(&hash),
        };
        Ok(token)
    }

    fn last_seen(&self) -> MutexGuard<'_, LastSeen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
