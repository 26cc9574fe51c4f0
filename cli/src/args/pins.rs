//! What a verifier knows from elsewhere: its pins, and where it gets the time.

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use peaklog_node::{
    ErrorKind, Result,
    chain::Observer,
    config::Finality,
    evidence::{Rpcs, TimeSource},
};
use peaklog_prover::{Address, Hash, HexBytes, verify::Trust};
use secrecy::SecretString;

/// The bytes in a key id or an Ed25519 key, and in each of the three sizes of ML-DSA key.
const KEY_LENGTHS: [usize; 4] = [32, 1312, 1952, 2592];

#[derive(Args, Clone)]
pub struct VerifyArgs {
    /// The log must have this origin
    #[arg(long, value_name = "HASH", help_heading = "Pins")]
    origin: Option<Hash>,
    /// This key, given by its id or its public bytes, must have signed for the log
    #[arg(long, value_name = "HEX", help_heading = "Pins")]
    key: Option<HexBytes>,
    /// Count only anchors under this log id; may be repeated
    #[arg(long, value_name = "HASH", help_heading = "Pins")]
    log_id: Vec<Hash>,
    /// Trust this contract as well as the released registry; may be repeated
    #[arg(long, value_name = "ADDRESS", help_heading = "Pins")]
    registry: Vec<Address>,

    /// An RPC that you trust; give one for each chain [env: ETH_RPC_URL]
    #[arg(long, value_name = "URL", help_heading = "Time")]
    rpc_url: Vec<SecretString>,
    /// Which block settles an anchor [default: finalized, but latest on Anvil]
    #[arg(long, value_parser = finality_parser(), help_heading = "Time")]
    finality: Option<Finality>,
    /// Use no network: check the anchors' evidence against this final block
    #[arg(
        long,
        value_name = "HASH",
        requires = "chain_id",
        conflicts_with = "finality",
        help_heading = "Time"
    )]
    block_hash: Option<Hash>,
    /// The chain that --block-hash is from
    #[arg(long, value_name = "ID", requires = "block_hash", help_heading = "Time")]
    chain_id: Option<u64>,
    /// Check all but the time; needs --origin or --key
    #[arg(long, conflicts_with_all = ["block_hash", "finality"], help_heading = "Time")]
    no_time: bool,
}

fn finality_parser() -> impl TypedValueParser<Value = Finality> {
    PossibleValuesParser::new(["finalized", "latest"]).try_map(|name| name.parse::<Finality>())
}

/// The RPCs of `--rpc-url`, or else that of `ETH_RPC_URL`.
pub fn rpcs(urls: &[SecretString], finality: Option<Finality>) -> Rpcs {
    let mut urls = urls.to_vec();
    if urls.is_empty() {
        urls.extend(super::secrets::RPC_URL.read_or_warn());
    }
    Rpcs { urls, finality }
}

impl VerifyArgs {
    /// The pins.
    pub fn trust(&self) -> Result<Trust> {
        if self.no_time && self.origin.is_none() && self.key.is_none() {
            let error = ErrorKind::Usage
                .error("usage", "--no-time needs a pin, or anyone could have made the evidence");
            return Err(error.hint("add --origin or --key, with a value that you got from the log's keeper"));
        }
        // A mistyped pin must not be reported as forged evidence.
        if self.key.as_ref().is_some_and(|key| !KEY_LENGTHS.contains(&key.0.len())) {
            return Err(
                ErrorKind::Usage.error("usage", "--key has the length of neither a key id nor a public key")
            );
        }
        let mut trust = Trust::default();
        trust.origin = self.origin;
        trust.key = self.key.clone();
        trust.log_ids = self.log_id.clone();
        trust.registries = self.registry.clone();
        Ok(trust)
    }

    /// Where the verdict's time comes from.
    pub fn time_source(&self) -> TimeSource {
        match self.block() {
            Some((chain_id, hash)) => TimeSource::Block { chain_id, hash },
            None if self.no_time => TimeSource::Unasked,
            None => TimeSource::Chains(rpcs(&self.rpc_url, self.finality)),
        }
    }

    /// The chain id and hash of `--block-hash`.
    pub fn block(&self) -> Option<(u64, Hash)> {
        self.chain_id.zip(self.block_hash)
    }

    /// Connects to the RPCs, unless no chain is to be asked. A command that goes on for long calls this
    /// before each step, since an RPC may have been down the last time.
    pub async fn observer(&self) -> Result<Option<Observer>> {
        match self.time_source() {
            TimeSource::Chains(rpcs) => rpcs.connect().await.map(Some),
            _ => Ok(None),
        }
    }
}
