//! Mirrors of a hub and of a member.

use peaklog_tests::{Anvil, Workspace};

use super::honest::{health, quiet_node, start};
use crate::audit::{anchor, grow, hubs::Hub, outsider, proven_sizes, sealed_run};

#[test]
fn a_mirror_of_a_hub_needs_no_token_and_can_stand_in_for_it() {
    let anvil = Anvil::start();
    let hub = Hub::start(&anvil);
    let member = hub.member(&anvil);
    let second = outsider(&anvil);
    for _ in 0..2 {
        grow(&member, 2);
        anchor(&member);
        second.run(&["mirror", &hub.node.url, "copy", "--once"]).ok().says("the heads of 1 member");
    }
    second.run(&["check", "--dir", "copy"]).ok();
    drop(hub);

    let (_mirror, url) = start(&second, &[&Workspace::dead_url(), "copy"]);
    let audit = member.run(&["audit", "--json", "--hub", &url]).ok();
    assert_eq!(proven_sizes(&audit), [3, 5]);
}

#[test]
fn a_mirror_of_a_member_copies_late_vias_and_outlives_the_hub() {
    let anvil = Anvil::start();
    let hub = Hub::start(&anvil);
    let member = hub.member(&anvil);
    let second = outsider(&anvil).env("PEAKLOG_TOKEN", member.token("mirror", "audit"));
    let node = quiet_node(&member);
    let (mut mirror, url) = start(&second, &[&node.url, "copy", "--hub", &hub.node.url]);
    member.write("a.txt", "hello");
    member.run(&["stamp", "a.txt"]).ok();
    second.write("a.txt", "hello");
    second.write("a.txt.peak.json", member.read("a.txt.peak.json"));
    health(&url, "the stamp", |health| health["size"] == 2);
    anchor(&member);
    mirror.wait_for_line("proven: a history of 2 entries");
    sealed_run(&member, "r1");
    anchor(&member);
    mirror.wait_for_line("proven: a history of 4 entries");

    let audit = second.run(&["audit", "--dir", "copy", "--json", "--hub", &hub.node.url]).ok();
    assert_eq!(proven_sizes(&audit).last(), Some(&4));
    second.run(&["upgrade", "a.txt", "--dir", "copy"]).ok();
    second.run(&["verify", "a.txt"]).ok().says("through a hub");

    drop(hub);
    grow(&member, 1);
    let is_behind = |health: &serde_json::Value| health["size"] == 5 && health["behind"] == "log_incomplete";
    assert_eq!(health(&url, "an entry copied without the hub", is_behind), 200);
    mirror.stop();
    second.run(&["check", "--dir", "copy"]).ok();
    second.run(&["mirror", &node.url, "copy", "--once"]).exit(4).notes("--hub");
    second.run(&["mirror", &node.url, "copy", "--hub", "a.txt"]).exit(2).notes("address of the hub");
}
