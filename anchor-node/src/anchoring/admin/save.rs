//! What a plan saves in the log's settings.

use peaklog_prover::Registration;

use crate::{
    ErrorKind, Result,
    log::settings::{Setting, SettingsChange},
};

/// The change by which the chain `name` gets this registration.
pub fn registered(name: &str, at: Registration) -> Result<SettingsChange> {
    let too_large =
        |_| ErrorKind::Usage.error("bad_settings", "the chain id or generation is too large for TOML");
    let number = |number: u64| i64::try_from(number).map(Setting::Number).map_err(too_large);
    let mut change = SettingsChange::of_chain(name);
    change.set("chain_id", number(at.chain_id)?);
    change.set("registry", at.registry.to_string());
    change.set("creator", at.creator.to_string());
    change.set("generation", number(at.generation)?);
    Ok(change)
}
