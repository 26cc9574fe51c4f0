//! Routes for stamps, receipts and the log itself.

use axum::{
    Json,
    body::Body,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::Stream;
use peaklog_prover::{Checkpoint, Hash, KeyHistory, Receipt, Signed, StampKind};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    Routes,
    auth::{AnyToken, Auditor, Reader, Writer},
    extract::{Path, Query, Upload, fixed},
    long_list::with_list,
    problem::Problem,
};
use crate::{
    Digest, Error, Log, Result,
    log::upgrade::{EntryAnchors, HeldEntry},
};

pub(super) fn open() -> Routes {
    Routes::new().routes(routes!(checkpoint))
}

pub(super) fn guarded() -> Routes {
    Routes::new()
        .routes(routes!(stamp))
        .routes(routes!(stamp_many))
        .routes(routes!(receipt))
        .routes(routes!(find))
        .routes(routes!(anchors))
        .routes(routes!(consistency))
        .routes(routes!(log_file))
}

/// Streams a file of JSON Lines. An error cuts the connection, so that a client cannot mistake a part of the
/// file for all of it.
pub(super) fn json_lines(pieces: impl Stream<Item = Result<String>> + Send + 'static) -> Response {
    ([(header::CONTENT_TYPE, "application/jsonl")], Body::from_stream(pieces)).into_response()
}

/// A checkpoint, with what is needed to check it.
#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct CheckpointReply {
    /// As in the envelope's payload.
    #[schema(value_type = String)]
    origin: Hash,
    /// As in the envelope's payload.
    size: u64,
    /// As in the envelope's payload.
    #[schema(value_type = String)]
    root: Hash,
    /// The signed checkpoint.
    #[schema(value_type = Object)]
    pub envelope: Signed<Checkpoint>,
    /// The genesis envelope, then the `keys` envelopes.
    #[schema(value_type = Vec<Object>)]
    pub keys: KeyHistory,
}

/// The log's size and root, signed.
#[utoipa::path(get, path = "/v1/checkpoint", responses((status = OK, body = CheckpointReply)))]
async fn checkpoint(State(log): State<Log>) -> Result<Json<CheckpointReply>> {
    let Receipt { keys, checkpoint, .. } = log.receipt(0).await?;
    let Checkpoint { origin, size, root, .. } = *checkpoint.envelope;
    Ok(Json(CheckpointReply { origin, size, root, envelope: checkpoint.envelope, keys }))
}

/// Stamp one digest. The reply comes once it is on disk.
#[utoipa::path(post, path = "/v1/stamp", security(("token" = ["write"])), request_body = Digest,
    responses((status = OK, description = "Its receipt", body = Object), (status = "default", body = Problem)))]
async fn stamp(_: Writer, State(log): State<Log>, upload: Upload) -> Result<Json<Receipt>> {
    Ok(Json(log.stamp(&[upload.json().await?]).await?.remove(0)))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StampsRequest {
    /// At most 10,000, unless `receipts` is false.
    pub stamps: Vec<Digest>,
    /// Whether to return receipts, as is the default.
    pub receipts: Option<bool>,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct StampsQuery {
    /// Whether to send the receipts' `keys` once beside them, and not in each. The caller puts them back.
    #[serde(default)]
    pub keys_once: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct StampsReply {
    /// The first stamp's position in the log. The others follow it.
    pub first: Option<u64>,
    /// With `keys_once`: the field `keys` of every receipt.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<Object>>)]
    pub keys: Option<KeyHistory>,
    /// In the order of the request.
    #[schema(value_type = Vec<Object>)]
    pub receipts: Vec<Box<RawValue>>,
}

/// Stamp many digests: all of them, or none.
#[utoipa::path(post, path = "/v1/stamps", security(("token" = ["write"])), params(StampsQuery),
    request_body = StampsRequest, responses((status = OK, body = StampsReply), (status = "default", body = Problem)))]
async fn stamp_many(
    _: Writer,
    State(log): State<Log>,
    Query(StampsQuery { keys_once }): Query<StampsQuery>,
    upload: Upload,
) -> Result<Response> {
    let (StampsRequest { stamps, receipts }, _permit) = upload.prepare(fixed).await?;
    if receipts == Some(false) {
        let first = log.stamp_without_receipts(&stamps).await?.next();
        return Ok(Json(StampsReply { first, keys: None, receipts: Vec::new() }).into_response());
    }
    let receipts = log.stamp(&stamps).await?;
    let first = receipts.first().map(|receipt| receipt.index);
    // They come from one snapshot, so all have the same keys.
    let mut keys = receipts.first().map(|receipt| receipt.keys.clone());
    let in_each =
        keys.take_if(|_| !keys_once).as_ref().map(to_raw_value).transpose().map_err(Error::damaged)?;
    with_list(&StampsReply { first, keys, receipts: Vec::new() }, receipts, move |text, receipt| {
        serde_json::to_writer(text, &receipt.with_keys_as(in_each.as_deref()))
    })
}

/// The receipt of an entry.
#[utoipa::path(get, path = "/v1/receipts/{index}", security(("token" = ["read"])), params(("index" = u64, Path)),
    responses((status = OK, description = "Its receipt", body = Object), (status = "default", body = Problem)))]
