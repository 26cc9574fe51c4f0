//! `peaklog export` with no format: what an auditor is handed.

use std::fs;

use peaklog_tests::Workspace;
use serde_json::json;

use super::Served;

fn names(work: &Workspace, folder: &str) -> Vec<String> {
    let files = fs::read_dir(work.path(folder)).unwrap();
    let mut names: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn the_log_and_its_runs_pass_an_audit_under_names_that_never_clash() {
    let served = Served::start();
    let record = |run: &str, seal: bool| {
        let batch = json!({"steps": [{"event": {"kind": "note", "input": "x"}}], "seal": seal});
        served.node.post(&format!("/v1/series/{run}"), &served.write, &batch).status(200);
    };
    for (run, seal) in [("job", true), ("JOB", true), ("a:b", false)] {
        record(run, seal);
    }
    let origin = served.node.get("/v1/checkpoint", "").json()["origin"].as_str().unwrap().to_owned();
    for work in [&served.work, &served.node.client(&served.read)] {
        work.run(&["export", "-o", "log", "--runs", "runs"]).ok().says("3 run files");
        assert_eq!(names(work, "runs"), ["JOB~2.peak.jsonl", "a%3Ab.peak.jsonl", "job.peak.jsonl"]);
        assert!(!work.read("runs/job.peak.jsonl").contains("salts"));
        work.run(&["audit", "log", "--runs", "runs", "--no-time", "--origin", &origin]).ok();
        work.run(&["export", "-o", "log", "--json"]).exit(2).because("file_exists");
        work.run(&["export", "-o", "log", "--runs", "runs", "--force"]).ok();
        assert!(work.run(&["export", "-o", "-"]).ok().stdout.starts_with(r#"{"format":"peaklog-log/1"}"#));
    }

    served.work.run(&["export", "-o", "late", "--runs", "later", "--from", "2999-01-01"]).ok();
    assert_eq!(names(&served.work, "later"), ["a%3Ab.peak.jsonl"], "only the open run reaches that far");

    let auditor = served.node.client(&served.work.token("auditor", "audit"));
    auditor.run(&["export", "-o", "log", "--runs", "runs", "--json"]).exit(2).because("forbidden");
    assert!(!auditor.path("log").exists());
    auditor.run(&["export", "-o", "log"]).ok();
}
