//! Opening a run, recording in it and ending it. Each is one transaction, stored whole or not at all.

use jiff::Timestamp;
use peaklog_prover::{Hash, Json, RunState, json::Object};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Access, Intake, NewEvent, Read, Reads, RecordError, Sender, Target,
    access::check_writers,
    check_run_id, find_run,
    limits::MAX_REASON_BYTES,
    url::without_secrets,
    writer::{RunWriter, capsule_at},
};
use crate::{
    Error, Log, Result,
    error::Position,
    store::{Db, JobSize, runs::NewRead},
    sys::{permit::WorkPermit, random::Random},
};

/// What a request stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Recorded {
    /// The run.
    pub run: String,
    /// How many of its events were stored.
    pub stored: u64,
    /// How many had been stored before, under the same `id`.
    pub repeated: u64,
    /// The `seq` of each of its events, in order. In a series, a repeated one may be of an earlier run.
    pub seqs: Vec<u64>,
    /// How many of its reads were new to the run.
    pub new_reads: u64,
}

/// How much of an input of any length is stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fed {
    /// The run that took the last batch.
    pub run: String,
    /// How many events were stored.
    pub stored: u64,
    /// How many had been stored before, under the same `id`.
    pub repeated: u64,
    /// The `seq` of the first event.
    pub first_seq: Option<u64>,
    /// The `seq` of the last event.
    pub last_seq: Option<u64>,
    /// Where the last stored event ends, once the input is split into batches.
    #[serde(skip)]
    pub(crate) stored_through: Position,
}

impl Fed {
    /// Counts what one more request stored.
    pub(crate) fn add(&mut self, recorded: Recorded) {
        self.run = recorded.run;
        self.stored += recorded.stored;
        self.repeated += recorded.repeated;
        self.first_seq = self.first_seq.or(recorded.seqs.first().copied());
        self.last_seq = recorded.seqs.last().copied().or(self.last_seq);
    }
}

/// A run's final capsule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Ended {
    /// The run.
    pub run: String,
    /// `sealed` or `abandoned`.
    #[schema(value_type = String)]
    pub state: RunState,
    /// The number of events.
    pub count: u64,
    /// The root over them.
    #[schema(value_type = String)]
    pub root: Hash,
    /// The capsule's position in the log.
    pub index: u64,
}

/// Steps for a *series*: a run that is opened on first use, and carried on by `NAME.2`, `NAME.3` and so on
/// if more comes after it has ended. An `id` counts across the whole series.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Batch {
    /// The body of `run_open`, should a run be opened.
    #[schema(value_type = Option<Object>)]
    pub open: Option<Json>,
    /// Events and reads, in order.
    pub steps: Vec<Step>,
    /// Whether to seal the run after them.
    pub seal: bool,
}

/// One step of a [`Batch`].
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Step {
    /// An object with a `kind`.
    #[schema(value_type = Object)]
    Event(Json),
    /// Reads for the manifest.
    Reads(Reads),
}

/// A step that is ready for the writer.
pub(crate) enum NewStep {
    Event(NewEvent),
    /// The ways of reading that are observed, and the reads.
    Reads(Vec<String>, Vec<NewRead>),
    /// Seals the run, if it is open.
    Seal,
    /// Has the run sealed at this time, if it is open and has no such time yet.
    SealAt(Timestamp),
}

impl NewStep {
    /// The events that `source` sent, as JSON Lines, an array or one object.
    pub fn events(source: &str, text: &[u8]) -> Result<Vec<Self>> {
        Ok(Intake::new(source)?.events(text)?.into_iter().map(Self::Event).collect())
    }

    /// The reads that `source` sent, with no secret in their URLs.
    pub fn reads(source: &str, Reads { mut coverage, reads }: Reads) -> Result<Self> {
        if coverage.is_empty() && !reads.is_empty() {
            coverage.push("explicit".into());
        }
        let mut prepared = Vec::with_capacity(reads.len());
        for (index, read) in reads.into_iter().enumerate() {
            let path = without_secrets(&read.path).into_owned();
            let read = Read { path, source: Some(source.into()), ..read };
            prepared.push(read.prepare().map_err(|error| error.within(format_args!("read {}", index + 1)))?);
        }
        Ok(Self::Reads(coverage, prepared))
    }
}

