//! A log that anchors on Anvil through the fault proxy, with real finality and quick timers.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
};

use alloy::{
    consensus::{Transaction, TxEnvelope},
    eips::Decodable2718,
    primitives::{hex, keccak256},
};
use peaklog_prover::Release;
use peaklog_tests::{
    Anvil, Node, Outcome, Workspace,
    proxy::{Answer, Call, MARKER, Proxy},
    wait_for, wait_until,
};
use serde_json::{Value, json};

pub const SEND: &str = "eth_sendRawTransaction";
pub const RECEIPT: &str = "eth_getTransactionReceipt";
pub const BLOCK: &str = "eth_getBlockByNumber";
/// The key of Anvil's first account.
pub const KEY: &str = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";
/// Anvil's second account, and its key.
pub const OTHER: &str = "0x70997970c51812dc3a010c7d01b50e0d17dc79c8";
pub const OTHER_KEY: &str = "0x59c6995e998f97a5a0044966f0945389dc9e86dae88c7a8412f4603b6b78690d";

/// No bump comes unless a test asks for one, however slow the machine is.
const TIMERS: [(&str, &str); 4] =
    [("interval", "1ms"), ("poll", "15ms"), ("resend_after", "100ms"), ("bump_after", "5m")];

pub struct Rig {
    pub work: Workspace,
    pub proxy: Proxy,
    pub anvil: Anvil,
    pub token: String,
    files: Cell<u64>,
    /// The size and time of every anchor that was seen in a receipt.
    pub given_out: RefCell<BTreeSet<(u64, u64)>>,
}

pub fn number(quantity: &Value) -> u128 {
    u128::from_str_radix(&quantity.as_str().unwrap()[2..], 16).unwrap()
}

pub fn wei(amount: &Value) -> u128 {
    amount.as_str().unwrap().parse().unwrap()
}

pub fn decode(raw: &str) -> TxEnvelope {
    TxEnvelope::decode_2718_exact(&hex::decode(raw).unwrap()).unwrap()
}

/// A pool that takes a transaction and never passes it on.
pub fn swallow(call: &Call) -> Answer {
    Answer::Result(json!(decode(call.params[0].as_str().unwrap()).hash()))
}

/// Sets keys of one chain in `peaklog.toml`, in one rename, since a node may be reading it.
pub fn configure(work: &Workspace, chain: &str, settings: &[(&str, &str)]) {
    let heading = format!("[chains.{chain}]");
    let mut is_ours = false;
    let mut text = String::new();
    for line in work.read(".peaklog/peaklog.toml").lines() {
        is_ours = if line.starts_with('[') { line == heading } else { is_ours };
        if !(is_ours && settings.iter().any(|(key, _)| line.starts_with(&format!("{key} =")))) {
            text += &format!("{line}\n");
        }
        for (key, value) in settings.iter().filter(|_| line == heading) {
            let quote = if value.parse::<u64>().is_ok() { "" } else { "\"" };
            text += &format!("{key} = {quote}{value}{quote}\n");
        }
    }
    work.write("next.toml", text);
    std::fs::rename(work.path("next.toml"), work.path(".peaklog/peaklog.toml")).unwrap();
}

impl Rig {
    /// A block is final two blocks later.
    pub fn new(settings: &[(&str, &str)]) -> Self {
        Self::with_epochs_of(1, settings)
    }

    /// A block is final two epochs later.
    pub fn with_epochs_of(slots: u64, settings: &[(&str, &str)]) -> Self {
        let anvil = Anvil::with(&["--slots-in-an-epoch", &slots.to_string()]);
        let proxy = Proxy::in_front_of(&anvil);
        let work = Workspace::with_log().env("ETH_RPC_URL", proxy.url());
        work.run(&["deploy", "--broadcast", "--finality", "finalized"]).ok().hides(MARKER);
        configure(&work, "anvil", &TIMERS);
        configure(&work, "anvil", settings);
        proxy.forget_calls();
        let token = work.token("watcher", "read");
        Self { work, proxy, anvil, token, files: Cell::new(0), given_out: RefCell::default() }
    }

    /// Stamps one more file. File `N` is entry `N`.
    pub fn stamp(&self) {
        self.files.set(self.files.get() + 1);
        let name = self.files.get().to_string();
        self.work.write(&name, &name);
        self.work.run(&["stamp", &name]).ok();
    }

    pub fn serve(&self) -> Node {
        self.work.serve(&[])
    }

    pub fn automine(&self, on: bool) {
        self.anvil.rpc("evm_setAutomine", json!([on]));
    }

    pub fn height(&self) -> u64 {
        number(&self.anvil.rpc("eth_blockNumber", json!([]))) as u64
    }

    /// The chain's status. It also notes what receipts carry at this moment.
    pub fn status(&self, node: &Node) -> Value {
        for index in 1..=self.files.get() {
            let receipt = node.get(&format!("/v1/receipts/{index}"), &self.token).status(200).json();
            let anchors = receipt["anchors"].as_array().unwrap().iter();
            let pair = |anchor: &Value| (anchor["size"].as_u64().unwrap(), anchor["time"].as_u64().unwrap());
            self.given_out.borrow_mut().extend(anchors.map(pair));
        }
        let reply = node.get("/v1/status", &self.token).status(200);
        assert!(!reply.body.contains(MARKER), "{}", reply.body);
        reply.json()["chains"][0].take()
    }

    #[track_caller]
    pub fn wait(&self, node: &Node, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        wait_for(what, || Some(self.status(node)).filter(&holds))
    }

