//! Following a member's hubs beside the member.
//!
//! A hub that is down or wrong is no evidence against its member, and stops no step. It only leaves the
//! member's head unknown, which the report gives as `log_incomplete`.

use peaklog_prover::{
    Hash,
    verify::{Audit, Facts},
};

use super::{Fetched, Follower};
use crate::{Result, chain::Observer};

impl Follower {
    /// Takes a step in each hub's log, and gives them to `audit`. Returns what the chains said of their anchors.
    pub(super) async fn follow_hubs(&mut self, audit: &mut Audit, chains: &Observer) -> Facts {
        let mut facts = Facts::new();
        for hub in &mut self.hubs {
            match hub.step_as_hub(audit, chains).await {
                Ok(of_hub) => facts.extend(of_hub),
                Err(error) => audit.lack_hub(&error.message),
            }
        }
        facts
    }

    async fn step_as_hub(&mut self, of_member: &mut Audit, chains: &Observer) -> Result<Facts> {
        self.follow_for(of_member.origin());
        let Fetched { mut state, mut audit, .. } = self.fetch(Some(chains), None).await?;
        self.prove_prefixes(&mut audit, &state).await?;
        of_member.add_hub(Ok(audit))?;
        let facts = state.facts();
        state.drop_unproven_anchors();
        self.advance(state);
        Ok(facts)
    }

    /// Starts over if the heads that were kept so far are not of this member.
    fn follow_for(&mut self, member: Hash) {
        if self.member.replace(member) != Some(member) {
            self.state = None;
        }
    }
}
