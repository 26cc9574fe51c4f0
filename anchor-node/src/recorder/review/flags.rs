//! What makes an event stand out.

use peaklog_prover::{Event, Json};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Why an event deserves a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Flag {
    /// A refusal. An outcome that only repeats its intent's refusal is not another.
    Denial,
    /// The outcome of an intent that stood denied, which does not say that the action was stopped.
    DespiteDenial,
    /// A step that reports an error, a signal or an exit code other than 0.
    Failure,
    /// An intent with no outcome and no denial. Its action may or may not have happened.
    NoOutcome,
    /// An event with a `taint`.
    Taint,
    /// A `human_approval` that is no refusal.
    Approval,
}

impl Flag {
    pub const ALL: [Self; 6] =
        [Self::Denial, Self::DespiteDenial, Self::Failure, Self::NoOutcome, Self::Taint, Self::Approval];
}

/// A set of flags.
#[derive(Clone, Copy, Default)]
pub(super) struct Flags(u8);

impl Flags {
    /// The flags that an event has by itself, whatever the rest of its run says.
    pub fn of(event: &Event) -> Self {
        let body = event.body();
        let is_denial = event.kind() == "policy_denial"
            || matches!(effect(body), Some("deny" | "block"))
            || body.text("status") == Some("denied");
        let mut flags = Self::default();
        flags.set(Flag::Denial, is_denial);
        flags.set(Flag::Failure, !is_denial && has_failed(body));
        flags.set(Flag::Approval, !is_denial && event.kind() == "human_approval");
        flags.set(Flag::Taint, body.get("taint").is_some());
        flags
    }

    pub fn has(self, flag: Flag) -> bool {
        self.0 & (1 << flag as u8) != 0
    }

    pub fn set(&mut self, flag: Flag, is_set: bool) {
        self.0 = (self.0 & !(1 << flag as u8)) | (u8::from(is_set) << flag as u8);
    }

    pub fn list(self) -> Vec<Flag> {
        Flag::ALL.into_iter().filter(|flag| self.has(*flag)).collect()
    }
}

/// The effect of an event's `decision`, which may also be the bare word.
pub(super) fn effect(body: &Json) -> Option<&str> {
    let decision = body.get("decision")?;
    decision.get("effect").unwrap_or(decision).as_str()
}

/// The value of a field, unless it is null or false.
pub(super) fn stated<'a>(body: &'a Json, field: &str) -> Option<&'a Json> {
    body.get(field).filter(|value| !matches!(value, Json::Null | Json::Bool(false)))
}

fn has_failed(body: &Json) -> bool {
    match body.text("status") {
        Some("error" | "failed") => true,
        // A cancelled step names the exception that ended it, but nothing went wrong.
        Some("cancelled") => false,
        _ => {
            ["error", "error_type", "signal"].iter().any(|field| stated(body, field).is_some())
                || stated(body, "exit_code").is_some_and(|code| code.as_count() != Some(0))
        }
    }
}
