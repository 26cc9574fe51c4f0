//! What only PostgreSQL has. Any number of nodes share a log that lies there.
//!
//! A log is one *schema* of the database. A hub's schema is the *home* of its tenants' too, and a log that is
//! no tenant is its own home. The home's table `stores` has a row for each of its logs.
//!
//! ```text
//! Db ─► session ─► queue ─► driver ─► PostgreSQL
//!          │
//!          └─► database: the log's row in `stores`, checked at the start of each transaction
//! ```
//!
//! - **One writer at a time.** A write starts by updating the log's row, and holds that lock until it commits.
//! - **Few round trips.** A batch of events takes two: one for the lock and all that its jobs will look up,
//!   and one for their rows and the commit.
//! - **No fork after a failover.** A node refuses a database that may lose a commit, or has lost one.
//! - **Secrets** lie in the database, wrapped under a secret that does not.

mod batch;
mod catalog;
mod database;
mod definitions;
#[cfg_attr(not(feature = "postgres"), path = "no_driver.rs")]
mod driver;
mod look_ahead;
mod place;
mod queue;
mod schema;
mod secrets;
mod seen;
mod session;
mod sql;
mod value;

pub(super) use batch::serve;
pub(crate) use catalog::Flaw;
pub(super) use database::{Database, Mode, State};
pub(super) use place::Place;
pub(crate) use secrets::StoreSecret;
pub(super) use session::Session;
pub(super) use value::Value;
