//! All that reaches the terminal. Results go to stdout and the rest to stderr.
//!
//! Every line is escaped on its way out, so callers may put users' text in it as it is.

use std::{
    fmt::Display,
    io::{self, Write},
    path::Path,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use comfy_table::{Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use peaklog_node::{Error, ErrorKind, Result};
use peaklog_prover::Verdict;
use serde::Serialize;
use serde_json::{Value, json};

pub use crate::escape::{escape, json_text};

/// Past this many files, only the totals and the failures are told in words.
pub const MAX_LINES: usize = 20;

/// Rises when a field of `--json` goes away or changes its meaning.
const SCHEMA_VERSION: u32 = 1;

/// Set once stdout holds a JSON document or a file's bytes, which nothing may follow.
static STDOUT_TAKEN: AtomicBool = AtomicBool::new(false);
static WRITE_FAILURE: OnceLock<io::Error> = OnceLock::new();

/// The user's choice between words and JSON. A command calls both [`Output::say`] and [`Output::json`],
/// and only one of them prints.
#[derive(Clone, Copy)]
pub struct Output {
    json: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json }
    }

    pub fn is_json(self) -> bool {
        self.json
    }

    /// One line of the result. It goes to stderr if a file was written to stdout.
    pub fn say(self, line: impl Display) {
        if STDOUT_TAKEN.load(Ordering::Relaxed) {
            self.note(line);
        } else if !self.json {
            print(escape(line) + "\n");
        }
    }

    /// Text that holds nothing of a user's, as it is.
    pub fn verbatim(self, text: &str) {
        if !self.json {
            print(text.into());
        }
    }

    /// Lines of the result, in aligned columns. `header` may be empty.
    pub fn table(self, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        if self.json {
            return;
        }
        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        if !header.is_empty() {
            table.set_header(header);
        }
        table.add_rows(rows.into_iter().map(|row| row.into_iter().map(escape)));
        table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
        table.lines().for_each(|line| self.say(line.trim_end()));
    }

    /// The result, as an object. Only the first call prints.
    pub fn json(self, result: &impl Serialize) {
        #[derive(Serialize)]
        struct Document<T> {
            schema_version: u32,
            #[serde(flatten)]
            result: T,
        }
        if self.json && !STDOUT_TAKEN.swap(true, Ordering::Relaxed) {
            print(json_text(&Document { schema_version: SCHEMA_VERSION, result }) + "\n");
        }
    }

    /// A remark beside the result. JSON needs none.
    pub fn note(self, line: impl Display) {
        if !self.json {
            print_aside(line);
        }
    }

    /// The next step.
    pub fn hint(self, line: impl Display) {
        self.note(format_args!("hint: {line}"));
    }

    /// Something that the user must see, with or without `--json`.
    pub fn warn(self, line: impl Display) {
        print_aside(format_args!("warning: {line}"));
    }

    /// An error that the command goes on after. Return it instead to stop.
    pub fn error(self, error: &Error) {
        print_aside(format_args!("error: {}", error.message));
        error.hint.iter().for_each(|hint| print_aside(format_args!("hint: {hint}")));
    }

    /// The error that ends the command.
    pub fn failure(self, error: &Error) {
        self.error(error);
        self.json(&error_json(error));
    }

    /// Help, the version, or what is wrong with the arguments.
    pub fn usage(self, usage: &clap::Error) {
        if !usage.use_stderr() {
            return drop(usage.print());
        }
        let text = usage.render().to_string();
        text.lines().for_each(print_aside);
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
        self.json(&error_json(&ErrorKind::Usage.error("usage", cause).hint("peaklog --help")));
    }

    /// Keeps stdout for a file's bytes.
    pub fn take_stdout(self) -> Result<()> {
        if self.json {
            let error = ErrorKind::Usage.error("usage", "--json and the file cannot both go to stdout");
            return Err(error.hint("name a file with -o, or leave out --json"));
        }
        STDOUT_TAKEN.store(true, Ordering::Relaxed);
        Ok(())
    }
}

/// How every failure looks under `--json`, be it the command's or that of one of its inputs.
pub fn error_json(error: &Error) -> Value {
    let verdict = match error.kind {
        ErrorKind::Invalid => Some(Verdict::Invalid),
        ErrorKind::Pending => Some(Verdict::Pending),
        ErrorKind::Unavailable => Some(Verdict::Unchecked),
        _ => None,
    };
    json!({"verdict": verdict, "code": error.code, "message": error.message, "hint": error.hint})
}

/// Fails if a result could not be written. A reader that left early, such as `head`, is no failure.
pub fn delivered() -> Result<()> {
    WRITE_FAILURE.get().map_or(Ok(()), |error| Err(Error::io(Path::new("stdout"), error)))
}

fn print(text: String) {
    let mut stdout = io::stdout().lock();
    if let Err(error) = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush())
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        WRITE_FAILURE.get_or_init(|| error);
    }
}

fn print_aside(line: impl Display) {
    // There is nowhere left to report a broken stderr.
    let _ = io::stderr().write_all((escape(line) + "\n").as_bytes());
}

/// Unix seconds as `2026-03-02 09:14:23 UTC`.
pub fn time(seconds: u64) -> String {
    let time = i64::try_from(seconds).ok().and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    time.map_or_else(|| format!("Unix time {seconds}"), |time| time.strftime("%F %T UTC").to_string())
}

/// `1 file`, `2 files`.
pub fn count(n: impl TryInto<u64>, noun: &str) -> String {
    match (n.try_into().unwrap_or(u64::MAX), noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (n, Some(stem)) => format!("{n} {stem}ries"),
        (n, None) => format!("{n} {noun}s"),
    }
}

/// A path as a word of a command that a hint offers for pasting into a shell.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let lead = if text.starts_with('-') { "./" } else { "" };
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "._-/:@+,".contains(c)) {
        return format!("{lead}{text}");
    }
    format!("'{lead}{}'", text.replace('\'', r"'\''"))
}

/// A bar over a number of bytes. Like the others it shows only on a terminal, and goes when dropped.
pub fn bytes_bar(doing: &str, total: u64) -> ProgressBar {
    progress(ProgressBar::new(total), doing, "{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}")
}

/// A bar over a number of things.
pub fn count_bar(doing: &str, total: u64) -> ProgressBar {
    progress(ProgressBar::new(total), doing, "{msg} {wide_bar} {human_pos}/{human_len} {eta}")
}

/// A sign of life for work of unknown length.
pub fn spinner(doing: &str) -> ProgressBar {
    let spinner = progress(ProgressBar::new_spinner(), doing, "{spinner} {msg} {elapsed}");
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    spinner
}

fn progress(bar: ProgressBar, doing: &str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    bar.with_style(style).with_message(escape(doing)).with_finish(ProgressFinish::AndClear)
}
