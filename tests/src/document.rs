//! Documents as tests.
//!
//! The `console` blocks of a page run in order, in one bash, so variables, `cd` and `$?` carry over. A command
//! starts with `$ ` and goes on in lines that start with `> `, after a `\`, or to the end of a here-document.
//! The lines after it are its stdout and stderr, where `[..]` stands for any text within a line and `...` for
//! any lines. A command must exit with 0, unless its last line gives another code, as `[exit 3]` does.
//! Blocks of other languages, such as `sh`, are not run.
//! A page is skipped if its commands name one of a few optional programs, and that is not installed.

use std::{fmt::Write, fs};

use crate::{Anvil, Workspace, lacks, root};

const NEXT: &str = "\u{1e}";
const OPTIONAL: [&str; 6] = ["curl", "git", "jq", "openssl", "python3", "sqlite3"];

struct Step {
    line: usize,
    command: String,
    expected: String,
    exit_code: u8,
}

/// Runs a page, such as `docs/start/stamping.md`, in an empty folder with `ETH_RPC_URL` set to a new Anvil.
#[track_caller]
pub fn run_document(page: &str) {
    let anvil = Anvil::start();
    run_document_in(page, &Workspace::empty().env("ETH_RPC_URL", anvil.url()));
}

/// Runs a page in a folder that the test has prepared.
#[track_caller]
pub fn run_document_in(page: &str, work: &Workspace) {
    let steps = steps(&fs::read_to_string(root().join(page)).unwrap());
    assert!(!steps.is_empty(), "{page} has no console block");
    let words = || steps.iter().flat_map(|step| step.command.split([' ', '\n', '(']));
    if OPTIONAL.into_iter().any(|program| words().any(|word| word == program) && lacks(program)) {
        return;
    }
    let mut script =
        String::from("set +eu +o pipefail\nexec 2>&1\ntrap 'kill $(jobs -p) 2>/dev/null; wait' EXIT\n");
    for Step { command, .. } in &steps {
        writeln!(script, "{command}\n_exit=$?; printf '{NEXT}%s{NEXT}' $_exit; (exit $_exit)").unwrap();
    }
    let outcome = work.shell(&script);
    let mut parts = outcome.stdout.split(NEXT);
    for Step { line, command, expected, exit_code } in &steps {
        let place = format!("{page}:{line}: $ {command}");
        let (Some(actual), Some(exit)) = (parts.next(), parts.next()) else {
            panic!("{place}\nthe shell ended here\n{outcome}");
        };
        assert_eq!(exit, exit_code.to_string(), "the exit code of {place}\n{actual}");
        // Shown only if the comparison fails.
        println!("{place}");
        let actual: String = actual.lines().map(|line| line.trim_end().to_owned() + "\n").collect();
        let assert = snapbox::Assert::new().normalize_paths(false);
        assert.eq(actual, snapbox::Data::text(expected));
    }
}

fn steps(page: &str) -> Vec<Step> {
    let mut steps = Vec::<Step>::new();
    let mut in_block = false;
    // The word that ends the here-document that is being read.
    let mut here_end = None::<String>;
    for (line, text) in (1..).zip(page.lines()) {
        if !in_block || text == "```" {
            in_block = text == "```console";
            continue;
        }
        if let Some(command) = text.strip_prefix("$ ").filter(|_| here_end.is_none()) {
            here_end = here_document_end(command);
            steps.push(Step { line, command: command.into(), expected: String::new(), exit_code: 0 });
            continue;
        }
        let step = steps.last_mut().expect("a console block starts with a command");
        let prompted = text.strip_prefix("> ").filter(|_| step.expected.is_empty());
        let continues_command = here_end.is_some() || prompted.is_some() || step.command.ends_with('\\');
        if continues_command {
            let text = prompted.unwrap_or(text);
            write!(step.command, "\n{text}").unwrap();
            here_end = match here_end {
                Some(end) if end == text => None,
                Some(end) => Some(end),
                None => here_document_end(text),
            };
        } else if let Some(code) = stated_exit_code(text) {
            step.exit_code = code;
        } else {
            writeln!(step.expected, "{text}").unwrap();
        }
    }
    steps
}

/// The code in a line such as `[exit 3]`.
fn stated_exit_code(line: &str) -> Option<u8> {
    line.strip_prefix("[exit ")?.strip_suffix(']')?.parse().ok()
}

fn here_document_end(command: &str) -> Option<String> {
    let word = command.split_once("<<")?.1.split_whitespace().next()?;
    (!word.starts_with('<')).then(|| word.trim_matches(['\'', '"']).into())
}

/// The manual's Rust examples, as doc tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/reference/rust.md")]
struct RustExamples;
