//! Routes for recording runs and asking about them.

use axum::{Json, extract::State, response::Response};
use peaklog_prover::{Event, Receipt, RunState};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    Routes,
    auth::{Allowed, Reader, Writer, WriterOrApprover},
    extract::{self, Path, Query, Upload, bounded},
    large_json::large_json,
    log::json_lines,
    problem::Problem,
};
use crate::{
    Log, Result,
    error::bad_request,
    recorder::{
        Batch, Ended, Explanation, Influence, Intake, NewRun, NewStep, Read, Reads, Recorded, RepositoryId,
        RunDetail, RunFilter, RunSummary, Sender, Step, Target, Through,
    },
    sys::permit::WorkPermit,
};

/// The one route that an agent's hook calls.
pub(super) fn series() -> Routes {
    Routes::new().routes(routes!(record_series))
}

pub(super) fn guarded() -> Routes {
    series()
        .routes(routes!(open, list))
        .routes(routes!(show))
        .routes(routes!(record, events))
        .routes(routes!(record_today))
        .routes(routes!(read))
        .routes(routes!(seal))
        .routes(routes!(abandon))
        .routes(routes!(event_receipt))
        .routes(routes!(run_file))
        .routes(routes!(explain))
        .routes(routes!(influenced))
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Opened {
    /// The run's id.
    pub run: String,
}

/// Open a run. The body is that of its `run_open`, but for `id`, which is the run's own if it is given.
/// `writers` lists the other tokens that may record in it.
#[utoipa::path(post, path = "/v1/runs", security(("token" = ["write"])), request_body = Object,
    responses((status = OK, body = Opened), (status = "default", body = Problem)))]
async fn open(Allowed(sender): Writer, State(log): State<Log>, upload: Upload) -> Result<Json<Opened>> {
    let prepare = move |text: &[u8]| {
        let text = bounded(if text.is_empty() { b"{}" } else { text })?;
        let peaklog_prover::Json::Object(body) = peaklog_prover::Json::parse(text.as_bytes())? else {
            return Err(bad_request("expected a JSON object"));
        };
        NewRun::of(&sender, body)
    };
    let (run, permit) = upload.prepare(prepare).await?;
    Ok(Json(Opened { run: log.open_run(run, permit).await? }))
}

/// Reads a body of events that the token `source` sent.
async fn event_steps(source: String, upload: &Upload) -> Result<(Vec<NewStep>, WorkPermit)> {
    upload.prepare(move |text| NewStep::events(&source, text)).await
}

/// Record events, as JSON Lines, an array or one object: all of them, or none.
#[utoipa::path(post, path = "/v1/runs/{run}/events", security(("token" = ["write"]), ("token" = ["approve"])), params(("run" = String, Path)),
    request_body = Object, responses((status = OK, body = Recorded), (status = "default", body = Problem)))]
async fn record(
    Allowed(sender): WriterOrApprover,
    State(log): State<Log>,
    Path(run): Path<String>,
    upload: Upload,
) -> Result<Json<Recorded>> {
    let (steps, permit) = event_steps(sender.name.clone(), &upload).await?;
    log.record(Target::run(run, sender), steps, permit).await.map(Json)
}

/// Record events that belong to no run, in the run of this day (UTC), which is sealed when the day ends.
#[utoipa::path(post, path = "/v1/events", security(("token" = ["write"]), ("token" = ["approve"])), request_body = Object,
    responses((status = OK, body = Recorded), (status = "default", body = Problem)))]
async fn record_today(
    Allowed(sender): WriterOrApprover,
    State(log): State<Log>,
    upload: Upload,
) -> Result<Json<Recorded>> {
    let (steps, permit) = event_steps(sender.name.clone(), &upload).await?;
    log.record_today(sender, steps, permit).await.map(Json)
}

/// Record events and reads in a run that is opened on first use, and carried on if it has ended.
#[utoipa::path(post, path = "/v1/series/{name}", security(("token" = ["write"]), ("token" = ["approve"])), params(("name" = String, Path)),
    request_body = Batch, responses((status = OK, body = Recorded), (status = "default", body = Problem)))]
