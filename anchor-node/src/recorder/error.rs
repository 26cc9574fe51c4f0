//! Why the recorder refuses a request.

use peaklog_prover::{Event, RunState, json::MAX_DEPTH};

use super::{
    access::{APPROVER_KINDS, EVERYONE},
    limits::{
        MAX_COVERAGE_BYTES, MAX_EVENTS, MAX_PARTS, MAX_READ_BYTES, MAX_REASON_BYTES, MAX_SERIES_NAME,
        MAX_VALUES,
    },
};
use crate::{Cause, Error, ErrorKind, log::tokens::NAME_RULE};

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum RecordError {
    // The event is malformed.
    #[error("expected a JSON object")]
    NotAnObject,
    #[error("an event needs a \"kind\", a string such as \"tool_call\"")]
    NoKind,
    #[error("only the recorder writes {kind}")]
    ReservedKind { kind: String },
    #[error("the event is nested deeper than the limit of {} levels", MAX_DEPTH)]
    TooDeep,
    #[error("{field}_digest must be a BLAKE3 digest in hex")]
    BadContentDigest { field: &'static str },
    #[error("send {field} or {field}_digest, not both")]
    ContentAndDigest { field: &'static str },
    #[error("private must be an object of named values, or a list of digests with a name each")]
    BadPrivate,
    #[error("id must be a string")]
    RunIdNotText,
    #[error("writers must be a list of tokens' names, or of \"{}\" for all; a name {}", EVERYONE, NAME_RULE)]
    BadWriters,

    // The read is malformed.
    #[error("a read needs a path")]
    NoPath,
    #[error("a range is [start, end], in bytes, with start at most end")]
    BadRange,
    #[error("a read's digest is ALGORITHM:hex, such as blake3:af13...")]
    BadReadDigest,

    // A limit is passed.
    #[error("the event would take {bytes} bytes, and the limit is {} KiB", Event::MAX_BYTES >> 10)]
    EventTooLarge { bytes: usize },
    #[error("the event would take over {bytes} bytes, and the limit is {} KiB", Event::MAX_BYTES >> 10)]
    TooManyPrivate { bytes: usize },
    #[error("a request has at most {} events", MAX_EVENTS)]
    TooManyEvents,
    #[error("a request has at most {} salted values and rewritten commits", MAX_PARTS)]
    TooManyParts,
    #[error("the JSON has more than the limit of {} values", MAX_VALUES)]
    TooManyValues,
    #[error("a read takes at most {} KiB", MAX_READ_BYTES >> 10)]
    ReadTooLarge,
    #[error("a run's coverage takes at most {} KiB", MAX_COVERAGE_BYTES >> 10)]
    CoverageTooLarge,
    #[error("a reason has at most {} bytes", MAX_REASON_BYTES)]
    ReasonTooLong,

    // The request does not fit the runs that are stored.
    #[error("a run's id {}", NAME_RULE)]
    BadRunId,
    #[error("the name of a series has at most {} characters", MAX_SERIES_NAME)]
    SeriesNameTooLong,
    #[error("there is no run {run}")]
    NoRun { run: String },
    #[error("the run {run} has no event {seq}: its last is {last}")]
    NoEvent { run: String, seq: u64, last: u64 },
    #[error("there is a run {run} already, {state}")]
    RunExists { run: String, state: RunState },
    #[error("the run {run} carries on another, so it cannot start a series")]
    NotFirstOfSeries { run: String },
    #[error("the run {run} is {state}{}", in_brackets(.reason.as_deref()))]
    RunClosed { run: String, state: RunState, reason: Option<String> },
    #[error("event {seq} has the id {id}, with other content or from another source")]
    IdConflict { seq: u64, id: String },

    // The sender may not do this.
    #[error("the id {run} is kept for the run of a day or a trace")]
    ReservedId { run: String },
    #[error("the token {token} did not open the run {run}, and is not one of its writers")]
    NotAWriter { token: String, run: String },
    #[error(
        "the token {token} is no writer of the run {run}: it may only add {} to an open run, with no writes",
        APPROVER_KINDS.join(", ")
    )]
    OnlyApproves { token: String, run: String },
    #[error("the token {token} may not end the run {run}, which is not its own")]
    NotTheOpener { token: String, run: String },
}

fn in_brackets(reason: Option<&str>) -> String {
    reason.map(|reason| format!(" ({reason})")).unwrap_or_default()
}

impl From<RecordError> for Error {
    fn from(error: RecordError) -> Self {
        use ErrorKind::{Conflict, Forbidden, NotFound, TooLarge, Usage};
        use RecordError::*;

        let message = error.to_string();
        match error {
            NotAnObject
            | NoKind
            | TooDeep
            | BadContentDigest { .. }
            | ContentAndDigest { .. }
            | BadPrivate
            | RunIdNotText
            | BadWriters => Usage.error("bad_event", message),
            ReservedKind { ref kind } if kind.starts_with("peaklog_") => {
                Usage.error("bad_event", message).hint("peaklog hold, peaklog retention")
            }
            ReservedKind { .. } => {
                Usage.error("bad_event", message).hint("peaklog run open, peaklog run read")
            }
            NoPath | BadRange | BadReadDigest => Usage.error("bad_read", message),

            EventTooLarge { .. } => TooLarge
                .error("too_large", message)
                .hint("put large values under input, output or private, which are hashed and not stored"),
            TooManyPrivate { .. } => TooLarge
                .error("too_large", message)
                .hint("each member of private takes a commitment; group them under fewer names"),
            TooManyEvents => TooLarge.error("too_large", message).hint("send them in batches"),
            TooManyParts => TooLarge
                .error("too_large", message)
                .hint("send the events in batches, as peaklog run record --follow does"),
            TooManyValues => TooLarge
                .error("too_large", message)
                .hint("send less at once, or large content as one string or as its digest"),
            ReadTooLarge | CoverageTooLarge | ReasonTooLong => TooLarge.error("too_large", message),

            BadRunId | SeriesNameTooLong => Usage.error("bad_run_id", message),
            NoRun { .. } => NotFound.error("no_run", message).hint("peaklog run list, or peaklog run open"),
            NoEvent { run, .. } => {
                NotFound.error("no_event", message).hint(format!("peaklog run show {run}"))
            }
            RunExists { .. } => {
                Conflict.error("run_exists", message).hint("choose another id, or leave it out")
            }
            NotFirstOfSeries { .. } => Conflict.error("run_exists", message),
            RunClosed { run, .. } => {
                Conflict.error("run_closed", message).hint(format!("peaklog run open --continues {run}"))
            }
            IdConflict { .. } => {
                Conflict.error(Cause::IdConflict, message).hint("give each event its own id")
            }

            ReservedId { .. } => Forbidden.error("reserved_id", message).hint("choose another id"),
            NotAWriter { token, .. } => Forbidden.error("not_a_writer", message).hint(format!(
                "whoever opens a run names its other writers, as with peaklog run open --writer {token}; \
                 a token that only approves needs the scope approve"
            )),
            OnlyApproves { .. } => Forbidden.error("not_a_writer", message),
            NotTheOpener { .. } => Forbidden
                .error("not_the_opener", message)
                .hint("end it with the token that opened it, or on the log's folder"),
        }
    }
}
