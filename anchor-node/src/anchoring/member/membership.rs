//! The hubs in a log's settings, and the secrets that lie beside those.

use std::time::Duration;

use peaklog_prover::Hash;
use secrecy::SecretString;

use super::link::HttpLink;
use crate::{
    ErrorKind, Log, Result, Settings,
    anchoring::{ChainAccess, target::read_urls},
    config::membership::{MembershipSettings, Pace},
    log::{
        settings::{RPC_FILE, TOKEN_FILE},
        tokens,
    },
    store::{
        Db,
        anchoring::{MemberState, ViaLog},
    },
};

/// How long one request to a hub may take, unless the settings say otherwise.
pub(super) const TIMEOUT: Duration = Duration::from_secs(30);
/// The largest number that a log file can hold.
pub(super) const MAX_GENERATION: u64 = (1 << 53) - 1;

/// One of the log's hubs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Membership {
    /// The hub's name in the settings.
    pub name: String,
    pub settings: MembershipSettings,
}

/// Refuses a name that cannot be a file's, or that one of the log's chains has.
pub(super) fn check_name(name: &str, settings: &Settings) -> Result<()> {
    let bad = |message: String| Err(ErrorKind::Usage.error("bad_hub_name", message));
    if !tokens::is_name(name) {
        return bad(format!("a hub's name {}", tokens::NAME_RULE));
    }
    if settings.chains.contains_key(name) {
        return bad(format!("a chain and a hub cannot both be named {name}"));
    }
    Ok(())
}

/// Fails if a node could not use the settings of its hubs. A hub that lacks its token is only an alarm,
/// since the node must go on recording.
pub(crate) fn check_settings(log: &Log, access: &ChainAccess) -> Result<()> {
    for membership in Membership::chosen(log, access)? {
        if let Some(url) = &membership.settings.url {
            super::link::parse_url(url).map_err(|error| error.within(&membership.name))?;
        }
    }
    Ok(())
}

impl Membership {
    /// All the log's hubs, by name.
    pub fn all(log: &Log) -> Result<Vec<Self>> {
        let settings = log.settings()?;
        let mut all: Vec<Self> = Vec::new();
        for (name, hub) in &settings.hubs {
            check_name(name, &settings)?;
            let bad = |why: String| {
                Err(ErrorKind::Usage.error("bad_settings", format!("{}: {why}", Settings::FILE)))
            };
            if let Some(other) = all.iter().find(|other| other.hub() == hub.origin) {
                return bad(format!("{} and {name} are the same hub", other.name));
            }
            if hub.max_waiting == Some(0) {
                return bad(format!("max_waiting of {name} must be at least 1"));
            }
            if hub.generation > MAX_GENERATION {
                return bad(format!("the generation of {name} is too large"));
            }
            all.push(Self { name: name.clone(), settings: hub.clone() });
        }
        Ok(all)
    }

    /// The hub that `access` names, or all if it names nothing. There are none if it names a chain.
    pub(super) fn chosen(log: &Log, access: &ChainAccess) -> Result<Vec<Self>> {
        let mut all = Self::all(log)?;
        all.retain(|membership| access.chain.as_ref().is_none_or(|wanted| *wanted == membership.name));
        Ok(all)
    }

    /// The hub's origin.
    pub(super) fn hub(&self) -> Hash {
        self.settings.origin
    }

    pub(super) fn state(&self, db: &Db) -> Result<MemberState> {
        db.member_state(self.hub(), self.settings.generation)
    }

    pub(super) fn pace(&self, state: &MemberState) -> Pace {
        self.settings.pace(state.hub_interval, state.interval)
    }

    /// The log ids that the present generation has at this hub.
    pub(super) fn logs(&self, db: &Db) -> Result<Vec<ViaLog>> {
        let mut logs = db.via_logs()?;
        logs.retain(|log| log.hub == self.hub() && log.generation == self.settings.generation);
        Ok(logs)
    }

    pub(super) fn saved_token(&self, log: &Log) -> Result<Option<SecretString>> {
        log.secret_file(&format!("{}.{TOKEN_FILE}", self.name))
    }

    /// The URLs in the hub's `.rpc` file.
    pub(super) fn saved_rpcs(&self, log: &Log) -> Result<Vec<SecretString>> {
        read_urls(log, &self.name, RPC_FILE)
    }

    /// A link with the saved address and token. `timeout` holds unless the settings name another.
    pub(super) fn link(&self, log: &Log, timeout: Duration) -> Result<HttpLink> {
        let Some(url) = &self.settings.url else {
            let error = ErrorKind::Usage
                .error("no_hub_url", "this log is a tenant, which only its hub's node can anchor");
            return Err(error.hint(
                "keep peaklog serve running on the hub's folder; away from the hub, run peaklog join URL",
            ));
        };
        let Some(token) = self.saved_token(log)? else {
            let message = format!("the log's folder has no {}.token", self.name);
            return Err(ErrorKind::Usage.error("no_hub_token", message));
        };
        HttpLink::new(url, &token, self.settings.timeout.map_or(timeout, |period| period.0))
    }
}
