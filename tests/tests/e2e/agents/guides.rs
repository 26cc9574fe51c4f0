//! The guides and the demo.

use peaklog_tests::{Running, Workspace, binary, root, run_document_in};

#[test]
fn the_guide_to_coding_agents_works() {
    run_document_in("docs/coding-agents.md", &Workspace::empty());
}

#[test]
fn the_guide_to_git_works() {
    run_document_in("docs/git.md", &Workspace::empty().env("GIT_CONFIG_NOSYSTEM", "1"));
}

#[test]
fn the_demo_finds_the_poisoned_commit_with_its_time() {
    let work = Workspace::empty().env("PEAKLOG_BIN", binary()).env("CODEX_THREAD_ID", "the-users-own");
    let demo = Running::start(work.program(root().join("script/demo")).arg("agent"), b"").finish().ok();
    demo.says("run upgrade read https://docs.example.com/upgrading\n")
        .says("run release read build.conf, which upgrade wrote")
        .says("anchored      2")
        .says("proven: ")
        .hides("run readme")
        .hides("the-users-own");
}
