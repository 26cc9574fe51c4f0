//! A recording proxy for a server of the Model Context Protocol (MCP).
//!
//! ```text
//!                          ┌─► stdio: a child process
//! agent ─► stdin ─► Calls ─┤
//!       ◄─ stdout ◄─  │    └─► http: a streamable HTTP endpoint
//!                     ▼
//!                  the run: an intent before each tool call, then its reads and its outcome
//! ```
//!
//! The agent starts the proxy as it would any stdio server. Messages are passed on as the text that
//! arrived. The proxy writes a message of its own only to refuse a request, or to say that the server
//! could not be reached. It handles the protocol's revisions 2026-07-28 and 2025-11-25.

mod calls;
pub(super) mod handover;
mod headers;
mod http;
mod message;
mod resources;
mod stdio;
mod tool_list;
mod unsent;

use std::{ffi::OsString, time::Duration};

use calls::Calls;
use message::{MAX_MESSAGE_BYTES, Refusal};
pub(super) use resources::urls_in;
use secrecy::SecretString;
use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    sync::{Mutex, mpsc},
};

use super::{Destination, backlog::Backlog};
use crate::{Client, Error, ErrorKind, Result};

/// How many messages may wait in each direction.
const QUEUE: usize = 16;

/// The server behind the proxy.
pub enum Server {
    /// A program and its arguments. It gets this process's environment, without Peaklog's variables.
    Command(Vec<OsString>),
    /// A streamable HTTP endpoint.
    Url {
        /// Its address, which may hold a key.
        url: SecretString,
        /// Headers for every request, as `Name: value`.
        headers: Vec<SecretString>,
    },
}

/// A proxy that is ready to start.
pub struct Proxy {
    /// The log to record in.
    pub log: Client,
    /// The server.
    pub server: Server,
    /// The server's name in the record. By default it is the name that the server gives.
    pub name: Option<String>,
    /// How long one write to the log may take.
    pub timeout: Duration,
}

/// What a transport reports.
enum FromServer {
    /// One message, on one line.
    Message(String),
    /// No answer will come to the request with this id, given as JSON. The server may have acted on it.
    Lost { id: String, why: String },
}

impl Proxy {
    /// Serves one agent until the server ends, which it is told to do when `input` ends or `stop` completes.
    /// `warn` is told of all that could not be recorded. Returns the exit code of a server that is a program.
    ///
    /// Steps that cannot be recorded are kept in memory. Given the log's `destination`, they are kept on disk, where
    /// the agent's hooks send them too.
    pub async fn run(
        self,
        destination: Option<&Destination>,
        input: impl AsyncBufRead + Unpin,
        output: impl AsyncWrite + Unpin,
        stop: impl Future<Output = ()>,
        warn: &dyn Fn(&Error),
    ) -> Result<u8> {
        let backlog = destination.and_then(Backlog::of);
        let calls = Mutex::new(Calls::new(self.log, backlog, self.name, self.timeout, warn)?);
        let output = Mutex::new(output);
        let (to_server, outgoing) = mpsc::channel(QUEUE);
        let (incoming, from_server) = mpsc::channel(QUEUE);

        let transport = async {
            match self.server {
                Server::Command(command) => stdio::serve(&command, outgoing, incoming).await,
                Server::Url { url, headers } => {
                    http::serve(&url, &headers, outgoing, incoming).await.map(|()| 0)
                }
            }
        };
        let server_side = async { tokio::join!(transport, pass_to_agent(from_server, &calls, &output)).0 };
        let agent_side = async {
            tokio::select! {
                () = pass_to_server(input, to_server, &calls, &output) => {}
                () = stop => {}
            }
            // `to_server` is gone, which tells the transport to end. Answers may still come until then.
            std::future::pending().await
        };
        let exit = tokio::select! {
            exit = server_side => exit,
            never = agent_side => never,
        };
        calls.into_inner().finish().await;
        exit
    }
}

async fn pass_to_server(
    mut input: impl AsyncBufRead + Unpin,
    to_server: mpsc::Sender<String>,
    calls: &Mutex<Calls<'_>>,
    output: &Mutex<impl AsyncWrite + Unpin>,
) {
    loop {
        let line = match read_line(&mut input).await {
            Ok(Some(line)) => line,
            Ok(None) => return,
            Err(error) => return write_line(output, &Refusal::unreadable(&error.message).to_line()).await,
        };
        let decision = calls.lock().await.on_agent_message(&line).await;
        match decision {
            Err(refusal) => write_line(output, &refusal.to_line()).await,
            Ok(()) if to_server.send(line).await.is_err() => return,
            Ok(()) => {}
        }
    }
}

async fn pass_to_agent(
    mut from_server: mpsc::Receiver<FromServer>,
    calls: &Mutex<Calls<'_>>,
    output: &Mutex<impl AsyncWrite + Unpin>,
) {
    while let Some(report) = from_server.recv().await {
        let line = match report {
            FromServer::Message(line) => {
                let decision = calls.lock().await.on_server_message(&line).await;
                decision.map_or_else(|refusal| refusal.to_line(), |()| line)
            }
            FromServer::Lost { id, why } => {
                calls.lock().await.on_answer_lost(&id);
                Refusal::no_answer(&id, &why).to_line()
            }
        };
        write_line(output, &line).await;
    }
}

/// The next line that is not blank, without its line break. `None` is the end of the stream.
async fn read_line(stream: &mut (impl AsyncBufRead + Unpin)) -> Result<Option<String>> {
    let bad = |why: String| ErrorKind::Usage.error("bad_message", why);
    loop {
        let mut line = String::new();
        let mut limited = (&mut *stream).take(MAX_MESSAGE_BYTES as u64 + 1);
        let length = limited.read_line(&mut line).await;
        match length.map_err(|error| bad(format!("a message cannot be read: {error}")))? {
            0 => return Ok(None),
            length if length > MAX_MESSAGE_BYTES => {
                return Err(bad(format!("a message has at most {} MiB", MAX_MESSAGE_BYTES >> 20)));
            }
            _ if line.trim().is_empty() => {}
            _ => {
                line.truncate(line.trim_end_matches(['\r', '\n']).len());
                return Ok(Some(line));
            }
        }
    }
}

/// A failure means that the agent has gone. The outcomes of its calls are still recorded.
async fn write_line(output: &Mutex<impl AsyncWrite + Unpin>, line: &str) {
    let mut output = output.lock().await;
    let _ = output.write_all(format!("{line}\n").as_bytes()).await;
    let _ = output.flush().await;
}
