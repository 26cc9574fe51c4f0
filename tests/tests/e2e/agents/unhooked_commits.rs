//! The agent's own hook records the commits that git's hooks do not, and none of them twice.

use peaklog_tests::{Workspace, needs};
use serde_json::{Value, json};

use super::{bare_project, bodies, call, each, explain, git, project, runs_behind};

fn bash(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_use_id": format!("t{}", fastrand::u64(..)), "tool_input": {"command": command}})
}

/// Runs a script as the shell tool of the conversation `run`, between the agent's two hooks.
#[track_caller]
fn tool(work: &Workspace, run: &str, script: &str) {
    let more = bash(script);
    call(work, run, "PreToolUse", more.clone()).ok();
    git(work, &format!("export CLAUDE_CODE_SESSION_ID={run}\n{script}"));
    call(work, run, "PostToolUse", more).ok();
}

fn commits(work: &Workspace, run: &str) -> Vec<String> {
    bodies(work, run, "commit")
        .iter()
        .map(|body| body["subject"]["commit"].as_str().unwrap().into())
        .collect()
}

fn names(work: &Workspace, script: &str) -> Vec<String> {
    git(work, script).text().lines().map(Into::into).collect()
}

#[test]
fn each_commit_is_recorded_once_with_or_without_gits_hooks() {
    needs!("git");
    for (work, has_git_hooks) in [(bare_project(), false), (project(), true)] {
        git(&work, "add before");
        tool(&work, "s", "add a; add b; git commit -q --amend -m Again");
        tool(&work, "s", "true");
        assert_eq!(commits(&work, "s"), names(&work, "git rev-parse HEAD@{2} HEAD@{1} HEAD"));
        assert_eq!(bodies(&work, "s", "rewrite").len(), 1);
        let gaps = each(&explain(&work, "HEAD")["records"][0]["not_checked"], "code");
        assert_eq!(gaps.contains(&"author".into()), !has_git_hooks);
    }
}

#[test]
fn what_the_tool_only_moved_to_is_not_its_work() {
    needs!("git");
    let work = bare_project();
    git(&work, "git switch -qc side; add theirs; git switch -q main; git worktree add -qb other ../other");
    let more = bash("git merge side");
    call(&work, "s", "PreToolUse", more.clone()).ok();
    git(&work, "git merge -q side; git reset -q --hard HEAD~; git switch -q side; cd ../other; add parallel");
    call(&work, "s", "PostToolUse", more).ok();
    assert_eq!(commits(&work, "s"), [""; 0]);
}

#[test]
fn gits_hooks_tell_a_persons_commit_from_the_tools() {
    needs!("git");
    let work = project();
    let more = bash("make test");
    call(&work, "s", "PreToolUse", more.clone()).ok();
    git(&work, "add mine; as other add theirs");
    call(&work, "s", "PostToolUse", more).ok();
    assert_eq!(commits(&work, "s"), [""; 0]);

    // An MCP server's environment names no run.
    let more = json!({"tool_name": "mcp__git__commit", "tool_use_id": "m", "tool_input": {"repo_path": "."}});
    call(&work, "s", "PreToolUse", more.clone()).ok();
    git(&work, "add served");
    call(&work, "s", "PostToolUse", more).ok();
    assert_eq!(commits(&work, "s"), names(&work, "git rev-parse HEAD"));
}

#[test]
fn commits_are_found_wherever_and_however_the_command_makes_them() {
    needs!("git");
    for (setup, script, folder) in [
        ("", "mkdir new; cd new; add a", "."),
        ("", "git init -q new; cd new; git commit -q --allow-empty -m A", "new"),
        ("git clone -q . ../clone", "git -C ../clone commit -q --allow-empty -m A", "../clone"),
        ("", "git worktree add -q ../tree; cd ../tree; add a", "../tree"),
        ("GIT_COMMITTER_DATE='2001-01-01 00:00' add old; git switch -q --orphan new", "add a", "."),
        ("", "GIT_COMMITTER_DATE='2001-01-01 00:00' add a", "."),
        ("", "git update-ref HEAD $(git commit-tree -p HEAD -m A 'HEAD^{tree}')", "."),
        ("git config core.logAllRefUpdates false; rm -r .git/logs", "add a", "."),
        ("git switch -qc side; add a; git switch -q main; add b", "git merge -q --no-edit side", "."),
    ] {
        let work = bare_project();
        git(&work, setup);
        tool(&work, "s", script);
        assert_eq!(commits(&work, "s"), names(&work, &format!("git -C {folder} rev-parse HEAD")), "{script}");
    }
}

