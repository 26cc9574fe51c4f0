//! The run that a request's steps go to, and storing them there if their sender may.

use jiff::{ToSpan, tz::TimeZone};
use peaklog_prover::{Json, RunState, json::Object};

use super::{
    Access, Intake, NewEvent, NewStep, RecordError, Recorded, Sender,
    access::{DAY_PREFIX, Permission, check_writers},
    check_run_id,
    event::object,
    find_run,
    limits::MAX_SERIES_NAME,
    writer::RunWriter,
};
use crate::{
    Error, Result,
    log::{keyring::Keyring, tokens::LOCAL},
    store::{Db, Need},
};

/// The run that steps are for, and who sends them.
pub(crate) struct Target {
    /// The id of a run that must exist, or the name of a series.
    name: String,
    /// For a series: how its next run is opened.
    opening: Option<Opening>,
    sender: Sender,
}

struct Opening {
    event: Box<NewEvent>,
    /// Whether the sender chose the name and the event. For a day or a trace, the recorder does.
    is_from_sender: bool,
}

impl Target {
    /// A run that must exist.
    pub fn run(id: String, sender: Sender) -> Self {
        Self { name: id, opening: None, sender }
    }

    /// The latest run of a series. `opening` is the body of the `run_open` for a new one.
    pub fn series(name: &str, sender: Sender, intake: &mut Intake, opening: Option<Json>) -> Result<Self> {
        if check_run_id(name)?.len() > MAX_SERIES_NAME {
            return Err(RecordError::SeriesNameTooLong.into());
        }
        let mut body = opening.map(object).transpose()?.unwrap_or_default();
        body.remove("id");
        check_writers(body.get("writers"))?;
        let event = intake.of_kind("run_open", body)?.into();
        Ok(Self { name: name.into(), opening: Some(Opening { event, is_from_sender: true }), sender })
    }

    /// The latest run of a day's or a trace's series, whose name and `run_open` the recorder has made.
    pub fn common(name: String, sender: Sender, opening: NewEvent) -> Self {
        Self { name, opening: Some(Opening { event: opening.into(), is_from_sender: false }), sender }
    }

    /// The same as [`Target::today_for`], with the log's folder as the sender.
    pub fn today(db: &Db) -> Result<(Self, NewStep)> {
        Self::today_for(db, Sender::local())
    }

    /// Today's run, by UTC, and the step that has it sealed when the day ends.
    pub fn today_for(db: &Db, sender: Sender) -> Result<(Self, NewStep)> {
        let today = db.now().to_zoned_datetime(TimeZone::UTC);
        let tomorrow =
            today.start_of_day().and_then(|start| start.checked_add(1.day())).map_err(Error::damaged)?;
        let opening = Intake::new(LOCAL)?.of_kind("run_open", Object::default())?;
        let target = Self::common(format!("{DAY_PREFIX}{}", today.date()), sender, opening);
        Ok((target, NewStep::SealAt(tomorrow.timestamp())))
    }

    /// What storing `steps` will look up.
    pub fn need(&self, steps: &[NewStep]) -> Need {
        Need::Run {
            name: self.name.clone(),
            is_series: self.opening.is_some(),
            retry_keys: retry_keys(steps),
        }
    }

