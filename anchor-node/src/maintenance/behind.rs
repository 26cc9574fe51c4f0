//! A log that is *behind*: it lacks entries that it once had, and whose head a chain or a hub holds.
//!
//! If a chain has anchored entries that a restored log lacks, the first remedy is a later backup, and that
//! would discard whatever this copy had acknowledged meanwhile. So the log refuses records until its keeper
//! has chosen a way out. Only a restore, or a node's first look at a chain, stores that refusal: a fork
//! that appears beside a running node is the work of whoever holds the wallet, and must stop no agent.
//! A hub is believed only at a restore, unless it hosts the log: see `hub/hosted.rs`.

use serde::Serialize;

use super::Checked;
use crate::{
    Log, Result, Token,
    anchoring::{ChainAccess, member},
    store::{Behind, Db, Fork},
};

/// What [`Log::resume`] did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Resumed {
    /// The refusal that was lifted, if there was one.
    pub lifted: Option<Behind>,
    /// The tokens that work. Any that was revoked after the backup is among them.
    pub live_tokens: Vec<Token>,
}

#[doc(hidden)]
impl Log {
    /// Why the log refuses records, if it does.
    pub async fn behind(&self) -> Result<Option<Behind>> {
        self.store.read(Db::behind).await
    }

    /// The tokens that are not revoked.
    pub async fn live_tokens(&self) -> Result<Vec<Token>> {
        let mut tokens = self.tokens().await?;
        tokens.retain(|token| token.revoked.is_none());
        Ok(tokens)
    }

    /// Lets the log take records again, without the entries that it lacks. A running node follows at once.
    pub async fn resume(&self) -> Result<Resumed> {
        let lift = |db: &Db| {
            let behind = db.behind()?;
            db.lift_refusals()?;
            Ok(behind)
        };
        let lifted = self.store.write(lift).await?;
        Ok(Resumed { lifted, live_tokens: self.live_tokens().await? })
    }

    /// As [`Log::check`], for a log that was just restored. If one of `chains`, or a hub, holds a head that it
    /// lacks, it refuses records from now on.
    pub async fn check_restored(&self, chains: Option<&ChainAccess>) -> Result<Checked> {
        // This comes first, since a check takes long and a node may be started meanwhile.
        if let Some(access) = chains {
            self.refuse_records(access.forks(self).await?).await?;
            self.refuse_records(member::forks(self, access).await?).await?;
        }
        self.check(chains).await
    }

    async fn refuse_records(&self, forks: Vec<Fork>) -> Result<()> {
        for fork in forks {
            self.store.write(move |db| db.save_fork(&fork, true)).await?;
        }
        Ok(())
    }
}
