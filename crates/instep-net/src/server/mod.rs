//! The server: one match, with no socket and no clock.

mod asks;
mod cases;
mod chores;
mod clock;
mod config;
mod door;
mod dossier;
mod keyframes;
mod member;
mod resume;
mod seats;
mod traffic;
mod verdicts;

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::io::Write;
use std::time::Duration;

pub use config::{Link, Mode, PeerStats, ServerConfig, ServerEvent, ServerStatus};
use instep_core::{
    Command, Error, Game, Input, MAX_COMMAND_BYTES, Player, Sim, StateHash, Tick, View,
};

use instep_replay::{Build, Mark, Recorder};

use crate::engine::{self, Engine, Restorer};
use crate::limits::MAX_EVENTS;
use crate::log::{Keyframe, Log};
use crate::protocol::ToClient;
use crate::{Farewell, MAX_SIDE_MESSAGE_BYTES, Reason};

/// The host's own commands that can wait for a tick.
const MAX_HOST_COMMANDS: usize = 1 << 16;

type Tape = Recorder<Box<dyn Write + Send>>;

/// Hosts one match.
///
/// The transport calls [`connect`](Server::connect), [`receive`](Server::receive),
/// [`poll_transmit`](Server::poll_transmit) and [`disconnect`](Server::disconnect). The host calls
/// [`advance`](Server::advance) and [`poll_event`](Server::poll_event).
#[cfg_attr(not(doctest), doc = include_str!("../../doc/server.md"))]
pub struct Server {
    config: ServerConfig,
    build: Build,
    /// A relay's stays at its first tick, and only describes the match.
    engine: Box<dyn Engine>,
    restorer: Restorer,
    log: Log,
    /// The last tick whose hash is known.
    agreed: Tick,
    recorder: Option<Tape>,

    now: Duration,
    status: ServerStatus,
    clock: clock::Clock,
    failure: Option<Error>,

    seats: Vec<seats::Seat>,
    host_commands: VecDeque<Input>,
    door: door::Door,
    members: BTreeMap<Link, member::Member>,
    asks: asks::Asks,
    keyframes: keyframes::Supply,
    cases: cases::Cases,

    events: VecDeque<ServerEvent>,
    desyncs: u32,
    resyncs: u32,
}

impl Server {
    /// Hosts the match that `sim` has started, or has loaded from a save.
    ///
    /// # Errors
    /// If there are no seats.
    pub fn new<C: Command>(
        game: &Game<C>,
        sim: Sim<C>,
        config: ServerConfig,
    ) -> Result<Server, Error> {
        Server::of(engine::restorer(game, sim.setup()), Box::new(sim), config)
    }

    fn of(
        restorer: Restorer,
        engine: Box<dyn Engine>,
        config: ServerConfig,
    ) -> Result<Server, Error> {
        if config.seats == 0 {
            return Err(Error::Invalid("a match needs at least one seat".to_owned()));
        }
        let view = engine.view();

        Ok(Server {
            build: Build::of(&config.program, &config.version, view),
            log: Log::new(Keyframe::of(&view.snapshot())),
            agreed: view.tick(),
            recorder: None,
            now: Duration::ZERO,
            status: ServerStatus::Gathering,
            clock: clock::Clock::new(view),
            failure: None,
            seats: (0..config.seats).map(|_| seats::Seat::new(config.counters_from)).collect(),
            host_commands: VecDeque::new(),
            door: door::Door::new(view),
            members: BTreeMap::new(),
            asks: asks::Asks::new(config.counters_from),
            keyframes: keyframes::Supply::default(),
            cases: cases::Cases::default(),
            events: VecDeque::new(),
            desyncs: 0,
            resyncs: 0,
            engine,
            restorer,
            config,
        })
    }

    /// Records the match. Each tick is written and flushed before any peer is sent it.
    ///
    /// # Errors
    /// If the recorder is not at the server's tick.
    pub fn record(&mut self, recorder: Recorder<Box<dyn Write + Send>>) -> Result<(), Error> {
        let (ours, its) = (self.agreed, recorder.tick());
        if ours != its {
            let refusal = format!("the match is at tick {ours}, and the recorder at tick {its}");
            return Err(Error::Invalid(refusal));
        }
        self.recorder = Some(recorder);
        Ok(())
    }

    /// Does what is due by `now`, with one tick at most. Says whether there was a tick, so that
    /// the host can look at each: call it until there is none.
    pub fn advance(&mut self, now: Duration) -> bool {
        self.now = self.now.max(now);
        if self.status == ServerStatus::Over {
            self.tend_door();
            return false;
        }
        self.judge();
        self.tend_phase();
        let has_ticked = self.tick_if_due();
        self.tend_door();
        self.tend_members();
        self.tend_asks();
        self.tend_keyframes();
        self.tend_cases();
        self.trim_log();
        has_ticked
    }

