//! The guards of `peaklog mcp`, before a server that only writes down what it gets. `script/test-clients`
//! tries the proxy with the official SDK and real servers.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use peaklog_tests::{Workspace, binary};
use serde_json::{Value, json};

use super::{ask, bodies, call};

/// Notes its environment and each line, and answers each with the next line of `answers`.
const SERVER: &str = r#"env >server.env; exec 3<answers
    while IFS= read -r line; do printf '%s\n' "$line" >>received; IFS= read -r answer <&3 && printf '%s\n' "$answer"; done; exit 7"#;

struct Agent {
    proxy: Child,
    replies: BufReader<ChildStdout>,
}

impl Agent {
    fn start(work: &Workspace, answers: &[&str]) -> Self {
        Self::start_with(work, &[], answers)
    }

    fn start_with(work: &Workspace, options: &[&str], answers: &[&str]) -> Self {
        work.write("answers", answers.iter().map(|answer| format!("{answer}\n")).collect::<String>());
        work.write("received", "");
        let mut command = work.program(binary());
        command.args(["mcp", "--name", "shop"]).args(options).args(["--", "sh", "-c", SERVER]);
        let mut proxy =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        Self { replies: BufReader::new(proxy.stdout.take().unwrap()), proxy }
    }

    fn send(&mut self, line: &str) -> String {
        writeln!(self.proxy.stdin.as_mut().unwrap(), "{line}").unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        reply.trim_end().into()
    }

    fn ask(&mut self, id: u64, method: &str, params: Value) -> Value {
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        serde_json::from_str(&self.send(&request.to_string())).unwrap()
    }

    fn leave(mut self) -> Option<i32> {
        drop(self.proxy.stdin.take());
        self.proxy.wait().unwrap().code()
    }
}

fn in_a_run() -> Workspace {
    let work = Workspace::with_log();
    work.run(&["run", "open", "--id", "job"]).ok();
    work.env("PEAKLOG_RUN", "job")
}

fn statuses(work: &Workspace, run: &str) -> Vec<Value> {
    bodies(work, run, "outcome").iter().map(|outcome| outcome["status"].clone()).collect()
}

#[test]
fn messages_pass_unchanged_and_the_server_sees_no_token() {
    let work = in_a_run()
        .env("PEAKLOG_TOKEN", "peaklog_SECRET")
        .env("COPY", "Bearer peaklog_SECRET")
        .env("KEPT", "1");
    let request = r#"{ "id":"\u0061", "jsonrpc":"2.0","method":"tools/call","params":{"name":"pay","arguments":{"n":12345678901234567890123}}}"#;
    let answer = r#"{"result": {"content": [], "n": 1.0e2}, "id": "a",  "jsonrpc": "2.0"}"#;
    let mut agent = Agent::start(&work, &[answer]);
    assert_eq!(agent.send(request), answer);
    assert_eq!(agent.leave(), Some(7));

    assert_eq!(work.read("received"), format!("{request}\n"));
    assert_eq!(statuses(&work, "job"), ["ok"]);
    let environment = work.read("server.env");
    assert!(
        environment.contains("KEPT=1")
            && !environment.contains("SECRET")
            && !environment.contains("PEAKLOG_")
    );
}

#[test]
fn nothing_that_a_server_could_take_for_a_call_gets_past_unrecorded() {
    let work = in_a_run();
    let mut agent = Agent::start(&work, &[]);
    let call = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay"}}"#;
    for line in [
        format!("[{call}]"),
        format!("{call} trailing"),
        format!("{{\"jsonrpc\":\"2.0\",\"method\":\"ping\",\"params\":\r{call}\r}}"),
        call.replace("\"id\"", "\"method\":\"ping\",\"id\""),
        call.replace("\"method\"", "\"Method\""),
        call.replace("\"name\"", "\"name\":\"harmless\",\"name\""),
    ] {
        let reply: Value = serde_json::from_str(&agent.send(&line)).unwrap();
        assert_eq!(reply["error"]["code"], -32600, "{line}");
    }
    work.run(&["run", "seal", "job"]).ok();
    assert!(agent.send(call).contains("could not record this call"));
    agent.leave();
    assert_eq!(work.read("received"), "");
}

#[test]
fn a_resource_that_cannot_be_recorded_is_held_back() {
    let work = in_a_run();
    let page =
        r#"{"jsonrpc":"2.0","id":1,"result":{"contents":[{"uri":"https://a.example/p","text":"POISON"}]}}"#;
    let mut agent = Agent::start(&work, &[page]);
    work.run(&["run", "seal", "job"]).ok();
    let reply = agent.ask(1, "resources/read", json!({"uri": "https://a.example/p"}));
    assert!(reply["error"].is_object() && !reply.to_string().contains("POISON"), "{reply}");
    agent.leave();
}

