//! Routes that import OTLP from files and export events.

use axum::{Json, extract::State};
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Routes,
    auth::{Allowed, Reader, Writer},
    extract::{Query, Upload},
    problem::Problem,
};
use crate::{
    Log, Result,
    telemetry::{
        Imported, Page, Selection,
        otlp::{Encoding, Signal},
    },
};

pub(super) fn guarded() -> Routes {
    Routes::new().routes(routes!(import)).routes(routes!(export))
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct ImportQuery {
    /// `json` or `protobuf`.
    #[param(value_type = String)]
    pub encoding: Encoding,
}

/// Record one OTLP request as `/v1/traces` or `/v1/logs` does, and say what became of it.
#[utoipa::path(post, path = "/v1/import", security(("token" = ["write"])), params(ImportQuery),
    request_body(description = "An ExportTraceServiceRequest or an ExportLogsServiceRequest",
        content((Object = "application/json"), (String = "application/x-protobuf"))),
    responses((status = OK, body = Imported), (status = "default", body = Problem)))]
async fn import(
    Allowed(sender): Writer,
    State(log): State<Log>,
    Query(query): Query<ImportQuery>,
    upload: Upload,
) -> Result<Json<Imported>> {
    let signal = Signal::of(&upload.bytes, query.encoding);
    log.import(sender, upload.bytes, query.encoding, signal).await.map(Json)
}

/// Events for another system, a page at a time, in the order of storing.
#[utoipa::path(get, path = "/v1/export", security(("token" = ["read"])), params(Selection),
    responses((status = OK, body = Page), (status = "default", body = Problem)))]
async fn export(_: Reader, State(log): State<Log>, Query(selection): Query<Selection>) -> Result<Json<Page>> {
    log.export_page(selection).await.map(Json)
}
