//! `peaklog import`

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use clap::Args;
use futures_util::{StreamExt, TryStreamExt, stream};
use peaklog_node::{
    Client, Error, ErrorKind, Result, evidence,
    recorder::Batch,
    telemetry::{Capture, Rejected},
};
use peaklog_prover::Hex;
use serde::Serialize;

use crate::{
    args::log::LogArgs,
    output::{Exit, Output, bars, count, file},
};

/// How many runs are sealed at the same time. Requests that arrive together share one commit.
const SEALS_AT_ONCE: usize = 64;
/// How many run ids the report lists.
const RUNS_SHOWN: usize = 20;

#[derive(Args)]
pub struct Import {
    /// OTLP spans or log records, as JSON, JSON Lines or protobuf, gzipped or not; - is stdin
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Seal the runs now, and not some time after their root spans
    #[arg(long)]
    seal: bool,
    /// Record nothing; print what this span's event commits to, for verify --private span=FILE
    #[arg(long, value_name = "SPAN_ID", conflicts_with = "seal")]
    extract: Option<Hex<8>>,
    #[command(flatten)]
    log: LogArgs,
}

/// What became of the spans of all the files. This is also the output of `--json`.
#[derive(Default, Serialize)]
struct Totals {
    stored: u64,
    /// How many of the stored ones are log records, and not spans.
    log_records: u64,
    repeated: u64,
    rejected: Rejected,
    runs: BTreeSet<String>,
    sealed: bool,
}

fn open(path: &Path) -> Result<Capture> {
    Capture::open(evidence::open(path)?).map_err(|error| error.within(path.display()))
}

impl Import {
    pub async fn run(self, out: Output) -> Result<Exit> {
        if let Some(span) = &self.extract {
            return self.extract(out, span);
        }
        let client = self.log.client()?;
        let mut totals = Totals::default();
        let progress = bars::spinner("importing");
        for path in &self.files {
            totals.import(&client, path).await.map_err(|error| totals.say_what_was_stored(error))?;
        }
        if self.seal {
            let mut seal = Batch::default();
            seal.seal = true;
            let seals = stream::iter(&totals.runs).map(|run| client.record_series(run, &seal));
            seals.buffer_unordered(SEALS_AT_ONCE).try_for_each(async |_| Ok(())).await?;
            totals.sealed = true;
        }
        drop(progress);
        Ok(totals.report(out))
    }

    /// Prints the document of the first span with this id.
    fn extract(&self, out: Output, span: &Hex<8>) -> Result<Exit> {
        let span = span.to_string();
        let span = span.trim_start_matches("0x");
        for path in &self.files {
            let document = open(path)?.document_of(span).map_err(|error| error.within(path.display()))?;
            if let Some(document) = document {
                file::print_exactly(out, document.as_bytes())?;
                return Ok(Exit::DONE);
            }
        }
        let error = ErrorKind::NotFound.error("no_span", format!("there is no span {span} in the input"));
        Err(error.hint("a span's id is the id in its event's body"))
    }
}

impl Totals {
    /// Imports one file, and adds its spans to the totals.
    async fn import(&mut self, client: &Client, path: &Path) -> Result<()> {
        let mut capture = open(path)?;
        let mut spans = 0;
        // Only these kinds of error are the fault of the file.
        let name_file = |error: Error| match error.kind {
            ErrorKind::Usage | ErrorKind::TooLarge => error.within(path.display()),
            _ => error,
        };
        while let Some(mut imported) = client.import_next(&mut capture).await.map_err(name_file)? {
            spans += imported.stored + imported.repeated + imported.rejected.spans;
            self.stored += imported.stored;
            self.log_records += imported.log_records;
            self.repeated += imported.repeated;
            imported.rejected.reason =
                imported.rejected.reason.map(|reason| format!("{}: {reason}", path.display()));
            self.rejected.merge(imported.rejected);
            self.runs.extend(imported.traces);
        }
        if spans == 0 {
            let error = ErrorKind::Usage
                .error("no_spans", format!("{} holds no spans or GenAI log records", path.display()));
            return Err(error.hint("import reads OTLP traces, whose JSON starts {\"resourceSpans\":"));
        }
        Ok(())
    }

    /// Adds a hint to an error that came after some spans were stored.
    fn say_what_was_stored(&self, error: Error) -> Error {
        if self.stored == 0 {
            return error;
        }
        let stored = count(self.stored, "span");
        error.hint(format!("{stored} had been stored by then; importing again stores none twice"))
    }

    fn report(&self, out: Output) -> Exit {
        out.json(self);
        let spans = match (self.stored - self.log_records, self.log_records) {
            (spans, 0) => count(spans, "span"),
            (0, records) => count(records, "log record"),
            (spans, records) => format!("{} and {}", count(spans, "span"), count(records, "log record")),
        };
        let runs = count(self.runs.len(), "run");
        let sealed = if self.sealed { ", sealed" } else { "" };
        let repeated =
            if self.repeated > 0 { format!("; {} stored before", self.repeated) } else { String::new() };
        out.say(format_args!("imported {spans} into {runs}{sealed}{repeated}"));
        for run in self.runs.iter().take(RUNS_SHOWN) {
            out.say(format_args!("  {run}"));
        }
        if self.runs.len() > RUNS_SHOWN {
            out.hint("peaklog run list");
        }
        let Some(reason) = &self.rejected.reason else { return Exit::DONE };
        out.warn(format_args!("rejected {}; the first is in {reason}", count(self.rejected.spans, "span")));
        Exit::USAGE
    }
}
