//! `peaklog forget`

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use jiff::Timestamp;
use peaklog_node::{
    ErrorKind, Result,
    maintenance::{Forgetting, Forgotten},
    recorder::RunFilter,
};
use peaklog_prover::{Hash, StampKind, Subject};
use serde::Serialize;

use crate::{
    args::{files, kind_parser, log::FolderArgs, times::parse_time},
    output::{Exit, Output, bars, count, with_hint},
};

/// How many names a line lists. `--json` has them all.
const SHOWN: usize = 10;

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true).multiple(true)))]
pub struct Forget {
    /// A run, and the rest of the series that it starts
    #[arg(long, value_name = "ID", group = "what")]
    run: Vec<String>,
    /// The runs opened on behalf of this party with their sub-agents, and single events that name it so
    #[arg(long, value_name = "PARTY", group = "what")]
    on_behalf_of: Option<String>,
    /// The runs that this principal opened; with other filters, those that pass all
    #[arg(long, value_name = "NAME", group = "what")]
    principal: Option<String>,
    /// The runs opened before this time; with other filters, those that pass all
    #[arg(long, value_name = "TIME", group = "what", value_parser = parse_time)]
    before: Option<Timestamp>,
    /// Also the runs that those spawned, or that carry them on
    #[arg(long)]
    related: bool,
    /// Every stamp of this file, as it is now
    #[arg(long, value_name = "PATH", group = "what")]
    file: Vec<PathBuf>,
    /// How that file was hashed
    #[arg(long, requires = "file", default_value = "blake3", value_parser = kind_parser())]
    kind: StampKind,
    /// Every stamp of this digest
    #[arg(long, value_name = "HEX", group = "what")]
    digest: Vec<Hash>,
    /// Every stamp of the digest in this receipt
    #[arg(long, value_name = "PATH", group = "what")]
    receipt: Vec<PathBuf>,
    /// The stamp at this position in the log
    #[arg(long, value_name = "N", group = "what")]
    entry: Vec<u64>,
    /// For the record, such as a ticket's number; it stays readable for good
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Pass over what is under a legal hold, instead of refusing
    #[arg(long)]
    except_held: bool,
    /// Tell what would be destroyed, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    log: FolderArgs,
}

impl Forget {
    pub async fn run(self, out: Output) -> Result<Exit> {
        #[derive(Serialize)]
        struct Document<'a> {
            dry_run: bool,
            #[serde(flatten)]
            forgotten: &'a Forgotten,
        }
        let log = self.log.log()?;
        let dry_run = self.dry_run;
        let what = self.forgetting()?;
        let spinner = bars::spinner("forgetting");
        let forgotten = log.forget(&what).await?;
        drop(spinner);
        show(out, &forgotten, dry_run);
        out.json(&Document { dry_run, forgotten: &forgotten });
        Ok(Exit::DONE)
    }

    fn forgetting(self) -> Result<Forgetting> {
        let mut what = Forgetting::default();
        what.runs = self.run;
        what.related = self.related;
        what.digests = self.digest;
        what.entries = self.entry;
        what.reason = self.reason;
        what.except_held = self.except_held;
        what.dry_run = self.dry_run;
        if self.on_behalf_of.is_some() || self.principal.is_some() || self.before.is_some() {
            let filter = what.filter.insert(RunFilter::default());
            filter.on_behalf_of = self.on_behalf_of;
            filter.principal = self.principal;
            filter.to = self.before;
        }
        let bar = files::hashing_bar(self.file.iter().map(PathBuf::as_path));
        for path in &self.file {
            what.digests.push(files::digest(path, self.kind, &bar)?);
        }
        for path in &self.receipt {
            let Subject::Stamp(stamp) = peaklog_node::evidence::receipt_in(path).map_err(with_hint)?.subject
            else {
                let error =
                    ErrorKind::Usage.error("usage", format!("{} is not a stamp's receipt", path.display()));
                return Err(error.hint("peaklog forget --run ID"));
            };
            what.digests.push(stamp.digest);
        }
        Ok(what)
    }
}

fn some_of(names: &[impl ToString]) -> String {
    let shown = names.iter().take(SHOWN).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

fn show(out: Output, forgotten: &Forgotten, dry_run: bool) {
    let Forgotten { runs, events, entries, backups, .. } = forgotten;
    let did = if dry_run { "would destroy" } else { "destroyed" };
    if !runs.is_empty() {
        let events = count(*events, "event");
        let many = count(runs.len(), "run");
        out.say(format_args!("{did} the salts of {events} in {many}: {}", some_of(runs)));
        out.say("stays readable: all in those events but input, output and private, so also who acted, for whom, and what was read");
    }
    if !entries.is_empty() {
        let stamps = count(entries.len(), "stamp");
        out.say(format_args!("{did} the digest and salt of {stamps}: entry {}", some_of(entries)));
        out.say("stays readable: that there was a stamp, its kind and its time");
    }
    match (forgotten.resumed, dry_run) {
        (true, true) => out.say("would finish an earlier forget, which was cut short"),
        (true, false) => out.say("finished an earlier forget, which was cut short"),
        _ if runs.is_empty() && entries.is_empty() => {
            let is_held = !forgotten.held_runs.is_empty() || !forgotten.held_entries.is_empty();
            let why = if is_held {
                "nothing can be destroyed, since it is held"
            } else {
                "no salt is left to destroy"
            };
            return show_what_remains(out, forgotten, why);
        }
        _ => {}
    }
    if let Some(run) = &forgotten.recorded_in {
        out.say(format_args!("recorded in the run {run}"));
    }
    for backup in backups.iter().rev().take(SHOWN) {
        let unfinished = backup.draft.as_ref().map(|draft| format!(", under way or killed, in {draft}"));
        let unfinished = unfinished.unwrap_or_default();
        out.say(format_args!("still held by the backup {} of {}{unfinished}", backup.path, backup.made));
    }
    if backups.len() > SHOWN {
        out.say(format_args!("still held by {} more, which --json lists", backups.len() - SHOWN));
    }
    for place in &forgotten.out_of_reach {
        out.say(format_args!("still held by {place}"));
    }
    show_what_remains(
        out,
        forgotten,
        "still held by any receipt, disclosed run file or copy of this folder made before",
    );
}

fn show_what_remains(out: Output, forgotten: &Forgotten, last_line: &str) {
    out.say(last_line);
    let remaining = [
        (&forgotten.open_runs, "still open, so later events get new salts"),
        (&forgotten.related_runs, "spawned by these runs or carrying them on, and kept without --related"),
        (&forgotten.held_runs, "kept whole, because of a legal hold"),
        (&forgotten.read_by, "the digest stays readable among the reads of"),
    ];
    for (runs, what) in remaining.into_iter().filter(|(runs, _)| !runs.is_empty()) {
        out.warn(format_args!("{what}: {}", some_of(runs)));
    }
    if !forgotten.held_entries.is_empty() {
        out.warn(format_args!(
            "kept, because a held run read the digest: entry {}",
            some_of(&forgotten.held_entries)
        ));
    }
}
