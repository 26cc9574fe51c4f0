//! Anchors apart from their entries. One becomes final long after the entries that it covers were
//! copied, so a continuation of the log file does not bring it.

use std::collections::BTreeMap;

use axum::{Json, extract::State};
use peaklog_prover::{Anchor, Hash};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::{
    Client, Log, Result,
    api::{Routes, auth::Auditor, extract::Upload, problem::Problem},
};

/// How many anchors of one log id come at once.
pub(super) const PAGE: u64 = 128;
/// How many of a log id's newest anchors are looked at again, since they may gain evidence or be undone.
pub(super) const RECENT: usize = 8;

/// For each log id, the size above which its anchors are wanted.
pub(super) type Floors = BTreeMap<Hash, u64>;

/// The routes that followers use. They need a token.
pub(crate) fn routes() -> Routes {
    Routes::new().routes(routes!(final_anchors))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct FinalAnchorsRequest {
    /// For each log id, the size above which anchors are wanted. Any other log id starts at 0.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, u64>)]
    after: Floors,
    /// The largest size wanted.
    up_to: u64,
}

#[derive(Serialize, Deserialize, ToSchema)]
struct FinalAnchorsReply {
    /// At most 128 of each log id, smallest first, as in the log file.
    #[schema(value_type = Vec<Object>)]
    anchors: Vec<Anchor>,
}

/// Final anchors, for a follower that has their entries already.
#[utoipa::path(post, path = "/v1/anchors", security(("token" = ["audit"]), ("token" = ["read"])),
    request_body = FinalAnchorsRequest,
    responses((status = OK, body = FinalAnchorsReply), (status = "default", body = Problem)))]
async fn final_anchors(
    _: Auditor,
    State(log): State<Log>,
    upload: Upload,
) -> Result<Json<FinalAnchorsReply>> {
    let FinalAnchorsRequest { mut after, up_to } = upload.json()?;
    let anchors = log.store.read(move |db| {
        let up_to = up_to.min(db.size()?);
        after.values_mut().for_each(|floor| *floor = up_to.min(*floor));
        db.final_anchors_after(&after, up_to, PAGE)
    });
    Ok(Json(FinalAnchorsReply { anchors: anchors.await? }))
}

/// The anchors that `node` has above `after` and up to a size, of the log ids that `wanted` accepts.
pub(super) async fn claimed_by(
    node: &Client,
    origin: Hash,
    after: Floors,
    up_to: u64,
    wanted: impl Fn(&Anchor) -> bool,
) -> Result<Vec<Anchor>> {
    let (mut request, mut all) = (FinalAnchorsRequest { after, up_to }, Vec::new());
    loop {
        let FinalAnchorsReply { anchors } = node.post("/v1/anchors", &request).await?;
        let before = all.len();
        for anchor in anchors {
            let floor = request.after.entry(anchor.registration().log_id(origin)).or_default();
            if !wanted(&anchor) {
                *floor = up_to;
            } else if *floor < anchor.size && anchor.size <= up_to {
                *floor = anchor.size;
                all.push(anchor);
            }
        }
        if all.len() - before < PAGE as usize {
            return Ok(all);
        }
    }
}
