//! Putting new anchors into a receipt or a run file. All else stays as it was written, so that fields of a
//! later release, or of the file's holder, are not lost.

use std::path::{Path, PathBuf};

use jsonc_parser::{ParseOptions, cst::CstRootNode};
use peaklog_prover::{
    Json, Receipt, RunHeader,
    json::{Document, Documents},
};

use super::{
    Event, OutputFile, Progress, anchors::Upgrade, failure::Result, keep::keep_copy, open, read::unreadable,
};
use crate::{
    ErrorKind,
    log::upgrade::is_same_claim,
    sys::json::{insertable, put_on_one_line, spread_over_lines},
};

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
    let root = CstRootNode::parse(document.text(), &ParseOptions::default()).ok()?;
    let (receipt, object) = match RunHeader::parse(document) {
        Ok(header) => (header.receipt, root.object_value()?.object_value("receipt")?),
        Err(_) => (serde_json::from_str(document.text()).ok()?, root.object_value()?),
    };
    if receipt != *old {
        return None;
    }

    // An upgrade can take an anchor out, add evidence to one, or append one. It keeps their order.
    let list = object.array_value("anchors")?;
    let mut wanted = new.anchors.iter().peekable();
    let mut added = Vec::new();
    for (held, element) in old.anchors.iter().zip(list.elements()) {
        match wanted.next_if(|proof| is_same_claim(&proof.anchor, &held.anchor)) {
            None => element.remove(),
            Some(proof) if proof == held => {}
            Some(proof) => {
                let anchor = element.as_object()?;
                let evidence = insertable(&proof.anchor.evidence)?;
                match anchor.get("evidence") {
                    Some(null) => null.set_value(evidence),
                    None => _ = anchor.append("evidence", evidence),
                }
                added.push(anchor.get("evidence")?.value()?);
            }
        }
    }
    for proof in wanted {
        list.ensure_multiline();
        added.push(list.append(insertable(proof)?));
    }
    if document.text().contains('\n') {
        added.iter().for_each(spread_over_lines);
    } else {
        put_on_one_line(&list.into());
    }

    let text = root.to_string();
    if text.len() < Receipt::MAX_BYTES {
        return Some(text);
    }
    // Near the limit, the anchors matter more than the layout.
    Some(serde_json::from_str::<Json>(&text).ok()?.canonical())
}
