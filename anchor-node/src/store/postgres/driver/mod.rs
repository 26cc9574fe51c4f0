//! All that needs the crates of the feature `postgres`: connections, TLS, and the cipher for secrets.

pub(super) mod cipher;
mod error;
mod link;
mod pool;
mod url;

pub(super) use pool::{Connection, Pool};
