//! Git, through its own command line, so that every setting and repository format works.

mod commit;
mod exclude;
mod hooks;
mod identity;
mod install;
mod managers;
mod originals;
mod reflog;
mod reflog_entry;
mod trailers;
mod work;

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

pub use hooks::GitHook;
pub(super) use identity::id_at;
pub(super) use install::is_executable;
pub(super) use reflog::Mark;

use crate::{Error, ErrorKind, Result};

/// A git repository, seen from one of its working trees.
#[derive(Clone, Debug)]
pub struct Repository {
    /// Where `git` is run.
    cwd: PathBuf,
    /// This working tree's own git folder.
    git_dir: PathBuf,
    /// The git folder that all its working trees share.
    common_dir: PathBuf,
}

impl Repository {
    /// The repository that `folder` is in.
    pub fn find(folder: &Path) -> Result<Self> {
        let mut repository = Self { cwd: folder.into(), git_dir: PathBuf::new(), common_dir: PathBuf::new() };
        let git_dir = repository.path(&["--git-dir"])?;
        let common = fs::read_to_string(git_dir.join("commondir")).unwrap_or_default();
        let real = |path: &Path| fs::canonicalize(path).map_err(|error| Error::io(path, &error));
        repository.common_dir = real(&git_dir.join(common.trim_end_matches('\n')))?;
        repository.git_dir = real(&git_dir)?;
        Ok(repository)
    }

    /// A folder in this working tree.
    pub(super) fn folder(&self) -> &Path {
        &self.cwd
    }

    /// A text that is the same for every folder of this working tree, and for no other.
    pub(super) fn key(&self) -> String {
        self.git_dir.to_string_lossy().into()
    }

    /// The top folder of this working tree.
    pub(super) fn top(&self) -> Result<PathBuf> {
        self.path(&["--show-toplevel"])
    }

    /// Whether a file is under version control, and so may have come from someone else.
    pub(super) fn tracks(&self, file: &Path) -> bool {
        self.text(&["ls-files", "--error-unmatch", "--", &file.to_string_lossy()]).is_ok()
    }

    /// The full name of the commit that `revision` stands for, if it stands for one.
    pub(super) fn resolve(&self, revision: &str) -> Option<String> {
        let object = self.object(revision)?;
        self.object(&format!("{object}^{{commit}}"))
    }

    fn object(&self, revision: &str) -> Option<String> {
        let name = self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", revision]).ok();
        name.filter(|name| is_object_name(name))
    }

    pub(super) fn message(&self, commit: &str) -> Result<String> {
        let text = self.text(&["cat-file", "commit", commit])?;
        Ok(text.split_once("\n\n").unwrap_or_default().1.into())
    }

    /// The current folder's counterpart in the main working tree.
    pub(super) fn main_tree(&self) -> Option<PathBuf> {
        Some(self.main_top()?.join(self.text(&["rev-parse", "--show-prefix"]).ok()?))
    }

    /// The top folder of the main working tree.
    pub(super) fn main_top(&self) -> Option<&Path> {
        self.common_dir.parent()
    }

    /// A path that `git rev-parse` gives.
    fn path(&self, args: &[&str]) -> Result<PathBuf> {
        Ok(self.cwd.join(self.text(&[&["rev-parse"], args].concat())?))
    }

    /// A file in which git, or one of our hooks, keeps what is under way.
    fn state(&self, name: &str) -> Option<String> {
        fs::read(self.git_dir.join(name)).ok().map(|bytes| String::from_utf8_lossy(&bytes).into())
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("--no-replace-objects").args(args).current_dir(&self.cwd).stdin(Stdio::null());
        command
    }

    fn text(&self, args: &[&str]) -> Result<String> {
        let bytes = output(&mut self.command(args))?;
        Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\n').into())
    }
}

/// Runs git to its end, and returns its stdout.
fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().map_err(cannot_run)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let words = String::from_utf8_lossy(&output.stderr);
    let cause = words.lines().next().unwrap_or("it failed").trim_start_matches("fatal: ");
    Err(ErrorKind::Usage.error("git", format!("git: {cause}")))
}

fn cannot_run(error: std::io::Error) -> Error {
    ErrorKind::Unavailable.error("git", format!("cannot run git: {error}"))
}

/// Whether `name` is a whole SHA-1 or SHA-256.
fn is_object_name(name: &str) -> bool {
    matches!(name.len(), 40 | 64) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}
