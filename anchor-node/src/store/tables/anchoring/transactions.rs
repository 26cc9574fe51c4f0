//! Signed transactions, and what they cost. They are stored as JSON in the table `flights`.

use peaklog_prover::{Address, Hash, Head, HexBytes};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{from_json, to_json};
use crate::{
    Result,
    config::units::UnixMillis,
    store::{Db, Params, connection::upsert},
};

/// One chain's anchors, or its admin transactions. The two are stored apart, so that neither sender
/// mistakes the other's transaction for an outdated one of its own and replaces it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TxQueue {
    pub chain_id: u64,
    pub is_admin: bool,
}

/// What a transaction is to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Job {
    /// Moves the log's head in the registry, with the proof that `to` extends `from`.
    Anchor { log_id: Hash, from: Head, to: Head, proof: Vec<Hash> },
    /// Any other call.
    Call { to: Address, data: HexBytes },
}

impl Job {
    /// Whether this is an anchor of `log` on top of `head`.
    pub fn extends(&self, log: Hash, head: Head) -> bool {
        matches!(self, Self::Anchor { log_id, from, .. } if *log_id == log && *from == head)
    }

    /// The size that it anchors.
    pub fn size(&self) -> Option<u64> {
        if let Self::Anchor { to, .. } = self { Some(to.size) } else { None }
    }
}

/// The fees of an EIP-1559 transaction, in wei per gas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fees {
    pub cap: u128,
    pub tip: u128,
}

/// Every attempt to use one nonce. At most one of them can be mined.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PendingTx {
    pub sender: Address,
    pub nonce: u64,
    /// The hash of every attempt. `job`, `raw`, `gas` and `fees` describe the last one.
    pub attempts: Vec<Hash>,
    pub job: Job,
    pub raw: HexBytes,
    pub gas: u64,
    pub fees: Fees,
    /// The most that any attempt can cost, in wei.
    pub reserved: u128,
    /// When the first attempt at this job was signed.
    pub started_at: UnixMillis,
    /// When an RPC last replied to the sending of the last attempt.
    pub sent_at: Option<UnixMillis>,
    /// Since when the last attempt has waited in a transaction pool.
    pub pooled_at: Option<UnixMillis>,
    /// Whether a pool has found the last attempt too cheap.
    pub underpriced: bool,
    /// When the chain first showed the nonce as used.
    #[serde(rename = "passed_at")]
    pub nonce_used_at: Option<UnixMillis>,
    /// `None` until the cost is known.
    #[serde(rename = "ending")]
    pub outcome: Option<TxOutcome>,
}

/// How a [`PendingTx`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TxOutcome {
    pub at: UnixMillis,
    /// The cost by its receipt, in wei. Without a receipt, it is the most that it can have been.
    pub cost: u128,
    /// False if there is no sign that any attempt was mined.
    pub paid: bool,
    /// The attempt that has a receipt.
    pub mined: Option<Hash>,
}

impl PendingTx {
    /// What it takes from a budget that starts at `since`.
    pub fn charge(&self, since: UnixMillis) -> u128 {
        match self.outcome {
            None => self.reserved,
            Some(outcome) if outcome.at >= since => outcome.cost,
            Some(_) => 0,
        }
    }
}

impl Db {
    /// The transaction at this nonce, whether or not it has ended.
    pub fn pending_tx(&self, queue: TxQueue, sender: Address, nonce: u64) -> Result<Option<PendingTx>> {
        let sql =
            "SELECT flight FROM flights WHERE chain_id = ? AND is_errand = ? AND sender = ? AND nonce = ?";
        self.first(sql, params![queue.chain_id, queue.is_admin, sender.0, nonce], from_json)
    }

    /// The transactions whose cost is not known yet, by nonce.
    pub fn open_txs(&self, queue: TxQueue) -> Result<Vec<PendingTx>> {
        let sql = "SELECT flight FROM flights INDEXED BY flights_by_end
                   WHERE chain_id = ? AND is_errand = ? AND ended_at IS NULL ORDER BY nonce";
        self.all(sql, params![queue.chain_id, queue.is_admin], from_json)
    }

    /// The nonces of the transactions whose JSON does not match its checksum.
    pub fn damaged_txs(&self) -> Result<Vec<u64>> {
        let rows = self.all("SELECT nonce, checksum, flight FROM flights", [], |row| {
            let is_whole =
                blake3::hash(row.get_ref(2)?.as_bytes().unwrap_or_default()) == row.get::<_, [u8; 32]>(1)?;
            Ok((!is_whole).then_some(row.get(0)?))
        })?;
        Ok(rows.into_iter().flatten().collect())
    }

    pub fn save_tx(&self, queue: TxQueue, tx: &PendingTx) -> Result<()> {
        let cost = i64::try_from(tx.charge(UnixMillis::EPOCH)).unwrap_or(i64::MAX);
        let ended_at = tx.outcome.map(|outcome| outcome.at.0);
        let paid = tx.outcome.is_some_and(|outcome| outcome.paid);
        let json = to_json(tx);
        let checksum: [u8; 32] = blake3::hash(json.as_bytes()).into();
        let row = params![
            queue.chain_id,
            queue.is_admin,
            tx.sender.0,
            tx.nonce,
            ended_at,
            cost,
            paid,
            checksum,
            json
        ];
        let key = ["chain_id", "is_errand", "sender", "nonce"];
        self.execute(&upsert("flights", &key, &["ended_at", "cost", "paid", "checksum", "flight"]), row)?;
        Ok(())
    }

    /// What anchors have taken from a budget that starts at `since`, in wei.
    pub fn charged(&self, chain_id: u64, since: UnixMillis) -> Result<u128> {
        let open = self.total_cost("chain_id = ? AND is_errand = 0 AND ended_at IS NULL", [chain_id])?;
        let ended =
            self.total_cost("chain_id = ? AND is_errand = 0 AND ended_at >= ?", [chain_id, since.0])?;
        Ok(open + ended)
    }

    /// All that was paid on a chain, in wei.
    pub fn spent(&self, chain_id: u64) -> Result<u128> {
        self.total_cost("chain_id = ? AND paid != 0", [chain_id])
    }

    /// Sums the high and low 32 bits apart, since ten ether would overflow a 64-bit integer.
    fn total_cost(&self, condition: &str, params: impl Params) -> Result<u128> {
        let halves = "CAST(coalesce(sum(cost >> 32), 0) AS BIGINT), CAST(coalesce(sum(cost & 4294967295), 0) AS BIGINT)";
        let sql = format!("SELECT {halves} FROM flights WHERE {condition}");
        let (high, low): (u64, u64) =
            self.first(&sql, params, |row| Ok((row.get(0)?, row.get(1)?)))?.unwrap_or_default();
        Ok((u128::from(high) << 32) + u128::from(low))
    }
}
