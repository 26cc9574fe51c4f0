//! `store move`.

use peaklog_tests::{Anvil, Postgres, Workspace, needs, root, wait_until};
use serde_json::Value;

use super::{checked, fill, stamp};

/// All that a log gives of the records that `fill` made, but for its newest checkpoint.
fn evidence(work: &Workspace, dir: &str) -> Vec<Value> {
    let run = |args: &[&str]| work.run(&[args, &["--dir", dir]].concat()).ok().stdout;
    let receipt = run(&["prove", "a.txt", "-o", "-"]);
    let run_file = run(&["run", "export", "done", "--disclose", "-o", "-"]);
    let mut documents: Vec<Value> =
        serde_json::Deserializer::from_str(&(receipt + &run_file)).into_iter().flatten().collect();
    documents[0]["checkpoint"].take();
    documents[1]["receipt"]["checkpoint"].take();
    documents.push(checked(work, dir));
    documents
}

#[test]
fn a_hub_and_its_tenant_go_there_and_back_with_the_same_evidence_and_no_second_history() {
    const TENANT: &str = ".peaklog/logs/acme";
    let Some(server) = Postgres::start() else { return };
    let anvil = Anvil::start();
    let work = server.workspace().env("ETH_RPC_URL", anvil.url());
    work.run(&["init", "--hub", "--store", "sqlite"]).ok();
    work.run(&["deploy", "--broadcast"]).ok();
    work.run(&["tenant", "create", "acme"]).ok();
    fill(&work, TENANT);
    let token = work.run(&["token", "create", "t", "--scope", "write", "--dir", TENANT]).ok().text();
    let hub = work.serve(&["--interval", "1s"]);
    let is_proven =
        || work.shell(&format!("peaklog upgrade a.txt --dir {TENANT}; peaklog verify a.txt")).code == Some(0);
    wait_until("an anchor", is_proven);
    let is_settled =
        || work.run(&["run", "export", "going", "-o", "-", "--dir", TENANT]).stdout.contains("\"via\"");
    wait_until("an anchor over every run", is_settled);
    hub.process.stop();
    let before = (evidence(&work, TENANT), checked(&work, ".peaklog"));

    // This node has the tenant's file open during each move.
    let serve_tenant = |dir: &str| work.serve(&["--dir", dir]);
    let on_sqlite = serve_tenant(TENANT);
    let moved = work.run(&["store", "move", "--json"]).ok().json();
    assert_eq!(
        (&moved["store"], &moved["root"], &moved["tenants"]),
        (&"postgres".into(), &before.1[1], &1.into())
    );
    assert_eq!(stamp(&on_sqlite, &token).status(503).json()["code"], "store_moved");
    assert_eq!((evidence(&work, TENANT), checked(&work, ".peaklog")), before);
    work.shell("! find .peaklog -path '*/keys/*' | grep .").ok();
    assert_eq!(work.shell("find .peaklog -name log.sqlite -o -name log.sqlite-wal").ok().stdout, "");
    work.shell("cp -r .peaklog second").ok();
    work.run(&["store", "move", "--to", "postgres"]).ok();
    drop(on_sqlite);

    work.run(&["backup", "-o", "copy"]).ok().says("1 tenant");
    work.run_with_env(&["restore", "copy", "--dir", "restored"], &[("PEAKLOG_DATABASE_SCHEMA", "restored")])
        .ok();
    assert_eq!(evidence(&work, "restored/logs/acme"), before.0);

    // A node that lacks the tenant's folder can take it back too.
    let on_postgres = serve_tenant("second/logs/acme");
    work.shell(&format!("rm -r {TENANT}")).ok();
    work.run(&["store", "move"]).ok().says("the log is in SQLite");
    assert_eq!(stamp(&on_postgres, &token).status(503).json()["code"], "store_moved");
    work.run(&["store", "move", "--dir", "second", "--json"]).because("store_moved");
    let schema = server.sql("SELECT convert_from(name, 'UTF8') FROM peaklog.stores WHERE name != 'peaklog'");
    for table in ["salts", "entries", "secrets"] {
        assert_eq!(server.sql(&format!("SELECT count(*) FROM {schema}.{table}")), "0");
    }
    let work = work.without_env("PEAKLOG_DATABASE_URL");
    assert_eq!((evidence(&work, TENANT), checked(&work, ".peaklog")), before);
    work.run(&["run", "seal", "going", "--dir", TENANT]).ok();
}

#[test]
fn a_move_that_is_killed_at_any_sync_is_completed_by_the_next_and_never_leaves_two_logs() {
    needs!("strace");
    let Some(server) = Postgres::start() else { return };
    let work = server.workspace();
    work.run(&["init", "--store", "sqlite"]).ok();
    let can_record = |dir: &str| work.run(&["run", "open", "--dir", dir]).code == Some(0);
    let mut runs = 0;
    let mut kills = 0;
    for sync in 1.. {
        let kills_before = kills;
        // strace counts each call by itself. SQLite syncs with the second, and Peaklog's own files with the first.
        for (call, to) in
            ["fsync", "fdatasync"].into_iter().flat_map(|call| [(call, "postgres"), (call, "sqlite")])
        {
            let killed = work.shell(&format!(
                "strace -f -o /dev/null -e trace={call} -e inject={call}:signal=KILL:when={sync} peaklog store move --to {to}"
            ));
            kills += usize::from(killed.code != Some(0));
            // What a process would find that still had the file open, and what another node would.
            work.shell("rm -rf file shared; cp -r .peaklog file; cp -r .peaklog shared; rm -f file/store.toml shared/log.sqlite*").ok();
            let is_file_open = work.run(&["token", "list", "--dir", "file"]).code == Some(0);
            let has_recorded = can_record("shared");
            assert!(!(is_file_open && has_recorded), "both can record after sync {sync} of the move to {to}");
            runs += usize::from(has_recorded) + usize::from(can_record(".peaklog"));
            work.run(&["store", "move", "--to", to]).ok();
            assert_eq!(checked(&work, ".peaklog")[2], runs, "after sync {sync} of the move to {to}");
            let files = work.shell("find .peaklog -name '*.sqlite'").ok().text();
            assert_eq!(files, if to == "sqlite" { ".peaklog/log.sqlite" } else { "" });
            assert_eq!(server.sql("SELECT count(*) FROM peaklog.entries") == "0", to == "sqlite");
        }
        if kills == kills_before {
            break;
        }
    }
    assert!(kills > 10, "{kills}");
}

#[test]
fn the_log_of_the_first_release_moves_whole() {
    let Some(server) = Postgres::start() else { return };
    let work = server.workspace();
    let frozen = root().join("tests/releases/0.1.0/log");
    work.shell(&format!("cp -r '{}' .peaklog", frozen.display())).ok();
    let found = || {
        let found = work.run(&["check", "--no-chain", "--json"]).ok().json();
        (found["root"].clone(), found["events"].clone(), work.run(&["run", "list", "--json"]).ok().json())
    };
    let before = found();
    work.run(&["store", "move"]).ok().says("PostgreSQL");
    assert_eq!(found(), before);
}
