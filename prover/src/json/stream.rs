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
    /// How many characters stand before it on that line.
    indent: usize,
    item: Option<u64>,
    max_depth: usize,
}

impl Document {
    /// The value, by the strict reader.
    pub fn parse(&self) -> Result<Json, Fault> {
        parse::parse(&self.text, self.max_depth, self.line, self.indent)
    }

    /// The text, as UTF-8.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line on which it starts, from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Its position, from 1, in an array that [`Documents::of_events`] has split.
    pub fn item(&self) -> Option<u64> {
        self.item
    }

    pub(crate) fn read<T: super::Shape>(&self) -> Result<T, Fault> {
        T::read(&self.parse()?).map_err(|fault| fault.within(format_args!("line {}", self.line)))
    }
}

/// What may stand between two documents, besides white space.
#[derive(Clone, Copy)]
enum Layout {
    Free,
    /// Each must start on a later line than the last did.
    Rows {
        last_line: u64,
    },
    /// An array may open here.
    Events,
    /// Inside such an array.
    Array {
        items: u64,
        after_item: bool,
    },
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
    /// How many characters of that line have been given out.
    column: usize,
    layout: Layout,
    max_bytes: usize,
    max_depth: usize,
}

impl<R: Read> Documents<R> {
    /// Documents that users wrote, each under the limits of [`Json::parse`].
    pub fn new(reader: R) -> Self {
        Self::with_limits(reader, MAX_BYTES, MAX_DEPTH)
    }

    /// As [`Documents::new`], where a document is known by its line, so that no two may share one.
    pub fn of_rows(reader: R) -> Self {
        Self { layout: Layout::Rows { last_line: 0 }, ..Self::new(reader) }
    }

    /// As [`Documents::new`], but an array stands for its items, and may be of any length.
    pub fn of_events(reader: R) -> Self {
        Self { layout: Layout::Events, ..Self::new(reader) }
    }

    /// The documents of a run file or a log file.
    pub fn of_export(reader: R) -> Self {
        Self::with_limits(reader, Receipt::MAX_BYTES, MAX_FILE_DEPTH)
    }

    fn with_limits(reader: R, max_bytes: usize, max_depth: usize) -> Self {
        let decoder = Some(encoding_rs::UTF_8.new_decoder());
        let raw = vec![0; 1 << 10];
        Self {
            reader,
            decoder,
            raw,
            text: String::new(),
            used: 0,
            failure: None,
            line: 1,
            column: 0,
            layout: Layout::Free,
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
        match text.rsplit_once('\n') {
            Some((before, last)) => {
                self.line += 1 + before.bytes().filter(|&byte| byte == b'\n').count() as u64;
                self.column = last.chars().count();
            }
            None => self.column += text.chars().count(),
        }
        text
    }

    fn refuse<T>(&self, why: &str) -> Result<T, Fault> {
        Err(Code::Malformed.because(format!("line {}, column {}: {why}", self.line, self.column + 1)))
    }

    /// Goes to the start of the next document. Returns whether there is one.
    fn skip_to_document(&mut self) -> Result<bool, Fault> {
        let mut passed_return = false;
        loop {
            let rest = &self.text.as_bytes()[self.used..];
            let space = rest.iter().take_while(|&&byte| parse::is_space(byte)).count();
            passed_return |= self.take(space).contains('\r');
            let Some(&next) = self.text.as_bytes().get(self.used) else {
                match (self.fill()?, self.layout) {
                    (true, _) => continue,
                    (false, Layout::Array { .. }) => {
                        return self.refuse("the array has no end; is the text cut short?");
                    }
                    (false, _) => return Ok(false),
                }
            };
            self.layout = match (self.layout, next) {
                (Layout::Rows { last_line }, _) if last_line == self.line && passed_return => {
                    return self
                        .refuse("a row ends with CR alone; save the file with LF or CRLF line endings");
                }
                (Layout::Rows { last_line }, _) if last_line == self.line => {
                    return self
                        .refuse("the line goes on after its row ends; put each row on a line of its own");
                }
                (Layout::Events, b'[') => Layout::Array { items: 0, after_item: false },
                (Layout::Array { items: 0, .. } | Layout::Array { after_item: true, .. }, b']') => {
                    Layout::Events
                }
                (Layout::Array { items, after_item: true }, b',') => {
                    Layout::Array { items, after_item: false }
                }
                (Layout::Array { after_item: true, .. }, _) => return self.refuse("expected ',' or ']'"),
                _ => return Ok(true),
            };
            self.take(1);
        }
    }

    fn next_document(&mut self) -> Result<Option<Document>, Fault> {
        if !self.skip_to_document()? {
            return Ok(None);
        }
        let mut item = None;
        match &mut self.layout {
            Layout::Rows { last_line } => *last_line = self.line,
            Layout::Array { items, after_item } => {
                (*items, *after_item) = (*items + 1, true);
                item = Some(*items);
            }
            Layout::Free | Layout::Events => {}
        }
        let mut frame = Frame { in_array: item.is_some(), ..Frame::default() };
        while !frame.scan(&self.text.as_bytes()[self.used..])
            && frame.length <= self.max_bytes
            && self.fill()?
        {}
        if frame.length > self.max_bytes {
            return Err(too_large(self.max_bytes).within(format_args!("line {}", self.line)));
        }
        let line = self.line;
        let indent = self.column;
        let max_depth = self.max_depth;
        Ok(Some(Document { text: self.take(frame.length).into(), line, indent, item, max_depth }))
    }
}

impl<R: Read> Iterator for Documents<R> {
    type Item = Result<Document, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.next_document();
        if next.is_err() {
            (self.decoder, self.failure, self.used) = (None, None, self.text.len());
            self.layout = Layout::Free;
        }
        next.transpose()
    }
}

/// Finds where a document ends, by brackets and quotes alone. The parser judges what lies between.
#[derive(Default)]
struct Frame {
    in_array: bool,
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
                b',' | b']' if self.in_array && self.depth == 0 && self.length > 1 => {
                    self.length -= 1;
                    return true;
                }
                b'}' | b']' if self.depth <= 1 => return true,
                b'}' | b']' => self.depth -= 1,
                b'\n' if self.depth == 0 => return true,
                _ => {}
            }
        }
        false
    }
}
