//! The library's progress, as bars and warnings.

use std::sync::{Mutex, PoisonError};

use indicatif::ProgressBar;
use peaklog_node::evidence::{Event, Stage};

use crate::output::{self, Output};

/// How many of the system's files a warning names.
const NAMED_LITTER: usize = 3;

/// A callback that shows each event on the terminal.
pub fn shown(out: Output) -> impl Fn(Event<'_>) + Sync {
    let current = Mutex::new(ProgressBar::hidden());
    move |event| {
        let mut bar = current.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Began(stage) => *bar = bar_for(stage),
            Event::Advanced(amount) => bar.inc(amount),
            Event::Ended => *bar = ProgressBar::hidden(),
            notice => bar.suspend(|| tell(out, notice)),
        }
    }
}

fn bar_for(stage: Stage) -> ProgressBar {
    match stage {
        Stage::Hashing(bytes) => output::bytes_bar("hashing", bytes),
        Stage::Stamping(rows) => output::count_bar("stamping", rows),
        Stage::Upgrading(files) => output::count_bar("upgrading", files),
        Stage::Waiting => output::spinner("waiting for a final anchor"),
    }
}

fn tell(out: Output, notice: Event<'_>) {
    match notice {
        Event::PassedOverLitter(paths) => {
            let names: Vec<_> = paths.iter().take(NAMED_LITTER).map(|path| path.to_string_lossy()).collect();
            let more = if paths.len() > names.len() { ", ..." } else { "" };
            let files = output::count(paths.len(), "system file");
            out.warn(format_args!("passed over {files}: {}{more}", names.join(", ")));
        }
        Event::PassedOverSpecial(count) => {
            out.warn(format_args!("links and special files were passed over ({count}); name one to take it"));
        }
        Event::KeptReplaced { path, copy } => {
            out.warn(format_args!("the old {} is now {}", path.display(), copy.display()));
        }
        Event::KeptUnconfirmed { path, copy } => out.warn(format_args!(
            "no chain confirmed the new anchor of {}, so the earlier file is kept as {}",
            path.display(),
            copy.display()
        )),
        Event::LogUnavailable(error) => out.warn(format_args!("{error}; still waiting")),
        Event::StillWaiting => out.note("still waiting: anchors come from peaklog serve or peaklog anchor"),
        Event::Began(_) | Event::Advanced(_) | Event::Ended => {}
    }
}
