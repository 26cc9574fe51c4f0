//! Adding Peaklog to a repository's hooks without disturbing those that are there.
//!
//! A hook manager decides what to run from the hook's own name and folder, so neither may change. A hook that
//! is a shell script stays where it is, and gains a few lines. Any other hook moves to a *sibling* folder,
//! `hooks.before-peaklog`, and a new script calls it there. The sibling links to all else in `hooks`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::{
    GitHook, Repository,
    managers::{PUT_ASIDE, husky_folder, install_in_husky},
};
use crate::{Error, ErrorKind, Result, agents::files};

pub(super) const BEGIN: &str = "# Added by peaklog git install; peaklog git uninstall takes it out.\n";
pub(super) const END: &str = "# End of peaklog's lines.\n";
const SHEBANG: &str = "#!/bin/sh\n";
const SIBLING: &str = ".before-peaklog";
const SHELLS: [&str; 6] = ["sh", "ash", "bash", "dash", "ksh", "zsh"];

impl Repository {
    /// The folder from which git runs hooks.
    pub fn hooks(&self) -> Result<PathBuf> {
        let folder = self.path(&["--git-path", "hooks"])?;
        Ok(fs::canonicalize(&folder).unwrap_or(folder))
    }

    /// Whether that folder is set for all of the user's repositories, and lies outside this one.
    pub fn shares_hooks(&self) -> bool {
        let setting = self.text(&["config", "--show-scope", "--type=path", "core.hooksPath"]);
        let setting = setting.as_deref().ok().and_then(|setting| setting.split_once('\t'));
        setting.is_some_and(|(scope, path)| {
            matches!(scope, "global" | "system") && Path::new(path).is_absolute()
        })
    }

    /// Adds Peaklog to each [`GitHook`], in place of what was added before. `program` starts `peaklog` and
    /// `options` follow `git hook`, both quoted for a shell. Returns the folder that has the lines.
    pub fn install(&self, program: &str, options: &str) -> Result<PathBuf> {
        self.uninstall()?;
        let folder = self.hooks()?;
        fs::create_dir_all(&folder).map_err(|error| Error::io(&folder, &error))?;
        let folder = self.hooks()?;
        self.write_launcher(program, options)?;
        if let Some(husky) = husky_folder(&folder) {
            return install_in_husky(husky).map(|()| husky.into());
        }
        let mut scripts = Vec::new();
        let mut to_move = Vec::new();
        for &hook in GitHook::ALL {
            let path = folder.join(hook.name());
            let script = shell_script(&path);
            if script.is_none() && path.symlink_metadata().is_ok() {
                to_move.push(hook.name());
            }
            let lines = hook_lines(hook, &format!("{program} git hook{options}"));
            scripts.push((path, add_lines(hook, script.as_deref(), &lines)));
        }
        if !to_move.is_empty() {
            move_aside(&folder, &to_move).map_err(|error| Error::io(&sibling(&folder), &error))?;
        }
        for (path, text) in scripts {
            write_script(&path, &text)?;
        }
        Ok(folder)
    }

    /// Leaves the hooks as they would be without Peaklog. Returns whether it was in any.
    pub fn uninstall(&self) -> Result<bool> {
        let folder = self.hooks()?;
        // A manager may have pointed git away from the usual folder since.
        let usual = self.common_dir.join("hooks");
        let mut found = fs::remove_file(self.launcher()).is_ok();
        for folder in [folder.as_path(), &usual].into_iter().chain(husky_folder(&folder)) {
            for hook in GitHook::ALL {
                let path = folder.join(hook.name());
                found |= remove_lines(&path)?;
                for ending in PUT_ASIDE {
                    found |= remove_lines(&path.with_extension(ending))?;
                }
            }
            if sibling(folder).is_dir() {
                move_back(folder)?;
            }
        }
        Ok(found)
    }
}

/// The lines of shell that run `command` for a hook, and never fail.
pub(super) fn hook_lines(hook: GitHook, command: &str) -> String {
    let call = format!("{command} {} -- \"$@\"", hook.name());
    if hook != GitHook::PostRewrite {
        return format!("{call} || :\n");
    }
    // The rest of the script gets the same stdin.
    let input = "$peaklog_input\nPEAKLOG\n";
    format!("peaklog_input=$(cat)\n{call} <<PEAKLOG || :\n{input}exec <<PEAKLOG\n{input}")
}

