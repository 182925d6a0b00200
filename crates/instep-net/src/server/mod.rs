//! The server: one match, with no socket and no clock.
//!
//! [`Server`] only wires its parts together. Each part owns its state, is given what it needs, and
//! returns what happened. A part imports only from those on the lines above it:
//!
//! ```text
//! config, events, background_job   what the host decides and is told; work off the tick's thread
//! totals, shared_disk              counts of traffic; syncs that are left to the host
//! clock, entropy                   when ticks are due; salts and the match's identity
//! simulator, keyframes, history    the server's Sim, which voids a command that panics; its past
//! seats, previews, fates           commands: their queues, passing them on, what became of them
//! heartbeat, progress, fast_path   one admitted peer's round trip, state and datagrams
//! connection                       its messages
//! handshake                        who is admitted
//! snapshot_requests, repair        snapshots from peers, and to them
//! relay                            hash votes, snapshot votes and the referee
//! differences                      repairs that send only what differs
//! evidence, replay_writer, resume  what is kept of the match
//! timeline                         the match's ticks, hashes, keyframes and replay
//! peers                            every link, from its hello to its farewell
//! lifecycle                        when the match starts and ends
//! metrics                          what a whole `Server` shows to Prometheus
//! ```

mod background_job;
mod clock;
mod config;
mod connection;
mod differences;
mod entropy;
mod events;
mod evidence;
mod fast_path;
mod fates;
mod handshake;
mod heartbeat;
mod history;
mod keyframes;
mod lifecycle;
#[cfg(feature = "metrics")]
pub(crate) mod metrics;
mod peers;
mod previews;
mod progress;
mod relay;
mod repair;
mod replay_writer;
mod resume;
mod seats;
mod shared_disk;
mod simulator;
mod snapshot_requests;
mod timeline;
mod totals;

use std::io::{self, Read, Seek, Write};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

pub use config::{Mode, ServerConfig};
pub use events::{Link, PeerStats, ServerEvent, ServerStatus};
use instep_core::{
    Command, Error, Game, Input, Outcome, Player, Presence, Sim, StateHash, Tick, View,
};
use instep_replay::{Recorder, Replay, ResumePoint};
use lifecycle::{Lifecycle, Step, finished, last_farewell};
use peers::Peers;
use replay_writer::{AnyRecorder, Syncing};
use resume::Past;
pub use shared_disk::SharedDisk;
use simulator::Simulator;
use timeline::{Incident, Timeline};

use crate::protocol::ToClient;
use crate::{Farewell, Lane, MAX_SIDE_MESSAGE_BYTES, Reason};

