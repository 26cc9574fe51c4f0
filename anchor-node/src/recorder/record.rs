//! Opening, recording and ending: each one write, stored whole or not at all.

use jiff::{Timestamp, ToSpan, tz::TimeZone};
use peaklog_prover::{Hash, Json, RunState, json::Object};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Intake, NewEvent, Read, Reads, bad_event, check_run_id,
    event::object,
    find_run,
    manifest::NewRead,
    writer::{RunWriter, capsule_at},
};
use crate::{
    Error, ErrorKind, Log, Result,
    log::{keyring::Keyring, tokens::LOCAL},
    random::Random,
    store::Db,
    turn::Turn,
};

/// A reason is in a capsule, which every auditor gets.
const MAX_REASON_BYTES: usize = 1024;
/// Leaves room for the number of a continuation.
const MAX_SERIES_NAME: usize = 116;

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
    /// The last line that is stored, once the input is split into batches.
    #[serde(skip)]
    pub(crate) lines: u64,
    /// The last item that is stored, if it is one of an array, whose line may hold more.
    #[serde(skip)]
    pub(crate) item: Option<u64>,
}

impl Fed {
    pub(crate) fn add(&mut self, Recorded { run, stored, repeated, seqs, .. }: Recorded) {
        (self.run, self.stored, self.repeated) = (run, self.stored + stored, self.repeated + repeated);
        self.first_seq = self.first_seq.or(seqs.first().copied());
        self.last_seq = seqs.last().copied().or(self.last_seq);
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
    Reads(Vec<String>, Vec<NewRead>),
    /// Seals the run, if it is open.
    Seal,
    /// Has the run sealed at this time, if it is open and has no such time yet.
    SealAt(Timestamp),
}

/// The run that steps are for.
pub(crate) enum Target {
    /// This one, which must exist.
    Run(String),
    /// The latest of this series, and the `run_open` for a new one.
    Series(String, Box<NewEvent>),
}

impl NewStep {
    pub fn reads(Reads { mut coverage, reads }: Reads) -> Result<Self> {
        if coverage.is_empty() && !reads.is_empty() {
            coverage.push("explicit".into());
        }
        let prepare =
            |(at, read): (usize, Read)| read.prepare().map_err(|e| e.within(format_args!("read {}", at + 1)));
        Ok(Self::Reads(coverage, reads.into_iter().enumerate().map(prepare).collect::<Result<_>>()?))
    }
}

impl Target {
    pub fn series(name: &str, intake: &mut Intake, opening: Option<Json>) -> Result<Self> {
        if check_run_id(name)?.len() > MAX_SERIES_NAME {
            let message = format!("the name of a series has at most {MAX_SERIES_NAME} characters");
            return Err(ErrorKind::Usage.error("bad_run_id", message));
        }
        let mut body = opening.map(object).transpose()?.unwrap_or_default();
        body.remove("id");
        Ok(Self::Series(name.into(), intake.of_kind("run_open", body)?.into()))
    }

    /// Today's run, by UTC, and the step that has it sealed when the day ends.
    pub fn today() -> Result<(Self, NewStep)> {
        let today = Timestamp::now().to_zoned_datetime(TimeZone::UTC);
        let tomorrow =
            today.start_of_day().and_then(|start| start.checked_add(1.day())).map_err(Error::damaged)?;
        let target = Self::series(&format!("day-{}", today.date()), &mut Intake::new(LOCAL)?, None)?;
        Ok((target, NewStep::SealAt(tomorrow.timestamp())))
    }

