//! What an auditor is handed: the log file, and a folder of run files.

use std::{collections::HashMap, fs, io::Write, path::Path};

use jiff::Timestamp;
use peaklog_node::{Client, Error, Result, audit, recorder::RunFilter};
use serde_json::json;

use crate::{
    copies::period,
    file::{self, Sink},
    output::{self, Output, count, shell_word},
};

/// Where the run files go, and the period that they are wanted for.
pub struct Runs<'a> {
    pub folder: &'a Path,
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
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
    let progress = output::spinner("exporting");
    // The log comes first, so that no run file is older than its last capsule there.
    let fetched = match runs.as_ref().map(|runs| period(runs.from, runs.to)) {
        Some(period) if period.is_bounded() => {
            audit::export_for_period(client, period, &mut sink).await.map(Some)
        }
        _ => client.export_log(0, &mut sink).await.map(|()| None),
    };
    // If writing was what failed, this fails again, and tells a closed pipe from a full disk.
    let in_period = sink.flush().map_err(|error| file::write_error(path, &error)).and(fetched)?;
    let written = match (folder, in_period) {
        (Some(folder), Some(ids)) => Some(write_runs(out, client, folder, &ids, force).await?),
        (Some(folder), None) => Some(write_runs(out, client, folder, &all_runs(client).await?, force).await?),
        (None, _) => None,
    };
    sink.finish()?;
    drop(progress);

    out.json(&json!({"path": path.to_string_lossy(), "run_files": written}));
    if file::is_dash(path) {
        return Ok(());
    }
    let mut audit = format!("peaklog audit {}", shell_word(path));
    out.say(format_args!("wrote the log file {}", path.display()));
    if let Some((folder, written)) = folder.zip(written) {
        out.say(format_args!("wrote {} into {}", count(written, "run file"), folder.display()));
        audit += &format!(" --runs {}", shell_word(folder));
    }
    if let Some(Runs { from, to, .. }) = runs {
        audit.extend(from.map(|time| format!(" --from {time}")));
        audit.extend(to.map(|time| format!(" --to {time}")));
    }
    out.hint(audit);
    Ok(())
}

async fn all_runs(client: &Client) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    let mut filter = RunFilter::default();
    loop {
        let page = client.runs(&filter).await?;
        let Some(last) = page.last() else { return Ok(ids) };
        filter.after = Some(last.run.clone());
        ids.extend(page.into_iter().map(|summary| summary.run));
    }
}

async fn write_runs(
    out: Output,
    client: &Client,
    folder: &Path,
    ids: &[String],
    force: bool,
) -> Result<usize> {
    let mut names = FileNames::default();
    for id in ids {
        let mut sink = Sink::create(out, &folder.join(names.of(id)), force)?;
        client.export_run(id, false, &mut sink).await?;
        sink.place()?;
    }
    file::sync_folder(folder).map(|()| ids.len())
}

/// Names that stay apart on any file system, including those that ignore case or refuse a colon.
#[derive(Default)]
pub struct FileNames(HashMap<String, u32>);

impl FileNames {
    pub fn of(&mut self, run: &str) -> String {
        let spell = |byte: u8| match byte {
            b'.' | b'_' | b'-' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        };
        let stem: String = run.bytes().map(spell).collect();
        match self.0.entry(stem.to_lowercase()).and_modify(|seen| *seen += 1).or_insert(1) {
            1 => format!("{stem}.peak.jsonl"),
            nth => format!("{stem}~{nth}.peak.jsonl"),
        }
    }
}
