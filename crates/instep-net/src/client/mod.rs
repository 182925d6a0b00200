//! The client: one peer, with no socket and no clock.
//!
//! [`Client`] adds the game's command type to a [`Session`], which wires the parts together. Each
//! part owns its state, and imports only from those on the lines above it:
//!
//! ```text
//! config, drills, events, response_times   what the host decides and is told
//! playout, frames, downloads, previews     what has come from the server, and when to run it
//! lead, budget                             how far ahead of the server to be
//! commands, declarations, ledger           what is to go to the server, and what became of it
//! handshake                                the hello, the welcome and the Setup
//! history, verified                        the state that runs the server's ticks
//! evidence, repair, snapshot_requests      its snapshots, for a desync and for a relay
//! connection                               the parts that last as long as one link
//! predicted, own_commands                  the state that runs ahead, and the commands for it
//! session                                  the centre
//! ```

mod budget;
mod commands;
mod config;
mod connection;
mod declarations;
mod downloads;
mod drills;
mod events;
mod evidence;
mod frames;
mod handshake;
mod history;
mod lead;
mod ledger;
mod own_commands;
mod playout;
mod predicted;
mod previews;
mod repair;
mod response_times;
mod session;
mod snapshot_requests;
mod verified;

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use config::system_time;
pub use config::{ClientConfig, PredictionConfig};
pub(crate) use drills::Choose;
pub use drills::FieldPath;
pub use events::{ClientEvent, ClientStats, ClientStatus, CommandHandle};
use handshake::Handshake;
use instep_core::{Command, Error, Game, Id, Input, Peer, Player, Sim, Tick, View};
use instep_predict::{GameEvent, Predictor, Renames};
use instep_replay::Evidence;
pub use response_times::ResponseTimes;
pub(crate) use session::Session;
use verified::Verified;

use crate::{Farewell, Lane, Reason, Role};

/// Silence is looked for this often.
const IDLE_WAIT: Duration = Duration::from_millis(50);

/// Takes part in one match, as a player or a spectator.
///
/// The transport calls [`connect`](Client::connect), [`receive`](Client::receive),
/// [`poll_transmit`](Client::poll_transmit) and [`disconnect`](Client::disconnect). The host calls
/// [`advance`](Client::advance) in each frame, and [`poll_event`](Client::poll_event).
pub struct Client<C> {
    pub(crate) session: Session,
    command: PhantomData<fn(C) -> C>,
}

impl<C: Command> Client<C> {
    /// A client that is not connected yet.
    pub fn new(game: &Game<C>, config: ClientConfig) -> Client<C> {
        let session = Session::new(Handshake::new(game, &config), config);
        Client { session, command: PhantomData }
    }

    /// Takes a new connection, in place of any other. The state and the commands are kept.
    pub fn connect(&mut self, now: Duration) {
        self.session.connect(now);
    }

    /// Tells the client that the transport has lost the connection.
    pub fn disconnect(&mut self) {
        self.session.disconnect();
    }

    /// Whether the client still needs its connection. Once it does not, the transport should deliver
    /// the messages that it has taken, and close the connection.
    pub fn is_open(&self) -> bool {
        self.session.is_open()
    }

    /// Takes one message from either lane, or a datagram. The bytes may be hostile.
    pub fn receive(&mut self, now: Duration, message: &[u8]) {
        self.session.receive(now, message);
    }

    /// The next message for a lane. Call it only while the transport has room for one.
    pub fn poll_transmit(&mut self, lane: Lane) -> Option<Vec<u8>> {
        self.session.poll_transmit(lane)
    }

    /// The next datagram, of [`MAX_DATAGRAM_BYTES`](crate::MAX_DATAGRAM_BYTES) at most. Call it after
    /// [`Client::poll_transmit`] for the live lane.
    ///
    /// A client that predicts and its server repeat their commands and ticks in datagrams, so that a
    /// lost packet stalls nothing. A transport may lose, repeat or reorder them, or never ask for any.
    #[doc(alias("unreliable", "UDP"))]
    pub fn poll_datagram(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.session.poll_datagram(now)
    }

    /// Runs the ticks that are due, up to [`ClientConfig::ticks_per_frame`], and says how many.
    ///
    /// Those are the ticks by which [`Client::view`] moves on. A client that predicts also verifies
    /// the ticks that it has shown, and rolls back if they were wrong.
    pub fn advance(&mut self, now: Duration) -> u32 {
        self.session.advance(now)
    }

    /// The same as [`Client::advance`], with one tick at most. Use it to act after each tick, or to
    /// limit catching up by your own clock.
    pub fn step(&mut self, now: Duration) -> bool {
        self.session.step(now)
    }

