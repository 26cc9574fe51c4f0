//! Sending exported spans to an OTLP/HTTP receiver.

use std::time::Duration;

use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceResponse,
};
use prost::Message;
use reqwest::{
    Response, Url,
    header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER},
};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::{Page, Rejected, otlp::transcode::to_protobuf};
use crate::{Error, ErrorKind, Result, http, random::Random};

const ATTEMPTS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// A collector that asks for a longer pause is given up on.
const MAX_PAUSE: Duration = Duration::from_secs(60);
const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REPLY: usize = 1 << 20;

/// An OTLP/HTTP receiver. Its address and headers may hold secrets, and appear in no error.
pub struct Collector {
    http: reqwest::Client,
    url: Url,
}

enum Failure {
    /// It may pass, perhaps after a pause that the collector named.
    Passing(Error, Option<Duration>),
    Lasting(Error),
}

fn failed(what: impl std::fmt::Display) -> Error {
    ErrorKind::Unavailable.error("collector_failed", format!("the collector did not take the spans: {what}"))
}

/// `name=value` pairs between commas, percent-encoded, as in `OTEL_EXPORTER_OTLP_HEADERS`.
fn parse_headers(list: &str) -> Option<HeaderMap> {
    let header = |pair: &str| {
        // In a form, and not here, `+` would be a space and `&` a separator.
        let form = pair.contains('=').then(|| pair.replace('+', "%2B").replace('&', "%26"))?;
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
        let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(|| {
            ErrorKind::Usage.error("bad_url", "a collector's address is a URL, such as http://127.0.0.1:4318")
        })?;
        url.set_path(&format!(
            "{}/v1/traces",
            url.path().trim_end_matches('/').trim_end_matches("/v1/traces")
        ));
        let headers =
            parse_headers(headers.map_or("", |headers| headers.expose_secret())).ok_or_else(|| {
                ErrorKind::Usage
                    .error("bad_headers", "a collector's headers are written name=value,name=value")
            })?;
        let mut http = http::client().default_headers(headers).timeout(TIMEOUT);
        if url.scheme() == "http" {
            http = http.tls_certs_only([]);
        }
        Ok(Self { http: http.build().map_err(|error| failed(http::cause(error)))?, url })
    }

    /// Delivers a page of [`Format::Otlp`](super::Format::Otlp) as protobuf, trying again where OTLP says
    /// to. Returns the spans that the collector refused for good.
    pub async fn send(&self, page: &Page) -> Result<Rejected> {
        let mut rejected = Rejected::default();
        for record in &page.records {
            rejected.merge(self.deliver(&to_protobuf(record.get().as_bytes())?.protobuf).await?);
        }
        Ok(rejected)
    }

    async fn deliver(&self, request: &[u8]) -> Result<Rejected> {
        let mut attempt = 0;
        loop {
            let jitter = FIRST_PAUSE * Random::new()?.bytes::<1>().0[0].into() / 256;
            let backoff = FIRST_PAUSE * (1 << attempt) + jitter;
            attempt += 1;
            match self.post(request).await {
                Ok(rejected) => return Ok(rejected),
                Err(Failure::Passing(_, asked)) if attempt < ATTEMPTS && asked <= Some(MAX_PAUSE) => {
                    tokio::time::sleep(asked.unwrap_or_default().max(backoff)).await;
                }
                Err(Failure::Passing(error, _) | Failure::Lasting(error)) => return Err(error),
            }
        }
    }

    async fn post(&self, request: &[u8]) -> Result<Rejected, Failure> {
        let unreachable = |error| Failure::Passing(failed(http::cause(error)), None);
        let post = self.http.post(self.url.clone()).header(CONTENT_TYPE, "application/x-protobuf");
        let mut reply = post.body(request.to_vec()).send().await.map_err(unreachable)?;
        // Its own words are left out: they may quote the address or a header.
        let refusal = failed(format_args!("HTTP {}", reply.status()));
        match reply.status().as_u16() {
            200..300 => {}
            429 | 502..=504 => return Err(Failure::Passing(refusal, pause_asked(&reply))),
            401 | 403 => return Err(Failure::Lasting(refusal.hint("check PEAKLOG_COLLECTOR_HEADERS"))),
            _ => return Err(Failure::Lasting(refusal)),
        }
        let mut body = Vec::new();
        while body.len() < MAX_REPLY
            && let Some(chunk) = reply.chunk().await.map_err(unreachable)?
        {
            body.extend_from_slice(&chunk);
        }
        // Some receivers answer in JSON whatever they were sent.
        let in_protobuf =
            || Some(ExportTraceServiceResponse::decode(&*body).ok()?.partial_success.unwrap_or_default());
        let partial = partial_in_json(&body).or_else(in_protobuf);
        let partial = partial.ok_or_else(|| Failure::Lasting(failed("its reply is not OTLP")))?;
        let spans = partial.rejected_spans.max(0).unsigned_abs();
        Ok(Rejected { spans, reason: (spans > 0).then_some(partial.error_message) })
    }
}

/// OTLP writes the count as a string, which the generated type would refuse.
fn partial_in_json(reply: &[u8]) -> Option<ExportTracePartialSuccess> {
    let reply = serde_json::from_slice(reply).ok().filter(Value::is_object)?;
    let [spans, message] = ["rejectedSpans", "errorMessage"].map(|name| &reply["partialSuccess"][name]);
    Some(ExportTracePartialSuccess {
        rejected_spans: if spans.is_null() { 0 } else { spans.to_string().trim_matches('"').parse().ok()? },
        error_message: message.as_str().unwrap_or_default().into(),
    })
}

fn pause_asked(reply: &Response) -> Option<Duration> {
    reply.headers().get(RETRY_AFTER)?.to_str().ok()?.parse().ok().map(Duration::from_secs)
}

impl std::fmt::Debug for Collector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Collector").finish_non_exhaustive()
    }
}
