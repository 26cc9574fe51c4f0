//! OTLP as JSON, protobuf and gzip.
#![no_main]

use peaklog_fuzz::on_log;
use peaklog_node::telemetry::Capture;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    on_log(async |log| {
        let mut capture = Capture::open(std::io::Cursor::new(input.to_vec()))?;
        while log.import_next(&mut capture).await?.is_some() {}
        Ok(())
    });
});
