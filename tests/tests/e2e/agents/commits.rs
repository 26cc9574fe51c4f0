//! Commits find their run, and say what they wrote.

use peaklog_tests::{Workspace, needs};
use serde_json::json;

use super::{ask, bodies, call, digest, each, explain, git, project, runs_behind, use_tool};

#[test]
fn a_commit_carries_its_run_and_lease() {
    needs!("git");
    let work = project();
    ask(&work, async |log| log.open_run(&json!({"id": "job", "principal": "bot", "lease": "L-7"})).await);
    git(&work, "PEAKLOG_RUN=job as ignored add a; git log -1 --format=%B")
        .says("Add a\n\nRun: job\nLease: L-7\n");
    let explained = explain(&work, "HEAD");
    assert_eq!(explained["records"][0]["writes"], json!([{"path": "a", "digest": digest("a\n")}]));
    assert_eq!(
        explained["claims"],
        json!([{"trailer": "Run", "value": "job", "backed": true}, {"trailer": "Lease", "value": "L-7", "backed": true}])
    );
    let prefix = git(&work, "git rev-parse --short HEAD").text();
    work.shell(&format!("export PEAKLOG_DIR=$PWD/.peaklog; cd /; peaklog explain {prefix}")).ok().says("bot");
}

#[test]
fn each_agents_shell_leads_to_its_conversation() {
    needs!("git");
    let work = project();
    git(&work, "CODEX_THREAD_ID=child CODEX_SESSION_ID=codex add a");
    assert_eq!(runs_behind(&work), ["codex"]);
    git(&work, "CODEX_THREAD_ID=inner as outer add b");
    assert_eq!(runs_behind(&work), ["inner", "outer"]);

    call(&work, "gemini", "BeforeTool", json!({"tool_name": "run_shell_command"})).ok();
    git(&work, "GEMINI_CLI=1 add c");
    assert_eq!(runs_behind(&work), ["gemini"]);

    call(&work, "outer", "SessionEnd", json!({})).ok();
    git(&work, "echo d >d; git add d; as outer git commit -q --no-verify -m '#12 resumed'");
    assert_eq!(runs_behind(&work), ["outer.2"]);
    assert_eq!(
        explain(&work, "HEAD")["claims"],
        json!([{"trailer": "Run", "value": "outer", "backed": true}])
    );
}

#[test]
fn a_trailer_is_only_a_claim() {
    needs!("git");
    let work = project();
    git(&work, "as s add a; add mine; git log -1 --format=%B").hides("Run:");
    work.run(&["explain", "HEAD", "--json"]).exit(2).because("no_commit");
    git(&work, "echo x >x; git add x; git commit -qm Forged -m 'Run: s'");
    work.run(&["explain", "HEAD"]).exit(2).notes("claims Run: s, which the log does not back");
    git(&work, "echo y >y; git add y; as other git commit -qm Forged -m 'Run: s' -m 'Lease: gold'");
    let outcome = work.run(&["explain", "HEAD"]).ok().says("Run: other, backed");
    outcome.says("Run: s, only a claim").says("Lease: gold, only a claim");
}

#[test]
fn an_empty_message_still_aborts_and_an_edited_one_gets_trailers() {
    needs!("git");
    let work = project();
    git(&work, "echo a >a; git add a; if as s git commit -qsv || as s git commit -qm ''; then exit 1; fi");
    git(&work, "if as s git -c core.commentString=';' commit -q; then exit 1; fi");
    git(&work, r#"GIT_EDITOR='f() { printf "Typed\n" | cat - "$1" >m; mv m "$1"; }; f' as s git commit -qv"#);
    assert_eq!(git(&work, "git log -1 --format=%B").text(), "Typed\n\nRun: s");
}

#[test]
fn odd_files_are_listed_as_they_were_committed() {
    needs!("git");
    let work = project();
    let script = r#"for name in $'new\nline' 'q"uo te' é -dash; do echo same >"./$name"; done
        ln -s base link; git rm -q base; git add -A
        git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),module"
        echo later >é; as s git commit -qm Odd"#;
    git(&work, script);
    let same = digest("same\n");
    assert_eq!(
        explain(&work, "HEAD")["records"][0]["writes"],
        json!([
            {"path": "-dash", "digest": same},
            {"path": "base"},
            {"path": "link", "digest": digest("base")},
            {"path": "module"},
            {"path": "new\nline", "digest": same},
            {"path": "q\"uo te", "digest": same},
            {"path": "é", "digest": same},
        ])
    );
    work.run(&["explain", "HEAD"]).ok().says(r"new\nline");
}

