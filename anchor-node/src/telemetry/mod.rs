//! OpenTelemetry in, and events out to other systems. The calls are on [`Client`](crate::Client).
//!
//! ```text
//! request ─► otlp ─► span ───────► span_events ─┬─► prepare ─► ingest, nesting ─► the run of its trace
//!                 └► log records ─► log_events ─┘   (no store)  (in the writer)
//!
//! events, in the order of storing ─► JSON Lines, OTLP or OCSF ─► a file or a collector
//! ```

mod attributes;
mod capture;
mod collector;
mod conventions;
mod decisions;
mod documents;
mod end_user;
pub(crate) mod export;
pub(crate) mod ingest;
mod log_events;
mod messages;
mod nesting;
pub(crate) mod otlp;
mod prepare;
mod recent;
mod span_events;
mod value;

pub use capture::Capture;
pub use collector::Collector;
pub use export::{Format, Page, Selection};
pub use ingest::Imported;
pub use otlp::Rejected;
