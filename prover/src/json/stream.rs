//! Many JSON documents one after another: JSON Lines, however it was re-indented.

use std::io::{ErrorKind, Read};

use encoding_rs::{Decoder, DecoderResult};

use super::{Json, MAX_BYTES, MAX_DEPTH, MAX_FILE_DEPTH, not_text, parse, too_large};
use crate::{Code, Fault, Receipt};

/// The text of one document. Parsing is a separate step, so that other threads can do it.
#[derive(Clone, Debug)]
pub struct Document {
    text: String,
    line: u64,
    max_depth: usize,
}

impl Document {
    /// The value, by the strict reader.
    pub fn parse(&self) -> Result<Json, Fault> {
        parse::parse(&self.text, self.max_depth, self.line)
    }

    /// The text, as UTF-8.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line on which it starts, from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub(crate) fn read<T: super::Shape>(&self) -> Result<T, Fault> {
        T::read(&self.parse()?).map_err(|fault| fault.within(format_args!("line {}", self.line)))
    }
}

/// Splits a stream into documents, holding one at a time. It never reads past a complete object or
/// array, so it can follow a pipe. It ends after its first error.
pub struct Documents<R> {
    reader: R,
    /// `None` once the input has ended.
    decoder: Option<Decoder>,
    raw: Vec<u8>,
    text: String,
    /// How much of `text` has been given out.
    used: usize,
    /// What stopped the input. It is reported after the text before it.
    failure: Option<Fault>,
    line: u64,
    max_bytes: usize,
    max_depth: usize,
}

impl<R: Read> Documents<R> {
    /// Documents that users wrote, each under the limits of [`Json::parse`].
    pub fn new(reader: R) -> Self {
        Self::with_limits(reader, MAX_BYTES, MAX_DEPTH)
    }

    /// The documents of a run file or a log file.
    pub fn of_export(reader: R) -> Self {
        Self::with_limits(reader, Receipt::MAX_BYTES, MAX_FILE_DEPTH)
    }

    fn with_limits(reader: R, max_bytes: usize, max_depth: usize) -> Self {
        let (decoder, raw) = (Some(encoding_rs::UTF_8.new_decoder()), vec![0; 1 << 10]);
        Self {
            reader,
            decoder,
            raw,
            text: String::new(),
            used: 0,
            failure: None,
            line: 1,
            max_bytes,
            max_depth,
        }
    }

    /// Decodes more input. Returns whether there is, or may be, more text.
    fn fill(&mut self) -> Result<bool, Fault> {
        let Some(mut decoder) = self.decoder.take() else {
            return self.failure.take().map_or(Ok(false), Err);
        };
        let length = loop {
            match self.reader.read(&mut self.raw) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => {
                    break read.map_err(|error| Code::Malformed.because(format!("cannot read: {error}")))?;
                }
            }
        };
        self.text.drain(..self.used);
        self.used = 0;
        self.text.reserve(decoder.max_utf8_buffer_length_without_replacement(length).unwrap_or_default());
        let input = &self.raw[..length];
        let (outcome, _) = decoder.decode_to_string_without_replacement(input, &mut self.text, length == 0);
        // Small at first, since most requests are.
        self.raw.resize(self.raw.len().max(2 * length).min(1 << 16), 0);
        match outcome {
            DecoderResult::InputEmpty => self.decoder = (length > 0).then_some(decoder),
            _ => {
                let line = self.line + self.text.matches('\n').count() as u64;
                self.failure = Some(not_text(decoder.encoding()).within(format_args!("line {line}")));
            }
        }
        Ok(true)
    }

    fn take(&mut self, length: usize) -> &str {
        let text = &self.text[self.used..self.used + length];
        self.used += length;
        self.line += text.bytes().filter(|&byte| byte == b'\n').count() as u64;
        text
    }

    fn next_document(&mut self) -> Result<Option<Document>, Fault> {
        loop {
            let rest = &self.text.as_bytes()[self.used..];
            self.take(rest.iter().take_while(|&&byte| parse::is_space(byte)).count());
            if self.used < self.text.len() {
                break;
            }
            if !self.fill()? {
                return Ok(None);
            }
        }
        let mut frame = Frame::default();
        while !frame.scan(&self.text.as_bytes()[self.used..])
            && frame.length <= self.max_bytes
            && self.fill()?
        {}
        if frame.length > self.max_bytes {
            return Err(too_large(self.max_bytes).within(format_args!("line {}", self.line)));
        }
        let (line, max_depth) = (self.line, self.max_depth);
        Ok(Some(Document { text: self.take(frame.length).into(), line, max_depth }))
    }
}

impl<R: Read> Iterator for Documents<R> {
    type Item = Result<Document, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.next_document();
        if next.is_err() {
            (self.decoder, self.failure, self.used) = (None, None, self.text.len());
        }
        next.transpose()
    }
}

/// Finds where a document ends, by brackets and quotes alone. The parser judges what lies between.
#[derive(Default)]
struct Frame {
    length: usize,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Frame {
    /// Goes on through `text`, which starts at the document. Returns whether its end was found.
    fn scan(&mut self, text: &[u8]) -> bool {
        for &byte in &text[self.length..] {
            self.length += 1;
            if self.in_string {
                // No string holds a raw line break: stop here, so that the error names this line.
                if byte == b'\n' {
                    return true;
                }
                self.in_string = self.escaped || byte != b'"';
                self.escaped = !self.escaped && byte == b'\\';
                continue;
            }
            match byte {
                b'"' => self.in_string = true,
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth <= 1 => return true,
                b'}' | b']' => self.depth -= 1,
                b'\n' if self.depth == 0 => return true,
                _ => {}
            }
        }
        false
    }
}
