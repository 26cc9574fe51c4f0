//! What the agents' built-in tools read and write. No two agents use one name for different tools,
//! so one set of lists serves all.

use std::path::{Path, PathBuf};

use super::{Agent, shell::Guess};
use crate::{
    agents::{files, mcp::urls_in, payload::Fields},
    recorder::Read,
};

/// What a manifest made from hooks is complete for, and what not.
const COVERAGE: [&str; 2] = [
    "built-in file and fetch tools",
    "not shell commands, searches, MCP tools or files attached to a prompt",
];

pub(super) const GEMINI_SHELL: &str = "run_shell_command";
/// The shell of Claude Code and of Codex.
pub(super) const BASH: &str = "Bash";
pub(super) const CURSOR_SHELL: &str = "Shell";
/// Codex's tool for editing files.
pub(super) const PATCH: &str = "apply_patch";
const SHELLS: [&str; 4] = [BASH, GEMINI_SHELL, CURSOR_SHELL, "PowerShell"];
const FILE_READERS: [&str; 4] = ["Read", "NotebookRead", "read_file", "view_image"];
const FILE_WRITERS: [&str; 8] =
    ["Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace", "StrReplace", "Delete"];
const FETCHERS: [&str; 2] = ["WebFetch", "web_fetch"];
const WEB_SEARCHES: [&str; 2] = ["WebSearch", "google_web_search"];

/// What a run's manifests say of its record, with the steps for which its agent calls no hook.
pub(super) fn coverage(agent: Option<Agent>, is_cursor: bool) -> Vec<String> {
    let unhooked = match agent {
        _ if is_cursor => Some("not Cursor's Tab completions or rules (no hook is called)"),
        Some(Agent::ClaudeCode) => Some("not commands that the user types after ! (no hook is called)"),
        Some(Agent::Codex) => {
            Some("not hosted web search, input sent to a running command, or AGENTS.md (no hook is called)")
        }
        Some(Agent::GeminiCli) => {
            Some("not commands that the user types after !, or GEMINI.md (no hook is called)")
        }
        None => None,
    };
    COVERAGE.into_iter().chain(unhooked).map(Into::into).collect()
}

fn path(input: &Fields) -> Option<String> {
    let path =
        ["file_path", "notebook_path", "absolute_path", "path"].iter().find_map(|name| input.text(name));
    path.filter(|path| !path.is_empty())
}

/// Gemini CLI fetches the URLs in a prompt. The others take one URL.
fn urls(input: &Fields) -> Vec<Read> {
    let in_prompt = |prompt: String| {
        let is_url = |word: &&str| word.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("http"));
        let words = prompt.split_whitespace().filter(is_url).filter(|word| word.contains("://"));
        words.filter_map(files::url).collect()
    };
    match input.text("url") {
        Some(url) => files::url(&url).into_iter().collect(),
        None => input.text("prompt").map(in_prompt).unwrap_or_default(),
    }
}

pub(super) fn is_shell(tool: &str) -> bool {
    SHELLS.contains(&tool)
}

/// Whether a tool can run git: a shell, or the tool of an MCP server.
pub(super) fn may_commit(tool: &str) -> bool {
    is_shell(tool) || is_mcp(tool)
}

fn is_mcp(tool: &str) -> bool {
    tool.starts_with("mcp_") || tool.starts_with("MCP:")
}

/// Whether git's hooks can tell from a tool's environment which conversation it belongs to.
pub(super) fn names_its_run(tool: &str) -> bool {
    is_shell(tool) && tool != CURSOR_SHELL
}

/// Whether a command goes on after the agent has reported it.
pub(super) fn is_in_background(input: &Fields, response: &Fields) -> bool {
    response.has("backgroundTaskId") || input.raw("is_background") == Some("true")
}

/// Where a shell command starts. Gemini CLI and Cursor say so, if that is not the agent's own folder.
fn shell_folder(input: &Fields, cwd: &Path) -> PathBuf {
    let named = ["dir_path", "working_directory", "cwd"].iter().find_map(|name| input.text(name));
    cwd.join(named.unwrap_or_default())
}

/// The folders in which a tool starts, or that its arguments name as a repository.
pub(super) fn folders(input: &Fields, cwd: &Path) -> Vec<PathBuf> {
    let named = ["repo_path", "repository", "directory", "path"].iter().filter_map(|name| input.text(name));
    let named = named.map(|name| cwd.join(name)).filter(|folder| folder.is_dir());
    named.chain([shell_folder(input, cwd)]).collect()
}

/// What a tool's command line seems to do.
pub(super) fn guess(input: &Fields, cwd: &Path) -> Guess {
    Guess::of(&input.text("command").unwrap_or_default(), &shell_folder(input, cwd))
}

/// The file or URL that a call is about.
pub(super) fn subject(tool: &str, input: &Fields, cwd: &Path) -> Option<String> {
    if FETCHERS.contains(&tool) {
        return urls(input).into_iter().next().map(|url| url.path);
    }
    let on_file = FILE_READERS.contains(&tool) || FILE_WRITERS.contains(&tool);
    path(input).filter(|_| on_file).map(|path| files::name(cwd, path).1)
}

/// Whether its result comes from outside the project's control.
pub(super) fn is_external(tool: &str, input: &Fields) -> bool {
    FETCHERS.contains(&tool) || WEB_SEARCHES.contains(&tool) || (is_mcp(tool) && !urls_in(input).is_empty())
}

/// The files and URLs that a call has read.
pub(super) fn reads(tool: &str, input: &Fields, response: &Fields, cwd: &Path) -> Vec<Read> {
    let existing = |paths: Vec<String>| {
        let paths = paths.iter().map(|path| cwd.join(path)).filter(|path| path.is_file());
        paths.map(|path| files::file(cwd, path)).collect()
    };
    match tool {
        _ if FILE_READERS.contains(&tool) => path(input).iter().map(|path| files::file(cwd, path)).collect(),
        _ if FETCHERS.contains(&tool) => {
            urls(input).into_iter().chain(response.text("url").as_deref().and_then(files::url)).collect()
        }
        _ if is_shell(tool) => guess(input, cwd).printed.iter().map(|path| files::file(cwd, path)).collect(),
        "Grep" => existing(path(input).into_iter().collect()),
        "read_many_files" => {
            let heading = |part: &String| {
                Some(part.lines().next()?.strip_prefix("--- ")?.strip_suffix(" ---")?.to_owned())
            };
            existing(response.texts("llmContent").iter().filter_map(heading).collect())
        }
        _ => Vec::new(),
    }
}

/// The files that a call has written.
pub(super) fn writes(tool: &str, input: &Fields, cwd: &Path) -> Vec<Read> {
    let patch = input.text("command").unwrap_or_default();
    // Codex's shell has the patch tool as a program too.
    if tool == PATCH || tool == BASH && patch.contains(PATCH) {
        let headings = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
        let paths =
            patch.lines().filter_map(|line| headings.iter().find_map(|start| line.strip_prefix(start)));
        return paths.map(|path| files::file(cwd, path.trim())).collect();
    }
    path(input).filter(|_| FILE_WRITERS.contains(&tool)).iter().map(|path| files::file(cwd, path)).collect()
}
