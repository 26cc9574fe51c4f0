//! `peaklog doctor`. Its reading of Codex's trust is tested against Codex itself, in `tests/clients`.

use peaklog_tests::{Workspace, needs};
use serde_json::json;

use super::{ask, git, project};

/// The checks that fail for an agent, after `setup` in the same shell.
#[track_caller]
fn problems(work: &Workspace, setup: &str, agent: &str) -> Vec<String> {
    let outcome =
        work.shell(&format!("program=$(command -v peaklog)\n{setup}\n\"$program\" doctor {agent} --json"));
    let report = outcome.json();
    let failed =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["state"] == "problem");
    let failed: Vec<_> = failed
        .inspect(|finding| assert!(finding["fix"].is_string()))
        .map(|finding| {
            format!("{} {}", finding["subject"].as_str().unwrap(), finding["check"].as_str().unwrap())
        })
        .collect();
    outcome.exit(if failed.is_empty() { 0 } else { 2 });
    failed
}

#[test]
fn hooks_that_the_agent_would_not_run_are_found() {
    needs!("git");
    let work = project();
    let hooks = ["claude-code hooks"];
    assert_eq!(problems(&work, "", "claude-code"), hooks);
    assert_eq!(problems(&work, "peaklog hook install >&2", "claude-code"), [""; 0]);
    assert_eq!(problems(&work, "mkdir sub; cd sub", "claude-code"), hooks);
    assert_eq!(problems(&work, "peaklog hook install --user >&2; cd sub", "claude-code"), [""; 0]);
    assert_eq!(
        problems(&work, "PATH=$(dirname $(command -v git))", "claude-code"),
        ["claude-code path", "git path"]
    );

    let installed = work.read_json(".claude/settings.json");
    for (pointer, value) in [
        ("/hooks/PostToolUse", json!([])),
        ("/hooks/PreToolUse/0/hooks/0/command", json!("peaklog hook --agent claude-code || exit 2")),
    ] {
        let mut settings = installed.clone();
        *settings.pointer_mut(pointer).unwrap() = value;
        work.write(".claude/settings.json", settings.to_string());
        assert_eq!(problems(&work, "", "claude-code"), hooks, "{pointer}");
    }
    work.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert_eq!(problems(&work, "", "claude-code"), hooks);
    assert_eq!(ask(&work, async |log| log.runs(&Default::default()).await), json!([]));
}

#[test]
fn trust_is_checked() {
    needs!("git");
    let work = project();
    work.run(&["hook", "install", "--user", "codex", "gemini-cli"]).ok();
    assert_eq!(problems(&work, "", "codex gemini-cli"), ["codex trust", "gemini-cli trust"]);
    let mut rules = json!({work.path("").to_str().unwrap(): "TRUST_FOLDER"});
    rules[work.path("sub").to_str().unwrap()] = "DO_NOT_TRUST".into();
    work.write("../home/.gemini/trustedFolders.json", rules.to_string());
    assert_eq!(problems(&work, "mkdir sub", "gemini-cli"), [""; 0]);
    assert_eq!(problems(&work, "cd sub", "gemini-cli"), ["gemini-cli trust"]);
}

#[test]
fn the_token_and_the_log_are_tried() {
    needs!("git");
    let work = super::bare_project();
    let tokens = ["write", "read", "approve"].map(|scope| work.token(scope, scope));
    let node = work.serve(&[]);
    work.run(&["hook", "install", "--node", &node.url]).ok();
    let with = |token: &str| problems(&work, &format!("export PEAKLOG_TOKEN={token}"), "claude-code");
    assert_eq!(with(&tokens[0]), [""; 0]);
    for token in [tokens[1].as_str(), tokens[2].as_str(), "wrong", ""] {
        assert_eq!(with(token), ["claude-code token"]);
    }
    work.run(&["git", "install"]).ok();
    assert_eq!(with(&tokens[0]), ["git log"]);

    // The token goes to no node that only a committed file names.
    git(&work, "peaklog git uninstall; git add .claude");
    work.run_with_env(&["doctor"], &[("PEAKLOG_TOKEN", &tokens[0])]).exit(2).says("is not tried");
    work.run_with_env(&["doctor", "claude-code", "--node", &node.url], &[("PEAKLOG_TOKEN", &tokens[0])]).ok();
    let dead = format!("export PEAKLOG_TOKEN=any PEAKLOG_NODE={}", Workspace::dead_url());
    assert_eq!(problems(&work, &dead, "claude-code"), ["claude-code log"]);
}

#[test]
fn a_git_hook_that_was_overwritten_is_found_and_restored() {
    needs!("git");
    let work = project();
    work.run(&["hook", "install"]).ok();
    work.write(".git/hooks/post-commit", "#!/bin/sh\necho theirs >ran\n");
    assert_eq!(problems(&work, "", "claude-code"), ["git hooks"]);
    git(&work, "as s add a; peaklog explain HEAD").says("Run: s, backed");
    assert_eq!(work.read("ran"), "theirs\n");
    assert_eq!(problems(&work, "", "claude-code"), [""; 0]);
}
