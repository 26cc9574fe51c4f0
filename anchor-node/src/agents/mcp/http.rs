//! The transport to a server at a streamable HTTP endpoint.
//!
//! Each message is a POST. The answer to a request is one JSON document, or a stream of server-sent events
//! that ends with the response. In a session the server may also send messages on a long-lived GET.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures_util::{StreamExt, future::LocalBoxFuture, stream::FuturesUnordered};
use reqwest::{
    Method, RequestBuilder, Response, Url,
    header::{self, HeaderMap, HeaderName, HeaderValue},
};
use secrecy::{ExposeSecret, SecretString};
use sse_stream::SseByteStream;
use tokio::{sync::mpsc, time};
use tokio_util::sync::CancellationToken;

use super::{
    FromServer,
    headers::{Headers, SESSION_ID, stated_version},
    message::{AgentMessage, MAX_MESSAGE_BYTES, id_key, response_id},
};
use crate::{ErrorKind, Result, agents::payload::Fields, sys::http};

/// How long answers are awaited after the agent has gone, and how long the end of a session may take.
const TIME_TO_FINISH: Duration = Duration::from_secs(5);
/// The pause before a broken stream is opened again, unless the server names another.
const RECONNECT_PAUSE: Duration = Duration::from_secs(1);

struct Endpoint {
    client: reqwest::Client,
    url: Url,
    /// The user's own headers.
    fixed_headers: HeaderMap,
    headers: Mutex<Headers>,
    /// The requests without a session that await an answer, by id. Closing its stream cancels such a request.
    cancellable: Mutex<HashMap<String, CancellationToken>>,
    incoming: mpsc::Sender<FromServer>,
}

/// A request that awaits its answer.
struct Awaited {
    id: String,
    method: String,
}

/// Where a stream of events broke off.
#[derive(Default)]
struct Position {
    last_event_id: Option<String>,
    pause: Option<Duration>,
}

/// Why a request got no answer, in words that hold no part of the URL.
type NoAnswer = String;

/// Posts each of `outgoing`, until that ends.
pub(super) async fn serve(
    url: &SecretString,
    headers: &[SecretString],
    mut outgoing: mpsc::Receiver<String>,
    incoming: mpsc::Sender<FromServer>,
) -> Result<()> {
    let endpoint = Endpoint::new(url, headers, incoming)?;
    let mut requests: FuturesUnordered<LocalBoxFuture<()>> = FuturesUnordered::new();
    let mut listeners = FuturesUnordered::new();
    loop {
        let line = tokio::select! {
            line = outgoing.recv() => line,
            Some(()) = requests.next() => continue,
            Some(()) = listeners.next() => continue,
        };
        let Some(line) = line else { break };
        let Ok(message) = AgentMessage::parse(&line) else { continue };
        let method = message.method.clone().unwrap_or_default();
        if method == "notifications/cancelled" && endpoint.cancel_by_closing(&message) {
            continue;
        }
        let post = endpoint.request(Method::POST, lock(&endpoint.headers).of_message(&message));
        let post = post.header(header::CONTENT_TYPE, "application/json").body(line.clone());
        if let Some(id) = message.request_id() {
            let cancelled = CancellationToken::new();
            if stated_version(&message).is_some() {
                lock(&endpoint.cancellable).insert(id.clone(), cancelled.clone());
            }
            requests.push(Box::pin(endpoint.ask(post, Awaited { id, method }, cancelled)));
            continue;
        }
        // The server acknowledges anything else at once. Waiting for that keeps it ahead of later requests.
        let _ = time::timeout(TIME_TO_FINISH, post.send()).await;
        if method == "notifications/initialized" {
            listeners.push(endpoint.listen());
        }
    }
    let _ = time::timeout(TIME_TO_FINISH, requests.count()).await;
    let session = lock(&endpoint.headers).of_session();
    if session.contains_key(SESSION_ID) {
        let _ = time::timeout(TIME_TO_FINISH, endpoint.request(Method::DELETE, session).send()).await;
    }
    Ok(())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn parse_header(line: &SecretString) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.expose_secret().split_once(':')?;
    Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
}

fn is_event_stream(response: &Response) -> bool {
    let media_type = response.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    response.status().is_success()
        && media_type.is_some_and(|text| text.to_ascii_lowercase().starts_with("text/event-stream"))
}

impl Endpoint {
    fn new(url: &SecretString, headers: &[SecretString], incoming: mpsc::Sender<FromServer>) -> Result<Self> {
        let url = http::parse_url(url.expose_secret()).ok_or_else(|| {
            ErrorKind::Usage.error("bad_url", "an MCP server's address is an http:// or https:// URL")
        })?;
        let fixed_headers = headers.iter().map(parse_header).collect::<Option<_>>();
        let fixed_headers =
            fixed_headers.ok_or_else(|| ErrorKind::Usage.error("bad_header", "a header is `Name: value`"))?;
        let client = http::client(&url).build().map_err(|error| {
            ErrorKind::Unavailable.error("system", format!("cannot set up HTTP: {}", http::cause(error)))
        })?;
        Ok(Self {
            client,
            url,
            fixed_headers,
            headers: Mutex::default(),
            cancellable: Mutex::default(),
            incoming,
        })
    }

