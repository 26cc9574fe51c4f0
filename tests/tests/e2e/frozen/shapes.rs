//! The fields and types that each command prints with `--json`, for each of the ways in which it ends.

use std::collections::{BTreeMap, BTreeSet};

use peaklog_tests::{Anvil, Outcome, Postgres, Workspace, needs, wait_until};
use serde_json::Value;

use super::{help_texts, snapshot, words};

/// The types seen at each path.
type Shape = BTreeMap<String, BTreeSet<&'static str>>;

fn add(shape: &mut Shape, path: &str, value: &Value) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| add(shape, &format!("{path}[]"), item));
            "array"
        }
        Value::Object(members) => {
            members.iter().for_each(|(name, member)| add(shape, &format!("{path}.{name}"), member));
            "object"
        }
    };
    if !path.is_empty() {
        shape.entry(path.into()).or_default().insert(kind);
    }
}

struct Tour {
    work: Workspace,
    commands: Vec<String>,
    /// By command, and by how it ended.
    seen: BTreeMap<(String, String), Shape>,
}

impl Tour {
    /// Runs each line, which is an exit code and a command.
    #[track_caller]
    fn run(&mut self, lines: &str) {
        for line in lines.lines().map(str::trim) {
            let (exit, line) = line.split_once(' ').unwrap();
            let outcome = self.work.run(&words(&format!("--json {line}")));
            self.note(line, &outcome.exit(exit.parse().unwrap()));
        }
    }

    /// Runs a command that goes on until it is stopped.
    fn start_and_stop(&mut self, line: &str) {
        let mut running = self.work.spawn(&words(&format!("--json {line}")));
        wait_until(line, || running.so_far().stdout.ends_with('\n') || !running.is_running());
        self.note(line, &running.stop().ok());
    }

    fn note(&mut self, line: &str, outcome: &Outcome) {
        let is_named = |command: &&String| format!("{line} ").starts_with(&format!("{command} "));
        let command = self.commands.iter().rfind(is_named).unwrap().clone();
        let document = if outcome.stdout.is_empty() { Value::Null } else { outcome.json() };
        let names = ["verdict", "code"].map(|name| document[name].as_str().map(|word| format!(", {word}")));
        let ending =
            format!("exit {}{}", outcome.code.unwrap(), String::from_iter(names.into_iter().flatten()));
        add(self.seen.entry((command, ending)).or_default(), "", &document);
    }

    fn stamps(&mut self) {
        self.work.shell("echo a >a; echo b >b; echo c >c; echo '{\"row\": 1}' >rows").ok();
        self.run(
            "2 status
            0 init
            2 init
            4 deploy --max-fee 1wei
            0 deploy
            0 deploy --broadcast
            0 anchor
            0 stamp a b
            2 stamp a missing
            0 stamp --lines rows
            0 stamp --digest 0x1111111111111111111111111111111111111111111111111111111111111111 -o d.peak.json
            3 verify a
            3 upgrade a
            3 calldata a
            0 anchor --wait
            0 upgrade a b
            0 verify a
            0 verify a b
            1 verify c --receipt a.peak.json
            2 verify c
            0 info a
            0 calldata a
            0 prove a -o again.peak.json
            0 prove rows --line 1 -o row.peak.json
            2 prove c
            0 completions bash",
        );
    }

