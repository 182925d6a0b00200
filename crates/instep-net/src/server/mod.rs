//! The server: one match, with no socket and no clock.
//!
//! [`Server`] only wires its parts together. Each part owns its state, is given what it needs, and
//! returns what happened. A part imports only from those on the lines above it:
//!
//! ```text
//! config, events, background_job   what the host decides and is told; work off the tick's thread
//! clock, entropy                   when ticks are due; salts and the match's identity
//! simulator, keyframes             the server's Sim, which voids a command that panics
//! seats                            each seat's queue of commands
//! heartbeat, progress, connection  one admitted peer
//! handshake, lifecycle             who is admitted; when the match starts and ends
//! snapshot_requests, repair        snapshots from peers, and to them
//! relay                            hash votes, snapshot votes and the referee
//! evidence, replay_writer, resume  what is kept of the match
//! ```

mod background_job;
mod clock;
mod config;
mod connection;
mod entropy;
mod events;
mod evidence;
mod handshake;
mod heartbeat;
mod keyframes;
mod lifecycle;
mod progress;
mod relay;
mod repair;
mod replay_writer;
mod resume;
mod seats;
mod simulator;
mod snapshot_requests;

use std::collections::VecDeque;
use std::io::{self, Read, Seek, Write};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use clock::Clock;
pub use config::{Mode, ServerConfig};
use connection::{Connection, Connections, Received, holder, running_players};
use entropy::Entropy;
pub use events::{Link, PeerStats, ServerEvent, ServerStatus};
use evidence::{Collector, Finished};
use handshake::Handshakes;
use instep_core::{
    Command, Error, Game, Input, Outcome, Player, Presence, Sim, StateHash, Tick, View,
};
use instep_replay::{Build, Recorder, Replay, ResumePoint};
use keyframes::KeyframePacker;
use lifecycle::{Lifecycle, has_finished};
use progress::{Need, Progress};
use relay::{Finding, Relay};
use repair::{MAX_CONTINUED_TICKS, Repairs};
use replay_writer::{Extent, ReplayWriter, SyncToDisk};
use resume::Past;
use seats::Seats;
use simulator::{Culprit, Simulator, Untried};
use snapshot_requests::SnapshotRequests;

use crate::farewell::tidy;
use crate::limits::EventQueue;
use crate::protocol::{Parcel, ToClient, tidy_build};
use crate::tick_log::{Entry, TickLog};
use crate::{Farewell, Lane, MAX_CLIENT_MESSAGE_BYTES, MAX_SIDE_MESSAGE_BYTES, Reason, Role};

/// Time-outs are looked at this often, and background jobs this often.
const IDLE_WAIT: Duration = Duration::from_millis(50);
const BUSY_WAIT: Duration = Duration::from_millis(2);
/// In a relay a void command costs every peer a restore, so one seat can cause that only so often.
const ROLLBACK_SPACING_TICKS: u32 = 100;

/// Hosts one match.
///
/// The transport calls [`connect`](Server::connect), [`receive`](Server::receive),
/// [`poll_transmit`](Server::poll_transmit) and [`disconnect`](Server::disconnect). The host calls
/// [`advance`](Server::advance) and [`poll_event`](Server::poll_event).
#[cfg_attr(not(doctest), doc = include_str!("../../doc/server.md"))]
#[doc(alias("Room", "Session"))]
pub struct Server {
    config: ServerConfig,
    now: Duration,
    log: TickLog,
    /// A relay's stays at its first tick, and only describes the match.
    simulator: Simulator,
    packer: KeyframePacker,
    relay: Option<Relay>,
    /// See [`Past::carried`].
    carried: VecDeque<Vec<Input>>,
    lifecycle: Lifecycle,
    clock: Clock,
    entropy: Entropy,
    handshakes: Handshakes,
    connections: Connections,
    seats: Seats,
    requests: SnapshotRequests,
    repairs: Repairs,
    evidence: Collector,
    replay: ReplayWriter,
    events: EventQueue<ServerEvent>,
    fault: Option<Error>,
}

impl Server {
    /// The speeds that the clock can run at.
    pub const SPEEDS: RangeInclusive<f64> = clock::SPEEDS;

    /// Hosts the match that `sim` has started, or has loaded from a save.
    ///
    /// # Errors
    /// If there are no seats.
    pub fn new<C: Command>(
        game: &Game<C>,
        sim: Sim<C>,
        config: ServerConfig,
    ) -> Result<Server, Error> {
        let past = Past::none(Simulator::new(game.into(), sim.into()), &config)?;
        Ok(Server::of(past, game.has_outcome(), config))
    }

