//! Checking a store through the API.

use axum::{Json, extract::State};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{Routes, auth::Auditor, extract::Query, problem::Problem};
use crate::{ErrorKind, Log, Result, anchoring::ChainAccess, maintenance::Checked};

/// A check reads the whole store, so only one runs at a time.
static CHECK_LOCK: Mutex<()> = Mutex::const_new(());

pub(super) fn guarded() -> Routes {
    Routes::new().routes(routes!(check))
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct CheckQuery {
    /// Whether to compare the log with its chains, as is the default.
    chains: Option<bool>,
}

/// Recompute the whole store. This is the node's word about itself; an audit needs no trust in it.
#[utoipa::path(get, path = "/v1/check", security(("token" = ["audit"]), ("token" = ["read"])), params(CheckQuery),
    responses((status = OK, body = Checked), (status = "default", body = Problem)))]
async fn check(_: Auditor, State(log): State<Log>, Query(query): Query<CheckQuery>) -> Result<Json<Checked>> {
    let guard = CHECK_LOCK.lock().await;
    // The check carries on if its caller hangs up, so the task that runs it must hold the lock.
    let work = tokio::spawn(async move {
        let _guard = guard;
        let chains = query.chains.unwrap_or(true).then(ChainAccess::default);
        log.check(chains.as_ref()).await
    });
    let cut_short = |_| ErrorKind::Unavailable.error("internal", "the check was cut short");
    work.await.map_err(cut_short)?.map(Json)
}
