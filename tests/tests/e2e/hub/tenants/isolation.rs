//! A tenant answers its own tokens on every route, and tells nobody else anything.

use peaklog_tests::{MAX_WAIT, Node, Reply, Workspace, only_on_sqlite, root};
use reqwest::{Method, blocking::Client};
use serde_json::json;

use super::{Tenant, one_span};
use crate::hub::{Member, every_route, new_hub};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";

/// All that a caller sees of a reply, but for its date.
fn seen(node: &Node, method: &Method, path: &str, token: &str) -> (u16, String, String) {
    let mut reply = Reply::to(node.request(method.clone(), path, token));
    reply.headers.remove("date");
    (reply.status, format!("{:?}", reply.headers), reply.body)
}

#[test]
fn no_route_tells_a_stranger_whether_a_name_is_in_use() {
    only_on_sqlite!();
    let work = new_hub();
    let [open, closed, disabled, broken, other] =
        ["open", "closed", "disabled", "broken", "other"].map(|name| Tenant::of(&work, name));
    work.run(&["tenant", "disable", "disabled"]).ok();
    work.write(format!("{}/log.sqlite", broken.dir), "This is no database.");
    let revoked = work.run(&["token", "create", "old", "--scope", "read", "--dir", &closed.dir]).ok().text();
    work.run(&["token", "revoke", "old", "--dir", &closed.dir]).ok();
    let keeper = work.token("keeper", "write,approve,read,audit");
    let member = Member::of(&work, "member").token;
    let node = work.serve(&[]);

    let mut routes = every_route(&node);
    routes.push((Method::GET, "/no/such/route".into()));
    routes.push((Method::DELETE, "/v1/checkpoint".into()));
    routes.push((Method::GET, "/logs/other/v1/status".into()));
    std::thread::scope(|scope| {
        for token in [other.token.as_str(), &keeper, &member, &revoked, ""] {
            let (node, routes, open) = (&node, &routes, &open);
            scope.spawn(move || {
                for (method, route) in routes {
                    open.get(node, "/v1/checkpoint").status(200);
                    let unused = seen(node, method, &format!("/logs/unused{route}"), token);
                    assert_eq!(unused.0, 401, "{method} {route}");
                    for name in ["open", "closed", "disabled", "broken", "%2e%2e%2fother"] {
                        let reply = seen(node, method, &format!("/logs/{name}{route}"), token);
                        assert_eq!(reply, unused, "{method} {route} of {name}");
                    }
                }
            });
        }
    });
    for document in ["/", "/openapi.json"] {
        let unused = seen(&node, &Method::GET, &format!("/logs/unused{document}"), "");
        assert_eq!(unused.0, 200);
        assert!(seen(&node, &Method::GET, &format!("/logs/open{document}"), "") == unused);
    }
    disabled.get(&node, "/v1/status").status(401);

    // Nor is a tenant's token of any use at the hub itself.
    for (method, route) in every_route(&node) {
        let status = |token| Reply::to(node.request(method.clone(), &route, token)).status;
        assert_eq!(status(&other.token), status(""), "{method} {route}");
    }
}

#[test]
fn every_route_answers_a_tenant_as_it_does_on_a_node_of_its_own() {
    let work = new_hub();
    let tenant = Tenant::of(&work, "a");
    let hub = work.serve(&[]);
    let plain = Workspace::with_log();
    let token = plain.token("all", "write,approve,read,audit");
    let own = plain.serve(&[]);

    own.post("/v1/runs", &token, &json!({"id": "0"})).status(200);
    tenant.post(&hub, "/v1/runs", &json!({"id": "0"})).status(200);
    // A tenant's health depends on its hub, which has no chain here.
    for (method, route) in every_route(&own).into_iter().filter(|(_, route)| route != "/v1/health") {
        let expected = Reply::to(own.request(method.clone(), &route, &token));
        let reply = Reply::to(hub.request(method.clone(), &format!("/logs/a{route}"), &tenant.token));
        assert_eq!(reply.status, expected.status, "{method} {route}: {}", reply.body);
    }
    assert!(tenant.get(&hub, "/v1/health").json()["healthy"].is_boolean());
    assert_eq!(tenant.get(&hub, "/v1/checkpoint").json()["origin"], tenant.origin);
    assert_eq!(tenant.get(&hub, "/v1/runs?limit=1").json()["runs"].as_array().unwrap().len(), 1);
    assert_eq!(tenant.get(&hub, "/openapi.json").json()["servers"], json!([{"url": "."}]));
    assert!(hub.get("/logs/a", "").status(200).body.contains("<html"));
}

