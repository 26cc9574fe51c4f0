//! Putting new anchors into a receipt or a run file. All else stays as it was written, so that fields of a
//! later release, or of the file's holder, are not lost.

use std::path::{Path, PathBuf};

use peaklog_prover::{
    Json, Receipt, RunHeader,
    json::{Document, Documents},
};

use super::{
    FileEvent, OnFileEvent, OutputFile, anchors::Upgrade, failure::Result, keep::keep_copy, open,
    read::unreadable,
};
use crate::{
    ErrorKind,
    log::claim::Claim,
    sys::json::{Item, JsonText},
};

/// Rewrites the evidence at `path`, whose receipt was read as `old`. It returns the folder to sync.
pub(super) fn rewrite(
    path: &Path,
    old: &Receipt,
    upgrade: &Upgrade,
    progress: OnFileEvent,
) -> Result<PathBuf> {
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
        progress(FileEvent::KeptUnconfirmed { path, copy: &keep_copy(path)? });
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
    for list in [List { key: "anchors", is_header }, List { key: "via", is_header }] {
        list.update(&mut json, old, new)?;
    }

    let text = json.text().to_owned();
    if text.len() < Receipt::MAX_BYTES {
        return Some(text);
    }
    // Near the limit, the anchors matter more than the layout.
    Some(serde_json::from_str::<Json>(&text).ok()?.canonical())
}

/// Where a document has its receipt's `anchors`, or its `via`.
struct List {
    key: &'static str,
    /// Whether the document is a run file's header, which holds the receipt.
    is_header: bool,
}

impl List {
    fn receipt(&self, json: &JsonText) -> Option<Item> {
        let root = json.root();
        if self.is_header { root.member("receipt").cloned() } else { Some(root) }
    }

    fn find(&self, json: &JsonText) -> Option<Item> {
        self.receipt(json)?.member(self.key).cloned()
    }

    /// The object that holds the anchor of the item at `position`.
    fn anchor(&self, json: &JsonText, position: usize) -> Option<Item> {
        let item = self.find(json)?.items.get(position)?.clone();
        if self.is_via() { item.member("anchor").cloned() } else { Some(item) }
    }

    fn is_via(&self) -> bool {
        self.key == "via"
    }

    fn claims(&self, receipt: &Receipt) -> Vec<Claim> {
        let mut claims = Claim::all_of(receipt);
        claims.retain(|claim| claim.hub().is_some() == self.is_via());
        claims
    }

    /// An upgrade can take an item out, add evidence to one, or append one. It keeps their order.
    fn update(&self, json: &mut JsonText, old: &Receipt, new: &Receipt) -> Option<()> {
        let old = self.claims(old);
        let new = self.claims(new);
        if old == new {
            return Some(());
        }
        // A receipt may leave `via` out, so the list as a whole comes with its first item and goes with its last.
        if self.is_via() && (old.is_empty() || new.is_empty()) {
            if let Some(list) = self.find(json) {
                json.remove(&list);
            }
            if new.is_empty() {
                return Some(());
            }
            json.append(&self.receipt(json)?, Some(self.key), &[(); 0]);
        }

        let mut wanted = new.iter().peekable();
        let mut position = 0;
        for earlier in &old {
            let Some(claim) = wanted.next_if(|claim| claim.is_same(earlier)) else {
                json.remove(self.find(json)?.items.get(position)?);
                continue;
            };
            if claim != earlier {
                if let Some(null) = self.anchor(json, position)?.member("evidence") {
                    json.remove(null);
                }
                json.append(&self.anchor(json, position)?, Some("evidence"), &claim.anchor().evidence);
            }
            position += 1;
        }
        for claim in wanted {
            let list = self.find(json)?;
            match claim {
                Claim::Direct(proof) => json.append(&list, None, proof),
                Claim::Via(proof) => json.append(&list, None, proof),
            }
        }
        Some(())
    }
}
