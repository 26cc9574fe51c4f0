//! Putting new anchors into the text of a receipt. All else stays as it was written, so that fields of a
//! later release, or of the file's holder, are not lost.

use std::collections::BTreeMap;

use peaklog_prover::{AnchorProof, Json, Receipt};
use serde::Serialize;
use serde_json::value::RawValue;

type Members<'a> = BTreeMap<String, &'a RawValue>;

fn member<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    Some(serde_json::from_str::<Members>(object).ok()?.remove(name)?.get())
}

/// `document`, a receipt or the first line of a run file, with the anchors of `new`. `None` if its
/// receipt is no longer the `expected` one.
pub fn with_anchors(document: &str, is_run: bool, expected: &Receipt, new: &Receipt) -> Option<String> {
    let receipt = if is_run { member(document, "receipt")? } else { document };
    let old = serde_json::from_str::<Receipt>(receipt).ok();
    let old = old.filter(|old| old == expected)?;
    let list = member(receipt, "anchors")?;
    let start = list.as_ptr().addr() - document.as_ptr().addr();
    let (before, after) = (&document[..start], &document[start + list.len()..]);

    // What starts a line at the list's depth, and at that of its items. On one line, both are empty.
    let newline = if document.contains("\r\n") { "\r\n" } else { "\n" };
    let indent = before.rsplit_once('\n').map(|(_, line)| &line[..line.len() - line.trim_start().len()]);
    let [outer, inner] = ["", "  "]
        .map(|deeper| indent.map(|indent| format!("{newline}{indent}{deeper}")).unwrap_or_default());

    let texts: Vec<&RawValue> = serde_json::from_str(list).ok()?;
    let held = || old.anchors.iter().zip(texts.iter().map(|text| text.get()));
    let item = |proof: &AnchorProof| match held().find(|(held, _)| *held == proof) {
        Some((_, text)) => Some(text.to_owned()),
        None => {
            let identity = |proof: &AnchorProof| (proof.anchor.registration(), proof.anchor.tree());
            let earlier = held().find(|(held, _)| identity(held) == identity(proof));
            written(proof, earlier.map_or("{}", |(_, text)| text), &inner)
        }
    };
    let items = new.anchors.iter().map(item).collect::<Option<Vec<_>>>()?.join(&format!(",{inner}"));
    let list = if items.is_empty() { "[]".into() } else { format!("[{inner}{items}{outer}]") };
    let text = [before, &list, after].concat();
    // Near the limit, the anchors matter more than the layout.
    if text.len() < Receipt::MAX_BYTES {
        return Some(text);
    }
    Some(serde_json::from_str::<Json>(&text).ok()?.canonical())
}

/// The text of an anchor, with the other members of its `earlier` text.
fn written(proof: &AnchorProof, earlier: &str, line_start: &str) -> Option<String> {
    #[derive(Serialize)]
    struct Merged<'a> {
        #[serde(flatten)]
        proof: &'a AnchorProof,
        #[serde(flatten)]
        others: Members<'a>,
    }
    let (ours, mut others) = (Json::of(proof).ok()?, serde_json::from_str::<Members>(earlier).ok()?);
    others.retain(|name, _| ours.get(name).is_none());
    let merged = Merged { proof, others };
    if line_start.is_empty() {
        return serde_json::to_string(&merged).ok();
    }
    Some(serde_json::to_string_pretty(&merged).ok()?.lines().collect::<Vec<_>>().join(line_start))
}
