//! Who is calling, and what they may do.

use std::{
    sync::{Arc, Once, Weak},
    time::Duration,
};

use axum::{
    body::{Body, HttpBody},
    extract::{FromRequestParts, Request, State},
    http::{HeaderMap, Method, header, request::Parts},
    middleware::Next,
    response::Response,
};
use futures_util::StreamExt;
use peaklog_prover::Hash;
use tokio::sync::Semaphore;

use super::{
    error::RequestError,
    shares::{Account, Accounts},
    token_lookup::TokenLookup,
};
use crate::{
    Error, Log, Result, Scope,
    log::tokens::{self, LOCAL},
    recorder::Sender,
    store::Db,
    sys::party::{Purpose, Requester},
};

const WRITE: u8 = Scope::Write as u8;
const APPROVE: u8 = Scope::Approve as u8;
const READ: u8 = Scope::Read as u8;
const AUDIT: u8 = Scope::Audit as u8;

/// The guarded routes that a hub answers for anyone, so that its members' auditors can read its log.
const PUBLIC_AT_A_HUB: [&str; 3] = ["/v1/log", "/v1/consistency", "/v1/anchors"];
/// How many such requests a hub answers at once. The rest of its capacity is kept for its members.
const PUBLIC_REQUESTS: usize = 64;
/// The routes that take a body and yet only read.
const POSTED_QUESTIONS: [&str; 2] = ["/v1/upgrade", "/v1/anchors"];
/// The guarded routes that say how the log is doing.
const MONITORING: [&str; 2] = ["/v1/status", "/metrics"];
/// How often the tokens of requests under way are looked up again.
const REVOCATION_TICK: Duration = Duration::from_millis(250);

/// A handler's argument that refuses the request unless the caller has one of `SCOPES`, a set of bits.
pub(crate) struct Allowed<const SCOPES: u8>(pub Sender);

pub(crate) type Writer = Allowed<WRITE>;
pub(crate) type WriterOrApprover = Allowed<{ WRITE | APPROVE }>;
pub(crate) type Reader = Allowed<READ>;
pub(crate) type Auditor = Allowed<{ AUDIT | READ }>;
/// Any token but a member's, or one that can only approve.
pub(crate) type AnyToken = Allowed<{ WRITE | AUDIT | READ }>;

/// A handler's argument that refuses all but a member's token, and gives the origin that it was made for.
pub(crate) struct Member(pub Hash);

/// Who sent a request. It travels as an extension of the request, which no remote client can set.
#[derive(Clone)]
pub(crate) struct Caller {
    name: String,
    scopes: u8,
    /// With the scope `member`: the log that the token was made for.
    origin: Option<Hash>,
}

impl Caller {
    /// Whoever holds the log's folder.
    pub fn local() -> Self {
        Self { name: LOCAL.into(), scopes: WRITE | APPROVE | AUDIT | READ, origin: None }
    }

    /// Whether it may learn the ids of others' runs, which an auditor finds in the capsules.
    pub fn may_know_runs(&self) -> bool {
        self.scopes & (AUDIT | READ) != 0
    }

    /// Anyone who reads a hub's log.
    fn public() -> Self {
        Self { name: String::new(), scopes: AUDIT, origin: None }
    }
}

/// What [`authenticate`] needs.
pub(super) struct Gate {
    log: Log,
    accounts: Arc<Accounts>,
    tokens: TokenLookup,
    public_requests: Arc<Semaphore>,
    /// Starts [`watch_revocations`] when the first token comes.
    watching: Once,
}

impl Gate {
    pub fn new(log: Log, accounts: Arc<Accounts>) -> Arc<Self> {
        let public_requests = Arc::new(Semaphore::new(PUBLIC_REQUESTS));
        Arc::new(Self {
            log,
            accounts,
            tokens: TokenLookup::default(),
            public_requests,
            watching: Once::new(),
        })
    }

    async fn caller(self: &Arc<Self>, headers: &HeaderMap) -> Result<(Caller, Arc<Account>)> {
        let hash = tokens::hash(bearer_token(headers).ok_or(RequestError::NoToken)?);
        let token = self.tokens.live_token(&self.log, hash).await?.ok_or(RequestError::UnknownToken)?;
        self.watching.call_once(|| drop(tokio::spawn(watch_revocations(Arc::downgrade(self)))));
        let account = self.accounts.of_token(hash, &token.name, token.quota);
        Ok((
            Caller { scopes: Scope::pack(&token.scopes), name: token.name.clone(), origin: token.origin },
            account,
        ))
    }
}

