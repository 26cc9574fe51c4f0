//! The log's entries.

use std::{collections::HashMap, ops::Range};

use jiff::Timestamp;
use peaklog_prover::{
    Capsule, Entry, Envelope, Hash, Hex, KeyHistory, Keys, Kind, MemberHead, PublicKey, Signed, Stamp,
};
use rusqlite::{
    params,
    types::{Null, ToSqlOutput},
};

use super::{digests, heads};
use crate::{
    Error, Result,
    store::{
        Db, Row, TreeId,
        bulk_insert::{BulkInsert, blob},
        cache::Number,
        hash,
    },
};

/// What an entry's commitment was computed from.
#[derive(Clone, Debug)]
pub(crate) enum Record {
    Stamp(Stamp),
    /// A stamp without its digest and salt: they were forgotten, or this is a mirror.
    Forgotten,
    Envelope(Envelope),
    /// In a hub: a member's head, with the consistency proof from its head before.
    Head(MemberHead, Vec<Hash>),
}

/// An entry that is hashed and ready to append.
pub(crate) struct NewEntry {
    entry: Entry,
    leaf: Hash,
    record: Record,
}

impl NewEntry {
    pub fn new(entry: Entry, record: Record) -> Self {
        Self { entry, leaf: entry.leaf(), record }
    }

    pub fn stamps(stamps: &[Stamp]) -> Vec<Self> {
        let entries = Entry::stamps(stamps).into_iter().zip(stamps);
        entries.map(|(entry, stamp)| Self::new(entry, Record::Stamp(*stamp))).collect()
    }

    pub fn statement(envelope: &Envelope) -> Self {
        Self::new(Entry::statement(envelope.hash_of()), Record::Envelope(envelope.clone()))
    }

    pub fn head(head: MemberHead, consistency: Vec<Hash>) -> Self {
        Self::new(Entry::head(&head), Record::Head(head, consistency))
    }

    pub fn capsule(capsule: &Signed<Capsule>) -> Self {
        Self::new(Entry::capsule(capsule), Record::Envelope(capsule.envelope().clone()))
    }
}

fn envelope(text: &str) -> Result<Envelope> {
    Envelope::parse(text).map_err(|fault| Error::damaged(format_args!("an envelope cannot be read: {fault}")))
}

/// `head_at` gives the head that is the entry at a position.
fn entry(
    row: &Row,
    mut head_at: impl FnMut(u64) -> Result<(MemberHead, Vec<Hash>)>,
) -> Result<(Entry, Record)> {
    let kind = Kind::from_byte(row.get(0)?).ok_or_else(|| Error::damaged("an entry is of no known kind"))?;
    let record = match (kind, row.get(2)?, row.get(3)?, row.get(5)?) {
        (Kind::Stamp(kind), Some(digest), _, Some(nonce)) => {
            Record::Stamp(Stamp::bound(kind, Hex(digest), hash(row, 6)?, Hex(nonce)))
        }
        // Release 0.1.0 drew the salt at random.
        (Kind::Stamp(kind), Some(digest), Some(salt), None) => {
            Record::Stamp(Stamp::new(kind, Hex(digest), Hex(salt)))
        }
        (Kind::Stamp(_), ..) => Record::Forgotten,
        (Kind::Head, ..) => {
            let (head, consistency) = head_at(row.get("position")?)?;
            Record::Head(head, consistency)
        }
        _ => Record::Envelope(envelope(&row.get::<_, String>(4)?)?),
    };
    Ok((Entry { kind, commitment: hash(row, 1)? }, record))
}

impl Db {
    /// The number of entries.
    pub fn size(&self) -> Result<u64> {
        let sql = "SELECT position + 1 FROM entries ORDER BY position DESC LIMIT 1";
        Ok(self.cached_number(Number::Size, sql)?.unwrap_or(0))
    }

