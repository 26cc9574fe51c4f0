//! Recording input of any length.

use std::io::{Cursor, Read};

use peaklog_prover::{
    Fault,
    json::{Document, Documents, MAX_BYTES},
};
use tokio::sync::mpsc;

use super::Client;
use crate::{
    Error, ErrorKind, Result,
    api::extract::bad_request,
    recorder::{Fed, limits::fits_a_request},
};

/// About how much goes into one request, once the input is split.
const BATCH_BYTES: usize = 2 << 20;
/// What a shorter document counts for, so that no batch passes the limit on events.
const LEAST_BYTES: usize = 16;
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
            (start, input) = crate::store::blocking(move || {
                input.by_ref().take(MAX_BYTES as u64 + 1).read_to_end(&mut start).map_err(bad_request)?;
                Ok((start, input))
            })
            .await?;
            if fits_a_request(&start) {
                return self.record(run, start).await.map(|recorded| fed.add(recorded));
            }
        }
        // An empty request finds a wrong run or token before any input is awaited.
        fed.add(self.record(run, "").await?);
        let (sender, documents) = mpsc::channel(READ_AHEAD);
        std::thread::spawn(move || {
            Documents::of_events(Cursor::new(start).chain(input)).try_for_each(|d| sender.blocking_send(d))
        });
        self.record_batches(run, documents, follow, fed).await.map_err(|error| {
            let (stored, line) = (fed.stored + fed.repeated, place(fed.lines, fed.item));
            let rest = if error.kind == ErrorKind::Unavailable {
                "the next batch may or may not be"
            } else {
                "no others"
            };
            Error {
                message: format!("{error}; {stored} events, through {line}, are stored, and {rest}"),
                ..error
            }
        })
    }

    async fn record_batches(
        &self,
        run: Option<&str>,
        mut documents: mpsc::Receiver<Result<Document, Fault>>,
        follow: bool,
        fed: &mut Fed,
    ) -> Result<()> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        loop {
            let next = documents.recv().await.transpose();
            let length =
                next.iter().flatten().map(|document| document.text().len().max(LEAST_BYTES)).sum::<usize>();
            if bytes + length > BATCH_BYTES {
                self.record_batch(run, &std::mem::take(&mut batch), fed).await?;
                bytes = 0;
            }
            let Ok(Some(document)) = next else {
                self.record_batch(run, &batch, fed).await?;
                return next.map(|_| ()).map_err(Into::into);
            };
            batch.push(document);
            bytes += length;
            if follow && documents.is_empty() {
                self.record_batch(run, &std::mem::take(&mut batch), fed).await?;
                bytes = 0;
            }
        }
    }

    /// Stores `batch`, or all of it before the first document that is refused.
    async fn record_batch(&self, run: Option<&str>, mut batch: &[Document], fed: &mut Fed) -> Result<()> {
        let mut outcome = Ok(());
        while let Some(last) = batch.last() {
            // Blank lines are left out, so each document's line in the request is kept beside its true one.
            let (mut request, mut lines, mut line) = (String::new(), Vec::new(), 1);
            for document in batch {
                lines.push(line);
                line += 1 + line_breaks(document);
                request.extend([document.text(), "\n"]);
            }
            request.pop();
            let error = match self.record(run, request).await {
                Ok(recorded) => {
                    fed.add(recorded);
                    (fed.lines, fed.item) = (last.line() + line_breaks(last), last.item());
                    break;
                }
                Err(error) => error,
            };
            let Some((line, rest)) = named_line(&error.message) else { return Err(error) };
            let refused = lines.partition_point(|start| *start <= line).saturating_sub(1);
            let line = batch[refused].line() + line.saturating_sub(lines[refused]);
            let message = place(line, batch[refused].item()) + rest;
            (outcome, batch) = (Err(Error { message, ..error }), &batch[..refused]);
        }
        outcome
    }
}

fn place(line: u64, item: Option<u64>) -> String {
    item.map_or(format!("line {line}"), |item| format!("line {line}, item {item}"))
}

fn line_breaks(document: &Document) -> u64 {
    document.text().matches('\n').count() as u64
}

/// The line that a refusal starts by naming, and the rest of its message.
fn named_line(message: &str) -> Option<(u64, &str)> {
    let text = message.strip_prefix("line ")?;
    let (number, rest) = text.split_at(text.find([',', ':'])?);
    Some((number.parse().ok()?, rest))
}
