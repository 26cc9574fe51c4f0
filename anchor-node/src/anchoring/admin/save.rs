//! Writes a chain into the log's folder, and leaves the rest of the settings as their owner wrote them.

use std::path::Path;

use peaklog_prover::Registration;
use secrecy::{ExposeSecret, SecretString};
use toml_edit::{DocumentMut, Item, Table, Value};

use crate::{
    Error, ErrorKind, Result, Settings,
    anchoring::target::{rpc_file, signer_file},
    log::gitignore,
    sys::fs::WriteOptions,
};

/// What to save of one chain.
pub struct SettingsUpdate {
    /// Keys of `[chains.NAME]` to set.
    pub values: Vec<(&'static str, Value)>,
    /// If this is empty, the chain's `.rpc` file stays as it is.
    pub urls: Vec<SecretString>,
    /// Keys to take out.
    pub removed: Vec<&'static str>,
    /// The URL for the chain's `.signer` file.
    pub signer_url: Option<SecretString>,
}

impl SettingsUpdate {
    pub fn of(at: Registration) -> Result<Self> {
        let too_large =
            |_| ErrorKind::Usage.error("bad_settings", "the chain id or generation is too large for TOML");
        let number = |number: u64| i64::try_from(number).map(Value::from).map_err(too_large);
        let values = vec![
            ("chain_id", number(at.chain_id)?),
            ("registry", at.registry.to_string().into()),
            ("creator", at.creator.to_string().into()),
            ("generation", number(at.generation)?),
        ];
        Ok(Self { values, urls: Vec::new(), removed: Vec::new(), signer_url: None })
    }

    pub fn save(&self, dir: &Path, name: &str) -> Result<()> {
        // Two deploys at once must not lose each other's chain.
        let folder = std::fs::File::open(dir).and_then(|folder| folder.lock().map(|()| folder));
        let _lock = folder.map_err(|error| Error::io(dir, &error))?;
        if !self.urls.is_empty() {
            gitignore::hide_secrets(dir)?;
            let lines: String = self.urls.iter().flat_map(|url| [url.expose_secret().trim(), "\n"]).collect();
            write(&rpc_file(dir, name), &lines, true)?;
        }
        if let Some(url) = &self.signer_url {
            gitignore::hide_secrets(dir)?;
            write(&signer_file(dir, name), &format!("{}\n", url.expose_secret().trim()), true)?;
        }
        let unreadable =
            || ErrorKind::Usage.error("bad_settings", format!("{} is not valid", Settings::FILE));
        let mut document: DocumentMut = Settings::text(dir)?.parse().map_err(|_| unreadable())?;
        let mut heading = Table::new();
        heading.set_implicit(true);
        let chains = document.entry("chains").or_insert(Item::Table(heading));
        let empty = if chains.is_table() {
            toml_edit::table()
        } else {
            toml_edit::value(toml_edit::InlineTable::new())
        };
        let chain = chains.as_table_like_mut().ok_or_else(unreadable)?.entry(name).or_insert(empty);
        for key in &self.removed {
            chain.as_table_like_mut().ok_or_else(unreadable)?.remove(key);
        }
        for (key, value) in &self.values {
            let decor = chain.get(key).and_then(Item::as_value).map(|old| old.decor().clone());
            let mut value = value.clone();
            *value.decor_mut() = decor.unwrap_or_default();
            chain[key] = Item::Value(value);
        }
        write(&dir.join(Settings::FILE), &document.to_string(), false)
    }
}

fn write(path: &Path, text: &str, is_secret: bool) -> Result<()> {
    let options = WriteOptions::default().replace(true);
    let options = if is_secret { options.private() } else { options };
    options.write(path, text.as_bytes()).map_err(|error| Error::io(path, &error))
}
