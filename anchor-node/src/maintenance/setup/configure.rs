//! What every start brings up to date: the settings, the first token and the retention period.

use std::path::Path;

use secrecy::{ExposeSecret, SecretString};
use toml_edit::DocumentMut;

use super::Setup;
use crate::{
    Error, ErrorKind, Log, Result, Scope, Settings, Token,
    log::{claimed, tokens},
    store::Db,
    sys::fs::WriteOptions,
};

const FIRST_TOKEN: &str = "first";
/// A token's hash is a fast one, so its secret must be too long to guess.
const MIN_SECRET_BYTES: usize = 32;

/// A token whose secret the keeper has chosen.
pub struct FirstToken {
    secret: SecretString,
    scopes: Vec<Scope>,
}

impl FirstToken {
    /// Refuses a secret that is short or does not fit into a header, and scopes that no such token can have.
    pub fn new(secret: SecretString, scopes: Vec<Scope>) -> Result<Self> {
        let text = secret.expose_secret();
        if text.len() < MIN_SECRET_BYTES || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            let message =
                format!("the first token needs at least {MIN_SECRET_BYTES} ASCII characters, and no space");
            return Err(ErrorKind::Usage.error("bad_token", message).hint("openssl rand -hex 32"));
        }
        if scopes.is_empty() || scopes.contains(&Scope::Member) {
            return Err(ErrorKind::Usage
                .error("bad_scope", "the first token's scopes are write, approve, read or audit"));
        }
        Ok(Self { secret, scopes })
    }

    /// Adds it once. So a restart does not bring it back after it was revoked.
    async fn add_to(&self, log: &Log) -> Result<()> {
        let hash = tokens::hash(self.secret.expose_secret());
        if log.store.read(|db| db.token(FIRST_TOKEN)).await?.is_none() {
            let scopes = self.scopes.clone();
            let add = move |db: &Db| {
                let created = claimed(db.now());
                let token = Token {
                    name: FIRST_TOKEN.into(),
                    scopes,
                    created,
                    revoked: None,
                    replaces: None,
                    origin: None,
                    quota: Default::default(),
                };
                db.add_token(&token, &hash)
            };
            log.store.write(add).await?;
        }
        if log.store.read(move |db| db.live_token(&hash)).await?.is_none() {
            tracing::warn!(
                "the given first token does not work: it was revoked, or the log began with another"
            );
        }
        Ok(())
    }
}

/// Valid settings. Each of their top-level keys and tables takes the place of the folder's own.
pub struct SettingsText(DocumentMut);

impl SettingsText {
    /// Refuses text that `peaklog.toml` could not hold.
    pub fn parse(text: &str) -> Result<Self> {
        // The parser's own message quotes the text, which may hold a secret by mistake.
        let invalid = |offset: usize| {
            let line = 1 + text[..offset].matches('\n').count();
            ErrorKind::Usage.error("bad_settings", format!("line {line} has an unknown key or a bad value"))
        };
        toml::from_str::<Settings>(text)
            .map_err(|error| invalid(error.span().map_or(0, |span| span.start)))?;
        text.parse().map(Self).map_err(|_| invalid(0))
    }

    fn save_in(&self, dir: &Path) -> Result<()> {
        let before = Settings::text(dir)?;
        let unreadable =
            |_| ErrorKind::Usage.error("bad_settings", format!("{} is not valid", Settings::FILE));
        let mut document: DocumentMut = before.parse().map_err(unreadable)?;
        for (key, item) in self.0.iter() {
            document.insert(key, item.clone());
        }
        let after = document.to_string();
        // A node must still start on a full disk.
        if after.parse::<toml::Table>().ok() == before.parse().ok() {
            return Ok(());
        }
        let path = dir.join(Settings::FILE);
        WriteOptions::default()
            .replace(true)
            .write(&path, after.as_bytes())
            .map_err(|error| Error::io(&path, &error))
    }
}

impl Setup {
    pub(super) async fn configure(&self, log: &Log) -> Result<()> {
        if let Some(settings) = &self.settings {
            settings.save_in(log.dir())?;
        }
        if let Some(token) = &self.first_token {
            token.add_to(log).await?;
        }
        // After a restore, a person must first place the later holds again.
        if let Some(period) = self.retention
            && !log.is_retention_paused().await?
            && let Err(error) = log.set_retention(period, false).await
        {
            tracing::error!(hint = "peaklog retention set", "the retention period stays as it was: {error}");
        }
        Ok(())
    }
}
