//! The routes under `/logs/NAME/`, where a hub's node serves its tenants.
//!
//! The token is checked before anything else is looked at. So without one of that tenant's tokens, every
//! name and every route gives the same refusal, after the same time.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::Request,
    http::Uri,
    response::{IntoResponse, Redirect, Response},
};
use tokio::{
    sync::OwnedSemaphorePermit,
    time::{Instant, sleep_until},
};
use tower::ServiceExt;

use super::{
    auth::{bearer_token, holding},
    document,
    error::RequestError,
};
use crate::{Result, error::bad_request};

const PREFIX: &str = "/logs/";
/// No token is refused sooner than this. It is far longer than looking for a tenant takes, and so hides
/// whether there was one.
const REFUSAL_TIME: Duration = Duration::from_millis(25);

/// Finds the tenant that a request is for.
pub(crate) trait FindTenant: Send + Sync + 'static {
    /// Nothing, unless the tenant `name` is enabled and `secret` is one of its live tokens. An error must
    /// say nothing of a tenant to anyone else.
    fn admit(&self, name: &str, secret: &str) -> impl Future<Output = Result<Option<Admitted>>> + Send;
}

/// A request that may go on to a tenant's routes.
pub(crate) struct Admitted {
    pub router: Router,
    /// Held until the request is answered.
    pub permit: OwnedSemaphorePermit,
}

/// The hub's own routes, with those of its tenants beside them.
pub(crate) fn with_tenants(hub: Router, tenants: Arc<impl FindTenant>) -> Router {
    // This is no route with parameters, since a tenant's handlers would be given those too.
    hub.fallback(move |request: Request| async move { answer(&*tenants, request).await })
}

async fn answer(tenants: &impl FindTenant, mut request: Request) -> Result<Response> {
    let started = Instant::now();
    let uri = request.uri().clone();
    let rest =
        uri.path().strip_prefix(PREFIX).filter(|rest| !rest.is_empty()).ok_or(RequestError::NoRoute)?;
    let Some((name, route)) = rest.split_once('/') else {
        // The page finds its log by the folder of its own address.
        return Ok(Redirect::temporary(&format!("./{rest}/")).into_response());
    };
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    *request.uri_mut() = format!("/{route}{query}").parse::<Uri>().map_err(bad_request)?;
    if document::PATHS.contains(&request.uri().path()) {
        let Ok(response) = document::of_tenants().oneshot(request).await;
        return Ok(response);
    }

    let secret = bearer_token(request.headers()).ok_or(RequestError::NoToken)?.to_owned();
    let Some(Admitted { router, permit }) = tenants.admit(name, &secret).await? else {
        sleep_until(started + REFUSAL_TIME).await;
        return Err(RequestError::UnknownToken.into());
    };
    let Ok(response) = router.oneshot(request).await;
    Ok(holding(permit, response))
}
