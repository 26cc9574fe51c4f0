//! Who is calling, and what they may do.

use axum::{
    extract::{FromRequestParts, Request, State},
    http::{header, request::Parts},
    middleware::Next,
    response::Response,
};

use crate::{Error, ErrorKind, Log, Result, Scope, log::tokens::LOCAL, recorder::Sender};

const WRITE: u8 = Scope::Write as u8;
const APPROVE: u8 = Scope::Approve as u8;
const READ: u8 = Scope::Read as u8;
const AUDIT: u8 = Scope::Audit as u8;

/// A caller with one of `SCOPES`.
pub(crate) struct Allowed<const SCOPES: u8>(pub Sender);

pub(crate) type Writer = Allowed<WRITE>;
pub(crate) type WriterOrApprover = Allowed<{ WRITE | APPROVE }>;
pub(crate) type Reader = Allowed<READ>;
pub(crate) type Auditor = Allowed<{ AUDIT | READ }>;
/// Any token but one that can only approve.
pub(crate) type AnyToken = Allowed<{ WRITE | AUDIT | READ }>;

/// A request's extension, which nothing on the wire can set.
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
        let header = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let bearer = header
            .and_then(|value| value.split_once(' '))
            .filter(|(how, _)| how.eq_ignore_ascii_case("bearer"));
        let (_, secret) =
            bearer.ok_or_else(|| unauthorized("this needs a token, as Authorization: Bearer"))?;
        let token =
            log.live_token(secret.trim())?.ok_or_else(|| unauthorized("the token is unknown or revoked"))?;
        request.extensions_mut().insert(Caller { scopes: Scope::pack(&token.scopes), name: token.name });
    }
    Ok(next.run(request).await)
}

fn unauthorized(message: &str) -> Error {
    let hint = "set PEAKLOG_TOKEN; the log's keeper makes one with peaklog token create NAME --scope SCOPE";
    ErrorKind::Unauthorized.error("unauthorized", message).hint(hint)
}

impl<const SCOPES: u8> FromRequestParts<Log> for Allowed<SCOPES> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Log) -> Result<Self> {
        let Caller { name, scopes } =
            parts.extensions.remove().ok_or_else(|| unauthorized("this needs a token"))?;
        if scopes & SCOPES != 0 {
            return Ok(Self(Sender::new(name, &Scope::unpack(scopes))));
        }
        let needed: Vec<String> = Scope::unpack(SCOPES).iter().map(Scope::to_string).collect();
        let message = format!("the token {name} lacks the scope {}", needed.join(" or "));
        let least = if SCOPES & APPROVE == 0 { needed.last() } else { needed.first() };
        let least = least.map_or("SCOPE", String::as_str);
        let hint =
            format!("the log's keeper makes such a token with peaklog token create NAME --scope {least}");
        Err(ErrorKind::Forbidden.error("forbidden", message).hint(hint))
    }
}
