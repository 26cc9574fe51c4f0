//! Replies that can run to many megabytes.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use serde::Serialize;

use crate::{Result, sys::blocking};

/// The same as [`Json`], but written out and freed off the async threads, where it would hold up other requests.
pub(super) async fn large_json(value: impl Serialize + Send + 'static) -> Result<Response> {
    blocking(move || Ok(Json(value).into_response())).await
}
