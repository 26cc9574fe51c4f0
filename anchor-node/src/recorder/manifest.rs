//! What a run has read. Each read is brought into one spelling, so that a repeated read is recognised.

use peaklog_prover::{Algorithm, Hex, HexBytes, Json, json::MAX_COUNT};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{RecordError, event_index::commit_key, limits::MAX_READ_BYTES, url::without_secrets};
use crate::{
    Result,
    store::runs::{NewRead, Read, RepositoryId},
};

/// Reads, and which ways of reading they are complete for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Reads {
    /// How reads are observed. A caller who sends reads and says nothing means `explicit`.
    pub coverage: Vec<String>,
    /// The reads.
    pub reads: Vec<Read>,
}

/// Sorts `ranges`, and joins those that overlap or touch.
fn merge_ranges(mut ranges: Vec<[u64; 2]>) -> Vec<[u64; 2]> {
    ranges.sort_unstable();
    let mut merged: Vec<[u64; 2]> = Vec::new();
    for [start, end] in ranges {
        match merged.last_mut() {
            Some([_, last_end]) if start <= *last_end => *last_end = end.max(*last_end),
            _ => merged.push([start, end]),
        }
    }
    merged
}

/// A path as it is looked up.
pub(super) fn path_key(path: &str) -> &str {
    path.trim_start_matches("./")
}

/// The algorithm, if it is named, and the bare hex of a digest as people type it, both in lower case.
pub(super) fn split_digest(typed: &str) -> Option<(Option<String>, String)> {
    let (algorithm, hex) =
        typed.trim().rsplit_once(':').map_or((None, typed), |(algorithm, hex)| (Some(algorithm), hex));
    let bytes = hex.parse::<HexBytes>().ok().filter(|bytes| !bytes.0.is_empty())?;
    Some((algorithm.map(str::to_lowercase), bytes.to_string().split_off(2)))
}

impl Read {
    /// A read of all of `path`.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// Checks the read, and brings it into its one spelling.
    pub(crate) fn prepare(mut self) -> Result<NewRead> {
        if self.path.is_empty() {
            return Err(RecordError::NoPath.into());
        }
        if self.ranges.iter().any(|&[start, end]| start > end || end > MAX_COUNT) {
            return Err(RecordError::BadRange.into());
        }
        self.ranges = merge_ranges(self.ranges);
        if let Some(remote) = self.repository.as_mut().and_then(|repository| repository.remote.as_mut()) {
            *remote = without_secrets(remote).into_owned();
        }
        match self.digest.as_deref().map(split_digest) {
            None => {}
            Some(Some((Some(algorithm), hex))) if !algorithm.is_empty() => {
                self.digest = Some(format!("{algorithm}:{hex}"));
            }
            Some(_) => return Err(RecordError::BadReadDigest.into()),
        }
        let row = self.into_row()?;
        if row.text.len() > MAX_READ_BYTES {
            return Err(RecordError::ReadTooLarge.into());
        }
        Ok(row)
    }

    /// The read as it is spelled, with its keys in the indexes.
    pub(super) fn into_row(self) -> Result<NewRead> {
        let text = Json::of(&self)?.canonical();
        let digest = self.digest.as_deref().and_then(split_digest).map(|(_, hex)| hex);
        // The fingerprint is the first half of the digest.
        let fingerprint = Hex(Algorithm::Blake3.hash(&[text.as_bytes()]).0.as_chunks().0[0]);
        let path = path_key(&self.path).into();
        let commit = self.commit.as_deref().map(commit_key);
        Ok(NewRead { fingerprint, text, path, commit, digest })
    }

    /// The reads or writes in a field of an event's body. What has no path is passed over.
    pub(crate) fn listed_in(body: &Json, field: &str) -> Vec<Self> {
        let range = |range: &Json| match range.as_array()? {
            [start, end] => Some([start.as_count()?, end.as_count()?]),
            _ => None,
        };
        let read = |json: &Json| {
            let ranges =
                json.get("ranges").and_then(Json::as_array).unwrap_or_default().iter().filter_map(range);
            let commit = json.text("commit").map(Into::into);
            let digest = json.text("digest").map(Into::into);
            Some(Self {
                path: json.text("path").or(json.as_str())?.into(),
                commit,
                ranges: ranges.collect(),
                digest,
                repository: RepositoryId::named_in(json),
                source: json.text("source").filter(|_| field == "reads").map(Into::into),
            })
        };
        body.get(field).and_then(Json::as_array).unwrap_or_default().iter().filter_map(read).collect()
    }
}

impl RepositoryId {
    /// The `repository` of a read, a write or an event's subject.
    pub(crate) fn named_in(json: &Json) -> Option<Self> {
        let named = json.get("repository").filter(|named| named.as_object().is_some())?;
        Some(Self { root: named.text("root").map(Into::into), remote: named.text("remote").map(Into::into) })
    }

    /// Whether two repositories are known to be different ones. They are not if the record cannot tell, as for
    /// what release 0.1.0 stored: to leave out a run wrongly is worse than to list one too many.
    pub(crate) fn are_apart(one: Option<&Self>, other: Option<&Self>) -> bool {
        let Some((one, other)) = one.zip(other) else { return false };
        let is_same = |one: &Option<String>, other: &Option<String>| {
            Some(one.as_ref()?.eq_ignore_ascii_case(other.as_ref()?))
        };
        let comparisons = [is_same(&one.root, &other.root), is_same(&one.remote, &other.remote)];
        comparisons.contains(&Some(false)) && !comparisons.contains(&Some(true))
    }
}

impl std::fmt::Display for RepositoryId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.remote, &self.root) {
            (Some(remote), _) => f.write_str(remote),
            (None, Some(root)) => write!(f, "the repository whose first commit is {root:.12}"),
            (None, None) => f.write_str("an unnamed repository"),
        }
    }
}
