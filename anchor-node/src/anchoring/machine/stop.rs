//! What each [`Stop`] means for the anchorer, and how it is explained to the keeper.

use peaklog_prover::Address;

use crate::{Error, ErrorKind, chain::rpc::RpcError, store::anchoring::Stop};

/// Why a step ended early.
#[derive(Debug)]
pub(crate) enum StepError {
    Stop(Stop),
    /// The store or the wallet failed. Unlike a stop, this is not recorded.
    Local(Error),
}

impl Stop {
    /// Whether another RPC might do better.
    pub fn is_of_rpc(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::WrongChain { .. } | Self::Lagging { .. })
    }

    /// Whether another node might not meet it, since that has its own wallet and its own way to the network.
    pub fn may_be_local(&self) -> bool {
        self.is_of_rpc()
            || matches!(self, Self::NotWriter { .. } | Self::SignerFailed(_) | Self::SignerMismatch(_))
    }

    /// Whether it tends to go away by itself.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Lagging { .. })
    }

    /// Whether it may still apply after a step without a wallet. Such a step sends nothing, so it cannot
    /// find out whether sending works again.
    pub fn survives_read_only_step(&self, writer: Option<Address>, balance: u128) -> bool {
        match self {
            Self::NoFunds { needed, .. } => balance < needed.0,
            Self::NotWriter { wallet, .. } => writer != Some(*wallet),
            Self::SignerFailed(_) | Self::SignerMismatch(_) => true,
            _ => matches!(self, Self::WouldRevert(_) | Self::Budget { .. } | Self::Ceiling { .. }),
        }
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        use ErrorKind::{Invalid, Unavailable, Usage};
        match stop {
            Stop::Unreachable(why) => RpcError::unreachable(why),
            Stop::WrongChain { expected, found } => Usage
                .error("wrong_chain", format!("the RPC serves chain {found}, not chain {expected}"))
                .hint("correct --rpc-url, ETH_RPC_URL or the chain's .rpc file"),
            Stop::Lagging { block } => Unavailable
                .error("rpc_lagging", format!("the RPC is at block {block}, behind a final anchor"))
                .hint("wait for it to catch up, or add a fallback RPC"),
            Stop::NotRegistered => Usage
                .error("not_registered", "the log is not registered on this chain")
                .hint("peaklog deploy --broadcast"),
            Stop::Retired => Usage
                .error("log_retired", "the log is retired on this chain")
                .hint("peaklog owner next-generation --broadcast, or take the chain out of peaklog.toml"),
            Stop::Forked { chain_size, local_size } => {
                let how = if chain_size > local_size {
                    format!("has only {local_size}")
                } else {
                    "has others".into()
                };
                let message = format!("the chain has anchored {chain_size} entries, and this log {how}");
                Invalid.error("log_forked", format!("{message}; anchoring there has stopped")).hint(
                    "restore the missing entries from a backup, or go on as the next generation with \
                     peaklog owner next-generation --broadcast (and a new writer, if its key was stolen)",
                )
            }
            Stop::Behind => Unavailable
                .error("log_behind", "nothing is anchored while the log refuses records")
                .hint("restore a later backup, or go on without the lost entries by peaklog resume"),
            Stop::NotWriter { wallet, writer } => Usage
                .error("not_writer", format!("the wallet is {wallet}, but only {writer} may anchor"))
                .hint(format!(
                    "use the writer's --keystore, or as the owner: peaklog owner set-writer {wallet}"
                )),
            Stop::WouldRevert(why) => Usage
                .error("would_revert", format!("the registry would refuse this: {why}"))
                .hint("peaklog owner show, or peaklog check"),
            Stop::SignerFailed(why) => Unavailable
                .error("signer_unavailable", format!("the remote signer did not sign: {why}"))
                .hint("check that it is up, holds the account's key, and allows this transaction"),
            Stop::SignerMismatch(how) => Unavailable
                .error("signer_mismatch", format!("what the remote signer returned {how}, so it was not sent"))
                .hint("check the signer's chain id and settings; if they are right, suspect it and replace the writer"),
            Stop::NoFunds { account, balance, needed } => Unavailable
                .error(
                    "insufficient_funds",
                    format!("insufficient funds: {account} has {balance}, and needs {needed}"),
                )
                .hint(format!("fund {account} on this chain, then try again")),
            Stop::Budget { budget, charged, needed } => {
                let message = format!(
                    "the daily budget of {budget} is reached: the last 24 hours took {charged}, \
                     and the next transaction could take {needed}"
                );
                Unavailable
                    .error("budget_reached", message)
                    .hint("wait, or raise daily_budget: peaklog deploy --daily-budget AMOUNT --broadcast")
            }
            Stop::Ceiling { ceiling, base_fee } => {
                let message =
                    format!("fees are at the ceiling of {ceiling} per gas; the base fee is {base_fee}");
                Unavailable
                    .error("fee_ceiling", message)
                    .hint("wait for fees to fall, or raise max_fee: peaklog deploy --max-fee AMOUNT --broadcast")
            }
        }
    }
}

impl From<Stop> for StepError {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<RpcError> for StepError {
    fn from(error: RpcError) -> Self {
        Self::Stop(Stop::Unreachable(error.to_string()))
    }
}

impl From<Error> for StepError {
    fn from(error: Error) -> Self {
        Self::Local(error)
    }
}

impl From<StepError> for Error {
    fn from(error: StepError) -> Self {
        match error {
            StepError::Stop(stop) => stop.into(),
            StepError::Local(error) => error,
        }
    }
}
