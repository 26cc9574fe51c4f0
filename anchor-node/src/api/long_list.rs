//! Replies that end with a long list. Their text is made piece by piece as it is sent, and never held whole.

use std::iter;

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::stream;
use serde::Serialize;

use crate::{Error, Result};

/// A piece ends with the item that takes it past this size.
const PIECE_BYTES: usize = 256 << 10;
/// How the JSON of an object ends if its last field is an empty list.
const END: &[u8] = b"]}";

/// Sends `reply`, whose last field must be an empty list, with `items` in that list. `write` gives an item's JSON.
pub(super) fn with_list<T: Send + 'static>(
    reply: &impl Serialize,
    items: Vec<T>,
    write: impl Fn(&mut Vec<u8>, &T) -> serde_json::Result<()> + Send + 'static,
) -> Result<Response> {
    let mut start = serde_json::to_vec(reply).map_err(Error::damaged)?;
    debug_assert!(start.ends_with(b"[]}"));
    start.truncate(start.len() - END.len());

    let mut start = Some(start);
    let mut items = items.into_iter().enumerate();
    let pieces = iter::from_fn(move || {
        let mut piece = start.take()?;
        while piece.len() < PIECE_BYTES {
            let Some((position, item)) = items.next() else {
                piece.extend(END);
                return Some(Ok(piece));
            };
            piece.extend((position > 0).then_some(b','));
            if let Err(error) = write(&mut piece, &item) {
                return Some(Err(Error::damaged(error)));
            }
        }
        start = Some(Vec::new());
        Some(Ok(piece))
    });
    Ok(([(header::CONTENT_TYPE, "application/json")], Body::from_stream(stream::iter(pieces)))
        .into_response())
}
