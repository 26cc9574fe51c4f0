//! `serve --init`, and the commands of the Dockerfile and the compose file, run outside Docker.

use std::{fs, net::TcpListener};

use peaklog_tests::{
    Anvil, Node, Postgres, Reply, Running, Workspace, http, needs, only_on_sqlite, root, wait_for, wait_until,
};
use serde_json::{Value, json};

const TOKEN: &str = "a-first-token-of-more-than-32-characters";
/// The first account of every Anvil.
const ANVIL_KEY: &str = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";

/// A container's variables, with a permit in its set-up folder.
fn container() -> Workspace {
    let work = Workspace::empty().env("PEAKLOG_DIR", "volume/log").env("PEAKLOG_SETUP_DIR", "setup");
    work.write("setup/new-log", "");
    work
}

#[track_caller]
fn refuses(work: &Workspace, variables: &[(&str, &str)], code: &str) {
    let serve = ["serve", "--init", "--listen", "127.0.0.1:0", "--json"];
    work.run_with_env(&serve, variables).exit(2).because(code).hides(TOKEN);
}

fn origin(node: &Node) -> String {
    node.get("/v1/checkpoint", "").status(200).json()["origin"].as_str().unwrap().into()
}

fn names_in(work: &Workspace, folder: &str) -> String {
    work.shell(&format!("ls -A {folder} | xargs")).ok().text()
}

#[test]
fn a_start_creates_one_log_and_never_a_second() {
    only_on_sqlite!();
    let work = container().env("PEAKLOG_FIRST_TOKEN_FILE", "token");
    work.write("token", format!("\u{feff}{TOKEN}\r\n"));
    refuses(&work, &[("PEAKLOG_SETUP_DIR", "not-mounted")], "log_missing");
    refuses(&work, &[("PEAKLOG_ORIGIN", &"11".repeat(32))], "log_missing");
    refuses(
        &work,
        &[("PEAKLOG_HUB_URL", &Workspace::dead_url()), ("PEAKLOG_HUB_TOKEN", TOKEN)],
        "log_missing",
    );
    refuses(&work, &[("PEAKLOG_DIR", ".")], "usage");
    refuses(&work, &[("PEAKLOG_DATABASE_URL", TOKEN)], "usage");
    refuses(&work, &[("PEAKLOG_FIRST_TOKEN", "short")], "bad_token");
    refuses(&work, &[("PEAKLOG_PRIVATE_KEY_FILE", TOKEN)], "bad_path");
    refuses(&work, &[("PEAKLOG_SETTINGS", &format!("lisen = '{TOKEN}'"))], "bad_settings");
    refuses(&work, &[("PEAKLOG_RETENTION", "90")], "usage");
    assert_eq!((names_in(&work, "."), names_in(&work, "setup")), ("setup token".into(), "new-log".into()));

    let work = work.env("PEAKLOG_RETENTION", "90d").env("PEAKLOG_SETTINGS", "[runs]\nabandon_after = '2h'");
    let node = work.serve(&["--init"]);
    let created = origin(&node);
    assert_eq!(node.get("/v1/status", TOKEN).status(200).json()["retention"]["period_seconds"], 90 * 86_400);
    assert_eq!(names_in(&work, "setup"), "origin recovery.pem");
    assert!(work.read("volume/log/peaklog.toml").contains("2h"));
    node.process.stop().ok().hides(TOKEN);

    work.run(&["token", "revoke", "first"]).ok();
    let node = work.serve(&["--init"]);
    assert_eq!(origin(&node), created);
    node.get("/v1/status", TOKEN).status(401);
    drop(node);

    // The volume is not mounted, and then not even a new permit counts.
    fs::rename(work.path("volume"), work.path("real")).unwrap();
    refuses(&work, &[], "log_missing");
    refuses(&work, &[("PEAKLOG_SETUP_DIR", "not-mounted")], "log_missing");
    work.write("setup/new-log", "");
    refuses(&work, &[], "log_missing");
    assert!(!work.path("volume").exists());
    work.run(&["init"]).ok();
    refuses(&work, &[], "other_log");
    fs::remove_dir_all(work.path("volume")).unwrap();
    fs::remove_file(work.path("setup/origin")).unwrap();
    refuses(&work, &[], "log_missing");

    // This is what two first starts leave that were killed, the second after it had created the log.
    let key = work.read("setup/recovery.pem");
    let killed = "mv real volume; mv setup/recovery.pem setup/recovery.draft-2.pem
                  peaklog init --dir never-served --recovery-key setup/recovery.draft-1.pem";
    work.shell(killed).ok();
    assert_eq!(origin(&work.serve(&["--init"])), created);
    assert_eq!(
        (names_in(&work, "setup"), work.read("setup/recovery.pem")),
        ("origin recovery.pem".into(), key)
    );
}

