//! One connection's messages, between the host's thread and the network's.
//!
//! The live lane is a two-way stream that the client opens. The bulk lane is a one-way stream from
//! each side. On both, a message follows its length. A datagram is one of QUIC's own.

use std::future::pending;
use std::io;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::task::Waker;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use instep_core::engine::decode;
use quinn::{Connection, RecvStream, SendStream};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::error::TryRecvError;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use super::congestion::send_datagram;
use super::tls::WINDOW_BYTES;
use crate::Lane;
use crate::protocol::ToServer;

/// Messages are handed to the network's thread in batches of about this size, and so many can wait.
const BATCH_BYTES: usize = 16 << 10;
const WAITING_BATCHES: usize = 16;
/// The messages that can wait for the host. Past this, the streams are not read.
const WAITING_MESSAGES: usize = 256;
/// No longer message is a report.
const MAX_REPORT_BYTES: usize = 32;
/// How long last words have to get through.
pub(super) const LINGER: Duration = Duration::from_secs(2);

/// Wakes the host's thread.
#[derive(Clone)]
pub(super) enum Bell {
    Channel(SyncSender<()>),
    /// For a host with many matches. Reports are most of what comes, and they wait for its next tick.
    Waker(Waker),
}

impl Bell {
    pub(super) fn new() -> (Bell, Receiver<()>) {
        let (bell, rings) = sync_channel(1);
        (Bell::Channel(bell), rings)
    }

    pub(super) fn ring(&self) {
        match self {
            // If it is full, it has been rung already.
            Bell::Channel(bell) => _ = bell.try_send(()),
            Bell::Waker(waker) => waker.wake_by_ref(),
        }
    }

    fn rings_for(&self, message: &[u8]) -> bool {
        let is_report = || matches!(decode(message), Ok(ToServer::Report { .. }));
        !(matches!(self, Bell::Waker(_)) && message.len() <= MAX_REPORT_BYTES && is_report())
    }
}

/// Gives the next message for a lane, or with none the next datagram.
type Next<'a> = &'a mut dyn FnMut(Option<Lane>) -> Option<Vec<u8>>;

type Batches = mpsc::Receiver<Vec<u8>>;

/// The host's end. To drop it is to close the connection, once what was sent has arrived.
pub(super) struct Pipe {
    lanes: [mpsc::Sender<Vec<u8>>; 2],
    datagrams: mpsc::Sender<Vec<u8>>,
    inbox: mpsc::Receiver<Vec<u8>>,
}

/// The network's end.
pub(super) struct Carrier {
    lanes: [Batches; 2],
    datagrams: Batches,
    inbox: mpsc::Sender<Vec<u8>>,
    bell: Bell,
    max_message_bytes: usize,
}

pub(super) fn pipe(bell: Bell, max_message_bytes: usize) -> (Pipe, Carrier) {
    let [(live, live_end), (bulk, bulk_end), (datagrams, datagrams_end)] =
        [(); 3].map(|()| mpsc::channel(WAITING_BATCHES));
    let (inbox_end, inbox) = mpsc::channel(WAITING_MESSAGES);
    let carrier = Carrier {
        lanes: [live_end, bulk_end],
        datagrams: datagrams_end,
        inbox: inbox_end,
        bell,
        max_message_bytes,
    };
    (Pipe { lanes: [live, bulk], datagrams, inbox }, carrier)
}

pub(super) fn frame(message: &[u8], into: &mut Vec<u8>) {
    into.extend((message.len() as u32).to_le_bytes());
    into.extend(message);
}

impl Pipe {
    /// Hands over what has come, up to a bound, so that a flood cannot hold the host. Says whether
    /// the connection lives.
    pub(super) fn receive(&mut self, bell: &Bell, take: &mut dyn FnMut(&[u8])) -> bool {
        for _ in 0..WAITING_MESSAGES {
            match self.inbox.try_recv() {
                Ok(message) => take(&message),
                Err(lack) => return lack == TryRecvError::Empty,
            }
        }
        bell.ring();
        true
    }

    /// Takes what there is room for.
    pub(super) fn send(&mut self, next: Next<'_>) {
        for lane in [Lane::Live, Lane::Bulk] {
            while let Ok(room) = self.lanes[lane as usize].try_reserve() {
                let mut batch = Vec::new();
                while batch.len() < BATCH_BYTES
                    && let Some(message) = next(Some(lane))
                {
                    frame(&message, &mut batch);
                }
                if batch.is_empty() {
                    break;
                }
                room.send(batch);
            }
        }
        if let Some(datagram) = next(None) {
            // If there is no room, it is as good as lost on the way.
            let _ = self.datagrams.try_send(datagram);
        }
    }
}

