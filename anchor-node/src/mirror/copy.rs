//! A second node, which holds only what it has checked. Its folder is a log's, without keys:
//!
//! ```text
//! the store       entries, proven anchors, the last checkpoint, and the mirror's own tokens
//! alarm.json      the evidence, once the first node has forked or shrunk
//! ```

use std::{
    collections::BTreeMap,
    fs::{self, File, TryLockError},
    io::{self, Seek},
    net::{Ipv4Addr, SocketAddr, SocketAddrV4},
    path::{Path, PathBuf},
    sync::Arc,
};

use axum::{Json, Router, extract::Request, http::StatusCode, response::IntoResponse, routing::get};
use jiff::Timestamp;
use peaklog_prover::{
    Code, Hash, LogLine,
    verify::{AuditReport, Dating, Trust},
};
use serde_json::json;
use tokio::{net::TcpListener, sync::watch};
use tower::ServiceExt;

use super::{
    AlarmFile, Follower,
    follow::{AnchorChanges, Step, failure},
    state::{Key, KnownAnchor, key_of},
};
use crate::{
    Cause, Client, Error, ErrorKind, Log, Result, api,
    audit::spool::{lines, spool_failed},
    chain::Observer,
    store::{Db, NewEntry, Record, Store},
    sys::fs::{WriteOptions, create_private_dir},
};

/// How many entries are appended at once.
const BATCH: usize = 8192;

/// Copies a log into a folder, step by step.
pub struct Mirror {
    dir: PathBuf,
    follower: Follower,
    /// `None` until the first step has stored something.
    copy: Option<Log>,
    served: Arc<watch::Sender<Served>>,
    _lock: File,
}

/// What the mirror's HTTP server needs to know.
#[derive(Clone, Default)]
struct Served {
    router: Option<Router>,
    size: u64,
    /// When a step last passed.
    checked: Option<Timestamp>,
    trouble: Option<Error>,
}

impl Mirror {
    /// Loopback, one port above a node's.
    pub const DEFAULT_ADDRESS: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 7326));
    /// The name of the evidence in the folder. While it is there, nothing is copied.
    const ALARM_FILE: &str = "alarm.json";

    /// Opens or starts a mirror of `node` in `dir`, and audits what is there already.
    pub async fn open(dir: &Path, node: Client, trust: Trust) -> Result<Self> {
        let mut copy = Store::exists_in(dir).then(|| Log::open(dir)).transpose()?;
        if let Some(log) = &copy {
            let (is_mirror, size) = log.store.read(|db| Ok((db.is_mirror()?, db.size()?))).await?;
            if !is_mirror && (size > 1 || dir.join("keys").exists()) {
                let error =
                    ErrorKind::Usage.error("log_exists", format!("{} holds a log of its own", dir.display()));
                return Err(error.hint("give the mirror a new folder"));
            }
            // A kill in the first step leaves the genesis alone.
            copy = copy.filter(|_| is_mirror);
        }
        create_private_dir(dir)?;
        let _lock = lock(dir)?;
        let mut follower = Follower::new(node, trust);
        let mut served = Served::default();
        if let Some(copy) = &copy {
            follower
                .resume(copy)
                .await
                .map_err(|error| error.within(format_args!("the copy in {}", dir.display())))?;
            served.router = Some(api::router(copy.clone()));
            served.size = copy.head().await?.size;
        }
        let mirror =
            Self { dir: dir.into(), follower, copy, served: watch::Sender::new(served).into(), _lock };
        mirror.served.send_modify(|served| served.trouble = mirror.expect_no_alarm().err());
        Ok(mirror)
    }

    /// Follows one of the log's hubs too, as [`Follower::add_hub`] does. Nothing of the hub is stored.
    pub fn add_hub(&mut self, hub: Client) {
        self.follower.add_hub(hub);
    }

    /// Checks what is new as [`Follower::step`] does, and only then stores it, whole or not at all.
    pub async fn step(&mut self, chains: Option<&Observer>) -> Result<AuditReport> {
        let outcome = self.try_step(chains).await;
        self.served.send_modify(|served| {
            served.trouble = outcome.as_ref().err().cloned();
            if let Ok(report) = &outcome {
                if report.report.code == Some(Code::LogIncomplete) {
                    served.trouble = Some(failure(Code::LogIncomplete, &report.report.message));
                }
                served.size = report.size.unwrap_or_default();
                served.checked = Some(Timestamp::now());
                served.router = served.router.take().or_else(|| self.copy.clone().map(api::router));
            }
        });
        outcome
    }

    /// Serves the copy with a node's routes until `stop`. Its health is red while the log is in doubt.
    pub fn serve<S: Future<Output = ()>>(
        &self,
        listener: TcpListener,
        stop: S,
    ) -> impl Future<Output = ()> + use<S> {
        let state = self.served.clone();
        let copy = self.served.clone();
        let forward = async move |request: Request| {
            let router = copy.borrow().router.clone();
            match router {
                Some(router) => router.oneshot(request).await.into_response(),
                None => ErrorKind::Unavailable
                    .error("no_copy", "the mirror has copied nothing yet")
                    .into_response(),
            }
        };
        let router =
            Router::new().route("/v1/health", get(async move || state.borrow().health())).fallback(forward);
        api::server::serve(listener, router, stop)
    }

    async fn try_step(&mut self, chains: Option<&Observer>) -> Result<AuditReport> {
        self.expect_no_alarm()?;
        let checked = self.follower.check(chains, self.copy.as_ref()).await;
        if let Some(alarm) = self.follower.alarm() {
            let path = self.dir.join(Self::ALARM_FILE);
            let saved = WriteOptions::default().replace(true).write(&path, alarm.to_file().as_bytes());
            saved.map_err(|error| {
                alarm.finding().hint(format!("cannot keep the evidence: {}", Error::io(&path, &error)))
            })?;
            self.expect_no_alarm()?;
        }
        let Step { state, report, file, changes: AnchorChanges { late, withdrawn } } = checked?;
        if file.is_some() || !late.is_empty() || !withdrawn.is_empty() {
            let copy = match self.copy.clone() {
                Some(copy) => copy,
                None if Store::exists_in(&self.dir) => Log::open(&self.dir)?,
                None => Log::create_store(&self.dir, &state.statements[0]).await?,
            };
            let checkpoint = state.checkpoint.clone();
            let proven = state.anchors.clone();
            let origin = copy.origin();
            if origin != checkpoint.origin {
                return Err(
                    ErrorKind::Usage.error("other_log", format!("this is a mirror of the log {origin}"))
                );
            }
            let store = move |db: &Db| {
                db.set_mirrored_checkpoint(&checkpoint)?;
                for dating in &withdrawn {
                    match dating {
                        Dating::Direct(anchor) => db.withdraw_final_anchor(anchor, origin)?,
                        Dating::Via(via) => db.withdraw_final_via(via, origin)?,
                    }
                }
                let keep = |anchor| keep_if_proven(db, origin, &proven, anchor);
                file.map_or(Ok(()), |file| append(db, file, checkpoint.size, keep))?;
                late.into_iter().try_for_each(keep)
            };
            // The commit point. A crash before it leaves the step to be checked again.
            copy.store.write(store).await?;
            self.copy = Some(copy);
        }
        self.follower.advance(state);
        Ok(report)
    }

    /// Fails with the alarm's finding if the folder holds one.
    fn expect_no_alarm(&self) -> Result<()> {
        let path = self.dir.join(Self::ALARM_FILE);
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(error) => Err(Error::io(&path, &error)),
            Ok(file) => {
                let finding =
                    AlarmFile::parse(&file).map_err(|error| error.within(path.display()))?.finding();
                Err(finding.hint(format!(
                    "anyone can check {} with peaklog audit --alarm; nothing is copied until it is moved away",
                    path.display()
                )))
            }
        }
    }
}