    /// Hosts a match again from where its replay stops: after a crash, a power cut or a fault.
    ///
    /// The players reconnect with the passes that they hold, and each of their commands runs once.
    /// The clock starts when all are back, or when one is and
    /// [`Limits::silence`](crate::Limits::silence) has passed.
    ///
    /// To go on recording, cut the file to [`ResumePoint::bytes`], give the point to
    /// [`Recorder::resume`], and give that recorder to [`Server::record_durably`].
    ///
    /// # Errors
    /// If the match was finished, or the replay is damaged, does not fit the game, or has more seats
    /// than the config.
    pub fn resume<C: Command>(
        game: &Game<C>,
        replay: &mut Replay<impl Read + Seek>,
        config: ServerConfig,
    ) -> Result<(Server, ResumePoint), Error> {
        let (past, point) = Past::read(game, replay, &config)?;
        Ok((Server::of(past, game.has_outcome(), config), point))
    }

    fn of(past: Past, has_outcome: bool, config: ServerConfig) -> Server {
        let Past { simulator, log, seats, identity, carried } = past;
        let (view, factory) = (simulator.view(), simulator.factory());
        let build = Build::of(&config.program, &config.version, view);
        let entropy = Entropy::new(&config, view.setup());
        let identity = identity.unwrap_or_else(|| entropy.identity());
        Server {
            now: Duration::ZERO,
            packer: KeyframePacker::default(),
            relay: (config.mode == Mode::Relay)
                .then(|| Relay::new(view, factory.clone(), config.uses_threads)),
            carried,
            lifecycle: Lifecycle::new(seats.present().count() > 0, has_outcome),
            clock: Clock::new(view.setup(), &log, config.spectator_delay),
            entropy,
            handshakes: Handshakes::new(view, identity, build.clone()),
            connections: Connections::new(),
            seats,
            requests: SnapshotRequests::new(config.counters_from, config.limits.upload_bytes),
            repairs: Repairs::default(),
            evidence: Collector::new(view, build, factory.clone(), &config),
            replay: ReplayWriter::default(),
            events: EventQueue::new(),
            fault: None,
            log,
            simulator,
            config,
        }
    }

    /// Records the match into a file, or other storage that must be synced to survive a power cut.
    ///
    /// Each tick is written before any peer is sent it. `sync` must make all that was written before
    /// its call durable, as [`File::sync_data`](std::fs::File::sync_data) on a clone of the file
    /// does. It runs in the background, and a client keeps each command until a sync has covered it.
    ///
    /// # Errors
    /// If the recorder is not at the server's tick, or the first write or sync fails.
    #[doc(alias("fsync", "record_to_file"))]
    pub fn record_durably(
        &mut self,
        recorder: Recorder<Box<dyn Write + Send>>,
        sync: impl Fn() -> io::Result<()> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        self.attach(recorder, Some(Arc::new(sync)))
    }

    /// Records the match into a writer whose `flush` keeps the bytes as safe as they will get, such
    /// as memory or a pipe. For a file, use [`Server::record_durably`].
    ///
    /// # Errors
    /// If the recorder is not at the server's tick, or the first write fails.
    pub fn record(&mut self, recorder: Recorder<Box<dyn Write + Send>>) -> Result<(), Error> {
        self.attach(recorder, None)
    }

    fn attach(
        &mut self,
        recorder: Recorder<Box<dyn Write + Send>>,
        sync: Option<SyncToDisk>,
    ) -> Result<(), Error> {
        self.replay = ReplayWriter::new(recorder, sync, self.handshakes.identity(), &self.log)?;
        Ok(())
    }

    /// Takes a new connection.
    pub fn connect(&mut self, now: Duration) -> Link {
        self.set_time(now);
        let link = self.handshakes.open(self.now);
        self.expire_handshakes();
        link
    }

    /// Tells the server that the transport has lost a link.
    pub fn disconnect(&mut self, link: Link) {
        self.dismiss(link, Farewell::new(Reason::Lost, "the connection was lost"));
        self.handshakes.take_farewell(link);
    }

    /// Whether the server still needs a link. Once it does not, the transport should deliver the
    /// messages that it has taken, and close the connection.
    pub fn is_open(&self, link: Link) -> bool {
        self.connections.contains_key(&link)
            || self.handshakes.is_waiting(link)
            || self.handshakes.is_closing(link)
    }