/// The next message. One that is too long is not read: zeros stand for it, one past the limit, so
/// that the session can refuse it in its own words.
pub(super) async fn read_message(stream: &mut RecvStream, most: usize) -> Option<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length).await.ok()?;
    let mut message = vec![0; (u32::from_le_bytes(length) as usize).min(most + 1)];
    if message.len() <= most {
        stream.read_exact(&mut message).await.ok()?;
    }
    Some(message)
}

/// What the tasks of one connection share.
#[derive(Clone)]
struct Ends {
    connection: Connection,
    inbox: mpsc::Sender<Vec<u8>>,
    bell: Bell,
    max_message_bytes: usize,
}

impl Ends {
    async fn read(&self, mut stream: RecvStream) {
        while let Some(message) = read_message(&mut stream, self.max_message_bytes).await {
            let is_too_long = message.len() > self.max_message_bytes;
            let is_urgent = self.bell.rings_for(&message);
            // Once the host has gone, the stream is read on, to see its end.
            let _ = self.inbox.send(message).await;
            if is_urgent || self.inbox.capacity() == 0 {
                self.bell.ring();
            }
            if is_too_long {
                pending::<()>().await;
            }
        }
    }

    async fn write(self, mut stream: SendStream, mut batches: Batches) -> Option<()> {
        let mut written = 0u64;
        while let Some(batch) = batches.recv().await {
            if batches.len() + 1 >= WAITING_BATCHES / 2 {
                self.bell.ring();
            }
            stream.write_all(&batch).await.ok()?;
            // A stranger is sent only a farewell, so it never gets this far twice.
            written += 1;
            if written == 2 {
                self.connection.set_receive_window(WINDOW_BYTES.into());
            }
        }
        stream.finish().ok()
    }

    async fn carry_bulk_and_datagrams(self, bulk: Batches, mut datagrams: Batches) -> Option<()> {
        let connection = &self.connection;
        tokio::join!(
            async { self.clone().write(connection.open_uni().await.ok()?, bulk).await },
            async {
                if let Ok(stream) = connection.accept_uni().await {
                    self.read(stream).await;
                }
            },
            async {
                while let Some(datagram) = datagrams.recv().await {
                    send_datagram(connection, datagram);
                }
            },
            async {
                while let Ok(datagram) = connection.read_datagram().await {
                    if self.inbox.try_send(datagram.to_vec()).is_ok() {
                        self.bell.ring();
                    }
                }
            },
        )
        .0
    }
}

impl Carrier {
    /// Carries messages until either side is done.
    pub(super) async fn carry(
        self,
        connection: Connection,
        (live_out, live_in): (SendStream, RecvStream),
    ) {
        let Carrier { lanes: [live, bulk], datagrams, inbox, bell, max_message_bytes } = self;
        let ends = Ends { connection, inbox, bell, max_message_bytes };
        let _ = live_out.set_priority(1);
        // As tasks of their own, these are not polled for each message that comes on the live lane.
        let mut others = JoinSet::new();
        others.spawn(ends.clone().write(live_out, live));
        others.spawn(ends.clone().carry_bulk_and_datagrams(bulk, datagrams));
        let abandoned = async {
            ends.inbox.closed().await;
            tokio::time::sleep(LINGER).await;
        };
        // Only the end of the live stream shows that all of the other side's words have been read.
        tokio::select! {
            () = ends.read(live_in) => {}
            () = abandoned => {}
        }
        ends.connection.close(0u8.into(), b"");
        others.shutdown().await;
        drop(ends.inbox);
        ends.bell.ring();
    }
}

/// The network's thread. To drop it is to ask it to stop, and to wait for that.
pub(super) struct Worker {
    stop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

pub(super) fn runtime() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_io().enable_time().build()
}

impl Worker {
    pub(super) fn spawn<F: Future<Output = ()>>(
        runtime: Runtime,
        work: impl FnOnce(oneshot::Receiver<()>) -> F + Send + 'static,
    ) -> io::Result<Worker> {
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("instep-quic".to_owned()).spawn(move || {
            runtime.block_on(work(stopped));
            // A look-up of a name may be hanging.
            runtime.shutdown_background();
        })?;
        Ok(Worker { stop: Some(stop), thread: Some(thread) })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
