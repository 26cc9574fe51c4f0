//! Whatever the recorder accepts, as events or as a batch, makes a run that verifies and can be explained.

use crate::shared::on_log;
use peaklog_prover::verify::{self, Trust};

pub fn run(input: &[u8]) {
    on_log(async |log| {
        let run = log.open_run(&serde_json::json!({})).await?;
        match serde_json::from_slice(input) {
            Ok(batch) => log.record_series(&run, &batch).await?,
            Err(_) => log.record(Some(&run), input).await?,
        };
        let mut file = Vec::new();
        log.export_run(&run, true, &mut file).await.unwrap();
        let _sound = verify::run(&file[..], &Trust::default()).unwrap();
        log.run(&run).await.unwrap();
        let typed = String::from_utf8_lossy(&input[..input.len().min(100)]);
        log.influenced(&typed, true).await?;
        log.explain(&typed, None).await
    });
}
