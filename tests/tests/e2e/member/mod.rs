//! A log that is anchored through real hubs. A hub's faults are played by a proxy in front of it.

mod demo;
mod faults;
mod joining;
mod maintenance;
mod rig;
mod working;
