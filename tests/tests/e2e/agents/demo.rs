//! The demo.

use peaklog_tests::{Running, Workspace, binary, needs, root};

#[test]
fn the_demo_finds_the_poisoned_commit_with_its_time() {
    needs!("git");
    let work = Workspace::empty().env("PEAKLOG_BIN", binary()).env("CODEX_THREAD_ID", "the-users-own");
    let demo = Running::start(work.program(root().join("script/demo")).arg("agent"), b"").finish().ok();
    demo.says("run upgrade read https://docs.example.com/upgrading (sent by local")
        .says("run release read build.conf, which upgrade wrote")
        .says("anchored      2")
        .says("proven: ")
        .hides("run readme")
        .hides("the-users-own");
}