async fn record_series(
    Allowed(sender): WriterOrApprover,
    State(log): State<Log>,
    Path(name): Path<String>,
    upload: Upload,
) -> Result<Json<Recorded>> {
    let prepare = move |text: &[u8]| {
        let Batch { open, steps, seal } = extract::json(text)?;
        let source = sender.name.clone();
        let mut intake = Intake::new(&source)?;
        let target = Target::series(&name, sender, &mut intake, open)?;
        let mut prepared = Vec::new();
        for step in steps {
            prepared.push(match step {
                Step::Event(event) => NewStep::Event(intake.event(event)?),
                Step::Reads(reads) => NewStep::reads(&source, reads)?,
            });
        }
        if seal {
            prepared.push(NewStep::Seal);
        }
        Ok((target, prepared))
    };
    let ((target, steps), permit) = upload.prepare(prepare).await?;
    log.record(target, steps, permit).await.map(Json)
}

/// Add reads to a run's manifest. A repeated read takes no more space.
#[utoipa::path(post, path = "/v1/runs/{run}/reads", security(("token" = ["write"])), params(("run" = String, Path)),
    request_body = Reads, responses((status = OK, body = Recorded), (status = "default", body = Problem)))]
async fn read(
    Allowed(sender): Writer,
    State(log): State<Log>,
    Path(run): Path<String>,
    upload: Upload,
) -> Result<Json<Recorded>> {
    let source = sender.name.clone();
    let (step, permit) = upload.prepare(move |text| NewStep::reads(&source, extract::json(text)?)).await?;
    log.record(Target::run(run, sender), vec![step], permit).await.map(Json)
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ending {
    /// Why the run ends. Every auditor can read it.
    pub reason: Option<String>,
}

async fn end(
    log: &Log,
    sender: Sender,
    run: String,
    state: RunState,
    upload: &Upload,
) -> Result<Json<Ended>> {
    let Ending { reason } = if upload.bytes.is_empty() { Ending::default() } else { upload.json().await? };
    log.end_run(sender, run, state, reason).await.map(Json)
}

/// End a run as it should end. Only its opener may.
#[utoipa::path(post, path = "/v1/runs/{run}/seal", security(("token" = ["write"])), params(("run" = String, Path)),
    request_body = Option<Ending>, responses((status = OK, body = Ended), (status = "default", body = Problem)))]
async fn seal(
    Allowed(sender): Writer,
    State(log): State<Log>,
    Path(run): Path<String>,
    upload: Upload,
) -> Result<Json<Ended>> {
    end(&log, sender, run, RunState::Sealed, &upload).await
}

/// Give a run up. Only its opener may.
#[utoipa::path(post, path = "/v1/runs/{run}/abandon", security(("token" = ["write"])), params(("run" = String, Path)),
    request_body = Option<Ending>, responses((status = OK, body = Ended), (status = "default", body = Problem)))]
async fn abandon(
    Allowed(sender): Writer,
    State(log): State<Log>,
    Path(run): Path<String>,
    upload: Upload,
) -> Result<Json<Ended>> {
    end(&log, sender, run, RunState::Abandoned, &upload).await
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct RunPage {
    /// Empty after the last page.
    pub runs: Vec<RunSummary>,
}

/// List runs, a page at a time.
#[utoipa::path(get, path = "/v1/runs", security(("token" = ["read"])), params(RunFilter),
    responses((status = OK, body = RunPage), (status = "default", body = Problem)))]
async fn list(_: Reader, State(log): State<Log>, Query(filter): Query<RunFilter>) -> Result<Json<RunPage>> {
    Ok(Json(RunPage { runs: log.runs(filter).await? }))
}

/// Where a run stands.
#[utoipa::path(get, path = "/v1/runs/{run}", security(("token" = ["read"])), params(("run" = String, Path)),
    responses((status = OK, body = RunDetail), (status = "default", body = Problem)))]
async fn show(_: Reader, State(log): State<Log>, Path(run): Path<String>) -> Result<Json<RunDetail>> {
    log.run(run).await.map(Json)
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct FromSeq {
    /// The first `seq` wanted.
    pub from: Option<u64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct EventPage {
    /// Empty after the last page.
    #[schema(value_type = Vec<Object>)]
    pub events: Vec<Event>,
}

/// A run's events, a page at a time.
#[utoipa::path(get, path = "/v1/runs/{run}/events", security(("token" = ["read"])), params(("run" = String, Path), FromSeq),
    responses((status = OK, body = EventPage), (status = "default", body = Problem)))]
