//! A *pack*: one folder with all that an audit of one period needs.
//!
//! ```text
//! peaklog-pack.json     the period that the pack claims
//! log.peaklog.jsonl     the whole log file
//! hub-1.peaklog.jsonl   for a member, the log file of each hub
//! runs/                 the file of each run in the period
//! README.txt            a summary for people
//! verify.html           the page
//! ```
//!
//! [`Export`] writes one, and [`Pack`] finds its files again. A pack is the keeper's word like any other
//! evidence, so nothing in it is a pin, and the last two files are never read.

mod anchors;
mod draft;
mod export;
mod read;
mod rehearsal;
mod summary;

pub use export::{Export, ExportStep, Exported};
pub use read::{Pack, PackReport};

const MANIFEST: &str = "peaklog-pack.json";
const LOG_FILE: &str = "log.peaklog.jsonl";
/// How the name of any log file ends.
const LOG_SUFFIX: &str = ".peaklog.jsonl";
/// How the name of a hub's log file starts. A number follows.
const HUB_PREFIX: &str = "hub-";
const RUNS: &str = "runs";
const SUMMARY: &str = "README.txt";
const PAGE: &str = "verify.html";
