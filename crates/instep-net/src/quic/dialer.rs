//! The client's side: a connection that is made again whenever it is lost.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use instep_core::Command;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::Ticket;
use super::connect::{ConnectError, Connected, Connector};
use super::pipe::{Bell, LINGER, Pipe, Worker, pipe, runtime};
use crate::client::Session;
use crate::{Client, ClientStatus, Farewell, MAX_SERVER_MESSAGE_BYTES, Reason};

/// The time from one try to the next starts here, and doubles up to there.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const DEFAULT_PATIENCE: Duration = Duration::from_secs(30);

enum State {
    Idle,
    Dialing,
    Connected(Pipe, Duration),
}

/// Keeps one client connected, and reconnects it whenever the connection is lost.
///
/// It races the addresses of the server's name, and tries the one that worked first the next time.
/// Dropping it waits a moment, so that the client's last message arrives.
#[doc(alias("connector", "reconnect", "happy eyeballs"))]
pub struct Dialer {
    state: State,
    address: String,
    patience: Duration,
    /// Since when it has had no lasting connection.
    failing_since: Option<Duration>,
    next_try: Duration,
    pause: Duration,
    calls: mpsc::Sender<()>,
    answers: Receiver<Result<Pipe, ConnectError>>,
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
        Dialer::with_resolver(ticket, |name| Ok(name.to_socket_addrs()?.collect()))
    }

    /// The same as [`Dialer::new`], with the host's own way to look up the ticket's `HOST:PORT`.
    /// `resolver` runs on another thread, and may block.
    ///
    /// # Errors
    /// If its thread cannot be started.
    pub fn with_resolver(
        ticket: &Ticket,
        resolver: impl Fn(&str) -> io::Result<Vec<SocketAddr>> + Send + Sync + 'static,
    ) -> io::Result<Dialer> {
        let ((calls, requests), (answer, answers)) = (mpsc::channel(1), channel());
        let connector =
            Connector::new(ticket.address.clone(), ticket.certificate, Arc::new(resolver));
        let (bell, rings) = Bell::new();
        let shared_bell = bell.clone();
        Ok(Dialer {
            state: State::Idle,
            address: ticket.address.clone(),
            patience: DEFAULT_PATIENCE,
            failing_since: None,
            next_try: Duration::ZERO,
            pause: FIRST_PAUSE,
            calls,
            answers,
            bell,
            rings,
            _worker: Worker::spawn(runtime()?, move |stopped| {
                attend(connector, shared_bell, requests, answer, stopped)
            })?,
        })
    }

    /// Sets how long it tries to reach the server before it gives up. Default: 30 s.
    #[doc(alias = "timeout")]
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
            Ok(Err(ConnectError::Unreachable(cause))) => self.fail(session, now, &cause),
            Ok(Err(ConnectError::OtherCertificate)) => {
                let address = &self.address;
                let text = format!(
                    "the server at {address} has another certificate than the ticket names"
                );
                self.state = State::Idle;
                session.give_up(Farewell::new(Reason::Refused, text));
            }
            Err(_) => {}
        }
        match &mut self.state {
            State::Connected(pipe, since) => {
                if !pipe.receive(&self.bell, &mut |message| session.receive(now, message)) {
                    session.disconnect();
                }
                pipe.send(&mut |lane| match lane {
                    Some(lane) => session.poll_transmit(lane),
                    None => session.poll_datagram(now),
                });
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
        if self.failing_since.is_some_and(|since| now.saturating_sub(since) >= self.patience) {
            session.give_up(Farewell::new(
                Reason::Lost,
                format!("cannot reach the server at {address}: {cause}"),
            ));
        }
    }
}

/// The network thread's part: connects on each request, and carries the connection until it ends.
async fn attend(
    mut connector: Connector,
    bell: Bell,
    mut requests: mpsc::Receiver<()>,
    answers: Sender<Result<Pipe, ConnectError>>,
    mut stopped: oneshot::Receiver<()>,
) {
    loop {
        let dial = async {
            requests.recv().await?;
            Some(connector.connect().await)
        };
        let dialed = tokio::select! {
            Some(dialed) = dial => dialed,
            _ = &mut stopped => return,
        };
        let (pipe, carrier) = pipe(bell.clone(), MAX_SERVER_MESSAGE_BYTES);
        let (answer, made) = match dialed {
            Ok(made) => (Ok(pipe), Some(made)),
            Err(cause) => (Err(cause), None),
        };
        let _ = answers.send(answer);
        bell.ring();
        if let Some(Connected { endpoint, connection, live }) = made {
            carrier.carry(connection, live).await;
            // It is enough that the closing packet has gone out.
            let _ = timeout(LINGER / 40, endpoint.wait_idle()).await;
        }
    }
}
