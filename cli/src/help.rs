//! The text of `peaklog --help`, which lists the commands in groups, in the order of the manual.

use std::fmt::Write as _;

use clap::{Command, CommandFactory, builder::StyledStr};

use crate::Cli;

/// The width past which help is wrapped.
pub const MAX_WIDTH: usize = 110;

/// Each heading, with the commands under it.
const GROUPS: [(&str, &[&str]); 5] = [
    ("Commands for getting started", &["init", "dev", "stamp", "upgrade", "verify", "prove", "info"]),
    (
        "Commands for recording agents",
        &["run", "exec", "hook", "git", "doctor", "mcp", "import", "explain", "influenced"],
    ),
    (
        "Commands for operating a log",
        &[
            "deploy",
            "join",
            "leave",
            "anchor",
            "serve",
            "status",
            "owner",
            "token",
            "tenant",
            "key",
            "store",
            "check",
            "backup",
            "restore",
            "resume",
            "forget",
            "retention",
            "hold",
        ],
    ),
    ("Commands for auditing", &["export", "audit", "mirror", "archive"]),
    ("Commands for reference", &["calldata", "completions", "help"]),
];

/// The whole command line, with grouped help. It builds every command, so it is used only to print help.
pub fn grouped() -> Command {
    let mut built = Cli::command();
    built.build();
    let style = built.get_styles().get_header();

    // Clap lists all subcommands under one heading, so each group is rendered by itself into a template.
    let mut template = StyledStr::from("{about-with-newline}\n{usage-heading} {usage}\n\n");
    for (heading, names) in GROUPS {
        let list = list(&built, names);
        let _ = writeln!(template, "{style}{heading}:{style:#}\n{}", list.ansi());
    }
    let _ = write!(template, "{style}Options:{style:#}\n{{options}}{{after-help}}");
    Cli::command().help_template(template)
}

/// The named commands with their summaries, one on each line.
fn list(all: &Command, names: &[&'static str]) -> StyledStr {
    let mut group = Command::new("group")
        .help_template("{subcommands}")
        .disable_help_subcommand(true)
        .max_term_width(MAX_WIDTH);
    for name in names {
        let summary = all.find_subcommand(name).and_then(Command::get_about).cloned().unwrap_or_default();
        group = group.subcommand(Command::new(*name).about(summary));
    }
    group.render_help()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_exactly_one_group() {
        let mut built = Cli::command();
        built.build();
        let mut commands: Vec<&str> = built.get_subcommands().map(Command::get_name).collect();
        let mut listed: Vec<&str> = GROUPS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        commands.sort();
        listed.sort();
        assert_eq!(listed, commands);
    }
}