    /// Does the rollback that the next [`Client::step`] would, and predicts no new tick. So a host
    /// can see by how much the tick that it has drawn was wrong.
    #[doc(hidden)]
    pub fn correct(&mut self, now: Duration) {
        self.session.is_correcting = true;
        self.session.step(now);
        self.session.is_correcting = false;
    }

    /// The time between ticks, at the server's present speed.
    pub fn period(&self) -> Duration {
        self.session.pace.period
    }

    /// The Sim of [`Client::view`], to copy.
    #[doc(hidden)]
    pub fn sim(&self) -> Option<&Sim<C>> {
        self.predictor().and_then(Predictor::sim).or(self.session.peer())?.sim()
    }

    /// How long a host with nothing to draw can sleep, if no message comes.
    pub fn time_to_wait(&self, now: Duration) -> Duration {
        let Session { connection, predicted, config, .. } = &self.session;
        let send = connection.as_ref().filter(|_| config.prediction.is_some());
        let send = send.and_then(|link| link.next_send_at(self.session.now));
        let running = connection.as_ref().filter(|link| link.is_running);
        let tick = running.and_then(|link| match predicted {
            Some(predicted) => predicted.next_time(link, self.session.head()),
            None => link.frames.next_time(),
        });
        send.into_iter().chain(tick).map(|at| at.saturating_sub(now)).fold(IDLE_WAIT, Duration::min)
    }

    /// How far `now` is on the way to the next tick, from 0 to 1. Draw that far between the last
    /// two states.
    #[doc(alias("interpolation", "alpha", "overstep"))]
    pub fn fraction(&self, now: Duration) -> f32 {
        let Session { connection: Some(link), predicted, pace, .. } = &self.session else {
            return 1.0;
        };
        let predicted = predicted.as_ref().and_then(|it| it.fraction(link, now, pace.period));
        predicted.unwrap_or_else(|| link.frames.fraction(now, pace.period))
    }