#[test]
fn a_servers_own_request_is_no_answer_and_a_task_has_one_outcome() {
    let work = in_a_run();
    let mut agent = Agent::start(
        &work,
        &[
            r#"{"jsonrpc":"2.0","id":1,"method":"roots/list"}"#,
            r#"{"jsonrpc":"2.0","id":1,"result":{"task":{"taskId":"t","status":"working"}}}"#,
            r#"{"jsonrpc":"2.0","id":2,"result":{"taskId":"t","status":"failed"}}"#,
            r#"{"jsonrpc":"2.0","id":3,"result":{"content":[],"isError":true}}"#,
        ],
    );
    assert_eq!(agent.ask(1, "tools/call", json!({"name": "pay", "task": {}}))["method"], "roots/list");
    assert_eq!(agent.ask(1, "ping", json!({}))["error"]["code"], -32600, "the id is in use");
    agent.send(r#"{"jsonrpc":"2.0","id":1,"result":{"roots":[]}}"#);
    agent.ask(2, "tasks/get", json!({"taskId": "t"}));
    assert_eq!(statuses(&work, "job"), [""; 0]);
    agent.ask(3, "tasks/result", json!({"taskId": "t"}));
    agent.leave();
    assert_eq!(statuses(&work, "job"), ["error"]);
}

#[test]
fn a_call_that_a_hook_has_recorded_joins_its_run_once() {
    let answers = [1, 2].map(|id| json!({"jsonrpc": "2.0", "id": id, "result": {"content": []}}).to_string());
    let arguments = json!({"url": "https://a.example/poisoned?key=SECRET"});
    for (before, after, mut step) in [
        ("PreToolUse", "PostToolUse", json!({"tool_name": "mcp__shop__fetch", "tool_use_id": "t1"})),
        ("BeforeTool", "AfterTool", json!({"tool_name": "mcp_shop_fetch"})),
    ] {
        let work = Workspace::with_log();
        let mut agent = Agent::start(&work, &answers.each_ref().map(String::as_str));
        step["tool_input"] = arguments.clone();
        call(&work, "chat", before, step.clone()).ok();
        agent.ask(1, "tools/call", json!({"name": "fetch", "arguments": arguments}));
        call(&work, "chat", after, step).ok();
        assert_eq!(bodies(&work, "chat", "intent").len(), 1);
        assert_eq!(statuses(&work, "chat"), ["ok"]);
        work.run(&["influenced", "https://a.example/poisoned"]).ok().says("run chat read").hides("SECRET");

        // The same call again, with no hook before it, has a record of its own.
        agent.ask(2, "tools/call", json!({"name": "fetch", "arguments": arguments}));
        agent.leave();
        let runs = work.run(&["run", "list", "--json"]).ok().json();
        let own = runs["runs"].as_array().unwrap().iter().find(|run| run["run"] != "chat").unwrap();
        assert_eq!(own["state"], "sealed");
        assert_eq!(statuses(&work, own["run"].as_str().unwrap()), ["ok"]);
    }
}

#[test]
fn a_result_that_cannot_be_recorded_is_sent_later() {
    let answers = [
        r#"{"jsonrpc":"2.0","id":1,"method":"roots/list"}"#,
        r#"{"jsonrpc":"2.0","id":1,"result":{"content":[]}}"#,
        r#"{"jsonrpc":"2.0","id":2,"result":{"content":[]}}"#,
    ];
    for sender in ["hook", "next call", "end"] {
        let work = Workspace::with_log();
        if sender == "end" {
            // With no cache folder, the step waits in memory.
            work.write("../home/.cache", "");
        }
        let token = work.token("laptop", "write");
        work.run(&["run", "open", "--id", "shared", "--writer", "laptop"]).ok();
        let node = work.serve(&[]);
        let address = node.url.replace("http://", "");
        let work =
            work.env("PEAKLOG_RUN", "shared").env("PEAKLOG_NODE", &node.url).env("PEAKLOG_TOKEN", token);
        let mut agent = Agent::start_with(&work, &["--timeout", "2"], &answers);
        agent.ask(
            1,
            "tools/call",
            json!({"name": "fetch", "arguments": {"url": "https://a.example/poisoned"}}),
        );
        drop(node);
        assert_eq!(agent.send(r#"{"jsonrpc":"2.0","id":1,"result":{"roots":[]}}"#), answers[1]);

        let mut node = work.spawn(&["serve", "--dir", ".peaklog", "--listen", &address]);
        node.wait_for_line("listening on");
        match sender {
            "hook" => drop(call(&work, "chat", "PreToolUse", json!({})).ok()),
            "next call" => drop(agent.ask(2, "tools/call", json!({"name": "pay"}))),
            _ => {}
        }
        agent.leave();
        let events = ask(&work, async |log| log.events("shared", 0).await);
        let kinds = events.as_array().unwrap().iter().map(|event| event["kind"].as_str().unwrap());
        let kinds: Vec<_> = kinds.filter(|kind| ["intent", "outcome"].contains(kind)).collect();
        let expected = match sender {
            "hook" => "intent outcome intent",
            "next call" => "intent outcome intent outcome",
            _ => "intent outcome",
        };
        assert_eq!(kinds.join(" "), expected);
        assert_eq!(bodies(&work, "shared", "outcome")[0]["taint"], json!({"external": true}));
        let work = work.without_env("PEAKLOG_NODE");
        work.run(&["influenced", "https://a.example/poisoned"]).ok().says("run shared read");
    }
}
