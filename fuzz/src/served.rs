//! A node of the fuzzer's own on the loopback address, for the parsers that only a socket reaches.

use std::{fs, future::pending, net::SocketAddr, sync::mpsc, thread};

use http_body_util::{BodyExt, Full};
use hyper::{Request, StatusCode, body::Bytes, client::conn::http1, header};
use hyper_util::rt::TokioIo;
use peaklog_node::{Log, NewLog, Node, Scope};
use peaklog_prover::Hash;
use tempfile::TempDir;
use tokio::{net::TcpStream, runtime::Builder, sync::Mutex};

use crate::shared::wait;

pub struct Served {
    pub log: Log,
    pub address: SocketAddr,
    /// The value of `Authorization`.
    pub bearer: String,
    connection: Mutex<Option<http1::SendRequest<Full<Bytes>>>>,
    _folder: TempDir,
}

impl Served {
    /// A log, with a token that writes and reads.
    pub fn log() -> Self {
        let folder = TempDir::new().unwrap();
        let log = wait(Log::create(folder.path(), &NewLog::default())).unwrap();
        let token = wait(log.create_token("fuzz", &[Scope::Write, Scope::Read])).unwrap();
        Self::start(log, &token, folder)
    }

    /// A hub, with a token for the member of this origin.
    pub fn hub(member: Hash) -> Self {
        let folder = TempDir::new().unwrap();
        let mut new = NewLog::default();
        new.hub = true;
        let log = wait(Log::create(folder.path(), &new)).unwrap();
        fs::write(folder.path().join("peaklog.toml"), "[hub]\nheads_per_hour = 1000000\n").unwrap();
        let token = wait(log.create_member_token("fuzz", member)).unwrap();
        Self::start(log, &token, folder)
    }

    fn start(log: Log, token: &str, folder: TempDir) -> Self {
        let (bound, address) = mpsc::channel();
        let served = log.clone();
        thread::spawn(move || {
            Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let node = Node::bind(served, Some(([127, 0, 0, 1], 0).into())).await.unwrap();
                bound.send(node.address()).unwrap();
                node.run(pending()).await;
            });
        });
        let address = address.recv().unwrap();
        Self {
            log,
            address,
            bearer: format!("Bearer {token}"),
            connection: Mutex::new(None),
            _folder: folder,
        }
    }

    pub async fn connect(&self) -> TokioIo<TcpStream> {
        let stream = TcpStream::connect(self.address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        TokioIo::new(stream)
    }

    /// Sends one request, unless `path` is none. The node may refuse it, but must not blame itself.
    pub async fn ask(&self, method: &str, path: &str, media_type: &str, body: &[u8]) -> Option<StatusCode> {
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(header::HOST, self.address.to_string())
            .header(header::AUTHORIZATION, &self.bearer)
            .header(header::CONTENT_TYPE, media_type)
            .body(Full::new(Bytes::copy_from_slice(body)))
            .ok()?;
        let mut connection = self.connection.lock().await;
        let mut sender = match connection.take() {
            Some(sender) => sender,
            None => {
                let (sender, driver) = http1::handshake(self.connect().await).await.unwrap();
                tokio::spawn(driver);
                sender
            }
        };
        sender.ready().await.unwrap();
        let reply = sender.send_request(request).await.unwrap();
        let status = reply.status();
        // The node closes the connection when it refuses a request with a body.
        let is_closed = reply.headers().contains_key(header::CONNECTION);
        let text = reply.into_body().collect().await.unwrap().to_bytes();
        assert!(!status.is_server_error(), "{status}: {text:?}");
        *connection = (!is_closed).then_some(sender);
        Some(status)
    }
}
