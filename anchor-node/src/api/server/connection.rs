//! One connection: who gives way when there are too many, and when a socket is given up on.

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

/// What the server knows of a connection.
pub(super) struct Seat {
    state: Mutex<State>,
    pub evicted: CancellationToken,
}

struct State {
    is_busy: bool,
    /// When it was opened or last took some of a reply. Sending slowly does not count.
    served: Instant,
    may_be_sending: bool,
}

/// A request is being answered for as long as this lives.
pub(super) struct Busy(Arc<Seat>);

impl Seat {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn busy(self: Arc<Self>) -> Busy {
        self.state().is_busy = true;
        Busy(self)
    }

    /// Notes that the client was refused, perhaps before the end of its body.
    pub fn may_be_sending(&self) {
        self.state().may_be_sending = true;
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        let mut state = self.0.state();
        (state.is_busy, state.served) = (false, Instant::now());
    }
}

/// All the connections. A limit for each address would be no use behind a proxy.
pub(super) struct Seats {
    room: Arc<Semaphore>,
    taken: Vec<Weak<Seat>>,
}

impl Seats {
    pub fn new(connections: usize) -> Self {
        Self { room: Arc::new(Semaphore::new(connections)), taken: Vec::new() }
    }

    /// A seat for a new connection, and its place, to be dropped when that closes.
    pub async fn take(&mut self) -> (Arc<Seat>, Result<OwnedSemaphorePermit, AcquireError>) {
        self.taken.retain(|seat| seat.strong_count() > 0);
        if self.room.available_permits() == 0 {
            self.evict_one();
        }
        let place = self.room.clone().acquire_owned().await;
        let state = Mutex::new(State { is_busy: false, served: Instant::now(), may_be_sending: false });
        let seat = Arc::new(Seat { state, evicted: CancellationToken::new() });
        self.taken.push(Arc::downgrade(&seat));
        (seat, place)
    }

    /// Closes the connection that has gone longest with no request being answered.
    pub fn evict_one(&self) {
        let seats = self.taken.iter().filter_map(Weak::upgrade).filter(|seat| !seat.evicted.is_cancelled());
        let idle = seats.filter(|seat| !seat.state().is_busy).min_by_key(|seat| seat.state().served);
        idle.inspect(|seat| seat.evicted.cancel());
    }
}

/// A TCP stream whose writes cannot wait for ever.
pub(super) struct Socket {
    stream: TcpStream,
    seat: Arc<Seat>,
    stall: Duration,
    stalled: Option<Pin<Box<Sleep>>>,
    lingering: Option<Pin<Box<Sleep>>>,
}

impl Socket {
    pub fn new(stream: TcpStream, seat: Arc<Seat>, stall: Duration) -> Self {
        let _ = stream.set_nodelay(true);
        Self { stream, seat, stall, stalled: None, lingering: None }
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
        let Self { stream, seat, stall, stalled, .. } = self.get_mut();
        if let Poll::Ready(written) = Pin::new(stream).poll_write_vectored(cx, slices) {
            (*stalled, seat.state().served) = (None, Instant::now());
            return Poll::Ready(written);
        }
        ready!(stalled.get_or_insert_with(|| Box::pin(sleep(*stall))).as_mut().poll(cx));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        let Self { stream, seat, lingering, .. } = self.get_mut();
        if lingering.is_none() {
            ready!(Pin::new(&mut *stream).poll_shutdown(cx))?;
        }
        let (linger, may_be_sending) =
            (lingering.get_or_insert_with(|| Box::pin(sleep(LINGER))), seat.state().may_be_sending);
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
