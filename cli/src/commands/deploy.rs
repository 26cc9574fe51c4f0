//! `peaklog deploy`

use clap::Args;
use peaklog_node::{
    Result,
    anchoring::Deployment,
    config::{Finality, TimeSpan, Wei},
};
use peaklog_prover::Address;

use crate::{
    args::{chain::WalletArgs, log::FolderArgs},
    output::{Exit, Output, plan},
};

#[derive(Args)]
#[command(
    after_help = "Without --rpc-url it uses the saved RPC, or else a local Anvil and its first account."
)]
pub struct Deploy {
    /// Send the transactions and save the chain; without it the chain is only tried, and nothing changes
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
    interval: Option<TimeSpan>,
    /// The most to offer per gas, such as "50 gwei"
    #[arg(long, value_name = "AMOUNT")]
    max_fee: Option<Wei>,
    /// The least tip to offer per gas, such as "0.05 gwei"
    #[arg(long, value_name = "AMOUNT")]
    min_tip: Option<Wei>,
    /// The most that anchors may cost in any 24 hours, such as "0.02 ether"
    #[arg(long, value_name = "AMOUNT")]
    daily_budget: Option<Wei>,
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
        wanted.owner = self.owner;
        wanted.writer = self.writer;
        wanted.creator = self.creator;
        wanted.generation = self.generation;
        wanted.interval = self.interval;
        wanted.finality = self.finality;
        wanted.rpc_env = self.rpc_env;
        wanted.max_fee = self.max_fee;
        wanted.min_tip = self.min_tip;
        wanted.daily_budget = self.daily_budget;
        let mut plan = wanted.plan(&self.folder.log()?, &self.wallet.access()).await?;
        plan::carry_out(&mut plan, self.broadcast, out).await?;
        if self.broadcast {
            out.hint("peaklog anchor, or peaklog serve");
        }
        Ok(Exit::DONE)
    }
}
