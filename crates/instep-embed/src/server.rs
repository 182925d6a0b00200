//! `EmbeddedServer`: a `DedicatedServer` of any game.

use std::fmt;
use std::path::PathBuf;

use instep_cli::{App, Exit, Failure, Json};
use instep_core::engine::MatchTypes;
use instep_core::{Command, Error};
use instep_front::{DedicatedServer, MatchEvent};
use instep_net::{Role, Server};

use crate::object::Object;
use crate::options::{NewMatch, common, words};
use crate::state::StateQuery;
use crate::{events, report};

type Job = Box<dyn FnOnce(&mut Server) -> Result<Json, Failure> + Send>;

fn require_sound(server: &Server) -> Result<(), Failure> {
    server.fault().map_or(Ok(()), |fault| Err(fault.clone().into()))
}

/// A [`DedicatedServer`] of any game, which takes and gives JSON.
/// [`EmbeddedGame::serve`](crate::EmbeddedGame::serve) makes one. Dropping it closes the match, and
/// finishes the replay.
///
/// A call may wait for the tick that is running. Once the game has panicked, the report says so.
pub struct EmbeddedServer {
    server: Box<dyn AnyServer>,
    evidence: Option<PathBuf>,
}

impl EmbeddedServer {
    pub(crate) fn start<A: App>(options: &str) -> Result<EmbeddedServer, Failure> {
        let mut object = Object::parse("the options", options)?;
        let (words, listen) = (words::<A>(&mut object)?, object.take::<String>("host")?);
        let mut new = NewMatch::read(&mut object, words, common::<A>())?;
        new.read_open(&mut object)?;
        object.finish("a server")?;
        let (listen, evidence) = (listen.as_deref().unwrap_or("127.0.0.1:0"), new.evidence.clone());
        let started = new.start(|game, sim, options| {
            let types = MatchTypes::of(&sim);
            DedicatedServer::start(game, sim, listen, options).map(|server| Typed { server, types })
        });
        Ok(EmbeddedServer { server: Box::new(started?), evidence })
    }

    /// A ticket for each open seat and then one for spectators, as objects with a `seat` and a `ticket`.
    pub fn tickets(&self) -> Json {
        report::of_tickets(self.server.tickets())
    }

    /// Gives a command in JSON as the host, for the next tick.
    pub fn submit(&self, command: &str) -> Result<(), Failure> {
        self.server.with(self.server.issue(command)?).map(drop)
    }

    /// The next event, as an object with a `kind` and a `text`. Poll until there is none.
    pub fn poll_event(&self) -> Option<Json> {
        std::iter::from_fn(|| self.server.poll_event())
            .find_map(|event| events::describe(event, None, self.evidence.as_deref()))
    }

    /// The status, the tick and its hash, the outcome and the peers, as one object.
    pub fn report(&self) -> Json {
        let report = self.server.with(Box::new(|server| Ok(report::of_server(server))));
        report.unwrap_or_else(|crash| report::of_crash(&crash))
    }

    /// As [`EmbeddedMatch::state`](crate::EmbeddedMatch::state), at the newest tick.
    pub fn state(&self, query: &str) -> Result<Json, Failure> {
        let query = StateQuery::parse(query)?;
        self.server.with(Box::new(move |server| {
            require_sound(server)?;
            query.answer(server.view().ok_or_else(|| Failure::usage("there is no state"))?)
        }))
    }

    /// Starts the clock without waiting for every seat to be filled.
    pub fn begin(&self) -> Result<(), Failure> {
        self.apply(Server::start)
    }

    /// Makes the newest tick the last. The match is over once every peer has confirmed it.
    pub fn end(&self) -> Result<(), Failure> {
        self.apply(Server::end)
    }

    /// Disconnects the player in a seat, and tells it why. Its ticket stays valid.
    pub fn kick(&self, seat: u8, why: &str) -> Result<(), Failure> {
        let why = why.to_owned();
        let job = move |server: &mut Server| {
            let peer = server.peers().find(|peer| peer.role == Role::Player(seat));
            let empty = || Failure::usage(format!("no player is in seat {seat}"));
            server.kick(peer.ok_or_else(empty)?.link, &why);
            Ok(Json::Null)
        };
        self.server.with(Box::new(job)).map(drop)
    }

    /// Stops the clock, or lets it go on.
    pub fn set_paused(&self, is_paused: bool) {
        self.server.set_paused(is_paused);
    }

    /// Runs the clock this many times as fast as the Setup says.
    pub fn set_speed(&self, speed: f64) -> Result<(), Failure> {
        Ok(self.server.set_speed(speed)?)
    }

    fn apply(&self, change: fn(&mut Server)) -> Result<(), Failure> {
        let job = move |server: &mut Server| {
            change(server);
            Ok(Json::Null)
        };
        self.server.with(Box::new(job)).map(drop)
    }
}

impl Drop for EmbeddedServer {
    fn drop(&mut self) {
        events::save_unpolled(|| self.server.poll_event(), self.evidence.as_deref());
    }
}

impl fmt::Debug for EmbeddedServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EmbeddedServer").finish_non_exhaustive()
    }
}

trait AnyServer: Send + Sync {
    /// The job that gives this command.
    fn issue(&self, command: &str) -> Result<Job, Error>;
    fn with(&self, job: Job) -> Result<Json, Failure>;
    fn tickets(&self) -> &[(Role, String)];
    fn poll_event(&self) -> Option<MatchEvent>;
    fn set_paused(&self, is_paused: bool);
    fn set_speed(&self, speed: f64) -> Result<(), Error>;
}

struct Typed<C> {
    server: DedicatedServer<C>,
    types: MatchTypes,
}

impl<C: Command> AnyServer for Typed<C> {
    fn issue(&self, command: &str) -> Result<Job, Error> {
        let command: C = self.types.read_command(command)?;
        Ok(Box::new(move |server| {
            require_sound(server)?;
            Ok(server.issue(&command).map(|()| Json::Null)?)
        }))
    }

    fn with(&self, job: Job) -> Result<Json, Failure> {
        self.server.with(job).map_err(|crash| Failure::usage(crash).with_exit(Exit::Fault))?
    }

    fn tickets(&self) -> &[(Role, String)] {
        self.server.tickets()
    }

    fn poll_event(&self) -> Option<MatchEvent> {
        self.server.poll_event()
    }

    fn set_paused(&self, is_paused: bool) {
        self.server.set_paused(is_paused);
    }

    fn set_speed(&self, speed: f64) -> Result<(), Error> {
        self.server.set_speed(speed)
    }
}
