//! Gets one transaction mined: one nonce in flight, every attempt stored before it is sent.

use peaklog_prover::Hash;

use super::{
    Account, Chain, Ending, Flight, Halt, Job, Ledger, Machine, Mined, Signer, State, Stop, records::elapsed,
};
use crate::chain::{
    Wei,
    registry::revert_reason,
    rpc::{Block, RpcError},
};

/// The span of a budget, in milliseconds.
pub const DAY: u64 = 24 * 3_600_000;

/// Sends for one account, as it stands at one block.
pub struct Courier<'a, C, L> {
    pub machine: &'a Machine<'a, C, L>,
    pub latest: &'a Block,
    pub account: Account,
}

impl<C: Chain, L: Ledger> Courier<'_, C, L> {
    /// Finds out what flights cost whose nonce is spent. Returns whether some are still unknown.
    pub async fn settle(&self, state: &mut State) -> Result<bool, Halt> {
        let Machine { chain, ledger, policy, now } = *self.machine;
        let mut unknown = false;
        for mut flight in ledger.open_flights().await? {
            if flight.sender == self.account.address && flight.nonce >= self.account.nonce {
                continue;
            }
            if let Some((hash, Mined { succeeded, cost, .. })) = self.mined(&flight).await {
                flight.ending = Some(Ending { at: now, cost, paid: true, mined: Some(hash) });
                if succeeded {
                    state.price = Some(cost);
                } else {
                    tracing::warn!(nonce = flight.nonce, "the transaction reverted");
                    state.reverted_at = Some(now);
                }
            } else if elapsed(*flight.passed_at.get_or_insert(now), policy.bump_after, now) {
                tracing::warn!(
                    nonce = flight.nonce,
                    "no receipt for any attempt; was the nonce used elsewhere?"
                );
                let paid = match flight.job {
                    Job::Anchor { to, .. } => chain.anchored_at(to, self.latest.number).await?.is_some(),
                    Job::Call { .. } => false,
                };
                flight.ending = Some(Ending { at: now, cost: flight.reserved, paid, mined: None });
            }
            unknown |= flight.ending.is_none();
            ledger.save_flight(&flight).await?;
        }
        Ok(unknown)
    }

    /// The receipt of whichever attempt was mined. A null, an error and a block that is not canonical all
    /// mean that it is not known yet.
    async fn mined(&self, flight: &Flight) -> Option<(Hash, Mined)> {
        for hash in flight.attempts.iter().rev() {
            match self.machine.chain.receipt(*hash).await {
                Ok(Some(mined)) if self.machine.stands(mined.block).await == Ok(true) => {
                    return Some((*hash, mined));
                }
                Err(RpcError::Failed(_) | RpcError::Busy) => return None,
                _ => {}
            }
        }
        None
    }

    /// Signs, replaces or repeats the transaction for `job`, as its timers say. `earlier` is the flight at
    /// the account's nonce. Returns whether it is overdue and was sent again.
    pub async fn pursue(
        &self,
        job: Job,
        earlier: Option<Flight>,
        signer: &impl Signer,
        state: &mut State,
    ) -> Result<bool, Halt> {
        let Machine { ledger, policy, now, .. } = *self.machine;
        let mut held = None;
        let mut flight = match earlier {
            // A reorg undid it, so it may cost again.
            Some(flight) if flight.job == job && (flight.passed_at.is_some() || flight.ending.is_some()) => {
                let flight = Flight { started_at: now, passed_at: None, ending: None, ..flight.unsent() };
                ledger.save_flight(&flight).await?;
                flight
            }
            Some(flight) if flight.job == job => {
                let patience = if flight.underpriced { policy.resend_after } else { policy.bump_after };
                match flight.pooled_at {
                    Some(at) if elapsed(at, patience, now) => {
                        match self.sign(job, Some(&flight), signer, state).await {
                            Err(Halt::Stop(stop)) => {
                                held = Some(stop);
                                flight
                            }
                            signed => signed?,
                        }
                    }
                    _ => flight,
                }
            }
            other => self.sign(job, other.as_ref(), signer, state).await?,
        };
        let resend = flight.sent_at.is_none_or(|at| elapsed(at, policy.resend_after, now));
        if resend {
            self.broadcast(&mut flight).await?;
        }
        held.map_or(Ok(resend && elapsed(flight.started_at, policy.bump_after, now)), |stop| Err(stop.into()))
    }

    /// Adds an attempt at the account's nonce, if it would succeed and the money allows.
    async fn sign(
        &self,
        job: Job,
        earlier: Option<&Flight>,
        signer: &impl Signer,
        state: &mut State,
    ) -> Result<Flight, Halt> {
        let Machine { chain, ledger, policy, now } = *self.machine;
        let Account { address: sender, nonce, balance } = self.account;
        let quote = chain.quote(sender, &job, self.latest).await.map_err(refusal)?;
        state.price = Some(quote.likely_cost(policy));
        let replaced = earlier.filter(|flight| flight.job == job);
        let fees = match replaced {
            Some(flight) if flight.gas >= quote.gas => quote.fees_over(flight.fees, policy),
            // It has too little gas ever to succeed, so even fees that cannot replace it are better.
            Some(flight) => quote.fees_over(flight.fees, policy).or(quote.fees(policy)),
            None => quote.fees(policy),
        };
        let fees =
            fees.ok_or(Stop::Ceiling { ceiling: Wei(policy.max_fee), base_fee: Wei(quote.base_fee) })?;
        let cost = quote.worst_cost(fees);
        if cost > balance {
            return Err(Stop::NoFunds { account: sender, balance: Wei(balance), needed: Wei(cost) }.into());
        }
        let (since, reserved) =
            (now.saturating_sub(DAY), cost.max(earlier.map_or(0, |flight| flight.reserved)));
        let charged =
            ledger.charged(since).await?.saturating_sub(earlier.map_or(0, |flight| flight.charge(since)));
        if charged.saturating_add(reserved) > policy.daily_budget {
            let (budget, charged, needed) = (Wei(policy.daily_budget), Wei(charged), Wei(reserved));
            return Err(Stop::Budget { budget, charged, needed }.into());
        }

        let (hash, raw) = signer.sign(&job, nonce, quote.gas_limit(), fees)?; // A crash here leaves nothing.
        let flight = Flight {
            sender,
            nonce,
            attempts: earlier.iter().flat_map(|flight| &flight.attempts).copied().chain([hash]).collect(),
            job,
            raw,
            gas: quote.gas_limit(),
            fees,
            reserved,
            started_at: replaced.map_or(now, |flight| flight.started_at),
            sent_at: None,
            pooled_at: None,
            underpriced: false,
            passed_at: None,
            ending: None,
        };
        ledger.save_flight(&flight).await?; // Committed: a restart sends these same bytes.
        let (size, attempt, max_fee) = (flight.job.size(), flight.attempts.len(), Wei(fees.cap));
        tracing::info!(size, nonce, attempt, %hash, %max_fee, "sending");
        Ok(flight)
    }

    /// Sends the last attempt. The reply only sets timers: whether it was mined is for the chain to say.
    async fn broadcast(&self, flight: &mut Flight) -> Result<(), Halt> {
        let Machine { chain, ledger, now, .. } = *self.machine;
        let text = match chain.send(&flight.raw).await {
            Ok(()) => None,
            Err(RpcError::Refused(text)) => Some(text),
            // It may have been sent. Trouble on the way is no reason to pay more.
            Err(error) => return Err(error.into()),
        };
        let hint = text.as_deref().map_or(Hint::Pooled, Hint::of);
        if let Hint::Pooled | Hint::Underpriced | Hint::Other = hint {
            flight.pooled_at.get_or_insert(now);
            flight.underpriced = hint == Hint::Underpriced;
        }
        if let Hint::Pooled | Hint::Underpriced | Hint::NonceSpent = hint {
            flight.sent_at = Some(now);
        }
        ledger.save_flight(flight).await?;
        let (account, balance, needed) = (flight.sender, Wei(self.account.balance), Wei(flight.reserved));
        match (hint, text) {
            (Hint::NoFunds, _) => Err(Stop::NoFunds { account, balance, needed }.into()),
            (Hint::Other, Some(text)) => Err(RpcError::Refused(text).into()),
            _ => Ok(()),
        }
    }
}

