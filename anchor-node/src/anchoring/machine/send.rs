//! Gets one transaction mined. Only one nonce is in use at a time, and every attempt is stored before it
//! is sent, so a crash can never make us forget a transaction that may cost money.

use std::time::Duration;

use peaklog_prover::Hash;

use super::{Chain, Ledger, Machine, Signer, StepError};
use crate::{
    chain::{
        registry::revert_reason,
        rpc::{Account, Block, Mined, RpcError},
    },
    config::units::Wei,
    store::anchoring::{BlockRef, Job, PendingTx, State, Stop, TxOutcome},
};

/// The time over which spending is compared with the budget.
pub const BUDGET_SPAN: Duration = Duration::from_secs(24 * 3_600);

/// Sends for one account, as it stands at one block.
pub struct TxSender<'a, C, L> {
    pub machine: &'a Machine<'a, C, L>,
    pub latest: &'a Block,
    pub account: Account,
}

impl<C: Chain, L: Ledger> TxSender<'_, C, L> {
    /// Records the cost of each transaction whose nonce is used. Returns whether some cost is still unknown.
    pub async fn settle(&self, state: &mut State) -> Result<bool, StepError> {
        let Machine { chain, ledger, policy, now } = *self.machine;
        let mut unknown = false;
        for mut tx in ledger.open_txs().await? {
            if tx.sender == self.account.address && tx.nonce >= self.account.nonce {
                continue;
            }
            if let Some((hash, Mined { succeeded, cost, .. })) = self.mined(&tx).await {
                tx.outcome = Some(TxOutcome { at: now, cost, paid: true, mined: Some(hash) });
                if succeeded {
                    state.price = Some(cost);
                } else {
                    tracing::warn!(nonce = tx.nonce, "the transaction reverted");
                    state.reverted_at = Some(now);
                }
            } else if now.has_waited(*tx.nonce_used_at.get_or_insert(now), policy.bump_after) {
                tracing::warn!(nonce = tx.nonce, "no receipt for any attempt; was the nonce used elsewhere?");
                let paid = match tx.job {
                    Job::Anchor { to, .. } => chain.anchored_at(to, self.latest.number).await?.is_some(),
                    Job::Call { .. } => false,
                };
                tx.outcome = Some(TxOutcome { at: now, cost: tx.reserved, paid, mined: None });
            }
            unknown |= tx.outcome.is_none();
            ledger.save_tx(&tx).await?;
        }
        Ok(unknown)
    }

    /// The receipt of whichever attempt was mined. A null, an error and a block that is not canonical all
    /// mean that it is not known yet.
    async fn mined(&self, tx: &PendingTx) -> Option<(Hash, Mined)> {
        for hash in tx.attempts.iter().rev() {
            match self.machine.chain.receipt(*hash).await {
                Ok(Some(mined)) => {
                    let block = BlockRef { number: mined.block_number, hash: mined.block_hash };
                    if self.machine.is_canonical(block).await == Ok(true) {
                        return Some((*hash, mined));
                    }
                }
                Err(RpcError::Failed(_) | RpcError::Busy(_)) => return None,
                _ => {}
            }
        }
        None
    }

    /// Signs, replaces or repeats the transaction for `job`, as its timers say. `earlier` is what is stored at
    /// the account's nonce. Returns whether it is overdue and was sent again.
    pub async fn submit(
        &self,
        job: Job,
        earlier: Option<PendingTx>,
        signer: &impl Signer,
        state: &mut State,
    ) -> Result<bool, StepError> {
        let Machine { ledger, policy, now, .. } = *self.machine;
        // If the fees cannot be raised, the old attempt is still sent again before the stop is reported.
        let mut cannot_bump = None;
        let mut tx = match earlier {
            // Its nonce was used and is free again, so a reorg undid it. It counts as pending once more.
            Some(tx) if tx.job == job && (tx.nonce_used_at.is_some() || tx.outcome.is_some()) => {
                let tx = PendingTx { started_at: now, nonce_used_at: None, outcome: None, ..tx.unsent() };
                ledger.save_tx(&tx).await?;
                tx
            }
            Some(tx) if tx.job == job => {
                let patience = if tx.underpriced { policy.resend_after } else { policy.bump_after };
                match tx.pooled_at {
                    Some(at) if now.has_waited(at, patience) => {
                        match self.sign(job, Some(&tx), signer, state).await {
                            Err(StepError::Stop(stop)) => {
                                cannot_bump = Some(stop);
                                tx
                            }
                            signed => signed?,
                        }
                    }
                    _ => tx,
                }
            }
            other => self.sign(job, other.as_ref(), signer, state).await?,
        };
        let resend = tx.sent_at.is_none_or(|at| now.has_waited(at, policy.resend_after));
        if resend {
            self.broadcast(&mut tx).await?;
        }
        match cannot_bump {
            Some(stop) => Err(stop.into()),
            None => Ok(resend && now.has_waited(tx.started_at, policy.bump_after)),
        }
    }

    /// Adds an attempt at the account's nonce, if it would succeed and the money allows.
    async fn sign(
        &self,
        job: Job,
        earlier: Option<&PendingTx>,
        signer: &impl Signer,
        state: &mut State,
    ) -> Result<PendingTx, StepError> {
        let Machine { chain, ledger, policy, now } = *self.machine;
        let Account { address: sender, nonce, balance } = self.account;
        let quote = chain.quote(sender, &job, self.latest).await.map_err(quote_failure)?;
        state.price = Some(quote.likely_cost(policy));
        let replaced = earlier.filter(|tx| tx.job == job);
        let fees = match replaced {
            Some(tx) if tx.gas >= quote.gas => quote.fees_over(tx.fees, policy),
            // The old attempt has too little gas to succeed. A new one is better even if it cannot outbid it.
            Some(tx) => quote.fees_over(tx.fees, policy).or(quote.fees(policy)),
            None => quote.fees(policy),
        };
        let fees =
            fees.ok_or(Stop::Ceiling { ceiling: Wei(policy.max_fee), base_fee: Wei(quote.base_fee) })?;
        let cost = quote.worst_cost(fees);
        if cost > balance {
            return Err(Stop::NoFunds { account: sender, balance: Wei(balance), needed: Wei(cost) }.into());
        }
        let since = now.minus(BUDGET_SPAN);
        let reserved = cost.max(earlier.map_or(0, |tx| tx.reserved));
        let charged = ledger.charged(since).await?.saturating_sub(earlier.map_or(0, |tx| tx.charge(since)));
        if charged.saturating_add(reserved) > policy.daily_budget {
            return Err(Stop::Budget {
                budget: Wei(policy.daily_budget),
                charged: Wei(charged),
                needed: Wei(reserved),
            }
            .into());
        }

        let (hash, raw) = signer.sign(&job, nonce, quote.gas_limit(), fees).await?;
        let tx = PendingTx {
            sender,
            nonce,
            attempts: earlier.iter().flat_map(|tx| &tx.attempts).copied().chain([hash]).collect(),
            job,
            raw,
            gas: quote.gas_limit(),
            fees,
            reserved,
            started_at: replaced.map_or(now, |tx| tx.started_at),
            sent_at: None,
            pooled_at: None,
            underpriced: false,
            nonce_used_at: None,
            outcome: None,
        };
        // Commit point: before it a crash leaves nothing, and after it a restart sends these same bytes.
        ledger.save_tx(&tx).await?;
        tracing::info!(size = tx.job.size(), nonce, attempt = tx.attempts.len(), %hash, max_fee = %Wei(fees.cap), "sending");
        Ok(tx)
    }

    /// Sends the last attempt. The reply only sets timers: whether it was mined is for the chain to say.
    async fn broadcast(&self, tx: &mut PendingTx) -> Result<(), StepError> {
        let Machine { chain, ledger, now, .. } = *self.machine;
        // A sender that is paused just here may wake without its lock. All it can do is repeat an attempt that
        // its successor knows of, and at most one attempt at a nonce is ever mined.
        ledger.before_sending(tx).await?;
        let text = match chain.send(&tx.raw).await {
            Ok(()) => None,
            Err(RpcError::Refused(text)) => Some(text),
            // It may or may not have arrived. No timer is set, since a network failure is no reason to raise fees.
            Err(error) => return Err(error.into()),
        };
        let reply = match &text {
            None => SendReply::Pooled,
            Some(text) => self.explain_refusal(tx, text).await,
        };
        if let SendReply::Pooled | SendReply::Underpriced | SendReply::Other = reply {
            tx.pooled_at.get_or_insert(now);
            tx.underpriced = reply == SendReply::Underpriced;
        }
        if let SendReply::Pooled | SendReply::Underpriced | SendReply::NonceSpent = reply {
            tx.sent_at = Some(now);
        }
        ledger.save_tx(tx).await?;
        match (reply, text) {
            (SendReply::NoFunds, _) => Err(Stop::NoFunds {
                account: tx.sender,
                balance: Wei(self.account.balance),
                needed: Wei(tx.reserved),
            }
            .into()),
            (SendReply::Other, Some(text)) => Err(RpcError::Refused(text).into()),
            _ => Ok(()),
        }
    }

    /// Why a node refused a transaction. Where its words are unknown, the facts are looked up.
    async fn explain_refusal(&self, tx: &PendingTx, text: &str) -> SendReply {
        let by_words = SendReply::of(text);
        if by_words != SendReply::Other {
            return by_words;
        }
        if let Some(hash) = tx.attempts.last()
            && self.machine.chain.has_transaction(*hash).await == Ok(true)
        {
            return SendReply::Pooled;
        }
        let upfront_cost = tx.fees.cap.saturating_mul(tx.gas.into());
        if upfront_cost > self.account.balance { SendReply::NoFunds } else { SendReply::Other }
    }
}

