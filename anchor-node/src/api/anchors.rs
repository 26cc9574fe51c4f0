//! The route from which a follower gets anchors apart from their entries.

use std::collections::BTreeMap;

use axum::{Json, extract::State};
use peaklog_prover::{Anchor, Hash, Via};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Routes, auth::Auditor, extract::Upload, problem::Problem};
use crate::{Log, Result};

/// How many anchors of one log id a reply holds at most.
pub(crate) const PAGE: u64 = 128;

pub(super) fn guarded() -> Routes {
    Routes::new().routes(routes!(final_anchors))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FinalAnchorsRequest {
    /// For each log id, the size above which anchors are wanted. Any other log id starts at 0.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, u64>)]
    pub after: BTreeMap<Hash, u64>,
    /// The largest size wanted.
    pub up_to: u64,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct FinalAnchorsReply {
    /// At most 128 of each log id, smallest first, as in the log file.
    #[schema(value_type = Vec<Object>)]
    pub anchors: Vec<Anchor>,
    /// The same for the log ids of a member at its hubs.
    #[serde(default)]
    #[schema(value_type = Vec<Object>)]
    pub via: Vec<Via>,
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
    let FinalAnchorsRequest { mut after, up_to } = upload.json().await?;
    let reply = log.store.read(move |db| {
        let up_to = up_to.min(db.size()?);
        for floor in after.values_mut() {
            *floor = up_to.min(*floor);
        }
        let anchors = db.final_anchors_after(&after, up_to, PAGE)?;
        Ok(FinalAnchorsReply { anchors, via: db.final_vias_after(&after, up_to, PAGE)? })
    });
    Ok(Json(reply.await?))
}
