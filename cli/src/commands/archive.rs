//! `peaklog archive`

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::{Args, Subcommand};
use jiff::Timestamp;
use peaklog_node::{
    Error, ErrorKind, Result,
    archive::{Archive, Contents},
    evidence::RunFileNames,
};
use serde_json::json;

use crate::{
    args::{
        hubs::HubArgs,
        log::FolderArgs,
        times::{parse_time, period},
    },
    output::{
        Exit, Output, audit_report, bars, count,
        file::{self, Sink},
    },
};

#[derive(Subcommand)]
pub enum Action {
    /// Add what is new to the archive, once, for cron; serve does it as the log grows
    Write(Write),
    /// Get the log file or run files out of an archive
    Get(Get),
}

#[derive(Args)]
pub struct Write {
    /// A folder, or s3://BUCKET/PREFIX [default: `to` under [archive] in peaklog.toml]
    place: Option<String>,
    #[command(flatten)]
    folder: FolderArgs,
}

#[derive(Args)]
#[command(mut_arg("hubs", |hubs| hubs.requires("runs")))]
pub struct Get {
    /// A folder, or s3://BUCKET/PREFIX
    place: String,
    /// This closed run's file, and not the log file
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Beside the log file, write each closed run's file into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "run")]
    runs: Option<PathBuf>,
    /// Only runs that had not ended before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time, requires = "runs", conflicts_with = "run")]
    from: Option<Timestamp>,
    /// Only runs opened before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time, requires = "runs", conflicts_with = "run")]
    to: Option<Timestamp>,
    #[command(flatten)]
    hubs: HubArgs,
    /// Where to write; - is stdout
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

impl Action {
    pub async fn run(self, out: Output) -> Result<Exit> {
        match self {
            Self::Write(write) => write.run(out).await?,
            Self::Get(get) => get.run(out).await?,
        }
        Ok(Exit::DONE)
    }
}

impl Write {
    async fn run(self, out: Output) -> Result<()> {
        let log = self.folder.log()?;
        // If the user names the bucket that the settings name, the lock in the settings still applies.
        let is_same_place = |to: &str| {
            self.place.as_ref().is_none_or(|place| {
                to.contains("://") && place.trim_end_matches('/') == to.trim_end_matches('/')
            })
        };
        let settings = log.settings()?.archive.filter(|settings| is_same_place(&settings.to));
        let mut archive = match (&settings, &self.place) {
            (Some(settings), _) => Archive::of(settings, log.dir())?,
            (_, Some(place)) => Archive::at(place)?,
            _ => {
                let error = ErrorKind::Usage.error("no_archive", "peaklog.toml has no [archive]");
                return Err(error.hint("name one: peaklog archive write FOLDER"));
            }
        };
        let spinner = bars::spinner("archiving");
        let added = if settings.is_some() {
            archive.write_and_record(&log).await?
        } else {
            archive.write(&log).await?
        };
        drop(spinner);
        out.json(&added);
        out.say(format_args!(
            "archived {}, {} and {}; {archive} holds {}",
            count(added.entries, "entry"),
            count(added.anchors, "anchor"),
            count(added.runs, "run"),
            count(added.size, "entry"),
        ));
        if archive.is_unlocked_bucket().await {
            out.warn(format_args!(
                "{archive} does not lock new objects; set lock_days, or a default retention"
            ));
        }
        Ok(())
    }
}

impl Get {
    async fn run(self, out: Output) -> Result<()> {
        if self.from.zip(self.to).is_some_and(|(from, to)| from >= to) {
            return Err(ErrorKind::Usage.error("usage", "--from must be before --to"));
        }
        let mut sink = Sink::create(out, &self.output, self.force)?;
        let spinner = bars::spinner("reading the archive");
        let mut contents = Archive::at(&self.place)?.read().await?;
        match &self.run {
            Some(id) => {
                let run = contents.run(id)?;
                contents.run_file(&run, &mut sink).await?;
            }
            None => contents.log_file(&mut sink)?,
        }
        let written = match &self.runs {
            Some(folder) => Some(self.write_runs(&mut contents, folder, out).await?),
            None => None,
        };
        sink.finish()?;
        drop(spinner);
        if !contents.hidden().is_empty() {
            let hidden = audit_report::some_of(contents.hidden());
            out.warn(format_args!(
                "a later version or a delete marker hides {hidden}; the first versions were read"
            ));
        }
        out.say(format_args!("wrote {}", self.output.display()));
        if let Some((folder, written)) = self.runs.as_ref().zip(written) {
            out.say(format_args!("wrote {} into {}", count(written, "run file"), folder.display()));
        }
        out.json(&json!({"path": self.output.to_string_lossy(), "run_files": written, "hidden": contents.hidden()}));
        Ok(())
    }

    async fn write_runs(&self, contents: &mut Contents, folder: &Path, out: Output) -> Result<usize> {
        let (runs, open) = contents.runs_with_hubs(period(self.from, self.to), &self.hubs.sources()?).await?;
        let mut names = RunFileNames::default();
        if !open.is_empty() {
            out.warn(format_args!(
                "an archive has no file of a run that is still open: {}",
                audit_report::some_of(&open)
            ));
            out.hint("audit it with --archive, since audit --runs would call those runs missing");
        }
        fs::create_dir_all(folder).map_err(|error| Error::io(folder, &error))?;
        for run in &runs {
            let mut sink = Sink::create(out, &folder.join(names.of(run.id())), self.force)?;
            contents.run_file(run, &mut sink).await?;
            sink.place()?;
        }
        file::sync_folder(folder).map(|()| runs.len())
    }
}