#[test]
fn a_start_joins_a_hub_and_records_while_a_chain_is_down() {
    only_on_sqlite!();
    let hub = container().env("PEAKLOG_IS_HUB", "true").env("PEAKLOG_DEPLOY", "true");
    let mut hub_node = hub.serve(&["--init"]);
    hub_node.process.wait_for_line("cannot register the log");
    hub_node.get("/v1/ready", "").status(200);

    let member = container().env("PEAKLOG_HUB_URL", &hub_node.url).env("PEAKLOG_HUB_TOKEN_FILE", "hub-token");
    let command = member.serve(&["--init"]).process.wait_for_line("makes it with: ");
    member.write("made-token", hub.shell(&command.replace("NAME", "member")).ok().text());
    refuses(
        &member,
        &[("PEAKLOG_HUB_TOKEN_FILE", "made-token"), ("PEAKLOG_HUB_ORIGIN", &"11".repeat(32))],
        "hub_changed",
    );
    // The token comes while the node runs, first as an empty file.
    member.write("hub-token", "");
    let mut waiting = member.serve(&["--init"]);
    waiting.process.wait_for_line("makes it with: ");
    member.shell("mv made-token hub-token").ok();
    waiting.process.wait_for_line("joined");
    drop(waiting);
    member.serve(&["--init"]).process.stop().ok().hides("joined");
    assert_eq!(member.run(&["status", "--json"]).ok().json()["hubs"][0]["origin"], origin(&hub_node));
}

fn shipped(file: &str) -> String {
    fs::read_to_string(root().join(file)).unwrap()
}

/// The words of the Dockerfile's line that starts so, and goes on in JSON.
fn docker_words(start: &str) -> Vec<String> {
    let text = shipped("Dockerfile");
    serde_json::from_str(text.lines().find_map(|line| line.strip_prefix(start)).unwrap()).unwrap()
}

/// The variables that the image and the compose file give a node, with its mounts as folders of the test.
fn variables_of(node: &str) -> Vec<(String, String)> {
    let dockerfile = shipped("Dockerfile");
    let compose = shipped("deploy/compose.yaml");
    let of_image = dockerfile.lines().filter_map(|line| line.strip_prefix("ENV ")?.split_once('='));
    let block = compose.split_once("\n  environment:\n").unwrap().1;
    let of_compose = block.lines().map_while(|line| line.strip_prefix("    ")?.split_once(": "));
    let mounted = compose.lines().find_map(|line| line.strip_prefix("  secrets: [")).unwrap();
    let outside = |value: &str| {
        if let Some(secret) = value.strip_prefix("/run/secrets/") {
            assert!(
                mounted.contains(secret)
                    && compose.contains(&format!("{secret}: {{file: secrets/{secret}}}"))
            );
            return format!("secrets/{secret}");
        }
        value.trim_matches('"').replace("/data", node).replace("/setup", "secrets/setup")
    };
    of_image.chain(of_compose).map(|(name, value)| (name.into(), outside(value))).collect()
}

