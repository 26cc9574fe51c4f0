//! One process's hold on a log, with the threads that serve it.

use std::{
    path::Path,
    process,
    sync::{Arc, OnceLock, PoisonError, RwLock},
};

use peaklog_node::{
    Cause, Client, ErrorKind, Log, NewLog,
    evidence::{FileEvent, LogHandle},
};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use tokio::runtime::{self, Runtime};

use crate::{
    failure::{Result, system, to_python, usage},
    files::FileRequest,
    requests::Request,
    waiting::{in_background, interruptibly},
};

/// The log that a handle has opened. A handle that only verifies opens none.
#[derive(Default)]
pub struct Place(OnceLock<(LogHandle, Option<Log>)>);

impl Place {
    pub async fn open(&self, dir: &Path, create: Option<NewLog>) -> Result<()> {
        let log = match (Log::open_or_attach(dir), create) {
            (Err(error), Some(new)) if error.is(Cause::NoLog) => Log::create(dir, &new).await?,
            (opened, _) => opened?,
        };
        log.write_on_calling_thread();
        self.0.get_or_init(|| (LogHandle::local(log.clone()), Some(log)));
        Ok(())
    }

    pub fn connect(&self, url: &str, token: Option<&str>) -> Result<()> {
        let client = Client::remote(url, token)?;
        self.0.get_or_init(|| (LogHandle::remote(client), None));
        Ok(())
    }

    pub fn log(&self) -> Result<&LogHandle> {
        self.0.get().map(|(log, _)| log).ok_or_else(|| usage("no log is open"))
    }

    pub fn client(&self) -> Result<&Client> {
        self.log().map(LogHandle::client)
    }

    pub fn folder(&self) -> Result<&Log> {
        self.0
            .get()
            .and_then(|(_, folder)| folder.as_ref())
            .ok_or_else(|| usage("this needs the log's folder"))
    }
}

struct Open {
    place: Place,
    /// Dropped last. That waits for any read that still holds the store.
    runtime: Runtime,
}

/// Every call holds the lock for reading, so that closing waits for all of them.
type Shared = Arc<RwLock<Option<Open>>>;

/// It works only in the process that made it.
#[pyclass(frozen)]
pub struct Handle {
    shared: Shared,
    process: u32,
}

#[pymethods]
impl Handle {
    #[new]
    fn new() -> PyResult<Self> {
        let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|error| to_python(system(error)))?;
        let open = Open { place: Place::default(), runtime };
        Ok(Self { shared: Arc::new(RwLock::new(Some(open))), process: process::id() })
    }

    /// Answers a [`Request`] on this thread. `check` is called during a wait, and raises to end it.
    fn ask(&self, py: Python<'_>, request: &str, check: Py<PyAny>) -> PyResult<String> {
        let answer = py.detach(|| {
            let request: Request = parse(request).map_err(to_python)?;
            let open = self.shared.read().unwrap_or_else(PoisonError::into_inner);
            let open = open.as_ref().ok_or_else(|| to_python(closed()))?;
            let _runtime = open.runtime.enter();
            interruptibly(request.answer(&open.place), &check)
        });
        answer?.map_err(to_python)
    }

    /// As [`Handle::ask`], for a [`FileRequest`]. That may block, so it is answered on other threads.
    fn work(
        &self,
        py: Python<'_>,
        request: &str,
        content: Vec<Vec<u8>>,
        check: Py<PyAny>,
    ) -> PyResult<String> {
        let request: FileRequest = parse(request).map_err(to_python)?;
        let shared = self.shared.clone();
        let work = in_background(move |caller| {
            let open = shared.read().unwrap_or_else(PoisonError::into_inner);
            let open = open.as_ref().ok_or_else(closed)?;
            let progress = |event: FileEvent<'_>| caller.on_progress(event);
            open.runtime.block_on(async {
                tokio::select! {
                    answer = Box::pin(request.answer(&open.place, content, &progress)) => answer,
                    () = caller.left() => Err(closed()),
                }
            })
        });
        py.detach(|| interruptibly(work, &check))?.map_err(to_python)
    }

    /// Returns once the store's files are closed and its threads have ended.
    fn close(&self, py: Python<'_>) {
        py.detach(|| *self.shared.write().unwrap_or_else(PoisonError::into_inner) = None);
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // A forked process has none of the threads that closing waits for, so it never closes its copy.
        if self.process != process::id() {
            std::mem::forget(self.shared.clone());
        }
    }
}

fn parse<T: DeserializeOwned>(request: &str) -> Result<T> {
    serde_json::from_str(request).map_err(|error| usage(format!("an argument is wrong: {error}")))
}

fn closed() -> peaklog_node::evidence::Failure {
    ErrorKind::Usage.error("closed", "the log is closed").into()
}
