//! The two static documents: the API's description, and the page.

use axum::{Json, Router, http::header, response::Html, routing::get};
use utoipa::openapi::{
    Info, OpenApi, SecurityRequirement, Server,
    security::{Http, HttpAuthScheme, SecurityScheme},
};

use crate::Log;

/// The page, as one file.
pub(crate) const PAGE: &str = include_str!("../../page/index.html");

/// Where the page and the description are.
pub(super) const PATHS: [&str; 2] = ["/", "/openapi.json"];

pub(super) fn routes() -> Router<Log> {
    routes_with(openapi)
}

/// The documents as they are under `/logs/NAME/`. They are the same for every name, in use or not.
pub(super) fn of_tenants() -> Router {
    routes_with(|| {
        let mut document = openapi();
        // The paths start from the document's own folder, and none is open.
        document.servers = Some(vec![Server::new(".")]);
        document.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);
        document
    })
}

fn routes_with<S: Clone + Send + Sync + 'static>(describe: fn() -> OpenApi) -> Router<S> {
    let [page, description] = PATHS;
    // The rest of the security policy is in the page itself, so that it also applies to a saved copy.
    let headers = [
        (header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    Router::new()
        .route(page, get((headers, Html(PAGE))))
        .route(description, get(async move || Json(describe())))
}

fn openapi() -> OpenApi {
    let mut document = super::open().merge(super::guarded()).into_openapi();
    document.info = Info::new("Peaklog", env!("CARGO_PKG_VERSION"));
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);
    document.security = Some(vec![SecurityRequirement::default()]);
    document
}