    /// The next thing that the host should know of.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop_front()
    }

    /// Gives a command as [`Player::HOST`], for the next tick.
    ///
    /// # Errors
    /// If it is another game's, or cannot be encoded; or as for [`Server::issue_input`].
    pub fn issue<C: Command>(&mut self, command: &C) -> Result<(), Error> {
        let sim = (&*self.engine as &dyn Any).downcast_ref::<Sim<C>>();
        let sim = sim.ok_or_else(|| Error::Invalid("that is another game's command".to_owned()))?;
        self.issue_input(sim.encode(Player::HOST, command)?)
    }

    /// As [`Server::issue`], for an input such as [`Input::renew_salt`].
    ///
    /// # Errors
    /// If it is a player's or too long, 65,536 are waiting, or the match has no more ticks.
    pub fn issue_input(&mut self, input: Input) -> Result<(), Error> {
        let refusal = match () {
            () if input.sender() != Player::HOST => "the host cannot speak for a seat",
            () if input.bytes().len() > MAX_COMMAND_BYTES => "the command is too long",
            () if self.host_commands.len() >= MAX_HOST_COMMANDS => "too many commands are waiting",
            () if self.status > ServerStatus::Playing => "the match has no more ticks",
            () => {
                self.host_commands.push_back(input);
                return Ok(());
            }
        };
        Err(Error::Invalid(refusal.to_owned()))
    }

    /// Sends a peer a side message, which is not recorded and not delayed.
    ///
    /// # Errors
    /// If it is longer than [`MAX_SIDE_MESSAGE_BYTES`].
    pub fn say(&mut self, link: Link, bytes: &[u8]) -> Result<(), Error> {
        if bytes.len() > MAX_SIDE_MESSAGE_BYTES {
            let refusal = format!("a side message is at most {MAX_SIDE_MESSAGE_BYTES} bytes");
            return Err(Error::Invalid(refusal));
        }
        self.send(link, &ToClient::Say(bytes.to_vec()));
        Ok(())
    }

    /// Turns a peer out. Whether it can come back is for [`ServerConfig::admit`] to say.
    pub fn kick(&mut self, link: Link, why: &str) {
        self.dismiss(link, Farewell::new(Reason::Kicked, why));
    }

    /// How far the match has come.
    pub fn status(&self) -> ServerStatus {
        self.status
    }

    /// The newest tick.
    pub fn tick(&self) -> Tick {
        self.log.head()
    }

    /// The newest tick whose hash is known, and that hash. Only a relay's is behind.
    pub fn agreed(&self) -> (Tick, StateHash) {
        (self.agreed, self.log.hash(self.agreed).expect("the log keeps the agreed tick"))
    }

    /// The match. A relay has none.
    pub fn view(&self) -> Option<&View> {
        (!self.is_relay()).then(|| self.engine.view())
    }

    /// The fault that ended the match, if one did.
    pub fn fault(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// The desyncs so far. Each counts once, however many ticks it lasts.
    pub fn desyncs(&self) -> u32 {
        self.desyncs
    }

    /// The repairs so far. A join is none.
    pub fn resyncs(&self) -> u32 {
        self.resyncs
    }

    /// How each admitted peer is doing.
    pub fn peers(&self) -> impl Iterator<Item = PeerStats> {
        self.members.iter().map(|(&link, member)| PeerStats {
            link,
            role: member.role,
            build: member.build.clone(),
            is_running: member.is_running(),
            round_trip: member.round_trip.unwrap_or_default(),
            lag_ticks: self.horizon(member.role).since(member.reported()),
            live_bytes_sent: member.live_bytes_sent,
            bulk_bytes_sent: member.bulk_bytes_sent,
            bytes_received: member.bytes_received,
            held_bytes: member.outbox.live_bytes()
                + member.upload.bytes()
                + member.role.seat().map_or(0, |seat| self.seats[usize::from(seat)].queued_bytes()),
            resyncs: member.resyncs,
        })
    }

    fn is_relay(&self) -> bool {
        self.config.mode == Mode::Relay
    }

    fn send(&mut self, link: Link, message: &ToClient) {
        let Some(member) = self.members.get_mut(&link) else { return };
        member.outbox.push(message);
        let most = self.config.limits.unread_bytes;
        if member.outbox.live_bytes() > most {
            self.dismiss(link, Farewell::limit(format!("it left {most} bytes unread")));
        }
    }

    fn links(&self) -> Vec<Link> {
        self.members.keys().copied().collect()
    }

    fn tell(&mut self, event: ServerEvent) {
        if self.events.len() >= MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    fn write(&mut self, entry: impl FnOnce(&mut Tape, &View) -> Result<(), Error>) {
        let written = self.recorder.as_mut().map(|recorder| entry(recorder, self.engine.view()));
        if let Some(Err(error)) = written {
            self.stop_recording(error);
        }
    }

    fn stop_recording(&mut self, error: Error) {
        tracing::error!("{error}; the match goes on without its replay");
        self.recorder = None;
        self.tell(ServerEvent::RecordingFailed(error));
    }

    fn mark(&mut self, tick: Tick, kind: &str, text: String) {
        self.write(|recorder, _| recorder.mark(Mark::new(tick, kind, text)));
    }
}
