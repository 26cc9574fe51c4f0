//! The variables of `serve --init`. All are read and checked before anything is created.

use std::{fmt::Display, path::PathBuf, str::FromStr};

use peaklog_node::{
    Error, ErrorKind, Result, Scope, StoreKind,
    anchoring::{ChainAccess, Deployment, member::Join},
    maintenance::{FirstToken, SettingsText, Setup},
    sys::secret,
};
use peaklog_prover::KeyAlgorithm;
use secrecy::ExposeSecret;

use crate::args::{secrets, variable};

/// Reads the set-up from the environment. `access` has the wallet and the RPC.
pub fn from_environment(access: &ChainAccess) -> Result<Setup> {
    let mut setup = Setup::default();
    setup.folder = variable("PEAKLOG_SETUP_DIR").map(PathBuf::from);
    setup.origin = parsed("PEAKLOG_ORIGIN")?;
    setup.new.name = parsed("PEAKLOG_NAME")?.unwrap_or_default();
    setup.new.hub = parsed("PEAKLOG_IS_HUB")?.unwrap_or(false);
    setup.new.post_quantum = post_quantum()?;
    setup.new.store = store()?;
    if let Some(text) = secret::variable("PEAKLOG_SETTINGS")? {
        let settings = SettingsText::parse(text.expose_secret());
        setup.settings = Some(settings.map_err(|error| error.within("PEAKLOG_SETTINGS"))?);
    }
    setup.first_token = first_token()?;
    setup.retention = match variable("PEAKLOG_RETENTION") {
        Some(value) if value == "off" => Some(None),
        _ => parsed("PEAKLOG_RETENTION")?.map(Some),
    };
    setup.anchor.chain = deployment(access)?.map(|deployment| (deployment, access.clone()));
    setup.anchor.hub_token_file = variable("PEAKLOG_HUB_TOKEN_FILE").map(PathBuf::from);
    setup.anchor.hub = hub()?;
    Ok(setup)
}

/// The value of a variable that is no secret.
pub fn parsed<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>> {
    let value = variable(name).map(|value| value.to_string_lossy().trim().parse());
    value.transpose().map_err(|error| usage(format!("{name}: {error}")))
}

fn usage(message: impl Into<String>) -> Error {
    ErrorKind::Usage.error("usage", message)
}

fn post_quantum() -> Result<Option<KeyAlgorithm>> {
    match parsed("PEAKLOG_POST_QUANTUM")? {
        Some(KeyAlgorithm::Ed25519) => {
            Err(usage("PEAKLOG_POST_QUANTUM is ml-dsa-44, ml-dsa-65 or ml-dsa-87"))
        }
        algorithm => Ok(algorithm),
    }
}

fn store() -> Result<StoreKind> {
    let is_set = |name: &str| variable(name).or_else(|| variable(&format!("{name}_FILE"))).is_some();
    match (is_set("PEAKLOG_DATABASE_URL"), is_set("PEAKLOG_STORE_KEY")) {
        (true, true) => Ok(StoreKind::Postgres),
        (false, false) => Ok(StoreKind::Sqlite),
        // A secret that a start made would lie in its container alone, and go with it.
        (true, false) => Err(usage("a log in a database needs PEAKLOG_STORE_KEY or PEAKLOG_STORE_KEY_FILE")
            .hint("give every node the same one; for a new log, make it with: openssl rand -hex 32")),
        (false, true) => {
            Err(usage("a store key is set, but not PEAKLOG_DATABASE_URL or PEAKLOG_DATABASE_URL_FILE"))
        }
    }
}

fn first_token() -> Result<Option<FirstToken>> {
    let Some(token) = secret::variable("PEAKLOG_FIRST_TOKEN")? else { return Ok(None) };
    let names: String = parsed("PEAKLOG_FIRST_TOKEN_SCOPE")?.unwrap_or_else(|| "write".into());
    let scopes: Result<Vec<Scope>> = names.split(',').map(|name| name.trim().parse()).collect();
    FirstToken::new(token, scopes.map_err(|error| error.within("PEAKLOG_FIRST_TOKEN_SCOPE"))?).map(Some)
}

fn deployment(access: &ChainAccess) -> Result<Option<Deployment>> {
    if parsed("PEAKLOG_DEPLOY")? != Some(true) {
        return Ok(None);
    }
    if access.rpc_urls.is_empty() {
        return Err(usage("PEAKLOG_DEPLOY needs ETH_RPC_URL or ETH_RPC_URL_FILE"));
    }
    let mut deployment = Deployment::default();
    deployment.owner = parsed("PEAKLOG_OWNER")?;
    deployment.interval = parsed("PEAKLOG_INTERVAL")?;
    deployment.max_fee = parsed("PEAKLOG_MAX_FEE")?;
    deployment.daily_budget = parsed("PEAKLOG_DAILY_BUDGET")?;
    Ok(Some(deployment))
}

fn hub() -> Result<Option<Join>> {
    let has_url = variable("PEAKLOG_HUB_URL").is_some();
    // A token's file may be filled later, so the set-up reads that itself.
    let is_in_file = has_url && variable("PEAKLOG_HUB_TOKEN").is_none();
    let token = if is_in_file { None } else { secrets::HUB_TOKEN.read()? };
    let Some(url) = parsed("PEAKLOG_HUB_URL")? else {
        return if token.is_some() {
            Err(usage("a hub's token is set, but not PEAKLOG_HUB_URL"))
        } else {
            Ok(None)
        };
    };
    let mut hub = Join::default();
    hub.url = url;
    hub.token = token;
    hub.origin = parsed("PEAKLOG_HUB_ORIGIN")?;
    Ok(Some(hub))
}
