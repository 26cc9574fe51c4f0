//! `peaklog export --format`, which delivers events to a file or a collector.
//!
//! The cursor is saved only after delivery. So a failure can repeat events, but cannot lose any.

use std::path::{Path, PathBuf};

use peaklog_node::{
    Client, Error, ErrorKind, Result,
    evidence::is_dash,
    telemetry::{Collector, Page, Rejected, Selection},
};
use peaklog_prover::Json;
use serde_json::json;

use crate::{
    args::files,
    output::{
        Exit, Output, bars, count,
        escape::json_text,
        file::{self, Sink},
    },
};

/// A cursor file is far smaller than this.
const MAX_CURSOR_FILE_BYTES: usize = 1 << 10;

/// An export that is under way.
pub struct Feed {
    out: Output,
    client: Client,
    selection: Selection,
    cursor_file: Option<PathBuf>,
    /// How many events have been fetched.
    events: u64,
    /// Whether there is another page to fetch.
    more: bool,
}

/// Reads a saved cursor. A file that is missing or empty means that the export starts from the beginning.
fn read_cursor(path: &Path) -> Result<Option<String>> {
    let not_a_cursor =
        || ErrorKind::Usage.error("bad_cursor", format!("{} is not a cursor file", path.display()));
    if is_dash(path) {
        return Err(not_a_cursor());
    }
    if !path.try_exists().map_err(|error| Error::io(path, &error))? {
        return Ok(None);
    }
    let bytes = match files::read(path, MAX_CURSOR_FILE_BYTES) {
        Err(error) if error.kind == ErrorKind::TooLarge => return Err(not_a_cursor()),
        read => read?,
    };
    if bytes.trim_ascii().is_empty() {
        return Ok(None);
    }
    let saved = Json::parse(&bytes).map_err(|_| not_a_cursor())?;
    let cursor = saved.text("cursor").ok_or_else(not_a_cursor)?;
    Ok(Some(cursor.into()))
}

impl Feed {
    /// Starts an export, from the position in `cursor_file` if there is one.
    pub fn resume(
        out: Output,
        client: Client,
        mut selection: Selection,
        cursor_file: Option<PathBuf>,
    ) -> Result<Self> {
        if let Some(path) = &cursor_file {
            selection.cursor = read_cursor(path)?;
            // This fails now, and not after delivery, if the cursor could not be saved.
            Sink::create(out, path, true)?;
        }
        Ok(Self { out, client, selection, cursor_file, events: 0, more: true })
    }

    async fn next_page(&mut self) -> Result<Option<Page>> {
        if !self.more {
            return Ok(None);
        }
        let page = self.client.export_page(&self.selection).await;
        let page = page.map_err(|error| self.name_cursor_file(error))?;
        self.selection.cursor = page.cursor.clone();
        self.more = page.more;
        self.events += page.events;
        Ok(Some(page))
    }

    /// Names the cursor file in an error about the cursor. The rest of the selection was checked before it
    /// was sent, so the cursor is the only part that the log can find malformed or conflicting.
    fn name_cursor_file(&self, error: Error) -> Error {
        let is_about_cursor =
            self.selection.cursor.is_some() && matches!(error.kind, ErrorKind::Usage | ErrorKind::Conflict);
        match &self.cursor_file {
            Some(path) if is_about_cursor => error.within(path.display()),
            _ => error,
        }
    }

    fn save_cursor(&self) -> Result<()> {
        let Some((path, cursor)) = self.cursor_file.as_ref().zip(self.selection.cursor.as_ref()) else {
            return Ok(());
        };
        file::write(self.out, path, true, format!("{}\n", json!({"cursor": cursor})).as_bytes())
    }

    /// Writes the records to a file or stdout, one on each line.
    pub async fn write(mut self, path: &Path, force: bool) -> Result<Exit> {
        let mut sink = Sink::create(self.out, path, force)?;
        let progress = (!is_dash(path)).then(|| bars::spinner("exporting"));
        while let Some(page) = self.next_page().await? {
            for record in &page.records {
                let line = json_text(record) + "\n";
                sink.put(line.as_bytes())?;
            }
        }
        sink.finish()?;
        self.save_cursor()?;
        drop(progress);
        let events = self.events;
        let cursor = &self.selection.cursor;
        self.out.json(&json!({"path": path.to_string_lossy(), "events": events, "cursor": cursor}));
        if !is_dash(path) {
            self.out.say(format_args!("wrote {} to {}", count(events, "event"), path.display()));
        }
        Ok(Exit::DONE)
    }

    /// Sends the spans to a collector. The cursor moves past spans that the collector rejects, because OTLP
    /// forbids sending those again.
    pub async fn send(mut self, collector: &Collector) -> Result<Exit> {
        let mut rejected = Rejected::default();
        let progress = bars::spinner("sending");
        while let Some(page) = self.next_page().await? {
            let refused = collector.send(&page).await?;
            if let Some(reason) = &refused.reason {
                let spans = count(refused.spans, "span");
                progress.suspend(|| self.out.warn(format_args!("the collector rejected {spans}: {reason}")));
            }
            rejected.merge(refused);
            self.save_cursor()?;
        }
        drop(progress);
        let events = self.events;
        let cursor = &self.selection.cursor;
        self.out.json(&json!({"events": events, "rejected": rejected, "cursor": cursor}));
        self.out.say(format_args!("sent {} to the collector", count(events, "event")));
        Ok(if rejected.spans == 0 { Exit::DONE } else { Exit::UNCHECKED })
    }
}
