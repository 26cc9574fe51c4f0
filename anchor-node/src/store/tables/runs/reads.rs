//! What runs have read.

use std::ops::ControlFlow;

use jiff::Timestamp;
use peaklog_prover::Hex;
use rusqlite::{ToSql, params};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::events::LAST_EVENT;
use crate::{
    Error, Result,
    store::{
        Db, Row, TreeId,
        cache::Number,
        tables::checksums::{checksum, number},
    },
};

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
    /// The repository within which `path` names the file, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<RepositoryId>,
    /// The token that reported the read, or `local`. The recorder sets it, whatever a caller sends. It is
    /// absent from a write, and from a read that release 0.1.0 stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// What tells one git repository from another. Its clones and forks share at least one of the two fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RepositoryId {
    /// The name of its first commit. A shallow clone does not know that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<String>,
    /// The host and path of its remote, in lower case, such as `example.com/team/app`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<String>,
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

/// What reads can be looked up by.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ReadKey<'a> {
    Path(&'a str),
    Commit(&'a str),
    /// The hex of a digest, without its algorithm.
    Digest(&'a str),
}

/// A distinct read of a run.
#[derive(Clone, Debug)]
pub(crate) struct StoredRead {
    pub run: TreeId,
    pub read: Read,
    /// How many events the run had at the first such read.
    pub after: u64,
    /// The id of the newest event in any run at the first such read, if that is known.
    pub first_moment: Option<u64>,
    /// The same at the latest such read.
    pub last_moment: Option<u64>,
    /// Whether a manifest has it.
    pub listed: bool,
}

const COLUMNS: &str = "run, read, after, first_moment, last_moment, listed";

fn stored(row: &Row) -> Result<StoredRead> {
    Ok(StoredRead {
        run: TreeId(row.get(0)?),
        read: serde_json::from_str(&row.get::<_, String>(1)?).map_err(Error::damaged)?,
        after: row.get(2)?,
        first_moment: row.get(3)?,
        last_moment: row.get(4)?,
        listed: row.get(5)?,
    })
}

impl Db {
    /// Notes reads by a run that has `after` events. Returns how many are new to the run.
    pub fn add_reads(&self, run: TreeId, reads: &[NewRead], after: u64, now: Timestamp) -> Result<u64> {
        let now = now.as_microsecond();
        let moment = self.cached_number(Number::LastEvent, LAST_EVENT)?;
        let signed_moment = number(moment.map(u64::cast_signed));
        let first_sum = checksum(&[number(after.cast_signed()), number(now), signed_moment]);
        let last_sum = checksum(&[number(now), signed_moment]);
        let mut rows: Vec<[&dyn ToSql; 11]> = Vec::with_capacity(reads.len());
        for NewRead { fingerprint, text, path, commit, digest } in reads {
            rows.push([
                &run.0,
                &fingerprint.0,
                text,
                path,
                commit,
                digest,
                &after,
                &now,
                &moment,
                &first_sum,
                &last_sum,
            ]);
        }
        let sql = "INSERT INTO reads VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8, 0, ?9, ?9, ?10, ?11) ON CONFLICT DO NOTHING";
        let inserted = self.execute_each(sql, &rows.iter().map(|row| row.as_slice()).collect::<Vec<_>>())?;
        for (read, _) in reads.iter().zip(&inserted).filter(|(_, inserted)| **inserted == 0) {
            let sql = "UPDATE reads SET last = ?3, last_moment = ?4, last_checksum = ?5 WHERE run = ?1 AND fingerprint = ?2";
            self.replace(sql, 2, params![run.0, read.fingerprint.0, now, moment, last_sum])?;
        }
        Ok(inserted.iter().sum::<usize>() as u64)
    }

    /// Marks as listed, and returns the JSON of, the run's earliest unlisted reads that fit in `bytes`.
    pub fn take_unlisted_reads(&self, run: TreeId, mut bytes: usize) -> Result<Vec<String>> {
        let mut reads = Vec::new();
        let mut last = 0i64;
        let sql = "SELECT rowid, read FROM reads INDEXED BY reads_unlisted WHERE run = ? AND listed = 0 ORDER BY rowid";
        self.each_until(sql, [run.0], |row| {
            let read: String = row.get(1)?;
            let Some(left) = bytes.checked_sub(read.len() + 1) else { return Ok(ControlFlow::Break(())) };
            bytes = left;
            last = row.get(0)?;
            reads.push(read);
            Ok(ControlFlow::Continue(()))
        })?;
        if reads.is_empty() {
            return Ok(reads);
        }
        let sql = "UPDATE reads INDEXED BY reads_unlisted SET listed = 1 WHERE run = ? AND listed = 0 AND rowid <= ?";
        self.execute(sql, [run.0, last])?;
        Ok(reads)
    }

    /// Every run's reads under `key`, oldest first.
    pub fn reads_of(&self, key: ReadKey) -> Result<Vec<StoredRead>> {
        let (index, column, value) = match key {
            ReadKey::Path(path) => ("reads_by_path", "path", path),
            ReadKey::Commit(commit) => ("reads_by_commit", "commit_name", commit),
            ReadKey::Digest(hex) => ("reads_by_digest", "digest", hex),
        };
        let sql = format!(
            "SELECT {COLUMNS} FROM reads INDEXED BY {index} WHERE {column} = ?1
             /*postgres AND substr({column}, 1, 512) = substr(?1, 1, 512)*/ ORDER BY rowid"
        );
        self.all(&sql, [value], stored)
    }

    /// One run's reads, oldest first.
    pub fn reads_in(&self, run: TreeId) -> Result<Vec<StoredRead>> {
        self.all(&format!("SELECT {COLUMNS} FROM reads WHERE run = ? ORDER BY rowid"), [run.0], stored)
    }

    /// The distinct stored paths that may be URLs of this scheme and host, both given in lower case. A host
    /// that is not ASCII has several spellings, so every such path is included.
    pub fn read_urls(&self, scheme: &str, host: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT path FROM reads INDEXED BY reads_by_path
                   WHERE path >= ?1 AND path < ?2 /*postgres AND substr(path, 1, 512) BETWEEN ?1 AND ?2*/ ORDER BY path";
        let capitalised = scheme[..1].to_uppercase() + &scheme[1..];
        let mut paths = Vec::new();
        for spelling in [scheme, &capitalised, &scheme.to_uppercase()] {
            self.each(sql, [format!("{spelling}:"), format!("{spelling}:{}", char::MAX)], |row| {
                let path: String = row.get(0)?;
                let is_plain = path.bytes().all(|byte| matches!(byte, b' '..=b'~'));
                if !is_plain || path.to_ascii_lowercase().contains(host) {
                    paths.push(path);
                }
                Ok(())
            })?;
        }
        Ok(paths)
    }
}
