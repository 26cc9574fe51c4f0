//! Following someone else's log as it grows, and keeping a checked copy of it.
//!
//! ```text
//! node ─► Follower ─► a verdict each step, or an alarm
//!            └─► Mirror: stores each step that was checked, and serves it
//! ```

mod alarm;
mod anchors;
mod copy;
mod follow;
mod state;

pub use alarm::AlarmFile;
pub use copy::Mirror;
pub use follow::Follower;
