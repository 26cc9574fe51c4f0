//! The built binary, used as people use it, against real stores and Anvil.
//!
//! `script/test` runs these on SQLite, and again with every log in PostgreSQL. What only one store has is in
//! `postgres/` and in the folders named `sqlite/`, or starts with `only_on_sqlite!()`.

mod agents;
mod anchoring;
mod archive;
mod audit;
mod containers;
mod evidence;
mod frozen;
mod hub;
mod input;
mod maintenance;
mod manual;
mod member;
mod mirror;
mod postgres;
mod recorder;
mod shares;
mod telemetry;
