//! Child processes, and what they printed.

use std::{
    fmt, fs,
    io::{Seek, Write},
    process::{Child, Command},
};

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::wait_for;

/// A process that is killed when dropped. Its output goes to files, so it never waits for a reader.
pub struct Running {
    child: Child,
    command: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

/// How a process ended. The checks return it, so that they chain.
#[derive(Clone)]
pub struct Outcome {
    command: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Running {
    /// Starts `command` with `input` as its stdin.
    pub fn start(command: &mut Command, input: &[u8]) -> Self {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input).and_then(|()| stdin.rewind()).unwrap();
        let stdout = NamedTempFile::new().unwrap();
        let stderr = NamedTempFile::new().unwrap();
        command.stdin(stdin).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let words = [command.get_program()].into_iter().chain(command.get_args()).take(30);
        let words = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot start {words}: {error}"));
        Self { child, command: words, stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// What it has printed so far.
    pub fn so_far(&mut self) -> Outcome {
        let code = self.child.try_wait().unwrap().and_then(|status| status.code());
        let text = |file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        Outcome {
            command: self.command.clone(),
            code,
            stdout: text(&self.stdout),
            stderr: text(&self.stderr),
        }
    }

    /// Waits for a whole line with `text` on stdout or stderr, and returns the rest of that line.
    #[track_caller]
    pub fn wait_for_line(&mut self, text: &str) -> String {
        wait_for(&format!("{text:?} from {}", self.command), || {
            let running = self.is_running();
            let output = self.so_far();
            let rest = |all: &str| Some(all.split_once(text)?.1.split_once('\n')?.0.to_owned());
            let rest = rest(&output.stdout).or_else(|| rest(&output.stderr));
            assert!(running || rest.is_some(), "it ended without printing {text:?}\n{output}");
            rest
        })
    }

    /// Sends a signal, such as `TERM` or `KILL`.
    pub fn signal(&mut self, name: &str) {
        if self.is_running() {
            Command::new("sh").args(["-c", &format!("kill -s {name} {}", self.id())]).status().unwrap();
        }
    }

    /// Waits until it ends.
    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        wait_for(&format!("the end of {}", self.command), || self.child.try_wait().unwrap());
        self.so_far()
    }

    /// Asks it to stop, and waits until it has.
    #[track_caller]
    pub fn stop(mut self) -> Outcome {
        self.signal("TERM");
        self.finish()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if std::thread::panicking() && self.is_running() {
            let Outcome { command, stderr, .. } = self.so_far();
            eprintln!("--- still running: {command}\n{stderr}");
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Outcome {
    #[track_caller]
    pub fn exit(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit code {code}\n{self}");
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exit(0)
    }

    /// Stdout holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "expected {text:?} on stdout\n{self}");
        self
    }

    /// Stderr holds `text`.
    #[track_caller]
    pub fn notes(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} on stderr\n{self}");
        self
    }

    /// Neither stdout nor stderr holds `text`.
    #[track_caller]
    pub fn hides(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "did not expect {text:?}\n{self}"
        );
        self
    }

    /// The JSON document's `code` is this.
    #[track_caller]
    pub fn because(self, code: &str) -> Self {
        assert!(self.json()["code"] == code, "expected the code {code}\n{self}");
        self
    }

    /// The one JSON document that is all of stdout.
    #[track_caller]
    pub fn json(&self) -> Value {
        let document: Value = serde_json::from_str(&self.stdout).unwrap_or_default();
        assert!(document["schema_version"] == 1, "expected one JSON document with a schema_version\n{self}");
        document
    }

    /// Stdout without the white space around it, as `$(...)` gives it.
    pub fn text(&self) -> String {
        self.stdout.trim().into()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, code, stdout, stderr } = self;
        write!(f, "$ {command}\nexit code {code:?}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}
