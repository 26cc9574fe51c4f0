//! Signed transactions, and what they cost.

use peaklog_prover::Address;
use rusqlite::{Params, params};

use super::{from_json, to_json};
use crate::{Result, chain::machine::Flight, store::Db};

/// Anchors and errands are kept apart, so that neither takes the other's transaction for a stale one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lane {
    pub chain_id: u64,
    pub is_errand: bool,
}

impl Db {
    pub fn flight(&self, lane: Lane, sender: Address, nonce: u64) -> Result<Option<Flight>> {
        let sql =
            "SELECT flight FROM flights WHERE chain_id = ? AND is_errand = ? AND sender = ? AND nonce = ?";
        self.first(sql, params![lane.chain_id, lane.is_errand, sender.0, nonce], from_json)
    }

    pub fn open_flights(&self, lane: Lane) -> Result<Vec<Flight>> {
        let sql = "SELECT flight FROM flights INDEXED BY flights_by_end
                   WHERE chain_id = ? AND is_errand = ? AND ended_at IS NULL ORDER BY nonce";
        self.all(sql, params![lane.chain_id, lane.is_errand], from_json)
    }

    /// The nonces of the flights that do not give their checksum.
    pub fn damaged_flights(&self) -> Result<Vec<u64>> {
        let rows = self.all("SELECT nonce, checksum, CAST(flight AS BLOB) FROM flights", [], |row| {
            let is_whole = blake3::hash(&row.get::<_, Vec<u8>>(2)?) == row.get::<_, [u8; 32]>(1)?;
            Ok((!is_whole).then_some(row.get(0)?))
        })?;
        Ok(rows.into_iter().flatten().collect())
    }

    pub fn save_flight(&self, lane: Lane, flight: &Flight) -> Result<()> {
        let cost = i64::try_from(flight.charge(0)).unwrap_or(i64::MAX);
        let (ended_at, paid) = (flight.ending.map(|end| end.at), flight.ending.is_some_and(|end| end.paid));
        let json = to_json(flight);
        let checksum: [u8; 32] = blake3::hash(json.as_bytes()).into();
        let row = params![
            lane.chain_id,
            lane.is_errand,
            flight.sender.0,
            flight.nonce,
            ended_at,
            cost,
            paid,
            checksum,
            json
        ];
        self.execute("INSERT OR REPLACE INTO flights VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row).map(|_| ())
    }

    /// What anchors have taken from a budget that starts at `since`.
    pub fn charged(&self, chain_id: u64, since: u64) -> Result<u128> {
        let open = self.total("chain_id = ? AND is_errand = 0 AND ended_at IS NULL", [chain_id])?;
        Ok(open + self.total("chain_id = ? AND is_errand = 0 AND ended_at >= ?", [chain_id, since])?)
    }

    /// All that was paid on a chain.
    pub fn spent(&self, chain_id: u64) -> Result<u128> {
        self.total("chain_id = ? AND paid", [chain_id])
    }

    /// In two halves, since ten ether overflow SQLite's integers.
    fn total(&self, condition: &str, params: impl Params) -> Result<u128> {
        let halves = "coalesce(sum(cost >> 32), 0), coalesce(sum(cost & 0xffffffff), 0)";
        let sql = format!("SELECT {halves} FROM flights WHERE {condition}");
        let (high, low): (u64, u64) =
            self.first(&sql, params, |row| Ok((row.get(0)?, row.get(1)?)))?.unwrap_or_default();
        Ok((u128::from(high) << 32) + u128::from(low))
    }
}
