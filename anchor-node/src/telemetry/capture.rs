//! Files of OTLP requests, as SDKs, proxies and the collector's file exporter leave them.

use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;
use peaklog_prover::json::{Documents, MAX_BYTES};

use super::{
    Imported,
    otlp::{Encoding, each_span},
};
use crate::{Client, Error, ErrorKind, Result, api::telemetry::ImportQuery, client::with_query};

type Input = Box<dyn Read + Send>;

/// A file of traces: OTLP/JSON requests, in an array or not, one protobuf request, or protobuf requests that
/// each follow their length in four big-endian bytes. Any of them may be gzipped. It is read on the
/// calling thread, one request at a time.
pub struct Capture {
    requests: Requests,
    count: u64,
}

enum Requests {
    Json(Box<Documents<Input>>),
    Whole(Input),
    Framed(Input),
}

fn unreadable(error: io::Error) -> Error {
    ErrorKind::Usage.error("malformed", format!("cannot read it: {error}"))
}

fn up_to(input: &mut Input, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(limit as u64).read_to_end(&mut bytes).map_err(unreadable).map(|_| bytes)
}

/// The start of `input`, and all of it.
fn peek(mut input: Input) -> Result<(Vec<u8>, Input)> {
    let start = up_to(&mut input, 512)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}

fn within_limit(length: usize) -> Result<usize> {
    let message = format!("the request is larger than the limit of {} MiB", MAX_BYTES >> 20);
    if length <= MAX_BYTES { Ok(length) } else { Err(ErrorKind::TooLarge.error("too_large", message)) }
}

impl Capture {
    /// Starts to read a file.
    pub fn open(file: impl Read + Send + 'static) -> Result<Self> {
        let (mut start, mut input) = peek(Box::new(file))?;
        if start.starts_with(&[0x1f, 0x8b]) {
            (start, input) = peek(Box::new(MultiGzDecoder::new(input)))?;
        }
        // A request in protobuf starts with the byte of a line feed, but its next tags are no text.
        let is_text = start.iter().all(|byte| *byte >= b' ' || byte.is_ascii_whitespace());
        let requests = match start.first() {
            Some(0..=4) => Requests::Framed(input),
            Some(b'\n') if !is_text => Requests::Whole(input),
            _ => Requests::Json(Documents::of_events(input).into()),
        };
        Ok(Self { requests, count: 0 })
    }

    /// The bytes that the event of this span commits to as its private `span`, if the file has the span.
    pub fn document_of(mut self, span_id: &str) -> Result<Option<String>> {
        let mut found = None;
        while found.is_none()
            && let Some((place, encoding, request)) = self.next_request()?
        {
            let look = each_span(&request, encoding, |span| {
                if found.is_none() && span.id.eq_ignore_ascii_case(span_id) {
                    found = Some(span.document.into());
                }
                Ok(())
            });
            look.map_err(|error| error.within(place))?;
        }
        Ok(found)
    }

    /// A request, and where it is in the file.
    fn next_request(&mut self) -> Result<Option<(String, Encoding, Vec<u8>)>> {
        self.count += 1;
        let request = match &mut self.requests {
            Requests::Json(documents) => {
                let document = documents.next().transpose()?;
                return Ok(document
                    .map(|json| (format!("line {}", json.line()), Encoding::Json, json.text().into())));
            }
            Requests::Whole(input) => {
                let request = up_to(input, MAX_BYTES + 1)?;
                (within_limit(request.len())? > 0).then_some(request)
            }
            Requests::Framed(input) => {
                let cut_short = || unreadable(io::ErrorKind::UnexpectedEof.into());
                let length = up_to(input, 4)?;
                if length.is_empty() {
                    return Ok(None);
                }
                let length =
                    within_limit(u32::from_be_bytes(length.try_into().map_err(|_| cut_short())?) as usize)?;
                Some(
                    Some(up_to(input, length)?)
                        .filter(|request| request.len() == length)
                        .ok_or_else(cut_short)?,
                )
            }
        };
        Ok(request.map(|request| (format!("request {}", self.count), Encoding::Protobuf, request)))
    }
}

#[doc(hidden)]
impl Client {
    /// Records the spans of the next request in `capture`, as the node's OTLP receiver would. Gives
    /// nothing after the last. A span that was stored before is not stored again.
    pub async fn import_next(&self, capture: &mut Capture) -> Result<Option<Imported>> {
        let Some((place, encoding, request)) = capture.next_request()? else { return Ok(None) };
        let reply = self.post_bytes(&with_query("/v1/import", &ImportQuery { encoding })?, request).await;
        let mut imported: Imported = reply.map_err(|error| match error.kind {
            ErrorKind::Usage | ErrorKind::TooLarge => error.within(&place),
            _ => error,
        })?;
        imported.rejected.reason = imported.rejected.reason.map(|reason| format!("{place}: {reason}"));
        Ok(Some(imported))
    }
}