    /// Appends entries, and returns the position of the first.
    pub fn append(&self, entries: &[NewEntry]) -> Result<u64> {
        self.expect_recording()?;
        if entries.iter().any(|new| !matches!(new.entry.kind, Kind::Statement | Kind::Head)) {
            self.expect_no_hub()?;
        }
        let first = self.size()?;
        self.expect_mirror_covers(first + entries.len() as u64)?;
        let mut rows = BulkInsert::new(self, "entries");
        let mut keys = Vec::new();
        for (position, NewEntry { entry, record, .. }) in (first..).zip(entries) {
            let [mut digest, mut salt, mut envelope, mut nonce] = [Null; 4].map(ToSqlOutput::from);
            match record {
                Record::Stamp(stamp) => {
                    keys.push(digests::key(position, &stamp.digest));
                    digest = blob(&stamp.digest);
                    match &stamp.nonce {
                        Some(bound_by) => nonce = blob(bound_by),
                        None => salt = blob(&stamp.salt),
                    }
                }
                Record::Head(head, consistency) => self.add_head(position, head, consistency)?,
                Record::Forgotten => {}
                Record::Envelope(signed) => envelope = signed.canonical().into(),
            }
            let commitment = blob(&entry.commitment);
            rows.push([
                (position as i64).into(),
                entry.kind.byte().into(),
                commitment,
                digest,
                salt,
                envelope,
                nonce,
            ])?;
        }
        rows.finish()?;
        self.remember_number(Number::Size, first + entries.len() as u64);
        self.index_digests(keys)?;
        let leaves: Vec<Hash> = entries.iter().map(|entry| entry.leaf).collect();
        self.extend_level(TreeId::LOG, 0, first, &leaves)?;
        // One row stands for all entries that are appended in the same second.
        let now = self.now().as_second().unsigned_abs();
        let last_second = "SELECT second FROM appended ORDER BY position DESC LIMIT 1";
        if !entries.is_empty() && self.cached_number(Number::LastSecond, last_second)? != Some(now) {
            self.insert("INSERT INTO appended VALUES (?, ?)", params![first, now])?;
            self.remember_number(Number::LastSecond, now);
        }
        Ok(first)
    }

    /// When the entry at `position` was appended, to the second.
    pub fn appended_at(&self, position: u64) -> Result<Option<Timestamp>> {
        let sql = "SELECT second FROM appended WHERE position <= ? ORDER BY position DESC LIMIT 1";
        let second = self.first(sql, [position], |row| Ok(row.get(0)?))?;
        second.map(Timestamp::from_second).transpose().map_err(Error::damaged)
    }

    /// The entries at `positions`, all of which must exist.
    pub fn entries(&self, positions: Range<u64>) -> Result<Vec<(Entry, Record)>> {
        let sql = "SELECT kind, commitment, digest, salt, envelope, nonce,
                          (SELECT commitment FROM entries WHERE position = 0) AS origin, position
                   FROM entries WHERE position >= ? AND position < ? ORDER BY position";
        let mut heads = HashMap::new();
        let mut head_at = |position: u64| {
            if !heads.contains_key(&position) {
                heads = self.head_entries(position..positions.end)?;
            }
            heads.remove(&position).ok_or_else(|| heads::unreadable(position))
        };
        let entries = self.all(sql, [positions.start, positions.end], |row| entry(row, &mut head_at))?;
        if entries.len() as u64 != positions.end - positions.start {
            return Err(Error::damaged(format_args!("an entry from {} on is missing", positions.start)));
        }
        Ok(entries)
    }

    /// The entry at `position`, which must exist.
    pub fn entry(&self, position: u64) -> Result<(Entry, Record)> {
        Ok(self.entries(position..position + 1)?.remove(0))
    }

    /// The log's identity, which is the commitment of its first entry.
    pub fn origin(&self) -> Result<Hash> {
        let (genesis, _) = self.entry(0)?;
        Ok(genesis.commitment)
    }

    /// The genesis and every change of keys.
    pub fn key_history(&self) -> Result<KeyHistory> {
        // 16 is the kind of a statement.
        let sql = "SELECT envelope FROM entries WHERE kind = 16 ORDER BY position";
        let envelopes = self.all(sql, [], |row| envelope(&row.get::<_, String>(0)?))?;
        KeyHistory::open(envelopes).map_err(Error::damaged)
    }

    /// The log's origin, and the keys that must sign now. It reads only the first statement and the last.
    pub fn keys_in_force(&self) -> Result<(Hash, Vec<PublicKey>)> {
        let sql = "SELECT envelope FROM entries WHERE position IN (
                       (SELECT min(position) FROM entries WHERE kind = 16),
                       (SELECT max(position) FROM entries WHERE kind = 16))
                   ORDER BY position";
        let mut envelopes = self.all(sql, [], |row| envelope(&row.get::<_, String>(0)?))?.into_iter();
        let start = KeyHistory::open(envelopes.next()).map_err(Error::damaged)?;
        let signing = match envelopes.next() {
            Some(last) => Signed::<Keys>::open(last).map_err(Error::damaged)?.signing.clone(),
            None => start.genesis().signing.clone(),
        };
        Ok((start.origin(), signing))
    }
}