#[test]
fn rewrites_keep_their_runs_without_gits_hooks() {
    needs!("git");
    for (script, runs) in [
        ("git rebase -q main", &["two"][..]),
        ("git switch -q main; git cherry-pick topic", &["three", "two"]),
        (
            "git switch -q main; git merge -q --squash topic; git commit -qm Squashed",
            &["one", "three", "two"],
        ),
        ("git reset -q --soft HEAD~2; git commit -qm Squashed", &["one", "three", "two"]),
        ("GIT_SEQUENCE_EDITOR='sed -i.old 2s/pick/fixup/' git rebase -qi main", &["one", "three", "two"]),
        (
            "git switch -q main; echo theirs >b; git add b; git commit -qm Theirs; git switch -q topic
             git rebase main || :; echo merged >b; git add b; git rebase --continue",
            &["three", "two"],
        ),
    ] {
        let work = bare_project();
        git(&work, "git branch topic; add upstream; git switch -q topic");
        tool(&work, "one", "add a");
        tool(&work, "two", "add b");
        tool(&work, "three", script);
        assert_eq!(runs_behind(&work), runs, "{script}");
        assert_eq!(explain(&work, "HEAD")["by_patch_id"], false, "{script}");
    }
}

#[test]
fn what_gits_hooks_cannot_send_from_a_sandbox_is_sent_after_the_tool() {
    needs!("git");
    let work = project();
    let sandbox = format!("export CODEX_SANDBOX_NETWORK_DISABLED=1 PEAKLOG_NODE={}", Workspace::dead_url());
    tool(&work, "s", &format!("{sandbox}; add a; git commit -q --amend -m Again"));
    assert_eq!(commits(&work, "s"), names(&work, "git rev-parse HEAD@{1} HEAD"));
    assert_eq!(bodies(&work, "s", "rewrite").len(), 1);
    work.run(&["git", "record", "--unsent"]).ok().says("recorded 0 commits");
}

#[test]
fn a_commit_waits_for_the_log_and_says_so() {
    needs!("git");
    for has_next_step in [true, false] {
        let work = bare_project();
        let more = bash("git commit");
        call(&work, "s", "PreToolUse", more.clone()).ok();
        git(&work, "add a; mv .peaklog away");
        call(&work, "s", "PostToolUse", more).exit(1).notes("a commit is not recorded yet");
        git(&work, "mv away .peaklog; add later");
        work.run(&["doctor"]).exit(2).says("peaklog git record --unsent");
        if has_next_step {
            call(&work, "s", "SessionEnd", json!({})).ok();
        } else {
            work.run(&["git", "record", "--unsent"]).ok().says("recorded 1 commit");
        }
        assert_eq!(commits(&work, "s"), names(&work, "git rev-parse HEAD~"));
        work.run(&["git", "record", "--unsent"]).ok().says("recorded 0 commits");
    }
}

#[test]
fn a_command_that_outlives_its_call_is_watched_only_if_it_names_a_commit() {
    needs!("git");
    for (command, count) in [("make test && git commit", 1), ("npm run dev", 0)] {
        for is_reported in [true, false] {
            let work = bare_project();
            let mut more = bash(command);
            call(&work, "s", "PreToolUse", more.clone()).ok();
            if is_reported {
                more["tool_response"] = json!({"backgroundTaskId": "b1"});
                call(&work, "s", "PostToolUse", more).ok();
            }
            git(&work, "add a");
            call(&work, "s", "Stop", json!({})).ok();
            call(&work, "s", "SessionEnd", json!({})).ok();
            assert_eq!(commits(&work, "s").len(), count, "{command}");
        }
    }
}
