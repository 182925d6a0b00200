//! `serve`'s loop.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use instep_net::quic::Port;
use instep_net::{Reason, Role, Server, ServerEvent, ServerStatus};

use super::evidence;
use super::stopping::Stopping;
use crate::fields::fields;
use crate::signals::Signals;
use crate::{Console, Exit, Failure, outcome};

pub(super) struct ServeLoop {
    server: Server,
    evidence: Option<PathBuf>,
    spectator_delay: Duration,
    void_commands: u32,
    /// The seats whose last known state was wrong.
    diverged: BTreeSet<u8>,
    exit: Exit,
}

impl ServeLoop {
    pub(super) fn new(
        server: Server,
        evidence: Option<PathBuf>,
        spectator_delay: Duration,
    ) -> ServeLoop {
        ServeLoop {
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
                stopping = Some(Stopping::begin(&mut self.server, self.spectator_delay));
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
                let keep = |folder| evidence::keep(folder, is_of_command, role, tick, &bytes);
                self.evidence.as_deref().map_or(Ok(()), keep).unwrap_or_else(complain);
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
