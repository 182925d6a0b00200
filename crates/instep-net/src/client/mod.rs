//! The client: one peer, with no socket and no clock.

mod commands;
mod config;
mod history;
mod messages;
mod playout;
mod running;
mod session;
mod witness;

use std::sync::Arc;
use std::time::Duration;

pub use config::{ClientConfig, ClientEvent, ClientStats, ClientStatus, FieldPath};
use instep_core::{Command, Error, Game, Input, Peer, Player, Schema, Setup, Snapshot, Tick, View};
use instep_replay::Evidence;
pub(crate) use session::Session;

use crate::engine::{self, Restorer};
use crate::{Farewell, Lane, Reason, Role};

/// The part of a client that depends on the game's type.
trait Local {
    fn view(&self) -> Option<&View>;

    fn schema(&self, setup: &Setup) -> Result<Schema, Error>;

    fn restorer(&self, setup: &Setup) -> Restorer;

    fn load(&mut self, snapshot: Snapshot, setup: &Setup) -> Result<(), Error>;

    fn run(&mut self, inputs: &[Input]) -> Result<(), Error>;
}

struct Match<C> {
    game: Game<C>,
    peer: Option<Peer<C>>,
}

impl<C: Command> Local for Match<C> {
    fn view(&self) -> Option<&View> {
        self.peer.as_ref().map(|peer| -> &View { peer })
    }

    fn schema(&self, setup: &Setup) -> Result<Schema, Error> {
        self.game.schema(setup.clone())
    }

    fn restorer(&self, setup: &Setup) -> Restorer {
        engine::restorer(&self.game, setup)
    }

    fn load(&mut self, snapshot: Snapshot, setup: &Setup) -> Result<(), Error> {
        if let Some(peer) = &mut self.peer {
            return peer.resync(&snapshot);
        }
        self.peer = Some(Peer::new(self.game.restore(&snapshot.with_setup(setup.clone())?)?));
        Ok(())
    }

    fn run(&mut self, inputs: &[Input]) -> Result<(), Error> {
        self.peer.as_mut().map_or(Ok(()), |peer| peer.step_inputs(inputs).map(drop))
    }
}

/// Takes part in one match, as a player or a spectator.
///
/// The transport calls [`connect`](Client::connect), [`receive`](Client::receive),
/// [`poll_transmit`](Client::poll_transmit) and [`disconnect`](Client::disconnect). The host calls
/// [`advance`](Client::advance) in each frame, and [`poll_event`](Client::poll_event).
pub struct Client<C> {
    pub(crate) session: Session,
    local: Match<C>,
}

impl<C: Command> Client<C> {
    /// A client with no link yet.
    pub fn new(game: &Game<C>, config: ClientConfig) -> Client<C> {
        let versions = game
            .versions()
            .map(|(module, range)| (module.to_owned(), range.into_inner()))
            .collect();
        let build = engine::build(&config.program, &config.version, game.options());
        let session = Session::new(config, game.name(), versions, build);
        Client { session, local: Match { game: game.clone(), peer: None } }
    }

    /// Takes a new connection, in place of any other. The state and the commands are kept.
    pub fn connect(&mut self, now: Duration) {
        self.session.connect(now);
    }

    /// Takes note that the transport has lost the link.
    pub fn disconnect(&mut self) {
        self.session.disconnect();
    }

    /// Whether the client still has a use for its link. Once it has none, the transport should
    /// deliver what it has taken, and close the connection.
    pub fn is_open(&self) -> bool {
        self.session.is_open()
    }

    /// Takes one message, from either lane. The bytes may be hostile.
    pub fn receive(&mut self, now: Duration, message: &[u8]) {
        self.session.receive(now, message);
    }

    /// The next message for a lane. Ask only while the transport has room for one.
    pub fn poll_transmit(&mut self, lane: Lane) -> Option<Vec<u8>> {
        self.session.poll_transmit(lane)
    }

