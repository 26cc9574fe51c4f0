//! Steps that have happened and that the log does not have yet. They are sent before the run's next intent,
//! so that a read stands before all that it leads to.
//!
//! Each step is a private file in the user's cache folder, which is removed once the step is sent. A process
//! locks the file while it sends it. The file holds no content, but it holds unsalted digests, from which
//! content can be guessed.

use std::{
    collections::BTreeSet,
    fs::{self, File, TryLockError},
    io::{self, Write as _},
    path::{Path, PathBuf},
    time::Duration,
};

use peaklog_prover::{Json, json::Object};
use serde::{Deserialize, Serialize};

use super::{
    Destination, cache,
    payload::without_content,
    session::{Session, random_name},
};
use crate::{
    Client, Error, ErrorKind, Result,
    recorder::Reads,
    sys::fs::{create_private_dir, create_private_file},
};

/// How often a step that another process is sending is looked at again.
const POLL: Duration = Duration::from_millis(5);

/// Reads, and the events that follow them.
#[derive(Serialize, Deserialize)]
pub(super) struct UnsentStep {
    /// The name of its session.
    run: String,
    reads: Reads,
    /// With digests in place of content.
    events: Vec<Json>,
}

impl UnsentStep {
    pub fn new(session: &Session, reads: &Reads, events: &[Object]) -> Self {
        let events = events.iter().map(|event| Json::Object(without_content(event))).collect();
        Self { run: session.name().into(), reads: reads.clone(), events }
    }

    /// Records the step. What the log can never take is given up, and `warn` is told, since it would block the
    /// agent for ever. The reads go by themselves, so that they are not lost with a refused event.
    pub async fn send(&self, client: &Client, session: &Session, warn: &dyn Fn(&Error)) -> Result<()> {
        let events: Vec<Object> = self.events.iter().filter_map(Json::as_object).cloned().collect();
        for (reads, events) in [(self.reads.clone(), Vec::new()), (Reads::default(), events)] {
            match session.record(client, reads, events).await {
                Ok(()) => {}
                Err(error) if is_final(&error) => warn(&error.within("peaklog gave up on an earlier step")),
                Err(error) => return Err(error.within("an earlier step is not recorded yet")),
            }
        }
        Ok(())
    }
}

/// Gives an `id` to each event that has none. The log may store a step and fail only to reply, and then the id
/// keeps it from being stored again.
pub(super) fn give_ids(events: &mut [Object]) -> Result<()> {
    for event in events.iter_mut().filter(|event| event.get("id").is_none()) {
        event.insert("id", random_name("step-")?.as_str());
    }
    Ok(())
}

/// Whether the step is malformed or too large, or its run has ended. A token that is refused can be replaced.
fn is_final(error: &Error) -> bool {
    matches!(error.kind, ErrorKind::Usage | ErrorKind::TooLarge | ErrorKind::Conflict)
}

/// The steps that wait for one log.
pub(super) struct Backlog {
    folder: PathBuf,
}

/// A step's file, which this process has locked. If it is dropped, the step stays in the backlog.
#[derive(Debug)]
pub(super) struct StepFile {
    path: PathBuf,
    file: File,
}

/// What to do about a step that another process is sending.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IfBusy {
    Wait,
    Skip,
}

impl Backlog {
    /// There is none without a home folder.
    pub fn of(log: &Destination) -> Option<Self> {
        Some(Self { folder: cache::folder("unsent").ok()?.join(log.key()) })
    }

    /// Adds a step, if the folder can be written.
    pub fn keep(&self, step: &UnsentStep) -> Option<StepFile> {
        if !self.folder.is_dir() {
            create_private_dir(&self.folder).ok()?;
        }
        let text = serde_json::to_vec(step).ok()?;
        // The time in the name keeps a run's files in order.
        let now = jiff::Timestamp::now().as_nanosecond();
        let path = self.folder.join(format!("{}-{now}-{}.json", cache::key(&step.run), std::process::id()));
        // It gets its name only once it is whole and locked.
        let unfinished = path.with_extension("tmp");
        let mut file = create_private_file(&unfinished).ok()?;
        let written =
            file.lock().and_then(|()| file.write_all(&text)).and_then(|()| fs::rename(&unfinished, &path));
        if written.is_err() {
            let _ = fs::remove_file(&unfinished);
            return None;
        }
        Some(StepFile { path, file })
    }

    /// Records the steps of one session, the oldest first. It stops at the first that has to wait longer.
    pub async fn send(
        &self,
        client: &Client,
        session: &Session,
        if_busy: IfBusy,
        warn: &dyn Fn(&Error),
    ) -> Result<()> {
        let prefix = cache::key(session.name());
        let is_of_session =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix));
        for path in self.files().into_iter().filter(is_of_session) {
            let file = StepFile::take(&path, if_busy).await.map_err(|error| Error::io(&path, &error))?;
            let Some(file) = file else { continue };
            match file.read().map_err(|error| Error::io(&path, &error))? {
                Some(step) => step.send(client, session, warn).await?,
                None => warn(
                    &ErrorKind::Usage
                        .error("bad_step", "peaklog gave up on an earlier step: its file is damaged"),
                ),
            }
            file.remove();
        }
        Ok(())
    }

    /// The sessions with a step that nobody is sending.
    pub async fn waiting_runs(&self) -> BTreeSet<String> {
        let mut runs = BTreeSet::new();
        for path in self.files() {
            if let Ok(Some(file)) = StepFile::take(&path, IfBusy::Skip).await
                && let Ok(Some(step)) = file.read()
            {
                runs.insert(step.run);
            }
        }
        runs
    }

    fn files(&self) -> Vec<PathBuf> {
        let mut files = cache::files_in(&self.folder);
        files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
        files
    }
}

impl StepFile {
    /// Locks the file, unless it is skipped or another process has sent it by then.
    async fn take(path: &Path, if_busy: IfBusy) -> io::Result<Option<Self>> {
        let file = match File::options().read(true).write(true).open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(path.exists().then(|| Self { path: path.into(), file })),
                Err(TryLockError::WouldBlock) if if_busy == IfBusy::Skip => return Ok(None),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(POLL).await,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    /// Its step, or `None` if it is damaged, as it can be after a power cut.
    fn read(&self) -> io::Result<Option<UnsentStep>> {
        let mut text = Vec::new();
        io::copy(&mut &self.file, &mut text)?;
        Ok(serde_json::from_slice(&text).ok())
    }

    /// Takes the step out of the backlog, and only then unlocks it.
    pub fn remove(self) {
        let _ = fs::remove_file(&self.path);
    }
}
