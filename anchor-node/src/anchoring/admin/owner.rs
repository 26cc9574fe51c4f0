//! What a log's owner can do.

use peaklog_prover::{Address, Hash, Registration};

use super::{
    Plan, Planner,
    save::registered,
    transaction::{AdminAction, AdminTx},
};
use crate::{
    ErrorKind, Log, Result,
    anchoring::{ChainAccess, machine::Signer, target::Target, wallet::Wallets},
    chain::registry::{Registry, Roles, log_at},
    store::anchoring::Stop,
};

/// A change to who controls a log on one chain.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum OwnerAction {
    /// Lets only this account anchor.
    SetWriter(Address),
    /// Offers the log to this account. The zero address withdraws an offer.
    Transfer(Address),
    /// Takes a log that was offered.
    Accept,
    /// Closes the log for good, naming the log id that goes on.
    Retire(Option<Hash>),
    /// Registers the same log anew under the same owner, and retires the old registration in its favour.
    NextGeneration {
        /// Its writer, if not the same.
        writer: Option<Address>,
    },
}

/// Who sends an [`OwnerAction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sender {
    /// The wallet.
    Wallet,
    /// Whoever the registry requires, such as a multisig. No wallet is opened, and the plan gives the calldata.
    Entitled,
}

impl Planner {
    pub(super) async fn roles(&self, at: Registration) -> Result<Roles> {
        let registry =
            Registry { rpc: &self.rpc, log: log_at(at, self.log.origin()), block: self.block.number };
        registry.roles().await?.ok_or_else(|| Stop::NotRegistered.into())
    }
}

/// Who controls the log on the one chain that `access` means, and its log id there.
pub async fn roles(log: &Log, access: &ChainAccess) -> Result<(Hash, Roles)> {
    let target = only_target(log, access)?;
    let at = target.settings.registration();
    Ok((at.log_id(log.origin()), Planner::connect(log, &target).await?.roles(at).await?))
}

fn only_target(log: &Log, access: &ChainAccess) -> Result<Target> {
    let several = |_| {
        ErrorKind::Usage.error("which_chain", "this log has several chains").hint("choose one with --chain")
    };
    <[Target; 1]>::try_from(access.some_targets(log)?).map(|[target]| target).map_err(several)
}

impl OwnerAction {
    /// Plans it, on the one chain that `access` means.
    pub async fn plan(self, log: &Log, access: &ChainAccess, sender: Sender) -> Result<Plan> {
        let target = only_target(log, access)?;
        let mut planner = Planner::connect(log, &target).await?;
        let at = target.settings.registration();
        let roles = planner.roles(at).await?;
        if sender == Sender::Wallet {
            planner.wallet = Some(Wallets::default().open(access, &target, log.dir())?);
        }
        let entitled =
            if let Self::Accept = self { roles.pending_owner.unwrap_or(roles.owner) } else { roles.owner };
        let from = planner.wallet.as_ref().map_or(entitled, Signer::address);
        let action = match self {
            Self::SetWriter(writer) => AdminAction::SetWriter(writer),
            Self::Transfer(to) => AdminAction::Offer(to),
            Self::Accept => AdminAction::Accept(from),
            Self::Retire(successor) => AdminAction::Retire(successor),
            Self::NextGeneration { writer } => {
                let next = Registration { creator: from, generation: at.generation.saturating_add(1), ..at };
                let create =
                    AdminAction::CreateLog { owner: roles.owner, writer: writer.unwrap_or(roles.writer) };
                let retire = AdminAction::Retire(Some(next.log_id(log.origin())));
                let admin_txs = vec![
                    (from, AdminTx { at: next, action: create }),
                    (roles.owner, AdminTx { at, action: retire }),
                ];
                let update =
                    (sender == Sender::Wallet).then(|| registered(&target.name, next)).transpose()?;
                return planner.plan(target.name, next, admin_txs, update).await;
            }
        };
        planner.plan(target.name, at, vec![(from, AdminTx { at, action })], None).await
    }
}
