//! The guides and the demo.
