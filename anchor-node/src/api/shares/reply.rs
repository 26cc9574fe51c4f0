//! A long reply is a *download*. It counts as its account's request until the client has taken it, and revoking the
//! token closes its connection, which is the only way to end one that is stalled.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::{
    body::{Body, Bytes, HttpBody},
    http::header,
    response::Response,
};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio_util::sync::CancellationToken;

use super::Account;
use crate::sys::party::Requester;

/// The server buffers this much of a reply, and asks for more only once the client has taken that.
const PIECE_BYTES: usize = 64 << 10;

/// Cancelling it closes a request's connection. It travels as an extension of the request.
#[derive(Clone)]
pub(crate) struct Hangup(pub CancellationToken);

/// The connections of one account's downloads.
#[derive(Default)]
pub(super) struct Downloads(Mutex<Connections>);

#[derive(Default)]
struct Connections {
    by_number: HashMap<u64, Hangup>,
    last_number: u64,
}

impl Downloads {
    pub fn hang_up(&self) {
        self.connections().by_number.values().for_each(|hangup| hangup.0.cancel());
    }

    fn connections(&self) -> MutexGuard<'_, Connections> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A download is listed in its account until this is dropped.
struct Listed {
    account: Arc<Account>,
    number: u64,
}

impl Listed {
    fn new(account: &Arc<Account>, hangup: Hangup) -> Self {
        let mut connections = account.downloads.connections();
        connections.last_number += 1;
        let number = connections.last_number;
        connections.by_number.insert(number, hangup);
        Self { account: account.clone(), number }
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        self.account.downloads.connections().by_number.remove(&self.number);
    }
}

/// If `response` is a download, it keeps `places`, and makes its pieces in the name of `requester`.
pub(super) fn held_while_sent(
    mut response: Response,
    account: &Arc<Account>,
    requester: Requester,
    hangup: Option<Hangup>,
    places: impl Send + 'static,
) -> Response {
    if let Some(length) = response.body().size_hint().exact() {
        if length <= PIECE_BYTES as u64 {
            return response;
        }
        response.headers_mut().insert(header::CONTENT_LENGTH, length.into());
    }
    let listed = hangup.map(|hangup| Listed::new(account, hangup));
    // The token may have been revoked just before the listing.
    if account.party.dismissed.is_cancelled() {
        account.downloads.hang_up();
    }
    let guards = (listed, places);
    response.map(|body| {
        let mut pieces = body
            .into_data_stream()
            .map_ok(|bytes| stream::iter(split(bytes).map(Ok::<_, axum::Error>)))
            .try_flatten();
        Body::from_stream(stream::poll_fn(move |context| {
            let _guards = &guards;
            requester.clone().sync_scope(|| pieces.poll_next_unpin(context))
        }))
    })
}

fn split(bytes: Bytes) -> impl Iterator<Item = Bytes> {
    (0..bytes.len())
        .step_by(PIECE_BYTES)
        .map(move |start| bytes.slice(start..bytes.len().min(start + PIECE_BYTES)))
}
