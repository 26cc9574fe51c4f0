//! Clients that keep writing through a round-robin balancer, retry, and note all that they are told.

use std::{
    mem,
    panic::{self, AssertUnwindSafe},
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use peaklog_prover::{Checkpoint, Receipt, Signed};
use peaklog_tests::{MAX_WAIT, http, wait_until};
use reqwest::blocking::Client;
use serde_json::{Value, json};

use super::promises::{Promises, typed};

/// After this long a client gives up on a node, which may be paused, and tries the next.
const REQUEST_TIMEOUT: Duration = Duration::from_millis(1500);
const RETRY_PAUSE: Duration = Duration::from_millis(20);
/// The pause between two requests of a client, which keeps the log small enough to audit quickly.
const THINKING: Duration = Duration::from_millis(40);
const EVENTS_PER_RUN: u64 = 40;

pub struct Load {
    pub promises: Mutex<Promises>,
    urls: Mutex<Vec<String>>,
    token: String,
    http: Client,
    turn: AtomicUsize,
    /// How many answers each client has had. The first one stamps, and the others record runs.
    answers: Vec<AtomicU64>,
    longest_wait: Mutex<Duration>,
    is_over: AtomicBool,
}

impl Load {
    pub fn new(urls: Vec<String>, token: &str, recording_clients: usize) -> Self {
        Self {
            promises: Mutex::default(),
            urls: urls.into(),
            token: token.into(),
            http: http(),
            turn: AtomicUsize::default(),
            answers: (0..=recording_clients).map(|_| AtomicU64::default()).collect(),
            longest_wait: Mutex::default(),
            is_over: AtomicBool::default(),
        }
    }

    /// Keeps the clients busy during `work`. Each then finishes what it was doing.
    pub fn during(&self, work: impl FnOnce()) {
        thread::scope(|scope| {
            scope.spawn(|| self.stamp(0));
            for client in 1..self.answers.len() {
                scope.spawn(move || self.record_runs(client));
            }
            self.wait_for_every_client();
            let outcome = panic::catch_unwind(AssertUnwindSafe(work));
            self.is_over.store(true, Relaxed);
            outcome.unwrap_or_else(|failure| panic::resume_unwind(failure));
        });
    }

    pub fn use_nodes(&self, urls: Vec<String>) {
        *self.urls.lock().unwrap() = urls;
    }

    /// Waits until each client has had another answer. Returns the longest that a request has taken since the
    /// last call, with all its retries.
    pub fn wait_for_every_client(&self) -> Duration {
        let before: Vec<u64> = self.answers.iter().map(|answers| answers.load(Relaxed)).collect();
        wait_until("an answer for every client", || {
            self.answers.iter().zip(&before).all(|(answers, before)| answers.load(Relaxed) > *before)
        });
        mem::take(&mut self.longest_wait.lock().unwrap())
    }

    fn goes_on(&self) -> bool {
        !self.is_over.load(Relaxed)
    }

    fn record_runs(&self, client: usize) {
        for number in (0..u64::MAX).take_while(|_| self.goes_on()) {
            let run = format!("client-{client}-run-{number}");
            self.send(client, "/v1/runs", Some(json!({"id": run})));
            for number in (0..EVENTS_PER_RUN).take_while(|_| self.goes_on()) {
                let id = format!("event-{number}");
                let event = json!({"kind": "llm_call", "id": id, "input": run});
                let reply = self.send(client, &format!("/v1/runs/{run}/events"), Some(event));
                let mut promises = self.promises.lock().unwrap();
                promises.repeated += reply["repeated"].as_u64().unwrap();
                let events = promises.runs.entry(run.clone()).or_default();
                assert_eq!(events.insert(reply["seqs"][0].as_u64().unwrap(), id), None, "{reply}");
            }
            self.send(client, &format!("/v1/runs/{run}/seal"), Some(json!({})));
        }
    }

    /// Stamps digests, and after each asks the next node for a checkpoint.
    fn stamp(&self, client: usize) {
        for number in (0..u64::MAX).take_while(|_| self.goes_on()) {
            let receipt = self.send(client, "/v1/stamp", Some(json!({"digest": format!("{number:064x}")})));
            let receipt = Receipt::parse(receipt.to_string().as_bytes()).unwrap();
            let checkpoint: Signed<Checkpoint> =
                typed(&self.send(client, "/v1/checkpoint", None)["envelope"]);
            assert!(checkpoint.size > receipt.index, "{:?} lacks entry {}", *checkpoint, receipt.index);
            let mut promises = self.promises.lock().unwrap();
            promises.checkpoints.extend([checkpoint, receipt.checkpoint.envelope.clone()]);
            promises.receipts.push(receipt);
        }
    }

    /// Tries one node after another until one answers. The only refusal allowed is a 503 that says to retry.
    fn send(&self, client: usize, path: &str, body: Option<Value>) -> Value {
        thread::sleep(THINKING);
        let started = Instant::now();
        let mut turn = self.turn.fetch_add(1, Relaxed);
        loop {
            let urls = self.urls.lock().unwrap().clone();
            let url = format!("{}{path}", urls[turn % urls.len()]);
            let request = match &body {
                Some(body) => self.http.post(url).json(body),
                None => self.http.get(url),
            };
            let reply = request.bearer_auth(&self.token).timeout(REQUEST_TIMEOUT).send();
            let reply = reply.and_then(|reply| Ok((reply.status(), reply.headers().clone(), reply.text()?)));
            match &reply {
                Ok((status, _, text)) if status.is_success() => {
                    let mut longest = self.longest_wait.lock().unwrap();
                    *longest = started.elapsed().max(*longest);
                    self.answers[client].fetch_add(1, Relaxed);
                    return text.parse().unwrap();
                }
                Ok((status, headers, text)) => {
                    assert!(*status == 503 && headers.contains_key("retry-after"), "{path}: {status} {text}");
                    // Such a refusal would be a false alarm, since no fault here loses a commit.
                    assert!(
                        !text.contains("store_went_back") && !text.contains("log_behind"),
                        "{path}: {text}"
                    );
                }
                Err(_) => {}
            }
            assert!(started.elapsed() < MAX_WAIT, "no node takes {path}: {reply:?}");
            turn += 1;
            thread::sleep(RETRY_PAUSE);
        }
    }
}
