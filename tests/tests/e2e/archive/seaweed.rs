//! A real S3 server on loopback.

use std::{env, net::TcpListener};

use peaklog_tests::{Reply, Running, Workspace, http, skip, wait_until};
use reqwest::{Method, blocking::RequestBuilder};
use serde_json::json;

pub const SECRET: &str = "the-test-secret";

/// SeaweedFS, killed when dropped. Peaklog signs its requests; the test's own need no signature.
pub struct Seaweed {
    url: String,
    _process: Running,
    _home: Workspace,
}

impl Seaweed {
    /// Skips the test without `weed` on `PATH`.
    pub fn start() -> Option<Self> {
        if !env::split_paths(&env::var_os("PATH").unwrap()).any(|dir| dir.join("weed").exists()) {
            skip("SeaweedFS (weed) is not on PATH");
            return None;
        }
        let home = Workspace::empty();
        let actions = ["Admin", "Read", "Write", "List"];
        let credentials = [json!({"accessKey": "peaklog", "secretKey": SECRET})];
        let identities = [
            json!({"name": "anonymous", "actions": actions}),
            json!({"name": "peaklog", "actions": actions, "credentials": credentials}),
        ];
        home.write("s3.json", json!({"identities": identities}).to_string());

        let mut command = home.program("weed");
        command.args(["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]);
        command.args([
            "-master.peers=none",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=64",
            "-volume.minFreeSpace=0",
        ]);
        command.args(["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]);
        command.args(["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]);
        // It cannot pick its own ports.
        let held = [(); 8].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = held.map(|listener| listener.local_addr().unwrap().port());
        for (part, [port, grpc]) in ["s3", "master", "volume", "filer"].iter().zip(ports.as_chunks().0) {
            command.args([format!("-{part}.port={port}"), format!("-{part}.port.grpc={grpc}")]);
        }
        let mut process = Running::start(&mut command, b"");
        let url = format!("http://127.0.0.1:{}", ports[0]);
        wait_until("SeaweedFS", || {
            assert!(process.is_running(), "{}", process.so_far());
            http().get(&url).send().is_ok_and(|reply| reply.status().is_success())
        });
        Some(Self { url, _process: process, _home: home })
    }

    /// `work`, with this server and its credentials in the environment.
    pub fn reached_from(&self, work: Workspace) -> Workspace {
        with_bucket_at(work, &self.url)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        http().request(method, format!("{}/{path}", self.url))
    }

    pub fn send(&self, method: Method, path: &str) -> Reply {
        Reply::to(self.request(method, path))
    }
}

pub fn with_bucket_at(work: Workspace, url: &str) -> Workspace {
    work.env("AWS_ENDPOINT_URL", url).env("AWS_ACCESS_KEY_ID", "peaklog").env("AWS_SECRET_ACCESS_KEY", SECRET)
}
