//! From a name to a connection. The name's addresses are raced, as in Happy Eyeballs (RFC 8305).

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use quinn::{Connection, Endpoint, RecvStream, SendStream};
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{Instant, sleep_until, timeout};

use super::tls::{NAME, Pin};

/// Each address has this long to answer. The lookup has its own time.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(30);
/// The next address is tried this long after the last, unless that has failed sooner.
const ATTEMPT_DELAY: Duration = Duration::from_millis(250);
/// The most addresses that are tried for one name.
const MAX_ADDRESSES: usize = 16;

/// Gives the addresses of `HOST:PORT`. It may block.
pub(super) type Resolver = Arc<dyn Fn(&str) -> io::Result<Vec<SocketAddr>> + Send + Sync>;

pub(super) struct Connected {
    pub(super) endpoint: Endpoint,
    pub(super) connection: Connection,
    pub(super) live: (SendStream, RecvStream),
}

pub(super) enum ConnectError {
    /// A server answered, and it is not the one that the ticket names.
    OtherCertificate,
    Unreachable(io::Error),
}

pub(super) struct Connector {
    name: String,
    certificate: [u8; 32],
    resolver: Resolver,
    /// The address that worked last. It is tried at once, while the name is looked up again.
    last_good: Option<SocketAddr>,
}

impl Connector {
    pub(super) fn new(name: String, certificate: [u8; 32], resolver: Resolver) -> Connector {
        Connector { name, certificate, resolver, last_good: None }
    }

    /// Gives the first connection that any of the name's addresses makes.
    pub(super) async fn connect(&mut self) -> Result<Connected, ConnectError> {
        let (resolver, name) = (Arc::clone(&self.resolver), self.name.clone());
        let mut lookup = std::pin::pin!(look_up(resolver, name));
        let (mut waiting, mut attempts) = (VecDeque::from_iter(self.last_good), JoinSet::new());
        let (mut is_looking_up, mut next_at) = (true, Instant::now());
        let (mut cause, mut has_other_certificate) = (None, false);
        while is_looking_up || !waiting.is_empty() || !attempts.is_empty() {
            tokio::select! {
                found = &mut lookup, if is_looking_up => {
                    is_looking_up = false;
                    match found {
                        Ok(found) => waiting.extend(found.into_iter().filter(|&it| Some(it) != self.last_good)),
                        Err(error) => cause = Some(error),
                    }
                }
                () = sleep_until(next_at), if !waiting.is_empty() => {
                    next_at = Instant::now() + ATTEMPT_DELAY;
                    if let Some(address) = waiting.pop_front() {
                        attempts.spawn(attempt(address, self.certificate));
                    }
                }
                Some(ended) = attempts.join_next() => {
                    next_at = Instant::now();
                    match ended {
                        Ok(Ok(connected)) => {
                            self.last_good = Some(connected.connection.remote_address());
                            return Ok(connected);
                        }
                        Ok(Err(ConnectError::OtherCertificate)) => has_other_certificate = true,
                        Ok(Err(ConnectError::Unreachable(error))) => cause = Some(error),
                        Err(panic) => cause = Some(io::Error::other(panic)),
                    }
                }
            }
        }
        // A server that was there may be restarting, while another answers to the same name.
        let may_come_back = self.last_good.is_some() && cause.is_some();
        if has_other_certificate && !may_come_back {
            return Err(ConnectError::OtherCertificate);
        }
        let cause = cause.unwrap_or_else(|| io::Error::other("the name has no address"));
        Err(ConnectError::Unreachable(cause))
    }
}

/// The name's addresses in the resolver's order, but with IPv4 and IPv6 taking turns.
async fn look_up(resolver: Resolver, name: String) -> io::Result<Vec<SocketAddr>> {
    let found = timeout(LOOKUP_TIMEOUT, spawn_blocking(move || resolver(&name))).await;
    let found = found.map_err(|_| io::Error::other("the name lookup does not answer"))???;
    let mut counts = [0, 0];
    let mut ranked = Vec::from_iter(found.into_iter().map(|address| {
        let count = &mut counts[usize::from(address.is_ipv6())];
        *count += 1;
        (*count, address)
    }));
    ranked.sort_by_key(|&(rank, _)| rank);
    Ok(ranked.into_iter().map(|(_, address)| address).take(MAX_ADDRESSES).collect())
}

/// Each attempt has a new socket, in case the network has changed.
async fn attempt(server: SocketAddr, certificate: [u8; 32]) -> Result<Connected, ConnectError> {
    let pin = Pin::new(certificate);
    let connect = async {
        let own = match server.ip() {
            loopback if loopback.is_loopback() => loopback,
            other if other.is_ipv4() => Ipv4Addr::UNSPECIFIED.into(),
            _ => Ipv6Addr::UNSPECIFIED.into(),
        };
        let endpoint = Endpoint::client(SocketAddr::new(own, 0))?;
        let connecting = endpoint.connect_with(pin.client_config()?, server, NAME);
        let connection = connecting.map_err(io::Error::other)?.await?;
        let live = connection.open_bi().await?;
        Ok(Connected { endpoint, connection, live })
    };
    let silent = |_| Err(io::Error::other("it does not answer"));
    timeout(CONNECT_TIMEOUT, connect).await.unwrap_or_else(silent).map_err(|cause| {
        if pin.has_seen_another() {
            ConnectError::OtherCertificate
        } else {
            ConnectError::Unreachable(cause)
        }
    })
}
