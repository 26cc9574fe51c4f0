//! What a command changes on one machine reaches the nodes on the others, and only one of them does each job.

use std::sync::{Mutex, mpsc};

use peaklog_tests::{
    Anvil, MAX_WAIT, Node, Postgres, Workspace,
    proxy::{Answer, MARKER, Proxy},
    wait_for, wait_until,
};
use serde_json::{Value, json};

use super::{holder, with_copy_of};

const SETTINGS: &str = ".peaklog/peaklog.toml";
const ANCHORER: &str = "anchorer-31337";
const SEND: &str = "eth_sendRawTransaction";

/// The keeper's machine, with a new log. Nothing tells it or its copies of an RPC.
fn first_machine(database: &Postgres, init: &[&str]) -> Workspace {
    let first = database.workspace().without_env("ETH_RPC_URL");
    first.run(&[&["init"], init].concat()).ok();
    first.write(SETTINGS, "lease = \"1s\"\n");
    first
}

fn another_machine(database: &Postgres, first: &Workspace) -> Workspace {
    with_copy_of(first, database.workspace().without_env("ETH_RPC_URL"))
}

/// Stamps a digest at `log`, which is empty or a tenant's prefix, and returns its index.
fn stamp(node: &Node, log: &str, token: &str) -> u64 {
    let reply = node.post(&format!("{log}/v1/stamp"), token, &json!({"digest": "ab".repeat(32)}));
    reply.status(200).json()["index"].as_u64().unwrap()
}

/// Waits until an entry's receipt has something in `list`, which is `anchors` or `via`, and returns the first.
fn dated(node: &Node, log: &str, token: &str, index: u64, list: &str) -> Value {
    wait_for(list, || {
        node.get(&format!("{log}/v1/receipts/{index}"), token).status(200).json()[list].get(0).cloned()
    })
}

fn is_held_by(database: &Postgres, lock: &str, node: &Node) -> bool {
    holder(database, lock).is_some_and(|(process, _)| process == node.process.id())
}

#[test]
fn a_chain_a_generation_keys_and_tokens_reach_a_running_node() {
    let Some(database) = Postgres::start() else { return };
    let anvil = Anvil::start();
    let rpc = Proxy::in_front_of(&anvil);
    let first = first_machine(&database, &[]);
    let second = another_machine(&database, &first);
    let node = second.serve(&[]);

    let token = first.token("agent", "write,read");
    first.run(&["deploy", "--broadcast", "--interval", "10ms", "--rpc-url", rpc.url()]).ok();
    assert_eq!(dated(&node, "", &token, stamp(&node, "", &token), "anchors")["generation"], 0);
    assert!(!database.sql("SELECT encode(wrapped, 'escape') FROM peaklog.secrets").contains(MARKER));

    let old_settings = first.read(SETTINGS);
    first.shell("peaklog owner next-generation --broadcast; peaklog key rotate").ok();
    // Neither a folder that has no chain nor one with the old generation takes the log back.
    first.write(SETTINGS, old_settings);
    let old_node = first.serve(&[]);
    let index = stamp(&node, "", &token);
    assert_eq!(dated(&old_node, "", &token, index, "anchors")["generation"], 1);
    for node in [&node, &old_node] {
        assert_eq!(node.get("/v1/status", &token).json()["chains"][0]["generation"], 1);
        assert_eq!(node.get("/v1/checkpoint", "").json()["keys"].as_array().unwrap().len(), 2);
    }
    first.run(&["token", "revoke", "agent"]).ok();
    node.get("/v1/status", &token).status(401);
    drop(old_node);
    node.process.stop().ok().hides(MARKER);

    // A backup and a move take the settings that are in force, which this folder has never had.
    assert!(!second.read(SETTINGS).contains("chains"));
    second.run(&["backup", "-o", "backup"]).ok();
    second.run(&["store", "move"]).ok();
    let restored = Workspace::empty().without_env("ETH_RPC_URL").without_env("PEAKLOG_STORE");
    restored.run(&["restore", second.path("backup").to_str().unwrap()]).ok();
    for work in [&second, &restored] {
        assert_eq!(work.run(&["owner", "show", "--json"]).ok().json()["retired"], false);
    }

    // After a move to PostgreSQL, a folder needs only what names the store and its secret.
    let moved = restored.env("PEAKLOG_DATABASE_URL", database.url()).env("PEAKLOG_DATABASE_SCHEMA", "moved");
    moved.run(&["store", "move"]).ok();
    let bare = another_machine(&database, &moved);
    bare.shell("rm .peaklog/peaklog.toml .peaklog/anvil.rpc").ok();
    assert_eq!(bare.run(&["owner", "show", "--json"]).ok().json()["retired"], false);
}

