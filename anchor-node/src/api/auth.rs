//! Who is calling, and what they may do.

use axum::{
    extract::{FromRequestParts, Request, State},
    http::{HeaderMap, header, request::Parts},
    middleware::Next,
    response::Response,
};

use super::error::RequestError;
use crate::{Error, Log, Result, Scope, log::tokens::LOCAL, recorder::Sender};

const WRITE: u8 = Scope::Write as u8;
const APPROVE: u8 = Scope::Approve as u8;
const READ: u8 = Scope::Read as u8;
const AUDIT: u8 = Scope::Audit as u8;

/// A handler's argument that refuses the request unless the caller has one of `SCOPES`, a set of bits.
pub(crate) struct Allowed<const SCOPES: u8>(pub Sender);

pub(crate) type Writer = Allowed<WRITE>;
pub(crate) type WriterOrApprover = Allowed<{ WRITE | APPROVE }>;
pub(crate) type Reader = Allowed<READ>;
pub(crate) type Auditor = Allowed<{ AUDIT | READ }>;
/// Any token but one that can only approve.
pub(crate) type AnyToken = Allowed<{ WRITE | AUDIT | READ }>;

/// Who sent a request. It travels as an extension of the request, which no remote client can set.
#[derive(Clone)]
pub(crate) struct Caller {
    name: String,
    scopes: u8,
}

impl Caller {
    /// Whoever holds the log's folder.
    pub fn local() -> Self {
        Self { name: LOCAL.into(), scopes: WRITE | APPROVE | AUDIT | READ }
    }
}

/// Refuses a request without a live token, before its body is read.
pub(super) async fn authenticate(
    State(log): State<Log>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    if request.extensions().get::<Caller>().is_none() {
        let secret = bearer_token(request.headers()).ok_or(RequestError::NoToken)?;
        let token = log.live_token(secret)?.ok_or(RequestError::UnknownToken)?;
        request.extensions_mut().insert(Caller { scopes: Scope::pack(&token.scopes), name: token.name });
    }
    Ok(next.run(request).await)
}

/// The secret in the header `Authorization: Bearer SECRET`.
fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(secret.trim())
}

impl<const SCOPES: u8> FromRequestParts<Log> for Allowed<SCOPES> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Log) -> Result<Self> {
        let Caller { name, scopes } = parts.extensions.remove().ok_or(RequestError::NotAuthenticated)?;
        if scopes & SCOPES != 0 {
            return Ok(Self(Sender::new(name, &Scope::unpack(scopes))));
        }
        let needed = Scope::unpack(SCOPES);
        // The hint names the scope that grants least, but never `approve`, which allows only a few events.
        let suggested = if SCOPES & APPROVE == 0 { needed[needed.len() - 1] } else { needed[0] };
        Err(RequestError::LacksScope { token: name, needed, suggested }.into())
    }
}
