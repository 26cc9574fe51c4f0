//! Several nodes that serve one log, each from its own folder.

mod changes;
mod faults;
mod load;
mod promises;
mod proxy;
mod rig;

use peaklog_tests::{Postgres, Workspace};

/// Gives `machine` its one copy of the log's folder.
fn with_copy_of(first: &Workspace, machine: Workspace) -> Workspace {
    first.shell(&format!("cp -r .peaklog '{}'", machine.path("").display())).ok();
    machine
}

/// The id of the process that holds a lock, and the lock's epoch.
fn holder(database: &Postgres, lock: &str) -> Option<(u32, u64)> {
    let row = database
        .sql(&format!("SELECT epoch, convert_from(holder, 'UTF8') FROM peaklog.locks WHERE name = '{lock}'"));
    let (epoch, holder) = row.split_once("|process ")?;
    Some((holder.split(' ').next()?.parse().unwrap(), epoch.parse().unwrap()))
}
