//! Routes for a person who looks through the log: searches, and what stands out in a run.

use axum::{Json, extract::State};
use utoipa_axum::routes;

use super::{
    Routes,
    auth::Reader,
    extract::{Path, Query},
    problem::Problem,
};
use crate::{
    Log, Result,
    log::search::{FoundStamps, StampSearch},
    recorder::{
        review::{LeadUp, Overview, Timeline, TimelineQuery},
        search::{FoundRuns, RunSearch},
    },
};

pub(super) fn guarded() -> Routes {
    Routes::new()
        .routes(routes!(search_runs))
        .routes(routes!(search_stamps))
        .routes(routes!(overview))
        .routes(routes!(timeline))
        .routes(routes!(lead_up))
}

/// Find runs by part of an id or a name, and count them.
#[utoipa::path(get, path = "/v1/search/runs", security(("token" = ["read"])), params(RunSearch),
    responses((status = OK, body = FoundRuns), (status = "default", body = Problem)))]
async fn search_runs(
    _: Reader,
    State(log): State<Log>,
    Query(search): Query<RunSearch>,
) -> Result<Json<FoundRuns>> {
    log.search_runs(search).await.map(Json)
}

/// Find stamps by the start of a digest and by time, and count them.
#[utoipa::path(get, path = "/v1/search/stamps", security(("token" = ["read"])), params(StampSearch),
    responses((status = OK, body = FoundStamps), (status = "default", body = Problem)))]
async fn search_stamps(
    _: Reader,
    State(log): State<Log>,
    Query(search): Query<StampSearch>,
) -> Result<Json<FoundStamps>> {
    log.search_stamps(search).await.map(Json)
}

/// What stands out in a run, with its kinds, tools and sub-agents.
#[utoipa::path(get, path = "/v1/runs/{run}/overview", security(("token" = ["read"])), params(("run" = String, Path)),
    responses((status = OK, body = Overview), (status = "default", body = Problem)))]
async fn overview(_: Reader, State(log): State<Log>, Path(run): Path<String>) -> Result<Json<Overview>> {
    log.overview(run).await.map(Json)
}

/// A run's events with their flags, filtered and counted, a page at a time.
#[utoipa::path(get, path = "/v1/runs/{run}/timeline", security(("token" = ["read"])),
    params(("run" = String, Path), TimelineQuery),
    responses((status = OK, body = Timeline), (status = "default", body = Problem)))]
async fn timeline(
    _: Reader,
    State(log): State<Log>,
    Path(run): Path<String>,
    Query(query): Query<TimelineQuery>,
) -> Result<Json<Timeline>> {
    log.timeline(run, query).await.map(Json)
}

/// The events that led up to one event.
#[utoipa::path(get, path = "/v1/runs/{run}/events/{seq}/lead-up", security(("token" = ["read"])),
    params(("run" = String, Path), ("seq" = u64, Path)),
    responses((status = OK, body = LeadUp), (status = "default", body = Problem)))]
async fn lead_up(
    _: Reader,
    State(log): State<Log>,
    Path((run, seq)): Path<(String, u64)>,
) -> Result<Json<LeadUp>> {
    log.lead_up(run, seq).await.map(Json)
}
