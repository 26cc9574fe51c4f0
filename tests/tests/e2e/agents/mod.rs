//! Coding agents' hooks and git's, with real repositories.

mod backlog;
mod commits;
mod demo;
mod dialects;
mod doctor;
mod git_install;
mod hook;
mod mcp;
mod refusals;
mod repositories;
mod rewrites;
mod settings;
mod unhooked_commits;

use peaklog_node::{Client, Log};
use peaklog_tests::{Outcome, Workspace};
use serde_json::{Value, json};

/// Calls the hook as an agent would in the conversation `session`.
#[track_caller]
fn call(work: &Workspace, session: &str, event: &str, more: Value) -> Outcome {
    let outcome = work.run_with_input(&["hook"], payload(work, session, event, more));
    assert_eq!(outcome.stdout, "", "the agent would read this");
    outcome
}

fn payload(work: &Workspace, session: &str, event: &str, more: Value) -> String {
    let mut call = json!({"session_id": session, "cwd": work.path(""), "hook_event_name": event});
    call.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    call.to_string()
}

/// A tool's whole call, in Claude Code's words.
#[track_caller]
fn use_tool(work: &Workspace, session: &str, tool: &str, input: Value) {
    let more =
        json!({"tool_name": tool, "tool_use_id": format!("t{}", fastrand::u64(..)), "tool_input": input});
    call(work, session, "PreToolUse", more.clone()).ok();
    call(work, session, "PostToolUse", more).ok();
}

/// Asks the log in the workspace, and gives the answer as JSON.
fn ask<T: serde::Serialize>(
    work: &Workspace,
    question: impl AsyncFnOnce(Client) -> peaklog_node::Result<T>,
) -> Value {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let answer = runtime.block_on(async { question(Client::local(Log::open(work.path(".peaklog"))?)).await });
    serde_json::to_value(answer.unwrap()).unwrap()
}

/// The bodies of a run's events of one kind.
fn bodies(work: &Workspace, run: &str, kind: &str) -> Vec<Value> {
    let events = ask(work, async |log| log.events(run, 0).await);
    let wanted = events.as_array().unwrap().iter().filter(|event| event["kind"] == kind);
    wanted.map(|event| event["body"].clone()).collect()
}

/// One field of each object in a list, sorted.
fn each(list: &Value, field: &str) -> Vec<String> {
    let mut all: Vec<String> =
        list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().into()).collect();
    all.sort();
    all
}

fn digest(content: &str) -> String {
    format!("blake3:{}", blake3::hash(content.as_bytes()))
}

/// A log beside a repository that has one commit and no hooks.
fn bare_project() -> Workspace {
    let work = Workspace::with_log().env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_EDITOR", "true");
    let script = "git config --global user.name Test; git config --global user.email test@example.com
        git init -qb main; echo .peaklog >.git/info/exclude; seq 20 >base; git add base; git commit -qm base";
    work.shell(script).ok();
    work
}

fn project() -> Workspace {
    let work = bare_project();
    work.run(&["git", "install"]).ok();
    work
}

/// Runs a script in which `as RUN COMMAND` works in an agent's shell, and `add FILE` commits a new file.
#[track_caller]
fn git(work: &Workspace, script: &str) -> Outcome {
    let helpers = r#"as() { CLAUDE_CODE_SESSION_ID=$1 "${@:2}"; }
        add() { echo "$1" >"$1"; git add -- "$1"; git commit -qm "Add $1"; }"#;
    work.shell(&format!("{helpers}\n{script}")).ok().hides("peaklog could not")
}

#[track_caller]
fn explain(work: &Workspace, commit: &str) -> Value {
    work.run(&["explain", commit, "--json"]).ok().json()
}

/// The runs behind `HEAD`.
#[track_caller]
fn runs_behind(work: &Workspace) -> Vec<String> {
    let mut runs = each(&explain(work, "HEAD")["records"], "run");
    runs.dedup();
    runs
}