/// Runs the image's command with an empty folder.
fn start(work: &Workspace, node: &str, address: &str) -> Running {
    work.shell(&format!("rm -rf {node}; mkdir {node}")).ok();
    let arguments = docker_words("CMD ").into_iter().map(|word| word.replace("0.0.0.0:7325", address));
    let mut command = work.program(&docker_words("ENTRYPOINT ")[0]);
    Running::start(command.args(arguments).envs(variables_of(node)), b"")
}

#[test]
fn the_compose_files_two_nodes_serve_one_log_behind_haproxy() {
    only_on_sqlite!();
    needs!("haproxy");
    needs!("curl");
    needs!("openssl");
    let Some(mut database) = Postgres::start() else { return };
    let anvil = Anvil::start();
    let work = Workspace::empty().without_env("ETH_RPC_URL");
    work.write("prepare", shipped("deploy/prepare"));
    let prepare = format!("ETH_RPC_URL={} PEAKLOG_PRIVATE_KEY={ANVIL_KEY} bash prepare", anvil.url());
    work.shell(&prepare).ok();
    work.shell(&prepare).exit(1);
    work.write("secrets/database_url", database.url());
    let token = work.read("secrets/first_token").trim().to_owned();

    let mut nodes = ["node1", "node2"].map(|node| start(&work, node, "127.0.0.1:0"));
    let addresses = nodes.each_mut().map(|node| node.wait_for_line("listening on http://"));
    assert_eq!(names_in(&work, "secrets/setup"), "origin recovery.pem");
    let is_healthy = |address: &str| {
        let words: Vec<String> =
            docker_words("    CMD ").iter().map(|word| word.replace("127.0.0.1:7325", address)).collect();
        Running::start(work.program(&words[0]).args(&words[1..]), b"").finish().code == Some(0)
    };
    assert!(addresses.iter().all(|address| is_healthy(address)));

    // The nodes have addresses here, so HAProxy needs no name server.
    let front = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let settings = shipped("deploy/haproxy.cfg")
        .replace("resolvers containers\n    parse-resolv-conf", "")
        .replace(" resolvers containers", "")
        .replace("0.0.0.0:7325", &front)
        .replace("node1:7325", &addresses[0])
        .replace("node2:7325", &addresses[1]);
    work.write("haproxy.cfg", settings);
    let _balancer = Running::start(work.program("haproxy").args(["-db", "-f", "haproxy.cfg"]), b"");
    let url = |route: &str| format!("http://{front}/v1/{route}");
    let is_ready = || http().get(url("ready")).send().is_ok_and(|reply| reply.status() == 200);
    let stamp = || {
        let request = http().post(url("stamp")).bearer_auth(&token).json(&json!({"digest": "11".repeat(32)}));
        Reply::to(request).status(200);
    };
    let status = || -> Value { Reply::to(http().get(url("status")).bearer_auth(&token)).status(200).json() };
    wait_until("the balancer", is_ready);
    (0..4).for_each(|_| stamp());
    let [first, _second] = nodes;
    drop(first);
    (0..4).for_each(|_| stamp());
    let anchored =
        wait_for("an anchor", || Some(status()).filter(|status| status["chains"][0]["anchored_size"] == 9));
    assert_eq!(anchored["origin"], work.read("secrets/setup/origin").trim());

    database.kill();
    wait_until("the health check to fail", || !is_healthy(&addresses[1]));
    database.restart();
    wait_until("the node to recover", || is_healthy(&addresses[1]));
    let mut again = start(&work, "node1", "127.0.0.1:0");
    assert!(is_healthy(&again.wait_for_line("listening on http://")));
    again.stop().ok().hides("registered").hides("no chain");

    database.sql("ALTER SCHEMA peaklog RENAME TO lost");
    start(&work, "node1", "127.0.0.1:0").finish().exit(2).notes("there is no log in the database");
}
