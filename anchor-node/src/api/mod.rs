//! The HTTP API. A [`Client`](crate::Client) on a folder calls these same routes in process.
//!
//! ```text
//! socket ─► server ─► auth ────────► shares ────► extract ───────► route ─► Log
//!           limits    finds the      keeps it to  reads the body   │
//!                     token's scopes its share    under limits     └─► an error becomes a problem reply
//! ```
//!
//! A route is *open* if it needs no token, and *guarded* otherwise. Each file of routes also holds the types
//! of their requests and replies. The doc comments on routes and on those types are the text of
//! `/openapi.json`.

pub(crate) mod anchors;
pub(crate) mod auth;
mod check;
mod document;
mod error;
pub(crate) mod extract;
#[cfg(feature = "server")]
mod grpc;
pub(crate) mod hub;
mod large_json;
pub(crate) mod log;
mod long_list;
pub(crate) mod operations;
mod otlp;
pub(crate) mod problem;
mod review;
pub(crate) mod runs;
#[cfg(feature = "server")]
pub(crate) mod server;
pub(crate) mod shares;
pub(crate) mod telemetry;
#[cfg(feature = "server")]
pub(crate) mod tenants;
mod token_lookup;

use std::sync::{Arc, LazyLock};

use axum::{Extension, Router, extract::Request, middleware};
use tower::ServiceExt;
use utoipa_axum::router::OpenApiRouter;

pub(crate) use self::document::PAGE;
use self::{error::RequestError, shares::Accounts};
use crate::{Error, Log, Settings, hub::Quotas, maintenance::Readiness};

pub(crate) type Routes = OpenApiRouter<Log>;

/// The routes that need no token.
fn open() -> Routes {
    log::open().merge(operations::open())
}

/// The routes that need a token. Each handler names its scopes by its [`auth::Allowed`] argument.
fn guarded() -> Routes {
    log::guarded()
        .merge(runs::guarded())
        .merge(review::guarded())
        .merge(otlp::guarded())
        .merge(telemetry::guarded())
        .merge(operations::guarded())
        .merge(check::guarded())
        .merge(anchors::guarded())
        .merge(hub::guarded())
}

/// Every route, answering from `log`.
pub(crate) fn router(log: Log) -> Router {
    router_with(log, Accounts::of_node())
}

/// As [`router`], for a log whose tokens have these accounts.
pub(crate) fn router_with(log: Log, accounts: Arc<Accounts>) -> Router {
    let [anonymous, probes] = [&accounts.anonymous, &accounts.probes]
        .map(|account| middleware::from_fn_with_state(account.clone(), auth::without_token));
    // A node has refused to start on settings that cannot be read.
    let quotas = Quotas::new(&Settings::load(log.dir()).unwrap_or_default().hub);
    let gate = middleware::from_fn_with_state(auth::Gate::new(log.clone(), accounts), auth::authenticate);
    let guarded = guarded().route_layer((gate, Extension(quotas)));
    let no_route = async || Error::from(RequestError::NoRoute);
    let probes = operations::open().route_layer((probes, Extension(Readiness::default())));
    let open = log::open().route_layer(anonymous).merge(probes);
    Router::from(open.merge(guarded)).merge(document::routes()).fallback(no_route).with_state(log)
}

/// The same routes as [`router`], for calls within the process.
///
/// Building them all would double the time that an agent's hook takes. So only the one route that a hook
/// calls is built at once, and the others are built on first use.
pub(crate) fn local_router(log: Log) -> Router {
    let first = Router::from(runs::series()).with_state(log.clone());
    let rest = Arc::new(LazyLock::new(|| router(log)));
    first.fallback(move |request: Request| Router::clone(&rest).oneshot(request))
}
