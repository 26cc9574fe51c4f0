//! Living with hook managers, which write git's hooks anew and so drop Peaklog's lines.
//!
//! | Manager | What it does | What keeps Peaklog there |
//! |---|---|---|
//! | husky | Points git at `.husky/_`, and rewrites all of it | The lines go in `.husky/NAME`, which it runs and leaves alone |
//! | lefthook | Rewrites the hooks that it uses, and renames others' to `NAME.old` | The lines are restored |
//! | pre-commit | The same, with `NAME.legacy`, which it runs without stdin | The lines are restored |
//!
//! Lines are restored by each of Peaklog's git hooks that is left, and by the agent's hook before a command.
//! They call the *launcher*, a script in git's folder that knows this clone's program and log.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{
    GitHook, Repository,
    install::{
        BEGIN, END, add_lines, has_lines, hook_lines, remove_lines, shell_script, sibling, write_script,
    },
};
use crate::{
    Error, Result,
    agents::{files, hook::shell},
};

const LAUNCHER: &str = "peaklog-hook";
/// The endings under which managers put aside a hook that they found.
pub(super) const PUT_ASIDE: [&str; 2] = ["legacy", "old"];

impl Repository {
    pub(in crate::agents) fn launcher(&self) -> PathBuf {
        self.common_dir.join(LAUNCHER)
    }

    pub(super) fn write_launcher(&self, program: &str, options: &str) -> Result<()> {
        write_script(&self.launcher(), &format!("#!/bin/sh\nexec {program} git hook{options} \"$@\"\n"))
    }

    /// The `--default-log` with which the hooks were installed in this clone.
    pub fn default_log(&self) -> Option<String> {
        let words = shell::commands(&fs::read_to_string(self.launcher()).ok()?).concat();
        words.windows(2).find(|pair| pair[0] == "--default-log").map(|pair| pair[1].clone())
    }

    /// The hooks in which git would not call Peaklog.
    pub(in crate::agents) fn missing_hooks(&self) -> Result<Vec<GitHook>> {
        let folder = self.hooks()?;
        let husky = husky_folder(&folder);
        let is_missing = |hook: &GitHook| {
            let script = shell_script(&folder.join(hook.name()));
            let is_in_husky = husky.is_some_and(|husky| has_lines(&husky.join(hook.name())));
            !script.is_some_and(|script| is_in_husky || script.contains(BEGIN))
        };
        Ok(GitHook::ALL.iter().copied().filter(is_missing).collect())
    }

    /// Puts back the lines that a manager has dropped. It changes no file that may be under version control
    /// or that other repositories use, and nothing unless `peaklog git install` was run in this clone.
    pub(in crate::agents) fn restore_hooks(&self) -> Result<()> {
        if !self.launcher().exists() {
            return Ok(());
        }
        let missing = self.missing_hooks()?;
        if missing.is_empty() {
            return Ok(());
        }
        let folder = self.hooks()?;
        if folder != self.common_dir.join("hooks") && husky_folder(&folder).is_none() {
            return Ok(());
        }
        for hook in missing {
            let path = folder.join(hook.name());
            let script = shell_script(&path);
            let is_other_program = script.is_none() && path.symlink_metadata().is_ok();
            // Only the script that a manager put aside still leads to a hook that `install` moved.
            if is_other_program || sibling(&folder).join(hook.name()).exists() {
                continue;
            }
            write_script(&path, &add_lines(hook, script.as_deref(), &launcher_lines(hook)))?;
            for ending in PUT_ASIDE {
                remove_lines(&path.with_extension(ending))?;
            }
        }
        Ok(())
    }
}

/// The folder of the user's own scripts, if git runs husky's hooks.
pub(super) fn husky_folder(hooks: &Path) -> Option<&Path> {
    hooks.parent().filter(|_| hooks.ends_with("_") && hooks.join("h").is_file())
}

/// Adds the lines to each of husky's scripts. They do nothing in a clone that has no launcher, so they can be
/// committed.
pub(super) fn install_in_husky(folder: &Path) -> Result<()> {
    for &hook in GitHook::ALL {
        let path = folder.join(hook.name());
        let lines = format!("{BEGIN}{}{END}", launcher_lines(hook));
        match fs::read_to_string(&path) {
            Ok(script) => {
                let first_line =
                    script.find('\n').filter(|_| script.starts_with("#!")).map_or(0, |end| end + 1);
                let (head, rest) = script.split_at(first_line);
                files::replace(&path, &format!("{head}{lines}{rest}"))?;
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => files::replace(&path, &lines)?,
            Err(error) => return Err(Error::io(&path, &error)),
        }
    }
    Ok(())
}

fn launcher_lines(hook: GitHook) -> String {
    let lines = hook_lines(hook, "\"$peaklog_hook\"");
    format!(
        "peaklog_hook=\"$(git rev-parse --git-common-dir)/{LAUNCHER}\"\nif [ -x \"$peaklog_hook\" ]; then\n{lines}fi\n"
    )
}
