//! Mirrors and archives.
