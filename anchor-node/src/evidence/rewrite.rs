//! Putting new anchors into a receipt or a run file. All else stays as it was written, so that fields of a
//! later release, or of the file's holder, are not lost.

use std::path::{Path, PathBuf};

use peaklog_prover::{
    Json, Receipt, RunHeader,
    json::{Document, Documents},
};

use super::{
    Event, OutputFile, Progress, anchors::Upgrade, failure::Result, keep::keep_copy, open, read::unreadable,
};
use crate::{ErrorKind, log::upgrade::is_same_claim, sys::json::JsonText};

/// Rewrites the evidence at `path`, whose receipt was read as `old`. It returns the folder to sync.
pub(super) fn rewrite(path: &Path, old: &Receipt, upgrade: &Upgrade, progress: Progress) -> Result<PathBuf> {
    let mut documents = Documents::of_export(open(path)?);
    let first = documents.next().transpose().map_err(|fault| unreadable(path, fault))?;
    let Some(first) = first.and_then(|first| with_anchors(&first, old, &upgrade.receipt)) else {
        let message = format!("{} changed meanwhile", path.display());
        return Err(ErrorKind::Conflict.error("file_changed", message).into());
    };
    if first.len() >= Receipt::MAX_BYTES {
        let message = format!("with its anchors, {} would pass the limit of 4 MiB", path.display());
        return Err(ErrorKind::TooLarge
            .error("too_large", message)
            .hint("take out what was added to it")
            .into());
    }

    let mut file = OutputFile::create(path, true)?;
    file.put(&first)?;
    file.put("\n")?;
    for event in documents {
        file.put(event.map_err(|fault| unreadable(path, fault))?.text())?;
        file.put("\n")?;
    }
    if upgrade.keep_earlier {
        progress(Event::KeptUnconfirmed { path, copy: &keep_copy(path)? });
    }
    file.place_without_keeping()
}

/// The text of `document`, which is a receipt or a run file's header, with the anchors of `new`. It is
/// `None` if the document's receipt is no longer `old`.
fn with_anchors(document: &Document, old: &Receipt, new: &Receipt) -> Option<String> {
    let (receipt, is_header) = match RunHeader::parse(document) {
        Ok(header) => (header.receipt, true),
        Err(_) => (serde_json::from_str(document.text()).ok()?, false),
    };
    if receipt != *old {
        return None;
    }
    let mut json = JsonText::parse(document.text().into()).ok()?;
    let anchors = |json: &JsonText| {
        let root = json.root();
        let receipt = if is_header { root.member("receipt")? } else { &root };
        receipt.member("anchors").cloned()
    };

    // An upgrade can take an anchor out, add evidence to one, or append one. It keeps their order.
    let mut wanted = new.anchors.iter().peekable();
    let mut position = 0;
    for earlier in &old.anchors {
        let Some(proof) = wanted.next_if(|proof| is_same_claim(&proof.anchor, &earlier.anchor)) else {
            json.remove(anchors(&json)?.items.get(position)?);
            continue;
        };
        if proof != earlier {
            if let Some(null) = anchors(&json)?.items.get(position)?.member("evidence") {
                json.remove(null);
            }
            json.append(anchors(&json)?.items.get(position)?, Some("evidence"), &proof.anchor.evidence);
        }
        position += 1;
    }
    for proof in wanted {
        json.append(&anchors(&json)?, None, proof);
    }

    let text = json.text().to_owned();
    if text.len() < Receipt::MAX_BYTES {
        return Some(text);
    }
    // Near the limit, the anchors matter more than the layout.
    Some(serde_json::from_str::<Json>(&text).ok()?.canonical())
}
