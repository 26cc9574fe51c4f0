//! `peaklog info`

use std::path::PathBuf;

use clap::Args;
use peaklog_node::{Result, evidence};
use peaklog_prover::{Evidence, Hash, KnownChain, PublicKey, Receipt, Release, Subject, verify::Dating};
use serde_json::{Value, json};

use crate::output::{self, Exit, Output, shell_word, verdict, with_hint};

#[derive(Args)]
pub struct Info {
    /// A receipt, a run file, or a stamped file
    #[arg(value_name = "RECEIPT")]
    path: PathBuf,
}

impl Info {
    pub fn run(self, out: Output) -> Result<Exit> {
        let path = self.path;
        let receipt =
            evidence::locate(&path).and_then(|found| evidence::receipt_in(&found)).map_err(with_hint)?;
        let Receipt { keys, subject, index, checkpoint, anchors, via, .. } = &receipt;
        let origin = keys.origin();
        let checkpoint = &checkpoint.envelope;

        let mut rows = vec![
            ("record", verdict::subject_words(subject)),
            ("entry", format!("{index}, of {} at the claimed time {}", checkpoint.size, checkpoint.time)),
            ("origin", origin.to_string()),
        ];
        if !keys.genesis().name.is_empty() {
            rows.push(("name", keys.genesis().name.clone()));
        }
        for key in keys.latest().signing {
            rows.push(("signing key", format!("{} ({})", key.id(), key.algorithm())));
        }
        if let Subject::Event(proof) = subject {
            rows.push((
                "event",
                format!("from {}, at the claimed time {}", proof.event.source(), proof.event.recorded()),
            ));
            rows.push(("salts", if proof.salts.is_some() { "disclosed" } else { "not disclosed" }.into()));
        }
        if let Subject::Stamp(stamp) = subject {
            let binding = match stamp.nonce {
                None => "to no log",
                Some(_) if stamp.is_bound_to(origin) => "to this log",
                Some(_) => "not to this log, although it has a nonce",
            };
            rows.push(("bound", binding.into()));
        }
        if anchors.is_empty() && via.is_empty() {
            rows.push(("anchor", "none yet".into()));
        }
        let mut anchors_json = Vec::new();
        let mut hints = Vec::new();
        let direct = anchors.iter().map(|proof| Dating::Direct(proof.anchor.clone()));
        for dating in direct.chain(via.iter().map(|proof| Dating::Via(proof.via.clone()))) {
            let anchor = dating.anchor();
            let head = dating.tree();
            let chain = KnownChain::describe(anchor.chain_id);
            let log_id = dating.log_id(origin);
            let block = anchor.evidence.as_ref().map(Evidence::block).and_then(Result::ok);
            let released = anchor.registry == Release::current().address;
            rows.push((
                "anchor",
                format!("{} entries on {chain} at {}", head.size, output::time(anchor.time)),
            ));
            if let Dating::Via(via) = &dating {
                rows.push(("  through the hub", format!("{}, as its entry {}", via.hub, via.index)));
                rows.push(("  hub's log id", via.hub_log_id().to_string()));
            }
            rows.push((
                "  registry",
                format!("{}{}", anchor.registry, if released { "" } else { " (not a released one)" }),
            ));
            rows.push(("  log id", log_id.to_string()));
            // The block's hash is left out. Given to `verify`, it would let the file vouch for itself.
            rows.push(("  evidence", block.map_or("none".into(), |block| format!("block {}", block.number))));
            if let Some(block) = block {
                let command = format!(
                    "peaklog verify {} --chain-id {} --block-hash HASH",
                    shell_word(&path),
                    anchor.chain_id
                );
                let number = block.number;
                hints.push(format!("with no RPC, get the hash of block {number} of {chain} from a source you trust, then: {command}"));
            }
            anchors_json.push(json!({
                "chain_id": anchor.chain_id, "registry": anchor.registry, "creator": anchor.creator,
                "generation": anchor.generation, "log_id": log_id, "size": head.size, "root": head.root,
                "time": anchor.time, "block": block, "via": via_json(&dating),
            }));
        }

        out.say(format_args!("unverified: this is only what {} claims", path.display()));
        out.table(&[], rows.into_iter().map(|(label, value)| vec![label.into(), value]));
        out.hint(format_args!("peaklog verify {}", shell_word(&path)));
        for hint in hints {
            out.hint(hint);
        }
        out.json(&json!({
            "verified": false,
            "subject": subject_json(subject, origin),
            "index": index,
            "origin": origin,
            "name": keys.genesis().name,
            "signing_keys": keys.latest().signing.iter().map(PublicKey::id).collect::<Vec<_>>(),
            "checkpoint": {"size": checkpoint.size, "root": checkpoint.root, "claimed_time": checkpoint.time},
            "anchors": anchors_json,
        }));
        Ok(Exit::DONE)
    }
}

/// The hub's part of an anchor, as in `verify`'s report, with the member's generation there.
fn via_json(dating: &Dating) -> Value {
    let Dating::Via(via) = dating else { return Value::Null };
    json!({
        "hub": via.hub, "log_id": via.hub_log_id(), "size": dating.anchor().size, "root": dating.anchor().root,
        "index": via.index, "member_generation": via.generation,
    })
}

fn subject_json(subject: &Subject, origin: Hash) -> Value {
    match subject {
        Subject::Stamp(stamp) => {
            json!({"type": "stamp", "kind": stamp.kind, "digest": stamp.digest, "bound": stamp.is_bound_to(origin)})
        }
        Subject::Capsule(capsule) => {
            json!({"type": "capsule", "run": capsule.run, "state": capsule.state, "count": capsule.count})
        }
        Subject::Event(proof) => json!({
            "type": "event", "run": proof.event.run(), "seq": proof.event.seq(), "kind": proof.event.kind(),
            "leaf": proof.event.leaf(proof.capsule.hash), "disclosed": proof.salts.is_some(),
        }),
        _ => json!({"type": "statement"}),
    }
}
