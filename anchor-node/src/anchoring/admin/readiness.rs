//! Tries what anchoring will need of a chain, and works out what it will cost, before any money is spent.

use std::time::Duration;

use alloy::eips::BlockNumberOrTag;
use peaklog_prover::{Address, Hash};
use serde::Serialize;

use super::{Plan, Planner, Transaction, transaction::DEPLOYER};
use crate::{
    Error, ErrorKind, Result,
    anchoring::{
        machine::{BUDGET_SPAN, Quote, Signer},
        once::no_finality,
        pricing::usual_anchor,
    },
    chain::{registry::request, rpc::RpcError},
    config::{
        chain::{ChainSettings, Finality},
        units::{GWEI, TimeSpan, Wei},
    },
    store::anchoring::Fees,
};

const MONTH: Duration = Duration::from_secs(30 * 24 * 3_600);

/// On a chain without defaults, the fee ceiling is this many times the price of gas at `deploy`.
const CEILING_FACTOR: u128 = 20;
/// On such a chain, the budget pays for this many days of anchors at that price.
const BUDGET_FACTOR: u128 = 10;
/// A price below this says little about what a busy day would cost, so the limits start from here.
const LOW_PRICE: u128 = GWEI / 20;

/// Whether a chain is ready for a log's anchors, and what they would cost at today's price.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Readiness {
    /// All that was tried.
    pub checks: Vec<Check>,
    /// About how much gas an anchor takes, in a log of a million entries.
    pub anchor_gas: u64,
    /// About what that costs now.
    pub anchor_cost_wei: Wei,
    /// The anchors in 30 days, if every interval has a record.
    pub monthly_anchors: u64,
    /// What those cost.
    pub monthly_cost_wei: Wei,
    /// The interval that this assumes.
    #[serde(skip)]
    pub interval: TimeSpan,
}

/// One thing that anchoring needs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// `deployer`, `finality`, `evidence`, `fees`, `budget`, `funds` or `signer`.
    pub name: &'static str,
    /// How it went.
    pub outcome: CheckOutcome,
    /// What was found.
    pub message: String,
    /// What is wrong and what to do about it, unless it passed.
    #[serde(skip)]
    pub problem: Option<Error>,
}

/// How a [`Check`] went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckOutcome {
    /// All is well.
    Passed,
    /// Anchoring would work, but with a drawback.
    Warning,
    /// Anchoring would not work.
    Failed,
}

impl Check {
    fn passed(name: &'static str, message: impl Into<String>) -> Self {
        Self { name, outcome: CheckOutcome::Passed, message: message.into(), problem: None }
    }

    fn failed(name: &'static str, problem: impl Into<Error>) -> Self {
        let problem = problem.into();
        Self { name, outcome: CheckOutcome::Failed, message: problem.message.clone(), problem: Some(problem) }
    }

    fn warning(name: &'static str, problem: Error) -> Self {
        Self { outcome: CheckOutcome::Warning, ..Self::failed(name, problem) }
    }
}

/// How many anchors fall in `span`, at one for each `interval`.
fn anchors_in(span: Duration, interval: Duration) -> u128 {
    span.as_millis().div_ceil(interval.as_millis().max(1))
}

/// Rounds up to two significant digits, so that a saved limit is easy to read.
fn round_up(wei: u128) -> Wei {
    let unit = 10u128.pow(wei.checked_ilog10().unwrap_or(0).saturating_sub(1));
    Wei(wei.div_ceil(unit).saturating_mul(unit))
}

/// Sets the limits that are still unset from the quote for an anchor. It is for a chain whose coin and
/// usual prices are unknown.
pub(super) fn derive_limits(settings: &mut ChainSettings, quote: &Quote) {
    // The RPC's suggestion is followed whenever it is higher, so the least tip can stay low.
    let min_tip = *settings.min_tip.get_or_insert(round_up(quote.tip.clamp(1, LOW_PRICE)));
    let price = quote.base_fee.saturating_add(quote.tip.max(min_tip.0)).max(LOW_PRICE);
    let max_fee = *settings.max_fee.get_or_insert(round_up(price.saturating_mul(CEILING_FACTOR)));
    let one_anchor = price.saturating_mul(quote.gas.into()).saturating_add(quote.surcharge);
    let one_day = one_anchor.saturating_mul(anchors_in(BUDGET_SPAN, settings.policy().interval));
    let one_at_the_ceiling = quote.worst_cost(Fees { cap: max_fee.0, tip: 0 });
    settings
        .daily_budget
        .get_or_insert(round_up(one_day.saturating_mul(BUDGET_FACTOR).max(one_at_the_ceiling)));
}

