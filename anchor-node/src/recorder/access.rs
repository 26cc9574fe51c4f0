//! Who may do what in a run. All of it follows from the run's first event, which a capsule signs, and from
//! which token replaces which.
//!
//! | Sender | Records | Ends the run |
//! |---|---|---|
//! | The log's folder | Anything | Yes |
//! | The *opener*, who sent the first event | Anything | Yes |
//! | A *writer*, whom that event names | Anything | No |
//! | A token with `approve` | Approvals, gate decisions and leases | No |
//!
//! Every `write` token is a writer in a day's run, a trace's run, and a run opened through the folder.

use jiff::civil::Date;
use peaklog_prover::{Event, Json};

use super::{NewEvent, RecordError};
use crate::{
    Result, Scope,
    log::tokens::{LOCAL, is_name},
    store::{
        Db,
        runs::{Role, Run},
    },
};

/// Among `writers`, this stands for every `write` token.
pub(super) const EVERYONE: &str = "*";
/// The kinds of event that the scope `approve` may send.
pub(super) const APPROVER_KINDS: [&str; 4] =
    ["human_approval", "gate_decision", "lease_issued", "lease_revoked"];
/// What the id of a day's run starts with.
pub(super) const DAY_PREFIX: &str = "day-";
/// What the id of a trace's run starts with, where the trace's own id is taken by another run.
pub(crate) const TRACE_PREFIX: &str = "trace-";

/// Who sent a request.
#[derive(Clone, Debug)]
pub(crate) struct Sender {
    /// The name of its token, or `local`.
    pub name: String,
    writes: bool,
    approves: bool,
}

impl Sender {
    pub fn new(name: String, scopes: &[Scope]) -> Self {
        Self { name, writes: scopes.contains(&Scope::Write), approves: scopes.contains(&Scope::Approve) }
    }

    /// Whoever holds the log's folder.
    pub fn local() -> Self {
        Self::new(LOCAL.into(), &[Scope::Write, Scope::Approve])
    }

    /// What it may record in a run that its request opens.
    pub(super) fn permission_in_new_run(&self, run: &str) -> Permission {
        if self.writes { Permission::Anything } else { self.approvals_only(run) }
    }

    fn approvals_only(&self, run: &str) -> Permission {
        Permission::Approvals(RecordError::OnlyApproves { token: self.name.clone(), run: run.into() })
    }

    /// Refuses a token that would open a run under an id that is kept for a day or a trace.
    pub fn check_may_open(&self, id: &str, opening: &Json) -> Result<()> {
        let is_reserved = is_day(id)
            || is_trace(id, opening)
            || series_of(id).strip_prefix(TRACE_PREFIX).is_some_and(is_trace_id);
        if is_reserved { self.check_may_reserve(id) } else { Ok(()) }
    }

    /// Refuses anyone but the folder, for an id that is a day's or a trace's.
    pub(super) fn check_may_reserve(&self, id: &str) -> Result<()> {
        if self.name == LOCAL {
            return Ok(());
        }
        Err(RecordError::ReservedId { run: id.into() }.into())
    }
}

/// Who opened a run, and who else may write to it.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    run: String,
    /// The token that opened it, or `local`.
    pub opener: String,
    /// The other tokens that its opener named.
    pub writers: Vec<String>,
    /// Whether it is the run of a day or a trace, which every `write` token shares.
    pub is_common: bool,
}

/// What one sender may record in one run.
#[derive(Debug)]
pub(super) enum Permission {
    Anything,
    /// Only what the scope `approve` allows. Anything else gets this refusal.
    Approvals(RecordError),
}

impl Access {
    /// Reads it from a run's `run_open`.
    pub fn of(opening: &Event) -> Self {
        let run = opening.run();
        let writers = opening.body().get("writers").and_then(Json::as_array).unwrap_or_default();
        Self {
            run: run.into(),
            opener: opening.source().into(),
            writers: writers.iter().filter_map(Json::as_str).map(Into::into).collect(),
            is_common: is_day(run) || is_trace(run, opening.body()),
        }
    }

    /// Reads it from the store.
    pub fn of_run(db: &Db, run: &Run) -> Result<Self> {
        Ok(Self::of(&db.event(run.id, 0)?.event()?))
    }

    /// What `sender` may record in a stored run. One who may record nothing is refused.
    pub(super) fn permission_in(db: &Db, run: &Run, sender: &Sender) -> Result<Permission> {
        if sender.name == LOCAL {
            return Ok(Permission::Anything);
        }
        let opening = db.event(run.id, 0)?;
        // Most senders opened the run themselves, and that shows without parsing its first event.
        if sender.writes
            && source_in(&opening.text).is_some_and(|opener| [LOCAL, &sender.name].contains(&opener))
        {
            return Ok(Permission::Anything);
        }
        Self::of(&opening.event()?).permission(db, sender)
    }

