//! The HTTP API. A [`Client`](crate::Client) on a folder calls these same routes in process.

pub(crate) mod auth;
mod check;
mod document;
pub(crate) mod extract;
pub(crate) mod log;
pub(crate) mod operations;
pub(crate) mod problem;
pub(crate) mod runs;
pub(crate) mod server;
pub(crate) mod telemetry;

use std::sync::{Arc, LazyLock};

use axum::{Router, extract::Request, middleware};
use tower::ServiceExt;
use utoipa_axum::router::OpenApiRouter;

use crate::{ErrorKind, Log};

pub(crate) type Routes = OpenApiRouter<Log>;

/// The routes that need no token.
fn open() -> Routes {
    log::open().merge(operations::open())
}

/// The routes that need one. Each handler names its scopes by its [`auth::Allowed`] argument.
fn guarded() -> Routes {
    log::guarded()
        .merge(runs::guarded())
        .merge(telemetry::guarded())
        .merge(operations::guarded())
        .merge(check::guarded())
        .merge(crate::copies::routes())
}

pub(crate) fn router(log: Log) -> Router {
    let guarded = guarded().route_layer(middleware::from_fn_with_state(log.clone(), auth::authenticate));
    let no_route = async || ErrorKind::NotFound.error("no_route", "no such route").hint("see /openapi.json");
    Router::from(open().merge(guarded)).merge(document::routes()).fallback(no_route).with_state(log)
}

/// [`router`], for calls within the process. Building it takes as long as all else that a hook does, so a
/// hook's one route comes first, and the rest is built when it is needed.
pub(crate) fn local_router(log: Log) -> Router {
    let first = Router::from(runs::series()).with_state(log.clone());
    let rest = Arc::new(LazyLock::new(|| router(log)));
    first.fallback(move |request: Request| Router::clone(&rest).oneshot(request))
}
