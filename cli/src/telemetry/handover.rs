//! What an auditor is handed: the log file, and a folder of run files.

use std::{collections::HashMap, fs, io::Write, path::Path};

use peaklog_node::{Client, Error, Result, recorder::RunFilter};
use serde_json::json;

use crate::{
    file::{self, Sink},
    output::{self, Output, count, shell_word},
};

/// Writes the log file to `path`, and the runs that pass a filter into a folder.
pub async fn write(
    out: Output,
    client: &Client,
    path: &Path,
    runs: Option<(&Path, RunFilter)>,
    force: bool,
) -> Result<()> {
    let mut sink = Sink::create(out, path, force)?;
    let folder = runs.as_ref().map(|(folder, _)| *folder);
    if let Some(folder) = folder {
        fs::create_dir_all(folder).map_err(|error| Error::io(folder, &error))?;
    }
    let progress = output::spinner("exporting");
    // The log comes first, so that no run file is older than its last capsule there.
    let fetched = client.export_log(0, &mut sink).await;
    // If writing was what failed, this fails again, and tells a closed pipe from a full disk.
    sink.flush().map_err(|error| file::write_error(path, &error)).and(fetched)?;
    let written = match runs {
        Some((folder, filter)) => Some(write_runs(out, client, folder, filter, force).await?),
        None => None,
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
    out.hint(audit);
    Ok(())
}

async fn write_runs(
    out: Output,
    client: &Client,
    folder: &Path,
    mut filter: RunFilter,
    force: bool,
) -> Result<u64> {
    let (mut names, mut written) = (FileNames::default(), 0);
    loop {
        let page = client.runs(&filter).await?;
        let Some(last) = page.last() else { return file::sync_folder(folder).map(|()| written) };
        filter.after = Some(last.run.clone());
        for summary in page {
            let mut sink = Sink::create(out, &folder.join(names.of(&summary.run)), force)?;
            client.export_run(&summary.run, false, &mut sink).await?;
            sink.place()?;
            written += 1;
        }
    }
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
