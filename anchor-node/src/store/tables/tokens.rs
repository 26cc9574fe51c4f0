//! API tokens, stored as hashes.

use std::{fmt, str::FromStr};

use peaklog_prover::{Hash, Hex};
use rusqlite::params;
use serde::Serialize;

use crate::{
    Error, ErrorKind, Result,
    config::Quota,
    store::{Db, Row},
};

/// What a token may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scope {
    /// Stamp, and record in its own runs. It reads no record.
    Write = 1,
    /// Read runs, receipts and salts, and all that `audit` can.
    Read = 2,
    /// Read the log file: no event, and no stamped digest.
    Audit = 4,
    /// Record approvals, gate decisions and leases in any run, and nothing else.
    Approve = 8,
    /// At a hub: send the heads of one log, fetch their anchors, and nothing else.
    Member = 16,
}

impl Scope {
    const ALL: [Self; 5] = [Self::Write, Self::Approve, Self::Read, Self::Audit, Self::Member];

    /// Scopes as they are stored: one bit for each.
    pub(crate) fn pack(scopes: &[Self]) -> u8 {
        scopes.iter().fold(0, |bits, scope| bits | *scope as u8)
    }

    pub(crate) fn unpack(bits: u8) -> Vec<Self> {
        Self::ALL.into_iter().filter(|scope| bits & *scope as u8 != 0).collect()
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Scope {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = Self::ALL.into_iter().find(|scope| scope.to_string() == name);
        known.ok_or_else(|| {
            ErrorKind::Usage.error("bad_scope", "a scope is write, approve, read, audit or member")
        })
    }
}

/// All that is known of a token but its hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Token {
    /// The `source` of the events that it sends.
    pub name: String,
    /// What it may do.
    pub scopes: Vec<Scope>,
    /// When it was made.
    pub created: String,
    /// When it was revoked.
    pub revoked: Option<String>,
    /// The token whose runs it inherits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    /// With the scope `member`: the log whose heads it may send.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Hash>,
    /// What it may ask of a node.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Quota::is_unlimited")]
    pub quota: Quota,
}

/// The columns that [`token_of`] reads.
pub(in crate::store) const TOKEN_COLUMNS: &str = "name, scopes, created, revoked, replaces, origin, quota";

pub(in crate::store) fn token_of(row: &Row) -> Result<Token> {
    Ok(Token {
        name: row.get(0)?,
        scopes: Scope::unpack(row.get(1)?),
        created: row.get(2)?,
        revoked: row.get(3)?,
        replaces: row.get(4)?,
        origin: row.get::<_, Option<_>>(5)?.map(Hex),
        quota: quota_in(row, 6)?,
    })
}

/// Reads a column that [`stored_quota`] filled.
pub(super) fn quota_in(row: &Row, column: usize) -> Result<Quota> {
    match row.get::<_, Option<String>>(column)? {
        Some(text) => serde_json::from_str(&text).map_err(|_| Error::damaged("a quota cannot be read")),
        None => Ok(Quota::default()),
    }
}

pub(super) fn stored_quota(quota: &Quota) -> Option<String> {
    (!quota.is_unlimited()).then(|| serde_json::json!(quota).to_string())
}

impl Db {
    /// Returns false if the name is taken.
    pub fn add_token(&self, token: &Token, hash: &Hash) -> Result<bool> {
        let sql =
            "INSERT INTO tokens (name, hash, scopes, created, replaces, origin, quota) VALUES (?, ?, ?, ?, ?, ?, ?)
                   ON CONFLICT (name) DO NOTHING";
        let scopes = Scope::pack(&token.scopes);
        let origin = token.origin.map(|origin| origin.0);
        let quota = stored_quota(&token.quota);
        let values = params![token.name, hash.0, scopes, token.created, token.replaces, origin, quota];
        Ok(self.execute(sql, values)? == 1)
    }

    /// Returns false if there is no such token.
    pub fn revoke_token(&self, name: &str, time: &str) -> Result<bool> {
        let sql = "UPDATE tokens SET revoked = coalesce(revoked, ?) WHERE name = ?";
        Ok(self.execute(sql, [time, name])? == 1)
    }

    pub fn set_token_quota(&self, name: &str, quota: &Quota) -> Result<()> {
        self.execute("UPDATE tokens SET quota = ? WHERE name = ?", params![stored_quota(quota), name])?;
        Ok(())
    }

    /// Every token, by name.
    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.all(&format!("SELECT {TOKEN_COLUMNS} FROM tokens ORDER BY name"), [], token_of)
    }

    /// The token of this name, revoked or not.
    pub fn token(&self, name: &str) -> Result<Option<Token>> {
        self.first(&format!("SELECT {TOKEN_COLUMNS} FROM tokens WHERE name = ?"), [name], token_of)
    }

    /// The token that `name` replaces, the one that that replaces, and so on.
    pub fn replaced_tokens(&self, name: &str) -> Result<Vec<String>> {
        let sql = "WITH RECURSIVE replaced (name) AS (
                       SELECT replaces FROM tokens WHERE name = ?
                       UNION SELECT replaces FROM tokens JOIN replaced USING (name))
                   SELECT name FROM replaced WHERE name IS NOT NULL";
        self.all(sql, [name], |row| Ok(row.get(0)?))
    }

    /// The hashes of the secrets of all tokens that are not revoked.
    pub fn live_token_hashes(&self) -> Result<Vec<Hash>> {
        self.all("SELECT hash FROM tokens WHERE revoked IS NULL", [], |row| Ok(Hex(row.get(0)?)))
    }

    /// How many logs have a member's token that is not revoked.
    pub fn live_members(&self) -> Result<u64> {
        self.number("SELECT count(DISTINCT origin) FROM tokens WHERE revoked IS NULL", [])
    }

    /// The token whose secret has this hash, unless it is revoked.
    pub fn live_token(&self, hash: &Hash) -> Result<Option<Token>> {
        let sql = format!("SELECT {TOKEN_COLUMNS} FROM tokens WHERE hash = ? AND revoked IS NULL");
        self.cached(|cache| &mut cache.tokens, hash, || self.first(&sql, [hash.0], token_of))
    }
}
