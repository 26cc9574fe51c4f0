//! Answering questions about runs from evidence, with the log's keeper gone.
//!
//! ```text
//! run files, a pack or an archive ─► verify ─► order ─► a scratch log ─► the usual routes ─► amend
//! ```
//!
//! Provenance has one implementation, which reads a store. So the verified events are *replayed*, byte for byte,
//! into a log in a temporary folder, and that log is asked. Its keys and capsules are its own and mean nothing.
//! Whatever an answer says of anchors, tokens and the store is therefore amended from the evidence.

mod amend;
mod order;
mod runs;
mod verify;

use std::{collections::HashMap, path::PathBuf};

use tempfile::TempDir;

use self::{order::Step, verify::Verified};
use crate::{
    Cause, Client, Error, Log, NewLog, Result,
    agents::{self, Explained, Repository},
    audit::{Inquiry, spool::spool_failed},
    recorder::{Influence, NotChecked, replayer::Replayer},
    store::Db,
};

/// Where runs are read from.
#[derive(Clone, Debug)]
pub enum Evidence {
    /// Run files of one log, and folders that hold some.
    RunFiles(Vec<PathBuf>),
    /// The folder of a pack.
    Pack(PathBuf),
    /// An archive: a folder, or `s3://BUCKET/PREFIX`.
    Archive(String),
}

/// Verified runs, ready for questions.
pub struct Replay {
    client: Client,
    /// What dates each run's events.
    dates: HashMap<String, runs::Dates>,
    /// What the evidence leaves open about its own events.
    doubts: Vec<NotChecked>,
    /// What it leaves out, which matters to a question that spans runs.
    omissions: Vec<NotChecked>,
    /// It is removed after the client, which has the store open, is dropped.
    _folder: TempDir,
}

impl Replay {
    /// Verifies `evidence` under the pins and chains of `inquiry`, and takes in all its runs. Evidence that is
    /// wrong, or a pack or an archive that lacks a run, is an error.
    pub async fn of_all(evidence: &Evidence, inquiry: &Inquiry<'_>) -> Result<Self> {
        Self::load(verify::verify(evidence, inquiry, None).await?).await
    }

    /// As [`Replay::of_all`], for questions about one run.
    pub async fn of_run(evidence: &Evidence, inquiry: &Inquiry<'_>, run: &str) -> Result<Self> {
        let mut verified = verify::verify(evidence, inquiry, Some(run)).await?;
        verified.runs.keep_only(run)?;
        Self::load(verified).await
    }

    async fn load(verified: Verified) -> Result<Self> {
        let doubts = amend::doubts(&verified);
        let omissions = amend::omissions(&verified);
        let folder = tempfile::tempdir().map_err(spool_failed)?;
        let log = Log::create(folder.path().join("log"), &NewLog::default()).await?;
        let keyring = log.keyring.clone();
        let replay = move |db: &Db| {
            let (runs, mut texts) = verified.runs.into_parts()?;
            let mut replayer = Replayer::new(db, &keyring);
            order::walk(&runs, |run, step| match step {
                Step::Event(event) => replayer.event(texts.read(event)?, event.leaf),
                Step::Capsule => replayer.cover(&run.capsule.run),
                Step::LastCapsule => replayer.finish(&run.capsule),
            })?;
            Ok(runs.into_iter().map(|run| (run.capsule.run, run.dates)).collect())
        };
        let dates = log.store.write(replay).await?;
        Ok(Self { client: Client::local(log), dates, doubts, omissions, _folder: folder })
    }

    /// For [`Client::run`] and [`Client::events`]. Receipts and files from it would be the scratch log's.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// What the evidence leaves open about one run. `has_claims` says whether a link of it is only a claim.
    pub fn not_checked(&self, has_claims: bool) -> Vec<NotChecked> {
        self.doubts.iter().cloned().chain(has_claims.then(amend::tokens)).collect()
    }

    /// As [`agents::explain`].
    pub async fn explain(&self, repository: Option<&Repository>, commit: &str) -> Result<Explained> {
        let unknown = |error: Error| match error.cause() {
            Some(Cause::NoCommit) => error.within("in these files").hint("a run that is not here may have"),
            _ => error,
        };
        let mut explained = agents::explain(&self.client, repository, commit).await.map_err(unknown)?;
        for record in &mut explained.explanation.records {
            self.amend_record(record);
        }
        Ok(explained)
    }

    /// As [`agents::influenced`].
    pub async fn influenced(&self, read: &str, transitive: bool, everywhere: bool) -> Result<Influence> {
        let mut influence = agents::influenced(&self.client, read, transitive, everywhere).await?;
        self.amend_influence(&mut influence);
        Ok(influence)
    }
}