/// Ends the requests of revoked tokens, for as long as the log is served.
async fn watch_revocations(gate: Weak<Gate>) {
    loop {
        tokio::time::sleep(REVOCATION_TICK).await;
        let Some(gate) = gate.upgrade() else { return };
        gate.accounts.dismiss_revoked(&gate.log).await;
    }
}

/// The purpose of a request to a guarded route.
fn purpose_of(request: &Request) -> Purpose {
    match request.uri().path() {
        path if MONITORING.contains(&path) => Purpose::Monitor,
        path if request.method() == Method::POST && !POSTED_QUESTIONS.contains(&path) => Purpose::Record,
        _ => Purpose::Read,
    }
}

/// Refuses a request without a live token, or beyond that token's share, before its body is read.
pub(super) async fn authenticate(
    State(gate): State<Arc<Gate>>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let purpose = purpose_of(&request);
    if request.extensions().get::<Caller>().is_some() {
        return Ok(Requester { party: None, purpose }.scope(next.run(request)).await);
    }
    let caller = gate.caller(request.headers()).await;
    let is_auditor = caller.as_ref().is_ok_and(|(caller, _)| caller.scopes & (AUDIT | READ) != 0);
    if !is_auditor
        && PUBLIC_AT_A_HUB.contains(&request.uri().path())
        && gate.log.store.read_briefly(None, Db::is_hub).await?
    {
        let permit =
            gate.public_requests.clone().try_acquire_owned().map_err(|_| RequestError::Overloaded)?;
        request.extensions_mut().insert(Caller::public());
        return Ok(holding(permit, gate.accounts.anonymous.clone().answer(purpose, request, next).await?));
    }
    let (caller, account) = caller?;
    request.extensions_mut().insert(caller);
    account.answer(purpose, request, next).await
}

/// Answers a request to an open route, in the name of an account that its callers share.
pub(super) async fn without_token(
    State(account): State<Arc<Account>>,
    request: Request,
    next: Next,
) -> Result<Response> {
    if request.extensions().get::<Caller>().is_some() {
        return Ok(next.run(request).await);
    }
    account.answer(Purpose::Monitor, request, next).await
}

/// A log that is behind its chain has lost its latest revocations too, so any token may be a revoked one.
/// Auditors can still fetch its entries, which show the loss and hold no events.
async fn check_tokens_may_read(log: &Log) -> Result<()> {
    match log.store.read_briefly(None, Db::behind).await? {
        Some(behind) => Err(Error::from(behind).within("no token can read runs or receipts")),
        None => Ok(()),
    }
}

/// Keeps `guard` for as long as a streamed reply is still being made.
pub(crate) fn holding(guard: impl Send + 'static, response: Response) -> Response {
    if response.body().size_hint().exact().is_some() {
        return response;
    }
    let hold = move |piece| {
        let _guard = &guard;
        piece
    };
    response.map(|body| Body::from_stream(body.into_data_stream().map(hold)))
}

/// The secret in the header `Authorization: Bearer SECRET`.
pub(crate) fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(secret.trim())
}

impl FromRequestParts<Log> for Member {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, log: &Log) -> Result<Self> {
        let origin = parts.extensions.get::<Caller>().and_then(|caller| caller.origin);
        Allowed::<{ Scope::Member as u8 }>::from_request_parts(parts, log).await?;
        origin.map(Self).ok_or_else(|| Error::damaged("a member's token has no origin"))
    }
}

impl<const SCOPES: u8> FromRequestParts<Log> for Allowed<SCOPES> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, log: &Log) -> Result<Self> {
        let Caller { name, scopes, .. } = parts.extensions.remove().ok_or(RequestError::NotAuthenticated)?;
        if scopes & SCOPES != 0 {
            if SCOPES == READ && name != LOCAL {
                check_tokens_may_read(log).await?;
            }
            return Ok(Self(Sender::new(name, &Scope::unpack(scopes))));
        }
        let needed = Scope::unpack(SCOPES);
        // The hint names the scope that grants least, but never `approve`, which allows only a few events.
        let suggested = if SCOPES & APPROVE == 0 { needed[needed.len() - 1] } else { needed[0] };
        Err(RequestError::LacksScope { token: name, needed, suggested }.into())
    }
}