    /// Takes one message, from either lane. The bytes may be hostile.
    pub fn receive(&mut self, now: Duration, link: Link, message: &[u8]) {
        self.set_time(now);
        let handled = if message.len() > MAX_CLIENT_MESSAGE_BYTES {
            Err(Farewell::limit(format!("a message is past {MAX_CLIENT_MESSAGE_BYTES} bytes")))
        } else if self.handshakes.is_waiting(link) {
            self.admit(link, message)
        } else {
            self.route(link, message)
        };
        handled.unwrap_or_else(|farewell| self.dismiss(link, farewell));
    }

    /// The next message for a link's lane. Call it only while the transport has room for one. Ticks
    /// and snapshots that are not taken cost the server no memory.
    pub fn poll_transmit(&mut self, link: Link, lane: Lane) -> Option<Vec<u8>> {
        let Some(peer) = self.connections.get_mut(&link) else {
            return (lane == Lane::Live).then(|| self.handshakes.take_farewell(link))?;
        };
        let horizon = self.clock.horizon(peer.role, &self.log);
        peer.poll_transmit(lane, &self.log, horizon, self.config.mode)
    }

    /// Does what is due by `now`, with one tick at most, and says whether there was a tick. Call it
    /// until it returns false.
    #[doc(alias("update", "tick"))]
    pub fn advance(&mut self, now: Duration) -> bool {
        self.set_time(now);
        self.expire_handshakes();
        if self.status() == ServerStatus::Over {
            return false;
        }
        self.count_votes();
        self.tend_lifecycle();
        let has_ticked = self.tick_if_due();
        self.tend_connections();
        self.tend_keyframes();
        self.tend_evidence();
        self.tend_replay();
        self.trim_log();
        has_ticked
    }

    /// How long the host can sleep before the next [`Server::advance`], if no message comes.
    pub fn time_to_wait(&self, now: Duration) -> Duration {
        let is_busy = self.packer.is_busy()
            || self.evidence.is_busy()
            || self.relay.as_ref().is_some_and(Relay::is_busy);
        let longest = if is_busy { BUSY_WAIT } else { IDLE_WAIT };
        self.clock.time_to_tick(now).map_or(longest, |time| time.min(longest))
    }

