//! What leaves the recorder as evidence: one event's receipt, and the run file.

use std::fmt::Write;

use futures_util::{Stream, StreamExt, stream};
use peaklog_prover::{EventProof, Receipt, RunHash, RunHeader, Subject, verify};

use super::{
    RecordError, find_run,
    writer::{RunWriter, capsule_at},
};
use crate::{
    Error, Log, Result,
    log::{Receipts, export::json_line},
    store::{Db, TreeId, runs::StoredEvent},
};

/// How many bytes of a run are read in one transaction.
const PAGE_BYTES: usize = 1 << 20;

/// The receipt of a run's latest capsule.
pub(crate) fn capsule_receipt(receipts: &mut Receipts, run: TreeId) -> Result<Receipt> {
    receipts.of_entry(receipts.db.last_capsule(run)?.ok_or_else(|| Error::damaged("a run has no capsule"))?)
}

/// Adds an event's line of the run file to `page`. The stored text is canonical JSON already,
/// so it is not parsed again.
fn push_line(page: &mut String, event: &StoredEvent, disclose: bool) -> Result<()> {
    let StoredEvent { seq, leaf, text, salts } = event;
    if RunHash::STANDARD.leaf_of(text) != *leaf {
        return Err(Error::damaged(format_args!("event {seq} does not hash to its leaf")));
    }
    let _ = match salts.as_ref().filter(|_| disclose) {
        Some(salts) => writeln!(page, r#"{{"leaf":"{leaf}","event":{text},"salts":{salts}}}"#),
        None => writeln!(page, r#"{{"leaf":"{leaf}","event":{text}}}"#),
    };
    Ok(())
}

impl Log {
    /// The receipt of one event, under the earliest capsule that covers it.
    pub(crate) async fn event_receipt(&self, id: String, seq: u64, disclose: bool) -> Result<Receipt> {
        let run = self.cover(id, Some(seq)).await?;
        self.with_receipts(move |receipts| {
            let db = receipts.db;
            let index =
                db.capsule_covering(run, seq)?.ok_or_else(|| Error::damaged("a capsule is missing"))?;
            let capsule = capsule_at(db, index)?;
            let stored = db.event(run, seq)?;
            let salts = if disclose { stored.salts()? } else { None };
            let path = db.tree(run).path(seq, capsule.count)?;
            let proof = EventProof::new(capsule, stored.event()?, path, salts);
            let receipt = receipts.of(index, Subject::Event(proof.into()))?;
            // A receipt that does not verify would make an honest event look tampered with.
            if let Err(fault) = verify::receipt(&receipt, &Default::default(), &Default::default()) {
                return Err(Error::damaged(fault));
            }
            Ok(receipt)
        })
        .await
    }

    /// The run file, piece by piece.
    pub(crate) async fn run_file(
        &self,
        id: String,
        disclose: bool,
    ) -> Result<impl Stream<Item = Result<String>> + use<>> {
        let run = self.cover(id, None).await?;
        let receipt = self.with_receipts(move |receipts| capsule_receipt(receipts, run)).await?;
        let header = RunHeader::new(receipt);
        let count = header.capsule().map_err(Error::damaged)?.count;
        let store = self.store.clone();
        let pages = stream::try_unfold(0, move |from| {
            let store = store.clone();
            let page = move |db: &Db| {
                let events = db.events(run, from..count, PAGE_BYTES)?;
                let mut page = String::new();
                for event in &events {
                    push_line(&mut page, event, disclose)?;
                }
                Ok(events.last().map(|last| (page, last.seq + 1)))
            };
            async move { store.read(page).await }
        });
        Ok(stream::iter([Ok(json_line(&header))]).chain(pages))
    }

    /// Logs a capsule unless one covers event `seq` already, or all of the run if no `seq` is given.
    async fn cover(&self, id: String, seq: Option<u64>) -> Result<TreeId> {
        let run = self.store.read(move |db| find_run(db, &id)).await?;
        if let Some(seq) = seq.filter(|seq| *seq >= run.count) {
            return Err(RecordError::NoEvent { run: run.name, seq, last: run.count - 1 }.into());
        }
        let is_covered = match seq {
            Some(seq) => seq < run.covered,
            None => run.waiting_since.is_none(),
        };
        if !is_covered {
            let keyring = self.keyring.clone();
            let cover = move |db: &Db| {
                let mut writer = RunWriter::resume(db, &keyring, db.run_by_id(run.id)?)?;
                writer.cover()?;
                writer.save().map(|_| ())
            };
            self.store.write(cover).await?;
        }
        Ok(run.id)
    }
}
