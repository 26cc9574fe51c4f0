//! Every fuzz target, in one program so that the node is linked once. `PEAKLOG_FUZZ_TARGET` picks one.
#![no_main]

mod served;
mod shared;
mod stand_ins;

use std::{env, sync::LazyLock};

// Two private parsers of the node are compiled here from their source, and import these from `crate`.
use peaklog_node::{Error, ErrorKind, Result};
use stand_ins::{agents, sys};

/// The files in `targets/`, each of which has a function `run`.
macro_rules! targets {
    ($($name:ident),*) => {
        mod targets {
            $(pub mod $name;)*
        }
        const TARGETS: &[(&str, Target)] = &[$((stringify!($name), targets::$name::run)),*];
    };
}

type Target = fn(&[u8]);

targets!(
    archive,
    database_url,
    events,
    evidence,
    files,
    grpc,
    heads,
    hook,
    json,
    logs,
    mcp,
    messages,
    pack,
    queries,
    reflog,
    settings,
    traces,
    vias
);

static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
    let wanted = env::var("PEAKLOG_FUZZ_TARGET").expect("script/fuzz sets PEAKLOG_FUZZ_TARGET");
    TARGETS.iter().find(|(name, _)| *name == wanted).expect("no such target").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHOSEN(input));