    /// The next event for the host.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop()
    }

    /// Gives a command as [`Player::HOST`], for the next tick.
    ///
    /// # Errors
    /// If it is another game's, or cannot be encoded; or as for [`Server::issue_input`].
    pub fn issue<C: Command>(&mut self, command: &C) -> Result<(), Error> {
        let other = || Error::Invalid("that is another game's command".to_owned());
        let sim = self.simulator.sim().sim::<C>().ok_or_else(other)?;
        self.issue_input(sim.encode(Player::HOST, command)?)
    }

    /// The same as [`Server::issue`], for a command that is already encoded.
    ///
    /// # Errors
    /// If it is a player's or too long, 65,536 are waiting, or the match has no more ticks.
    pub fn issue_input(&mut self, input: Input) -> Result<(), Error> {
        if self.status() > ServerStatus::Playing {
            return Err(Error::Invalid("the match has no more ticks".to_owned()));
        }
        self.seats.accept_from_host(input)
    }

    /// Sends a peer a side message, such as chat. It is not recorded and not delayed.
    ///
    /// # Errors
    /// If it is longer than [`MAX_SIDE_MESSAGE_BYTES`].
    #[doc(alias("chat", "send_message", "rpc"))]
    pub fn say(&mut self, link: Link, bytes: &[u8]) -> Result<(), Error> {
        if bytes.len() > MAX_SIDE_MESSAGE_BYTES {
            let refusal = format!("a side message is at most {MAX_SIDE_MESSAGE_BYTES} bytes");
            return Err(Error::Invalid(refusal));
        }
        self.send(link, &ToClient::Say(bytes.to_vec()));
        Ok(())
    }

    /// Disconnects a peer. [`ServerConfig::admit`] decides whether it can come back.
    pub fn kick(&mut self, link: Link, why: &str) {
        self.dismiss(link, Farewell::new(Reason::Kicked, why));
    }

    /// Starts the clock without waiting for every seat to be filled.
    pub fn start(&mut self) {
        if self.lifecycle.enter(ServerStatus::Playing, self.log.head()) {
            let absent = self.seats.absent(|seat| holder(&self.connections, seat).is_some());
            absent.into_iter().for_each(|seat| self.seats.depart(seat, Presence::Dropped));
        }
    }

    /// Stops the clock, or lets it go on. In a pause, commands wait and peers can join.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.clock.set_paused(is_paused);
        self.announce_pace();
    }

    /// Runs the clock this many times as fast as the Setup says. It changes no hash.
    ///
    /// # Errors
    /// If it is outside [`Server::SPEEDS`].
    pub fn set_speed(&mut self, speed: f64) -> Result<(), Error> {
        self.clock.set_speed(self.now, speed).map(|()| self.announce_pace())
    }

    /// Makes the newest tick the last. The match is over once every peer has confirmed it.
    pub fn end(&mut self) {
        self.lifecycle.enter(ServerStatus::Ending, self.log.head());
    }

    /// Ends the match at once: finishes and syncs the replay, and closes every link.
    pub fn close(&mut self) {
        if !self.lifecycle.enter(ServerStatus::Over, self.log.head()) {
            return;
        }
        let files = self.evidence.finish(&self.log, &mut self.requests);
        files.into_iter().for_each(|file| self.keep_evidence(file));
        let is_whole = self.relay.is_none() && self.fault.is_none();
        let (last, outcome) = (is_whole.then(|| self.simulator.view()), self.outcome().cloned());
        self.replay.finish(&self.log, last, outcome.as_ref());
        self.tend_replay();
        for link in self.links() {
            let farewell = match &self.fault {
                Some(fault) => Farewell::new(Reason::Fault, fault),
                None if has_finished(&self.connections[&link], self.tick()) => self.finished(),
                None => Farewell::new(Reason::Stopped, "the server has stopped"),
            };
            self.dismiss(link, farewell);
        }
        self.packer = KeyframePacker::default();
        self.relay.iter_mut().for_each(Relay::stop);
    }

    /// How far the match has come.
    pub fn status(&self) -> ServerStatus {
        self.lifecycle.status()
    }

    /// Whether the clock is stopped.
    pub fn is_paused(&self) -> bool {
        self.clock.is_paused()
    }

    /// The time from one tick to the next, at the present speed.
    pub fn period(&self) -> Duration {
        self.clock.period()
    }

    /// The newest tick.
    pub fn tick(&self) -> Tick {
        self.log.head()
    }

    /// The newest tick whose hash is known, and that hash. Only a relay's is behind its newest tick.
    #[doc(alias("confirmed", "verified"))]
    pub fn agreed(&self) -> (Tick, StateHash) {
        let tick = self.log.agreed();
        (tick, self.log.hash(tick).expect("the log keeps the agreed tick"))
    }

    /// The match's state. A relay has none.
    pub fn view(&self) -> Option<&View> {
        self.relay.is_none().then(|| self.simulator.view())
    }

    /// The game's outcome, once it is decided. A relay takes it only from a state that it trusts.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.relay.as_ref().map_or_else(|| self.simulator.view().outcome(), Relay::outcome)
    }

    /// The fault that ended the match, if one did.
    pub fn fault(&self) -> Option<&Error> {
        self.fault.as_ref()
    }

    /// The desyncs so far. Each counts once, however many ticks it lasts.
    pub fn desyncs(&self) -> u32 {
        self.repairs.desyncs()
    }

    /// The finished repairs so far. Joins do not count.
    pub fn resyncs(&self) -> u32 {
        self.repairs.finished()
    }

    /// How many ticks a relay has had to simulate itself.
    pub fn refereed_ticks(&self) -> u64 {
        self.relay.as_ref().map_or(0, Relay::refereed_ticks)
    }

    /// How each admitted peer is doing.
    pub fn peers(&self) -> impl Iterator<Item = PeerStats> {
        self.connections.iter().map(|(&link, peer)| {
            let queued = peer.role.seat().map_or(0, |seat| self.seats.queued_bytes(seat));
            peer.stats(link, self.horizon(peer.role), queued + self.requests.held_bytes(link))
        })
    }

    /// Whether a running peer has not been given all the ticks that it may have.
    pub(crate) fn is_holding_back(&self, link: Link) -> bool {
        let peer = self.connections.get(&link).filter(|peer| peer.progress.is_running());
        peer.is_some_and(|peer| peer.progress.sent() < self.horizon(peer.role))
    }
}

// Links.
impl Server {
    fn set_time(&mut self, now: Duration) {
        if self.now.is_zero() {
            self.log.date(now);
        }
        self.now = self.now.max(now);
    }

