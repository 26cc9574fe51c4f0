//! `peaklog archive`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use peaklog_node::{ErrorKind, Result, copies::Archive};
use serde_json::json;

use super::show;
use crate::{
    file::Sink,
    output::{self, Output, count},
    reach::FolderArgs,
};

#[derive(Subcommand)]
pub enum Command {
    /// Add what is new to the archive, once, for cron; serve does it as the log grows
    Write(Write),
    /// Get the log file or a run file out of an archive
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
pub struct Get {
    /// A folder, or s3://BUCKET/PREFIX
    place: String,
    /// This closed run's file, and not the log file
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Where to write; - is stdout
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// Replace a file that exists
    #[arg(long)]
    force: bool,
}

impl Command {
    pub async fn run(self, out: Output) -> Result<()> {
        match self {
            Self::Write(write) => write.run(out).await,
            Self::Get(get) => get.run(out).await,
        }
    }
}

impl Write {
    async fn run(self, out: Output) -> Result<()> {
        let log = self.folder.log()?;
        // Naming the bucket of the settings must not lose their lock.
        let is_meant = |to: &str| {
            self.place.as_ref().is_none_or(|place| {
                to.contains("://") && place.trim_end_matches('/') == to.trim_end_matches('/')
            })
        };
        let settings = log.settings()?.archive.filter(|settings| is_meant(&settings.to));
        let mut archive = match (&settings, &self.place) {
            (Some(settings), _) => Archive::of(settings, log.dir())?,
            (_, Some(place)) => Archive::at(place)?,
            _ => {
                let error = ErrorKind::Usage.error("no_archive", "peaklog.toml has no [archive]");
                return Err(error.hint("name one: peaklog archive write FOLDER"));
            }
        };
        let spinner = output::spinner("archiving");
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
        let mut sink = Sink::create(out, &self.output, self.force)?;
        let spinner = output::spinner("reading the archive");
        let mut contents = Archive::at(&self.place)?.read().await?;
        match &self.run {
            Some(run) => contents.run_file(run, &mut sink).await?,
            None => contents.log_file(&mut sink)?,
        }
        sink.finish()?;
        drop(spinner);
        if !contents.hidden().is_empty() {
            let hidden = show::some_of(contents.hidden());
            out.warn(format_args!(
                "a later version or a delete marker hides {hidden}; the first versions were read"
            ));
        }
        out.say(format_args!("wrote {}", self.output.display()));
        out.json(&json!({"path": self.output.to_string_lossy(), "hidden": contents.hidden()}));
        Ok(())
    }
}
