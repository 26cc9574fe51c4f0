//! Reads, in the one spelling by which repeats are recognised.

use peaklog_prover::{Algorithm, Hex, HexBytes, Json, json::MAX_COUNT};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::marks::commit_key;
use crate::{Error, ErrorKind, Result};

/// The most bytes in one read, and in all of a run's coverage: each must leave room in an event.
const MAX_READ_BYTES: usize = 64 << 10;
pub(super) const MAX_COVERAGE_BYTES: usize = 4 << 10;

/// Something that a run read. All of it stays readable for good.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Read {
    /// A path or a URL.
    pub path: String,
    /// The commit at which it was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The bytes that were read, each range half-open, if not all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ranges: Vec<[u64; 2]>,
    /// `ALGORITHM:hex` of the whole, unsalted so that it can be searched for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The token that reported the read, or `local`. The recorder sets it, whatever a caller sends. It is
    /// absent from a write, and from a read that release 0.1.0 stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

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

/// A read that is ready to store.
pub(crate) struct NewRead {
    pub fingerprint: Hex<16>,
    /// Its canonical JSON.
    pub text: String,
    /// Its keys in the indexes.
    pub path: String,
    pub commit: Option<String>,
    pub digest: Option<String>,
}

fn bad_read(why: impl Into<String>) -> Error {
    ErrorKind::Usage.error("bad_read", why)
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

    pub(crate) fn prepare(mut self) -> Result<NewRead> {
        if self.path.is_empty() {
            return Err(bad_read("a read needs a path"));
        }
        if self.ranges.iter().any(|&[start, end]| start > end || end > MAX_COUNT) {
            return Err(bad_read("a range is [start, end], in bytes, with start at most end"));
        }
        self.ranges.sort_unstable();
        self.ranges.dedup_by(|[start, end], [_, reach]| {
            let touches = *start <= *reach;
            *reach = if touches { *end.max(reach) } else { *reach };
            touches
        });
        let digest = match self.digest.as_deref().map(split_digest) {
            None => None,
            Some(Some((Some(algorithm), hex))) if !algorithm.is_empty() => {
                self.digest = Some(format!("{algorithm}:{hex}"));
                Some(hex)
            }
            Some(_) => return Err(bad_read("a read's digest is ALGORITHM:hex, such as blake3:af13...")),
        };
        let text = Json::of(&self)?.canonical();
        if text.len() > MAX_READ_BYTES {
            return Err(ErrorKind::TooLarge
                .error("too_large", format!("a read takes at most {} KiB", MAX_READ_BYTES >> 10)));
        }
        let fingerprint = Hex(Algorithm::Blake3.hash(&[text.as_bytes()]).0.as_chunks().0[0]);
        let (path, commit) = (path_key(&self.path).into(), self.commit.as_deref().map(commit_key));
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
            let (commit, digest) = (json.text("commit").map(Into::into), json.text("digest").map(Into::into));
            Some(Self {
                path: json.text("path").or(json.as_str())?.into(),
                commit,
                ranges: ranges.collect(),
                digest,
                source: json.text("source").filter(|_| field == "reads").map(Into::into),
            })
        };
        body.get(field).and_then(Json::as_array).unwrap_or_default().iter().filter_map(read).collect()
    }
}