fn job_size(steps: &[NewStep]) -> JobSize {
    let rows = |step: &NewStep| match step {
        NewStep::Reads(_, reads) => reads.len(),
        _ => 1,
    };
    JobSize::of_rows(steps.iter().map(rows).sum())
}

/// A run that is ready to be opened.
pub(crate) struct NewRun {
    id: String,
    opening: NewEvent,
}

impl NewRun {
    /// `body` is that of its `run_open`, but for `id`, which is the run's if it is given.
    pub fn of(sender: &Sender, mut body: Object) -> Result<Self> {
        let id = match body.remove("id").filter(|id| *id != Json::Null) {
            Some(id) => check_run_id(id.as_str().ok_or(RecordError::RunIdNotText)?)?.to_owned(),
            None => Random::new()?.bytes::<12>().to_string().replacen("0x", "run_", 1),
        };
        check_writers(body.get("writers"))?;
        let opening = Intake::new(&sender.name)?.of_kind("run_open", body)?;
        sender.check_may_open(&id, opening.unplaced()?.body())?;
        Ok(Self { id, opening })
    }
}

impl Log {
    /// Opens a run. Opening it again in the same words is harmless while it is open.
    pub(crate) async fn open_run(
        &self,
        NewRun { id, opening }: NewRun,
        permit: WorkPermit,
    ) -> Result<String> {
        let keyring = self.keyring.clone();
        let open = move |db: &Db| match db.run(&id)? {
            None => RunWriter::open(db, &keyring, &id, &id, opening)?.save().map(|run| run.name),
            Some(run) if run.state == RunState::Open && opening.repeats(&db.event(run.id, 0)?)? => Ok(id),
            Some(run) => Err(RecordError::RunExists { run: id, state: run.state }.into()),
        };
        self.store
            .write(move |db| {
                let _permit = permit;
                open(db)
            })
            .await
    }

    /// Stores `steps` in their run. The permit is held until the work is done.
    pub(crate) async fn record(
        &self,
        target: Target,
        steps: Vec<NewStep>,
        permit: WorkPermit,
    ) -> Result<Recorded> {
        let keyring = self.keyring.clone();
        let need = self.store.is_shared().then(|| target.need(&steps));
        self.store
            .write_sized(job_size(&steps), need, move |db| {
                let _permit = permit;
                target.write(db, &keyring, steps)
            })
            .await
    }

    /// As [`Log::record`], in the run of the day on which they are stored.
    pub(crate) async fn record_today(
        &self,
        sender: Sender,
        steps: Vec<NewStep>,
        permit: WorkPermit,
    ) -> Result<Recorded> {
        let keyring = self.keyring.clone();
        self.store
            .write_sized(job_size(&steps), None, move |db| {
                let _permit = permit;
                let (today, seal) = Target::today_for(db, sender)?;
                today.write(db, &keyring, steps.into_iter().chain([seal]))
            })
            .await
    }

    /// Ends a run. Ending it again in the same way is harmless.
    pub(crate) async fn end_run(
        &self,
        sender: Sender,
        id: String,
        state: RunState,
        reason: Option<String>,
    ) -> Result<Ended> {
        if reason.as_ref().is_some_and(|reason| reason.len() > MAX_REASON_BYTES) {
            return Err(RecordError::ReasonTooLong.into());
        }
        let keyring = self.keyring.clone();
        let end = move |db: &Db| {
            let mut writer = RunWriter::resume(db, &keyring, find_run(db, &id)?)?;
            Access::of_run(db, &writer.run)?.check_may_end(db, &sender)?;
            if writer.run.state != state {
                writer.end_for(&sender.name, state, reason)?;
            }
            let run = writer.save()?;
            let index = db.last_capsule(run.id)?.ok_or_else(|| Error::damaged("a run has no capsule"))?;
            let capsule = capsule_at(db, index)?;
            Ok(Ended { run: id, state, count: capsule.count, root: capsule.root, index })
        };
        self.store.write(end).await
    }
}
