//! Events for another system. The cursor moves only after delivery, so a failure repeats events and loses none.

use std::path::{Path, PathBuf};

use peaklog_node::{
    Client, Error, ErrorKind, Result,
    telemetry::{Collector, Page, Rejected, Selection},
};
use peaklog_prover::Json;
use serde_json::json;

use crate::{
    exit::Exit,
    file::{self, Sink},
    output::{self, Output, count},
};

pub struct Feed {
    out: Output,
    client: Client,
    selection: Selection,
    cursor_file: Option<PathBuf>,
    events: u64,
    more: bool,
}

fn read_cursor(path: &Path) -> Result<Option<String>> {
    let not_one = || ErrorKind::Usage.error("bad_cursor", format!("{} is not a cursor file", path.display()));
    if file::is_dash(path) {
        return Err(not_one());
    }
    if !path.try_exists().map_err(|error| Error::io(path, &error))? {
        return Ok(None);
    }
    let bytes = file::read(path, 1 << 10)
        .map_err(|error| if error.code == "too_large" { not_one() } else { error })?;
    if bytes.trim_ascii().is_empty() {
        return Ok(None);
    }
    Ok(Some(Json::parse(&bytes).map_err(|_| not_one())?.text("cursor").ok_or_else(not_one)?.into()))
}

impl Feed {
    pub fn resume(
        out: Output,
        client: Client,
        mut selection: Selection,
        cursor_file: Option<PathBuf>,
    ) -> Result<Self> {
        if let Some(path) = &cursor_file {
            selection.cursor = read_cursor(path)?;
            // Better to learn now than after delivery that it cannot be saved.
            Sink::create(out, path, true)?;
        }
        Ok(Self { out, client, selection, cursor_file, events: 0, more: true })
    }

    async fn next_page(&mut self) -> Result<Option<Page>> {
        if !self.more {
            return Ok(None);
        }
        let page =
            self.client.export_page(&self.selection).await.map_err(|error| match &self.cursor_file {
                Some(path) if error.code == "bad_cursor" => error.within(path.display()),
                _ => error,
            })?;
        (self.selection.cursor, self.more) = (page.cursor.clone(), page.more);
        self.events += page.events;
        Ok(Some(page))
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
        let progress = (!file::is_dash(path)).then(|| output::spinner("exporting"));
        while let Some(page) = self.next_page().await? {
            page.records
                .iter()
                .try_for_each(|record| sink.put((output::json_text(record) + "\n").as_bytes()))?;
        }
        sink.finish()?;
        self.save_cursor()?;
        drop(progress);
        let (events, cursor) = (self.events, &self.selection.cursor);
        self.out.json(&json!({"path": path.to_string_lossy(), "events": events, "cursor": cursor}));
        if !file::is_dash(path) {
            self.out.say(format_args!("wrote {} to {}", count(events, "event"), path.display()));
        }
        Ok(Exit::DONE)
    }

    /// Sends the spans to a collector. The cursor passes any that it refuses for good, as OTLP requires.
    pub async fn send(mut self, collector: &Collector) -> Result<Exit> {
        let mut rejected = Rejected::default();
        let progress = output::spinner("sending");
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
        let (events, cursor) = (self.events, &self.selection.cursor);
        self.out.json(&json!({"events": events, "rejected": rejected, "cursor": cursor}));
        self.out.say(format_args!("sent {} to the collector", count(events, "event")));
        Ok(if rejected.spans == 0 { Exit::DONE } else { Exit::UNCHECKED })
    }
}
