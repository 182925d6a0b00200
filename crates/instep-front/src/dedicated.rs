//! `DedicatedServer`: a hosted match in which the host has no seat.

use std::fmt;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use instep_core::{Command, Error, Game, Sim};
use instep_net::{Role, Server};

use crate::host::Host;
use crate::listening::Listening;
use crate::loopback::loopback;
use crate::mailbox::Part;
use crate::{Match, MatchEvent, MatchOptions, Status};

type Job = Box<dyn FnOnce(&mut Server) + Send>;

/// Hosts one match on a thread of its own, for a back end. It draws nothing, and has no seat.
///
/// Dropping it closes the match, and finishes the replay.
pub struct DedicatedServer<C> {
    /// With a server as its only part.
    running: Match<C>,
    jobs: Sender<Job>,
}

struct Serving<C> {
    host: Host<C>,
    jobs: Receiver<Job>,
}

impl<C: Command> Part for Serving<C> {
    fn turn(&mut self) -> Duration {
        let wait = self.host.turn();
        // One at a time, so that no caller can keep the ticks waiting.
        match self.jobs.try_recv().map(|job| job(&mut self.host.server)) {
            Ok(()) => Duration::ZERO,
            Err(_) => wait,
        }
    }

    fn wait(&self, longest: Duration) {
        self.host.wait(longest);
    }
}

impl<C: Command> DedicatedServer<C> {
    /// As [`Match::host`], but every seat that is no bot's has a ticket. It always uses threads.
    ///
    /// # Errors
    /// As for [`Match::host`].
    pub fn start(
        game: &Game<C>,
        sim: Sim<C>,
        listen: &str,
        options: MatchOptions<C>,
    ) -> Result<DedicatedServer<C>, Error> {
        let mut options = MatchOptions { uses_threads: true, ..options };
        let Listening { keys, port, tickets } = Listening::at(listen, None, &options)?;
        let (mut running, (_, unused)) = (Match::idle(&options, true), loopback(Duration::ZERO));
        let mut host =
            Host::new((game, sim), (&keys, unused), None, &running.mailbox, &mut options)?;
        (host.port, running.tickets) = (Some(port), tickets);
        let (jobs, given) = channel();
        running.run("server", Box::new(Serving { host, jobs: given }), true)?;
        Ok(DedicatedServer { running, jobs })
    }

    /// Calls a function with the server, between two ticks, and waits for its result. Use it to give
    /// the host's commands, to read the state, and to start or end the match.
    ///
    /// # Errors
    /// If a bot, or a function that was given here, has panicked.
    pub fn with<R: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Server) -> R + Send + 'static,
    ) -> Result<R, Error> {
        let (answer, answered) = channel();
        let _ = self.jobs.send(Box::new(move |server| _ = answer.send(job(server))));
        answered.recv().map_err(|_| match self.running.status() {
            Status::Failed(failure) => Error::Invalid(failure.text),
            _ => Error::Invalid("the server has crashed".to_owned()),
        })
    }

    /// As [`Match::tickets`].
    pub fn tickets(&self) -> &[(Role, String)] {
        self.running.tickets()
    }

    /// The next news of the server, or of a bot's command that was refused.
    pub fn poll_event(&self) -> Option<MatchEvent> {
        self.running.poll_event()
    }

    /// Stops the clock, or lets it go on.
    pub fn set_paused(&self, is_paused: bool) {
        self.running.mailbox.controls().is_paused = is_paused;
    }

    /// As [`Match::set_speed`].
    ///
    /// # Errors
    /// If the speed is outside [`Server::SPEEDS`].
    pub fn set_speed(&self, speed: f64) -> Result<(), Error> {
        self.running.set_speed(speed)
    }
}

impl<C> fmt::Debug for DedicatedServer<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DedicatedServer").finish_non_exhaustive()
    }
}
