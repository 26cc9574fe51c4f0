//! The real binary, killed at random moments while several writers keep it busy.

use std::{
    env, iter,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use peaklog_tests::{Workspace, http, only_on_sqlite, wait_until};
use reqwest::blocking::Client;
use serde_json::{Value, json};

use super::{digest, lines, promises::Promises, sql, with};

/// After this many kills the next log is begun, so that checking it stays quick.
const KILLS_PER_LOG: u64 = 10;
const BATCH: u64 = 3;

#[derive(Default)]
struct Tally {
    names: AtomicU64,
    acknowledged: AtomicU64,
    commands_killed: AtomicU64,
}

/// One life of a node.
struct Round<'a> {
    work: &'a Workspace,
    token: &'a str,
    http: &'a Client,
    url: String,
    promises: &'a Mutex<Promises>,
    tally: &'a Tally,
    is_over: AtomicBool,
}

impl Round<'_> {
    /// `None` once the node is gone.
    fn post(&self, path: &str, body: String) -> Option<String> {
        let request = self.http.post(format!("{}{path}", self.url)).bearer_auth(self.token);
        let reply = request.header("content-type", "application/json").body(body).send().ok()?;
        let status = reply.status();
        let text = reply.text().ok()?;
        assert!(status.is_success(), "{path}: {text}");
        self.tally.acknowledged.fetch_add(1, Relaxed);
        Some(text)
    }

    fn name(&self) -> u64 {
        self.tally.names.fetch_add(1, Relaxed)
    }

    fn stamp(&self) -> Option<()> {
        let receipt = self.post("/v1/stamp", json!({"digest": digest(self.name())}).to_string())?;
        self.promises.lock().unwrap().receipt(&receipt);
        Some(())
    }

    fn record(&self) -> Option<()> {
        let run = format!("run-{}", self.name());
        self.post("/v1/runs", json!({"id": run, "on_behalf_of": "alice"}).to_string())?;
        for batch in 0..3 {
            let ids = (0..BATCH).map(|at| format!("{batch}.{at}"));
            let events = lines(ids.clone().map(|id| json!({"kind": "tool_call", "id": id, "input": "ls"})));
            let reply: Value =
                serde_json::from_str(&self.post(&format!("/v1/runs/{run}/events"), events)?).unwrap();
            let seqs = reply["seqs"].as_array().unwrap().iter().map(|seq| seq.as_u64().unwrap());
            self.promises
                .lock()
                .unwrap()
                .events
                .extend(seqs.zip(ids).map(|(seq, id)| (run.clone(), seq, id)));
        }
        self.post(&format!("/v1/runs/{run}/seal"), "{}".into()).map(|_| ())
    }

    /// Runs one command beside the node, and kills it too unless it ends first.
    fn command(&self, random: &mut Rng) {
        let digest = digest(self.name()).to_string();
        let file = format!("{}.peak.json", self.name());
        let commands: [&[&str]; 3] =
            [&["stamp", "--digest", &digest, "-o", &file], &["key", "rotate"], &["forget", "--run", "first"]];
        let mut command = self.work.spawn(random.choice(commands).unwrap());
        wait_until("the end of the round", || self.is_over.load(Relaxed) || !command.is_running());
        thread::sleep(Duration::from_micros(random.u64(..20_000)));
        match command.so_far() {
            outcome if outcome.code.is_some() => drop(outcome.ok()),
            _ => _ = self.tally.commands_killed.fetch_add(1, Relaxed),
        }
        drop(command);
        if self.work.path(&file).exists() {
            self.promises.lock().unwrap().receipt(&self.work.read(&file));
        }
    }
}

fn kill_repeatedly(kills: u64, random: &mut Rng, tally: &Tally) {
    let work = Workspace::with_log();
    let http = http();
    let token = work.token("agent", "write");
    let promises = Mutex::new(Promises::default());
    with(&work, async |_, client| client.open_run(&json!({"id": "first"})).await);
    for kill in 0..=kills {
        if kill > 0 && random.u8(..4) == 0 {
            // One more, while it starts and recovers the WAL.
            let _starting = work.spawn(&["serve", "--listen", "127.0.0.1:0"]);
            thread::sleep(Duration::from_micros(random.u64(..15_000)));
        }
        let node = work.serve(&[]);
        promises.lock().unwrap().are_kept(&work);
        let torn = "SELECT count(*) FROM runs r WHERE
                    (SELECT count(*) FROM events WHERE run = r.id AND event ->> 'kind' = 'tool_call') % ? != 0";
        let torn = sql(&work).query_row(torn, [BATCH], |row| row.get(0));
        assert_eq!(torn, Ok(0), "a request was stored in part");
        if kill == kills {
            return drop(work.run(&["check"]).ok());
        }
        with(&work, async |_, client| {
            client.record(Some("first"), r#"{"kind": "note", "input": "x"}"#).await
        });

        let url = node.url.clone();
        let is_over = false.into();
        let before = tally.acknowledged.load(Relaxed);
        let round =
            Round { work: &work, token: &token, http: &http, url, promises: &promises, tally, is_over };
        let mut other = random.fork();
        let wanted = before + random.u64(1..16);
        thread::scope(|scope| {
            let writers = [Round::stamp, Round::stamp, Round::record, Round::record].map(|write| {
                let round = &round;
                scope.spawn(move || iter::from_fn(|| write(round)).find(|()| round.is_over.load(Relaxed)))
            });
            scope.spawn(|| {
                while !round.is_over.load(Relaxed) {
                    round.command(&mut other);
                }
            });
            let has_failed = || writers.iter().any(|writer| writer.is_finished());
            wait_until("some writes", || tally.acknowledged.load(Relaxed) >= wanted || has_failed());
            thread::sleep(Duration::from_micros(random.u64(..10_000)));
            let has_failed = has_failed();
            round.is_over.store(true, Relaxed);
            drop(node);
            assert!(!has_failed, "the node stopped answering before it was killed");
        });
    }
}

/// `PEAKLOG_KILLS` is the number of kills, and `PEAKLOG_SEED` picks their moments.
#[test]
fn killing_a_busy_node_loses_nothing_that_was_acknowledged() {
    only_on_sqlite!();
    let setting = |name, usual| env::var(name).map_or(usual, |value| value.parse().unwrap());
    let kills = setting("PEAKLOG_KILLS", 50);
    let mut random = Rng::with_seed(setting("PEAKLOG_SEED", 1));
    let tally = Tally::default();
    let started = Instant::now();
    for done in (0..kills).step_by(KILLS_PER_LOG as usize) {
        kill_repeatedly(KILLS_PER_LOG.min(kills - done), &mut random, &tally);
    }
    let Tally { acknowledged, commands_killed, .. } = tally;
    println!(
        "= {kills} kills of the node, {commands_killed:?} of commands beside it, {acknowledged:?} acknowledged \
         requests, {:.0?}",
        started.elapsed()
    );
}