    #[track_caller]
    pub fn wait_anchored(&self, node: &Node) -> Value {
        self.wait(node, "an anchor", |chain| chain["anchored_size"] == self.files.get() + 1)
    }

    /// Waits for an alarm, checks that health is red with it, and returns it.
    #[track_caller]
    pub fn alarm(&self, node: &Node, code: &str) -> Value {
        let alarm = self.raised(node, "alarms", code);
        assert!(node.get("/v1/health", "").status(503).body.contains(code));
        alarm
    }

    #[track_caller]
    pub fn raised(&self, node: &Node, list: &str, code: &str) -> Value {
        wait_for(code, || {
            self.status(node)[list].as_array().unwrap().iter().find(|one| one["code"] == code).cloned()
        })
    }

    /// Waits until the node has made this many more calls of a method.
    #[track_caller]
    pub fn wait_calls(&self, method: &str, more: usize) {
        let wanted = self.proxy.calls(method).len() + more;
        wait_until(method, || self.proxy.calls(method).len() >= wanted);
    }

    /// The distinct transactions that the node has sent, in order.
    pub fn sent(&self) -> Vec<String> {
        let mut seen = BTreeSet::new();
        let all = self.proxy.calls(SEND).into_iter().map(|params| params[0].as_str().unwrap().to_owned());
        all.filter(|raw| seen.insert(raw.clone())).collect()
    }

    #[track_caller]
    pub fn wait_sent(&self, count: usize) -> Vec<String> {
        wait_for("transactions", || Some(self.sent()).filter(|sent| sent.len() >= count))
    }

    /// The fee cap and tip of each of those.
    pub fn fees(&self) -> Vec<(u128, u128)> {
        let fees = |sent: TxEnvelope| (sent.max_fee_per_gas(), sent.max_priority_fee_per_gas().unwrap());
        self.sent().iter().map(|raw| fees(decode(raw))).collect()
    }

    /// Sends a transaction from the writer's account behind the node's back, and mines it.
    pub fn send_as_writer(&self, to: &str, data: &str) {
        let hash =
            self.anvil.rpc("eth_sendTransaction", json!([{"from": Anvil::ACCOUNT, "to": to, "data": data}]));
        self.anvil.mine(1);
        assert_eq!(
            wait_for("a receipt", || self.anvil.rpc(RECEIPT, json!([hash]))["status"]
                .as_str()
                .map(String::from)),
            "0x1"
        );
    }

    /// The time of each anchor on the chain by its size, from events, which the node never reads.
    pub fn anchors(&self) -> BTreeMap<u64, u64> {
        let topic = keccak256("Anchored(bytes32,uint64,bytes32)");
        let filter = json!([{"fromBlock": "0x0", "address": Release::current().address, "topics": [topic]}]);
        let events = self.anvil.rpc("eth_getLogs", filter);
        let read = |event: &Value| {
            let time = number(&self.anvil.rpc(BLOCK, json!([event["blockNumber"], false]))["timestamp"]);
            (u64::from_str_radix(&event["data"].as_str().unwrap()[2..66], 16).unwrap(), time as u64)
        };
        let anchors: BTreeMap<_, _> = events.as_array().unwrap().iter().map(read).collect();
        assert_eq!(anchors.len(), events.as_array().unwrap().len(), "a root was anchored twice");
        anchors
    }

    /// Mines until every entry has a final anchor.
    #[track_caller]
    pub fn finalize(&self, node: &Node) -> Value {
        wait_for("a final anchor", || {
            self.anvil.mine(1);
            Some(self.status(node)).filter(|chain| chain["final_size"] == self.files.get() + 1)
        })
    }

    /// `verify`, straight at Anvil.
    pub fn verify(&self, file: &str) -> Outcome {
        self.work.run(&["verify", file, "--json", "--finality", "finalized", "--rpc-url", self.anvil.url()])
    }

    /// What must hold after every fault: each entry is proven at the time of its earliest anchor, no receipt
    /// ever had another time than the chain's, health is green, and the RPC's key was never shown.
    #[track_caller]
    pub fn ends_provable(&self, node: Node) -> Value {
        self.finalize(&node);
        wait_until("green health", || node.get("/v1/health", "").status == 200);
        let status = self.status(&node);
        let anchors = self.anchors();
        node.process.stop().ok().hides(MARKER);
        for (size, time) in self.given_out.take() {
            assert_eq!(
                anchors.get(&size),
                Some(&time),
                "a receipt carried a time that the chain does not hold"
            );
        }
        for index in 1..=self.files.get() {
            self.work.run(&["upgrade", &format!("{index}.peak.json")]).ok();
            assert_eq!(
                self.verify(&index.to_string()).ok().json()["time"],
                *anchors.range(index + 1..).next().unwrap().1
            );
        }
        status
    }

    /// What the node's transactions cost, by Anvil's receipts.
    pub fn paid(&self) -> u128 {
        let receipts =
            self.sent().into_iter().map(|raw| self.anvil.rpc(RECEIPT, json!([decode(&raw).hash()])));
        let mined = receipts.filter(|receipt| !receipt.is_null());
        mined.map(|receipt| number(&receipt["gasUsed"]) * number(&receipt["effectiveGasPrice"])).sum()
    }

    /// Waits until the node's accounts of the last day show this much.
    #[track_caller]
    pub fn wait_charged(&self, node: &Node, amount: u128) {
        self.wait(node, "the cost to be booked", |chain| wei(&chain["budget_used_wei"]) == amount);
    }
}
