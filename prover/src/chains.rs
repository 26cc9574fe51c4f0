//! What the verifier itself knows of chains. It never takes this from a file or an RPC.

/// A chain whose rules on block times are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KnownChain {
    /// Its name.
    pub name: &'static str,
    /// How many seconds after its stated time a final block may really have been made.
    pub slack: Option<u64>,
    /// Whether it is a test or development chain, where an anchor proves nothing to others.
    pub is_test: bool,
}

/// A block is made within its slot.
const ETHEREUM: Option<u64> = Some(12);
/// The sequencing window, 3,600 blocks of Ethereum.
const OP_STACK: Option<u64> = Some(3_600 * 12);
/// How far back the sequencer's inbox lets a time lie.
const ARBITRUM: Option<u64> = Some(24 * 3_600);

impl KnownChain {
    /// The chain with this id.
    pub fn find(chain_id: u64) -> Option<Self> {
        let (name, slack, is_test) = match chain_id {
            1 => ("Ethereum", ETHEREUM, false),
            10 => ("OP Mainnet", OP_STACK, false),
            8453 => ("Base", OP_STACK, false),
            42161 => ("Arbitrum One", ARBITRUM, false),
            11155111 => ("Sepolia", ETHEREUM, true),
            17000 => ("Holesky", ETHEREUM, true),
            560048 => ("Hoodi", ETHEREUM, true),
            11155420 => ("OP Sepolia", OP_STACK, true),
            84532 => ("Base Sepolia", OP_STACK, true),
            421614 => ("Arbitrum Sepolia", ARBITRUM, true),
            31337 => ("Anvil", None, true),
            1337 => ("a development chain", None, true),
            _ => return None,
        };
        Some(Self { name, slack, is_test })
    }

    /// Words for any chain id.
    pub fn describe(chain_id: u64) -> String {
        Self::find(chain_id).map_or_else(|| format!("chain {chain_id}"), |chain| chain.name.into())
    }
}
