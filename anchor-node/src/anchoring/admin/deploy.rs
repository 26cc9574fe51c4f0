//! Putting a log on a chain.

use std::{env, path::Path};

use peaklog_prover::{Address, KnownChain, Release};
use secrecy::{ExposeSecret, SecretString};

use super::{
    Plan, Planner, first_serving,
    readiness::derive_limits,
    save::registered,
    transaction::{AdminAction, AdminTx, DEPLOYER},
};
use crate::{
    Error, ErrorKind, Log, Result,
    anchoring::{
        ChainAccess, DEFAULT_RPC_URL,
        connection::Connection,
        machine::Signer,
        target::{Target, check_name, configured, saved_urls},
        wallet::Wallets,
    },
    chain::rpc::Rpc,
    config::{
        chain::{ChainSettings, Finality},
        units::{TimeSpan, Wei},
    },
    log::settings::{RPC_FILE, SIGNER_FILE, SettingsChange},
};

/// Choices for `peaklog deploy`. What is not given stays as it is saved, or takes its default.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Deployment {
    /// The owner of a new registration, if not the wallet.
    pub owner: Option<Address>,
    /// Its writer, if not the wallet.
    pub writer: Option<Address>,
    /// Who registered the log, to take up a registration that another account made.
    pub creator: Option<Address>,
    /// Which of the creator's registrations it is.
    pub generation: Option<u64>,
    /// How long an entry may wait for its anchor.
    pub interval: Option<TimeSpan>,
    /// The most to offer per gas.
    pub max_fee: Option<Wei>,
    /// The least tip to offer per gas.
    pub min_tip: Option<Wei>,
    /// The most that anchors may cost in any 24 hours.
    pub daily_budget: Option<Wei>,
    /// What makes an anchor final.
    pub finality: Option<Finality>,
    /// The environment variable that holds the RPC URL. Its name is saved, and no URL.
    pub rpc_env: Option<String>,
}

impl Deployment {
    /// Plans to deploy the registry and `Proofs` if they are absent, register the log if it is not, and save the chain.
    pub async fn plan(&self, log: &Log, access: &ChainAccess) -> Result<Plan> {
        let (mut target, is_new) = self.target(log, access).await?;
        let mut planner = Planner::connect(log, &target).await?;
        let wallets = Wallets::default();
        let account = wallets.open(access, &target, log.dir())?.address();
        let settings = &mut target.settings;
        settings.creator = self.creator.unwrap_or(if is_new { account } else { settings.creator });
        settings.generation = self.generation.unwrap_or(settings.generation);
        settings.interval = self.interval.or(settings.interval);
        settings.finality = self.finality.or(settings.finality);
        settings.max_fee = self.max_fee.or(settings.max_fee);
        settings.min_tip = self.min_tip.or(settings.min_tip);
        settings.daily_budget = self.daily_budget.or(settings.daily_budget);

        let at = settings.registration();
        let chain = Connection { rpc: &planner.rpc, registration: at, origin: log.origin() };
        let anchor_quote = chain.price_usual_anchor(&planner.block).await?;
        if is_new && !settings.has_own_defaults() {
            derive_limits(settings, &anchor_quote);
        }
        planner.policy = settings.policy();
        planner.wallet = Some(wallets.open(access, &target, log.dir())?);

        let block = planner.block.number;
        let owner = self.owner.unwrap_or(account);
        let mut writer = self.writer.unwrap_or(account);
        let register = AdminTx { at, action: AdminAction::CreateLog { owner, writer } };
        let mut admin_txs = Vec::new();
        if !planner.rpc.has_code(at.registry, block).await? {
            if at.registry != Release::current().address {
                let error =
                    ErrorKind::Usage.error("no_registry", format!("there is no contract at {}", at.registry));
                return Err(error.hint("take `registry` out of the chain's settings to use this release's"));
            }
            if !planner.rpc.has_code(DEPLOYER, block).await? {
                let message = format!("this chain lacks the standard CREATE2 deployer at {DEPLOYER}");
                return Err(ErrorKind::Usage
                    .error("no_deployer", message)
                    .hint("have it put there, or use another chain"));
            }
            admin_txs.push((account, AdminTx { at, action: AdminAction::DeployRegistry }));
        }
        // `Proofs` reads the released registry, so it is of no use beside another.
        if at.registry == Release::current().address {
            admin_txs.push((account, AdminTx { at, action: AdminAction::DeployProofs }));
        }
        if register.is_done(&planner.rpc, log, block).await? {
            let roles = planner.roles(at).await?;
            if self.owner.is_some_and(|owner| owner != roles.owner)
                || self.writer.is_some_and(|writer| writer != roles.writer)
            {
                let error = ErrorKind::Conflict
                    .error("log_registered", "the log is registered here, with other roles");
                return Err(error.hint("peaklog owner set-writer, or peaklog owner transfer"));
            }
            writer = roles.writer;
        } else if at.creator != account {
            let message =
                format!("{} has not registered generation {} of this log here", at.creator, at.generation);
            let hint = format!("use that account's wallet, or register anew with --creator {account}");
            return Err(ErrorKind::Usage.error("not_registered", message).hint(hint));
        }
        admin_txs.push((account, register));
        let update = self.settings_update(log, access, &target, is_new, writer == account)?;
        let mut plan = planner.plan(target.name, at, admin_txs, Some(update)).await?;
        plan.readiness = Some(plan.assess(&anchor_quote, writer).await?);
        Ok(plan)
    }

