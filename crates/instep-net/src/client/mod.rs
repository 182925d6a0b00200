//! The client: one peer, with no socket and no clock.
//!
//! [`Client`] adds the game's command type to a [`Session`], which wires the parts together. Each
//! part owns its state, and imports only from those on the lines above it:
//!
//! ```text
//! config, drills, events        what the host decides and is told
//! playout, frames, downloads    what has come from the server, and when to run it
//! commands, declarations        what is to go to the server
//! handshake                     the hello, the welcome and the Setup
//! history, verified             the state that runs the server's ticks
//! snapshot_requests, evidence   its snapshots, for a relay and for a desync
//! session                       the centre
//! ```

mod commands;
mod config;
mod declarations;
mod downloads;
mod drills;
mod events;
mod evidence;
mod frames;
mod handshake;
mod history;
mod playout;
mod session;
mod snapshot_requests;
mod verified;

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

pub use config::ClientConfig;
pub(crate) use drills::Choose;
pub use drills::FieldPath;
pub use events::{ClientEvent, ClientStats, ClientStatus};
use handshake::Handshake;
use instep_core::{Command, Error, Game, Input, Peer, Player, Tick, View};
use instep_replay::Evidence;
pub(crate) use session::Session;

use crate::{Farewell, Lane, Reason, Role};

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

    /// Takes one message, from either lane. The bytes may be hostile.
    pub fn receive(&mut self, now: Duration, message: &[u8]) {
        self.session.receive(now, message);
    }

    /// The next message for a lane. Call it only while the transport has room for one.
    pub fn poll_transmit(&mut self, lane: Lane) -> Option<Vec<u8>> {
        self.session.poll_transmit(lane)
    }

    /// Runs the ticks that are due, up to [`ClientConfig::ticks_per_frame`], and says how many.
    pub fn advance(&mut self, now: Duration) -> u32 {
        self.session.advance(now)
    }

    /// The same as [`Client::advance`], with one tick at most. Use it to act after each tick, or to
    /// limit catching up by your own clock.
    pub fn step(&mut self, now: Duration) -> bool {
        self.session.step(now)
    }

    /// How long a host with nothing to draw can sleep, if no message comes.
    pub fn time_to_wait(&self, now: Duration) -> Duration {
        self.session.time_to_wait(now)
    }

    /// How far `now` is on the way to the next tick, from 0 to 1. Draw that far between the last
    /// two states.
    #[doc(alias("interpolation", "alpha", "overstep"))]
    pub fn fraction(&self, now: Duration) -> f32 {
        self.session.fraction(now)
    }

    /// The next event for the host.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.session.poll_event()
    }

    /// Gives a command. It runs exactly once, after this player's earlier commands, even across a
    /// repair, a reconnection or a power cut at the server.
    ///
    /// # Errors
    /// If this is a spectator, or has not joined or has ended; if the command cannot be encoded; or
    /// if 16 MiB of commands are waiting.
    #[doc(alias("send_command", "send_input"))]
    pub fn submit(&mut self, command: &C) -> Result<(), Error> {
        let seat = self.role().and_then(Role::seat).filter(|_| self.farewell().is_none());
        let refusal =
            || Error::Invalid("only a player who is in the match can give commands".to_owned());
        let (seat, peer) = seat.zip(self.peer()).ok_or_else(refusal)?;
        let input = peer.encode(Player::new(seat), command)?;
        self.session.submit(input)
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
        self.session.drill(tick, Arc::new(choose));
    }

    /// The match, once the client has joined.
    pub fn peer(&self) -> Option<&Peer<C>> {
        self.session.peer()?.peer()
    }

    /// The same, to add or change watchers. Only the client may step it: any other step is a desync.
    pub fn peer_mut(&mut self) -> Option<&mut Peer<C>> {
        self.session.peer_mut()?.peer_mut()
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
        self.session.is_paused()
    }

    /// Why the client's part in the match ended, once it has.
    pub fn farewell(&self) -> Option<&Farewell> {
        self.session.farewell()
    }

    /// The next renewal of the salt, and the tick that will have it as its first input. The server
    /// sends it a little early, for a host that simulates ahead of the server.
    pub fn upcoming_salt(&self) -> Option<(Tick, Input)> {
        self.session.upcoming_salt()
    }

    /// How the client is doing.
    pub fn stats(&self) -> ClientStats {
        self.session.stats()
    }

    /// The client's own side of its last desync, until the server has kept both. It costs a restore.
    ///
    /// # Errors
    /// If the replay that leads up to it cannot be made.
    pub fn evidence(&self) -> Result<Option<Evidence>, Error> {
        self.session.evidence().transpose()
    }
}
