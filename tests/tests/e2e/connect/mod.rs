//! Hooks, git and imports.