    fn links(&self) -> Vec<Link> {
        self.connections.keys().copied().collect()
    }

    fn horizon(&self, role: Role) -> Tick {
        self.clock.horizon(role, &self.log)
    }

    fn oldest_fresh_tick(&self, role: Role) -> Tick {
        let has_recent = |relay: &Relay| relay.has_recent_keyframe(self.tick());
        let is_sparing = role == Role::Spectator && self.relay.as_ref().is_some_and(has_recent);
        repair::oldest_fresh_tick(self.horizon(role), !self.clock.delay(role).is_zero(), is_sparing)
    }

    fn send(&mut self, link: Link, message: &ToClient) {
        let Some(peer) = self.connections.get_mut(&link) else { return };
        peer.send(message);
        let checked = peer.check_unread(&self.config.limits);
        checked.unwrap_or_else(|farewell| self.dismiss(link, farewell));
    }

    fn announce_pace(&mut self) {
        self.links().into_iter().for_each(|link| self.send(link, &self.clock.pace()));
    }

    fn expire_handshakes(&mut self) {
        self.handshakes.forget_old_farewells(self.now);
        while let Some((link, farewell)) = self.handshakes.expired(self.now, &self.config) {
            self.dismiss(link, farewell);
        }
    }

    fn admit(&mut self, link: Link, message: &[u8]) -> Result<(), Farewell> {
        let (role, hello) =
            self.handshakes.check_hello(message, self.simulator.view(), &self.config)?;
        if self.status() == ServerStatus::Over {
            return Err(Farewell::new(Reason::Refused, "the match is over"));
        }
        let spectators = self.connections.values().filter(|peer| peer.role == role).count();
        self.handshakes.count_join(self.now, role, spectators, &self.config)?;
        if let Some(first) = role.seat().and_then(|seat| holder(&self.connections, seat)) {
            self.dismiss(first, Farewell::new(Reason::Replaced, "its ticket was used again"));
        }
        self.handshakes.stop_waiting(link);

        let parcel = self.handshakes.setup_parcel(self.simulator.view(), &hello);
        let standing = hello.standing.filter(|_| parcel.is_none());
        let (epoch, head) = (self.config.counters_from, self.horizon(role));
        let is_state_scarce =
            self.relay.is_some() && running_players(&self.connections).count() < 2;
        let from =
            standing.and_then(|it| repair::continue_from(it, &self.log, head, is_state_scarce));
        let progress = match from.zip(standing) {
            Some((from, standing)) => Progress::continuing(self.now, epoch, from, standing.tick),
            None => Progress::new(self.now, epoch, self.oldest_fresh_tick(role)),
        };
        let mut peer = Connection::new(self.now, role, tidy_build(hello.build), progress);
        tracing::info!(%link, "{role} has connected, with {}", peer.build);

        let next_command = role.seat().map_or(0, |seat| self.seats.next_command(seat));
        let has_lost_ticks = standing.is_some_and(|it| repair::has_lost_ticks(it, &self.log));
        let greetings = [
            Some(self.handshakes.welcome(role, next_command, has_lost_ticks, &self.config)),
            Some(self.clock.pace()),
            role.seat().and_then(|seat| self.seats.take_receipt(seat, true)),
            from.map(|from| ToClient::Continue { epoch, from, head }),
        ];
        greetings.iter().flatten().for_each(|message| peer.send(message));
        parcel.into_iter().for_each(|parcel| peer.send_parcel(Parcel::Setup, parcel));
        self.connections.insert(link, peer);
        if from.is_some() {
            self.note_restored(link, role, Need::Join);
        }
        Ok(())
    }

    fn route(&mut self, link: Link, message: &[u8]) -> Result<(), Farewell> {
        let Some(peer) = self.connections.get_mut(&link) else { return Ok(()) };
        let (now, role, limits) = (self.now, peer.role, &self.config.limits);
        match peer.receive(now, message, &self.log, limits)? {
            Some(Received::Command { seat, number, input }) => {
                self.seats.accept(seat, number, input, limits)?;
            }
            Some(Received::SideMessage(bytes)) => {
                self.events.push(ServerEvent::Message { link, role, bytes });
            }
            Some(Received::Restored(need)) => self.note_restored(link, role, need),
            Some(Received::Reported(tick)) => {
                self.requests.note_report(now, link, tick);
                // A peer may well crash just after it diverges, so this does not wait for `advance`.
                if self.relay.is_none() {
                    self.check_reports(link);
                }
            }
            Some(Received::Piece(piece)) => self.requests.take_piece(now, link, piece)?,
            Some(Received::Answer { request, digest }) => {
                self.requests.take_answer(link, request, digest.map(Vec::from));
            }
            None => {}
        }
        Ok(())
    }

