//! Setting quotas, and what a token meets at its own or its tenant's.

use peaklog_tests::Workspace;
use serde_json::json;

use super::{EVENTS, hub_with_tenants, note, tenant_token};

#[test]
fn a_token_is_held_to_its_quota_and_no_other_is() {
    let work = Workspace::with_log();
    let token = work.token("ci", "write");
    let other = work.token("other", "write,read");
    let node = work.serve(&[]);
    let quota = |flags: &[&str]| work.run(&[&["token", "quota", "ci"], flags].concat());

    quota(&["--requests", "2/d"]).ok().says("2 requests/d");
    let run = node.post(EVENTS, &token, &note()).status(200).json()["run"].take();
    node.post(EVENTS, &token, &note()).status(200);
    let refusal = node.post(EVENTS, &token, &note()).status(429);
    assert_eq!(refusal.json()["code"], "over_quota");
    let wait: u32 = refusal.headers["retry-after"].to_str().unwrap().parse().unwrap();
    assert!((40_000..=43_200).contains(&wait), "{wait}");
    assert!(node.post("/v1/traces", &token, &json!({})).status(429).headers.contains_key("retry-after"));
    let record = || node.client(&token).run_with_input(&["run", "record"], note().to_string());
    record().exit(4).notes("the token ci has used up its quota of 2 requests/d");
    node.get("/v1/status", &token).status(200);
    let stored = node.get(&format!("/v1/runs/{}", run.as_str().unwrap()), &other).status(200).json();
    assert_eq!(stored["count"], 3, "a refused request was stored");

    // The command sends two requests in a row, and waits as it is told to.
    quota(&["--requests", "1/s"]).ok();
    node.client(&token).run_with_input(&["run", "record", "--follow"], note().to_string()).ok();

    quota(&["--requests", "none", "--bytes", "1 kb/hour"]).ok().says("a quota of 1KB/h");
    let sized = |bytes: usize| json!({"kind": "note", "input": "x".repeat(bytes)});
    assert!(node.post(EVENTS, &token, &sized(1000)).status(413).body.contains("1KB/h"));
    node.post(EVENTS, &token, &sized(600)).status(200);
    node.post(EVENTS, &token, &sized(600)).status(429);
    node.post(EVENTS, &token, &note()).status(200);
    node.post(EVENTS, &other, &sized(5000)).status(200);

    work.run(&["token", "create", "next", "--replaces", "ci"]).ok();
    quota(&["--bytes", "none"]).ok().says("no quota");
    node.post(EVENTS, &token, &sized(5000)).status(200);
    work.run(&["token", "list"]).ok().says("QUOTA").says("1KB/h");
    let listed = work.run(&["token", "list", "--json"]).ok().json();
    assert_eq!(listed["tokens"][0].get("quota"), None);
    assert_eq!(
        listed["tokens"][1]["quota"],
        json!({"requests": null, "bytes": {"amount": 1000, "seconds": 3600}})
    );
    work.run(&["check"]).ok();

    for bad in ["0/m", "5", "5/", "5/0s", "5/500ms", "5/32d", "5MB/m", "1.5/m"] {
        quota(&["--requests", bad]).exit(2).notes("600/m");
    }
    for bad in ["5/m", "99999999999TiB/d"] {
        quota(&["--bytes", bad]).exit(2).notes("1GiB/d");
    }
    quota(&[]).exit(2);
    work.run(&["token", "quota", "nobody", "--requests", "1/s", "--json"]).because("no_token");
}

#[test]
fn a_tenants_quota_counts_all_its_tokens_and_no_others() {
    let hub = hub_with_tenants();
    let [first, second] = ["first", "second"].map(|name| tenant_token(&hub, "a", name));
    let neighbour = tenant_token(&hub, "b", "first");
    let node = hub.serve(&[]);
    let record = |token: &str| node.post("/logs/a/v1/events", token, &note());

    hub.run(&["tenant", "quota", "a", "--requests", "2/d"]).ok();
    hub.run(&["token", "quota", "first", "--requests", "1/d", "--dir", ".peaklog/logs/a"]).ok();
    hub.run(&["tenant", "list"]).ok().says("2 requests/d");
    record(&first).status(200);
    // What a token's own quota refuses takes nothing from its tenant's.
    assert!(record(&first).status(429).body.contains("the token first"));
    record(&second).status(200);
    assert!(record(&second).status(429).body.contains("the tenant a"));
    node.post("/logs/b/v1/events", &neighbour, &note()).status(200);

    hub.run(&["tenant", "quota", "a", "--requests", "none"]).ok();
    record(&second).status(200);
    hub.run(&["tenant", "quota", "c", "--requests", "1/s", "--json"]).because("no_tenant");
}