    fn request(&self, method: Method, headers: HeaderMap) -> RequestBuilder {
        let request = self.client.request(method, self.url.clone());
        let request = request.header(header::ACCEPT, "application/json, text/event-stream");
        request.headers(self.fixed_headers.clone()).headers(headers)
    }

    /// Without a session, cancelling a request is closing its stream, and no notification is sent.
    /// Returns whether the notification is dealt with in that way.
    fn cancel_by_closing(&self, notification: &AgentMessage) -> bool {
        let id = notification.params().raw("requestId").map(id_key).unwrap_or_default();
        if let Some(cancelled) = lock(&self.cancellable).get(&id) {
            cancelled.cancel();
            return true;
        }
        lock(&self.headers).of_session().is_empty()
    }

    /// Sends a request and passes on all that answers it, or reports that nothing will.
    async fn ask(&self, post: RequestBuilder, awaited: Awaited, cancelled: CancellationToken) {
        let outcome = cancelled.run_until_cancelled(self.exchange(post, &awaited)).await;
        lock(&self.cancellable).remove(&awaited.id);
        if let Some(Err(why)) = outcome {
            let _ = self.incoming.send(FromServer::Lost { id: awaited.id, why }).await;
        }
    }

    async fn exchange(&self, post: RequestBuilder, awaited: &Awaited) -> Result<(), NoAnswer> {
        let mut response = post.send().await.map_err(http::cause)?;
        if awaited.method == "initialize" {
            lock(&self.headers).session_id = response.headers().get(SESSION_ID).cloned();
        }
        if !is_event_stream(&response) {
            return self.pass_on_document(response, awaited).await;
        }
        let mut position = Position::default();
        while !self.pass_on_events(response, Some(awaited), &mut position).await {
            // In a session the server may close the stream early, and send the rest on a new one.
            if position.last_event_id.is_none() {
                return Err("its stream ended early".into());
            }
            time::sleep(position.pause.unwrap_or(RECONNECT_PAUSE)).await;
            response = self.open_stream(&position).await.ok_or("its stream cannot be resumed")?;
        }
        Ok(())
    }

    /// Passes on what the server sends of its own accord, if it offers a stream for that.
    async fn listen(&self) {
        let mut position = Position::default();
        while let Some(response) = self.open_stream(&position).await {
            self.pass_on_events(response, None, &mut position).await;
            time::sleep(position.pause.unwrap_or(RECONNECT_PAUSE)).await;
        }
    }

    async fn open_stream(&self, position: &Position) -> Option<Response> {
        let mut request = self.request(Method::GET, lock(&self.headers).of_session());
        if let Some(id) = &position.last_event_id {
            request = request.header("last-event-id", id);
        }
        request.send().await.ok().filter(is_event_stream)
    }

    async fn pass_on_document(&self, mut response: Response, awaited: &Awaited) -> Result<(), NoAnswer> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(http::cause)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_MESSAGE_BYTES {
                return Err(format!("its reply is over {} MiB", MAX_MESSAGE_BYTES >> 20));
            }
        }
        let text = String::from_utf8_lossy(&body);
        let message = Fields::parse(&text).unwrap_or_default();
        if response_id(&message).as_ref() == Some(&awaited.id) {
            self.pass_on(&text, Some(awaited)).await;
            return Ok(());
        }
        // An error about the HTTP request names no id. Over stdio the agent could not place it without one.
        match message.raw("error").filter(|_| message.object("error").has("code")) {
            Some(error) => {
                let answer = format!(r#"{{"jsonrpc":"2.0","id":{},"error":{error}}}"#, awaited.id);
                self.pass_on(&answer, Some(awaited)).await;
                Ok(())
            }
            None => Err(format!("HTTP {}", response.status())),
        }
    }

    /// Returns whether the answer to `awaited` came.
    async fn pass_on_events(
        &self,
        response: Response,
        awaited: Option<&Awaited>,
        position: &mut Position,
    ) -> bool {
        let mut events = SseByteStream::new(response.bytes_stream());
        while let Some(Ok(event)) = events.next().await {
            position.last_event_id = event.id.or(position.last_event_id.take());
            position.pause = event.retry.map(Duration::from_millis).or(position.pause);
            let is_message = event.event.is_none_or(|name| name == "message");
            if let Some(data) = event.data.filter(|data| is_message && !data.trim().is_empty())
                && self.pass_on(&data, awaited).await
            {
                return true;
            }
        }
        false
    }

    /// Returns whether the message answers `awaited`.
    async fn pass_on(&self, text: &str, awaited: Option<&Awaited>) -> bool {
        let message = Fields::parse(text).unwrap_or_default();
        let answered = awaited.filter(|awaited| response_id(&message).as_ref() == Some(&awaited.id));
        if let Some(awaited) = answered {
            lock(&self.headers).learn(&awaited.method, &message.object("result"));
        }
        // In JSON a line break is white space, and on stdio it would end the message.
        let line = text.trim().replace(['\r', '\n'], " ");
        let _ = self.incoming.send(FromServer::Message(line)).await;
        answered.is_some()
    }
}