    fn note_restored(&mut self, link: Link, role: Role, need: Need) {
        match need {
            Need::Join => {
                role.seat().into_iter().for_each(|seat| self.seats.arrive(seat));
                tracing::info!(%link, tick = %self.tick(), "{role} has joined");
                self.events.push(ServerEvent::Joined { link, role });
            }
            Need::Repair => {
                let tick = self.connections[&link].progress.verified();
                self.repairs.finish();
                tracing::info!(%link, %tick, "{role} is repaired");
                self.events.push(ServerEvent::Repaired { link, role, tick });
            }
            Need::Rollback => {}
        }
    }

    fn tend_connections(&mut self) {
        let salt = self.entropy.upcoming_salt(self.tick());
        for link in self.links() {
            let Some(peer) = self.connections.get_mut(&link) else { continue };
            let delay = self.clock.delay(peer.role);
            peer.announce_salt(salt.filter(|_| delay.is_zero()));
            let tended = peer.tend(self.now, &self.log, delay, &self.config.limits);
            tended.unwrap_or_else(|farewell| self.dismiss(link, farewell));
        }
        self.requests.expire(self.now);
    }

    fn dismiss(&mut self, link: Link, farewell: Farewell) {
        let role = self.connections.remove(&link).map(|peer| peer.role);
        if role.is_none() && !self.handshakes.stop_waiting(link) {
            return;
        }
        if let Some(Role::Player(seat)) = role {
            let has_left = farewell.reason == Reason::Left;
            self.seats.depart(seat, if has_left { Presence::Left } else { Presence::Dropped });
        }
        match (role, farewell.reason) {
            (Some(role), Reason::Finished | Reason::Left) => {
                tracing::info!(%link, "{role} has gone: {farewell}");
            }
            (Some(role), _) => tracing::warn!(%link, "{role} was dropped: {farewell}"),
            (None, _) => tracing::info!(%link, "a connection was refused: {farewell}"),
        }
        self.requests.forget_link(link);
        self.repairs.forget_link(link);
        self.handshakes.close(self.now, link, farewell.clone(), &self.config);
        self.events.push(ServerEvent::Left { link, role, farewell });
    }
}

// The match.
impl Server {
    fn tend_lifecycle(&mut self) {
        let (now, config, peers) = (self.now, &self.config, &self.connections);
        let alone_for = self.lifecycle.abandoned_for(now, peers, self.clock.is_paused());
        let is_abandoned = self.relay.is_some() && alone_for > Some(config.limits.abandonment);
        let is_over = match config.last_tick {
            Some(last) => self.log.head() >= last,
            None => {
                self.outcome().is_some()
                    || (self.relay.is_some() && self.lifecycle.is_declared_over(peers))
            }
        };
        match self.status() {
            ServerStatus::Gathering
                if self.lifecycle.is_gathered(now, &self.seats, peers, config) =>
            {
                self.start();
            }
            ServerStatus::Ending => self.tend_ending(),
            _ => {}
        }
        if self.status() == ServerStatus::Playing && (is_over || is_abandoned) {
            self.end();
        }
        self.clock.release_ticks(now, &self.log);
    }

    fn tend_ending(&mut self) {
        let (waited, last) = (self.lifecycle.waited(self.now), self.tick());
        let mut is_settled = self.evidence.is_empty();
        if let Some(relay) = &mut self.relay {
            if running_players(&self.connections).next().is_none() {
                relay.referee_the_rest(&self.log);
            }
            is_settled &= self.log.agreed() == last && !relay.awaits_outcome(&self.log);
        }
        // A relay may yet need a player's snapshot, but no straggler keeps the rest for long.
        let straggles = |peer| !has_finished(peer, last) && self.clock.delay(peer.role).is_zero();
        let are_needed = self.relay.is_some()
            && waited < self.config.limits.vote
            && (!is_settled || self.connections.values().any(straggles));
        // No peer is told that the match is over while a power cut could still undo that.
        let may_go = !are_needed && self.replay.durable_tick() >= last;
        for link in self.links().into_iter().filter(|_| may_go) {
            if has_finished(&self.connections[&link], last) && !self.evidence.concerns(link) {
                self.dismiss(link, self.finished());
            }
        }
        let is_overdue =
            waited.saturating_sub(self.config.spectator_delay) > self.config.limits.lag;
        if (is_settled && self.connections.is_empty()) || is_overdue {
            self.close();
        }
    }