    /// The next event for the host.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.session.events.pop()
    }

    /// The next of the game's events, as predicted, confirmed or cancelled. Only a client that
    /// predicts has any. Watchers hear of verified ticks either way.
    ///
    /// An event is confirmed once its tick's hash is agreed and the tick is on the server's disk, so
    /// no repair or power cut takes it back.
    pub fn poll_game_event(&mut self) -> Option<GameEvent> {
        self.session.predicted.as_mut()?.predictor.poll_event()
    }

    /// Whether an entity of [`Client::view`] was spawned in a tick that is only predicted. After a
    /// rollback its `Id` may name another.
    pub fn is_predicted(&self, id: Id) -> bool {
        self.predictor().is_some_and(|predictor| predictor.is_predicted(id))
    }

    /// The predicted `Id`s whose meaning has changed since the last call. A host that predicts takes
    /// them after each [`Client::advance`], and applies them to the `Id`s that it holds.
    pub fn take_renames(&mut self) -> Renames {
        self.session.predicted.as_mut().map(|it| it.predictor.take_renames()).unwrap_or_default()
    }

    /// Gives a command. It runs exactly once, after this player's earlier commands, even across a
    /// repair, a reconnection or a power cut at the server.
    ///
    /// # Errors
    /// If this is a spectator, or has not joined or has ended; if the command cannot be encoded; or
    /// if 16 MiB of commands are waiting. With prediction, also if it names an `Id` that
    /// [`Client::take_renames`] has news of.
    #[doc(alias("send_command", "send_input"))]
    pub fn submit(&mut self, command: &C) -> Result<(), Error> {
        self.give(command, false).map(drop)
    }

    /// The same as [`Client::submit`], with a handle. [`ClientEvent::CommandSettled`] later gives the
    /// tick that the command ran in, or why it was refused.
    ///
    /// # Errors
    /// As for [`Client::submit`].
    pub fn submit_tracked(&mut self, command: &C) -> Result<CommandHandle, Error> {
        self.give(command, true)
    }

    pub(crate) fn give(&mut self, command: &C, is_tracked: bool) -> Result<CommandHandle, Error> {
        let seat = self.role().and_then(Role::seat).filter(|_| self.farewell().is_none());
        let refusal =
            || Error::Invalid("only a player who is in the match can give commands".to_owned());
        let (seat, peer) = seat.zip(self.peer()).ok_or_else(refusal)?;
        let input = peer.encode(Player::new(seat), command)?;
        self.session.submit(input, is_tracked)
    }

    /// Sends the server's host a side message, such as chat. It is not recorded.
    ///
    /// # Errors
    /// If it is longer than [`MAX_SIDE_MESSAGE_BYTES`](crate::MAX_SIDE_MESSAGE_BYTES), or there is
    /// no connection.
    #[doc(alias("chat", "send_message", "rpc"))]
    pub fn say(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.session.say(bytes)
    }

    /// Votes to end a relay's match that has no last tick. The match ends when most players have
    /// voted. A game that has an outcome does not need this.
    ///
    /// The relay counts the vote only after this player's hash for the present tick is confirmed.
    pub fn declare_over(&mut self) {
        self.session.set_over(true);
    }

    /// Takes back [`Client::declare_over`], if the match has not ended by then.
    pub fn withdraw_over(&mut self) {
        self.session.set_over(false);
    }

    /// Leaves the match, and tells the server so.
    #[doc(alias = "quit")]
    pub fn leave(&mut self) {
        self.session.give_up(Farewell::new(Reason::Left, "it has left"));
    }

    /// Plans a desync, to test its repair. At this tick, or the first after it that the client runs,
    /// the field that `choose` names is changed by one step before the hash is checked.
    #[doc(alias("corrupt", "inject_desync"))]
    pub fn drill(
        &mut self,
        tick: Tick,
        choose: impl Fn(&View) -> Option<FieldPath> + Send + Sync + 'static,
    ) {
        self.session.drills.plan(tick, Arc::new(choose));
    }

    /// The state to draw and to give commands on, once the client has joined. It is the predicted
    /// state if there is one, and otherwise that of [`Client::peer`].
    pub fn view(&self) -> Option<&View> {
        let predicted = self.predictor().and_then(Predictor::view);
        predicted.or(self.session.peer().map(|verified| &**verified))
    }

    /// The part that predicts, for its fault and its own counts. None unless the client predicts and
    /// has joined.
    pub fn predictor(&self) -> Option<&Predictor> {
        self.session.predicted.as_ref().map(|predicted| &predicted.predictor)
    }

    /// The match as far as the server's ticks have verified it, once the client has joined.
    pub fn peer(&self) -> Option<&Peer<C>> {
        self.session.peer()?.peer()
    }

    /// The same, to add or change watchers. Only the client may step it: any other step is a desync.
    pub fn peer_mut(&mut self) -> Option<&mut Peer<C>> {
        self.session.verified.as_mut()?.peer_mut().peer_mut()
    }

    /// The role that the server has given the client.
    pub fn role(&self) -> Option<Role> {
        self.session.role()
    }

    /// What the client is doing.
    pub fn status(&self) -> ClientStatus {
        self.session.status()
    }

    /// Whether the server's clock is stopped.
    pub fn is_paused(&self) -> bool {
        self.session.pace.is_paused
    }

    /// The tick that the server is set to end at, whatever the game's outcome.
    pub fn last_tick(&self) -> Option<Tick> {
        self.session.handshake.welcome()?.last_tick
    }

    /// Why the client's part in the match ended, once it has.
    pub fn farewell(&self) -> Option<&Farewell> {
        self.session.farewell.as_ref()
    }

    /// The next renewal of the salt, and the tick that will have it as its first input. The server
    /// sends it a little early, for a host that simulates ahead of the server.
    pub fn upcoming_salt(&self) -> Option<(Tick, Input)> {
        self.session
            .connection
            .as_ref()?
            .salt()
            .filter(|(tick, _)| self.peer().is_some_and(|peer| *tick > peer.tick()))
    }

    /// How the client is doing.
    pub fn stats(&self) -> ClientStats {
        let session = &self.session;
        let mut stats = ClientStats {
            round_trip: session.round_trip,
            late_ticks: session.late_ticks,
            unconfirmed_commands: session.commands.unconfirmed(),
            late_commands: session.commands.ledger.late_commands,
            history_bytes: session.verified.as_ref().map_or(0, Verified::history_bytes),
            resyncs: session.resyncs,
            ticks_ahead: self.view().map_or(0, |view| view.tick().since(session.head())),
            ..ClientStats::default()
        };
        if let Some(link) = &session.connection {
            (stats.buffer, stats.ticks_in_hand) = (link.frames.buffer(), link.frames.len());
            stats.loaded = link.downloads.progress();
        }
        session.predicted.iter().for_each(|it| it.describe(session.pace.period, &mut stats));
        stats
    }

    /// How soon the player's commands have shown, with or without prediction.
    pub fn response_times(&self) -> &ResponseTimes {
        &self.session.commands.ledger.responses
    }

    /// All ticks that it has run: verified, predicted, and predicted again.
    pub(crate) fn ticks_run(&self) -> u64 {
        self.session.verified_ticks + self.session.predicted.as_ref().map_or(0, |it| it.ticks_run)
    }

    /// The client's own side of its last desync, until the server has kept both. It costs a restore.
    ///
    /// # Errors
    /// If the replay that leads up to it cannot be made.
    pub fn evidence(&self) -> Result<Option<Evidence>, Error> {
        let (handshake, own_side) = (&self.session.handshake, self.session.desync.own_side());
        let known = own_side.zip(handshake.welcome().zip(handshake.factory()));
        known
            .map(|(own, (welcome, factory))| own.to_evidence(welcome, handshake.build(), factory))
            .transpose()
    }
}
