//! Which chains a command means, and how it reaches them.

use std::{
    env,
    path::{Path, PathBuf},
    time::Duration,
};

use peaklog_prover::Address;
use secrecy::{ExposeSecret, SecretString};

use crate::{
    Cause, Error, ErrorKind, Log, Result, Settings,
    chain::rpc::Rpc,
    config::chain::{ANVIL, ChainSettings},
    log::{
        settings::{RPC_FILE, SIGNER_FILE},
        tokens,
    },
};

/// Where Anvil listens.
pub const DEFAULT_RPC_URL: &str = "http://127.0.0.1:8545";

/// What flags and the environment say. Each overrides the log's settings.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ChainAccess {
    /// The name of the one chain to use.
    pub chain: Option<String>,
    /// RPCs, in order of preference.
    pub rpc_urls: Vec<SecretString>,
    /// The URL of a remote signer. It overrides `keystore` and `private_key`.
    pub signer_url: Option<SecretString>,
    /// The account that the remote signer signs for.
    pub signer_account: Option<Address>,
    /// A Foundry keystore. It overrides `private_key`.
    pub keystore: Option<PathBuf>,
    /// The file that holds a keystore's password.
    pub password_file: Option<PathBuf>,
    /// A key in hex.
    pub private_key: Option<SecretString>,
    /// Asks a person for the password of this keystore, when there is no file.
    pub ask_password: Option<fn(&Path) -> Option<SecretString>>,
}

/// A configured chain that a command acts on, with its RPC URLs.
#[derive(Clone)]
pub(super) struct Target {
    pub name: String,
    pub settings: ChainSettings,
    pub urls: Vec<SecretString>,
    /// The saved URL of its remote signer.
    pub signer_url: Option<SecretString>,
}

/// The chains in a log's settings, by name.
pub(super) fn configured(log: &Log) -> Result<Vec<(String, ChainSettings)>> {
    let chains: Vec<_> = log.settings()?.chains.into_iter().collect();
    for (at, (name, chain)) in chains.iter().enumerate() {
        check_name(name)?;
        let bad =
            |why: String| Err(ErrorKind::Usage.error("bad_settings", format!("{}: {why}", Settings::FILE)));
        if let Some((other_name, _)) = chains[..at].iter().find(|(_, other)| other.chain_id == chain.chain_id)
        {
            return bad(format!("{other_name} and {name} have the same chain_id"));
        }
        if chain.max_waiting == Some(0) {
            return bad(format!("max_waiting of {name} must be at least 1"));
        }
    }
    Ok(chains)
}

pub(super) fn check_name(name: &str) -> Result<()> {
    let bad = || ErrorKind::Usage.error("bad_chain_name", format!("a chain's name {}", tokens::NAME_RULE));
    tokens::is_name(name).then_some(()).ok_or_else(bad)
}

/// The URLs in the log's file `NAME.ending`, one a line. A file that does not exist has none.
pub(super) fn read_urls(log: &Log, name: &str, ending: &str) -> Result<Vec<SecretString>> {
    let Some(file) = log.secret_file(&format!("{name}.{ending}"))? else { return Ok(Vec::new()) };
    let lines = file.expose_secret().lines().map(str::trim);
    Ok(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(SecretString::from).collect())
}

/// The URLs in the chain's `rpc_env` variable, and then those in its file.
pub(super) fn saved_urls(log: &Log, name: &str, settings: &ChainSettings) -> Result<Vec<SecretString>> {
    let variable = settings.rpc_env.as_ref().and_then(|name| env::var(name).ok()).unwrap_or_default();
    Ok(variable.split_whitespace().map(SecretString::from).chain(read_urls(log, name, RPC_FILE)?).collect())
}

pub(super) fn no_chain() -> Error {
    ErrorKind::Usage
        .error(Cause::NoChain, "this log has no chain yet")
        .hint("peaklog deploy --broadcast, or with no wallet: peaklog join URL")
}

impl ChainAccess {
    /// The chain that is named, or else all; there may be none.
    pub(super) fn targets(&self, log: &Log) -> Result<Vec<Target>> {
        let mut chains = configured(log)?;
        let hubs = log.settings()?.hubs;
        if let Some(wanted) = &self.chain {
            chains.retain(|(name, _)| name == wanted);
            if chains.is_empty() && !hubs.contains_key(wanted) {
                let error = ErrorKind::Usage.error("unknown_chain", "this log has no chain of that name");
                return Err(error.hint("peaklog status lists its chains, and peaklog deploy adds one"));
            }
        }
        // With one chain, the given URLs replace the saved ones. With several, they come first for each chain,
        // and a chain that they do not serve falls back to its own. They may be meant for a hub's chain, too.
        let is_alone = chains.len() == 1 && (hubs.is_empty() || self.chain.is_some());
        let replace = is_alone && !self.rpc_urls.is_empty();
        let target = |(name, settings): (String, ChainSettings)| {
            let saved = if replace { Vec::new() } else { saved_urls(log, &name, &settings)? };
            let mut urls = [self.rpc_urls.clone(), saved].concat();
            if urls.is_empty() && settings.chain_id == ANVIL && settings.rpc_env.is_none() {
                urls.push(DEFAULT_RPC_URL.into());
            }
            Target::new(log, name, settings, urls)
        };
        chains.into_iter().map(target).collect()
    }

    /// As [`ChainAccess::targets`], for a command that needs at least one.
    pub(super) fn some_targets(&self, log: &Log) -> Result<Vec<Target>> {
        Some(self.targets(log)?).filter(|targets| !targets.is_empty()).ok_or_else(no_chain)
    }
}

impl Target {
    pub fn new(log: &Log, name: String, settings: ChainSettings, urls: Vec<SecretString>) -> Result<Self> {
        let signer_url = read_urls(log, &name, SIGNER_FILE)?.into_iter().next();
        Ok(Self { name, settings, urls, signer_url })
    }

    pub fn rpc_timeout(&self) -> Duration {
        self.settings.rpc_timeout.map_or(Rpc::TIMEOUT, |period| period.0)
    }

    /// A client for each URL. It is an error if there is none.
    pub fn rpcs(&self) -> Result<Vec<Rpc>> {
        if self.urls.is_empty() {
            let error = ErrorKind::Usage.error("no_rpc", "no RPC URL is known for this chain");
            let place =
                if self.settings.rpc_env.is_some() { "set the variable that rpc_env names, " } else { "" };
            return Err(error
                .hint(format!("{place}give --rpc-url, or put it in {}.rpc in the log's folder", self.name)));
        }
        self.urls.iter().map(|url| Rpc::new(url, self.rpc_timeout())).collect()
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        fn all_urls(target: &Target) -> impl Iterator<Item = &str> {
            target.urls.iter().chain(&target.signer_url).map(ExposeSecret::expose_secret)
        }
        self.name == other.name && self.settings == other.settings && all_urls(self).eq(all_urls(other))
    }
}
