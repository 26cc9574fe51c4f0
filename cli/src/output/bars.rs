//! Progress bars, and the library's notices that are shown while one runs.

use std::{
    sync::{Mutex, PoisonError},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use peaklog_node::evidence::{FileEvent, Stage};

use crate::output::{self, Output, escape::escape};

/// How many of the system's files a warning names.
const SYSTEM_FILES_SHOWN: usize = 3;

/// A callback that shows each event on the terminal.
pub fn show_events(out: Output) -> impl Fn(FileEvent<'_>) + Sync {
    let current = Mutex::new(ProgressBar::hidden());
    move |event| {
        let mut bar = current.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            FileEvent::Began(stage) => *bar = bar_for(stage),
            FileEvent::Advanced(amount) => bar.inc(amount),
            FileEvent::Ended => *bar = ProgressBar::hidden(),
            notice => bar.suspend(|| show_notice(out, notice)),
        }
    }
}

fn bar_for(stage: Stage) -> ProgressBar {
    match stage {
        Stage::Hashing(bytes) => bytes_bar("hashing", bytes),
        Stage::Stamping(rows) => count_bar("stamping", rows),
        Stage::Upgrading(files) => count_bar("upgrading", files),
        Stage::Waiting => spinner("waiting for a final anchor"),
    }
}

fn show_notice(out: Output, notice: FileEvent<'_>) {
    match notice {
        FileEvent::PassedOverLitter(paths) => {
            let names: Vec<_> =
                paths.iter().take(SYSTEM_FILES_SHOWN).map(|path| path.to_string_lossy()).collect();
            let more = if paths.len() > names.len() { ", ..." } else { "" };
            let files = output::count(paths.len(), "system file");
            out.warn(format_args!("passed over {files}: {}{more}", names.join(", ")));
        }
        FileEvent::PassedOverSpecial(count) => {
            out.warn(format_args!("links and special files were passed over ({count}); name one to take it"));
        }
        FileEvent::KeptReplaced { path, copy } => {
            out.warn(format_args!("the old {} is now {}", path.display(), copy.display()));
        }
        FileEvent::KeptUnconfirmed { path, copy } => out.warn(format_args!(
            "no chain confirmed the new anchor of {}, so the earlier file is kept as {}",
            path.display(),
            copy.display()
        )),
        FileEvent::LogUnavailable(error) => out.warn(format_args!("{error}; still waiting")),
        FileEvent::StillWaiting => {
            out.note("still waiting: anchors come from peaklog serve or peaklog anchor")
        }
        FileEvent::Began(_) | FileEvent::Advanced(_) | FileEvent::Ended => {}
    }
}

/// A bar over a number of bytes. Like the others it shows only on a terminal, and goes when dropped.
pub fn bytes_bar(doing: &str, total: u64) -> ProgressBar {
    styled(ProgressBar::new(total), doing, "{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}")
}

/// A bar over a number of things.
pub fn count_bar(doing: &str, total: u64) -> ProgressBar {
    styled(ProgressBar::new(total), doing, "{msg} {wide_bar} {human_pos}/{human_len} {eta}")
}

/// A sign of life for work of unknown length.
pub fn spinner(doing: &str) -> ProgressBar {
    let spinner = styled(ProgressBar::new_spinner(), doing, "{spinner} {msg} {elapsed}");
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    spinner
}

fn styled(bar: ProgressBar, doing: &str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    bar.with_style(style).with_message(escape(doing)).with_finish(ProgressFinish::AndClear)
}
