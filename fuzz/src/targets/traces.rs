//! OTLP as JSON, protobuf and gzip.

use crate::shared::on_log;
use peaklog_node::telemetry::Capture;

pub fn run(input: &[u8]) {
    on_log(async |log| {
        let mut capture = Capture::open(std::io::Cursor::new(input.to_vec()))?;
        while log.import_next(&mut capture).await?.is_some() {}
        Ok(())
    });
}
