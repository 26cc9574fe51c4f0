//! The arguments that name a chain and a wallet. Their names are the same as Foundry's.

use std::{
    env,
    ffi::OsString,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use clap::Args;
use peaklog_node::anchoring::ChainAccess;
use peaklog_prover::Address;
use secrecy::SecretString;

use crate::{
    args::{secrets, variable},
    output::escape::escape,
};

#[derive(Args)]
pub struct ChainArgs {
    /// The chain's or hub's name in peaklog.toml
    #[arg(long, global = true, value_name = "NAME", help_heading = "Chain")]
    chain: Option<String>,
    /// The RPC, in place of the saved ones; repeat it for fallbacks [env: ETH_RPC_URL]
    #[arg(long, global = true, value_name = "URL", help_heading = "Chain")]
    rpc_url: Vec<String>,
}

#[derive(Args)]
pub struct WalletArgs {
    #[command(flatten)]
    chain: ChainArgs,
    /// The keystore that pays; or set PEAKLOG_PRIVATE_KEY [env: ETH_KEYSTORE]
    #[arg(long, global = true, value_name = "PATH", help_heading = "Wallet")]
    keystore: Option<PathBuf>,
    /// A keystore in ~/.foundry/keystores, by name [env: ETH_KEYSTORE_ACCOUNT]
    #[arg(long, global = true, value_name = "NAME", conflicts_with = "keystore", help_heading = "Wallet")]
    account: Option<OsString>,
    /// The file that holds the keystore's password [env: ETH_PASSWORD]
    #[arg(long, global = true, value_name = "PATH", help_heading = "Wallet")]
    password_file: Option<PathBuf>,
    /// A remote signer, such as Web3Signer or Clef, in place of a key [env: PEAKLOG_SIGNER_URL]
    #[arg(long, global = true, value_name = "URL", conflicts_with_all = ["keystore", "account"], help_heading = "Wallet")]
    signer_url: Option<String>,
    /// The account that the remote signer signs for
    #[arg(long, global = true, value_name = "ADDRESS", conflicts_with_all = ["keystore", "account"], help_heading = "Wallet")]
    signer_account: Option<Address>,
}

impl ChainArgs {
    pub fn access(&self) -> ChainAccess {
        let mut access = ChainAccess::default();
        access.chain = self.chain.clone();
        access.rpc_urls = self.rpc_url.iter().map(|url| url.as_str().into()).collect();
        if access.rpc_urls.is_empty() {
            access.rpc_urls.extend(secrets::RPC_URL.read_or_warn());
        }
        access
    }
}

impl WalletArgs {
    /// A flag overrides the environment, in which Peaklog's own variable overrides Foundry's.
    pub fn access(&self) -> ChainAccess {
        let mut access = self.chain.access();
        access.private_key = secrets::PRIVATE_KEY.read_or_warn();
        access.keystore = keystore(self.keystore.clone(), self.account.clone());
        access.signer_account = self.signer_account;
        if access.keystore.is_none() {
            access.signer_url =
                self.signer_url.as_deref().map(SecretString::from).or(secrets::SIGNER_URL.read_or_warn());
        }
        if access.keystore.is_none() && access.private_key.is_none() {
            let path = variable("ETH_KEYSTORE").map(PathBuf::from);
            access.keystore = keystore(path, variable("ETH_KEYSTORE_ACCOUNT"));
        }
        access.password_file = self.password_file.clone().or(variable("ETH_PASSWORD").map(PathBuf::from));
        if io::stdin().is_terminal() {
            access.ask_password = Some(ask_password);
        }
        access
    }
}

/// The keystore at `path`, or else Foundry's keystore of that account.
fn keystore(path: Option<PathBuf>, account: Option<OsString>) -> Option<PathBuf> {
    let in_foundry = |name| env::home_dir().unwrap_or_default().join(".foundry/keystores").join(name);
    path.or(account.map(in_foundry))
}

fn ask_password(keystore: &Path) -> Option<SecretString> {
    rpassword::prompt_password(format!("Password for {}: ", escape(keystore.display()))).ok().map(Into::into)
}

// Which chains a check asks.
#[derive(Args)]
pub struct CheckChainArgs {
    /// Check the store alone, and ask no chain
    #[arg(long, conflicts_with_all = ["chain", "rpc_url"], help_heading = "Chain")]
    no_chain: bool,
    #[command(flatten)]
    which: ChainArgs,
}

impl CheckChainArgs {
    pub fn access(&self) -> Option<ChainAccess> {
        if self.no_chain { None } else { Some(self.which.access()) }
    }
}