#[test]
fn no_run_trace_or_digest_crosses_between_tenants() {
    let work = new_hub();
    let node = work.serve(&[]);
    // They are made while the node runs.
    let [first, second] = ["a", "b"].map(|name| Tenant::of(&work, name));

    first.stamp(&node);
    first.post(&node, "/v1/traces", &one_span(TRACE)).status(200);
    first.client(&node).run(&["run", "open", "--id", "job", "--principal", "first"]).ok();
    for route in
        [format!("/v1/digests/{}", "11".repeat(32)), format!("/v1/runs/{TRACE}"), "/v1/runs/job".into()]
    {
        first.get(&node, &route).status(200);
        second.get(&node, &route).status(404);
    }
    second.client(&node).run(&["run", "open", "--id", "job", "--principal", "second"]).ok();
    first.client(&node).run(&["run", "list"]).ok().says("first").hides("second");
}

#[test]
fn otlp_reaches_a_tenant_over_http_and_grpc() {
    let work = new_hub();
    let [tenant, other] = ["a", "b"].map(|name| Tenant::of(&work, name));
    let node = work.serve(&[]);
    tenant.post(&node, "/v1/logs", &json!({"resourceLogs": []})).status(200);

    let client = Client::builder().no_proxy().http2_prior_knowledge().timeout(MAX_WAIT).build().unwrap();
    let spans = std::fs::read(root().join("tests/cases/traces/openai-official.traces.pb")).unwrap();
    let message = [&[0][..], &(spans.len() as u32).to_be_bytes(), &spans].concat();
    let export = |name: &str, token: &str| {
        let method = format!("{}/opentelemetry.proto.collector.trace.v1.TraceService/Export", node.url);
        let call = client.post(method).header("content-type", "application/grpc").header("peaklog-log", name);
        let mut headers = Reply::to(call.bearer_auth(token).body(message.clone())).status(200).headers;
        headers.remove("date");
        headers
    };
    let runs = |tenant: &Tenant| tenant.get(&node, "/v1/runs").json()["runs"].as_array().unwrap().len();

    let refused = export("a", &other.token);
    assert_eq!(refused["grpc-status"], "16");
    assert_eq!(refused, export("unused", &other.token));
    assert_eq!(runs(&tenant), 0);
    export("a", &tenant.token);
    assert!(runs(&tenant) > 0);
    assert_eq!(runs(&other), 0);
}

#[test]
fn tokens_and_disabling_count_from_the_next_request() {
    let work = new_hub();
    let tenant = Tenant::of(&work, "a");
    let node = work.serve(&[]);
    let checkpoint = |token: &str| node.get("/logs/a/v1/checkpoint", token).status;

    // The first time the log is closed, and the second time it is open.
    for name in ["one", "two"] {
        assert_eq!(checkpoint("guessed"), 401);
        let token =
            work.run(&["token", "create", name, "--scope", "write", "--dir", &tenant.dir]).ok().text();
        assert_eq!(checkpoint(&token), 200);
        node.get("/logs/a/v1/runs", &token).status(403);
        work.run(&["token", "revoke", name, "--dir", &tenant.dir]).ok();
        assert_eq!(checkpoint(&token), 401);
    }
    work.run(&["tenant", "disable", "a"]).ok();
    assert_eq!(checkpoint(&tenant.token), 401);
    work.run(&["tenant", "list"]).ok().says("disabled at");
    work.run(&["tenant", "enable", "a"]).ok();
    assert_eq!(checkpoint(&tenant.token), 200);
}

#[test]
fn a_tenant_needs_a_hub_and_a_plain_name_of_its_own() {
    let work = new_hub();
    for name in ["", "..", "a/b", "Acme", "a.b", "_a", &"a".repeat(64)] {
        work.run(&["tenant", "create", name, "--json"]).exit(2).because("bad_name");
    }
    assert!(!work.path(".peaklog/logs").exists());
    work.run(&["tenant", "create", "a"]).ok();
    work.run(&["tenant", "create", "a", "--json"]).exit(2).because("name_taken");
    work.run(&["tenant", "disable", "b", "--json"]).exit(2).because("no_tenant");
    Workspace::with_log().run(&["tenant", "create", "a", "--json"]).exit(2).because("not_a_hub");

    // A log that is there already is taken up, unless it is a copy of a tenant, or a hub.
    work.shell("export PEAKLOG_STORE=sqlite; cd .peaklog/logs; cp -r a copy; peaklog init --dir old; peaklog init --hub --dir hub").ok();
    work.run(&["tenant", "create", "old"]).ok().says("is now the tenant old");
    work.run(&["tenant", "create", "copy", "--json"]).exit(2).because("name_taken");
    work.run(&["tenant", "create", "hub", "--json"]).exit(2).because("bad_tenant");
}
