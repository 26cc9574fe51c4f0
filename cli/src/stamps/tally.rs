//! What became of each of many files.

use std::path::Path;

use peaklog_node::Error;
use peaklog_prover::{Receipt, Subject};
use serde_json::{Value, json};

use crate::{
    exit::Exit,
    output::{self, MAX_LINES, Output},
};

/// The outcomes so far, by the position of the file among the arguments.
pub struct Tally {
    out: Output,
    rows: Vec<Option<Row>>,
}

struct Row {
    status: &'static str,
    words: Result<String, Error>,
    json: Value,
}

impl Tally {
    pub fn new(out: Output, files: usize) -> Self {
        Self { out, rows: (0..files).map(|_| None).collect() }
    }

    /// Notes that the file at `path` has `receipt`, kept at `kept`.
    pub fn done(
        &mut self,
        at: usize,
        status: &'static str,
        words: String,
        (path, kept): (Option<&Path>, &Path),
        receipt: &Receipt,
    ) {
        let mut json = Value::Null;
        if self.out.is_json() {
            json = json!({
                "path": path.map(Path::to_string_lossy), "status": status, "receipt": kept.to_string_lossy(),
                "index": receipt.index, "anchors": receipt.anchors.len(),
            });
            if let Subject::Stamp(stamp) = &receipt.subject {
                (json["kind"], json["digest"]) = (json!(stamp.kind), json!(stamp.digest));
            }
        }
        self.rows[at] = Some(Row { status, words: Ok(words), json });
    }

    /// Adds to what was noted: the receipt now has anchors.
    pub fn anchored(&mut self, at: usize, receipt: &Receipt) {
        if let Some(Row { words: Ok(words), json, .. }) = &mut self.rows[at] {
            *words += &format!(", {}", super::wait::anchor_words(receipt));
            json["anchors"] = receipt.anchors.len().into();
        }
    }

    pub fn failed(&mut self, at: usize, path: Option<&Path>, error: Error) {
        let mut json = output::error_json(&error);
        (json["path"], json["status"]) = (json!(path.map(|path| path.to_string_lossy())), "failed".into());
        self.rows[at] = Some(Row { status: "failed", words: Err(error), json });
    }

    pub fn count(&self, status: &str) -> usize {
        self.rows.iter().flatten().filter(|row| row.status == status).count()
    }

    /// Tells it all, and gives the gravest exit code. `stopped` is what cut the work short, or left it undone.
    pub fn finish(self, statuses: &[&str], stopped: Option<Error>) -> Exit {
        let Self { out, rows } = &self;
        let mut errors: Vec<&Error> = Vec::new();
        for row in rows.iter().flatten() {
            match &row.words {
                Ok(words) if rows.len() <= MAX_LINES => out.say(format_args!("{}: {words}", row.status)),
                Ok(_) => {}
                Err(error) if errors.last().is_some_and(|last| last.code == error.code) => {
                    out.note(format_args!("error: {error}"));
                }
                Err(error) => out.error(error),
            }
            errors.extend(row.words.as_ref().err());
        }
        let mut counts: Vec<_> =
            statuses.iter().chain(&["failed"]).map(|status| (*status, self.count(status))).collect();
        counts.push(("not_reached", rows.iter().filter(|row| row.is_none()).count()));
        if rows.len() > 1 {
            let words = counts
                .iter()
                .filter(|(_, n)| *n > 0)
                .map(|(status, n)| format!("{n} {}", status.replace('_', " ")));
            out.say(format_args!("{} in all: {}", rows.len(), words.collect::<Vec<_>>().join(", ")));
        }
        stopped.iter().for_each(|error| out.error(error));
        let gravest = errors.into_iter().chain(&stopped).max_by_key(|error| Exit::from(*error).gravity());
        let mut document = gravest.map_or_else(|| json!({"code": null}), output::error_json);
        counts.into_iter().for_each(|(status, n)| document[status] = n.into());
        let exit = gravest.map_or(Exit::DONE, Exit::from);
        let out = *out;
        document["results"] = self.rows.into_iter().flatten().map(|row| row.json).collect();
        out.json(&document);
        exit
    }
}
