//! `peaklog.toml`, in the log's folder, and the units that settings are written in.

pub(crate) mod chain;
pub(crate) mod membership;
mod quota;
pub(crate) mod units;

use std::{
    collections::BTreeMap,
    fs, io,
    net::{Ipv4Addr, SocketAddr, SocketAddrV4},
    num::NonZeroU32,
    ops::RangeInclusive,
    path::Path,
    time::Duration,
};

use jiff::SignedDuration;
use serde::{Deserialize, Deserializer, de};

pub use self::{
    chain::{ChainSettings, Finality},
    membership::MembershipSettings,
    quota::{Quota, Rate},
    units::{TimeSpan, Wei},
};
use crate::{Error, ErrorKind, Result};

/// With the time that another node needs to notice, a takeover stays within ten seconds.
const DEFAULT_LEASE: Duration = Duration::from_secs(5);
/// A shorter lease would be lost to any slow commit, and a longer one is surely a slip.
const LEASES: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(1);

/// A log's settings. An unknown key is an error.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// Where the node listens, if not on the default address.
    pub listen: Option<SocketAddr>,
    /// For how long a node on a shared store may be silent before another takes over its work.
    #[serde(deserialize_with = "units::parsed")]
    lease: Option<TimeSpan>,
    /// On a shared store, the last change by a command that the folder has taken in.
    pub(crate) revision: i64,
    /// `[runs]`
    pub runs: RunSettings,
    /// `[hub]`
    pub hub: HubLimits,
    /// `[archive]`
    pub archive: Option<ArchiveSettings>,
    /// `[chains.NAME]`
    pub chains: BTreeMap<String, ChainSettings>,
    /// `[hubs.NAME]`
    pub hubs: BTreeMap<String, MembershipSettings>,
}

/// What a hub allows each of its members.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HubLimits {
    /// How many new heads a member may send in an hour. It may send them all at once.
    pub heads_per_hour: NonZeroU32,
}

impl Default for HubLimits {
    fn default() -> Self {
        Self { heads_per_hour: const { NonZeroU32::new(360).unwrap() } }
    }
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

/// Reads a length of time in the same forms as [`TimeSpan`], but also accepts zero.
fn length<'de, D: Deserializer<'de>>(from: D) -> Result<SignedDuration, D::Error> {
    let text = String::deserialize(from)?;
    if text == "0" || text.parse().is_ok_and(|length: SignedDuration| length.is_zero()) {
        return Ok(SignedDuration::ZERO);
    }
    let TimeSpan(length) = text.parse().map_err(de::Error::custom)?;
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

/// Where and how often the node writes its archive.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ArchiveSettings {
    /// `s3://BUCKET/PREFIX`, or a folder. A relative one starts from the log's folder.
    pub to: String,
    /// How often `serve` writes what is new.
    #[serde(default = "default_interval", deserialize_with = "interval")]
    pub interval: Duration,
    /// For how many days each object in a bucket is locked. Without it the bucket's default holds.
    pub lock_days: Option<u16>,
    /// Who can lift that lock.
    #[serde(default)]
    pub lock_mode: LockMode,
}

/// S3's two kinds of retention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum LockMode {
    /// Nobody can lift the lock.
    #[default]
    Compliance,
    /// A user with a special permission can.
    Governance,
}

fn default_interval() -> Duration {
    Duration::from_mins(5)
}

fn interval<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    let TimeSpan(length) = String::deserialize(from)?.parse().map_err(de::Error::custom)?;
    Ok(length)
}

impl Settings {
    /// Where a node listens by default. It is the loopback address, so nothing is exposed unless asked for.
    pub(crate) const DEFAULT_ADDRESS: SocketAddr =
        SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 7325));

    /// The file's name.
    pub const FILE: &str = "peaklog.toml";

    /// Reads the settings in the folder `dir`. Without a file they are the defaults.
    pub fn load(dir: &Path) -> Result<Self> {
        Self::parse(dir, &Self::text(dir)?)
    }

    /// Reads `text` as the settings of the log in `dir`.
    pub(crate) fn parse(dir: &Path, text: &str) -> Result<Self> {
        // The parser's own message quotes the line, which may hold an RPC URL.
        let settings: Self = toml::from_str(text).map_err(|error| {
            let line = 1 + text[..error.span().map_or(0, |span| span.start)].matches('\n').count();
            invalid(dir, format_args!("line {line}: {}", without_strings(error.message())))
        })?;
        if settings.runs.abandon_after.is_zero() {
            return Err(invalid(dir, "abandon_after must be above zero"));
        }
        if !LEASES.contains(&settings.lease()) {
            return Err(invalid(dir, "lease is from 1s to 1h"));
        }
        Ok(settings)
    }

    pub(crate) fn lease(&self) -> Duration {
        self.lease.map_or(DEFAULT_LEASE, |period| period.0)
    }

    /// The file's text, or nothing if there is no file.
    pub(crate) fn text(dir: &Path) -> Result<String> {
        let path = dir.join(Self::FILE);
        let bytes = match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(String::new()),
            Err(error) => return Err(Error::io(&path, &error)),
        };
        let (text, encoding, had_errors) = encoding_rs::UTF_8.decode(&bytes);
        if had_errors {
            let valid_start = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
            let line = valid_start.split('\n').count();
            return Err(invalid(
                dir,
                format_args!("line {line}: not valid {}; save it as UTF-8", encoding.name()),
            ));
        }
        Ok(text.into_owned())
    }
}

fn invalid(dir: &Path, why: impl std::fmt::Display) -> Error {
    ErrorKind::Usage.error("bad_settings", format!("{}: {why}", dir.join(Settings::FILE).display()))
}

/// Replaces any text that `message` quotes by three dots.
fn without_strings(message: &str) -> String {
    match (message.split_once('"'), message.rsplit_once('"')) {
        (Some((before, _)), Some((_, after))) => format!("{before}\"...\"{after}"),
        _ => message.into(),
    }
}
