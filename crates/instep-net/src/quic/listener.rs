//! The server's side: one socket, and a port for each match behind it.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Duration;

use instep_core::engine::encode;
use quinn::{Connection, Endpoint, Incoming, RecvStream, SendStream, TokioRuntime};
use socket2::{Domain, Protocol, Socket, Type};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::Identity;
use super::pipe::{Bell, LINGER, Pipe, Worker, frame, pipe, read_message, runtime};
use crate::protocol::ToClient;
use crate::{Farewell, Link, MAX_CLIENT_MESSAGE_BYTES, Reason, Server, match_of};

/// Connections that have not said which match they want. Past this, the oldest goes.
const MAX_HANDSHAKES: usize = 512;
/// Past this many, a newcomer must first show that its address is its own.
const UNPROVEN_HANDSHAKES: usize = 64;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Connections that wait for one match's host to take them.
const MAX_ARRIVALS: usize = 256;
/// A server that has just started may not have opened the match yet.
const OPENING_GRACE: Duration = Duration::from_millis(500);
/// Room for a few ticks' packets from thousands of peers.
const RECEIVE_BUFFER_BYTES: usize = 4 << 20;

/// A connection, with its first message.
type Arrival = (Pipe, Vec<u8>);
type Route = (SyncSender<Arrival>, Bell);

#[derive(Clone, Default)]
struct Routes(Arc<Mutex<BTreeMap<u64, Route>>>);

impl Routes {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<u64, Route>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find(&self, match_id: u64) -> Option<Route> {
        self.lock().get(&match_id).cloned()
    }
}

/// A socket that any number of matches share. It closes once it and all its ports are dropped,
/// which waits a moment for farewells to arrive.
pub struct Listener {
    address: SocketAddr,
    routes: Routes,
    worker: Arc<Worker>,
}

impl Listener {
    /// Listens on an address. With the port 0, the system picks one. `[::]` takes both IPv6 and IPv4.
    ///
    /// # Errors
    /// If the address cannot be had, or the key does not fit the certificate.
    pub fn bind(address: impl ToSocketAddrs, identity: &Identity) -> io::Result<Listener> {
        let (config, socket, runtime) =
            (identity.server_config()?, bind_socket(address)?, runtime()?);
        let (address, routes) = (socket.local_addr()?, Routes::default());
        let endpoint = {
            let _inside = runtime.enter();
            Endpoint::new(identity.endpoint_config(), Some(config), socket, Arc::new(TokioRuntime))?
        };
        let shared = routes.clone();
        let worker = Worker::spawn(runtime, move |stopped| listen(endpoint, shared, stopped))?;
        Ok(Listener { address, routes, worker: Arc::new(worker) })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Takes the connections for one match. The port can go to any thread.
    ///
    /// # Errors
    /// If that match has a port already.
    pub fn open(&self, match_id: u64) -> io::Result<Port> {
        let (bell, rings) = Bell::new();
        self.open_with(match_id, bell, Some(rings))
    }

    /// The same as [`Listener::open`], for a thread that serves many matches and so cannot wait on
    /// one port. `waker` is woken when there is something to exchange, except for the peers'
    /// hashes: those wait until [`Server::time_to_wait`] is up.
    ///
    /// # Errors
    /// If that match has a port already.
    pub fn open_with_waker(&self, match_id: u64, waker: Waker) -> io::Result<Port> {
        self.open_with(match_id, Bell::Waker(waker), None)
    }

    fn open_with(
        &self,
        match_id: u64,
        bell: Bell,
        rings: Option<Receiver<()>>,
    ) -> io::Result<Port> {
        let (arrive, arrivals) = sync_channel(MAX_ARRIVALS);
        let mut routes = self.routes.lock();
        if routes.contains_key(&match_id) {
            return Err(io::Error::new(
                io::ErrorKind::AlreadyExists,
                "that match has a port already",
            ));
        }
        routes.insert(match_id, (arrive, bell.clone()));
        let (routes, worker) = (self.routes.clone(), Arc::clone(&self.worker));
        Ok(Port { pipes: Vec::new(), arrivals, match_id, routes, bell, rings, _worker: worker })
    }
}

/// Binds the first address that can be had.
pub(super) fn bind_socket(addresses: impl ToSocketAddrs) -> io::Result<UdpSocket> {
    let bind = |address: SocketAddr| {
        let socket = Socket::new(Domain::for_address(address), Type::DGRAM, Some(Protocol::UDP))?;
        if address.is_ipv6() {
            // Windows and the BSDs keep IPv4 out unless they are asked. OpenBSD always does.
            socket.set_only_v6(false).unwrap_or_else(|cause| tracing::warn!("no IPv4: {cause}"));
        }
        // The system gives less if it allows less.
        let _ = socket.set_recv_buffer_size(RECEIVE_BUFFER_BYTES);
        socket.bind(&address.into()).map(|()| socket.into())
    };
    let none = Err(io::Error::new(io::ErrorKind::InvalidInput, "the name has no address"));
    addresses.to_socket_addrs()?.fold(none, |bound, address| bound.or_else(|_| bind(address)))
}

/// One match's connections.
pub struct Port {
    pipes: Vec<(Link, Pipe)>,
    arrivals: Receiver<Arrival>,
    match_id: u64,
    routes: Routes,
    bell: Bell,
    rings: Option<Receiver<()>>,
    /// It comes last, so that the pipes are closed before it is waited for.
    _worker: Arc<Worker>,
}

impl Port {
    /// Gives the server what has come, and sends what it has. It never blocks. Call it before and
    /// after [`Server::advance`].
    pub fn exchange(&mut self, server: &mut Server, now: Duration) {
        for (pipe, hello) in self.arrivals.try_iter().take(MAX_ARRIVALS) {
            let link = server.connect(now);
            server.receive(now, link, &hello);
            self.pipes.push((link, pipe));
        }
        self.pipes.retain_mut(|(link, pipe)| {
            if !pipe.receive(&self.bell, &mut |message| server.receive(now, *link, message)) {
                server.disconnect(*link);
            }
            pipe.send(&mut |lane| match lane {
                Some(lane) => server.poll_transmit(*link, lane),
                None => server.poll_datagram(*link),
            });
            server.is_open(*link)
        });
    }