    fn finished(&self) -> Farewell {
        Farewell::new(Reason::Finished, format!("the match ended at tick {}", self.tick()))
    }

    fn fail(&mut self, tick: Tick, fault: Error) {
        tracing::error!("{fault}");
        self.replay.mark(tick, "fault", fault.to_string());
        self.fault = Some(fault);
        self.close();
    }

    fn tick_if_due(&mut self) -> bool {
        let to_catch_up = self.log.weight_after(self.log.newest_keyframe().tick);
        let may_tick = self.status() == ServerStatus::Playing
            && self.replay.has_room(&self.log)
            && (self.relay.is_none() || to_catch_up <= self.config.limits.catch_up_bytes);
        let Some(due) = self.clock.take_tick(self.now, may_tick) else { return false };
        let tick = self.tick() + 1;
        let (inputs, untried): (Arc<[Input]>, _) = match self.carried.pop_front() {
            Some(inputs) => (inputs.into(), Untried::Void),
            None => {
                let salt = self.entropy.salt_at(tick);
                (self.seats.gather(tick, salt, &self.config.limits).into(), Untried::Defer)
            }
        };
        if self.relay.is_some() {
            self.replay.announce(&inputs);
            self.log.push(Entry { inputs, hash: None, due });
            return true;
        }
        match self.simulator.run(Arc::clone(&inputs), untried) {
            Ok(ran) => {
                self.seats.put_back(ran.deferred);
                self.replay.record(&ran.inputs, self.simulator.view());
                self.log.push(Entry { inputs: ran.inputs, hash: Some(ran.hash), due });
                ran.culprits.into_iter().for_each(|culprit| self.note_void(culprit, tick));
                true
            }
            Err(fault) => {
                // With these inputs, the replay faults again. A carried tick's are there already.
                if untried == Untried::Defer {
                    self.replay.announce(&inputs);
                }
                self.fail(tick, fault);
                false
            }
        }
    }

    /// If the seat keeps causing faults, its commands wait until `earliest` at least.
    fn note_void(&mut self, culprit: Culprit, earliest: Tick) {
        let Culprit { seat, tick, ref fault, cost_ticks, .. } = culprit;
        tracing::warn!("{}", tidy(&culprit.to_string()));
        self.replay.mark(tick, "void", culprit.to_string());
        self.seats.charge_fault(seat, self.log.head(), cost_ticks, earliest);
        self.events.push(ServerEvent::CommandVoided { seat, tick, fault: fault.clone() });
        let link = holder(&self.connections, seat).unwrap_or(Link::NONE);
        self.send(link, &ToClient::Voided { tick, fault: tidy(&fault.to_string()) });
        self.evidence.open_fault(link, culprit, &self.log);
    }

    /// Closes a relay's votes, and checks every peer against them.
    fn count_votes(&mut self) {
        while self.relay.is_some() {
            self.links().into_iter().for_each(|link| self.check_reports(link));
            let absent = self.seats.absent(|seat| holder(&self.connections, seat).is_some()).len();
            let (peers, patience) = (&self.connections, self.config.limits.vote);
            let count = |relay: &mut Relay| {
                relay.count_votes(self.now, &mut self.log, peers, absent, patience)
            };
            if !self.relay.as_mut().is_some_and(count) {
                return self.connections.values_mut().for_each(Connection::announce_verified);
            }
        }
    }

    fn check_reports(&mut self, link: Link) {
        let Some(peer) = self.connections.get_mut(&link) else { return };
        let Err(mismatch) = peer.progress.check_reports(&self.log) else { return };
        let (now, role, tick) = (self.now, peer.role, mismatch.tick);
        let (reported, right) = (mismatch.reported, mismatch.right);
        let text = format!("{role} has the hash {reported}, where {right} is right");
        tracing::warn!(%link, %tick, "desync: {text}");
        self.replay.mark(tick, "desync", text);
        self.events.push(ServerEvent::Desync { link, role, tick });

        let (fresh, peers) = (self.oldest_fresh_tick(role), &mut self.connections);
        let witness = self.relay.as_ref().and_then(|it| it.witness(now, (tick, right), peers));
        let ask =
            self.evidence.open_desync(now, (link, mismatch), witness, peers, &mut self.requests);
        let Some(peer) = peers.get_mut(&link) else { return };
        let most = self.config.limits.repairs;
        let begun = self.repairs.begin(now, (link, peer), mismatch, (fresh, ask), most);
        begun.unwrap_or_else(|farewell| self.dismiss(link, farewell));
    }

