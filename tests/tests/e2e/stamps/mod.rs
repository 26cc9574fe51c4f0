//! Stamping, upgrading and verifying files.
