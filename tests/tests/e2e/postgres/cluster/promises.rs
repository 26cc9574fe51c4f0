//! What the nodes have acknowledged or signed, and whether the log still stands by it.

use std::{collections::BTreeMap, ops::RangeInclusive};

use jiff::Timestamp;
use peaklog_prover::{Capsule, Checkpoint, Hash, Receipt, Signed, tree::Merkle};
use peaklog_tests::{Node, Workspace};
use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Default)]
pub struct Promises {
    /// For each run, the ids of its events by the `seq` that each was given.
    pub runs: BTreeMap<String, BTreeMap<u64, String>>,
    pub receipts: Vec<Receipt>,
    pub checkpoints: Vec<Signed<Checkpoint>>,
    /// How many events were found stored already when they were sent again.
    pub repeated: u64,
}

pub fn typed<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

fn lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().map(|line| line.parse().unwrap())
}

impl Promises {
    /// Every checkpoint is a prefix of the log, and none with a smaller size has a later time.
    pub fn assert_one_history(&mut self, node: &Node, token: &str) {
        let latest: Signed<Checkpoint> =
            typed(&node.get("/v1/checkpoint", "").status(200).json()["envelope"]);
        self.checkpoints.sort_by_key(|checkpoint| (checkpoint.size, checkpoint.time.clone()));
        for pair in self.checkpoints.windows(2) {
            assert!(pair[0].time <= pair[1].time, "the log seems to shrink: {:?}, {:?}", *pair[0], *pair[1]);
        }
        let mut heads: Vec<_> = self.checkpoints.iter().map(|checkpoint| checkpoint.tree()).collect();
        heads.dedup();
        for head in heads {
            let reply = node.get(&format!("/v1/consistency?old={}&new={}", head.size, latest.size), token);
            let proof: Vec<Hash> = typed(&reply.status(200).json()["proof"]);
            assert!(
                Merkle::KECCAK.is_consistent(head, latest.tree(), &proof),
                "{head:?} is no prefix of the log"
            );
        }
    }

    /// The export in `log.jsonl` and `runs` has each stamp where its receipt says, and each event exactly once.
    pub fn assert_all_stored(&self, auditor: &Workspace) {
        let file = auditor.read("log.jsonl");
        let entries: Vec<Value> = lines(&file).filter(|line| line["kind"].is_string()).collect();
        for receipt in &self.receipts {
            let stamp = &serde_json::to_value(receipt).unwrap()["subject"];
            let commitment = peaklog_prover::commit(&typed(&stamp["salt"]), &typed(&stamp["digest"]));
            let stored = &entries[receipt.index as usize];
            assert_eq!(stored["commitment"], commitment.to_string(), "entry {}", receipt.index);
        }
        for (run, promised) in &self.runs {
            let file = auditor.read(format!("runs/{run}.peak.jsonl"));
            let with_id = |line: Value| {
                Some((line["event"]["seq"].as_u64()?, line["event"]["body"]["id"].as_str()?.to_owned()))
            };
            assert_eq!(lines(&file).filter_map(with_id).collect::<BTreeMap<_, _>>(), *promised, "{run}");
        }
    }

    /// Every checkpoint, capsule and event claims a time in `period`, and in each run they are in order.
    pub fn assert_true_times(&self, auditor: &Workspace, period: &RangeInclusive<Timestamp>) {
        let mut times: Vec<String> =
            self.checkpoints.iter().map(|checkpoint| checkpoint.time.clone()).collect();
        for line in lines(&auditor.read("log.jsonl")).filter(|line| line["kind"] == "capsule") {
            times.push(typed::<Signed<Capsule>>(&line["envelope"]).time.clone());
        }
        for run in self.runs.keys() {
            let file = auditor.read(format!("runs/{run}.peak.jsonl"));
            let recorded: Vec<String> =
                lines(&file).filter_map(|line| line["event"]["recorded"].as_str().map(Into::into)).collect();
            assert!(recorded.is_sorted(), "{run}: {recorded:?}");
            times.extend(recorded);
        }
        for time in times {
            assert!(period.contains(&time.parse().unwrap()), "{time} is outside {period:?}");
        }
    }
}