    /// Whether `token` opened the run, or replaces the token that did.
    pub fn is_opener(&self, db: &Db, token: &str) -> Result<bool> {
        Ok(token == self.opener || db.replaced_tokens(token)?.contains(&self.opener))
    }

    /// Whether `token` is the opener or a named writer, or replaces one of them.
    pub fn names(&self, db: &Db, token: &str) -> Result<bool> {
        let is_named = |name: &str| name == self.opener || self.writers.iter().any(|writer| writer == name);
        Ok(is_named(token) || db.replaced_tokens(token)?.iter().any(|name| is_named(name)))
    }

    /// Whether `token`, given that it has the scope `write`, may record anything in the run.
    pub fn may_write(&self, db: &Db, token: &str) -> Result<bool> {
        Ok(token == LOCAL || self.is_shared() || self.names(db, token)?)
    }

    /// Whether every `write` token may record in the run.
    fn is_shared(&self) -> bool {
        self.is_common || self.opener == LOCAL || self.writers.iter().any(|writer| writer == EVERYONE)
    }

    fn permission(&self, db: &Db, sender: &Sender) -> Result<Permission> {
        let Sender { name, writes, approves } = sender;
        if *writes && self.may_write(db, name)? {
            return Ok(Permission::Anything);
        }
        let run = &self.run;
        if *approves {
            return Ok(sender.approvals_only(run));
        }
        Err(RecordError::NotAWriter { token: name.clone(), run: run.clone() }.into())
    }

    /// Refuses anyone but the opener and the folder.
    pub(super) fn check_may_end(&self, db: &Db, sender: &Sender) -> Result<()> {
        let name = &sender.name;
        if name == LOCAL || (sender.writes && !is_day(&self.run) && self.is_opener(db, name)?) {
            return Ok(());
        }
        Err(RecordError::NotTheOpener { token: name.clone(), run: self.run.clone() }.into())
    }

    /// The `writers` of a run with which `sender` carries this one on, so that nobody loses access.
    pub(super) fn writers_after(&self, sender: &str) -> Vec<String> {
        if self.is_common {
            return Vec::new();
        }
        if self.is_shared() {
            return if sender == LOCAL { Vec::new() } else { vec![EVERYONE.into()] };
        }
        let everyone = self.writers.iter().chain([&self.opener]);
        everyone.filter(|name| *name != sender).cloned().collect()
    }
}

impl Permission {
    /// Refuses an event that is not allowed.
    pub fn check_event(&self, event: &NewEvent) -> Result<()> {
        let has_writes = event.index_keys.iter().any(|(role, _)| *role == Role::Writes);
        if APPROVER_KINDS.contains(&&*event.kind) && !has_writes {
            return Ok(());
        }
        match self {
            Self::Anything => Ok(()),
            Self::Approvals(error) => Err(event.refusal(error.clone())),
        }
    }

    /// Refuses a sender who may only approve.
    pub fn check_anything(&self) -> Result<()> {
        match self {
            Self::Anything => Ok(()),
            Self::Approvals(refusal) => Err(refusal.clone().into()),
        }
    }
}

/// Finds an event's `source` in its canonical JSON, where only the version follows it.
fn source_in(text: &str) -> Option<&str> {
    let (start, source) = text.strip_suffix(r#"","v":1}"#)?.rsplit_once('"')?;
    start.ends_with(r#","source":"#).then_some(source)
}

/// Refuses a `writers` in a `run_open` that is no list of names.
pub(super) fn check_writers(writers: Option<&Json>) -> Result<()> {
    let is_writer = |name: &Json| name.as_str().is_some_and(|name| name == EVERYONE || is_name(name));
    match writers {
        None | Some(Json::Null) => Ok(()),
        Some(Json::Array(names)) if names.iter().all(is_writer) => Ok(()),
        Some(_) => Err(RecordError::BadWriters.into()),
    }
}

/// `NAME` for `NAME.2`, `NAME.3` and so on.
fn series_of(id: &str) -> &str {
    match id.rsplit_once('.') {
        Some((series, number)) if number.parse::<u64>().is_ok() => series,
        _ => id,
    }
}

fn is_day(id: &str) -> bool {
    let is_date = |text: &str| text.parse::<Date>().is_ok_and(|date| date.to_string() == text);
    series_of(id).strip_prefix(DAY_PREFIX).is_some_and(is_date)
}

fn is_trace_id(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Whether a series has a name that a trace's could have.
pub(super) fn may_be_trace(series: &str) -> bool {
    is_trace_id(series.strip_prefix(TRACE_PREFIX).unwrap_or(series))
}

/// Whether a run is a trace's. The id alone does not tell, since a UUID without its dashes looks the same.
fn is_trace(id: &str, opening: &Json) -> bool {
    let series = series_of(id);
    let trace = series.strip_prefix(TRACE_PREFIX).unwrap_or(series);
    is_trace_id(trace) && opening.text("trace") == Some(trace)
}