    /// Stores `steps`. A run of a series is opened only for a step that has something new. After an error
    /// the caller must roll back.
    pub fn write(
        mut self,
        db: &Db,
        keyring: &Keyring,
        steps: impl IntoIterator<Item = NewStep>,
    ) -> Result<Recorded> {
        let steps: Vec<NewStep> = steps.into_iter().collect();
        db.look_ahead(|| self.need(&steps))?;
        let latest = match self.opening {
            None => Some(find_run(db, &self.name)?),
            Some(_) => db.series_end(&self.name)?,
        };
        if let Some(run) = latest.as_ref().filter(|run| run.series != self.name) {
            db.look_ahead(|| Need::Run {
                name: run.series.clone(),
                is_series: false,
                retry_keys: retry_keys(&steps),
            })?;
        }
        let permission = match &latest {
            Some(run) => Access::permission_in(db, run, &self.sender)?,
            None => self.sender.permission_in_new_run(&self.name),
        };
        let mut writer = latest.map(|run| RunWriter::resume(db, keyring, run)).transpose()?;
        let mut recorded = Recorded::default();
        for step in steps {
            match &step {
                NewStep::Event(event) => permission.check_event(event)?,
                NewStep::Reads(..) => permission.check_anything()?,
                NewStep::Seal | NewStep::SealAt(_) => {}
            }
            if let (NewStep::Event(event), Some(writer)) = (&step, &mut writer)
                && let Some(seq) = writer.repeated(event)?
            {
                recorded.seqs.push(seq);
                recorded.repeated += 1;
                continue;
            }
            // With no open run there is nothing to seal. For any other step, a series opens its next run, while
            // a plain run that has ended refuses the step below.
            if writer.as_ref().is_none_or(|writer| writer.run.state != RunState::Open) {
                if matches!(step, NewStep::Seal | NewStep::SealAt(_)) {
                    continue;
                }
                if let Some(opening) = self.opening.take() {
                    let ended = writer.take().map(RunWriter::save).transpose()?;
                    let access = ended.map(|run| Access::of_run(db, &run)).transpose()?;
                    let event = self.allowed_opening(db, opening, access.as_ref(), &permission)?;
                    writer = Some(open_next(db, keyring, &self.name, event)?);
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
                NewStep::Seal => {
                    Access::of_run(db, &writer.run)?.check_may_end(db, &self.sender)?;
                    writer.end_for(&self.sender.name, RunState::Sealed, None)?;
                }
                NewStep::SealAt(time) => {
                    writer.run.seal_at.get_or_insert(time);
                }
            }
        }
        recorded.run = match writer {
            Some(writer) => writer.save()?.name,
            None => self.name,
        };
        Ok(recorded)
    }

    /// The `run_open` of the series' next run, if the sender may open that. `earlier` is for the run before.
    fn allowed_opening(
        &self,
        db: &Db,
        opening: Opening,
        earlier: Option<&Access>,
        permission: &Permission,
    ) -> Result<NewEvent> {
        let mut event = *opening.event;
        let unplaced = event.unplaced()?;
        if opening.is_from_sender {
            permission.check_anything()?;
            self.sender.check_may_open(&self.name, unplaced.body())?;
            if earlier.is_some_and(|earlier| earlier.is_common) {
                self.sender.check_may_reserve(&self.name)?;
            }
        }
        let Some(earlier) = earlier else { return Ok(event) };
        let names_writers = unplaced.body().get("writers").is_some_and(|writers| *writers != Json::Null);
        if names_writers && (self.sender.name == LOCAL || earlier.is_opener(db, &self.sender.name)?) {
            return Ok(event);
        }
        // Only the opener may change who writes, so the next run keeps the writers of the one before.
        let writers = earlier.writers_after(unplaced.source());
        if names_writers || !writers.is_empty() {
            event.set("writers", Json::of(&writers)?)?;
        }
        Ok(event)
    }
}

fn retry_keys(steps: &[NewStep]) -> Vec<String> {
    let key_of = |step: &NewStep| match step {
        NewStep::Event(event) => event.retry_key.as_deref().map(String::from),
        _ => None,
    };
    steps.iter().filter_map(key_of).collect()
}

/// Opens the next run of a series, under the first free name of `NAME`, `NAME.2`, `NAME.3` and so on.
fn open_next<'a>(
    db: &'a Db,
    keyring: &'a Keyring,
    series: &str,
    mut opening: NewEvent,
) -> Result<RunWriter<'a>> {
    let mut name = series.to_owned();
    let mut number = 1;
    if let Some(latest) = db.series_end(series)? {
        opening.fill_in([("continues", latest.name.as_str().into())])?;
        // Every name up to the latest run's was taken when that run was opened.
        let suffix = latest.name.strip_prefix(series).and_then(|rest| rest.strip_prefix('.'));
        number = suffix.and_then(|digits| digits.parse::<u64>().ok()).unwrap_or(1);
    } else if db.run(series)?.is_some() {
        return Err(RecordError::NotFirstOfSeries { run: series.into() }.into());
    }
    while db.run(&name)?.is_some() {
        number += 1;
        name = format!("{series}.{number}");
    }
    RunWriter::open(db, keyring, &name, series, opening)
}
