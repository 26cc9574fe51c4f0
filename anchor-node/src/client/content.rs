//! Finding the event that commits to a text, and proving it.
//!
//! The search is done here, over the run file with its salts. So neither the text nor its unsalted digest
//! ever reaches the log.

use std::io::{self, Write};

use peaklog_prover::{Candidate, Field, Receipt, RunLine, Subject, json::Documents};

use super::Client;
use crate::{Error, ErrorKind, Result, api::problem::not_a_node};

/// The receipt of an event that commits to a text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ContentReceipt {
    /// The receipt. It discloses the salt of `field`, and no other.
    pub receipt: Receipt,
    /// The event's run, which may be one that continues the run that was asked for.
    pub run: String,
    /// The event's position in that run.
    pub seq: u64,
    /// The field that commits to the text.
    pub field: Field,
}

impl Client {
    /// A receipt for the earliest event of `run` that commits to `content`. With `seq`, only that event is
    /// tried. Without it, the search goes on through `RUN.2`, `RUN.3` and so on, which continue a series.
    ///
    /// A string must match byte for byte, and any other value as JSON. If no event matches, the error has
    /// the code `no_content`.
    pub async fn content_receipt(
        &self,
        run: &str,
        seq: Option<u64>,
        content: &[u8],
    ) -> Result<ContentReceipt> {
        let mut search = Search::new(content, seq);
        let mut current = run.to_owned();
        for number in 2u64.. {
            search.start_file();
            self.export_run(&current, true, &mut search).await?;
            if let Some(fault) = search.unreadable.take() {
                return Err(not_a_node(fault));
            }
            if let Some((seq, field)) = search.found.take() {
                return self.disclose_only(current, seq, field, &search.candidate).await;
            }
            let next = format!("{run}.{number}");
            if seq.is_some() || !self.continues(&next, &current).await? {
                break;
            }
            current = next;
        }
        Err(search.not_found(run))
    }

    /// Whether there is a run `next`, and it continues `earlier`.
    async fn continues(&self, next: &str, earlier: &str) -> Result<bool> {
        match self.run(next).await {
            Ok(detail) => Ok(detail.summary.continues.as_deref() == Some(earlier)),
            // An id that is too long for a run is a usage error.
            Err(error) if matches!(error.kind, ErrorKind::NotFound | ErrorKind::Usage) => Ok(false),
            Err(error) => Err(error),
        }
    }

    async fn disclose_only(
        &self,
        run: String,
        seq: u64,
        field: Field,
        candidate: &Candidate,
    ) -> Result<ContentReceipt> {
        let mut receipt = self.event_receipt(&run, seq, true).await?;
        let Subject::Event(proof) = &mut receipt.subject else {
            return Err(not_a_node("the receipt is not an event's"));
        };
        let salts = proof.salts.take().unwrap_or_default().only(&field);
        if candidate.opens(&proof.event, &salts).is_empty() {
            let message = format!("the salts of event {seq} of the run {run} have just been forgotten");
            return Err(ErrorKind::NotFound.error("no_content", message));
        }
        proof.salts = Some(salts);
        Ok(ContentReceipt { receipt, run, seq, field })
    }
}

/// Searches run files line by line as they are downloaded, so that a run of any length takes little memory.
struct Search {
    candidate: Candidate,
    near_misses: Vec<(Candidate, String)>,
    only_seq: Option<u64>,
    /// The start of a line whose end has not come yet.
    line: Vec<u8>,
    is_past_header: bool,
    found: Option<(u64, Field)>,
    /// The first event that would match but for how the file was saved, and how the file differs.
    near_miss: Option<(u64, String)>,
    /// Whether some event has commitments and no salts.
    has_forgotten_content: bool,
    unreadable: Option<peaklog_prover::Fault>,
}

impl Search {
    fn new(content: &[u8], only_seq: Option<u64>) -> Self {
        Self {
            candidate: Candidate::new(content),
            near_misses: Candidate::near_misses(content),
            only_seq,
            line: Vec::new(),
            is_past_header: false,
            found: None,
            near_miss: None,
            has_forgotten_content: false,
            unreadable: None,
        }
    }

    fn start_file(&mut self) {
        self.line.clear();
        self.is_past_header = false;
    }

    fn try_event(&mut self, line: RunLine) {
        let event = &line.event;
        if self.only_seq.is_some_and(|seq| seq != event.seq()) {
            return;
        }
        let Some(salts) = &line.salts else {
            self.has_forgotten_content |= !event.content_fields().is_empty();
            return;
        };
        self.found = self.candidate.opens(event, salts).into_iter().next().map(|field| (event.seq(), field));
        if self.near_miss.is_none() {
            let near = self.near_misses.iter().find(|(variant, _)| !variant.opens(event, salts).is_empty());
            self.near_miss = near.map(|(_, difference)| (event.seq(), difference.clone()));
        }
    }

    fn not_found(self, run: &str) -> Error {
        let mut message = match self.only_seq {
            Some(seq) => format!("the run {run} has no event {seq} that commits to this content"),
            None => format!("no event of the run {run} commits to this content"),
        };
        if let Some((seq, difference)) = self.near_miss {
            message += &format!("; event {seq} would, but the content {difference}");
        } else if self.has_forgotten_content {
            message += ", unless it is one whose salts were forgotten";
        }
        let hint = "give the text of one message exactly: every byte counts, even a final line break";
        ErrorKind::NotFound.error("no_content", message).hint(hint)
    }
}

impl Write for Search {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.found.is_some() || self.unreadable.is_some() {
                break;
            }
            self.line.extend_from_slice(piece);
            if !piece.ends_with(b"\n") {
                continue;
            }
            let line = std::mem::take(&mut self.line);
            if std::mem::replace(&mut self.is_past_header, true) {
                for document in Documents::of_export(line.as_slice()) {
                    match document.and_then(|document| RunLine::parse(&document)) {
                        Ok(event) => self.try_event(event),
                        Err(fault) => self.unreadable = Some(fault),
                    }
                }
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