    fn tend_keyframes(&mut self) {
        if self.status() == ServerStatus::Over {
            return;
        }
        let wanted = self.connections.values().filter_map(|peer| peer.progress.awaited()).max();
        let (view, newest) = (self.simulator.view(), self.log.newest_keyframe().tick);
        if let Some(relay) = &mut self.relay {
            let peers = (&mut self.connections, &mut self.requests);
            let findings = relay.tend(self.now, wanted, &mut self.log, peers, &self.config);
            findings.into_iter().for_each(|finding| self.act_on(finding));
        } else if let Some(keyframe) =
            self.packer.tend(view, newest, wanted, self.config.uses_threads)
        {
            self.simulator.rebase(keyframe.clone());
            self.log.add_keyframe(keyframe);
        }
        for peer in self.connections.values_mut() {
            let head = self.clock.horizon(peer.role, &self.log);
            repair::send_snapshot(self.now, peer, &self.log, head);
        }
    }

    fn act_on(&mut self, finding: Finding) {
        let mut remark = |tick, kind, text: &str| {
            tracing::warn!(%tick, "{text}");
            self.replay.mark(tick, kind, text.to_owned());
        };
        match finding {
            Finding::Tie(tick) => remark(tick, "tie", "no hash has a majority: the relay decides"),
            Finding::WrongMajority(tick) => {
                remark(tick, "overruled", "the majority was wrong: the relay decides from here on");
            }
            Finding::Keyframe(snapshot) => self.replay.store_keyframe(&self.log, &snapshot),
            Finding::FalseSnapshot(link) => {
                self.dismiss(link, Farewell::protocol("it supplied a false snapshot"));
            }
            Finding::Voided(tick, culprits) => {
                self.connections
                    .values_mut()
                    .for_each(|peer| repair::roll_back(self.now, peer, tick));
                let earliest = self.tick() + ROLLBACK_SPACING_TICKS;
                culprits.into_iter().for_each(|culprit| self.note_void(culprit, earliest));
            }
            Finding::Fault(fault) => self.fail(self.log.agreed() + 1, fault),
        }
    }

    fn tend_evidence(&mut self) {
        let has_voters = running_players(&self.connections).next().is_some();
        if let Some(file) = self.evidence.tend(&self.log, &mut self.requests, has_voters) {
            self.keep_evidence(file);
        }
    }

    fn keep_evidence(&mut self, Finished { subject, bytes, has_peers_side }: Finished) {
        let (link, role, tick) = (subject.link, subject.role, subject.tick);
        let is_of_command = subject.is_of_command;
        self.events.push(ServerEvent::Evidence { link, role, tick, is_of_command, bytes });
        if has_peers_side {
            self.send(link, &ToClient::Kept { tick });
        }
    }

    fn tend_replay(&mut self) {
        self.replay.confirm(&self.log, self.relay.as_ref().and_then(Relay::awaited_keyframe));
        let written = Extent { tick: self.tick(), commands: self.seats.scheduled() };
        let is_urgent = self.status() == ServerStatus::Ending;
        let durable = self.replay.tend_sync(self.now, written, is_urgent, self.config.uses_threads);
        self.seats.set_durable(&durable.commands);
        for peer in self.connections.values_mut() {
            let receipt = peer.role.seat().and_then(|seat| self.seats.take_receipt(seat, false));
            receipt.iter().for_each(|receipt| peer.send(receipt));
        }
        if let Some(error) = self.replay.take_failure() {
            self.events.push(ServerEvent::RecordingFailed(error));
        }
    }

    fn trim_log(&mut self) {
        let spectated = self.horizon(Role::Spectator);
        let returning = Tick::new(spectated.get().saturating_sub(MAX_CONTINUED_TICKS));
        let progress = self.connections.values().map(|peer| &peer.progress);
        let needed = (progress.filter(|it| it.awaited().is_none()).map(Progress::verified))
            .chain(self.evidence.oldest_needed())
            .chain(self.relay.as_ref().and_then(Relay::oldest_needed))
            .chain(self.replay.confirmed())
            .fold(self.log.agreed().min(returning), Tick::min);
        self.log.thin(needed, self.config.limits.lead_up_bytes);
    }
}
