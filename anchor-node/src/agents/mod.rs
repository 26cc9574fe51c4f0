//! Coding agents and git, recorded through their hooks.
//!
//! ```text
//! agent ─► HookCall ────► intent, outcome, reads ──┐
//!   └─ shell ─► git ─► Repository ─► commit, rewrite ─┴─► the conversation's run ─► explain, influenced
//! ```
//!
//! A *hook* is a command that an agent or git runs at each step. A *conversation* is one session of an
//! agent, and is recorded as a run. This code runs in those short-lived processes, so it reads their
//! environment, and it waits for files and for `git` on the calling thread.

mod ask;
mod backlog;
mod cache;
mod destination;
pub mod doctor;
mod files;
mod git;
mod hook;
pub mod mcp;
mod payload;
mod session;

pub use ask::{Claim, Explained, explain, influenced};
pub use destination::Destination;
pub use files::{find_log, repository_of};
pub use git::{GitHook, Repository};
pub use hook::{Agent, HookCall, HookStep, Turn};
