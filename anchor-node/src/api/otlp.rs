//! The OTLP/HTTP receiver.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use axum::{
    Json, body,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceResponse,
};
use prost::Message;
use serde_json::{Value, json};
use utoipa_axum::routes;

use super::{
    Routes,
    auth::{Allowed, Writer},
    extract::Upload,
};
use crate::{
    ErrorKind, Log, Result,
    recorder::Sender,
    telemetry::{
        Rejected,
        otlp::{Encoding, Signal},
    },
};

pub(super) const PROTOBUF: &str = "application/x-protobuf";
const JSON: &str = "application/json";
/// SDKs export every few seconds, so each piece of advice is logged at most this often.
const ADVICE_INTERVAL: Duration = Duration::from_secs(60);

const NO_METRICS: &str =
    "Peaklog takes traces and GenAI log records, but no metrics; set OTEL_METRICS_EXPORTER=none";
const NO_TOKEN: &str =
    "this needs a live write token; set OTEL_EXPORTER_OTLP_HEADERS=authorization=Bearer%20TOKEN";
const WRONG_PATH: &str = "an OTLP request came to an unknown path or with another method than POST; \
    set OTEL_EXPORTER_OTLP_ENDPOINT to the node's address, to which the SDK adds /v1/traces";

pub(super) fn guarded() -> Routes {
    Routes::new().routes(routes!(traces)).routes(routes!(logs))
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
    receive(&log, sender, &headers, upload, Signal::Traces).await
}

/// Receive log records by OTLP/HTTP. GenAI events go to the run of their trace, and the rest are dropped.
#[utoipa::path(post, path = "/v1/logs", security(("token" = ["write"])),
    request_body(description = "An ExportLogsServiceRequest",
        content((Object = "application/json"), (String = "application/x-protobuf"))),
    responses((status = OK, description = "An ExportLogsServiceResponse, in the request's encoding"),
        (status = "default", description = "A google.rpc.Status, in the request's encoding")))]
async fn logs(
    Allowed(sender): Writer,
    State(log): State<Log>,
    headers: HeaderMap,
    upload: Upload,
) -> Result<Response> {
    receive(&log, sender, &headers, upload, Signal::Logs).await
}

async fn receive(
    log: &Log,
    sender: Sender,
    headers: &HeaderMap,
    upload: Upload,
    signal: Signal,
) -> Result<Response> {
    let Some(encoding) = encoding_of(headers) else {
        let error =
            ErrorKind::Usage.error("bad_media_type", format!("Content-Type must be {PROTOBUF} or {JSON}"));
        return Ok((StatusCode::UNSUPPORTED_MEDIA_TYPE, error).into_response());
    };
    let imported = log.import(sender, upload.bytes, encoding, signal).await?;
    if imported.ignored > 0 {
        advise(
            "log records with no GenAI content were dropped; to record messages, set \
             OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true, and send other logs to a collector",
        );
    }
    // In protobuf, the reply for log records has the same fields as that for spans.
    let Rejected { spans: count, reason } = imported.rejected;
    let Some(reason) = reason else {
        return Ok(reply(encoding, &ExportTraceServiceResponse::default(), &json!({})));
    };
    let (what, count_name) = match signal {
        Signal::Traces => ("spans", "rejectedSpans"),
        Signal::Logs => ("log records", "rejectedLogRecords"),
    };
    tracing::warn!(count, reason, "{what} were rejected");
    let json = json!({"partialSuccess": {count_name: count.to_string(), "errorMessage": reason}});
    let partial = ExportTracePartialSuccess { rejected_spans: count.cast_signed(), error_message: reason };
    Ok(reply(encoding, &ExportTraceServiceResponse { partial_success: Some(partial) }, &json))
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

/// The body of an error in OTLP. It is a `google.rpc.Status`, of which only the message is used.
#[derive(Message)]
pub(super) struct Status {
    #[prost(string, tag = "2")]
    pub message: String,
}

/// Tells the node's keeper what a sender should change. SDKs say little when they are refused, and their
/// output is often not watched, so without this a trace could go missing unnoticed.
pub(super) fn advise(advice: &'static str) {
    static LAST_LOGGED: Mutex<BTreeMap<&str, Instant>> = Mutex::new(BTreeMap::new());
    let mut last_logged = LAST_LOGGED.lock().unwrap_or_else(PoisonError::into_inner);
    if last_logged.get(advice).is_none_or(|last| last.elapsed() >= ADVICE_INTERVAL) {
        last_logged.insert(advice, Instant::now());
        tracing::warn!("a request was not taken: {advice}");
    }
}

/// What to change after a refusal with this status. The node's own failures are logged where they happen.
fn advice_for(status: StatusCode) -> Option<&'static str> {
    Some(match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => NO_TOKEN,
        StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => WRONG_PATH,
        StatusCode::PAYLOAD_TOO_LARGE => {
            "an OTLP request was too large; lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE, \
             or OTEL_BLRP_MAX_EXPORT_BATCH_SIZE for logs"
        }
        StatusCode::UNSUPPORTED_MEDIA_TYPE => {
            "an OTLP request had an unknown compression or media type; \
             set OTEL_EXPORTER_OTLP_COMPRESSION to gzip or none"
        }
        StatusCode::BAD_REQUEST => {
            "an OTLP request could not be read; set OTEL_EXPORTER_OTLP_PROTOCOL to grpc, http/protobuf or http/json"
        }
        StatusCode::TOO_MANY_REQUESTS => {
            "an OTLP request was over its token's or tenant's share or quota, and was told to come back; \
             peaklog token list shows the quotas"
        }
        _ if status.is_server_error() => return None,
        _ => "the log takes no records now; run peaklog status",
    })
}

