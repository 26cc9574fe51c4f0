//! Calls for recording runs and asking about them.

use std::io::Write;

use peaklog_prover::{Event, Receipt};
use serde::Serialize;

use super::{Client, Transport, with_query};
use crate::{
    Result,
    api::runs::{Disclosure, Ending, EventPage, ExplainQuery, FromSeq, InfluencedQuery, Opened, RunPage},
    log::tokens::LOCAL,
    recorder::{
        Batch, Ended, Explanation, Influence, NewStep, Reads, Recorded, RepositoryId, RunDetail, RunFilter,
        RunSummary, Sender, Target, check_run_id,
    },
    sys::permit::{SMALL_BYTES, WorkPermit},
};

/// The path of one of a run's routes. An id that passes the check needs no escaping.
fn run_path(run: &str, rest: &str) -> Result<String> {
    Ok(format!("/v1/runs/{}{rest}", check_run_id(run)?))
}

impl Client {
    /// Opens a run and returns its id. `body` is that of its `run_open`, but for `id`, which is the run's
    /// own if it is given. The run is this client's token's: `writers` lists the others that may record in it.
    pub async fn open_run(&self, body: &impl Serialize) -> Result<String> {
        Ok(self.post::<Opened>("/v1/runs", body).await?.run)
    }

    /// Records events, given as JSON Lines, an array or one object: all of them durably, or none. Without
    /// a run they go to the run of this day.
    pub async fn record(&self, run: Option<&str>, events: impl Into<Vec<u8>>) -> Result<Recorded> {
        let events = events.into();
        // An agent records one small event at a time, so this spares each the router's cost.
        if let (Transport::Folder { log, .. }, Some(run), ..SMALL_BYTES) = (&self.0, run, events.len()) {
            let target = Target::run(check_run_id(run)?.into(), Sender::local());
            let steps = NewStep::events(LOCAL, &events)?;
            return log.record(target, steps, WorkPermit::acquire(events.len()).await).await;
        }
        let path = match run {
            Some(run) => run_path(run, "/events")?,
            None => "/v1/events".into(),
        };
        self.post_bytes(&path, events).await
    }

    /// Records a batch in the series of this name.
    pub async fn record_series(&self, name: &str, batch: &Batch) -> Result<Recorded> {
        self.post(&format!("/v1/series/{}", check_run_id(name)?), batch).await
    }

    /// Adds reads to a run's manifest.
    pub async fn record_reads(&self, run: &str, reads: &Reads) -> Result<Recorded> {
        self.post(&run_path(run, "/reads")?, reads).await
    }

    /// Ends a run as it should end. Only its opener and the log's folder may.
    pub async fn seal(&self, run: &str, reason: Option<&str>) -> Result<Ended> {
        self.post(&run_path(run, "/seal")?, &Ending { reason: reason.map(Into::into) }).await
    }

    /// Gives a run up. Only its opener and the log's folder may.
    pub async fn abandon(&self, run: &str, reason: Option<&str>) -> Result<Ended> {
        self.post(&run_path(run, "/abandon")?, &Ending { reason: reason.map(Into::into) }).await
    }

    /// One page of runs. It is empty after the last.
    pub async fn runs(&self, filter: &RunFilter) -> Result<Vec<RunSummary>> {
        Ok(self.get::<RunPage>(&with_query("/v1/runs", filter)?).await?.runs)
    }

    /// Where a run stands.
    pub async fn run(&self, run: &str) -> Result<RunDetail> {
        self.get(&run_path(run, "")?).await
    }

    /// One page of a run's events, from `seq` on, as the store has them. It is empty after the last.
    pub async fn events(&self, run: &str, seq: u64) -> Result<Vec<Event>> {
        let path = with_query(&run_path(run, "/events")?, &FromSeq { from: Some(seq) })?;
        Ok(self.get::<EventPage>(&path).await?.events)
    }

    /// A receipt for one event, which reveals no other. With `disclose` it has that event's salts, unless
    /// they were forgotten.
    pub async fn event_receipt(&self, run: &str, seq: u64, disclose: bool) -> Result<Receipt> {
        let path = run_path(run, &format!("/events/{seq}/receipt"))?;
        self.get(&with_query(&path, &Disclosure { disclose })?).await
    }

    /// Writes a run file. An open run first gets a capsule that covers it.
    pub async fn export_run(
        &self,
        run: &str,
        disclose: bool,
        file: &mut (impl Write + ?Sized),
    ) -> Result<()> {
        self.download(&with_query(&run_path(run, "/file")?, &Disclosure { disclose })?, file).await
    }

    /// What stood behind the commit with this name or unique prefix or, failing that, this patch id.
    pub async fn explain(&self, commit: &str, patch_id: Option<&str>) -> Result<Explanation> {
        self.explain_in(commit, patch_id, None).await
    }

    /// As [`Client::explain`], but the patch id finds no commit of another repository than this one.
    pub(crate) async fn explain_in(
        &self,
        commit: &str,
        patch_id: Option<&str>,
        repository: Option<&RepositoryId>,
    ) -> Result<Explanation> {
        let RepositoryId { root, remote } = repository.cloned().unwrap_or_default();
        let query = ExplainQuery {
            commit: commit.into(),
            patch_id: patch_id.map(Into::into),
            root,
            remote,
            detail: true,
        };
        self.get(&with_query("/v1/explain", &query)?).await
    }

    /// What was committed after reading this path, URL or digest. With `transitive`, also onward through
    /// what was written.
    pub async fn influenced(&self, read: &str, transitive: bool) -> Result<Influence> {
        self.influenced_in(read, transitive, None).await
    }

    /// As [`Client::influenced`], but a path finds no read in another repository than this one.
    pub(crate) async fn influenced_in(
        &self,
        read: &str,
        transitive: bool,
        repository: Option<&RepositoryId>,
    ) -> Result<Influence> {
        let RepositoryId { root, remote } = repository.cloned().unwrap_or_default();
        let query = InfluencedQuery { read: read.into(), transitive, root, remote, detail: true };
        self.get(&with_query("/v1/influenced", &query)?).await
    }
}
