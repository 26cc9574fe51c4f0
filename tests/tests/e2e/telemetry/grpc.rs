//! OTLP over gRPC, frame by frame, and the advice that refusals leave in the node's log.
//! `script/test-clients` has a real gRPC client.

use std::{io::Write, net::TcpStream};

use peaklog_tests::{MAX_WAIT, Reply};
use reqwest::{Method, blocking::Client};

use super::{Served, TRACE, gzip, protobuf};

const TRACES: &str = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
const METRICS: &str = "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export";

fn framed(is_compressed: bool, message: &[u8]) -> Vec<u8> {
    [&[u8::from(is_compressed)][..], &(message.len() as u32).to_be_bytes(), message].concat()
}

fn call(served: &Served, path: &str, token: &str, headers: &[(&str, &str)], body: Vec<u8>) -> Reply {
    let client = Client::builder().no_proxy().http2_prior_knowledge().timeout(MAX_WAIT).build().unwrap();
    let mut request =
        client.post(format!("{}{path}", served.node.url)).header("content-type", "application/grpc");
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    Reply::to(request.bearer_auth(token).body(body)).status(200)
}

#[test]
fn a_call_is_stored_whether_or_not_its_message_is_compressed() {
    let served = Served::start();
    let gzip_header = [("grpc-encoding", "gzip")];
    let calls = [
        (&[][..], framed(false, &protobuf(2, "k", b"v"))),
        (&gzip_header[..], framed(true, &gzip(&protobuf(3, "k", b"v")))),
        (&gzip_header[..], framed(false, &protobuf(4, "k", &vec![b'v'; 5 << 20]))),
    ];
    for (headers, body) in calls {
        let reply = call(&served, TRACES, &served.write, headers, body);
        assert_eq!(reply.body.as_bytes(), framed(false, b""), "{:?}", reply.headers);
    }
    assert_eq!(served.run(TRACE)["count"], 4);
}

#[test]
fn a_refused_call_gets_its_code_and_leaves_advice_once() {
    let mut served = Served::start();
    let message = protobuf(2, "k", b"SECRET");
    let sound = framed(false, &message);
    // What is left of this one after the cut is a valid request.
    let cut_short = framed(false, &message.repeat(2))[..sound.len()].to_vec();
    let write = served.write.as_str();
    let cases = [
        (TRACES, "", None, sound.clone(), "16"),
        (TRACES, "guessed", None, sound.clone(), "16"),
        (TRACES, served.read.as_str(), None, sound.clone(), "7"),
        (TRACES, write, None, cut_short, "3"),
        (TRACES, write, None, sound.repeat(2), "3"),
        (TRACES, write, None, vec![0, 0], "3"),
        (TRACES, write, None, vec![0, 0xff, 0xff, 0xff, 0xff], "8"),
        (TRACES, write, Some(("grpc-encoding", "zstd")), framed(true, &message), "12"),
        (TRACES, write, Some(("peaklog-log", "unknown")), sound.clone(), "12"),
        (TRACES, write, Some(("peaklog-log", "a/b")), sound.clone(), "3"),
        (METRICS, write, None, sound.clone(), "12"),
        ("/other.Service/Call", write, None, sound.clone(), "12"),
    ];
    for (index, (path, token, header, body, code)) in cases.into_iter().enumerate() {
        let reply = call(&served, path, token, header.as_slice(), body);
        assert_eq!(reply.headers["grpc-status"], code, "case {index}: {:?}", reply.headers);
        assert!(!reply.headers["grpc-message"].is_empty());
    }
    assert_eq!(served.run(TRACE)["code"], "no_run");
    let output = served.node.process.so_far().hides("SECRET");
    for variable in ["OTLP_HEADERS", "OTLP_COMPRESSION", "METRICS_EXPORTER=none", "BSP_MAX_EXPORT_BATCH_SIZE"]
    {
        assert_eq!(output.stderr.matches(variable).count(), 1, "{variable}\n{output}");
    }
}

#[test]
fn an_exporter_with_a_wrong_path_or_scheme_leaves_advice() {
    let mut served = Served::start();
    let request = served.node.request(Method::POST, "/", &served.write);
    Reply::to(request.header("content-type", "application/x-protobuf").body("")).status(405);
    served.node.process.wait_for_line("to which the SDK adds /v1/traces");

    let mut stream = TcpStream::connect(served.node.url.trim_start_matches("http://")).unwrap();
    stream.write_all(b"\x16\x03\x01").unwrap();
    served.node.process.wait_for_line("OTEL_EXPORTER_OTLP_INSECURE");
}
