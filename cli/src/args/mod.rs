//! The arguments that several commands share, and the parsers of their values.
//!
//! An `Args` struct has a plain comment and no doc comment. Clap builds a command's arguments late, and a doc
//! comment would then replace the summary of that command.

pub mod chain;
pub mod evidence;
pub mod files;
pub mod hook;
pub mod hubs;
pub mod log;
pub mod node;
pub mod pins;
pub mod quota;
pub mod secrets;
pub mod setup;
pub mod times;

use std::{env, ffi::OsString};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use peaklog_prover::{KeyAlgorithm, StampKind};

/// Parses one of `all` by its name.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let find =
        move |typed: String| all.iter().copied().find(|value| name(*value) == typed).ok_or("no such name");
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(find)
}

/// Reads `--kind`.
pub fn kind_parser() -> impl TypedValueParser<Value = StampKind> {
    PossibleValuesParser::new(StampKind::ALL.iter().map(|kind| kind.name()))
        .try_map(|name| name.parse::<StampKind>())
}

/// Reads the name of an ML-DSA algorithm.
pub fn post_quantum_parser() -> impl TypedValueParser<Value = KeyAlgorithm> {
    PossibleValuesParser::new(["ml-dsa-44", "ml-dsa-65", "ml-dsa-87"])
        .try_map(|name| name.parse::<KeyAlgorithm>())
}

/// Reads an environment variable. An empty one counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}
