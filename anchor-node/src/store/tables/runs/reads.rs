//! What runs have read.

use jiff::Timestamp;
use peaklog_prover::Hex;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Error, Result,
    store::{Db, TreeId},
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
    /// Notes a read by a run that has `after` events. Returns whether it is new to the run.
    pub fn add_read(&self, run: TreeId, read: &NewRead, after: u64, now: Timestamp) -> Result<bool> {
        let NewRead { fingerprint, text, path, commit, digest } = read;
        let now = now.as_microsecond();
        let sql = "UPDATE reads SET last = ?, last_moment = (SELECT max(id) FROM events)
                   WHERE run = ? AND fingerprint = ?";
        if self.execute(sql, params![now, run.0, fingerprint.0])? > 0 {
            return Ok(false);
        }
        let sql = "INSERT INTO reads VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8, 0,
                   (SELECT max(id) FROM events), (SELECT max(id) FROM events))";
        self.execute(sql, params![run.0, fingerprint.0, text, path, commit, digest, after, now])?;
        Ok(true)
    }

    /// Marks as listed, and returns the JSON of, the run's earliest unlisted reads that fit in `bytes`.
    pub fn take_unlisted_reads(&self, run: TreeId, mut bytes: usize) -> Result<Vec<String>> {
        let mut reads = Vec::new();
        let mut last = 0i64;
        let sql = "SELECT rowid, read FROM reads INDEXED BY reads_unlisted WHERE run = ? AND listed = 0 ORDER BY rowid";
        for row in self.0.prepare_cached(sql)?.query_map([run.0], |row| Ok((row.get(0)?, row.get(1)?)))? {
            let (id, read): (_, String) = row?;
            let Some(left) = bytes.checked_sub(read.len() + 1) else { break };
            bytes = left;
            last = id;
            reads.push(read);
        }
        let sql = "UPDATE reads INDEXED BY reads_unlisted SET listed = 1 WHERE run = ? AND listed = 0 AND rowid <= ?";
        self.execute(sql, [run.0, last])?;
        Ok(reads)
    }

    /// Every run's reads under `key`, oldest first.
    pub fn reads_of(&self, key: ReadKey) -> Result<Vec<StoredRead>> {
        let (index, value) = match key {
            ReadKey::Path(path) => ("reads_by_path WHERE path", path),
            ReadKey::Commit(commit) => ("reads_by_commit WHERE commit_name", commit),
            ReadKey::Digest(hex) => ("reads_by_digest WHERE digest", hex),
        };
        self.all(&format!("SELECT {COLUMNS} FROM reads INDEXED BY {index} = ?"), [value], stored)
    }

    /// One run's reads, oldest first.
    pub fn reads_in(&self, run: TreeId) -> Result<Vec<StoredRead>> {
        self.all(&format!("SELECT {COLUMNS} FROM reads WHERE run = ? ORDER BY rowid"), [run.0], stored)
    }

    /// The distinct stored paths that may be URLs of this scheme and host, both given in lower case. A host
    /// that is not ASCII has several spellings, so every such path is included.
    pub fn read_urls(&self, scheme: &str, host: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT path FROM reads INDEXED BY reads_by_path
                   WHERE path >= ?1 AND path < ?1 || char(0x10ffff)
                   AND (instr(lower(path), ?2) > 0 OR path GLOB '*[^ -~]*')";
        let capitalised = scheme[..1].to_uppercase() + &scheme[1..];
        let mut paths = Vec::new();
        for spelling in [scheme, &capitalised, &scheme.to_uppercase()] {
            paths.extend(self.all(sql, [&format!("{spelling}:"), host], |row| Ok(row.get::<_, String>(0)?))?);
        }
        Ok(paths)
    }
}