impl Flight {
    fn unsent(self) -> Self {
        Self { sent_at: None, pooled_at: None, underpriced: false, ..self }
    }
}

/// Why a job could not be quoted.
pub fn refusal(error: RpcError) -> Halt {
    match error {
        RpcError::Reverted(data) => Stop::WouldRevert(revert_reason(&data)).into(),
        error => error.into(),
    }
}

/// What a refusal to take a transaction seems to mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Hint {
    Pooled,
    Underpriced,
    NonceSpent,
    NoFunds,
    Other,
}

impl Hint {
    fn of(text: &str) -> Self {
        let letters: String =
            text.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| letters.contains(word));
        match () {
            () if has(&["alreadyknown", "alreadyimported", "alreadyexists"]) => Self::Pooled,
            () if letters.starts_with("knowntransaction") => Self::Pooled,
            () if has(&["underpriced", "feetoolow", "basefee", "replace", "pricebelow"]) => Self::Underpriced,
            () if has(&["noncetoolow", "oldnonce"]) => Self::NonceSpent,
            () if has(&["insufficientfunds", "exceedsaccountbalance"]) => Self::NoFunds,
            () => Self::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Hint;

    #[test]
    fn the_words_of_geth_and_besu_are_understood() {
        for (text, hint) in [
            ("already known", Hint::Pooled),
            ("Known transaction", Hint::Pooled),
            ("unknown transaction type", Hint::Other),
            ("replacement transaction underpriced", Hint::Underpriced),
            ("Gas price below configured minimum gas price", Hint::Underpriced),
            ("Nonce too low", Hint::NonceSpent),
            ("Nonce too high", Hint::Other),
            ("Upfront gas cost exceeds account balance", Hint::NoFunds),
        ] {
            assert_eq!(Hint::of(text), hint, "{text}");
        }
    }
}
