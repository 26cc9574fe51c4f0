//! Routes for OpenTelemetry and exports.

use axum::{
    Json, body,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceResponse,
};
use prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Routes,
    auth::{Allowed, Reader, Writer},
    extract::{Query, Upload},
    problem::Problem,
};
use crate::{
    ErrorKind, Log, Result,
    telemetry::{Imported, Page, Rejected, Selection, otlp::Encoding},
};

const PROTOBUF: &str = "application/x-protobuf";
const JSON: &str = "application/json";

pub(super) fn guarded() -> Routes {
    Routes::new().routes(routes!(traces)).routes(routes!(import)).routes(routes!(export))
}

/// The encoding that a request's `Content-Type` names, if it is one of OTLP's.
fn encoding_of(headers: &HeaderMap) -> Option<Encoding> {
    let media_type = headers.get(header::CONTENT_TYPE)?.to_str().ok()?.split(';').next()?;
    match media_type.trim().to_ascii_lowercase().as_str() {
        PROTOBUF | "application/protobuf" => Some(Encoding::Protobuf),
        JSON => Some(Encoding::Json),
        _ => None,
    }
}

/// A reply in the encoding of the request. `message` and `json` are the same reply in the two encodings.
fn reply(encoding: Encoding, message: &impl Message, json: &Value) -> Response {
    match encoding {
        Encoding::Protobuf => ([(header::CONTENT_TYPE, PROTOBUF)], message.encode_to_vec()).into_response(),
        Encoding::Json => Json(json).into_response(),
    }
}

/// Receive spans by OTLP/HTTP. Each trace is a run. The reply comes once they are on disk.
#[utoipa::path(post, path = "/v1/traces", security(("token" = ["write"])),
    request_body(description = "An ExportTraceServiceRequest",
        content((Object = "application/json"), (String = "application/x-protobuf"))),
    responses((status = OK, description = "An ExportTraceServiceResponse, in the request's encoding"),
        (status = "default", description = "A google.rpc.Status, in the request's encoding")))]
async fn traces(
    Allowed(sender): Writer,
    State(log): State<Log>,
    headers: HeaderMap,
    upload: Upload,
) -> Result<Response> {
    let Some(encoding) = encoding_of(&headers) else {
        let error =
            ErrorKind::Usage.error("bad_media_type", format!("Content-Type must be {PROTOBUF} or {JSON}"));
        return Ok((StatusCode::UNSUPPORTED_MEDIA_TYPE, error).into_response());
    };
    let Rejected { spans, reason } = log.import(sender, upload.bytes, encoding).await?.rejected;
    let Some(reason) = reason else {
        return Ok(reply(encoding, &ExportTraceServiceResponse::default(), &json!({})));
    };
    tracing::warn!(spans, reason, "spans were rejected");
    let json = json!({"partialSuccess": {"rejectedSpans": spans.to_string(), "errorMessage": reason}});
    let partial = ExportTracePartialSuccess { rejected_spans: spans.cast_signed(), error_message: reason };
    Ok(reply(encoding, &ExportTraceServiceResponse { partial_success: Some(partial) }, &json))
}

/// The body of an error in OTLP. It is a `google.rpc.Status`, of which only the message is used.
#[derive(Message)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
}

/// Rewrites every error on OTLP's paths in the form that OTLP clients expect. It is a layer around the routes,
/// so that it also sees the errors of authentication, decompression and overload.
pub(super) async fn with_otlp_errors<F: Future<Output = Response>>(
    request: Request,
    next: impl FnOnce(Request) -> F,
) -> Response {
    let is_traces = request.uri().path() == "/v1/traces";
    if !is_traces && !matches!(request.uri().path(), "/v1/logs" | "/v1/metrics") {
        return next(request).await;
    }
    let encoding = encoding_of(request.headers()).unwrap_or(Encoding::Json);
    let response = next(request).await;
    if response.status().is_success() {
        return response;
    }
    let (mut head, problem) = response.into_parts();
    let problem = body::to_bytes(problem, usize::MAX).await.unwrap_or_default();
    let problem: Value = serde_json::from_slice(&problem).unwrap_or_default();
    let message = match problem["message"].as_str() {
        _ if !is_traces => "Peaklog receives traces only",
        Some(_) if head.status == StatusCode::UNAUTHORIZED => {
            "this needs a live write token, as the header Authorization: Bearer TOKEN"
        }
        message => message.unwrap_or("the request failed"),
    };
    // A client drops its spans after a 500, but sends them again after a 503, when the store may work again.
    if head.status.is_server_error() {
        head.status = StatusCode::SERVICE_UNAVAILABLE;
        head.headers.insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
    }
    head.headers.remove(header::CONTENT_LENGTH);
    head.headers.remove(header::CONTENT_TYPE);
    (head, reply(encoding, &Status { message: message.into() }, &json!({"message": message}))).into_response()
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct ImportQuery {
    /// `json` or `protobuf`.
    #[param(value_type = String)]
    pub encoding: Encoding,
}

/// Record one OTLP request as `/v1/traces` does, and say what became of its spans.
#[utoipa::path(post, path = "/v1/import", security(("token" = ["write"])), params(ImportQuery),
    request_body(description = "An ExportTraceServiceRequest",
        content((Object = "application/json"), (String = "application/x-protobuf"))),
    responses((status = OK, body = Imported), (status = "default", body = Problem)))]
async fn import(
    Allowed(sender): Writer,
    State(log): State<Log>,
    Query(query): Query<ImportQuery>,
    upload: Upload,
) -> Result<Json<Imported>> {
    log.import(sender, upload.bytes, query.encoding).await.map(Json)
}

/// Events for another system, a page at a time, in the order of storing.
#[utoipa::path(get, path = "/v1/export", security(("token" = ["read"])), params(Selection),
    responses((status = OK, body = Page), (status = "default", body = Problem)))]
async fn export(_: Reader, State(log): State<Log>, Query(selection): Query<Selection>) -> Result<Json<Page>> {
    log.export_page(selection).await.map(Json)
}
