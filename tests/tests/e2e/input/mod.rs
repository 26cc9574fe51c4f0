//! Input as people save and type it, at its limits, and on its way to a terminal.

mod forms;
mod limits;
mod terminal;

use peaklog_tests::Workspace;

const MIB: usize = 1 << 20;

/// A log with the open run `r`, and the log's origin.
fn with_run() -> (Workspace, String) {
    let work = Workspace::empty();
    let origin = work.run(&["init", "--json"]).ok().json()["origin"].as_str().unwrap().into();
    work.run(&["run", "open", "--id", "r"]).ok();
    (work, origin)
}

fn count(work: &Workspace) -> u64 {
    work.run(&["run", "list", "--json"]).ok().json()["runs"][0]["count"].as_u64().unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
