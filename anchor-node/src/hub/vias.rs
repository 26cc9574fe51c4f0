//! Telling a member which anchors of the hub cover its heads.

use std::{collections::BTreeMap, time::Duration};

use peaklog_prover::{AnchorProof, Hash, Via};

use super::{HubChain, ViasReply, ViasRequest, admission::last_head};
use crate::{
    Error, ErrorKind, Log, Result,
    config::ChainSettings,
    store::{Db, TreeId, anchoring::Stage},
    sys::blocking,
};

/// One generation of one member, in a snapshot of its hub.
struct Member<'a> {
    db: &'a Db,
    hub: Hash,
    origin: Hash,
    generation: u64,
}

impl Log {
    /// How the member with this origin stands at this hub.
    pub(crate) async fn vias_of_member(&self, origin: Hash, request: ViasRequest) -> Result<ViasReply> {
        let hub = self.origin();
        let chains = self.chains_of_hub().await?;
        let read = move |db: &Db| {
            Member { db, hub, origin, generation: request.generation }.reply(&request.after, chains)
        };
        self.store.read(read).await
    }

    /// The shortest time for which any of the hub's chains lets a head wait.
    pub(super) async fn shortest_interval(&self) -> Result<Option<Duration>> {
        let hub = self.origin();
        let chains = self.chains_of_hub().await?;
        let read = move |db: &Db| chains.values().map(|chain| interval(db, hub, chain)).collect();
        let intervals: Vec<Duration> = self.store.read(read).await?;
        Ok(intervals.into_iter().min())
    }

    async fn chains_of_hub(&self) -> Result<BTreeMap<String, ChainSettings>> {
        let hub = self.clone();
        match blocking(move || hub.settings()).await {
            Ok(settings) => Ok(settings.chains),
            // A mistake in the settings stops no anchorer that runs, so it must not keep vias from members.
            Err(error) if error.kind == ErrorKind::Usage => Ok(BTreeMap::new()),
            Err(error) => Err(error),
        }
    }
}

/// How long the hub lets a head wait on this chain. A flag of its node may override the settings.
fn interval(db: &Db, hub: Hash, chain: &ChainSettings) -> Result<Duration> {
    let state = db.anchorer_state(chain.registration().log_id(hub))?;
    Ok(state.interval.unwrap_or(chain.policy().interval))
}

impl Member<'_> {
    fn reply(
        &self,
        after: &BTreeMap<Hash, u64>,
        chains: BTreeMap<String, ChainSettings>,
    ) -> Result<ViasReply> {
        let Self { db, hub, origin, generation } = *self;
        let mut vias = Vec::new();
        for registration in db.registrations()? {
            let log_id = registration.log_id(hub);
            vias.extend(self.vias(log_id, after.get(&log_id).copied().unwrap_or(0))?);
        }
        let withdrawn = match db.head_above(origin, generation, 0)? {
            Some(first) => db.anchors_withdrawn(first.position)?,
            None => Vec::new(),
        };
        let chains = chains.into_iter().map(|(name, settings)| self.chain(name, &settings));
        Ok(ViasReply {
            hub,
            origin,
            last: last_head(db, origin, generation)?,
            latest_generation: db.latest_head(origin)?.map(|latest| latest.head.generation),
            chains: chains.collect::<Result<_>>()?,
            vias,
            withdrawn,
        })
    }

    /// A page of the vias under one of the hub's log ids, for heads that are larger than `size`.
    fn vias(&self, log_id: Hash, mut size: u64) -> Result<Vec<Via>> {
        let Self { db, hub, origin, generation } = *self;
        let mut tree = db.tree(TreeId::LOG);
        let mut vias = Vec::new();
        while vias.len() < ViasReply::PAGE {
            let Some(next) = db.head_above(origin, generation, size)? else { break };
            let mut anchors = db.anchors_covering(next.position)?.0.into_iter();
            let Some(anchor) = anchors.find(|anchor| anchor.registration().log_id(hub) == log_id) else {
                break;
            };
            // The largest head under that anchor covers all that the smaller ones do, and has the same time.
            let largest = db.head_among(origin, generation, anchor.size)?.unwrap_or(next);
            let path = tree.path(largest.position, anchor.size)?;
            let via = Via::new(hub, &largest.head, largest.position, AnchorProof::new(anchor, path));
            // Damage is reported as such, and is not handed out as a via that looks forged.
            via.check_path(origin).map_err(Error::damaged)?;
            size = via.size;
            vias.push(via);
        }
        Ok(vias)
    }

    fn chain(&self, name: String, settings: &ChainSettings) -> Result<HubChain> {
        let registration = settings.registration();
        let log_id = registration.log_id(self.hub);
        Ok(HubChain {
            name,
            chain_id: registration.chain_id,
            log_id,
            interval_seconds: interval(self.db, self.hub, settings)?.as_secs(),
            anchored_size: self.size_under(log_id, Stage::Seen)?,
            final_size: self.size_under(log_id, Stage::Final)?,
        })
    }

    /// The size of the largest head under an anchor that has reached `stage`, or 0.
    fn size_under(&self, log_id: Hash, stage: Stage) -> Result<u64> {
        let Some(anchor) = self.db.last_anchor(log_id, stage)? else { return Ok(0) };
        let head = self.db.head_among(self.origin, self.generation, anchor.head.size)?;
        Ok(head.map_or(0, |logged| logged.head.size))
    }
}