#[test]
fn a_node_that_wakes_without_its_lock_sends_nothing_and_one_that_cannot_anchor_gives_way() {
    let Some(database) = Postgres::start() else { return };
    let anvil = Anvil::start();
    let first = first_machine(&database, &[]);
    first.run(&["deploy", "--broadcast", "--interval", "10ms", "--rpc-url", anvil.url()]).ok();
    first.write(SETTINGS, first.read(SETTINGS) + "rpc_timeout = \"5m\"\npoll = \"50ms\"\n");
    let token = first.token("agent", "write,read");
    let second = another_machine(&database, &first);
    let rpc = Proxy::in_front_of(&anvil);
    let mut sleeper = first.serve(&["--rpc-url", rpc.url()]);
    wait_until("a first step", || {
        sleeper.get("/v1/status", &token).json()["chains"][0]["anchors_left"].is_u64()
    });

    // It is paused when it has decided to send, and waits only for the price.
    let (asked, has_asked) = mpsc::channel();
    let (go_on, may_go_on) = mpsc::channel::<()>();
    let may_go_on = Mutex::new(may_go_on);
    rpc.on("eth_estimateGas", move |call| {
        let answer = call.forward();
        let _ = asked.send(());
        let _ = may_go_on.lock().unwrap().recv();
        answer
    });
    let index = stamp(&sleeper, "", &token);
    has_asked.recv_timeout(MAX_WAIT).unwrap();
    sleeper.process.signal("STOP");
    let successor = second.serve(&[]);
    dated(&successor, "", &token, index, "anchors");
    drop(go_on);
    sleeper.process.signal("CONT");
    sleeper.process.wait_for_line("another has taken over the lock");
    assert_eq!(rpc.calls(SEND), [] as [Value; 0]);

    // A node that stops in good order lets go at once.
    sleeper.process.stop().ok();
    successor.process.stop().ok();
    assert_eq!(holder(&database, ANCHORER), None);

    rpc.on("*", |_| Answer::Cut);
    let cut_off = first.serve(&["--rpc-url", rpc.url()]);
    wait_until("the lock", || is_held_by(&database, ANCHORER, &cut_off));
    let successor = second.serve(&[]);
    dated(&successor, "", &token, stamp(&cut_off, "", &token), "anchors");
}

#[test]
fn tenants_and_members_are_looked_after_by_whichever_node_is_left() {
    let Some(database) = Postgres::start() else { return };
    let anvil = Anvil::start();
    let hub = first_machine(&database, &["--hub"]);
    let other = another_machine(&database, &hub);
    hub.run(&["deploy", "--broadcast", "--interval", "100ms", "--rpc-url", anvil.url()]).ok();
    let leaving = hub.serve(&[]);
    wait_until("the first node to be in charge", || is_held_by(&database, "tenants", &leaving));
    let node = other.serve(&[]);

    // A command needs no more of a tenant than a node does.
    let idle = another_machine(&database, &hub);
    hub.run(&["tenant", "create", "b"]).ok();
    idle.run(&["token", "create", "late", "--scope", "write", "--dir", ".peaklog/logs/b"]).ok();
    hub.run(&["token", "list", "--dir", ".peaklog/logs/b"]).ok().says("late");
    idle.run(&["status", "--dir", ".peaklog/logs/nobody"]).exit(2).notes("there is no log");

    // The node that takes the record is not the one that anchors it, and has never had the tenant's folder.
    hub.run(&["tenant", "create", "a"]).ok();
    let token = ["token", "create", "all", "--scope", "write,read", "--dir", ".peaklog/logs/a"];
    let token = hub.run(&token).ok().text();
    dated(&node, "/logs/a", &token, stamp(&node, "/logs/a", &token), "via");
    let index = stamp(&leaving, "/logs/a", &token);
    drop(leaving);
    dated(&node, "/logs/a", &token, index, "via");
    hub.run(&["tenant", "disable", "a"]).ok();
    node.get("/logs/a/v1/status", &token).status(401);

    let member = database.workspace().env("PEAKLOG_DATABASE_SCHEMA", "member");
    let origin = member.run(&["init", "--json"]).ok().json()["origin"].as_str().unwrap().to_owned();
    let members_other = another_machine(&database, &member);
    let members_node = members_other.serve(&[]);
    let token = member.token("agent", "write,read");
    let hub_token = hub.run(&["token", "create", "m", "--scope", "member", "--origin", &origin]).ok().text();
    member.run_with_env(&["join", &node.url], &[("PEAKLOG_HUB_TOKEN", &hub_token)]).ok();
    dated(&members_node, "", &token, stamp(&members_node, "", &token), "via");
    members_other.run(&["leave", "hub"]).ok();
    assert_eq!(member.run(&["status", "--json"]).json()["hubs"].as_array().map_or(0, Vec::len), 0);
}
