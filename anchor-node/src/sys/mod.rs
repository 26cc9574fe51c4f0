//! What the node needs of the operating system.

pub mod fs;
