//! Coding agents' hooks, and git.
