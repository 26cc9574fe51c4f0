//! All that reaches the terminal or a file that the user names. Results go to stdout and the rest to stderr.
//!
//! Every line is escaped on its way out, so callers may put users' text in it as it is. The reports that
//! several commands share each have a module here.

mod advice;
pub mod audit_report;
pub mod bars;
pub mod check_report;
pub mod escape;
mod exit;
pub mod file;
pub mod long_list;
pub mod plan;
pub mod progress;
pub mod secret_file;
pub mod stamp_report;
pub mod tokens;
pub mod verdict;
mod words;

use std::{
    fmt::Display,
    io::{self, Write},
    path::Path,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use comfy_table::{Table, presets};
use escape::escape;
use peaklog_node::{Error, ErrorKind, Result};
use peaklog_prover::Verdict;
use serde::Serialize;
use serde_json::{Value, json};

use crate::output::escape::json_text;

pub use self::{
    advice::with_hint,
    exit::Exit,
    words::{count, shell_word, time},
};

/// Past this many files, only the totals and the failures are told in words.
pub const MAX_LINES: usize = 20;

/// Rises when a field of `--json` goes away or changes its meaning.
const SCHEMA_VERSION: u32 = 1;

/// Set once stdout holds a JSON document or a file's bytes, which nothing may follow.
static STDOUT_TAKEN: AtomicBool = AtomicBool::new(false);
/// The first error in writing to stdout.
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

    /// Prints text without escaping it, so it must hold nothing that came from a user.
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
        for column in table.column_iter_mut() {
            column.set_padding((0, 2));
        }
        for line in table.lines() {
            self.say(line.trim_end());
        }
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

    /// A remark on stderr. It is left out under `--json`.
    pub fn note(self, line: impl Display) {
        if !self.json {
            print_to_stderr(line);
        }
    }

    /// What the user can do next.
    pub fn hint(self, line: impl Display) {
        self.note(format_args!("hint: {line}"));
    }

    /// Something that the user must see, with or without `--json`.
    pub fn warn(self, line: impl Display) {
        print_to_stderr(format_args!("warning: {line}"));
    }

    /// An error that the command goes on after. Return it instead to stop.
    pub fn error(self, error: &Error) {
        print_to_stderr(format_args!("error: {}", error.message));
        if let Some(hint) = &error.hint {
            print_to_stderr(format_args!("hint: {hint}"));
        }
    }

    /// The error that ends the command.
    pub fn failure(self, error: &Error) {
        self.error(error);
        self.json(&error_json(error));
    }

    /// Help, the version, or what is wrong with the arguments.
    pub fn usage(self, usage: &clap::Error) {
        if !usage.use_stderr() {
            let _ = usage.print();
            return;
        }
        let text = usage.render().to_string();
        for line in text.lines() {
            print_to_stderr(line);
        }
        // The first paragraph says what is wrong, and the rest is advice.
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
pub fn check_delivered() -> Result<()> {
    match WRITE_FAILURE.get() {
        Some(error) => Err(Error::io(Path::new("stdout"), error)),
        None => Ok(()),
    }
}

fn print(text: String) {
    let mut stdout = io::stdout().lock();
    if let Err(error) = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush())
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        WRITE_FAILURE.get_or_init(|| error);
    }
}

fn print_to_stderr(line: impl Display) {
    // There is nowhere left to report a broken stderr.
    let _ = io::stderr().write_all((escape(line) + "\n").as_bytes());
}
