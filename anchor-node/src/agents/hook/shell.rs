//! What a command line seems to do. This is a guess, not a shell: no variable or pattern is expanded.

use std::path::{Path, PathBuf};

/// Programs that show the files named in their arguments.
const PRINTERS: [&str; 12] =
    ["awk", "bat", "cat", "diff", "grep", "head", "jq", "less", "nl", "rg", "sed", "tail"];
/// Git's commands that make commits.
const COMMITTING: [&str; 7] = ["am", "cherry-pick", "commit", "merge", "pull", "rebase", "revert"];
/// The most words of one command line that are tried as files.
const MAX_FILES: usize = 1000;
/// The most folders that one command line is taken to enter, and the most branches to squash.
const MAX_FOLDERS: usize = 32;

/// The words of each simple command. A redirection of output is the word `>`.
pub(in crate::agents) fn commands(command_line: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    // The simple command that is being read, and its unfinished word.
    let mut command: Vec<String> = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    let mut chars = command_line.chars().chain(['\n']);
    while let Some(c) = chars.next() {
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
                    '>' => command.push(">".into()),
                    ' ' | '\t' | '<' => {}
                    _ if command.is_empty() => {}
                    _ => commands.push(std::mem::take(&mut command)),
                }
            }
            _ => word.push(c),
        }
    }
    // A quote that never closes, as in the text of a here-document, must not hide the command before it.
    commands.extend(Some(command).filter(|command| !command.is_empty()));
    commands
}

/// A command line, read from the folder in which it starts.
#[derive(Default)]
pub(super) struct Guess {
    /// The files that it hands to `cat` and its like.
    pub printed: Vec<PathBuf>,
    /// The folders that it enters or points git at. They may not exist yet.
    pub folders: Vec<PathBuf>,
    /// Whether it names a git command that makes commits.
    pub commits: bool,
    /// The last word of each `git merge --squash`, which is likely to be a branch.
    pub to_squash: Vec<String>,
}

impl Guess {
    pub fn of(command_line: &str, start: &Path) -> Self {
        let mut guess = Self::default();
        let mut folder = start.to_owned();
        let mut tried = 0;
        for command in commands(command_line) {
            let words: Vec<&str> =
                command.iter().map(String::as_str).take_while(|word| *word != ">").collect();
            match words[..] {
                ["cd" | "pushd", .., target] if guess.folders.len() < MAX_FOLDERS => {
                    folder = resolve(&folder, target);
                    // The `cd` before it may have been in a subshell.
                    guess.folders.extend([folder.clone(), resolve(start, target)]);
                }
                [program, ref arguments @ ..] if PRINTERS.contains(&program) => {
                    for word in arguments.iter().take(MAX_FILES - tried) {
                        tried += 1;
                        let places = [resolve(&folder, word), resolve(start, word)];
                        guess.printed.extend(places.into_iter().find(|path| path.is_file()));
                    }
                }
                _ => {}
            }
            if let Some(git) = words.iter().position(|word| *word == "git" || word.ends_with("/git")) {
                guess.commits |= words[git..].iter().any(|word| COMMITTING.contains(word));
                if words.contains(&"--squash") && guess.to_squash.len() < MAX_FOLDERS {
                    guess.to_squash.extend(
                        words.iter().rfind(|word| !word.starts_with('-')).map(|word| (*word).to_owned()),
                    );
                }
                let target = words[git..].windows(2).find(|pair| pair[0] == "-C");
                let target = target.filter(|_| guess.folders.len() < MAX_FOLDERS);
                guess.folders.extend(target.map(|pair| resolve(&folder, pair[1])));
            }
        }
        guess
    }
}

fn resolve(folder: &Path, word: &str) -> PathBuf {
    let in_home = word.strip_prefix("~/").or(word.strip_prefix("$HOME/")).zip(std::env::home_dir());
    in_home.map_or_else(|| folder.join(word), |(rest, home)| home.join(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_files_that_printers_are_given() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("sub")).unwrap();
        for name in ["a", "b", "x", "out", "my file", "sub/a"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        for (command, names) in [
            ("cat a b absent", &["a", "b"][..]),
            ("ls x && sed -n '1,5p' \"my file\" | wc x", &["my file"]),
            ("cat my\\ file>out; head <b", &["my file", "b"]),
            ("(cd sub && cat a); cat b", &["sub/a", "b"]),
            ("echo 'x; cat a'", &[]),
            ("git add a", &[]),
        ] {
            let expected: Vec<_> = names.iter().map(|name| folder.path().join(name)).collect();
            assert_eq!(Guess::of(command, folder.path()).printed, expected, "{command}");
        }
    }
}
