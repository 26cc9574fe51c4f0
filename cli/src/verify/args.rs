//! What a verifier knows from elsewhere: its pins, and where it gets the time.

use std::env;

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use peaklog_node::{
    ErrorKind, Result,
    chain::{Finality, Observer},
};
use peaklog_prover::{
    Address, Hash, HexBytes,
    verify::{Facts, Lookup, Time, Trust},
};
use secrecy::{ExposeSecret, SecretString};

/// Where a plain `anvil` listens, and its chain id.
const ANVIL: (&str, u64) = ("http://127.0.0.1:8545", 31337);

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

/// The RPCs to ask about `lookups`, given those of `--rpc-url`.
pub async fn observer(urls: &[SecretString], lookups: &[Lookup]) -> Result<Observer> {
    connect(urls, None, is_on_anvil(lookups)).await
}

fn is_on_anvil(lookups: &[Lookup]) -> bool {
    lookups.iter().any(|lookup| lookup.log.chain_id == ANVIL.1)
}

async fn connect(urls: &[SecretString], finality: Option<Finality>, try_anvil: bool) -> Result<Observer> {
    if !urls.is_empty() {
        let urls: Vec<_> = urls.iter().map(ExposeSecret::expose_secret).collect();
        return Observer::connect(&urls, finality).await;
    } else if let Some(url) = env::var("ETH_RPC_URL").ok().filter(|url| !url.is_empty()) {
        return Observer::connect(&[&url], finality).await;
    } else if try_anvil {
        // Nobody chose this RPC, so it may speak for the development chain alone.
        let local = Observer::connect(&[ANVIL.0], finality).await?;
        if local.chain_ids() == [ANVIL.1] {
            return Ok(local);
        }
    }
    Observer::connect(&[], finality).await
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
        if self.key.as_ref().is_some_and(|key| ![32, 1312, 1952, 2592].contains(&key.0.len())) {
            return Err(
                ErrorKind::Usage.error("usage", "--key has the length of neither a key id nor a public key")
            );
        }
        let mut trust = Trust::default();
        (trust.origin, trust.key) = (self.origin, self.key.clone());
        (trust.log_ids, trust.registries) = (self.log_id.clone(), self.registry.clone());
        Ok(trust)
    }

    /// The RPCs to ask about `lookups`. It has none if no chain is to be asked.
    pub async fn observer(&self, lookups: &[Lookup]) -> Result<Observer> {
        if lookups.is_empty() {
            return Observer::connect(&[], None).await;
        }
        self.connect(is_on_anvil(lookups)).await
    }

    /// As [`VerifyArgs::observer`], for look-ups that are not known yet.
    pub async fn any_observer(&self) -> Result<Observer> {
        self.connect(true).await
    }

    async fn connect(&self, try_anvil: bool) -> Result<Observer> {
        if self.no_time || self.block_hash.is_some() {
            return Observer::connect(&[], self.finality).await;
        }
        connect(&self.rpc_url, self.finality, try_anvil).await
    }

    /// Where the verdict's time comes from, given what [`VerifyArgs::observer`] found.
    pub fn time<'a>(&self, facts: &'a Facts) -> Time<'a> {
        match self.chain_id.zip(self.block_hash) {
            Some((chain_id, hash)) => Time::Block { chain_id, hash },
            None if self.no_time => Time::Unasked,
            None => Time::Chains(facts),
        }
    }
}
