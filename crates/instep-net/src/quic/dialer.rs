//! The client's side: a connection that is made again whenever it is lost.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use instep_core::Command;
use quinn::{ClientConfig, Connection, Endpoint, RecvStream, SendStream};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::Ticket;
use super::pipe::{Bell, LINGER, Pipe, Worker, pipe, runtime};
use super::tls::{NAME, Pin};
use crate::client::Session;
use crate::{Client, ClientStatus, Farewell, MAX_SERVER_MESSAGE_BYTES, Reason};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// The time from one try to the next starts here, and doubles up to there.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const DEFAULT_PATIENCE: Duration = Duration::from_secs(30);

enum State {
    Idle,
    Dialing,
    Connected(Pipe, Duration),
}

/// Keeps one client connected. To drop it waits a moment for a goodbye to arrive.
pub struct Dialer {
    state: State,
    address: String,
    pin: Arc<Pin>,
    patience: Duration,
    /// Since when it has had no lasting connection.
    failing_since: Option<Duration>,
    next_try: Duration,
    pause: Duration,
    calls: mpsc::Sender<()>,
    answers: Receiver<io::Result<Pipe>>,
    bell: Bell,
    rings: Receiver<()>,
    /// It comes last, so that the pipe is closed before it is waited for.
    _worker: Worker,
}

impl Dialer {
    /// A dialer for the server that a ticket names. It connects in [`Dialer::exchange`].
    ///
    /// # Errors
    /// If its thread cannot be started.
    pub fn new(ticket: &Ticket) -> io::Result<Dialer> {
        let (pin, (bell, rings)) = (Pin::new(ticket.certificate), Bell::new());
        let ((calls, requests), (answer, answers)) = (mpsc::channel(1), channel());
        let line = Line {
            address: ticket.address.clone(),
            config: pin.client_config()?,
            bell: bell.clone(),
        };
        Ok(Dialer {
            state: State::Idle,
            address: ticket.address.clone(),
            pin,
            patience: DEFAULT_PATIENCE,
            failing_since: None,
            next_try: Duration::ZERO,
            pause: FIRST_PAUSE,
            calls,
            answers,
            bell,
            rings,
            _worker: Worker::spawn(runtime()?, move |stopped| {
                line.attend(requests, answer, stopped)
            })?,
        })
    }

    /// Sets how long it tries to reach the server before the client's part ends. Default: 30 s.
    pub fn set_patience(&mut self, patience: Duration) {
        self.patience = patience;
    }

    /// Gives the client what has come, and sends what it has. It never blocks. Call it before and
    /// after [`Client::advance`].
    pub fn exchange<C: Command>(&mut self, client: &mut Client<C>, now: Duration) {
        self.serve(&mut client.session, now);
    }

    /// Sleeps until there is something to exchange, or for `longest`.
    pub fn wait(&self, longest: Duration) {
        let _ = self.rings.recv_timeout(longest);
    }

    fn serve(&mut self, session: &mut Session, now: Duration) {
        match self.answers.try_recv() {
            Ok(Ok(pipe)) => {
                session.connect(now);
                self.state = State::Connected(pipe, now);
            }
            Ok(Err(cause)) => self.fail(session, now, &cause),
            Err(_) => {}
        }
        match &mut self.state {
            State::Connected(pipe, since) => {
                if !pipe.receive(&self.bell, &mut |message| session.receive(now, message)) {
                    session.disconnect();
                }
                pipe.send(&mut |lane| session.poll_transmit(lane));
                if now.saturating_sub(*since) > LONGEST_PAUSE
                    || session.status() == ClientStatus::Playing
                {
                    (self.failing_since, self.pause) = (None, FIRST_PAUSE);
                }
                if !session.is_open() {
                    self.fail(session, now, &"it does not keep the connection");
                }
            }
            State::Idle if session.status() == ClientStatus::Offline && now >= self.next_try => {
                self.failing_since.get_or_insert(now);
                if self.calls.try_send(()).is_ok() {
                    self.state = State::Dialing;
                }
            }
            State::Idle | State::Dialing => {}
        }
    }

    fn fail(&mut self, session: &mut Session, now: Duration, cause: &dyn std::fmt::Display) {
        (self.state, self.next_try) = (State::Idle, now + self.pause);
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        let address = &self.address;
        if self.pin.has_seen_another() {
            let text =
                format!("the server at {address} has another certificate than the ticket names");
            session.give_up(Farewell::new(Reason::Refused, text));
        } else if self.failing_since.is_some_and(|since| now.saturating_sub(since) >= self.patience)
        {
            session.give_up(Farewell::new(
                Reason::Lost,
                format!("cannot reach the server at {address}: {cause}"),
            ));
        }
    }
}

/// The network thread's part.
struct Line {
    address: String,
    config: ClientConfig,
    bell: Bell,
}

impl Line {
    async fn attend(
        self,
        mut requests: mpsc::Receiver<()>,
        answers: Sender<io::Result<Pipe>>,
        mut stopped: oneshot::Receiver<()>,
    ) {
        for attempt in 0.. {
            let dial = async {
                requests.recv().await?;
                let silent = |_| Err(io::Error::other("it does not answer"));
                Some(timeout(CONNECT_TIMEOUT, self.dial(attempt)).await.unwrap_or_else(silent))
            };
            let dialed = tokio::select! {
                Some(dialed) = dial => dialed,
                _ = &mut stopped => return,
            };
            let (pipe, carrier) = pipe(self.bell.clone(), MAX_SERVER_MESSAGE_BYTES);
            let (answer, made) = match dialed {
                Ok(made) => (Ok(pipe), Some(made)),
                Err(cause) => (Err(cause), None),
            };
            let _ = answers.send(answer);
            self.bell.ring();
            if let Some((endpoint, connection, live)) = made {
                carrier.carry(connection, live).await;
                // It is enough that the word of closing has gone out.
                let _ = timeout(LINGER / 40, endpoint.wait_idle()).await;
            }
        }
    }

    /// Each attempt takes the next of a name's addresses, and a new socket, in case the network
    /// has changed.
    async fn dial(
        &self,
        attempt: usize,
    ) -> io::Result<(Endpoint, Connection, (SendStream, RecvStream))> {
        let found: Vec<SocketAddr> = tokio::net::lookup_host(&self.address).await?.collect();
        let &server = found.get(attempt % found.len().max(1)).ok_or(io::ErrorKind::NotFound)?;
        let own = match server.ip() {
            loopback if loopback.is_loopback() => loopback,
            other if other.is_ipv4() => Ipv4Addr::UNSPECIFIED.into(),
            _ => Ipv6Addr::UNSPECIFIED.into(),
        };
        let endpoint = Endpoint::client(SocketAddr::new(own, 0))?;
        let connection = endpoint
            .connect_with(self.config.clone(), server, NAME)
            .map_err(io::Error::other)?
            .await?;
        let live = connection.open_bi().await?;
        Ok((endpoint, connection, live))
    }
}