/// Whether a request to some other path seems to come from an OTLP exporter.
fn is_from_exporter(request: &Request) -> bool {
    let agent = request.headers().get(header::USER_AGENT).and_then(|agent| agent.to_str().ok());
    let says_otlp = agent.is_some_and(|agent| agent.to_ascii_lowercase().contains("otlp"));
    request.method() == Method::POST
        && (says_otlp || encoding_of(request.headers()) == Some(Encoding::Protobuf))
}

/// Rewrites every error on OTLP's paths in the form that OTLP clients expect. It is a layer around the routes,
/// so that it also sees the errors of authentication, decompression and overload.
pub(super) async fn with_otlp_errors<F: Future<Output = Response>>(
    request: Request,
    next: impl FnOnce(Request) -> F,
) -> Response {
    // Only the end of the path counts, since a log may be served under a prefix.
    let path = request.uri().path();
    let is_metrics = path.ends_with("/v1/metrics");
    if !is_metrics && !path.ends_with("/v1/traces") && !path.ends_with("/v1/logs") {
        let is_from_exporter = is_from_exporter(&request);
        let response = next(request).await;
        if is_from_exporter
            && matches!(response.status(), StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED)
        {
            advise(WRONG_PATH);
        }
        return response;
    }
    let encoding = encoding_of(request.headers()).unwrap_or(Encoding::Json);
    let response = next(request).await;
    if response.status().is_success() {
        return response;
    }

    let (mut head, problem) = response.into_parts();
    let problem = body::to_bytes(problem, usize::MAX).await.unwrap_or_default();
    let problem: Value = serde_json::from_slice(&problem).unwrap_or_default();
    let advice = if is_metrics { Some(NO_METRICS) } else { advice_for(head.status) };
    advice.into_iter().for_each(advise);
    // These messages of the API are for users of the command line, and the advice is for those of an SDK.
    let prefers_advice = matches!(head.status, StatusCode::UNAUTHORIZED | StatusCode::NOT_FOUND);
    let message =
        advice.filter(|_| prefers_advice).or(problem["message"].as_str()).unwrap_or("the request failed");

    // A client drops its spans after a 500, but sends them again after a 503, when the store may work again.
    if head.status.is_server_error() {
        head.status = StatusCode::SERVICE_UNAVAILABLE;
        head.headers.insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
    }
    head.headers.remove(header::CONTENT_LENGTH);
    head.headers.remove(header::CONTENT_TYPE);
    (head, reply(encoding, &Status { message: message.into() }, &json!({"message": message}))).into_response()
}
