//! What a forgetting of several commits is to destroy. It is in the store from the first commit to the last, so
//! that the next forgetting can finish one that was cut short. It names no digest and no party.

use std::{collections::BTreeSet, ops::Range};

use peaklog_prover::Algorithm;
use serde::{Deserialize, Serialize};

use crate::store::TreeId;

#[derive(Serialize, Deserialize)]
pub(super) struct Remains {
    /// Runs, with the events that lose their salts.
    pub runs: Vec<(TreeId, Vec<Range<u64>>)>,
    /// The position of each stamp.
    pub stamps: BTreeSet<u64>,
}

fn checksum(json: &str) -> String {
    Algorithm::Blake3.hash(&[json.as_bytes()]).to_string()
}

impl Remains {
    /// The text that is stored. Its checksum keeps a damaged one from naming other records.
    pub fn to_text(&self) -> String {
        let json = serde_json::json!(self).to_string();
        format!("{} {json}", checksum(&json))
    }

    pub fn from_text(text: &str) -> Option<Self> {
        let (_, json) = text.split_once(' ').filter(|(sum, json)| *sum == checksum(json))?;
        serde_json::from_str(json).ok()
    }
}

/// The same numbers as in `ranges`, in ranges that are in order and do not overlap.
pub(super) fn merged(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}
