//! Joining, joining again, and leaving.

use peaklog_tests::Workspace;
use serde_json::json;

use super::rig::{Hub, codes, configure, fresh_receipt, new_log, origin, prove, stamp, status};

#[test]
fn a_join_that_cannot_work_says_why_and_saves_nothing() {
    let hub = Hub::start();
    let work = new_log();
    let token = hub.token_for(&work, "ours");
    let join = |token: &str, args: &[&str]| {
        work.run_with_env(&[&["join", "--json"], args].concat(), &[("PEAKLOG_HUB_TOKEN", token)])
    };
    let url = hub.url.as_str();
    let dead = Workspace::dead_url();

    work.run(&["join", url]).exit(2).notes("PEAKLOG_HUB_TOKEN").notes(&origin(&work));
    join("not-a-token", &[url]).because("hub_refused");
    join(&hub.token_for(&new_log(), "theirs"), &[url]).because("other_origin");
    join(&token, &[&dead]).exit(4).because("hub_unreachable").hides(&token);
    join(&token, &[&url.replace("//", "//me:secret@")]).because("bad_url").hides("secret");
    join(&token, &[url, "--origin", &origin(&work)]).because("hub_changed");
    join(&token, &[url, "--name", "../up"]).because("bad_hub_name");
    join(&token, &[url, "--rpc-url", &dead]).because("hub_unconfirmed");
    assert!(!work.path(".peaklog/peaklog.toml").exists() && !work.path(".peaklog/hub.token").exists());

    let other_hub = Workspace::empty();
    other_hub.run(&["init", "--hub"]).ok();
    other_hub.run_with_env(&["join", url], &[("PEAKLOG_HUB_TOKEN", &token)]).exit(2).notes("do not nest");
}

#[test]
fn the_token_is_private_and_goes_only_to_its_own_address() {
    let hub = Hub::start();
    let work = new_log();
    let token = hub.admit(&work, &[]);
    assert!(!work.read(".peaklog/peaklog.toml").contains(&token));
    work.shell("test -n \"$(find .peaklog/hub.token -perm 600)\"").ok();
    work.run(&["join", &hub.node.url, "--json"]).because("no_hub_token");

    let echoed = token.clone();
    hub.edit(move |status, reply| {
        *status = 403.try_into().unwrap();
        *reply = json!({"code": "no", "message": format!("\u{1b}[2J{echoed} {}", "x".repeat(9_999))});
    });
    let shown = work.run(&["status"]).ok().says("hub_refused").hides(&token).hides("\u{1b}");
    assert!(shown.stdout.len() < 2_000);
}

#[test]
fn a_revoked_token_is_an_alarm_until_a_new_one_is_saved() {
    let hub = Hub::start();
    let work = hub.member();
    configure(&work, "max_lag = \"3h\" # ours");
    hub.work.run(&["token", "revoke", &origin(&work)[..12]]).ok();
    stamp(&work, "a");
    work.run(&["anchor", "--json"]).exit(4).because("hub_refused");
    assert_eq!(codes(&status(&work, &[])["alarms"]), ["hub_refused"]);

    let token = hub.token_for(&work, "second");
    work.run_with_env(&["join", &hub.url], &[("PEAKLOG_HUB_TOKEN", &token)]).ok().says("generation 0");
    work.run(&["anchor", "--wait"]).ok();
    work.run(&["status", "--max-lag", "1h"]).ok();
    assert!(work.read(".peaklog/peaklog.toml").contains("max_lag = \"3h\" # ours"));
}

#[test]
fn a_hub_that_is_gone_is_left_for_another_and_its_anchors_stay() {
    let old = Hub::start();
    let work = old.member();
    let via = prove(&work, "a")["via"].take();
    stamp(&work, "b");
    old.go_down();
    work.run(&["leave", "other", "--json"]).because("unknown_hub");
    work.run(&["leave", "hub"]).ok().notes("the last 1 entry").notes("no hub or chain");
    assert!(!work.path(".peaklog/hub.token").exists());
    assert_eq!(fresh_receipt(&work, "a")["via"], via);
    work.run(&["check", "--rpc-url", old.anvil.url()]).ok().says("1 anchor");

    let new = Hub::start();
    new.admit(&work, &[]);
    work.shell("peaklog anchor --wait; peaklog upgrade b").ok();
    new.verify(&work, &["b"]).ok();
    old.verify(&work, &["a"]).ok();
    assert_eq!(fresh_receipt(&work, "a")["via"].as_array().unwrap().len(), 2);
}
