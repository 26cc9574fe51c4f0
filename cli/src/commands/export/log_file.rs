//! What an auditor is handed: the log file, and a folder of run files.

use std::{fs, io::Write, path::Path};

use jiff::Timestamp;
use peaklog_node::{
    Client, Error, Result,
    audit::{self, HubSource},
    evidence::{RunFileNames, is_dash},
};
use serde_json::json;

use crate::{
    args::times::period,
    output::{
        Output, bars, count,
        file::{self, Sink},
        shell_word,
    },
};

/// Where the run files go, and the period that they are wanted for.
pub struct Runs<'a> {
    pub folder: &'a Path,
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
    pub hubs: &'a [HubSource],
}

/// Writes the log file to `path`, and the file of each run that an audit of it will ask for.
pub async fn write(
    out: Output,
    client: &Client,
    path: &Path,
    runs: Option<Runs<'_>>,
    force: bool,
) -> Result<()> {
    let mut sink = Sink::create(out, path, force)?;
    let folder = runs.as_ref().map(|runs| runs.folder);
    if let Some(folder) = folder {
        fs::create_dir_all(folder).map_err(|error| Error::io(folder, &error))?;
    }
    let progress = bars::spinner("exporting");
    // The log comes first, so that no run file is older than its last capsule there.
    let fetched = match &runs {
        Some(runs) => audit::export_with_runs(client, period(runs.from, runs.to), runs.hubs, &mut sink).await,
        None => client.export_log(0, &mut sink).await.map(|()| Vec::new()),
    };
    // If writing was what failed, this fails again, and tells a closed pipe from a full disk.
    sink.flush().map_err(|error| file::write_error(path, &error))?;
    let ids = fetched?;
    let written = match folder {
        Some(folder) => Some(write_runs(out, client, folder, &ids, force).await?),
        None => None,
    };
    sink.finish()?;
    drop(progress);

    out.json(&json!({"path": path.to_string_lossy(), "run_files": written}));
    if is_dash(path) {
        return Ok(());
    }
    let mut audit = format!("peaklog audit {}", shell_word(path));
    out.say(format_args!("wrote the log file {}", path.display()));
    if let Some((folder, written)) = folder.zip(written) {
        out.say(format_args!("wrote {} into {}", count(written, "run file"), folder.display()));
        audit += &format!(" --runs {}", shell_word(folder));
    }
    if let Some(Runs { from, to, hubs, .. }) = runs {
        if let Some(time) = from {
            audit += &format!(" --from {time}");
        }
        if let Some(time) = to {
            audit += &format!(" --to {time}");
        }
        audit += &" --hub URL".repeat(hubs.len());
    }
    out.hint(audit);
    Ok(())
}

async fn write_runs(
    out: Output,
    client: &Client,
    folder: &Path,
    ids: &[String],
    force: bool,
) -> Result<usize> {
    let mut names = RunFileNames::default();
    for id in ids {
        let mut sink = Sink::create(out, &folder.join(names.of(id)), force)?;
        client.export_run(id, false, &mut sink).await?;
        sink.place()?;
    }
    file::sync_folder(folder).map(|()| ids.len())
}