    fn runs(&mut self) {
        let events = r#"{"kind": "llm_call", "model": "m", "input": "a\n", "output": {}, "taint": "untrusted"}
            {"kind": "gate_decision", "decision": {"effect": "allow"}} {"kind": "human_approval"} {"kind": "intent"}
            {"kind": "commit", "subject": {"commit": "91ce3a7"}, "writes": [{"path": "b"}]}
            {"kind": "rewrite", "old": ["91ce3a7"], "new": "5eed123"} {"kind": "lease_revoked", "lease": "l"}"#;
        let trace = r#"{"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "chat",
            "traceId": "4bf92f3577b34da6a3ce929d0e0e4736", "spanId": "00f067aa0ba902b7"}]}]}]}"#;
        self.work.write("events", events);
        self.work.write("trace", trace);
        self.run(
            "0 run open --id r --principal p --on-behalf-of o --lease l --purpose q
            0 run read r a --commit 0a1b2c3 --range 0-1
            0 run record r events
            0 mcp -- true
            0 exec --run r -- true
            1 exec --run r -- false
            0 run seal r --reason done
            2 run record r events
            2 exec --run r -- true
            0 run open --id child --parent-run r
            0 run read child b
            0 run abandon child --reason done
            0 run open --id open --continues child
            0 import --seal trace
            2 import events
            0 anchor --wait
            0 run list
            0 run show r
            0 run show open
            2 run show missing
            0 run export r
            0 prove --run r --seq 1 --disclose -o event.peak.json
            0 verify r.peak.jsonl
            0 verify event.peak.json --input a
            0 prove --run r --content a -o content.peak.json
            2 prove --run r --content rows -o none.peak.json
            0 verify content.peak.json --content a
            0 info r.peak.jsonl
            0 info event.peak.json
            0 calldata event.peak.json
            0 explain 5eed123
            2 explain abcdef0
            0 influenced a --transitive",
        );
        for format in ["jsonl", "otlp", "ocsf"] {
            self.run(&format!("0 export --format {format} --run r --cursor {format}.cursor -o {format}"));
            let shape =
                self.seen.entry(("export".into(), format!("the file of --format {format}"))).or_default();
            self.work.read(format).lines().for_each(|line| add(shape, "", &line.parse().unwrap()));
        }
    }

    fn hooks(&mut self) {
        self.work.shell("git init -q; git config user.name T; git config user.email t@example.com").ok();
        self.run("2 doctor claude-code\n0 hook install\n0 git install\n0 doctor claude-code\n0 git record --unsent");
        self.work.shell("git add a; PEAKLOG_RUN=open git commit -qm a").ok();
        self.run(
            "0 explain HEAD
            0 git record --run open
            0 git hook post-commit
            2 hook
            0 hook uninstall
            0 git uninstall",
        );
    }

    fn copies(&mut self) {
        let token = self.work.token("auditor", "audit");
        self.work = std::mem::replace(&mut self.work, Workspace::empty()).env("PEAKLOG_TOKEN", token);
        self.work.shell("mkdir none").ok();
        self.run(
            "0 anchor --wait
            0 export -o log.peaklog.jsonl --runs runs
            0 audit log.peaklog.jsonl --runs runs
            1 audit log.peaklog.jsonl --runs none
            0 export --pack pack
            0 audit pack
            0 run show r --pack pack
            0 archive write vault
            0 archive get vault -o got
            0 audit --archive vault
            0 backup -o backup
            0 restore backup --dir twin
            0 resume --dir twin
            0 stamp c
            0 anchor --wait
            1 check --dir twin",
        );
        self.start_and_stop("serve --listen 127.0.0.1:0");
        for (exit, dir) in [(0, ".peaklog"), (1, "twin")] {
            let node = self.work.serve(&["--dir", dir, "--interval", "1d"]);
            self.run(&format!("{exit} mirror {} copy --once", node.url));
        }
        self.run("1 audit --alarm copy/alarm.json");
        self.start_and_stop(&format!("mirror {} idle --listen 127.0.0.1:0", Workspace::dead_url()));
        self.start_and_stop("dev --dir dev --listen 127.0.0.1:0 --anvil-port 0");
    }

    fn hub(&mut self) {
        self.run(
            "0 init --hub --dir a-hub
            0 token create m --scope member --origin 0x1111111111111111111111111111111111111111111111111111111111111111 --dir a-hub
            0 token list --dir a-hub
            0 tenant create t --dir a-hub
            2 tenant create t --dir a-hub
            0 tenant quota t --requests 600/m --bytes 1GiB/d --dir a-hub
            0 tenant disable t --dir a-hub
            0 tenant list --dir a-hub
            0 tenant enable t --dir a-hub
            0 status --dir a-hub",
        );
    }

    fn member(&mut self) {
        let anvil = Anvil::start();
        let hub = Workspace::empty().env("ETH_RPC_URL", anvil.url());
        hub.shell("peaklog init --hub; peaklog deploy --broadcast").ok();
        let node = hub.serve(&[]);
        let url = &node.url;
        let member = Workspace::with_log().env("ETH_RPC_URL", anvil.url());
        let status = member.run(&["status", "--json"]).ok().json();
        let origin = status["origin"].as_str().unwrap();
        let token = hub.run(&["token", "create", "m", "--scope", "member", "--origin", origin]).ok().text();
        member.write("a", "a");
        let keeper = std::mem::replace(&mut self.work, member.env("PEAKLOG_HUB_TOKEN", token));
        let dead = Workspace::dead_url();
        self.run(&format!(
            "4 join {dead}
            0 join {url}
            0 stamp a
            0 anchor --wait
            0 upgrade a
            0 verify a
            0 info a
            0 export -o member.jsonl
            4 audit member.jsonl
            0 audit member.jsonl --hub {url}
            0 status
            0 check
            0 leave hub
            2 leave hub"
        ));
        self.work = keeper;
    }

    fn upkeep(&mut self) {
        self.work.shell("peaklog run open --id kept --parent-run r; peaklog anchor --wait").ok();
        let dead = Workspace::dead_url();
        let me = Anvil::ACCOUNT;
        self.run(&format!(
            "0 status
            0 check
            4 check --rpc-url {dead}
            4 verify a --rpc-url {dead}
            4 anchor --rpc-url {dead}
            4 run list --node {dead}
            0 token create ci --scope write
            0 token quota ci --requests 600/m --bytes 1GiB/d
            0 token revoke ci
            0 token list
            0 key rotate
            0 key recover
            0 key list
            0 key export
            0 hold add --run r --reason case-1
            2 forget --run r
            0 hold list
            2 retention set 1h
            0 retention set 90d
            0 status
            0 hold release 1
            0 retention apply
            0 retention off
            0 forget --run r --file a"
        ));
        wait_until("a lag", || self.work.run(&["status", "--max-lag", "1ms"]).code == Some(3));
        self.run(&format!(
            "3 status --max-lag 1ms
            0 status --rpc-url {dead}
            0 owner set-writer {me} --calldata
            0 owner transfer {me} --broadcast
            0 owner show
            0 owner accept --broadcast
            0 owner next-generation --broadcast
            0 owner retire --broadcast"
        ));
        super::open_store(self.work.path(".peaklog/log.sqlite")).execute("DELETE FROM marks", []).unwrap();
        self.run("1 check --no-chain\n0 check --no-chain --repair");
    }
}