/// Time-outs are looked at this often, and background jobs this often.
const IDLE_WAIT: Duration = Duration::from_millis(50);
const BUSY_WAIT: Duration = Duration::from_millis(2);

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
    timeline: Timeline,
    peers: Peers,
    lifecycle: Lifecycle,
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
    /// The clock waits for the first of them, and then up to
    /// [`Limits::silence`](crate::Limits::silence) for the others who were in the match.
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
        let timeline = Timeline::new(simulator, log, carried, identity, &config);
        Server {
            now: Duration::ZERO,
            lifecycle: Lifecycle::new(seats.has_recorded_players(), has_outcome),
            peers: Peers::new(seats, &timeline, &config),
            timeline,
            fault: None,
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
        self.timeline.record(recorder, Syncing::InJobs(Arc::new(sync)))
    }

    /// Records the match into a writer whose `flush` keeps the bytes as safe as they will get, such
    /// as memory or a pipe. For a file, use [`Server::record_durably`].
    ///
    /// # Errors
    /// If the recorder is not at the server's tick, or the first write fails.
    pub fn record(&mut self, recorder: Recorder<Box<dyn Write + Send>>) -> Result<(), Error> {
        self.timeline.record(recorder, Syncing::Never)
    }

    /// Records the match into a file that the host syncs. It fails as [`Server::record`] does.
    #[doc(hidden)]
    pub fn record_on(&mut self, to: AnyRecorder, disk: Arc<dyn SharedDisk>) -> Result<(), Error> {
        self.timeline.record(to, Syncing::ByHost(disk))
    }

    /// Takes a new connection.
    pub fn connect(&mut self, now: Duration) -> Link {
        self.set_time(now);
        self.peers.connect()
    }

    /// Tells the server that the transport has lost a link.
    pub fn disconnect(&mut self, link: Link) {
        self.peers.disconnect(link);
    }

    /// Whether the server still needs a link. Once it does not, the transport should deliver the
    /// messages that it has taken, and close the connection.
    pub fn is_open(&self, link: Link) -> bool {
        self.peers.is_open(link)
    }

    /// Takes one message from either lane, or a datagram. The bytes may be hostile.
    pub fn receive(&mut self, now: Duration, link: Link, message: &[u8]) {
        self.set_time(now);
        self.peers.receive(link, message, &self.timeline);
        // A peer may well crash just after it diverges, so this does not wait for `advance`.
        if self.config.mode == Mode::Authority {
            self.check_reports(link);
        }
    }

    /// The next message for a link's lane. Call it only while the transport has room for one. Ticks
    /// and snapshots that are not taken cost the server no memory.
    pub fn poll_transmit(&mut self, link: Link, lane: Lane) -> Option<Vec<u8>> {
        self.timeline.history.note_sending();
        self.peers.poll_transmit(link, lane, &self.timeline)
    }

    /// The next datagram for a link, of [`MAX_DATAGRAM_BYTES`](crate::MAX_DATAGRAM_BYTES) at most.
    /// Call it after [`Server::poll_transmit`] for the live lane. A transport need not call it at all:
    /// see [`Client::poll_datagram`](crate::Client::poll_datagram).
    pub fn poll_datagram(&mut self, link: Link) -> Option<Vec<u8>> {
        self.peers.poll_datagram(link, &self.timeline)
    }

    /// Does what is due by `now`, with one tick at most, and says whether there was a tick. Call it
    /// until it returns false.
    #[doc(alias("update", "tick"))]
    pub fn advance(&mut self, now: Duration) -> bool {
        self.set_time(now);
        self.peers.expire_handshakes();
        if self.status() == ServerStatus::Over {
            return false;
        }
        self.count_votes();
        self.step_lifecycle();
        if self.status() == ServerStatus::Over {
            return false;
        }
        let (now, is_playing) = (self.now, self.status() == ServerStatus::Playing);
        let Peers { connections, requests, seats, previews, .. } = &mut self.peers;
        self.timeline.release_ticks_to_spectators(now);
        self.timeline.tend_history(connections, &self.config);
        let has_ticked = self.timeline.tick_if_due(now, is_playing, seats, &self.config);
        if has_ticked {
            previews.pass(self.timeline.log().head());
        }
        self.timeline.tend_keyframes(now, (connections, requests), seats, &self.config);
        self.handle_incidents();
        self.tend_replay();
        self.peers.tend(&self.timeline);
        self.timeline.trim(self.peers.oldest_needed(), &self.config);
        has_ticked
    }

    /// How long the host can sleep before the next [`Server::advance`], if no message comes.
    pub fn time_to_wait(&self, now: Duration) -> Duration {
        if self.timeline.history.is_due() {
            return Duration::ZERO;
        }
        let is_busy = self.timeline.is_busy() || self.peers.is_busy();
        let longest = if is_busy { BUSY_WAIT } else { IDLE_WAIT };
        let to_repeat = self.peers.next_repeat().map(|time| time.saturating_sub(now));
        to_repeat
            .into_iter()
            .chain(self.timeline.clock.time_to_tick(now))
            .fold(longest, Duration::min)
    }

    /// The next event for the host.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.peers.events.pop()
    }

    /// Gives a command as [`Player::HOST`], for the next tick.
    ///
    /// # Errors
    /// If it is another game's, or cannot be encoded; or as for [`Server::issue_input`].
    pub fn issue<C: Command>(&mut self, command: &C) -> Result<(), Error> {
        self.issue_input(self.encode(Player::HOST, command)?)
    }

    /// Gives a command for a seat that no peer holds, for the next tick. Use it for a bot that runs on
    /// [`Server::view`], and give that seat's pass to nobody.
    ///
    /// # Errors
    /// If there is no such seat, or a peer holds it; or as for [`Server::issue`].
    pub fn issue_for<C: Command>(&mut self, seat: u8, command: &C) -> Result<(), Error> {
        let input = self.encode(Player::new(seat), command)?;
        if self.status() > ServerStatus::Playing {
            return Err(Error::Invalid("the match has no more ticks".to_owned()));
        }
        self.peers.accept_for_seat(seat, input, self.tick())
    }

    fn encode<C: Command>(&self, sender: Player, command: &C) -> Result<Input, Error> {
        let other = || Error::Invalid("that is another game's command".to_owned());
        self.timeline.sim().sim::<C>().ok_or_else(other)?.encode(sender, command)
    }

    /// The same as [`Server::issue`], for a command that is already encoded.
    ///
    /// # Errors
    /// If it is a player's or too long, 65,536 are waiting, or the match has no more ticks.
    pub fn issue_input(&mut self, input: Input) -> Result<(), Error> {
        if self.status() > ServerStatus::Playing {
            return Err(Error::Invalid("the match has no more ticks".to_owned()));
        }
        self.peers.accept_from_host(input, self.tick())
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
        self.peers.send(link, &ToClient::Say(bytes.to_vec()));
        Ok(())
    }

    /// Disconnects a peer. [`ServerConfig::admit`] decides whether it can come back.
    pub fn kick(&mut self, link: Link, why: &str) {
        self.peers.dismiss(link, Farewell::new(Reason::Kicked, why));
    }

    /// Starts the clock without waiting for every seat to be filled.
    pub fn start(&mut self) {
        if self.lifecycle.enter(ServerStatus::Playing, self.tick()) {
            let absent = self.peers.absent_seats();
            absent.into_iter().for_each(|seat| self.peers.seats.depart(seat, Presence::Dropped));
        }
    }

    /// Stops the clock, or lets it go on. In a pause, commands wait and peers can join.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.timeline.clock.set_paused(is_paused);
        self.peers.broadcast(&self.timeline.clock.pace());
    }

    /// Runs the clock this many times as fast as the Setup says. It changes no hash.
    ///
    /// # Errors
    /// If it is outside [`Server::SPEEDS`].
    pub fn set_speed(&mut self, speed: f64) -> Result<(), Error> {
        self.timeline.clock.set_speed(self.now, speed)?;
        self.peers.broadcast(&self.timeline.clock.pace());
        Ok(())
    }

    /// Makes the newest tick the last. The match is over once every peer has confirmed it.
    pub fn end(&mut self) {
        self.lifecycle.enter(ServerStatus::Ending, self.tick());
    }

    /// Ends the match at once: finishes and syncs the replay, and closes every link.
    pub fn close(&mut self) {
        let last = self.tick();
        if self.lifecycle.enter(ServerStatus::Over, last) {
            self.timeline.finish(self.fault.is_some());
            self.tend_replay();
            self.peers.close(&self.timeline, |peer| last_farewell(peer, last, self.fault.as_ref()));
        }
    }

    /// How far the match has come.
    pub fn status(&self) -> ServerStatus {
        self.lifecycle.status()
    }

    /// Whether the clock is stopped.
    pub fn is_paused(&self) -> bool {
        self.timeline.clock.is_paused()
    }

    /// The time from one tick to the next, at the present speed.
    pub fn period(&self) -> Duration {
        self.timeline.clock.period()
    }

    /// The newest tick.
    pub fn tick(&self) -> Tick {
        self.timeline.log().head()
    }

    /// The newest tick whose hash is known, and that hash. Only a relay's is behind its newest tick.
    #[doc(alias("confirmed", "verified"))]
    pub fn agreed(&self) -> (Tick, StateHash) {
        let log = self.timeline.log();
        (log.agreed(), log.hash(log.agreed()).expect("the log keeps the agreed tick"))
    }

    /// The match's state. A relay has none.
    pub fn view(&self) -> Option<&View> {
        self.timeline.view()
    }

    /// The game's outcome, once it is decided. A relay takes it only from a state that it trusts.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.timeline.outcome()
    }

    /// The fault that ended the match, if one did.
    pub fn fault(&self) -> Option<&Error> {
        self.fault.as_ref()
    }

    /// The desyncs so far. Each counts once, however many ticks it lasts.
    pub fn desyncs(&self) -> u32 {
        self.peers.repairs().desyncs()
    }

    /// The finished repairs so far. Joins do not count.
    pub fn resyncs(&self) -> u32 {
        self.peers.repairs().finished()
    }

    /// How many ticks a relay has had to simulate itself.
    pub fn refereed_ticks(&self) -> u64 {
        self.timeline.relay().map_or(0, |relay| relay.refereed_ticks())
    }

    /// How each admitted peer is doing.
    pub fn peers(&self) -> impl Iterator<Item = PeerStats> {
        self.peers.stats(&self.timeline)
    }

    /// Whether a running peer has not been given all the ticks that it may have.
    pub(crate) fn is_holding_back(&self, link: Link) -> bool {
        let peer = self.peers.connections.get(&link).filter(|peer| peer.progress.is_running());
        peer.is_some_and(|peer| peer.progress.sent() < self.timeline.horizon(peer.role))
    }

    fn set_time(&mut self, now: Duration) {
        if self.now.is_zero() {
            self.timeline.date_past_ticks(now);
        }
        self.now = self.now.max(now);
        self.peers.set_time(self.now);
    }

    fn check_reports(&mut self, link: Link) {
        if let Some((tick, text)) = self.peers.check_reports(link, &self.timeline) {
            self.timeline.mark(tick, "desync", &text);
        }
    }

    /// Closes a relay's votes. Peers are checked after each, since one that is wrong loses its vote.
    fn count_votes(&mut self) {
        let mut may_have_news = self.config.mode == Mode::Relay;
        while may_have_news {
            self.peers.links().into_iter().for_each(|link| self.check_reports(link));
            let (voters, absent) = (&self.peers.connections, self.peers.absent_seats().len());
            may_have_news =
                self.timeline.count_votes(self.now, voters, absent, self.config.limits.vote);
        }
    }

    fn step_lifecycle(&mut self) {
        while let Some(step) =
            self.lifecycle.poll(self.now, &self.peers, &self.timeline, &self.config)
        {
            match step {
                Step::Start => self.start(),
                Step::End => self.end(),
                Step::Release(link) => self.peers.dismiss(link, finished(self.tick())),
                Step::Close => self.close(),
            }
        }
        if self.status() == ServerStatus::Ending && !self.peers.has_voters() {
            self.timeline.referee_the_rest();
        }
    }

    fn handle_incidents(&mut self) {
        while let Some(incident) = self.timeline.poll_incident() {
            match incident {
                Incident::Voided(culprit) => self.peers.note_void(culprit, &self.timeline),
                Incident::Amended(tick) => self.peers.roll_back(tick),
                Incident::FalseSnapshot(link) => {
                    self.peers.dismiss(link, Farewell::protocol("it supplied a false snapshot"));
                }
                Incident::Fault(fault) => {
                    tracing::error!("{fault}");
                    self.fault = Some(fault);
                    self.close();
                }
            }
        }
    }

    fn tend_replay(&mut self) {
        let waiter = self.lifecycle.sync_waiter(&self.peers);
        let seats = &mut self.peers.seats;
        if let Err(error) = self.timeline.tend_replay(self.now, waiter, seats, &self.config) {
            self.peers.events.push(ServerEvent::RecordingFailed(error));
        }
    }
}
