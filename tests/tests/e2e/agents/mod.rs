//! Recording real agent frameworks.