    /// The chain that is meant, and whether the settings lack it.
    async fn target(&self, log: &Log, access: &ChainAccess) -> Result<(Target, bool)> {
        let mut access = access.clone();
        if let Some(name) = &self.rpc_env {
            // The name is not quoted: it may be the URL itself, given by mistake.
            let unset = || ErrorKind::Usage.error("no_rpc", "the variable that --rpc-env names is not set");
            access.rpc_urls =
                env::var(name).map_err(|_| unset())?.split_whitespace().map(SecretString::from).collect();
        }
        let chains = configured(log)?;
        let is_known = match &access.chain {
            Some(wanted) => chains.iter().any(|(name, _)| name == wanted),
            None => chains.len() == 1 && access.rpc_urls.is_empty(),
        };
        if is_known {
            return Ok((access.some_targets(log)?.remove(0), false));
        }
        let urls = if access.rpc_urls.is_empty() { vec![DEFAULT_RPC_URL.into()] } else { access.rpc_urls };
        let rpcs = urls.iter().map(|url| Rpc::new(url, Rpc::TIMEOUT)).collect::<Result<_>>()?;
        let (_, chain_id) = first_serving(rpcs, None).await?;
        let clash =
            |message: String| ErrorKind::Conflict.error("chain_exists", message).hint("choose with --chain");
        match (chains.iter().find(|(_, settings)| settings.chain_id == chain_id), access.chain) {
            (Some((name, _)), Some(_)) => {
                Err(clash(format!("chain {chain_id} is in the settings already, as {name}")))
            }
            (Some((name, settings)), None) => {
                Ok((Target::new(log, name.clone(), settings.clone(), urls)?, false))
            }
            (None, name) => {
                let name = name.unwrap_or_else(|| default_name(chain_id));
                check_name(&name)?;
                if chains.iter().any(|(taken, _)| *taken == name) {
                    return Err(clash(format!("another chain has the name {name}")));
                }
                Ok((Target::new(log, name, ChainSettings::new(chain_id, Address::ZERO), urls)?, true))
            }
        }
    }

    fn settings_update(
        &self,
        log: &Log,
        access: &ChainAccess,
        target: &Target,
        is_new: bool,
        is_writer: bool,
    ) -> Result<SettingsChange> {
        let mut update = registered(&target.name, target.settings.registration())?;
        // Only the writer's wallet is saved. The node has no need to use an owner's.
        let is_remote = access.signer_url.is_some() || access.signer_account.is_some();
        let path = |path: &Option<std::path::PathBuf>| {
            path.as_deref().filter(|_| is_writer && !is_remote).map(absolute).transpose()
        };
        let keystore = path(&access.keystore)?;
        let password_file =
            path(&access.password_file)?.filter(|_| keystore.is_some() || target.settings.keystore.is_some());
        if is_writer && is_remote {
            update.unset("keystore");
            update.unset("password_file");
            if let Some(url) = access.signer_url.clone().filter(|_| self.rpc_env.is_none()) {
                update.set_secrets(SIGNER_FILE, &[url]);
            }
        } else if keystore.is_some() {
            update.unset("signer_account");
        }
        // A new chain's settings hold only what was given or derived, and all of that is saved.
        let amount = |given: Option<Wei>, setting: Option<Wei>| {
            if is_new { setting } else { given }.map(Wei::to_setting)
        };
        let texts = [
            ("max_fee", amount(self.max_fee, target.settings.max_fee)),
            ("min_tip", amount(self.min_tip, target.settings.min_tip)),
            ("daily_budget", amount(self.daily_budget, target.settings.daily_budget)),
            (
                "signer_account",
                access.signer_account.filter(|_| is_writer).map(|account| account.to_string()),
            ),
            ("interval", self.interval.map(|interval| interval.to_string())),
            ("finality", self.finality.map(|finality| finality.to_string())),
            ("rpc_env", self.rpc_env.clone()),
            ("keystore", keystore),
            ("password_file", password_file),
        ];
        for (key, text) in texts {
            if let Some(text) = text {
                update.set(key, text);
            }
        }
        let saved = saved_urls(log, &target.name, &target.settings)?;
        let is_saved =
            |url: &SecretString| saved.iter().any(|old| old.expose_secret() == url.expose_secret().trim());
        if self.rpc_env.is_none() && !target.urls.iter().all(is_saved) {
            update.set_secrets(RPC_FILE, &target.urls);
        }
        Ok(update)
    }
}

fn absolute(path: &Path) -> Result<String> {
    Ok(std::path::absolute(path).map_err(|error| Error::io(path, &error))?.display().to_string())
}

fn default_name(chain_id: u64) -> String {
    let name = KnownChain::find(chain_id)
        .map(|chain| chain.name)
        .filter(|name| name.starts_with(char::is_uppercase));
    name.map_or_else(|| format!("chain-{chain_id}"), |name| name.to_lowercase().replace(' ', "-"))
}
