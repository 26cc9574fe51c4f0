//! What a coding agent writes to its hook.
#![no_main]

use peaklog_fuzz::on_log;
use peaklog_node::agents::HookCall;

libfuzzer_sys::fuzz_target!(|input: &str| {
    // A hook hashes the files that its input names, and those of this machine are none of the fuzzer's business.
    if !input.contains('/') && !input.contains("..") && !input.to_lowercase().contains("\\u002") {
        on_log(async |log| HookCall::parse(input)?.record(Ok(log.clone()), None).await);
    }
});