    /// Sleeps until there is something to exchange, or for `longest`. A port with a waker sleeps
    /// for all of that time.
    pub fn wait(&self, longest: Duration) {
        match &self.rings {
            Some(rings) => _ = rings.recv_timeout(longest),
            None => std::thread::sleep(longest),
        }
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.routes.lock().remove(&self.match_id);
    }
}

type Greeted = (Connection, (SendStream, RecvStream), Vec<u8>, Route);

async fn listen(endpoint: Endpoint, routes: Routes, mut stopped: oneshot::Receiver<()>) {
    let (mut handshakes, mut by_age, mut carriers) =
        (JoinSet::new(), VecDeque::new(), JoinSet::new());
    loop {
        tokio::select! {
            _ = &mut stopped => break,
            Some(incoming) = endpoint.accept() => {
                by_age.retain(|handshake: &tokio::task::AbortHandle| !handshake.is_finished());
                if by_age.len() >= UNPROVEN_HANDSHAKES && !incoming.remote_address_validated() {
                    let _ = incoming.retry();
                    continue;
                }
                by_age.drain(..(by_age.len() + 1).saturating_sub(MAX_HANDSHAKES)).for_each(|oldest| oldest.abort());
                by_age.push_back(handshakes.spawn(timeout(HANDSHAKE_TIMEOUT, greet(incoming, routes.clone()))));
            }
            Some(greeted) = handshakes.join_next() => {
                let Ok(Ok(Some((connection, live, hello, (arrive, bell))))) = greeted else { continue };
                let (pipe, carrier) = pipe(bell.clone(), MAX_CLIENT_MESSAGE_BYTES);
                if arrive.try_send((pipe, hello)).is_ok() {
                    bell.ring();
                    carriers.spawn(carrier.carry(connection, live));
                }
            }
            Some(_) = carriers.join_next() => {}
        }
    }
    drop(handshakes);
    carriers.join_all().await;
    endpoint.close(0u8.into(), b"");
    let _ = timeout(LINGER / 4, endpoint.wait_idle()).await;
}

async fn greet(incoming: Incoming, routes: Routes) -> Option<Greeted> {
    let connection = incoming.await.ok()?;
    let (mut out, mut from) = connection.accept_bi().await.ok()?;
    let hello = read_message(&mut from, MAX_CLIENT_MESSAGE_BYTES).await?;
    let match_id = match_of(&hello)?;
    if routes.find(match_id).is_none() {
        sleep(OPENING_GRACE).await;
    }
    if let Some(route) = routes.find(match_id) {
        return Some((connection, (out, from), hello, route));
    }
    let (mut words, farewell) =
        (Vec::new(), Farewell::new(Reason::Refused, "the ticket is for no match that is here"));
    frame(&encode(&ToClient::Farewell(farewell)), &mut words);
    out.write_all(&words).await.ok()?;
    out.finish().ok()?;
    let _ = timeout(LINGER, connection.closed()).await;
    None
}
