//! `peaklog deploy`, and how any plan is shown and carried out.

use clap::Args;
use peaklog_node::{
    Result,
    chain::{Deployment, Finality, Period, Plan, Wei},
};
use peaklog_prover::{Address, KnownChain};
use serde::Serialize;

use super::args::WalletArgs;
use crate::{
    exit::Exit,
    output::{self, Output},
    reach::FolderArgs,
};

#[derive(Args)]
#[command(
    after_help = "Without --rpc-url it uses the saved RPC, or else a local Anvil and its first account."
)]
pub struct Deploy {
    /// Send the transactions and save the chain; without it nothing changes
    #[arg(long)]
    broadcast: bool,
    /// Who can replace the writer, such as a multisig [default: the wallet]
    #[arg(long, value_name = "ADDRESS")]
    owner: Option<Address>,
    /// Who may anchor [default: the wallet]
    #[arg(long, value_name = "ADDRESS")]
    writer: Option<Address>,
    /// How long a record may wait for its anchor, such as 10m
    #[arg(long, value_name = "DURATION")]
    interval: Option<Period>,
    /// What makes an anchor final: finalized, or latest as on Anvil
    #[arg(long, value_name = "BLOCK")]
    finality: Option<Finality>,
    /// Read the RPC URL from this environment variable, now and later, and save no URL
    #[arg(long, value_name = "NAME", conflicts_with = "rpc_url")]
    rpc_env: Option<String>,
    /// Take up a registration that this account made
    #[arg(long, value_name = "ADDRESS")]
    creator: Option<Address>,
    /// Which of the creator's registrations to use
    #[arg(long, value_name = "N")]
    generation: Option<u64>,
    #[command(flatten)]
    wallet: WalletArgs,
    #[command(flatten)]
    folder: FolderArgs,
}

impl Deploy {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let mut wanted = Deployment::default();
        (wanted.owner, wanted.writer, wanted.creator) = (self.owner, self.writer, self.creator);
        (wanted.generation, wanted.interval) = (self.generation, self.interval);
        (wanted.finality, wanted.rpc_env) = (self.finality, self.rpc_env);
        let mut plan = wanted.plan(&self.folder.log()?, &self.wallet.access()).await?;
        carry_out(&mut plan, self.broadcast, out).await?;
        if self.broadcast {
            out.hint("peaklog anchor, or peaklog serve");
        }
        Ok(Exit::DONE)
    }
}

/// Shows a plan's cost and, if asked to, broadcasts it.
pub async fn carry_out(plan: &mut Plan, broadcast: bool, out: Output) -> Result<()> {
    #[derive(Serialize)]
    struct Shown<'a> {
        #[serde(flatten)]
        plan: &'a Plan,
        broadcast: bool,
    }
    let at = plan.registration;
    let chain = KnownChain::find(at.chain_id).map_or("an unknown chain", |chain| chain.name);
    let mut rows = vec![
        ["chain".into(), format!("{} ({chain}, id {})", plan.chain, at.chain_id)],
        ["registry".into(), at.registry.to_string()],
        ["log id".into(), plan.log_id.to_string()],
    ];
    if let (Some(account), Some(balance)) = (plan.account, plan.balance_wei) {
        rows.push(["wallet".into(), format!("{account}, which has {balance}")]);
    }
    out.table(&[], rows.into_iter().map(Vec::from));
    if broadcast {
        let spinner = output::spinner("waiting for the chain");
        plan.broadcast().await?;
        drop(spinner);
    }
    for transaction in &plan.transactions {
        let (purpose, cost) = (&transaction.purpose, transaction.cost_wei);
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
