//! OpenTelemetry in, and events out to other systems. The calls are on [`Client`](crate::Client).
//!
//! ```text
//! OTLP/JSON ─► protobuf ─► span ─► event: listed metadata, and commitments ─► the run of its trace
//! events, in the order of storing ─► JSON Lines, OTLP or OCSF ─► a file or a collector
//! ```

mod capture;
mod collector;
mod conventions;
mod documents;
pub(crate) mod export;
pub(crate) mod ingest;
pub(crate) mod otlp;

pub use capture::Capture;
pub use collector::Collector;
pub use export::{Format, Page, Selection};
pub use ingest::Imported;
pub use otlp::Rejected;
