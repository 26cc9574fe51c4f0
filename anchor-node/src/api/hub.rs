//! The routes by which a member reaches its hub.

use std::time::Instant;

use axum::{
    Extension, Json,
    extract::{Request, State},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Routes, auth::Member, extract::Upload, problem::Problem};
use crate::{
    ErrorKind, Log, Result,
    hub::{Admission, LastHead, NewHead, Quotas, ViasReply, ViasRequest},
};

pub(super) fn guarded() -> Routes {
    Routes::new().routes(routes!(send_head)).routes(routes!(vias))
}

/// Why a head was not logged.
#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct HeadRefusal {
    /// Always `head_conflict`.
    code: String,
    /// What happened.
    message: String,
    /// The next step.
    hint: String,
    /// The head that it does not extend.
    pub last: LastHead,
}

/// At a hub: log a member's head, if it extends the last. A repeat of the last is acknowledged, and not stored.
#[utoipa::path(post, path = "/v1/heads", security(("token" = ["member"])), request_body = NewHead,
    responses((status = OK, body = LastHead), (status = CONFLICT, body = HeadRefusal), (status = "default", body = Problem)))]
async fn send_head(
    Member(origin): Member,
    State(log): State<Log>,
    Extension(quotas): Extension<Quotas>,
    request: Request,
) -> Result<Response> {
    let counted = quotas.begin(origin)?;
    let head: NewHead = Upload::small(request).await?.json().await?;
    if head.origin != origin {
        let message = format!("this token is for the log {origin}, and the head is of {}", head.origin);
        let hint = format!(
            "the hub's keeper makes one with peaklog token create NAME --scope member --origin {}",
            head.origin
        );
        return Err(ErrorKind::Forbidden.error("other_origin", message).hint(hint));
    }
    // The job owns the count, so a member that hangs up cannot fill the writer's queue.
    let allow = move || counted.take_head(Instant::now());
    Ok(match log.admit_head(head, allow).await? {
        Admission::Logged(last) => Json(last).into_response(),
        Admission::Refused(last) => {
            let refusal = HeadRefusal {
                code: "head_conflict".into(),
                message: format!(
                    "the head does not extend the last of its generation, of size {}",
                    last.size
                ),
                hint: "send a larger head with a proof from that one, or go on as the next generation".into(),
                last,
            };
            (StatusCode::CONFLICT, Json(refusal)).into_response()
        }
    })
}

/// At a hub: a member's last head, and the paths from its heads to the hub's final anchors.
#[utoipa::path(post, path = "/v1/vias", security(("token" = ["member"])), request_body = ViasRequest,
    responses((status = OK, body = ViasReply), (status = "default", body = Problem)))]
async fn vias(
    Member(origin): Member,
    State(log): State<Log>,
    Extension(quotas): Extension<Quotas>,
    request: Request,
) -> Result<Json<ViasReply>> {
    let _counted = quotas.begin(origin)?;
    let wanted = Upload::small(request).await?.json().await?;
    log.vias_of_member(origin, wanted).await.map(Json)
}