    /// Stores `steps`. A run of a series is opened only for a step that has something new.
    pub fn write(
        self,
        db: &Db,
        keyring: &Keyring,
        steps: impl IntoIterator<Item = NewStep>,
    ) -> Result<Recorded> {
        let (name, latest, mut opening) = match self {
            Self::Run(id) => (id.clone(), Some(find_run(db, &id)?), None),
            Self::Series(name, opening) => {
                (name.clone(), db.series_end(&name)?.map(|(run, _)| run), Some(opening))
            }
        };
        let mut writer = latest.map(|run| RunWriter::resume(db, keyring, run)).transpose()?;
        let mut recorded = Recorded::default();
        for step in steps {
            if let (NewStep::Event(event), Some(writer)) = (&step, &writer)
                && let Some(seq) = writer.repeated(event)?
            {
                recorded.seqs.push(seq);
                recorded.repeated += 1;
                continue;
            }
            if writer.as_ref().is_none_or(|writer| writer.run.state != RunState::Open) {
                if matches!(step, NewStep::Seal | NewStep::SealAt(_)) {
                    continue;
                }
                if let Some(opening) = opening.take() {
                    writer.take().map(RunWriter::save).transpose()?;
                    writer = Some(open_next(db, keyring, &name, *opening)?);
                }
            }
            let Some(writer) = &mut writer else { continue };
            match step {
                NewStep::Event(event) => {
                    recorded.seqs.push(writer.push(event)?);
                    recorded.stored += 1;
                }
                NewStep::Reads(coverage, reads) => {
                    recorded.new_reads += writer.note_reads(coverage, &reads)?
                }
                NewStep::Seal => writer.end(RunState::Sealed, None)?,
                NewStep::SealAt(time) => _ = writer.run.seal_at.get_or_insert(time),
            }
        }
        recorded.run = writer.map(RunWriter::save).transpose()?.map_or(name, |run| run.name);
        Ok(recorded)
    }
}

fn open_next<'a>(
    db: &'a Db,
    keyring: &'a Keyring,
    series: &str,
    mut opening: NewEvent,
) -> Result<RunWriter<'a>> {
    let (mut name, mut number) = (series.to_owned(), 1);
    if let Some((latest, length)) = db.series_end(series)? {
        opening.fill_in([("continues", latest.name.as_str().into())])?;
        number = length;
    } else if db.run(series)?.is_some() {
        let message = format!("the run {series} carries on another, so it cannot start a series");
        return Err(ErrorKind::Conflict.error("run_exists", message));
    }
    while db.run(&name)?.is_some() {
        number += 1;
        name = format!("{series}.{number}");
    }
    RunWriter::open(db, keyring, &name, series, &opening)
}

/// A run that is ready to be opened.
pub(crate) struct NewRun {
    id: String,
    opening: NewEvent,
}

impl NewRun {
    /// `body` is that of its `run_open`, but for `id`, which is the run's if it is given.
    pub fn of(source: &str, mut body: Object) -> Result<Self> {
        let id = match body.remove("id").filter(|id| *id != Json::Null) {
            Some(id) => {
                check_run_id(id.as_str().ok_or_else(|| bad_event("id must be a string"))?)?.to_owned()
            }
            None => Random::new()?.bytes::<12>().to_string().replacen("0x", "run_", 1),
        };
        Ok(Self { id, opening: Intake::new(source)?.of_kind("run_open", body)? })
    }
}

impl Log {
    /// Opens a run. Opening it again in the same words is harmless while it is open.
    pub(crate) async fn open_run(&self, NewRun { id, opening }: NewRun, turn: Turn) -> Result<String> {
        let keyring = self.keyring.clone();
        let open = move |db: &Db| match db.run(&id)? {
            None => RunWriter::open(db, &keyring, &id, &id, &opening)?.save().map(|run| run.name),
            Some(run) if run.state == RunState::Open && opening.repeats(&db.event(run.id, 0)?)? => Ok(id),
            Some(run) => {
                let error = ErrorKind::Conflict
                    .error("run_exists", format!("there is a run {id} already, {}", run.state));
                Err(error.hint("choose another id, or leave it out"))
            }
        };
        self.store.write(move |db| turn.ends_after(open(db))).await
    }

    pub(crate) async fn record(&self, target: Target, steps: Vec<NewStep>, turn: Turn) -> Result<Recorded> {
        let keyring = self.keyring.clone();
        self.store.write(move |db| turn.ends_after(target.write(db, &keyring, steps))).await
    }

    /// Ends a run. Ending it again in the same way is harmless.
    pub(crate) async fn end_run(&self, id: String, state: RunState, reason: Option<String>) -> Result<Ended> {
        if reason.as_ref().is_some_and(|reason| reason.len() > MAX_REASON_BYTES) {
            return Err(ErrorKind::TooLarge
                .error("too_large", format!("a reason has at most {MAX_REASON_BYTES} bytes")));
        }
        let keyring = self.keyring.clone();
        let end = move |db: &Db| {
            let mut writer = RunWriter::resume(db, &keyring, find_run(db, &id)?)?;
            if writer.run.state != state {
                writer.end(state, reason)?;
            }
            let index =
                db.last_capsule(writer.save()?.id)?.ok_or_else(|| Error::damaged("a run has no capsule"))?;
            let capsule = capsule_at(db, index)?;
            Ok(Ended { run: id, state, count: capsule.count, root: capsule.root, index })
        };
        self.store.write(end).await
    }
}