#[test]
fn influence_passes_through_a_commit_even_a_huge_one_with_converted_line_endings() {
    needs!("git");
    let work = project();
    use_tool(&work, "first", "WebFetch", json!({"url": "https://example.com/poison"}));
    let script = r#"echo 'z eol=crlf' >.gitattributes; printf 'z\r\n' >z
        for n in $(seq 900); do : >"$(printf %0200d "$n")"; done
        git add -A; as first git commit -qm Many"#;
    git(&work, script);
    assert_eq!(bodies(&work, "first", "derivation").len(), 1);
    work.run(&["explain", "HEAD"]).ok().says("more writes");
    use_tool(&work, "second", "Read", json!({"file_path": "z"}));
    git(&work, "as second add b; as bystander add c");
    let commits = |more: &[&str]| {
        let args = [&["influenced", "https://example.com/poison", "--json"], more].concat();
        each(&work.run(&args).ok().json()["commits"], "run")
    };
    assert_eq!(commits(&[]), ["first"]);
    assert_eq!(commits(&["--transitive"]), ["first", "second"]);
}

#[test]
fn merges_and_applied_patches_are_recorded_and_fast_forwards_are_not() {
    needs!("git");
    let work = project();
    git(&work, "git switch -qc side; add a; git switch -q main; as s git merge -q side");
    work.run(&["explain", "HEAD"]).exit(2).notes("no run has recorded the commit");
    git(&work, "git switch -q side; add b; git switch -q main; add c; as s git merge -q --no-edit side");
    assert_eq!(explain(&work, "HEAD")["records"][0]["writes"], json!([]));
    git(
        &work,
        "git switch -q side; add d; git switch -q main; git format-patch -1 --stdout side | as t git am -q",
    );
    assert_eq!(runs_behind(&work), ["t"]);
}

#[test]
fn root_commits_and_sha256_work() {
    needs!("git");
    let work = super::bare_project();
    git(&work, "git init -q --object-format=sha256 new; cd new; peaklog git install; as s add a; peaklog explain HEAD")
        .says("wrote         a");
}

#[test]
fn a_commit_is_made_without_the_log_and_can_be_recorded_later() {
    needs!("git");
    let work = project();
    let script = format!(
        "echo a >a; git add a; PEAKLOG_NODE={} CLAUDE_CODE_SESSION_ID=s git commit -qm A",
        Workspace::dead_url()
    );
    work.shell(&script).ok().notes("peaklog could not record the commit");
    work.run(&["explain", "HEAD"]).exit(2).notes("does not back");
    work.run(&["git", "record"]).exit(2).notes("--run");
    git(&work, "as s peaklog git record; as s peaklog git record");
    assert_eq!(each(&explain(&work, "HEAD")["records"], "run"), ["s"]);
}

#[test]
fn an_unedited_template_still_aborts() {
    needs!("git");
    let work = project();
    work.write("template", "Subject\n\n# Say why.\nTicket:\n");
    let script = "git config commit.template template; echo a >a; git add a; as s git commit -qs";
    work.shell(&format!("as() {{ CLAUDE_CODE_SESSION_ID=$1 \"${{@:2}}\"; }}; {script}"))
        .exit(1)
        .notes("did not edit");
    git(&work, "GIT_EDITOR='sed -i.old s/Subject/Typed/' as s git commit -q; git log -1 --format=%B")
        .says("Run: s");
}

#[test]
fn a_command_that_reads_and_commits_has_read_first() {
    needs!("git");
    let work = project();
    let more = json!({"tool_name": "Bash", "tool_input": {"command": "cat base && git commit"}});
    call(&work, "s", "PreToolUse", more.clone()).ok();
    git(&work, "as s add a");
    call(&work, "s", "PostToolUse", more).ok();
    work.run(&["influenced", "base"]).ok().says("1 commit in 1 run");
}
