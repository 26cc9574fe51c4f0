//! A frozen hub, with its member and its tenant, goes on. `releases.rs` asks their frozen questions.

use super::{
    set_hub_address,
    stored::{on_its_chain, releases_with},
    words,
};

#[test]
fn the_hub_its_member_and_its_tenant_go_on_and_the_pack_still_passes() {
    for release in releases_with("hub") {
        let (work, _anvil) = on_its_chain(&release);
        let work = work.env("PEAKLOG_DIR", "hub");
        let run = |line: &str| work.run(&words(&format!("{line} --json")));
        let before = run("audit pack").ok().json();
        let log_id = before["anchors"][0]["log_id"].as_str().unwrap();
        let hub = work.serve(&[]);
        set_hub_address(&work, &hub.url);

        // The member's saved token still logs its heads, and they extend the frozen ones.
        work.write("later", "later");
        run("key rotate --dir member").ok();
        run("stamp later --wait --dir member").ok();
        run(&format!("verify later files/joined --log-id {log_id}")).ok();
        // The chain that is made again has the same anchors, but in blocks of other hashes than the evidence names.
        run("check --dir member --no-chain").ok();
        run("archive write member-archive --dir member").ok();
        let audit = run(&format!("audit --archive member-archive --hub {} --log-id {log_id}", hub.url)).ok();
        assert!(audit.json()["size"].as_u64() > before["size"].as_u64());

        // So does the tenant's token, which opens nothing else.
        let token = work.read("hosted.token.txt");
        let tenant = hub.client(token.trim()).env("PEAKLOG_NODE", format!("{}/logs/acme", hub.url));
        tenant.write("later", "later");
        tenant.run(&["stamp", "later", "--wait"]).ok();
        tenant.run(&["explain", "ab12cd3"]).ok().says("wiki.example.com/refunds");
        work.write("hosted-later.peak.json", tenant.read("later.peak.json"));
        run("verify later --receipt hosted-later.peak.json").ok();
        hub.get("/logs/acme/v1/runs", work.read("joined.token.txt").trim()).status(401);

        run(&format!("mirror {} hub-mirror --once", hub.url)).ok();
        run("check").ok();
        assert_eq!(run(&format!("audit pack --log-id {log_id}")).ok().json()["root"], before["root"]);
    }
}

#[test]
fn the_hubs_backup_has_its_tenant_which_can_sign() {
    for release in releases_with("hub.backup") {
        let work = super::copy_of(&release);
        let run = |line| work.run(&words(line));
        run("restore hub.backup --no-chain").ok();
        run("run open --continues hosted --dir .peaklog/logs/acme").ok();
        run("check --no-chain").ok();
    }
}
