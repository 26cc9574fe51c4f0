//! OTLP log records, as JSON and as protobuf.

use std::sync::LazyLock;

use crate::{served::Served, shared::wait};

pub fn run(input: &[u8]) {
    static NODE: LazyLock<Served> = LazyLock::new(Served::log);
    let node = &*NODE;
    let media_type = if input.starts_with(b"{") { "application/json" } else { "application/x-protobuf" };
    wait(node.ask("POST", "/v1/logs", media_type, input));
}
