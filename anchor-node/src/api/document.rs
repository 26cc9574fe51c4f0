//! The two static documents: the API's description, and the page.

use axum::{Json, Router, http::header, response::Html, routing::get};
use utoipa::openapi::{
    Info, OpenApi, SecurityRequirement,
    security::{Http, HttpAuthScheme, SecurityScheme},
};

use crate::Log;

pub(super) fn routes() -> Router<Log> {
    // The rest of the security policy is in the page itself, so that it also applies to a saved copy.
    let headers = [
        (header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    Router::new()
        .route("/", get((headers, Html(include_str!("../../page/index.html")))))
        .route("/openapi.json", get(async || Json(openapi())))
}

fn openapi() -> OpenApi {
    let mut document = super::open().merge(super::guarded()).into_openapi();
    document.info = Info::new("Peaklog", env!("CARGO_PKG_VERSION"));
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);
    document.security = Some(vec![SecurityRequirement::default()]);
    document
}
