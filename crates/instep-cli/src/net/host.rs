//! `serve`'s loop.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use instep_net::quic::Port;
use instep_net::{Reason, Role, Server, ServerEvent, ServerStatus};

use super::evidence;
use crate::fields::fields;
use crate::signals::Signals;
use crate::{Console, Exit, Failure, outcome};

/// After a signal, peers that are behind are waited for until none has gained for this long.
const STOP_GRACE: Duration = Duration::from_secs(3);

/// The wait for the last hashes, after a signal.
struct Stopping {
    /// Until then, delayed spectators have ticks to come.
    spectated_at: Instant,
    /// The least that the peers have lagged, and since when.
    least_lag: (u64, Instant),
}

impl Stopping {
    fn is_over(&mut self, server: &Server) -> bool {
        let (now, lag) =
            (Instant::now(), server.peers().map(|peer| u64::from(peer.lag_ticks)).sum());
        if now < self.spectated_at && server.peers().any(|peer| peer.role == Role::Spectator) {
            self.least_lag = (u64::MAX, now);
        } else if lag < self.least_lag.0 {
            self.least_lag = (lag, now);
        }
        now - self.least_lag.1 > STOP_GRACE
    }
}

pub(super) struct Host {
    server: Server,
    evidence: Option<PathBuf>,
    spectator_delay: Duration,
    void_commands: u32,
    /// The seats whose last known state was wrong.
    diverged: BTreeSet<u8>,
    exit: Exit,
}

impl Host {
    pub(super) fn new(
        server: Server,
        evidence: Option<PathBuf>,
        spectator_delay: Duration,
    ) -> Host {
        Host {
            server,
            evidence,
            spectator_delay,
            void_commands: 0,
            diverged: BTreeSet::new(),
            exit: Exit::Ok,
        }
    }

    pub(super) fn run(
        mut self,
        port: &mut Port,
        signals: &mut Signals,
        console: &mut Console<'_>,
    ) -> Exit {
        let (start, mut stopping) = (Instant::now(), None::<Stopping>);
        while self.server.status() != ServerStatus::Over {
            port.exchange(&mut self.server, start.elapsed());
            self.server.advance(start.elapsed());
            if let Some(stopping) = &mut stopping {
                if signals.take() || stopping.is_over(&self.server) {
                    self.server.close();
                }
            } else if signals.take() {
                tracing::info!("asked to stop: waiting for the peers, unless asked again");
                let (now, delay) = (Instant::now(), self.spectator_delay);
                stopping = Some(Stopping { spectated_at: now + delay, least_lag: (u64::MAX, now) });
                self.server.end();
            }
            port.exchange(&mut self.server, start.elapsed());
            while let Some(event) = self.server.poll_event() {
                self.take(event, console);
            }
            if self.server.status() != ServerStatus::Over {
                port.wait(self.server.time_to_wait(start.elapsed()));
            }
        }
        let ((tick, hash), server) = (self.server.agreed(), &self.server);
        let mut report = fields! {
            "tick": tick,
            "hash": hash,
            "desyncs": server.desyncs(),
            "resyncs": server.resyncs(),
            "void_commands": self.void_commands,
        };
        report.append(outcome::describe(&Ok(server.outcome().cloned())));
        console.show(&report);
        console.flush();
        if let Some(fault) = server.fault() {
            console.complain(&fault.clone().into());
            return Exit::Fault;
        }
        let is_agreed = self.diverged.is_empty() && (tick == server.tick() || stopping.is_some());
        self.exit.max(if is_agreed { Exit::Ok } else { Exit::Finding })
    }

    fn take(&mut self, event: ServerEvent, console: &mut Console<'_>) {
        let mut complain = |failure: Failure| self.exit = self.exit.max(console.complain(&failure));
        match event {
            ServerEvent::Evidence { role, tick, is_of_command, bytes, .. } => {
                let kind = if is_of_command { "fault" } else { "desync" };
                match self
                    .evidence
                    .as_deref()
                    .map(|folder| evidence::save(folder, kind, role, tick, &bytes))
                {
                    Some(Ok(path)) => tracing::info!("evidence is in {}", path.display()),
                    Some(Err(failure)) => complain(failure),
                    None => {}
                }
            }
            ServerEvent::CommandVoided { .. } => self.void_commands += 1,
            ServerEvent::RecordingFailed(error) => complain(error.into()),
            ServerEvent::Left { role: Some(Role::Player(seat)), farewell, .. }
                if farewell.reason == Reason::Diverging =>
            {
                self.diverged.insert(seat);
            }
            ServerEvent::Joined { role: Role::Player(seat), .. } => {
                self.diverged.remove(&seat);
            }
            _ => {}
        }
    }
}
