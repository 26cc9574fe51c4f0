//! What a reviewer asks about one run: what stands out in it, which events match, and what led up to one.
//!
//! ```text
//! verified pages of events ─► Outline ─┬─► overview   counts, and the first event or so of each flag
//!                             a small  └─► timeline   the events that match, and those that led up to one
//!                             row each
//! ```
//!
//! A *flag* marks an event that deserves a look. Every answer comes from the events themselves, checked against
//! the run's capsule, so no lost row of an index can hide a denial.

mod flags;
mod outline;
mod overview;
mod recent;
mod timeline;

pub(crate) use overview::Overview;
pub(crate) use timeline::{LeadUp, Timeline, TimelineQuery};
