//! What Peaklog itself knows of chains. It never takes this from a receipt or an RPC.
//!
//! The facts are in `chains.json`, which the TypeScript verifier and the anchorer read too. Chains that
//! follow the same rules form a family. `docs/operate/chains.md` gives the source of each figure.

use std::{collections::HashMap, sync::LazyLock};

use serde::Deserialize;

/// A chain in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KnownChain {
    /// Its name.
    pub name: &'static str,
    /// How many seconds after its stated time a final block may really have been made. `None` if the
    /// chain's rules give no such bound.
    pub slack: Option<u64>,
    /// How many seconds before its stated time a block may really have been made. `None` if `slack` is.
    pub lead: Option<u64>,
    /// Whether it is a test or development chain, where an anchor proves nothing to others.
    pub is_test: bool,
    /// The name of the coin that pays for gas.
    #[doc(hidden)]
    pub coin: &'static str,
    #[doc(hidden)]
    pub l1_fee: L1Fee,
    /// `None` if they are to be worked out from what the RPC quotes.
    #[doc(hidden)]
    pub defaults: Option<ChainDefaults>,
}

/// How a chain charges for the data that it posts to Ethereum.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum L1Fee {
    /// It has no such fee, or counts it as gas.
    None,
    /// By the OP stack's oracle, on top of gas.
    OpStack,
    /// By Scroll's oracle, on top of gas.
    Scroll,
    /// It may be any of these.
    Unknown,
}

/// The anchorer's defaults on a chain, each written as in `peaklog.toml`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct ChainDefaults {
    pub interval: &'static str,
    pub poll: &'static str,
    pub bump_after: &'static str,
    pub max_fee: &'static str,
    pub min_tip: &'static str,
    pub daily_budget: &'static str,
    pub max_finality_lag: &'static str,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'static")]
struct Table {
    families: HashMap<&'static str, Family>,
    chains: Vec<Row>,
}

#[derive(Deserialize)]
struct Family {
    clock: Option<Clock>,
    l1_fee: L1Fee,
    coin: &'static str,
    defaults: Option<ChainDefaults>,
}

/// How many seconds a block's stated time can be behind the true time, and ahead of it.
#[derive(Clone, Copy, Deserialize)]
struct Clock {
    behind: u64,
    ahead: u64,
}

#[derive(Deserialize)]
struct Row {
    id: u64,
    name: &'static str,
    family: &'static str,
    test: bool,
}

static CHAINS: LazyLock<HashMap<u64, KnownChain>> = LazyLock::new(|| {
    let table: Table =
        serde_json::from_str(include_str!("../chains.json")).expect("the tests read this file");
    let known = |row: &Row| {
        let family = &table.families[row.family];
        KnownChain {
            name: row.name,
            slack: family.clock.map(|clock| clock.behind),
            lead: family.clock.map(|clock| clock.ahead),
            is_test: row.test,
            coin: family.coin,
            l1_fee: family.l1_fee,
            defaults: family.defaults,
        }
    };
    table.chains.iter().map(|row| (row.id, known(row))).collect()
});

impl KnownChain {
    /// The chain with this id.
    pub fn find(chain_id: u64) -> Option<Self> {
        CHAINS.get(&chain_id).copied()
    }

    /// Words for any chain id.
    pub fn describe(chain_id: u64) -> String {
        Self::find(chain_id).map_or_else(|| format!("chain {chain_id}"), |chain| chain.name.into())
    }
}
