//! Anchoring, and reading chains.
