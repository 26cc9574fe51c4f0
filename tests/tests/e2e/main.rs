//! The built binary, used as people use it, against real SQLite files and Anvil.

mod agents;
mod anchoring;
mod archive;
mod audit;
mod evidence;
mod frozen;
mod hub;
mod input;
mod maintenance;
mod manual;
mod member;
mod mirror;
mod recorder;
mod telemetry;
