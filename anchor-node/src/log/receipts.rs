//! Making receipts.

use std::ops::Range;

use jiff::Timestamp;
use peaklog_prover::{
    Anchor, AnchorProof, Checkpoint, CheckpointProof, Hash, Head, KeyHistory, Kind, Receipt, Signed,
    StampKind, Subject, Via, ViaProof, tree::Merkle,
};
use serde::Serialize;

use super::{Log, claimed, keyring::Keyring};
use crate::{
    Cause, Error, ErrorKind, Result,
    store::{Db, Record, Tree, TreeId},
};

/// With no more changes of keys than this a receipt is far below its limit, and is not measured.
const FEW_KEY_CHANGES: usize = 64;
/// What a run file's first line adds to its receipt, rounded up.
const RUN_HEADER_BYTES: usize = 64;
/// What the field `keys` adds to a receipt besides its value.
const KEYS_FIELD: &str = r#""keys":,"#;

fn json_bytes(value: &impl Serialize) -> Result<usize> {
    Ok(serde_json::to_vec(value).map_err(Error::damaged)?.len())
}

/// Refuses a receipt that no verifier would read. Release 0.1.0 let a history of keys grow that long.
fn expect_readable(receipt: &Receipt, key_bytes: usize) -> Result<()> {
    let bytes = json_bytes(&receipt.with_keys_as(None))? + KEYS_FIELD.len() + key_bytes + RUN_HEADER_BYTES;
    if bytes <= Receipt::MAX_BYTES {
        return Ok(());
    }
    let message = format!(
        "with this log's history of keys a receipt takes {bytes} bytes, and verifiers read at most {}",
        Receipt::MAX_BYTES
    );
    Err(ErrorKind::TooLarge.error("key_history_full", message).hint("start a new log for new records"))
}

/// Makes receipts from one snapshot, under one checkpoint. A snapshot sees only what is committed, so
/// no checkpoint leaves before its entries are stored.
pub(crate) struct Receipts<'a> {
    pub db: &'a Db,
    pub tree: Tree<'a>,
    keys: KeyHistory,
    /// The length of their JSON, once it has been needed.
    key_bytes: Option<usize>,
    checkpoint: Signed<Checkpoint>,
    anchors: Covering<Anchor>,
    vias: Covering<Via>,
}

/// What dates a range of entries. It is kept so that a batch of receipts takes one query for each anchor.
struct Covering<T> {
    entries: Range<u64>,
    found: Vec<T>,
}

impl<T: Clone> Covering<T> {
    const NONE: Self = Self { entries: 0..0, found: Vec::new() };

    /// `load` gives what dates entry `index`, and the first later entry for which that may differ.
    fn of(&mut self, index: u64, load: impl FnOnce() -> Result<(Vec<T>, u64)>) -> Result<Vec<T>> {
        if !self.entries.contains(&index) {
            let (found, until) = load()?;
            *self = Self { entries: index..until, found };
        }
        Ok(self.found.clone())
    }
}

impl<'a> Receipts<'a> {
    /// `time` is one at which the log had the size that `db` sees.
    pub fn new(db: &'a Db, keyring: &Keyring, time: Timestamp) -> Result<Self> {
        let keys = db.key_history()?;
        let mut tree = db.tree(TreeId::LOG);
        let checkpoint = match db.mirrored_checkpoint()? {
            Some(checkpoint) => checkpoint,
            None => {
                let Head { size, root } = tree.head(db.size()?)?;
                let checkpoint = Checkpoint { origin: keys.origin(), size, root, time: claimed(time) };
                keyring.sign(db, keys.latest().signing, checkpoint)?
            }
        };
        Ok(Self {
            db,
            tree,
            keys,
            key_bytes: None,
            checkpoint,
            anchors: Covering::NONE,
            vias: Covering::NONE,
        })
    }

    pub fn checkpoint(&self) -> &Signed<Checkpoint> {
        &self.checkpoint
    }