/// `script` with `lines` at its top. Without a script, a new one that goes on to the hook in the sibling folder.
pub(super) fn add_lines(hook: GitHook, script: Option<&str>, lines: &str) -> String {
    if let Some(script) = script {
        let (first, rest) = script.split_once('\n').unwrap_or((script, ""));
        return format!("{first}\n{BEGIN}{lines}{END}{rest}");
    }
    let earlier = format!("$(CDPATH='' cd -- \"$(dirname -- \"$0\")\" && pwd -P){SIBLING}/{}", hook.name());
    let run = "if [ -x \"$earlier\" ]; then exec \"$earlier\" \"$@\"; fi";
    format!("{SHEBANG}{BEGIN}{lines}earlier=\"{earlier}\"\n{run}\n{END}")
}

pub(super) fn has_lines(path: &Path) -> bool {
    fs::read_to_string(path).is_ok_and(|script| script.contains(BEGIN))
}

/// Takes Peaklog's lines out of a script, and deletes one that Peaklog made. Returns whether it had any.
pub(super) fn remove_lines(path: &Path) -> Result<bool> {
    let Ok(script) = fs::read_to_string(path) else { return Ok(false) };
    let parts = script.split_once(BEGIN).and_then(|(head, rest)| Some((head, rest.split_once(END)?)));
    let Some((head, (ours, tail))) = parts.filter(|_| !path.is_symlink()) else { return Ok(false) };
    if tail.is_empty() && (head.is_empty() || head == SHEBANG && ours.contains(SIBLING)) {
        fs::remove_file(path).map_err(|error| Error::io(path, &error))?;
    } else {
        files::replace(path, &format!("{head}{tail}"))?;
    }
    Ok(true)
}

pub(super) fn write_script(path: &Path, text: &str) -> Result<()> {
    files::replace(path, text)?;
    make_executable(path).map_err(|error| Error::io(path, &error))
}

pub(super) fn sibling(folder: &Path) -> PathBuf {
    let mut name = folder.as_os_str().to_owned();
    name.push(SIBLING);
    name.into()
}

/// The text of a hook that is a shell script, is switched on, and is no link to a file that others use.
pub(super) fn shell_script(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|file| file.is_file() && is_executable(file))?;
    let script = fs::read_to_string(path).ok()?;
    let mut interpreter = script.lines().next()?.strip_prefix("#!")?.split([' ', '\t', '/']);
    interpreter.any(|word| SHELLS.contains(&word)).then(|| script.clone())
}

/// How the sibling folder points at an entry of the hooks' folder.
fn link_target(folder: &Path, name: &std::ffi::OsStr) -> PathBuf {
    Path::new("..").join(folder.file_name().unwrap_or_default()).join(name)
}

/// Moves `hooks` to the sibling folder, and links the rest there. A crash leaves what [`move_back`] undoes.
fn move_aside(folder: &Path, hooks: &[&str]) -> io::Result<()> {
    let sibling = sibling(folder);
    fs::create_dir(&sibling)?;
    for entry in fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()? {
        let name = entry.file_name();
        if hooks.iter().any(|hook| name == *hook) {
            fs::rename(entry.path(), sibling.join(name))?;
        } else {
            #[cfg(unix)]
            std::os::unix::fs::symlink(link_target(folder, &name), sibling.join(name))?;
        }
    }
    Ok(())
}

/// Puts the hooks back from the sibling folder, and removes that.
fn move_back(folder: &Path) -> Result<()> {
    let sibling = sibling(folder);
    let failed = |error| Error::io(&sibling, &error);
    for entry in fs::read_dir(&sibling).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(failed)? {
        let name = entry.file_name();
        let moved = entry.path();
        let place = folder.join(&name);
        if fs::read_link(&moved).is_ok_and(|target| target == link_target(folder, &name)) {
            fs::remove_file(moved).map_err(failed)?;
        } else if place.symlink_metadata().is_err() {
            fs::rename(moved, place).map_err(failed)?;
        } else {
            let message =
                format!("{} was changed, so {} cannot take its place", place.display(), moved.display());
            let error = ErrorKind::Conflict.error("hook_changed", message);
            return Err(error.hint("merge or remove one of the two, and try again"));
        }
    }
    fs::remove_dir(&sibling).map_err(failed)
}

#[cfg(unix)]
pub(in crate::agents) fn is_executable(file: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(file) & 0o111 != 0
}

#[cfg(unix)]
fn make_executable(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let file = fs::metadata(path)?;
    let for_readers = if is_executable(&file) { 0 } else { (file.mode() & 0o444) >> 2 };
    fs::set_permissions(path, fs::Permissions::from_mode(file.mode() | for_readers))
}

#[cfg(not(unix))]
pub(in crate::agents) fn is_executable(_: &fs::Metadata) -> bool {
    true
}

#[cfg(not(unix))]
fn make_executable(_: &Path) -> io::Result<()> {
    Ok(())
}