    /// Runs the ticks that are due, up to [`ClientConfig::ticks_per_frame`], and says how many.
    pub fn advance(&mut self, now: Duration) -> u32 {
        (0..self.session.config.ticks_per_frame).take_while(|_| self.step(now)).count() as u32
    }

    /// As [`Client::advance`], with one tick at most. It is for a host that acts after each tick,
    /// or gives catching up a budget by its own clock.
    pub fn step(&mut self, now: Duration) -> bool {
        self.session.step(now, &mut self.local)
    }

    /// How long a host with nothing to draw can sleep, if no message comes.
    pub fn time_to_wait(&self, now: Duration) -> Duration {
        self.session.time_to_wait(now)
    }

    /// How far `now` is on the way to the next tick, from 0 to 1. Draw that far between the last
    /// two states.
    pub fn fraction(&self, now: Duration) -> f32 {
        self.session.fraction(now)
    }

    /// The next thing that the host should know of.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.session.events.pop_front()
    }

    /// Gives a command. It runs once, after those before it, whatever repairs and reconnections
    /// come between.
    ///
    /// # Errors
    /// If this is no player, or has not joined or has ended; if the command cannot be encoded; or
    /// if 16 MiB of commands are waiting.
    pub fn submit(&mut self, command: &C) -> Result<(), Error> {
        let seat = self.role().and_then(Role::seat).filter(|_| self.farewell().is_none());
        let refusal =
            || Error::Invalid("only a player who is in the match has commands".to_owned());
        let (seat, peer) = seat.zip(self.peer()).ok_or_else(refusal)?;
        let input = peer.encode(Player::new(seat), command)?;
        self.session.commands.push(input)
    }

    /// Sends the host a side message, which is not recorded.
    ///
    /// # Errors
    /// If it is longer than [`MAX_SIDE_MESSAGE_BYTES`](crate::MAX_SIDE_MESSAGE_BYTES), or there is
    /// no link.
    pub fn say(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.session.say(bytes)
    }

    /// Says that by this state the match is over. A relay with no last tick ends it when most players
    /// have said so. It counts once this state is known to be right, and is void if it was not.
    pub fn declare_over(&mut self) {
        self.session.declare_over();
    }

    /// Takes back [`Client::declare_over`], if the match has not ended by then.
    pub fn withdraw_over(&mut self) {
        self.session.over_at = None;
    }

    /// Says goodbye.
    pub fn leave(&mut self) {
        self.session.give_up(Farewell::new(Reason::Left, "it has left"));
    }

    /// Plans a drill: at this tick, or the first after it that is run, the field that `choose`
    /// names is changed by one step before the hash is checked.
    pub fn drill(
        &mut self,
        tick: Tick,
        choose: impl Fn(&View) -> Option<FieldPath> + Send + Sync + 'static,
    ) {
        self.session.drills.push((tick, Arc::new(choose)));
    }

    /// The match, once it has joined.
    pub fn peer(&self) -> Option<&Peer<C>> {
        self.local.peer.as_ref()
    }

    /// The same, for its watchers. To step it is to desync.
    pub fn peer_mut(&mut self) -> Option<&mut Peer<C>> {
        self.local.peer.as_mut()
    }

    /// What the server has admitted it as.
    pub fn role(&self) -> Option<Role> {
        self.session.welcome.as_ref().map(|welcome| welcome.role)
    }

    /// What it is doing.
    pub fn status(&self) -> ClientStatus {
        self.session.status()
    }

    /// Whether the server's clock is stopped.
    pub fn is_paused(&self) -> bool {
        self.session.is_paused
    }

    /// Why its part ended, once it has.
    pub fn farewell(&self) -> Option<&Farewell> {
        self.session.farewell.as_ref()
    }

    /// How it is doing.
    pub fn stats(&self) -> ClientStats {
        self.session.stats()
    }

    /// Its own side of its last desync, until the server has kept that. It costs a restore.
    ///
    /// # Errors
    /// If the replay that leads up to it cannot be made.
    pub fn evidence(&self) -> Result<Option<Evidence>, Error> {
        self.session.evidence(&self.local)
    }
}
