//! `peaklog.toml`, in the log's folder.

use std::{collections::BTreeMap, fs, io, net::SocketAddr, path::Path};

use jiff::SignedDuration;
use serde::{Deserialize, Deserializer, de};

use crate::{Error, ErrorKind, Result, chain::Period};

/// A log's settings. An unknown key is an error.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// Where the node listens, if not on [`Node::DEFAULT_ADDRESS`](crate::Node::DEFAULT_ADDRESS).
    pub listen: Option<SocketAddr>,
    /// `[runs]`
    pub runs: RunSettings,
    /// `[archive]`
    pub archive: Option<crate::copies::ArchiveSettings>,
    /// `[chains.NAME]`
    pub chains: BTreeMap<String, crate::chain::ChainSettings>,
}

/// When the recorder ends a run by itself.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RunSettings {
    /// A run that gets nothing for this long is abandoned.
    #[serde(deserialize_with = "length")]
    pub abandon_after: SignedDuration,
    /// A trace's run is sealed this long after its root span arrives.
    #[serde(deserialize_with = "length")]
    pub seal_trace_after: SignedDuration,
}

/// Written as every other length of time is, but it may be zero.
fn length<'de, D: Deserializer<'de>>(from: D) -> Result<SignedDuration, D::Error> {
    let text = String::deserialize(from)?;
    if text == "0" || text.parse().is_ok_and(|length: SignedDuration| length.is_zero()) {
        return Ok(SignedDuration::ZERO);
    }
    let Period(length) = text.parse().map_err(de::Error::custom)?;
    length.try_into().map_err(de::Error::custom)
}

impl Default for RunSettings {
    fn default() -> Self {
        Self {
            abandon_after: SignedDuration::from_hours(24),
            seal_trace_after: SignedDuration::from_secs(60),
        }
    }
}

impl Settings {
    /// The file's name.
    pub const FILE: &str = "peaklog.toml";

    /// Reads the settings of the log in `dir`. Without a file they are the defaults.
    pub fn load(dir: &Path) -> Result<Self> {
        let text = Self::text(dir)?;
        // The parser's own message quotes the line, which may hold an RPC URL.
        let settings: Self = toml::from_str(&text).map_err(|error| {
            let line = 1 + text[..error.span().map_or(0, |span| span.start)].matches('\n').count();
            invalid(dir, format_args!("line {line}: {}", without_strings(error.message())))
        })?;
        if settings.runs.abandon_after.is_zero() {
            return Err(invalid(dir, "abandon_after must be above zero"));
        }
        Ok(settings)
    }

    /// The file's text, or nothing if there is no file.
    pub(crate) fn text(dir: &Path) -> Result<String> {
        let path = dir.join(Self::FILE);
        match fs::read(&path) {
            Ok(bytes) => match encoding_rs::UTF_8.decode(&bytes) {
                (text, _, false) => Ok(text.into_owned()),
                (text, encoding, true) => {
                    let line = text.split('\u{fffd}').next().unwrap_or_default().split('\n').count();
                    Err(invalid(
                        dir,
                        format_args!("line {line}: not valid {}; save it as UTF-8", encoding.name()),
                    ))
                }
            },
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            Err(error) => Err(Error::io(&path, &error)),
        }
    }
}

fn invalid(dir: &Path, why: impl std::fmt::Display) -> Error {
    ErrorKind::Usage.error("bad_settings", format!("{}: {why}", dir.join(Settings::FILE).display()))
}

/// `message` less any value that it quotes.
fn without_strings(message: &str) -> String {
    match (message.split_once('"'), message.rsplit_once('"')) {
        (Some((before, _)), Some((_, after))) => format!("{before}\"...\"{after}"),
        _ => message.into(),
    }
}