async fn events(
    _: Reader,
    State(log): State<Log>,
    Path(run): Path<String>,
    Query(query): Query<FromSeq>,
) -> Result<Json<EventPage>> {
    Ok(Json(EventPage { events: log.events(run, query.from.unwrap_or(0)).await? }))
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct Disclosure {
    /// Whether to include the salts, with which content can be checked, or guessed.
    #[serde(default)]
    pub disclose: bool,
}

/// A receipt for one event, which reveals no other. Logs a capsule first if none covers it.
#[utoipa::path(get, path = "/v1/runs/{run}/events/{seq}/receipt", security(("token" = ["read"])),
    params(("run" = String, Path), ("seq" = u64, Path), Disclosure),
    responses((status = OK, description = "Its receipt", body = Object), (status = "default", body = Problem)))]
async fn event_receipt(
    _: Reader,
    State(log): State<Log>,
    Path((run, seq)): Path<(String, u64)>,
    Query(query): Query<Disclosure>,
) -> Result<Json<Receipt>> {
    log.event_receipt(run, seq, query.disclose).await.map(Json)
}

/// The run file. Logs a capsule first if the run is open and has grown.
#[utoipa::path(get, path = "/v1/runs/{run}/file", security(("token" = ["read"])), params(("run" = String, Path), Disclosure),
    responses((status = OK, content_type = "application/jsonl", body = String), (status = "default", body = Problem)))]
async fn run_file(
    _: Reader,
    State(log): State<Log>,
    Path(run): Path<String>,
    Query(query): Query<Disclosure>,
) -> Result<Response> {
    log.run_file(run, query.disclose).await.map(json_lines)
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct ExplainQuery {
    /// The commit's name, or a unique prefix of it.
    pub commit: String,
    /// Its patch id, by which it is looked for if its name is unknown.
    pub patch_id: Option<String>,
    /// The first commit of the repository that is meant. Records that name another repository are left out.
    pub root: Option<String>,
    /// The host and path of that repository's remote.
    pub remote: Option<String>,
    /// Whether reads and writes also name their `source` and `repository`.
    #[serde(default)]
    pub detail: bool,
}

fn repository(root: Option<String>, remote: Option<String>) -> Option<RepositoryId> {
    (root.is_some() || remote.is_some()).then_some(RepositoryId { root, remote })
}

/// The run, authority, decisions and reads behind a commit.
#[utoipa::path(get, path = "/v1/explain", security(("token" = ["read"])), params(ExplainQuery),
    responses((status = OK, body = Explanation), (status = "default", body = Problem)))]
async fn explain(_: Reader, State(log): State<Log>, Query(query): Query<ExplainQuery>) -> Result<Response> {
    let mut explanation =
        log.explain(query.commit, query.patch_id, repository(query.root, query.remote)).await?;
    if !query.detail {
        for record in &mut explanation.records {
            record.manifest.reads.iter_mut().chain(&mut record.writes).for_each(remove_detail);
        }
    }
    large_json(explanation).await
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct InfluencedQuery {
    /// A path, a URL, or a digest with or without its algorithm.
    pub read: String,
    /// Whether to go on to the runs that read what was written.
    #[serde(default)]
    pub transitive: bool,
    /// The first commit of the repository that is meant. Records that name another repository are left out.
    pub root: Option<String>,
    /// The host and path of that repository's remote.
    pub remote: Option<String>,
    /// Whether a read also names its `source` and `repository`, and `through` tells `subagent` from `spawn`.
    #[serde(default)]
    pub detail: bool,
}

/// The commits that followed a read.
#[utoipa::path(get, path = "/v1/influenced", security(("token" = ["read"])), params(InfluencedQuery),
    responses((status = OK, body = Influence), (status = "default", body = Problem)))]
async fn influenced(
    _: Reader,
    State(log): State<Log>,
    Query(query): Query<InfluencedQuery>,
) -> Result<Response> {
    let mut influence =
        log.influenced(query.read, query.transitive, repository(query.root, query.remote)).await?;
    if !query.detail {
        for run in &mut influence.runs {
            run.read.iter_mut().for_each(remove_detail);
            if run.through == Through::Subagent {
                run.through = Through::Spawn;
            }
        }
    }
    large_json(influence).await
}

/// Detail is sent only on request, since a client may refuse a read with a field that it does not know.
fn remove_detail(read: &mut Read) {
    read.source = None;
    read.repository = None;
}
