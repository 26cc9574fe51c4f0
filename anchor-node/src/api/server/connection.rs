//! Which connection is closed when there are too many, and when a slow one is closed.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    task::{Context, Poll, ready},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    sync::{AcquireError, OwnedSemaphorePermit, Semaphore},
    time::{Instant, Sleep, sleep},
};
use tokio_util::sync::CancellationToken;

/// How long the rest of a refused body is read and thrown away. Closing on unread bytes resets the
/// connection, and the client would never see why it was refused.
const LINGER: Duration = Duration::from_secs(5);

/// What the server knows about one open connection.
pub(super) struct ConnectionSlot {
    state: Mutex<State>,
    /// Cancelling this closes the connection, to make room for another or because its token is revoked.
    pub evicted: CancellationToken,
}

struct State {
    /// How many requests are being answered. Over HTTP/2 there can be several.
    requests: usize,
    /// When the connection was opened, or last took some of a reply. What the client sends does not count.
    last_served: Instant,
    /// Whether a request was refused, perhaps before the end of its body.
    may_be_sending: bool,
}

/// The connection counts as busy until this is dropped.
pub(super) struct BusyGuard(Arc<ConnectionSlot>);

impl ConnectionSlot {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn mark_busy(self: Arc<Self>) -> BusyGuard {
        self.state().requests += 1;
        BusyGuard(self)
    }

    /// Notes that a request with a body was refused, so that the rest of the body is read before closing.
    pub fn note_refusal(&self) {
        self.state().may_be_sending = true;
    }
}

impl Drop for BusyGuard {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.requests -= 1;
        state.last_served = Instant::now();
    }
}

/// All open connections, under one limit. A limit for each address would be of no use behind a proxy.
pub(super) struct ConnectionSlots {
    free: Arc<Semaphore>,
    taken: Vec<Weak<ConnectionSlot>>,
}

impl ConnectionSlots {
    pub fn new(connections: usize) -> Self {
        Self { free: Arc::new(Semaphore::new(connections)), taken: Vec::new() }
    }

    /// A slot for a new connection, and a permit to drop when it closes. If none is free, an idle connection
    /// is evicted.
    pub async fn take(&mut self) -> (Arc<ConnectionSlot>, Result<OwnedSemaphorePermit, AcquireError>) {
        self.taken.retain(|slot| slot.strong_count() > 0);
        if self.free.available_permits() == 0 {
            self.evict_one();
        }
        let permit = self.free.clone().acquire_owned().await;
        let state = Mutex::new(State { requests: 0, last_served: Instant::now(), may_be_sending: false });
        let slot = Arc::new(ConnectionSlot { state, evicted: CancellationToken::new() });
        self.taken.push(Arc::downgrade(&slot));
        (slot, permit)
    }

    /// Closes the connection that has been idle longest.
    pub fn evict_one(&self) {
        let open = self.taken.iter().filter_map(Weak::upgrade).filter(|slot| !slot.evicted.is_cancelled());
        let idle = open.filter(|slot| slot.state().requests == 0);
        if let Some(slot) = idle.min_by_key(|slot| slot.state().last_served) {
            slot.evicted.cancel();
        }
    }
}

/// A TCP stream whose writes cannot wait for ever.
pub(super) struct Socket {
    stream: TcpStream,
    slot: Arc<ConnectionSlot>,
    /// How long a write may wait.
    stall: Duration,
    /// This runs while a write is waiting.
    stall_timer: Option<Pin<Box<Sleep>>>,
    /// This runs once our side is shut down. See [`LINGER`].
    linger_timer: Option<Pin<Box<Sleep>>>,
}

impl Socket {
    pub fn new(stream: TcpStream, slot: Arc<ConnectionSlot>, stall: Duration) -> Self {
        let _ = stream.set_nodelay(true);
        Self { stream, slot, stall, stall_timer: None, linger_timer: None }
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, slot, stall, stall_timer, .. } = self.get_mut();
        if let Poll::Ready(written) = Pin::new(stream).poll_write_vectored(cx, slices) {
            *stall_timer = None;
            slot.state().last_served = Instant::now();
            return Poll::Ready(written);
        }
        let timer = stall_timer.get_or_insert_with(|| Box::pin(sleep(*stall)));
        ready!(timer.as_mut().poll(cx));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        let Self { stream, slot, linger_timer, .. } = self.get_mut();
        if linger_timer.is_none() {
            ready!(Pin::new(&mut *stream).poll_shutdown(cx))?;
        }
        let linger = linger_timer.get_or_insert_with(|| Box::pin(sleep(LINGER)));
        let may_be_sending = slot.state().may_be_sending;
        let mut discarded = [0; 16 << 10];
        while may_be_sending && !linger.is_elapsed() && linger.as_mut().poll(cx).is_pending() {
            let mut buffer = ReadBuf::new(&mut discarded);
            ready!(Pin::new(&mut *stream).poll_read(cx, &mut buffer))?;
            if buffer.filled().is_empty() {
                break;
            }
        }
        Poll::Ready(Ok(()))
    }
}
