//! What a check of the store found. `check`, `backup` and `restore` all end with it.

use peaklog_node::{
    Error,
    maintenance::{ChainChecked, Checked, Remedy},
};
use peaklog_prover::Verdict;
use serde::Serialize;

use crate::output::{Exit, Output, count};

/// The way out of damage that cannot be repaired.
pub const RESTORE: &str =
    "keep this folder, and restore a backup into another: peaklog restore BACKUP --dir DIR";

/// Tells what a check found, with `result` as the rest of the JSON.
pub fn show(out: Output, checked: &Checked, result: &impl Serialize, after_repair: bool) -> Exit {
    #[derive(Serialize)]
    struct Document<'a, T> {
        verdict: Verdict,
        code: Option<&'a str>,
        hint: Option<&'a str>,
        #[serde(flatten)]
        result: T,
    }
    for damage in &checked.repaired {
        out.say(format_args!("repaired: {}: {}", damage.table, damage.message));
    }
    for damage in &checked.damage {
        out.say(format_args!("damaged: {}: {}", damage.table, damage.message));
    }
    let conclusion = checked.conclusion();
    let verdict = conclusion.verdict;
    let code = conclusion.code.as_deref();
    let hint = remedy_hint(checked, after_repair).or(conclusion.hint.as_deref());
    if checked.damage.is_empty() {
        let lead = if verdict == Verdict::Intact { "intact" } else { "sound in itself" };
        out.say(format_args!("{lead}: {}", contents(checked)));
    }
    for ChainChecked { chain, verdict, anchors, message, .. } in &checked.chains {
        match message {
            Some(message) => out.say(format_args!("{verdict}: {chain}: {message}")),
            None => out.say(format_args!("agrees with {chain}: {}", count(*anchors, "anchor"))),
        }
    }
    if let Some(behind) = &checked.behind {
        out.warn(Error::from(behind.clone()).message);
    }
    for warning in &checked.warnings {
        out.warn(warning);
    }
    if let Some(hint) = hint {
        out.hint(hint);
    }
    out.json(&Document { verdict, code, hint, result });
    Some(verdict).into()
}

/// `7 entries, 2 runs and 31 events`
fn contents(checked: &Checked) -> String {
    let Checked { size, runs, events, .. } = *checked;
    format!("{}, {} and {}", count(size, "entry"), count(runs, "run"), count(events, "event"))
}

/// What to do about the damage, if there is any.
fn remedy_hint(checked: &Checked, after_repair: bool) -> Option<&'static str> {
    let has = |remedy| checked.damage.iter().any(|damage| damage.remedy == remedy);
    if checked.damage.is_empty() {
        None
    } else if has(Remedy::Repair) && !after_repair {
        Some("peaklog check --repair rebuilds what can be derived")
    } else if has(Remedy::Repair) || has(Remedy::Restore) {
        Some(RESTORE)
    } else {
        Some("restore a backup, or give up that salt with peaklog forget --run ID or --entry N")
    }
}
