//! API tokens.

use std::path::Path;

use peaklog_prover::{Algorithm, Hash};

use super::{Log, claimed};
use crate::{
    Error, ErrorKind, Result,
    config::Quota,
    store::{Db, Need, Scope, Store, Token},
    sys::{blocking, random::Random},
};

/// The source of whatever was sent through the log's folder. No token may have this name.
pub(crate) const LOCAL: &str = "local";

/// Whether `name` can be a token's name or a run's id.
pub(crate) fn is_name(name: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._:-".contains(c);
    name.len() <= 128 && name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(allowed)
}

/// The rule of [`is_name`], as part of a message.
pub(crate) const NAME_RULE: &str = "has 1 to 128 of A-Z a-z 0-9 . _ : - and starts with a letter or digit";

/// A token is 256 random bits, so a fast hash is enough.
pub(crate) fn hash(secret: &str) -> Hash {
    Algorithm::Blake3.hash(&[secret.as_bytes()])
}

fn no_token(name: &str) -> Error {
    ErrorKind::NotFound
        .error("no_token", format!("there is no token named {name:?}"))
        .hint("peaklog token list")
}

pub(crate) fn not_a_hub() -> Error {
    ErrorKind::Usage
        .error("not_a_hub", "this log is not a hub")
        .hint("peaklog init --hub makes one, in a new folder")
}

impl Log {
    /// Makes a token. This is the only time that its secret can be seen.
    pub async fn create_token(&self, name: &str, scopes: &[Scope]) -> Result<String> {
        self.add_token(name, scopes, None, None).await
    }

    /// Makes a token that may do in every run what `old` may, and has its quota. `old` works until it is revoked, and may be
    /// revoked already.
    pub async fn create_token_replacing(&self, name: &str, scopes: &[Scope], old: &str) -> Result<String> {
        let old_name = old.to_owned();
        let old = self.store.read(move |db| db.token(&old_name)).await?.ok_or_else(|| no_token(old))?;
        let origin = old.origin.filter(|_| scopes.contains(&Scope::Member));
        self.add_token(name, scopes, Some(old), origin).await
    }

    /// At a hub, makes a token with which the log `origin` sends its heads. It allows nothing else.
    pub async fn create_member_token(&self, name: &str, origin: Hash) -> Result<String> {
        if !self.store.read(Db::is_marked_as_hub).await? {
            return Err(not_a_hub());
        }
        if origin == self.origin() {
            let error = ErrorKind::Usage.error("bad_origin", "that is the hub's own origin");
            return Err(error.hint("peaklog status, in the member, shows the member's"));
        }
        self.add_token(name, &[Scope::Member], None, Some(origin)).await
    }

    async fn add_token(
        &self,
        name: &str,
        scopes: &[Scope],
        replaces: Option<Token>,
        origin: Option<Hash>,
    ) -> Result<String> {
        if !is_name(name) || name.eq_ignore_ascii_case(LOCAL) {
            return Err(ErrorKind::Usage
                .error("bad_name", format!("a token's name {NAME_RULE}, and is not {LOCAL:?}")));
        }
        if scopes.is_empty() {
            return Err(
                ErrorKind::Usage.error("bad_scope", "a token needs a scope: write, approve, read or audit")
            );
        }
        if scopes.iter().any(|scope| (*scope == Scope::Member) != origin.is_some()) {
            let message = "a member's token is made for one origin, and has no other scope";
            let hint = "peaklog token create NAME --scope member --origin ORIGIN";
            return Err(ErrorKind::Usage.error("bad_scope", message).hint(hint));
        }
        let secret = Random::new()?.bytes::<32>().to_string().replacen("0x", "peaklog_", 1);
        let token = Token {
            name: name.into(),
            scopes: scopes.into(),
            created: claimed(self.now().await?),
            revoked: None,
            quota: replaces.as_ref().map(|old| old.quota).unwrap_or_default(),
            replaces: replaces.map(|old| old.name),
            origin,
        };
        let hash = hash(&secret);
        if self.store.write(move |db| db.add_token(&token, &hash)).await? {
            self.store.fill_reserve(self.dir());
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

    /// Has `change` alter a token's quota. A running node applies it from the next request on.
    #[doc(hidden)]
    pub async fn change_token_quota(
        &self,
        name: &str,
        change: impl FnOnce(&mut Quota) + Send + 'static,
    ) -> Result<Quota> {
        let name = name.to_owned();
        let save = move |db: &Db| {
            let mut quota = db.token(&name)?.ok_or_else(|| no_token(&name))?.quota;
            change(&mut quota);
            db.set_token_quota(&name, &quota)?;
            Ok(quota)
        };
        self.store.write(save).await
    }

    /// As [`Log::open_or_attach`], also where that needs room on a full disk. It may use up some of what is set aside for
    /// [`Log::revoke_token`].
    #[doc(hidden)]
    pub fn open_to_revoke(dir: &Path) -> Result<Self> {
        Store::open_with_reserve(dir, || Self::open_or_attach(dir))
    }

    /// Revokes a token, even if the log's disk is full. A running node refuses it from the next request on, and
    /// ends its requests under way within a moment.
    pub async fn revoke_token(&self, name: &str) -> Result<()> {
        let log = self.clone();
        let name = name.to_owned();
        blocking(move || {
            let revoke = |db: &Db| {
                if db.revoke_token(&name, &claimed(db.now()))? { Ok(()) } else { Err(no_token(&name)) }
            };
            log.store.write_with_reserve(log.dir(), revoke)
        })
        .await
    }

    /// The token with this secret, unless there is none or it is revoked.
    pub(crate) async fn live_token(&self, secret: &str) -> Result<Option<Token>> {
        self.live_token_with_hash(hash(secret)).await
    }

    pub(crate) async fn live_token_with_hash(&self, hash: Hash) -> Result<Option<Token>> {
        self.store.read_briefly(Some(Need::Token(hash)), move |db| db.live_token(&hash)).await
    }
}