    /// The receipt of whatever entry `index` is.
    pub fn of_entry(&mut self, index: u64) -> Result<Receipt> {
        let size = self.checkpoint.size;
        if index >= size {
            return Err(ErrorKind::NotFound
                .error("no_entry", format!("there is no entry {index}: the log has {size}")));
        }
        let subject = match self.db.entry(index)? {
            (_, Record::Stamp(stamp)) => Subject::Stamp(stamp),
            (_, Record::Forgotten) => {
                return Err(ErrorKind::NotFound
                    .error("forgotten", format!("the digest of entry {index} was forgotten")));
            }
            (_, Record::Head(..)) => {
                let message = format!("entry {index} is a member's head, which has no receipt");
                return Err(ErrorKind::NotFound
                    .error("no_receipt", message)
                    .hint("ask that member for its receipts"));
            }
            (entry, Record::Envelope(envelope)) if entry.kind == Kind::Capsule => {
                Subject::Capsule(Box::new(Signed::open(envelope).map_err(Error::damaged)?))
            }
            (_, Record::Envelope(envelope)) => Subject::Statement(envelope),
        };
        self.of(index, subject)
    }

    /// The receipt of `subject`, which is entry `index`.
    pub fn of(&mut self, index: u64, subject: Subject) -> Result<Receipt> {
        let leaf = subject.entry().leaf();
        let path = self.path(leaf, index, self.checkpoint.tree())?;
        let checkpoint = CheckpointProof::new(self.checkpoint.clone(), path);
        let mut receipt = Receipt::new(self.keys.clone(), subject, index, checkpoint);
        receipt.anchors = self.anchors(leaf, index)?;
        receipt.via = self.vias(leaf, index)?;
        if self.keys.changes().len() > FEW_KEY_CHANGES {
            let key_bytes = self.key_bytes.map_or_else(|| json_bytes(&self.keys), Ok)?;
            self.key_bytes = Some(key_bytes);
            expect_readable(&receipt, key_bytes)?;
        }
        Ok(receipt)
    }

    /// The anchors for a receipt of entry `index`, which has this leaf.
    pub fn anchors(&mut self, leaf: Hash, index: u64) -> Result<Vec<AnchorProof>> {
        let mut proofs = Vec::new();
        for anchor in self.anchors.of(index, || self.db.anchors_covering(index))? {
            let path = self.path(leaf, index, anchor.tree())?;
            proofs.push(AnchorProof::new(anchor, path));
        }
        Ok(proofs)
    }

    /// As [`Receipts::anchors`], for those that come through hubs.
    pub fn vias(&mut self, leaf: Hash, index: u64) -> Result<Vec<ViaProof>> {
        let mut proofs = Vec::new();
        let load = || {
            let vias = self.db.vias_covering(index)?;
            let until = vias.iter().map(|via| via.size).min().unwrap_or(u64::MAX);
            Ok((vias, until))
        };
        for via in self.vias.of(index, load)? {
            via.check_path(self.checkpoint.origin).map_err(Error::damaged)?;
            let path = self.path(leaf, index, via.tree())?;
            proofs.push(ViaProof::new(via, path));
        }
        Ok(proofs)
    }

    /// The path from `leaf` to `head`. It is verified here, so that damage to the store is reported as such
    /// and is not handed out as a receipt that looks forged.
    fn path(&mut self, leaf: Hash, index: u64, head: Head) -> Result<Vec<Hash>> {
        let path = self.tree.path(index, head.size)?;
        if Merkle::KECCAK.root_from_path(leaf, index, head.size, &path) != Some(head.root) {
            return Err(Error::damaged(format_args!(
                "entry {index} does not lead to the root at size {}",
                head.size
            )));
        }
        Ok(path)
    }
}

#[doc(hidden)]
impl Log {
    /// The receipt of entry `index`, with the anchors that are final by now.
    pub async fn receipt(&self, index: u64) -> Result<Receipt> {
        self.with_receipts(move |receipts| receipts.of_entry(index)).await
    }

    /// The receipt of the earliest stamp of `digest`, of this kind or of any.
    pub async fn find(&self, digest: Hash, kind: Option<StampKind>) -> Result<Receipt> {
        self.with_receipts(move |receipts| match receipts.db.find_stamp(&digest, kind)? {
            Some(index) => receipts.of_entry(index),
            None => {
                Err(ErrorKind::NotFound
                    .error(Cause::NotStamped, format!("this log has no stamp of {digest}")))
            }
        })
        .await
    }
}
