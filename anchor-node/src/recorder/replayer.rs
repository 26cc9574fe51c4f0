//! Putting the events of another log's runs into a scratch log, exactly as they are, so that it can be asked
//! about them.

use std::collections::HashMap;

use jiff::Timestamp;
use peaklog_prover::{Capsule, Event, Hash};

use super::{Read, event_index::index_keys, writer::RunWriter};
use crate::{
    Error, Result,
    log::keyring::Keyring,
    store::{
        Db,
        runs::{KeyedEvent, Opener, Run, StoredEvent},
    },
};

/// Takes verified events and capsules, in the order in which the scratch log is to hold them.
pub(crate) struct Replayer<'a> {
    db: &'a Db,
    keyring: &'a Keyring,
    runs: HashMap<String, Run>,
}

/// A time that an event or a capsule claims. One that cannot be read is only shown, so any will do.
fn claimed_time(text: &str) -> Timestamp {
    text.parse().unwrap_or(Timestamp::UNIX_EPOCH)
}

impl<'a> Replayer<'a> {
    pub fn new(db: &'a Db, keyring: &'a Keyring) -> Self {
        Self { db, keyring, runs: HashMap::new() }
    }

    /// Appends the next event of a run, given as canonical JSON, and indexes it.
    pub fn event(&mut self, text: String, leaf: Hash) -> Result<()> {
        let event = Event::parse(&text)?;
        let name = event.run();
        let seq = event.seq();
        let body = event.body();
        if seq == 0 {
            let opened = claimed_time(event.recorded());
            let run = self.db.add_run(name, name, event.prev(), &Opener::of(body), opened)?;
            self.runs.insert(name.into(), run);
        }
        let run = self.runs.get_mut(name).ok_or_else(no_opening)?;
        let stored = StoredEvent { seq, leaf, text, salts: None };
        self.db.add_events(run.id, run.id, &[KeyedEvent { event: stored, retry_key: None }])?;
        for (role, key) in index_keys(event.kind(), body) {
            self.db.index_event(run.id, seq, role, &key)?;
        }
        if event.kind() == "read_manifest" {
            for read in Read::listed_in(body, "reads") {
                self.db.add_listed_read(run.id, &read.into_row()?)?;
            }
        }
        run.count = seq + 1;
        run.head = leaf;
        Ok(())
    }

    /// Logs an `open` capsule over a run's events so far, under the scratch log's key.
    pub fn cover(&mut self, name: &str) -> Result<()> {
        let run = self.runs.remove(name).ok_or_else(no_opening)?;
        let run = self.log_capsule(run, None)?;
        self.runs.insert(name.into(), run);
        Ok(())
    }

    /// Logs a run's last capsule, which says what `original` says.
    pub fn finish(&mut self, original: &Capsule) -> Result<()> {
        let mut run = self.runs.remove(&original.run).ok_or_else(no_opening)?;
        run.state = original.state;
        run.reason.clone_from(&original.reason);
        run.touched = claimed_time(&original.time);
        self.log_capsule(run, original.ended_by.as_deref()).map(drop)
    }

    fn log_capsule(&self, run: Run, ended_by: Option<&str>) -> Result<Run> {
        let mut writer = RunWriter::resume(self.db, self.keyring, run)?;
        writer.log_capsule(ended_by)?;
        writer.save()
    }
}

fn no_opening() -> Error {
    Error::damaged("a run does not start with its first event")
}
