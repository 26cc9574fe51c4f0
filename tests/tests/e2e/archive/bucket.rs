//! The archive in a bucket.

use std::net::TcpListener;

use axum::{Router, http::StatusCode, routing::get};
use peaklog_tests::{Anvil, Reply, Workspace, wait_until};
use reqwest::Method;
use serde_json::json;

use super::seaweed::{SECRET, Seaweed, with_bucket_at};
use crate::audit::{anchor, grow, origin, outsider, proven_sizes, sealed_run};

const PLACE: &str = "s3://locked/logs/a";

#[test]
fn a_locked_bucket_keeps_the_first_versions_and_the_audit_sees_what_hides_them() {
    let Some(s3) = Seaweed::start() else { return };
    Reply::to(s3.request(Method::PUT, "locked").header("x-amz-bucket-object-lock-enabled", "true"))
        .status(200);
    let anvil = Anvil::start();
    let work = s3.reached_from(Workspace::anchored_on(&anvil));
    let settings = work.read(".peaklog/peaklog.toml");
    work.write(".peaklog/peaklog.toml", format!("{settings}\n[archive]\nto = '{PLACE}'\nlock_days = 30\n"));
    sealed_run(&work, "r1");
    work.run(&["archive", "write"]).ok().hides("warning");
    anchor(&work);
    sealed_run(&work, "r2");
    anchor(&work);
    work.serve(&[]).process.wait_for_line("archived");
    drop(work);

    let auditor = s3.reached_from(outsider(&anvil));
    let audit = || auditor.run(&["audit", "--archive", PLACE, "--json"]);
    assert_eq!(proven_sizes(&audit().ok()), [3, 5]);
    let [first, second] = [0, 1].map(|number| format!("log/{number:012}.jsonl"));
    let object = s3.send(Method::GET, &format!("locked/logs/a/{first}")).status(200);
    assert_eq!(object.headers["x-amz-object-lock-mode"], "COMPLIANCE");
    let version = object.headers["x-amz-version-id"].to_str().unwrap();
    s3.send(Method::DELETE, &format!("locked/logs/a/{first}?versionId={version}")).status(403);

    let put = |name: &str, body: String| {
        Reply::to(s3.request(Method::PUT, &format!("locked/logs/a/{name}")).body(body)).status(200);
    };
    put(&first, object.body.clone());
    audit().ok();
    let runs = s3.send(Method::GET, "locked?list-type=2&prefix=logs/a/runs/r1").body;
    let run = runs.split_once("<Key>logs/a/").unwrap().1.split_once('<').unwrap().0;
    put(&first, "rewritten".into());
    put(run, "rewritten".into());
    s3.send(Method::DELETE, &format!("locked/logs/a/{second}")).status(204);
    let report = audit().exit(1).because("object_hidden").json();
    assert_eq!(report["hidden"], json!([first, second, run]));
    assert_eq!(
        (&report["first_versions"]["verdict"], &report["first_versions"]["size"]),
        (&json!("proven"), &json!(5))
    );
    auditor.run(&["archive", "get", PLACE, "--run", "r1", "-o", "r1.peak.jsonl"]).ok().notes("hides");
    auditor.run(&["verify", "r1.peak.jsonl"]).ok();
    let wrong = [("AWS_SECRET_ACCESS_KEY", "another-secret")];
    auditor.run_with_env(&["audit", "--archive", PLACE], &wrong).exit(2).notes("403").hides("another-secret");

    // A bucket with no lock is named as such, and writers that race there still make one history.
    s3.send(Method::PUT, "plain").status(200);
    let work = s3.reached_from(Workspace::with_log());
    for _ in 0..3 {
        grow(&work, 10);
        let writers = [(); 3].map(|()| work.spawn(&["archive", "write", "s3://plain"]));
        writers.into_iter().for_each(|writer| drop(writer.finish().ok().notes("does not lock")));
    }
    let args = ["audit", "--archive", "s3://plain", "--no-time", "--origin", &origin(&work)];
    work.run(&args).ok().says("31 entries");
    s3.send(Method::DELETE, &format!("plain/{second}")).status(204);
    work.run(&args).exit(1).notes("was removed");
    work.run(&["archive", "write", "s3://absent"]).exit(2).notes("NoSuchBucket");
}

#[test]
fn a_bucket_that_hangs_delays_nothing_and_one_that_fails_shows() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let work = with_bucket_at(Workspace::with_log(), &format!("http://{}", silent.local_addr().unwrap()));
    work.write(".peaklog/peaklog.toml", "[archive]\nto = 's3://bucket'\nlock_days = 1\ninterval = '50ms'\n");
    let mut node = work.serve(&[]);
    let unanswered = silent.accept().unwrap();
    sealed_run(&node.client(&work.token("agent", "write")), "r1");
    drop((silent, unanswered));
    wait_until("the failure to show", || work.run(&["status", "--json"]).stdout.contains("archive_failing"));
    node.process.wait_for_line("cannot archive");
    node.get("/v1/health", "").status(200);
    node.process.so_far().hides(SECRET);
}

#[test]
fn what_a_bucket_does_not_say_is_no_finding() {
    let listing = "<ListVersionsResult><Version><Key>log/000000000000.jsonl</Key><VersionId>1</VersionId></Version>\
                   </ListVersionsResult>";
    // S3 may report an error after it has sent 200.
    for (list, why) in
        [("<Error><Code>InternalError</Code></Error>", "cannot be read"), (listing, "cold storage")]
    {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let work = with_bucket_at(Workspace::empty(), &format!("http://{}", listener.local_addr().unwrap()));
        let cold = async || (StatusCode::FORBIDDEN, "<Error><Code>InvalidObjectState</Code></Error>");
        let bucket = Router::new().route("/bucket/", get(async move || list)).fallback(cold);
        runtime.spawn(axum::serve(listener, bucket).into_future());
        work.run(&["archive", "get", "s3://bucket", "-o", "log"]).exit(4).notes(why);
    }
}

#[test]
fn a_role_is_used_only_when_asked_for() {
    let metadata = TcpListener::bind("127.0.0.1:0").unwrap();
    metadata.set_nonblocking(true).unwrap();
    let work = Workspace::with_log()
        .env("AWS_ENDPOINT_URL", Workspace::dead_url())
        .env("AWS_METADATA_ENDPOINT", format!("http://{}", metadata.local_addr().unwrap()));
    work.run(&["archive", "write", "s3://bucket", "--json"]).exit(2).because("no_credentials");
    assert!(metadata.accept().is_err());
    let work = work.env("PEAKLOG_AWS_ROLE", "true");
    let _writer = work.spawn(&["archive", "write", "s3://bucket"]);
    wait_until("a request for the role's credentials", || metadata.accept().is_ok());
}
