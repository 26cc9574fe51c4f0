//! The arguments that name a chain and a wallet. They are Foundry's.

use std::{
    env,
    ffi::OsString,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use clap::Args;
use peaklog_node::chain::Access;
use secrecy::SecretString;

use crate::output::escape;

#[derive(Args)]
pub struct ChainArgs {
    /// The chain's name in peaklog.toml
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
}

impl ChainArgs {
    pub fn access(&self) -> Access {
        let mut access = Access::default();
        access.chain = self.chain.clone();
        access.rpc_urls = self.rpc_url.iter().map(|url| url.as_str().into()).collect();
        if access.rpc_urls.is_empty() {
            access.rpc_urls.extend(secret("ETH_RPC_URL"));
        }
        access
    }
}

impl WalletArgs {
    /// Flags beat the environment, and there Peaklog's own variable beats Foundry's.
    pub fn access(&self) -> Access {
        let named = |name| env::home_dir().unwrap_or_default().join(".foundry/keystores").join(name);
        let mut access = self.chain.access();
        access.private_key = secret("PEAKLOG_PRIVATE_KEY");
        let from_env =
            variable("ETH_KEYSTORE").map(PathBuf::from).or(variable("ETH_KEYSTORE_ACCOUNT").map(named));
        let from_flags = self.keystore.clone().or(self.account.clone().map(named));
        access.keystore = from_flags.or(from_env.filter(|_| access.private_key.is_none()));
        access.password_file = self.password_file.clone().or(variable("ETH_PASSWORD").map(PathBuf::from));
        access.ask_password = io::stdin().is_terminal().then_some(ask_password);
        access
    }
}

fn ask_password(keystore: &Path) -> Option<SecretString> {
    rpassword::prompt_password(format!("Password for {}: ", escape(keystore.display()))).ok().map(Into::into)
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn secret(name: &str) -> Option<SecretString> {
    variable(name).map(|value| value.to_string_lossy().as_ref().into())
}