#[test]
fn json() {
    needs!("git");
    let Some(server) = Postgres::start() else { return };
    let anvil = Anvil::start();
    let help = help_texts();
    let work = Workspace::empty().env("ETH_RPC_URL", anvil.url()).env("GIT_CONFIG_NOSYSTEM", "1");
    let mut tour = Tour { work, commands: help.keys().cloned().collect(), seen: BTreeMap::new() };
    for part in [Tour::stamps, Tour::runs, Tour::hooks, Tour::copies, Tour::hub, Tour::member, Tour::upkeep] {
        part(&mut tour);
    }
    tour.work = server.workspace();
    tour.run(
        "0 init --store sqlite
        0 store move
        0 store attach --dir second
        0 store rekey
        0 store move",
    );
    for (command, _) in help.iter().filter(|(_, text)| !text.contains("\nCommands")) {
        let succeeded = |(name, ending): &(String, String)| name == command && ending.starts_with("exit 0");
        assert!(tour.seen.keys().any(succeeded), "add `peaklog {command}` to this tour");
        tour.run(&format!("2 {command} --no-such-flag"));
    }

    // Most failures look alike.
    let failure = tour.seen[&("init".into(), "exit 2, usage".into())].clone();
    let lines = |shape: &Shape| -> String {
        let line = |(path, types): (_, &BTreeSet<&str>)| {
            format!("  {path}: {}\n", Vec::from_iter(types.clone()).join(" | "))
        };
        shape.iter().map(line).collect()
    };
    let mut text = format!("a plain failure\n{}", lines(&failure));
    for ((command, ending), shape) in &tour.seen {
        text += &match shape {
            _ if *shape == failure => format!("peaklog {command}: {ending}: a plain failure\n"),
            _ if shape.is_empty() => format!("peaklog {command}: {ending}: prints nothing\n"),
            _ => format!("peaklog {command}: {ending}\n{}", lines(shape)),
        };
    }
    snapshot("json.txt", &text);
}