impl Plan {
    /// Tries the chain, for anchors that are priced by `quote` and sent by `writer`.
    pub(super) async fn assess(&self, quote: &Quote, writer: Address) -> Result<Readiness> {
        let planner = &self.planner;
        let mut checks = Vec::new();
        let planned = self.admin_txs.iter().zip(&self.transactions);
        let deployment =
            planned.filter_map(|(admin_tx, transaction)| Some((transaction, admin_tx.deploys()?))).next();
        if let Some((transaction, contract)) = deployment {
            checks.push(planner.check_deployer(transaction, contract).await?);
        }
        checks.push(planner.check_finality().await?);
        let existing_contract = if deployment.is_some() { DEPLOYER } else { self.registration.registry };
        checks.push(planner.check_evidence(existing_contract).await);
        checks.push(planner.check_fees(quote));
        checks.push(planner.check_budget(quote));
        checks.push(self.check_writer_funds(quote, writer).await?);

        let cost = quote.likely_cost(&planner.policy);
        let anchors = anchors_in(MONTH, planner.policy.interval);
        Ok(Readiness {
            checks,
            anchor_gas: quote.gas,
            anchor_cost_wei: Wei(cost),
            monthly_anchors: anchors as u64,
            monthly_cost_wei: Wei(cost.saturating_mul(anchors)),
            interval: TimeSpan(planner.policy.interval),
        })
    }

    async fn check_writer_funds(&self, quote: &Quote, writer: Address) -> Result<Check> {
        let Planner { rpc, block, policy, .. } = &self.planner;
        let mut balance = rpc.account(writer, block.number).await?.balance;
        for transaction in self.transactions.iter().filter(|transaction| transaction.from == writer) {
            balance = balance.saturating_sub(transaction.cost_wei.0);
        }
        let anchors = balance / quote.likely_cost(policy).max(1);
        let message = format!("the writer will have {}, which buys about {anchors} anchors", Wei(balance));
        if anchors >= anchors_in(BUDGET_SPAN, policy.interval) {
            return Ok(Check::passed("funds", message));
        }
        let error = ErrorKind::Unavailable.error("low_balance", message);
        Ok(Check::warning("funds", error.hint(format!("fund {writer} on this chain"))))
    }

    /// If the wallet is a remote signer, has it sign a sample anchor, which is thrown away. A broadcast has
    /// no need of this, since it too asks the signer before it spends anything.
    pub async fn try_signer(&mut self) -> Result<()> {
        let Planner { rpc, block, policy, wallet, .. } = &self.planner;
        let Some(wallet) = wallet.as_ref().filter(|wallet| wallet.is_remote()) else { return Ok(()) };
        let Some(readiness) = &mut self.readiness else { return Ok(()) };
        let nonce = rpc.account(wallet.address(), block.number).await?.nonce;
        let fees = Fees { cap: policy.min_tip, tip: policy.min_tip };
        readiness.checks.push(match wallet.sign(&usual_anchor(), nonce, readiness.anchor_gas, fees).await {
            Ok(_) => Check::passed("signer", "it signs what it is asked to"),
            Err(error) => Check::failed("signer", error),
        });
        Ok(())
    }

    /// Fails if the plan would spend money on a chain where anchoring would not work.
    pub fn check_ready(&self) -> Result<()> {
        let mut checks = self.readiness.iter().flat_map(|readiness| &readiness.checks);
        let failed = checks.find(|check| check.outcome == CheckOutcome::Failed);
        let problem = failed.and_then(|check| check.problem.clone());
        problem.filter(|_| self.own().next().is_some()).map_or(Ok(()), Err)
    }
}

