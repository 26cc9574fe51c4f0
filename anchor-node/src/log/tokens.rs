//! API tokens.

use std::{fmt, str::FromStr};

use jiff::Timestamp;
use peaklog_prover::{Algorithm, Hash};
use serde::Serialize;

use super::{Log, claimed};
use crate::{Error, ErrorKind, Result, random::Random};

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
}

impl Scope {
    const ALL: [Self; 4] = [Self::Write, Self::Approve, Self::Read, Self::Audit];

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
        known.ok_or_else(|| ErrorKind::Usage.error("bad_scope", "a scope is write, approve, read or audit"))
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
}

/// The source of whatever came through the log's folder, and so no token's name.
pub(crate) const LOCAL: &str = "local";

/// Whether `name` can be a token's name or a run's id.
pub(crate) fn is_name(name: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._:-".contains(c);
    name.len() <= 128 && name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(allowed)
}

pub(crate) const NAME_RULE: &str = "has 1 to 128 of A-Z a-z 0-9 . _ : - and starts with a letter or digit";

/// A token is 256 random bits, so a fast hash is enough.
fn hash(secret: &str) -> Hash {
    Algorithm::Blake3.hash(&[secret.as_bytes()])
}

fn no_token(name: &str) -> Error {
    ErrorKind::NotFound
        .error("no_token", format!("there is no token named {name:?}"))
        .hint("peaklog token list")
}

impl Log {
    /// Makes a token. This is the only time that its secret can be seen.
    pub async fn create_token(&self, name: &str, scopes: &[Scope]) -> Result<String> {
        self.add_token(name, scopes, None).await
    }

    /// Makes a token that may do in every run what `old` may. `old` works until it is revoked, and may be
    /// revoked already.
    pub async fn create_token_replacing(&self, name: &str, scopes: &[Scope], old: &str) -> Result<String> {
        let old_name = old.to_owned();
        let old = self.store.read(move |db| db.token(&old_name)).await?.ok_or_else(|| no_token(old))?;
        self.add_token(name, scopes, Some(old.name)).await
    }

    async fn add_token(&self, name: &str, scopes: &[Scope], replaces: Option<String>) -> Result<String> {
        if !is_name(name) || name.eq_ignore_ascii_case(LOCAL) {
            return Err(ErrorKind::Usage
                .error("bad_name", format!("a token's name {NAME_RULE}, and is not {LOCAL:?}")));
        }
        if scopes.is_empty() {
            return Err(
                ErrorKind::Usage.error("bad_scope", "a token needs a scope: write, approve, read or audit")
            );
        }
        let secret = Random::new()?.bytes::<32>().to_string().replacen("0x", "peaklog_", 1);
        let token = Token {
            name: name.into(),
            scopes: scopes.into(),
            created: claimed(Timestamp::now()),
            revoked: None,
            replaces,
        };
        let hash = hash(&secret);
        if self.store.write(move |db| db.add_token(&token, &hash)).await? {
            return Ok(secret);
        }
        let error =
            ErrorKind::Conflict.error("name_taken", format!("a token named {name} exists or once did"));
        Err(error.hint("choose another name: events carry it as their source, so it is never used twice"))
    }

    /// Every token, by name.
    pub async fn tokens(&self) -> Result<Vec<Token>> {
        self.store.read(|db| db.tokens()).await
    }

    /// Revokes a token. A running node refuses it from the next request on.
    pub async fn revoke_token(&self, name: &str) -> Result<()> {
        let (owned, now) = (name.to_owned(), claimed(Timestamp::now()));
        if self.store.write(move |db| db.revoke_token(&owned, &now)).await? {
            return Ok(());
        }
        Err(no_token(name))
    }

    pub(crate) fn live_token(&self, secret: &str) -> Result<Option<Token>> {
        self.store.read_now(|db| db.live_token(&hash(secret)))
    }
}
