//! Coding agents and git.

mod ask;
mod files;

pub use ask::influenced;
