//! Coding agents and git, recorded through their hooks.
//!
//! ```text
//! agent ─► HookCall ────► intent, outcome, reads ──┐
//!   └─ shell ─► git ─► Repository ─► commit, rewrite ─┴─► the conversation's run ─► explain, influenced
//! ```
//!
//! This code stands in for short-lived hook processes: it reads their environment, and blocks on files
//! and on `git`.

mod ask;
mod files;
mod git;
mod hook;
mod session;

pub use ask::{Claim, Explained, explain, influenced};
pub use files::find_log;
pub use git::{GitHook, Repository};
pub use hook::{Agent, HookCall};
