//! A plan of transactions for a chain, and what became of it.

use peaklog_node::{
    Result,
    anchoring::{CheckOutcome, Plan, Readiness},
    config::Wei,
};
use peaklog_prover::KnownChain;
use serde::Serialize;

use crate::output::{self, Output, bars};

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
    let coin = KnownChain::find(registration.chain_id).map(|chain| chain.coin);
    if let Some(coin) = coin.filter(|coin| *coin != "ETH") {
        rows.push(["amounts".into(), format!("1 ether means 1 {coin}")]);
    }
    if !broadcast {
        plan.try_signer().await?;
        rows.extend(plan.readiness.iter().flat_map(readiness_rows));
    }
    out.table(&[], rows.into_iter().map(Vec::from));
    warn_of_problems(plan, out);
    if let Err(error) = plan.check_ready() {
        let mut document = output::error_json(&error);
        document["anchoring"] = serde_json::json!(plan.readiness);
        out.json(&document);
        return Err(error);
    }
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

fn readiness_rows(readiness: &Readiness) -> Vec<[String; 2]> {
    let mut rows = Vec::new();
    for check in &readiness.checks {
        // What is wrong follows as a warning or an error, with its hint.
        let outcome = match check.outcome {
            CheckOutcome::Passed => format!("ok: {}", check.message),
            CheckOutcome::Warning => "see the warning".into(),
            CheckOutcome::Failed => "FAILED".into(),
        };
        rows.push([check.name.into(), outcome]);
    }
    let Readiness { anchor_gas, anchor_cost_wei, monthly_anchors, monthly_cost_wei, interval, .. } =
        readiness;
    let anchor = format!("about {anchor_gas} gas, or {anchor_cost_wei} at today's price");
    let month = format!("up to {monthly_cost_wei}, for {monthly_anchors} anchors at one every {interval}");
    rows.extend([["an anchor".into(), anchor], ["a month".into(), month]]);
    rows
}

/// Warns of every check that did not pass, except the one that ends the command.
fn warn_of_problems(plan: &Plan, out: Output) {
    let fatal = plan.check_ready().err();
    for check in plan.readiness.iter().flat_map(|readiness| &readiness.checks) {
        if let Some(problem) = check.problem.as_ref().filter(|_| check.problem != fatal) {
            out.warn(problem);
            problem.hint.iter().for_each(|hint| out.hint(hint));
        }
    }
}
