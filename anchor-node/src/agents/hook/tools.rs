//! What the agents' built-in tools read and write. No two agents use one name for different tools,
//! so one set of lists serves all three.

use std::path::{Path, PathBuf};

use crate::{
    agents::{files, payload::Fields},
    recorder::Read,
};

/// What a manifest made from hooks is complete for, and what not.
pub(super) const COVERAGE: [&str; 2] = [
    "built-in file and fetch tools",
    "not shell commands, searches, MCP tools or files attached to a prompt",
];

pub(super) const GEMINI_SHELL: &str = "run_shell_command";
const SHELLS: [&str; 2] = ["Bash", GEMINI_SHELL];
const FILE_READERS: [&str; 4] = ["Read", "NotebookRead", "read_file", "view_image"];
const FILE_WRITERS: [&str; 6] = ["Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace"];
const FETCHERS: [&str; 2] = ["WebFetch", "web_fetch"];
const WEB_SEARCHES: [&str; 2] = ["WebSearch", "google_web_search"];
/// Programs that show the files named in their arguments.
const PRINTERS: [&str; 12] =
    ["awk", "bat", "cat", "diff", "grep", "head", "jq", "less", "nl", "rg", "sed", "tail"];
/// The most words of one command that are tried as files.
const MAX_WORDS: usize = 1000;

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

/// Where a shell command runs. Only Gemini CLI says so, if that is not the agent's own folder.
pub(super) fn shell_folder(input: &Fields, cwd: &Path) -> PathBuf {
    cwd.join(input.text("dir_path").unwrap_or_default())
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
pub(super) fn is_external(tool: &str) -> bool {
    FETCHERS.contains(&tool) || WEB_SEARCHES.contains(&tool)
}

/// Whether a call that failed still counts as a read. A command that fails has printed what it read.
pub(super) fn may_read_and_fail(tool: &str) -> bool {
    SHELLS.contains(&tool)
}

/// The files and URLs that a call has read.
pub(super) fn reads(tool: &str, input: &Fields, response: &Fields, cwd: &Path) -> Vec<Read> {
    let folder = if SHELLS.contains(&tool) { shell_folder(input, cwd) } else { cwd.into() };
    let existing = |paths: Vec<String>| {
        let paths = paths.iter().map(|path| folder.join(path)).filter(|path| path.is_file());
        paths.map(|path| files::file(cwd, path)).collect()
    };
    match tool {
        _ if FILE_READERS.contains(&tool) => path(input).iter().map(|path| files::file(cwd, path)).collect(),
        _ if FETCHERS.contains(&tool) => {
            urls(input).into_iter().chain(response.text("url").as_deref().and_then(files::url)).collect()
        }
        _ if SHELLS.contains(&tool) => existing(printed(&input.text("command").unwrap_or_default())),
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
    if tool == "apply_patch" {
        let patch = input.text("command").unwrap_or_default();
        let headings = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
        let paths =
            patch.lines().filter_map(|line| headings.iter().find_map(|start| line.strip_prefix(start)));
        return paths.map(|path| files::file(cwd, path.trim())).collect();
    }
    path(input).filter(|_| FILE_WRITERS.contains(&tool)).iter().map(|path| files::file(cwd, path)).collect()
}

/// The words that a command line hands to `cat` and its like. This is a guess, not a shell: nothing is
/// expanded, and the caller keeps only the words that name a file.
fn printed(command_line: &str) -> Vec<String> {
    let mut found = Vec::new();
    // The simple command that is being read, and its unfinished word.
    let mut command: Vec<String> = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    let mut chars = command_line.chars().chain(['\n']);
    while let Some(c) = chars.next().filter(|_| found.len() < MAX_WORDS) {
        match c {
            _ if quote == Some(c) => quote = None,
            '\\' if quote != Some('\'') => word.extend(chars.next().filter(|next| *next != '\n')),
            _ if quote.is_some() => word.push(c),
            '\'' | '"' => quote = Some(c),
            ' ' | '\t' | '<' | '>' | '\n' | ';' | '|' | '&' | '(' | ')' => {
                if !word.is_empty() {
                    command.push(std::mem::take(&mut word));
                }
                match c {
                    ' ' | '\t' | '<' => {}
                    '>' => command.push(">".into()),
                    _ => found.extend(printed_by(std::mem::take(&mut command))),
                }
            }
            _ => word.push(c),
        }
    }
    found
}

/// The arguments of a simple command, up to any redirection of its output, if it is one that prints files.
fn printed_by(command: Vec<String>) -> Vec<String> {
    let mut words = command.into_iter();
    if !words.next().is_some_and(|program| PRINTERS.contains(&program.as_str())) {
        return Vec::new();
    }
    words.take_while(|word| word != ">").take(MAX_WORDS).collect()
}

#[cfg(test)]
mod tests {
    use super::printed;

    #[test]
    fn finds_the_arguments_of_printers_only() {
        for (command, words) in [
            ("cat a b", &["a", "b"][..]),
            ("ls x && sed -n '1,5p' \"my file\" | wc y", &["-n", "1,5p", "my file"]),
            ("cat a\\ b>out; head <c", &["a b", "c"]),
            ("echo 'x; cat a'", &[]),
            ("git add a", &[]),
        ] {
            assert_eq!(printed(command), words, "{command}");
        }
    }
}
