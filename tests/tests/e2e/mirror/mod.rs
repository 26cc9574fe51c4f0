//! Mirrors, and `audit --follow`.

mod alarms;
mod honest;
mod hubs;
