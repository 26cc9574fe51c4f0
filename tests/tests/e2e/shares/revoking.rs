//! Revoking a token ends what it has under way, and needs no room on the disk.

use std::io::Read;

use peaklog_tests::{Workspace, needs, only_on_sqlite, skip};
use serde_json::json;

use super::{EVENTS, begin, hub_with_tenants, note, status_on, tenant_token, unfinished};

#[test]
fn revoking_a_token_ends_its_uploads_questions_and_stalled_downloads() {
    let work = Workspace::with_log();
    let token = work.token("leaked", "write,read");
    let other = work.token("other", "write,read");
    let node = work.serve(&[]);
    // The run's file must be more than the system buffers for a client that does not read.
    let events = vec![json!({"kind": "note", "text": "x".repeat(250_000)}); 32];
    node.post("/v1/runs", &token, &json!({"id": "r"})).status(200);
    node.post("/v1/runs/r/events", &token, &events.into()).status(200);

    let downloads = [&token, &other].map(|token| {
        let mut download = begin(&node, "GET /v1/runs/r/file", token, "connection: close\r\n");
        assert_eq!(status_on(&mut download), 200);
        download
    });
    let requests = [EVENTS, "/v1/anchors"].map(|path| unfinished(&node, path, &token).unwrap());
    work.run(&["token", "revoke", "leaked"]).ok();
    assert_eq!(requests.map(|mut request| status_on(&mut request)), [401, 401]);

    let is_whole = downloads.map(|mut download| {
        let mut file = Vec::new();
        download.read_to_end(&mut file).is_ok() && file.ends_with(b"\r\n0\r\n\r\n")
    });
    assert_eq!(is_whole, [false, true]);
    node.post(EVENTS, &other, &note()).status(200);
}

#[test]
fn revoking_a_tenants_token_or_disabling_the_tenant_ends_its_requests() {
    let hub = hub_with_tenants();
    let tokens = ["first", "second"].map(|name| tenant_token(&hub, "a", name));
    let node = hub.serve(&[]);

    let mut upload = unfinished(&node, "/logs/a/v1/events", &tokens[0]).unwrap();
    hub.run(&["token", "revoke", "first", "--dir", ".peaklog/logs/a"]).ok();
    assert_eq!(status_on(&mut upload), 401);

    let mut upload = unfinished(&node, "/logs/a/v1/events", &tokens[1]).unwrap();
    hub.run(&["tenant", "disable", "a"]).ok();
    assert_eq!(status_on(&mut upload), 401);
}

#[test]
fn a_token_is_revoked_on_a_full_disk_with_or_without_a_node() {
    only_on_sqlite!();
    needs!("curl");
    let work = Workspace::empty();
    let in_own_mounts = "mkdir -p disk; unshare --mount --map-root-user";
    if work.shell(&format!("{in_own_mounts} mount -t tmpfs none disk")).code != Some(0) {
        return skip("this user may not mount a file system in a namespace of its own");
    }
    let script = r#"
        mount -t tmpfs -o size=8m none disk
        export PEAKLOG_DIR=disk/log
        fill() { cat /dev/zero >>disk/filler 2>/dev/null || true; }
        expect() {
            answer=$(curl -s -o /dev/null -w '%{http_code}' -H "Authorization: Bearer $2" -d '{"kind":"a"}' $url/v1/events)
            [ $answer = $1 ] || { echo "expected $1, but got $answer"; exit 1; }
        }
        peaklog init
        for name in a b c; do declare $name=$(peaklog token create $name --scope write); done

        fill
        if peaklog token create d --scope write; then echo "the disk is not full"; exit 1; fi
        peaklog token revoke a
        rm disk/filler

        trap 'kill $node' EXIT
        : >out
        peaklog serve --listen 127.0.0.1:0 >out & node=$!
        until url=$(grep -o 'http://.*' out); do kill -0 $node; sleep 0.05; done
        expect 401 $a
        expect 200 $b
        for name in b c; do
            fill
            expect 503 ${!name}
            peaklog token revoke $name
            expect 401 ${!name}
        done
        rm disk/filler
        peaklog check"#;
    work.write("script", script);
    work.shell(&format!("{in_own_mounts} bash -e script")).ok();
}
