//! What a log has acknowledged, and whether it still stands by that.

use peaklog_node::maintenance::Checked;
use peaklog_prover::{Head, Json, Receipt, tree::Merkle};
use peaklog_tests::Workspace;

use super::with;

#[derive(Default)]
pub struct Promises {
    pub receipts: Vec<Receipt>,
    /// The run, `seq` and `id` of events.
    pub events: Vec<(String, u64, String)>,
    /// What checkpoints have signed.
    pub heads: Vec<Head>,
}

impl Promises {
    pub fn receipt(&mut self, text: &str) {
        let receipt = Receipt::parse(text.as_bytes()).unwrap();
        self.heads.push(receipt.checkpoint.envelope.tree());
        self.receipts.push(receipt);
    }

    /// Asserts that the store is sound, that it can sign, that it has every record, and that every
    /// checkpoint so far is a prefix of its latest.
    pub fn are_kept(&mut self, work: &Workspace) -> Checked {
        with(work, async |log, client| {
            let checked = log.check(None).await?;
            let head = client.checkpoint().await?.0.tree();
            assert_eq!(checked.damage, []);
            self.heads.sort_by_key(|head| head.size);
            self.heads.dedup();
            for old in &self.heads {
                let proof = log.consistency(old.size, head.size).await?;
                assert!(Merkle::KECCAK.is_consistent(*old, head, &proof), "{old:?} is no prefix of {head:?}");
            }
            // A later head vouches for those before it.
            self.heads = vec![head];
            for receipt in self.receipts.drain(..) {
                assert_eq!(log.receipt(receipt.index).await?.subject, receipt.subject);
            }
            self.events.sort();
            for promised in self.events.chunk_by(|a, b| a.0 == b.0) {
                let (run, first, _) = &promised[0];
                let mut stored = Vec::new();
                while let page @ [_, ..] = &client.events(run, first + stored.len() as u64).await?[..] {
                    stored.extend(page.iter().map(|event| event.body().get("id").cloned()));
                }
                for (_, seq, id) in promised {
                    assert_eq!(
                        stored.get((seq - first) as usize),
                        Some(&Some(Json::from(id.as_str()))),
                        "{run} {seq}"
                    );
                }
            }
            Ok(checked)
        })
    }
}