async fn receipt(_: Reader, State(log): State<Log>, Path(index): Path<u64>) -> Result<Json<Receipt>> {
    log.receipt(index).await.map(Json)
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct FindQuery {
    /// Only stamps of this kind.
    #[param(value_type = Option<String>)]
    pub kind: Option<StampKind>,
}

/// The receipt of the earliest stamp of a digest.
#[utoipa::path(get, path = "/v1/digests/{digest}", security(("token" = ["read"])),
    params(("digest" = String, Path), FindQuery),
    responses((status = OK, description = "Its receipt", body = Object), (status = "default", body = Problem)))]
async fn find(
    _: Reader,
    State(log): State<Log>,
    Path(digest): Path<Hash>,
    Query(query): Query<FindQuery>,
) -> Result<Json<Receipt>> {
    log.find(digest, query.kind).await.map(Json)
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct AnchorsRequest {
    /// At most 10,000.
    pub entries: Vec<HeldEntry>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct AnchorsReply {
    /// The log that answers.
    #[schema(value_type = String)]
    pub origin: Hash,
    /// In the order of the request.
    pub entries: Vec<EntryAnchors>,
}

/// The anchors of entries whose receipts the caller holds.
#[utoipa::path(post, path = "/v1/upgrade", security(("token" = ["write"]), ("token" = ["read"]), ("token" = ["audit"])),
    request_body = AnchorsRequest, responses((status = OK, body = AnchorsReply), (status = "default", body = Problem)))]
async fn anchors(_: AnyToken, State(log): State<Log>, upload: Upload) -> Result<Response> {
    let AnchorsRequest { entries } = upload.json().await?;
    let reply = AnchorsReply { origin: log.origin(), entries: Vec::new() };
    with_list(&reply, log.anchors_of(entries).await?, |text, entry| serde_json::to_writer(text, entry))
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sizes {
    /// The earlier size.
    pub old: u64,
    /// The later size.
    pub new: u64,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct ConsistencyReply {
    /// By RFC 9162, section 2.1.4.
    #[schema(value_type = Vec<String>)]
    pub proof: Vec<Hash>,
}

/// The proof that the log at one size extends itself at another.
#[utoipa::path(get, path = "/v1/consistency", security(("token" = ["write"]), ("token" = ["read"]), ("token" = ["audit"])),
    params(Sizes), responses((status = OK, body = ConsistencyReply), (status = "default", body = Problem)))]
async fn consistency(
    _: AnyToken,
    State(log): State<Log>,
    Query(sizes): Query<Sizes>,
) -> Result<Json<ConsistencyReply>> {
    Ok(Json(ConsistencyReply { proof: log.consistency(sizes.old, sizes.new).await? }))
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct LogFileQuery {
    /// Leave out the entries before this position, and the anchors that cover no others.
    pub from: Option<u64>,
}

/// The log file: every entry, with no event and no stamped digest.
#[utoipa::path(get, path = "/v1/log", security(("token" = ["audit"]), ("token" = ["read"])), params(LogFileQuery),
    responses((status = OK, content_type = "application/jsonl", body = String), (status = "default", body = Problem)))]
async fn log_file(_: Auditor, State(log): State<Log>, Query(query): Query<LogFileQuery>) -> Result<Response> {
    log.export(query.from.unwrap_or(0)).await.map(json_lines)
}
