//! The secrets that come from a variable, or from the file that the variable with `_FILE` added names.

use std::sync::OnceLock;

use peaklog_node::{Result, sys::secret};
use secrecy::SecretString;

use crate::output::Output;

/// One such variable. Its file is read once, since it may be a pipe.
pub struct Secret {
    name: &'static str,
    value: OnceLock<Result<Option<SecretString>>>,
}

pub static RPC_URL: Secret = Secret::named("ETH_RPC_URL");
pub static PRIVATE_KEY: Secret = Secret::named("PEAKLOG_PRIVATE_KEY");
pub static SIGNER_URL: Secret = Secret::named("PEAKLOG_SIGNER_URL");
pub static HUB_TOKEN: Secret = Secret::named("PEAKLOG_HUB_TOKEN");

impl Secret {
    const fn named(name: &'static str) -> Self {
        Self { name, value: OnceLock::new() }
    }

    /// Its value. A file that cannot be read is an error.
    pub fn read(&self) -> Result<Option<SecretString>> {
        self.value.get_or_init(|| secret::variable(self.name)).clone()
    }

    /// As [`Secret::read`], with a warning in place of the error, for commands that may not need the value.
    pub fn read_or_warn(&self) -> Option<SecretString> {
        self.read().unwrap_or_else(|error| {
            Output::new(false).warn(error);
            None
        })
    }
}
