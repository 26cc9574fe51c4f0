//! Reads files of OTLP requests, as SDKs, proxies and the collector's file exporter write them.

use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;
use peaklog_prover::json::{Documents, MAX_BYTES};

use super::otlp::{Encoding, each_span};
use crate::{Cause, Error, ErrorKind, Result};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// How much of a file is looked at to tell its format.
const SAMPLE_BYTES: usize = 512;

type Input = Box<dyn Read + Send>;

/// A file of traces. It is read on the calling thread, one request at a time.
///
/// It holds OTLP/JSON requests, in an array or not; or one protobuf request; or protobuf requests that each
/// follow their length in four big-endian bytes. Any of these may be gzipped.
pub struct Capture {
    format: FileFormat,
    requests_read: u64,
}

enum FileFormat {
    Json(Box<Documents<Input>>),
    OneProtobuf(Input),
    LengthPrefixed(Input),
}

/// One request of a [`Capture`].
pub(crate) struct CapturedRequest {
    /// Where it is in the file, such as `line 3`, for error messages.
    pub location: String,
    pub encoding: Encoding,
    pub bytes: Vec<u8>,
}

impl Capture {
    /// Starts to read a file.
    pub fn open(file: impl Read + Send + 'static) -> Result<Self> {
        let (mut sample, mut input) = take_sample(Box::new(file))?;
        if sample.starts_with(&GZIP_MAGIC) {
            (sample, input) = take_sample(Box::new(MultiGzDecoder::new(input)))?;
        }
        let is_text = sample.iter().all(|byte| *byte >= b' ' || byte.is_ascii_whitespace());
        let format = match sample.first() {
            // This is the high byte of a length that is within the limit.
            Some(0..=4) => FileFormat::LengthPrefixed(input),
            // A protobuf request starts with the same byte as a line feed, but its next tags are not text.
            Some(b'\n') if !is_text => FileFormat::OneProtobuf(input),
            _ => FileFormat::Json(Documents::of_events(input).into()),
        };
        Ok(Self { format, requests_read: 0 })
    }

    /// The bytes that the event of this span commits to as its private `span`, if the file has the span.
    pub fn document_of(mut self, span_id: &str) -> Result<Option<String>> {
        let mut found = None;
        while found.is_none()
            && let Some(request) = self.next_request()?
        {
            let searched = each_span(&request.bytes, request.encoding, |span| {
                if found.is_none() && span.id.eq_ignore_ascii_case(span_id) {
                    found = Some(span.document.into());
                }
                Ok(())
            });
            searched.map_err(|error| error.within(request.location))?;
        }
        Ok(found)
    }

    /// Reads the next request. Returns `None` at the end of the file.
    pub(crate) fn next_request(&mut self) -> Result<Option<CapturedRequest>> {
        self.requests_read += 1;
        let protobuf = match &mut self.format {
            FileFormat::Json(documents) => {
                let document = documents.next().transpose()?;
                return Ok(document.map(|json| CapturedRequest {
                    location: format!("line {}", json.line()),
                    encoding: Encoding::Json,
                    bytes: json.text().into(),
                }));
            }
            FileFormat::OneProtobuf(input) => read_rest(input)?,
            FileFormat::LengthPrefixed(input) => read_length_prefixed(input)?,
        };
        let location = format!("request {}", self.requests_read);
        Ok(protobuf.map(|bytes| CapturedRequest { location, encoding: Encoding::Protobuf, bytes }))
    }
}

/// Reads all that is left as one request. Returns `None` if nothing is left.
fn read_rest(input: &mut Input) -> Result<Option<Vec<u8>>> {
    let request = read_up_to(input, MAX_BYTES + 1)?;
    check_length(request.len())?;
    Ok((!request.is_empty()).then_some(request))
}

/// Reads a length of four bytes, and then a request of that length. Returns `None` if nothing is left.
fn read_length_prefixed(input: &mut Input) -> Result<Option<Vec<u8>>> {
    let cut_short = || unreadable(io::ErrorKind::UnexpectedEof.into());
    let prefix = read_up_to(input, 4)?;
    if prefix.is_empty() {
        return Ok(None);
    }
    let length = u32::from_be_bytes(prefix.try_into().map_err(|_| cut_short())?) as usize;
    check_length(length)?;
    let request = read_up_to(input, length)?;
    if request.len() < length {
        return Err(cut_short());
    }
    Ok(Some(request))
}

/// Returns the first bytes of `input`, and a reader that still gives all of it.
fn take_sample(mut input: Input) -> Result<(Vec<u8>, Input)> {
    let sample = read_up_to(&mut input, SAMPLE_BYTES)?;
    let whole = Cursor::new(sample.clone()).chain(input);
    Ok((sample, Box::new(whole)))
}

fn read_up_to(input: &mut Input, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(limit as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

fn check_length(length: usize) -> Result<()> {
    if length > MAX_BYTES {
        let message = format!("the request is larger than the limit of {} MiB", MAX_BYTES >> 20);
        return Err(ErrorKind::TooLarge.error("too_large", message));
    }
    Ok(())
}

fn unreadable(error: io::Error) -> Error {
    ErrorKind::Usage.error(Cause::Malformed, format!("cannot read it: {error}"))
}
