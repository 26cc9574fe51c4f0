//! Listing stamps, and finding them by digest and by time. The log knows no file's name.

use std::ops::{Range, RangeInclusive};

use jiff::Timestamp;
use peaklog_prover::{Hash, StampKind};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Log, claimed};
use crate::{
    Result,
    error::bad_request,
    store::{Db, StampRow},
};

/// The most stamps in one reply.
const MAX_LISTED: usize = 200;
/// How many entries are read in one transaction, and for one request.
const ENTRIES_AT_ONCE: u64 = 10_000;
const MAX_ENTRIES: u64 = 1_000_000;
const DIGEST_DIGITS: usize = 64;

/// Which stamps to find. One whose digest was forgotten is never found.
#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StampSearch {
    /// Only stamps whose digest starts with these hex digits. Of a whole digest, only the earliest stamp.
    digest: Option<String>,
    /// Only stamps made at this time or later, in RFC 3339, by the log's own clock and to the second.
    #[param(value_type = Option<String>)]
    from: Option<Timestamp>,
    /// Only stamps made before this time.
    #[param(value_type = Option<String>)]
    to: Option<Timestamp>,
    /// Only stamps before this position in the log.
    before: Option<u64>,
    /// The most stamps to list, up to the default of 200.
    limit: Option<usize>,
}

/// The stamps that match.
#[derive(Serialize, ToSchema)]
pub(crate) struct FoundStamps {
    /// The newest first.
    stamps: Vec<FoundStamp>,
    /// How many match, listed or not.
    total: u64,
    /// One request looks at a million entries. If it stopped there, this is the `before` with which to count on.
    stopped_at: Option<u64>,
}

#[derive(Serialize, ToSchema)]
struct FoundStamp {
    /// Its position in the log, by which its receipt is fetched.
    index: u64,
    /// `blake3`, `sha256`, `keccak256` or `json`.
    #[schema(value_type = String)]
    kind: StampKind,
    #[schema(value_type = String)]
    digest: Hash,
    /// When it was made: a claim.
    stamped: Option<String>,
    /// Its earliest final anchor on each chain and through each hub, as the log stored it.
    anchors: Vec<AnchorTime>,
}

#[derive(Clone, Serialize, ToSchema)]
struct AnchorTime {
    chain_id: u64,
    /// In Unix seconds.
    time: u64,
}

/// The digests that start with `typed`.
fn digests_starting(typed: &str) -> Result<RangeInclusive<Hash>> {
    let typed = typed.trim().to_ascii_lowercase();
    let start = typed.strip_prefix("0x").unwrap_or(&typed);
    let filled_with = |digit: &str| {
        let whole = format!("{start}{}", digit.repeat(DIGEST_DIGITS.saturating_sub(start.len())));
        whole.parse().map_err(|_| bad_request("a digest is at most 64 of the digits 0-9 and a-f"))
    };
    Ok(filled_with("0")?..=filled_with("f")?)
}

/// The positions outside of which no stamp can match.
fn positions_to_search(
    db: &Db,
    digests: &RangeInclusive<Hash>,
    seconds: Option<Range<i64>>,
) -> Result<Range<u64>> {
    if digests.start() == digests.end() {
        return Ok(db.find_stamp(digests.start(), None)?.map_or(0..0, |position| position..position + 1));
    }
    match seconds {
        Some(seconds) => db.positions_appended(seconds),
        None => Ok(0..db.size()?),
    }
}

/// Adds their anchors to `rows`, which have the latest first. Neighbours mostly share theirs, and one look-up.
fn with_anchors(db: &Db, rows: Vec<StampRow>) -> Result<Vec<FoundStamp>> {
    let mut stamps = Vec::new();
    let mut anchors = Vec::new();
    let mut shared_until = 0;
    for StampRow { position, kind, digest, appended } in rows.into_iter().rev() {
        if position >= shared_until {
            let (direct, direct_until) = db.anchors_covering(position)?;
            let vias = db.vias_covering(position)?;
            shared_until = vias.iter().map(|via| via.size).fold(direct_until, u64::min);
            anchors = direct
                .iter()
                .chain(vias.iter().map(|via| &via.anchor.anchor))
                .map(|anchor| AnchorTime { chain_id: anchor.chain_id, time: anchor.time })
                .collect();
        }
        let stamped = appended.map(claimed);
        stamps.push(FoundStamp { index: position, kind, digest, stamped, anchors: anchors.clone() });
    }
    stamps.reverse();
    Ok(stamps)
}

impl Log {
    pub(crate) async fn search_stamps(&self, search: StampSearch) -> Result<FoundStamps> {
        let StampSearch { digest, from, to, before, limit } = search;
        let limit = limit.unwrap_or(MAX_LISTED).min(MAX_LISTED);
        let digests = digests_starting(digest.as_deref().unwrap_or_default())?;
        let seconds = (from.is_some() || to.is_some())
            .then(|| from.map_or(i64::MIN, Timestamp::as_second)..to.map_or(i64::MAX, Timestamp::as_second));
        let is_in_time = |row: &StampRow| match &seconds {
            Some(seconds) => row.appended.is_some_and(|time| seconds.contains(&time.as_second())),
            None => true,
        };
        let narrow = {
            let digests = digests.clone();
            let seconds = seconds.clone();
            move |db: &Db| positions_to_search(db, &digests, seconds)
        };
        let positions = self.store.read(narrow).await?;

        let mut end = positions.end.min(before.unwrap_or(u64::MAX));
        let stop = positions.start.max(end.saturating_sub(MAX_ENTRIES));
        let mut listed = Vec::new();
        let mut total = 0;
        while end > stop {
            let start = stop.max(end.saturating_sub(ENTRIES_AT_ONCE));
            let digests = digests.clone();
            let mut rows = self.store.read(move |db| db.stamps_among(start..end, &digests)).await?;
            rows.retain(is_in_time);
            total += rows.len() as u64;
            rows.truncate(limit - listed.len());
            listed.extend(rows);
            end = start;
        }
        let stamps = self.store.read(move |db| with_anchors(db, listed)).await?;
        Ok(FoundStamps { stamps, total, stopped_at: (stop > positions.start).then_some(stop) })
    }
}
