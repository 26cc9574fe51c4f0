//! The built binary, used as people use it, against real SQLite files and Anvil.

mod agents;
mod chain;
mod connect;
mod copies;
mod frozen;
mod input;
mod manual;
mod runs;
mod stamps;
mod upkeep;