impl Served {
    /// A node or an RPC that is down is no reason to doubt the copy.
    fn health(&self) -> impl IntoResponse + use<> {
        let trouble = self.trouble.as_ref();
        let alarm =
            trouble.filter(|error| error.kind != ErrorKind::Unavailable || error.is(Cause::StaleCheckpoint));
        let health = json!({
            "healthy": alarm.is_none(),
            "alarms": Vec::from_iter(alarm.map(|error| &error.code)),
            "behind": trouble.filter(|_| alarm.is_none()).map(|error| &error.code),
            "size": self.size,
            "checked_at": self.checked.map(Timestamp::as_second),
        });
        (if alarm.is_none() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(health))
    }
}

fn lock(dir: &Path) -> Result<File> {
    let path = dir.join("mirror.lock");
    let file = File::create(&path).map_err(|error| Error::io(&path, &error))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(Error::io(&path, &error)),
        Err(TryLockError::WouldBlock) => Err(ErrorKind::Conflict
            .error("mirror_busy", format!("another mirror is running in {}", dir.display()))),
    }
}

/// Appends the entries of a checked log file, which ends at `size`, and gives its anchors to `keep`.
fn append(db: &Db, mut file: File, size: u64, keep: impl Fn(Dating) -> Result<()>) -> Result<()> {
    file.rewind().map_err(spool_failed)?;
    let (genesis, _) = db.entry(0)?;
    let mut batch = Vec::new();
    for line in lines(file) {
        let line = line?;
        if let Some(dating) = Dating::on_line(&line) {
            keep(dating)?;
        }
        // The store was made with its genesis.
        let entry = line.entry().filter(|entry| *entry != genesis);
        let record = match line {
            LogLine::Statement(envelope) => Record::Envelope(envelope),
            LogLine::Capsule(capsule) => Record::Envelope(capsule.envelope().clone()),
            LogLine::Head(head, consistency) => Record::Head(head, consistency),
            _ => Record::Forgotten,
        };
        batch.extend(entry.map(|entry| NewEntry::new(entry, record)));
        if batch.len() == BATCH {
            db.append(&std::mem::take(&mut batch))?;
        }
    }
    if db.append(&batch)? + batch.len() as u64 != size {
        return Err(Error::damaged("the copy changed while the mirror was running"));
    }
    Ok(())
}

/// The chain proved the anchor, but not its evidence: that is kept only if it leads to the anchor too.
fn keep_if_proven(
    db: &Db,
    origin: Hash,
    proven: &BTreeMap<Key, KnownAnchor>,
    mut dating: Dating,
) -> Result<()> {
    if !proven.contains_key(&key_of(&dating, origin)) {
        return Ok(());
    }
    let anchor = dating.anchor();
    let anchored = dating.anchored_origin(origin);
    if anchor.evidence.as_ref().is_some_and(|evidence| evidence.check(anchor, anchored).is_err()) {
        dating = dating.without_evidence();
    }
    match &dating {
        Dating::Direct(anchor) => db.add_final_anchor(anchor, origin),
        Dating::Via(via) => db.add_final_via(via, origin),
    }
}
