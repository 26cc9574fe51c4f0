//! Sends exported spans to an OTLP/HTTP receiver.

use std::time::Duration;

use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceResponse,
};
use prost::Message;
use reqwest::{
    Response, StatusCode, Url,
    header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER},
};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::{Page, Rejected, otlp::transcode::to_protobuf};
use crate::{
    Error, ErrorKind, Result,
    sys::{http, random::Random},
};

/// How often one request is sent before its failure is reported.
const ATTEMPTS: u32 = 5;
/// The pause after the first failure. It doubles after each further one.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// If a collector asks for a longer pause than this, the export fails instead of waiting.
const MAX_PAUSE: Duration = Duration::from_secs(60);
const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REPLY_BYTES: usize = 1 << 20;

/// An OTLP/HTTP receiver. Its address and headers may hold secrets, and appear in no error.
pub struct Collector {
    http: reqwest::Client,
    url: Url,
}

/// Why one attempt to send failed.
enum Failure {
    /// Another attempt may work. The collector may have said how long to wait before it.
    Temporary {
        error: Error,
        retry_after: Option<Duration>,
    },
    Permanent(Error),
}

fn failed(what: impl std::fmt::Display) -> Error {
    ErrorKind::Unavailable.error("collector_failed", format!("the collector did not take the spans: {what}"))
}

/// Parses percent-encoded `name=value` pairs with commas between them, as in `OTEL_EXPORTER_OTLP_HEADERS`.
fn parse_headers(list: &str) -> Option<HeaderMap> {
    let header = |pair: &str| {
        if !pair.contains('=') {
            return None;
        }
        // The decoder is meant for forms, where `+` is a space and `&` a separator. Here they are neither.
        let form = pair.replace('+', "%2B").replace('&', "%26");
        let (name, value) = serde_urlencoded::from_str::<Vec<(String, String)>>(&form).ok()?.pop()?;
        let mut value = HeaderValue::from_str(value.trim()).ok()?;
        value.set_sensitive(true);
        Some((HeaderName::try_from(name.trim()).ok()?, value))
    };
    list.split(',').filter(|pair| !pair.trim().is_empty()).map(header).collect()
}

impl Collector {
    /// The receiver at `url`, to which `/v1/traces` is added unless it ends so. `headers` go with each
    /// request, and are written as in `OTEL_EXPORTER_OTLP_HEADERS`.
    pub fn new(url: &str, headers: Option<&SecretString>) -> Result<Self> {
        let url = http::parse_url(url);
        let mut url = url.ok_or_else(|| {
            ErrorKind::Usage.error("bad_url", "a collector's address is a URL, such as http://127.0.0.1:4318")
        })?;
        let prefix = url.path().trim_end_matches('/').trim_end_matches("/v1/traces");
        url.set_path(&format!("{prefix}/v1/traces"));

        let headers = headers.map_or("", |headers| headers.expose_secret());
        let headers = parse_headers(headers).ok_or_else(|| {
            ErrorKind::Usage.error("bad_headers", "a collector's headers are written name=value,name=value")
        })?;
        let http = http::client(&url).default_headers(headers).timeout(TIMEOUT);
        Ok(Self { http: http.build().map_err(|error| failed(http::cause(error)))?, url })
    }

    /// Delivers a page of [`Format::Otlp`](super::Format::Otlp) as protobuf, trying again where OTLP says
    /// to. Returns the spans that the collector refused for good.
    pub async fn send(&self, page: &Page) -> Result<Rejected> {
        let mut rejected = Rejected::default();
        for record in &page.records {
            let request = to_protobuf(record.get().as_bytes())?.protobuf;
            rejected.merge(self.deliver(&request).await?);
        }
        Ok(rejected)
    }

    /// Sends one request, and sends it again after a temporary failure.
    async fn deliver(&self, request: &[u8]) -> Result<Rejected> {
        let mut attempt = 0;
        loop {
            let (error, retry_after) = match self.post(request).await {
                Ok(rejected) => return Ok(rejected),
                Err(Failure::Permanent(error)) => return Err(error),
                Err(Failure::Temporary { error, retry_after }) => (error, retry_after.unwrap_or_default()),
            };
            if attempt + 1 == ATTEMPTS || retry_after > MAX_PAUSE {
                return Err(error);
            }
            let [random] = Random::new()?.bytes::<1>().0;
            let jitter = FIRST_PAUSE * random.into() / 256;
            let backoff = FIRST_PAUSE * (1 << attempt) + jitter;
            tokio::time::sleep(retry_after.max(backoff)).await;
            attempt += 1;
        }
    }

    async fn post(&self, request: &[u8]) -> Result<Rejected, Failure> {
        let unreachable = |error| Failure::Temporary { error: failed(http::cause(error)), retry_after: None };
        let post = self.http.post(self.url.clone()).header(CONTENT_TYPE, "application/x-protobuf");
        let mut reply = post.body(request.to_vec()).send().await.map_err(unreachable)?;
        // The body of a refusal is left out of the error, because it may quote the address or a header.
        let refusal = failed(format_args!("HTTP {}", reply.status()));
        match reply.status() {
            status if status.is_success() => {}
            StatusCode::TOO_MANY_REQUESTS
            | StatusCode::BAD_GATEWAY
            | StatusCode::SERVICE_UNAVAILABLE
            | StatusCode::GATEWAY_TIMEOUT => {
                return Err(Failure::Temporary { error: refusal, retry_after: retry_after(&reply) });
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                return Err(Failure::Permanent(refusal.hint("check PEAKLOG_COLLECTOR_HEADERS")));
            }
            _ => return Err(Failure::Permanent(refusal)),
        }
        let mut body = Vec::new();
        while body.len() < MAX_REPLY_BYTES
            && let Some(chunk) = reply.chunk().await.map_err(unreachable)?
        {
            body.extend_from_slice(&chunk);
        }
        // Some receivers answer in JSON whatever they were sent.
        let partial = partial_in_json(&body).or_else(|| partial_in_protobuf(&body));
        let partial = partial.ok_or_else(|| Failure::Permanent(failed("its reply is not OTLP")))?;
        let spans = partial.rejected_spans.max(0).unsigned_abs();
        Ok(Rejected { spans, reason: (spans > 0).then_some(partial.error_message) })
    }
}

fn partial_in_protobuf(reply: &[u8]) -> Option<ExportTracePartialSuccess> {
    let reply = ExportTraceServiceResponse::decode(reply).ok()?;
    Some(reply.partial_success.unwrap_or_default())
}

/// Reads a reply by hand, because OTLP writes the count as a string and the generated type refuses that.
fn partial_in_json(reply: &[u8]) -> Option<ExportTracePartialSuccess> {
    let reply = serde_json::from_slice(reply).ok().filter(Value::is_object)?;
    let partial = &reply["partialSuccess"];
    let rejected_spans = match &partial["rejectedSpans"] {
        Value::Null => 0,
        Value::String(count) => count.parse().ok()?,
        count => count.as_i64()?,
    };
    let error_message = partial["errorMessage"].as_str().unwrap_or_default().into();
    Some(ExportTracePartialSuccess { rejected_spans, error_message })
}

/// The pause that the collector asks for, if it gives one in seconds.
fn retry_after(reply: &Response) -> Option<Duration> {
    let seconds = reply.headers().get(RETRY_AFTER)?.to_str().ok()?;
    seconds.parse().ok().map(Duration::from_secs)
}

impl std::fmt::Debug for Collector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Collector").finish_non_exhaustive()
    }
}
