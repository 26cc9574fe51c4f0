//! The demo.

use peaklog_tests::{Running, Workspace, binary, needs, root};

#[test]
fn the_demo_dates_three_logs_with_one_transaction_and_catches_a_fork() {
    needs!("python3");
    let work = Workspace::empty().env("PEAKLOG_BIN", binary());
    let demo = Running::start(work.program(root().join("script/demo")).arg("hub"), b"").finish().ok();
    assert_eq!(demo.stdout.matches("the same as above").count(), 3);
    demo.says("Transactions since step 2: 1\n").says("log_forked");
}
