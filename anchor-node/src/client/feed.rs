//! Recording input of any length.

use std::io::{Cursor, Read};

use peaklog_prover::{
    Fault,
    json::{Document, Documents, MAX_BYTES},
};
use tokio::sync::mpsc;

use super::Client;
use crate::{
    Cause, Error, ErrorKind, Result,
    error::{Position, bad_request},
    recorder::{Fed, limits::fits_a_request},
};

/// About how much goes into one request, once the input is split.
const BATCH_BYTES: usize = 2 << 20;
/// A shorter document counts as this many bytes, so that no batch keeps the log's writer for long.
const MIN_DOCUMENT_BYTES: usize = 1024;
/// How many documents are read ahead while a request is under way.
const READ_AHEAD: usize = 256;

impl Client {
    /// As [`Client::record`], from a reader. Input within the limits of a request is stored whole or not at all.
    /// Longer input goes in batches, as does any with `follow`, which stores events as they arrive.
    ///
    /// `fed` is kept up to date. After a refusal in batches, all before the refused line is stored.
    pub async fn record_from(
        &self,
        run: Option<&str>,
        mut input: impl Read + Send + 'static,
        follow: bool,
        fed: &mut Fed,
    ) -> Result<()> {
        let mut start = Vec::new();
        if !follow {
            (start, input) = crate::sys::blocking(move || {
                input.by_ref().take(MAX_BYTES as u64 + 1).read_to_end(&mut start).map_err(bad_request)?;
                Ok((start, input))
            })
            .await?;
            if fits_a_request(&start) {
                fed.add(self.record(run, start).await?);
                return Ok(());
            }
        }
        // An empty request shows a wrong run or token now, without waiting for any input.
        fed.add(self.record(run, "").await?);
        let documents = read_in_background(Cursor::new(start).chain(input));
        let outcome = self.record_batches(run, documents, follow, fed).await;
        outcome.map_err(|error| with_progress(error, fed))
    }

    async fn record_batches(
        &self,
        run: Option<&str>,
        mut documents: mpsc::Receiver<Result<Document, Fault>>,
        follow: bool,
        fed: &mut Fed,
    ) -> Result<()> {
        let mut batch = Vec::new();
        let mut bytes = 0;
        while let Some(next) = documents.recv().await {
            let document = match next {
                Ok(document) => document,
                Err(fault) => {
                    self.record_batch(run, &batch, fed).await?;
                    return Err(fault.into());
                }
            };
            let length = document.text().len().max(MIN_DOCUMENT_BYTES);
            if bytes + length > BATCH_BYTES {
                self.record_batch(run, &batch, fed).await?;
                batch.clear();
                bytes = 0;
            }
            batch.push(document);
            bytes += length;
            if follow && documents.is_empty() {
                self.record_batch(run, &batch, fed).await?;
                batch.clear();
                bytes = 0;
            }
        }
        self.record_batch(run, &batch, fed).await
    }

    /// Stores `batch`, or all of it before the first document that is refused.
    ///
    /// A request is stored whole or not at all, so after a refusal the documents before it are sent again.
    async fn record_batch(&self, run: Option<&str>, mut batch: &[Document], fed: &mut Fed) -> Result<()> {
        let mut outcome = Ok(());
        while let Some(last) = batch.last() {
            let request = batch.iter().map(Document::text).collect::<Vec<_>>().join("\n");
            match self.record(run, request).await {
                Ok(recorded) => {
                    fed.add(recorded);
                    fed.stored_through =
                        Position { line: last.line() + line_breaks(last), item: last.item() };
                    break;
                }
                Err(error) => {
                    let Some((index, refusal)) = find_refused(batch, &error) else { return Err(error) };
                    outcome = Err(refusal);
                    batch = &batch[..index];
                }
            }
        }
        outcome
    }
}

/// Splits `input` into documents on a thread of its own, since a read may wait for as long as it likes.
fn read_in_background(input: impl Read + Send + 'static) -> mpsc::Receiver<Result<Document, Fault>> {
    let (sender, receiver) = mpsc::channel(READ_AHEAD);
    std::thread::spawn(move || {
        for document in Documents::of_events(input) {
            if sender.blocking_send(document).is_err() {
                break;
            }
        }
    });
    receiver
}

/// The index of the document that `error` refuses, if it is about one, and the error with that document's
/// position in the whole input. The node knows only its position in the request.
fn find_refused(batch: &[Document], error: &Error) -> Option<(usize, Error)> {
    let mut next_line = 1;
    for (index, document) in batch.iter().enumerate() {
        next_line += 1 + line_breaks(document);
        if error.line().is_some_and(|line| line < next_line) {
            let position = Position { line: document.line(), item: document.item() };
            return Some((index, error.clone().at(position)));
        }
        // Parsing the document here gives the line and the column that the mistake has in the input.
        if error.is(Cause::Malformed)
            && let Err(fault) = document.parse()
        {
            return Some((index, fault.into()));
        }
    }
    None
}

/// Adds to the message how much of the input was stored before the failure.
fn with_progress(error: Error, fed: &Fed) -> Error {
    let stored = fed.stored + fed.repeated;
    let position = fed.stored_through;
    let rest =
        if error.kind == ErrorKind::Unavailable { "the next batch may or may not be" } else { "no others" };
    Error {
        message: format!("{error}; {stored} events, through {position}, are stored, and {rest}"),
        ..error
    }
}

fn line_breaks(document: &Document) -> u64 {
    document.text().matches('\n').count() as u64
}
