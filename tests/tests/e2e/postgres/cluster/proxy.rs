//! A fixed address for a database server that may be replaced, at which a commit can be cut off.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU16, Ordering::SeqCst},
    },
    thread,
};

/// How the next commit is cut off. The node cannot tell the two apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    /// The server never gets it.
    BeforeCommit,
    /// The server stores it, and its answer is lost.
    AfterCommit,
}

/// The cut that is to come. Several proxies may share it, and the first to see a commit takes it.
pub type NextCut = Arc<Mutex<Option<Cut>>>;

pub struct Proxy {
    pub port: u16,
    shared: Arc<Shared>,
}

struct Shared {
    server_port: AtomicU16,
    next_cut: NextCut,
    is_closed: AtomicBool,
}

/// How the server's answer to a commit ends.
const COMMIT: &[u8] = b"COMMIT\0";

impl Proxy {
    pub fn to(server_port: u16, next_cut: NextCut) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let shared = Arc::new(Shared { server_port: server_port.into(), next_cut, is_closed: false.into() });
        let accepting = shared.clone();
        thread::spawn(move || {
            for node in listener.incoming().flatten().take_while(|_| !accepting.is_closed.load(SeqCst)) {
                let server_port = accepting.server_port.load(SeqCst);
                if server_port != 0
                    && let Ok(server) = TcpStream::connect(("127.0.0.1", server_port))
                {
                    relay(node, server, accepting.next_cut.clone());
                }
            }
        });
        Self { port, shared }
    }

    /// Sends new connections to another server, or to none.
    pub fn lead_to(&self, server_port: Option<u16>) {
        self.shared.server_port.store(server_port.unwrap_or(0), SeqCst);
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, SeqCst);
        // This wakes the thread that accepts.
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn relay(node: TcpStream, server: TcpStream, next_cut: NextCut) {
    let node = Arc::new(node);
    let server = Arc::new(server);
    let loses_answer = Arc::new(AtomicBool::new(false));
    let is_doomed = loses_answer.clone();
    let mut commits = Commits::default();
    copy_while(node.clone(), server.clone(), move |bytes| {
        let cut = commits.are_in(bytes).then(|| next_cut.lock().unwrap().take()).flatten();
        is_doomed.fetch_or(cut == Some(Cut::AfterCommit), SeqCst);
        cut != Some(Cut::BeforeCommit)
    });
    let answers_commit = |bytes: &[u8]| bytes.windows(COMMIT.len()).any(|window| window == COMMIT);
    copy_while(server, node, move |bytes| !(loses_answer.load(SeqCst) && answers_commit(bytes)));
}

/// Follows what a node sends, in PostgreSQL's protocol. It prepares `COMMIT` once, and then runs it by name.
#[derive(Default)]
struct Commits {
    unread: Vec<u8>,
    /// The first message is the only one that does not start with a letter for its kind.
    has_started: bool,
    name: Option<Vec<u8>>,
}

impl Commits {
    /// Whether these next bytes run a commit.
    fn are_in(&mut self, bytes: &[u8]) -> bool {
        self.unread.extend(bytes);
        let mut has_commit = false;
        while let Some(message) = self.next_message() {
            let mut strings = message[5..].split(|byte| *byte == 0);
            match (message[0], strings.next(), strings.next()) {
                (b'P', Some(name), Some(b"COMMIT")) => self.name = Some(name.into()),
                (b'B', _, Some(name)) => has_commit |= self.name.as_deref() == Some(name),
                _ => {}
            }
        }
        has_commit
    }

    fn next_message(&mut self) -> Option<Vec<u8>> {
        let start = usize::from(self.has_started);
        let end = start + u32::from_be_bytes(*self.unread.get(start..)?.first_chunk()?) as usize;
        let message = self.unread.get(..end)?.to_vec();
        self.unread.drain(..end);
        self.has_started = true;
        Some(message)
    }
}

/// Passes bytes on until either side ends or `may_pass` refuses some, and then closes both sides.
fn copy_while(
    from: Arc<TcpStream>,
    to: Arc<TcpStream>,
    mut may_pass: impl FnMut(&[u8]) -> bool + Send + 'static,
) {
    let _ = to.set_nodelay(true);
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = (&*from).read(&mut buffer) {
            if !may_pass(&buffer[..count]) || (&*to).write_all(&buffer[..count]).is_err() {
                break;
            }
        }
        let _ = from.shutdown(Shutdown::Both);
        let _ = to.shutdown(Shutdown::Both);
    });
}
