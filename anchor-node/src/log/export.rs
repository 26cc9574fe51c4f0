//! Writing the log file: the log's entries and anchors as JSON Lines, for auditors and mirrors.

use std::ops::Range;

use futures_util::{Stream, StreamExt, stream};
use peaklog_prover::{Kind, LogLine, Signed};
use serde::Serialize;

use super::Log;
use crate::{
    Error, ErrorKind, Result,
    store::{Db, Record},
};

/// How many entries one snapshot reads.
const PAGE: u64 = 2048;

/// One line of JSON Lines.
pub(crate) fn json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the format's types have string keys") + "\n"
}

/// The log file's lines for the entries at `positions`, each anchor and via after the last entry that it
/// covers.
pub(crate) fn log_lines(db: &Db, positions: Range<u64>) -> Result<Vec<LogLine>> {
    let mut anchors = db.anchors_sized(positions.start + 1..=positions.end)?.into_iter().peekable();
    let mut vias = db.vias_sized(positions.start + 1..=positions.end)?.into_iter().peekable();
    let mut lines = Vec::new();
    for (size, (entry, record)) in (positions.start + 1..).zip(db.entries(positions)?) {
        lines.push(match (entry.kind, record) {
            (Kind::Stamp(kind), _) => LogLine::Stamp(kind, entry.commitment),
            (Kind::Capsule, Record::Envelope(envelope)) => {
                LogLine::Capsule(Box::new(Signed::open(envelope).map_err(Error::damaged)?))
            }
            (_, Record::Envelope(envelope)) => LogLine::Statement(envelope),
            (_, Record::Head(head, consistency)) => LogLine::Head(head, consistency),
            _ => return Err(Error::damaged("an entry has no envelope")),
        });
        while let Some(anchor) = anchors.next_if(|anchor| anchor.size == size) {
            lines.push(LogLine::Anchor(anchor));
        }
        while let Some(via) = vias.next_if(|via| via.size == size) {
            lines.push(LogLine::Via(Box::new(via)));
        }
    }
    Ok(lines)
}

impl Log {
    /// The log file, piece by piece. From a position above 0 it is a continuation, which leaves out the
    /// earlier entries, and the anchors that cover only those.
    pub(crate) async fn export(&self, from: u64) -> Result<impl Stream<Item = Result<String>> + use<>> {
        let checkpoint = self.checkpoint().await?;
        let size = checkpoint.size;
        let store = self.store.clone();
        if from > size {
            return Err(
                ErrorKind::Usage.error("bad_size", format!("the log has {size} entries, fewer than {from}"))
            );
        }
        let is_version_2 = store.read(|db| Ok(db.has_heads()? || db.has_vias()?)).await?;
        let pages = stream::iter((from..size).step_by(PAGE as usize)).then(move |start| {
            let store = store.clone();
            let page = start..size.min(start + PAGE);
            let read = move |db: &Db| {
                let mut lines = log_lines(db, page)?;
                // The log's first via may come while a file of version 1 is under way.
                lines.retain(|line| is_version_2 || !matches!(line, LogLine::Via(_)));
                Ok(lines.iter().map(json_line).collect())
            };
            async move { store.read(read).await }
        });
        let line = |line| stream::iter([Ok(json_line(&line))]);
        let header = if is_version_2 { LogLine::HeaderV2 } else { LogLine::Header };
        Ok(line(header).chain(pages).chain(line(LogLine::Checkpoint(checkpoint))))
    }
}
