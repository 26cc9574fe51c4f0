//! A plan of transactions for a chain, and what became of it.

use peaklog_node::{Result, anchoring::Plan, config::Wei};
use peaklog_prover::KnownChain;
use serde::Serialize;

use crate::output::{Output, bars};

/// Shows a plan's cost and, if asked to, broadcasts it.
pub async fn carry_out(plan: &mut Plan, broadcast: bool, out: Output) -> Result<()> {
    #[derive(Serialize)]
    struct Shown<'a> {
        #[serde(flatten)]
        plan: &'a Plan,
        broadcast: bool,
    }
    let registration = plan.registration;
    let chain = KnownChain::find(registration.chain_id).map_or("an unknown chain", |chain| chain.name);
    let mut rows = vec![
        ["chain".into(), format!("{} ({chain}, id {})", plan.chain, registration.chain_id)],
        ["registry".into(), registration.registry.to_string()],
        ["log id".into(), plan.log_id.to_string()],
    ];
    if let (Some(account), Some(balance)) = (plan.account, plan.balance_wei) {
        rows.push(["wallet".into(), format!("{account}, which has {balance}")]);
    }
    out.table(&[], rows.into_iter().map(Vec::from));
    if broadcast {
        let spinner = bars::spinner("waiting for the chain");
        plan.broadcast().await?;
        drop(spinner);
    }
    for transaction in &plan.transactions {
        let purpose = &transaction.purpose;
        let cost = transaction.cost_wei;
        match transaction.hash {
            _ if Some(transaction.from) != plan.account => {
                out.say(format_args!("to {purpose}, send from {} to {}:", transaction.from, transaction.to));
                out.say(&transaction.data);
            }
            Some(hash) => out.say(format_args!("done: {purpose}, for {cost}, in {hash}")),
            None if broadcast => out.say(format_args!("done: {purpose}")),
            None => out.say(format_args!("would {purpose}: {} gas, about {cost}", transaction.gas)),
        }
    }
    if plan.transactions.is_empty() {
        out.say("nothing to send: the chain has this already");
    }
    if !broadcast && plan.account.is_some() {
        if plan.own().count() > 1 {
            out.say(format_args!("total cost: about {}", Wei(plan.own().map(|own| own.cost_wei.0).sum())));
        }
        if let Err(short) = plan.check_funds() {
            out.warn(short);
        }
        out.hint("nothing was sent or saved; add --broadcast");
    }
    out.json(&Shown { plan, broadcast });
    Ok(())
}