impl PendingTx {
    fn unsent(self) -> Self {
        Self { sent_at: None, pooled_at: None, underpriced: false, ..self }
    }
}

/// Why a job could not be quoted.
pub fn quote_failure(error: RpcError) -> StepError {
    match error {
        RpcError::Reverted(data) => Stop::WouldRevert(revert_reason(&data)).into(),
        error => error.into(),
    }
}

/// What a node's reply to a transaction seems to mean. Nodes share no codes for these cases, so the words
/// of the best-known ones serve as a shortcut. Nothing depends on them: after a refusal that is not
/// understood, the transaction is sent again, and its fees are raised in due course.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SendReply {
    Pooled,
    Underpriced,
    NonceSpent,
    NoFunds,
    Other,
}

impl SendReply {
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
    use super::SendReply;

    #[test]
    fn the_words_of_geth_and_besu_are_understood() {
        for (text, reply) in [
            ("already known", SendReply::Pooled),
            ("Known transaction", SendReply::Pooled),
            ("unknown transaction type", SendReply::Other),
            ("replacement transaction underpriced", SendReply::Underpriced),
            ("Gas price below configured minimum gas price", SendReply::Underpriced),
            ("Nonce too low", SendReply::NonceSpent),
            ("Nonce too high", SendReply::Other),
            ("Upfront gas cost exceeds account balance", SendReply::NoFunds),
        ] {
            assert_eq!(SendReply::of(text), reply, "{text}");
        }
    }
}
