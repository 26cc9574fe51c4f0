//! Archives of a hub and of a member.

use peaklog_tests::{Anvil, Workspace};
use serde_json::{Value, json};

use crate::audit::{anchor, grow, hubs::Hub, proven_sizes, sealed_run};

/// Brings the archive up to date, and returns what was added.
fn write(work: &Workspace) -> Value {
    work.run(&["archive", "write", "archive", "--json"]).ok().json()
}

fn format_of(work: &Workspace, segment: u64) -> Value {
    let text = work.read(format!("archive/log/{segment:012}.jsonl"));
    serde_json::from_str::<Value>(text.lines().next().unwrap()).unwrap()["format"].take()
}

#[test]
fn a_member_and_its_hub_are_audited_from_their_archives_alone() {
    let anvil = Anvil::start();
    let hub = Hub::start(&anvil);
    let member = hub.member(&anvil);
    write(&hub.work);
    sealed_run(&member, "r1");
    write(&member);
    anchor(&member);
    assert_eq!(write(&member)["anchors"], 1);
    assert_eq!(write(&member)["segments"], 0);
    write(&hub.work);
    for work in [&member, &hub.work] {
        assert_eq!([format_of(work, 0), format_of(work, 1)], ["peaklog-archive/1", "peaklog-archive/2"]);
    }

    hub.work.run(&["audit", "--archive", "archive"]).ok().says("the heads of 1 member");
    hub.work.run(&["archive", "get", "archive", "-o", "hub"]).ok();
    member.write("hub", hub.work.read("hub"));
    assert_eq!(
        proven_sizes(&member.run(&["audit", "--archive", "archive", "--hub", "hub", "--json"]).ok()),
        [3]
    );

    // The run's file was archived before its via existed.
    member.run(&["archive", "get", "archive", "--run", "r1", "-o", "r1.peak.jsonl"]).ok();
    member.run(&["verify", "r1.peak.jsonl"]).ok().says("through a hub");
}

#[test]
fn copies_of_a_member_follow_a_reorg_and_a_new_generation() {
    let anvil = Anvil::start();
    let hub = Hub::start(&anvil);
    // With no RPC the member takes the hub's word on the reorg. Its copies are checked against the chain.
    let member = Workspace::with_log().without_env("ETH_RPC_URL");
    hub.admit(&member, "first", &[]);
    let token = member.token("mirror", "audit");
    let node = member.serve(&["--interval", "1d"]);
    let checked = |args: &[&str]| {
        let sources = ["--json", "--hub", &hub.node.url, "--rpc-url", anvil.url()];
        member.run_with_env(&[args, &sources].concat(), &[("PEAKLOG_TOKEN", &token)]).ok()
    };
    let step = || {
        grow(&member, 1);
        anchor(&member);
        write(&member);
        checked(&["mirror", &node.url, "copy", "--once"]);
        let archived = proven_sizes(&checked(&["audit", "--archive", "archive"]));
        assert_eq!(proven_sizes(&checked(&["audit", "--dir", "copy"])), archived);
        archived
    };
    assert_eq!([step(), step()], [vec![2], vec![2, 3]]);
    anvil.rpc("anvil_reorg", json!([1, []]));
    anvil.rpc("evm_increaseTime", json!([60]));
    anvil.mine(1);
    assert_eq!(step(), [2, 3, 4]);
    hub.admit(&member, "second", &["--next-generation"]);
    assert_eq!(step().last(), Some(&5));
}