impl Planner {
    /// Our contracts are trusted by their addresses, so they are of no use at any other.
    async fn check_deployer(&self, deployment: &Transaction, contract: Address) -> Result<Check> {
        let call = request(deployment.to, deployment.data.0.clone().into()).from(deployment.from.into());
        if self.rpc.call(&call, self.block.number).await?[..] == contract.0 {
            return Ok(Check::passed("deployer", "it puts contracts at their usual addresses"));
        }
        let message = format!("the deployer at {DEPLOYER} would not put the contract at {contract}");
        Ok(Check::failed(
            "deployer",
            ErrorKind::Usage.error("no_deployer", message).hint("use another chain"),
        ))
    }

    async fn check_finality(&self) -> Result<Check> {
        if self.policy.finality == Finality::Latest {
            return Ok(Check::passed("finality", "the latest block counts as final"));
        }
        match self.rpc.block(BlockNumberOrTag::Finalized).await {
            Ok(finalized) => {
                let behind = TimeSpan(Duration::from_secs(self.block.time.saturating_sub(finalized.time)));
                Ok(Check::passed("finality", format!("the finalized block is {behind} behind the newest")))
            }
            Err(RpcError::Refused(_)) => {
                let hint = "use an RPC that does, or add --finality latest if this chain has no reorgs";
                Ok(Check::failed("finality", no_finality().hint(hint)))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Fetches and checks a proof of a contract that exists already, as will be done for each anchor.
    async fn check_evidence(&self, contract: Address) -> Check {
        let why = match self.rpc.evidence(contract, &[Hash::ZERO], self.block.number).await {
            Ok((_, all)) if all.iter().all(|evidence| evidence.proves_account(contract)) => {
                return Check::passed("evidence", "the RPC gives proofs and headers that check out");
            }
            Ok(_) => "the RPC's proof does not check out".into(),
            // A simulator's first block need not commit to the accounts that it starts with.
            Err(RpcError::Failed(_)) if self.block.number == 0 => {
                return Check::passed(
                    "evidence",
                    "the RPC gives proofs, but the chain has no block to check them by yet",
                );
            }
            Err(error) => error.to_string(),
        };
        let error = ErrorKind::Unavailable
            .error("no_evidence", format!("receipts would get no offline evidence: {why}"));
        Check::warning(
            "evidence",
            error.hint("use an RPC that serves eth_getProof, and debug_getRawHeader if it can"),
        )
    }

    fn check_fees(&self, quote: &Quote) -> Check {
        let ceiling = Wei(self.policy.max_fee);
        let least_price = Wei(quote.base_fee.saturating_add(self.policy.min_tip));
        let price = Wei(quote.base_fee.saturating_add(quote.tip.max(self.policy.min_tip)));
        if price <= ceiling {
            return Check::passed("fees", format!("gas costs {price}, and the ceiling is {ceiling}"));
        }
        let message = format!("gas costs {price}, which is above the ceiling of {ceiling}");
        let error =
            ErrorKind::Unavailable.error("fee_ceiling", message).hint("raise the ceiling with --max-fee");
        // With less than the suggested tip, a transaction may still be mined.
        if least_price <= ceiling { Check::warning("fees", error) } else { Check::failed("fees", error) }
    }

    fn check_budget(&self, quote: &Quote) -> Check {
        let policy = &self.policy;
        let budget = Wei(policy.daily_budget);
        let one_anchor = quote.likely_cost(policy);
        let one_at_worst = Wei(quote.fees(policy).map_or(one_anchor, |fees| quote.worst_cost(fees)));
        let one_day = Wei(one_anchor.saturating_mul(anchors_in(BUDGET_SPAN, policy.interval)));
        if one_at_worst > budget {
            let message = format!("one anchor could cost {one_at_worst}, and the daily budget is {budget}");
            let error = ErrorKind::Unavailable.error("budget_reached", message);
            return Check::failed("budget", error.hint("raise it with --daily-budget"));
        }
        let message = format!("a day of anchors costs up to {one_day}, and the daily budget is {budget}");
        if one_day <= budget {
            return Check::passed("budget", message);
        }
        let error = ErrorKind::Unavailable.error("budget_reached", message);
        Check::warning(
            "budget",
            error.hint("raise it with --daily-budget, or anchor less often with --interval"),
        )
    }
}
