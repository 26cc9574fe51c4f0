//! `peaklog owner`

use clap::{Args, Subcommand};
use peaklog_node::{
    Log, Result, anchoring,
    anchoring::{ChainAccess, OwnerAction, Sender},
};
use peaklog_prover::{Address, Hash};
use serde_json::json;

use crate::{
    args::{chain::WalletArgs, log::FolderArgs},
    output::{Exit, Output, plan, tokens},
};

#[derive(Args)]
pub struct Owner {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    wallet: WalletArgs,
    #[command(flatten)]
    folder: FolderArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Show the owner, the writer, and whether the log is retired
    Show,
    /// Let another account anchor, and the present one no longer
    SetWriter {
        /// The new writer; the zero address pauses anchoring
        address: Address,
        #[command(flatten)]
        send: SendArgs,
    },
    /// Offer the log to a new owner, who must accept it
    Transfer {
        /// The new owner; the zero address withdraws an offer
        address: Address,
        #[command(flatten)]
        send: SendArgs,
    },
    /// Take a log that was offered to the wallet
    Accept(SendArgs),
    /// Close the log on this chain for good; its anchors go on proving times
    Retire {
        /// The log that goes on in its place
        #[arg(long, value_name = "LOG_ID")]
        successor: Option<Hash>,
        #[command(flatten)]
        send: SendArgs,
    },
    /// Go on under a new log id after a junk anchor or lost entries, and retire the old one
    NextGeneration {
        /// Who may anchor from now on [default: the present writer]
        #[arg(long, value_name = "ADDRESS")]
        writer: Option<Address>,
        #[command(flatten)]
        send: SendArgs,
    },
}

#[derive(Args)]
struct SendArgs {
    /// Send it; without this it only shows the cost
    #[arg(long)]
    broadcast: bool,
    /// Print the call for a multisig to make; needs no wallet
    #[arg(long, conflicts_with = "broadcast")]
    calldata: bool,
}

impl Owner {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let log = self.folder.log()?;
        let access = self.wallet.access();
        let (action, send) = match self.action {
            Action::SetWriter { address, send } => (OwnerAction::SetWriter(address), send),
            Action::Transfer { address, send } => (OwnerAction::Transfer(address), send),
            Action::Accept(send) => (OwnerAction::Accept, send),
            Action::Retire { successor, send } => (OwnerAction::Retire(successor), send),
            Action::NextGeneration { writer, send } => (OwnerAction::NextGeneration { writer }, send),
            Action::Show => return show_roles(&log, &access, out).await,
        };
        let sender = if send.calldata { Sender::Entitled } else { Sender::Wallet };
        let was_behind = log.behind().await?.is_some();
        let mut plan = action.plan(&log, &access, sender).await?;
        plan::carry_out(&mut plan, send.broadcast, out).await?;
        if was_behind && log.behind().await?.is_none() {
            out.say("the log takes records again");
            tokens::show_live(out, &log.live_tokens().await?);
        }
        let chain = &plan.chain;
        let registration = plan.registration;
        match action {
            OwnerAction::NextGeneration { .. } if send.calldata => out.hint(format_args!(
                "once they are mined: peaklog deploy --chain {chain} --creator {} --generation {} --broadcast",
                registration.creator, registration.generation
            )),
            OwnerAction::NextGeneration { .. } if send.broadcast => {
                out.hint("give the new log id to all who pin the old one");
            }
            OwnerAction::SetWriter(_) if send.broadcast => {
                out.hint(format_args!("name the new writer's keystore under [chains.{chain}] in peaklog.toml"));
            }
            _ => {}
        }
        Ok(Exit::DONE)
    }
}

async fn show_roles(log: &Log, access: &ChainAccess, out: Output) -> Result<Exit> {
    let (log_id, roles) = anchoring::roles(log, access).await?;
    let rows = [
        ("log id", Some(log_id.to_string())),
        ("owner", Some(roles.owner.to_string())),
        ("offered to", roles.pending_owner.map(|address| address.to_string())),
        ("writer", Some(roles.writer.to_string())),
        ("retired", Some(if roles.retired { "yes" } else { "no" }.into())),
        ("successor", roles.successor.map(|log_id| log_id.to_string())),
    ];
    out.table(&[], rows.into_iter().filter_map(|(name, value)| Some(vec![name.into(), value?])));
    let mut document = json!(roles);
    document["log_id"] = json!(log_id);
    out.json(&document);
    Ok(Exit::DONE)
}
