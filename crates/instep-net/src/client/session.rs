//! The centre of a client, which wires its parts together. It does not know the game's type.

use std::time::Duration;

use instep_core::engine::{decode, encode};
use instep_core::{AnySim, Error, Input, StateHash, Tick};
use instep_replay::Evidence;
use instep_replay::wire::unpack_snapshot;

use super::commands::Commands;
use super::declarations::Declarations;
use super::downloads::{Awaited, Downloads};
use super::drills::{Choose, Drills};
use super::evidence::OwnSide;
use super::frames::FrameQueue;
use super::handshake::Handshake;
use super::snapshot_requests::SnapshotRequests;
use super::verified::Verified;
use super::{ClientConfig, ClientEvent, ClientStats, ClientStatus};
use crate::farewell::tidy;
use crate::limits::EventQueue;
use crate::outbox::Outbox;
use crate::protocol::{Frame, ToClient, ToServer};
use crate::tick_log::Keyframe;
use crate::{Farewell, Lane, MAX_SERVER_MESSAGE_BYTES, MAX_SIDE_MESSAGE_BYTES, Reason, Role};

/// Silence is looked for this often.
const IDLE_WAIT: Duration = Duration::from_millis(50);
/// What a server can make a client hold, in ticks not yet run and replies not yet taken.
const MAX_HELD_BYTES: usize = 256 << 20;
/// The same in requests for snapshots.
const MAX_REQUESTS: usize = 64;

/// The parts that last as long as one link.
#[derive(Default)]
struct Connection {
    heard_at: Duration,
    is_welcomed: bool,
    epoch: u32,
    /// Whether the state is the one that the frames follow from.
    is_running: bool,
    frames: FrameQueue,
    downloads: Downloads,
    requests: SnapshotRequests,
    declarations: Declarations,
    upcoming_salt: Option<(Tick, u64)>,
}

impl Connection {
    /// Runs no more ticks on the present state.
    fn halt(&mut self) {
        self.is_running = false;
        self.frames.halt();
        self.downloads.expect(None);
    }
}

pub(crate) struct Session {
    config: ClientConfig,
    handshake: Handshake,
    connection: Option<Connection>,
    outbox: Outbox,
    farewell: Option<Farewell>,
    /// None until it has joined.
    verified: Option<Verified>,
    /// A relay's word of a desync, until the next step: the tick, and its right hash.
    desync: Option<(Tick, StateHash)>,
    own_side: Option<OwnSide>,
    commands: Commands,
    drills: Drills,
    events: EventQueue<ClientEvent>,
    period: Duration,
    is_paused: bool,
    round_trip: Duration,
    late_ticks: u32,
    resyncs: u32,
    /// The tick at which the host said that the match was over.
    over_at: Option<Tick>,
}

// What the host and the transport call. `Client` documents it.
impl Session {
    pub(super) fn new(handshake: Handshake, config: ClientConfig) -> Session {
        Session {
            config,
            handshake,
            connection: None,
            outbox: Outbox::default(),
            farewell: None,
            verified: None,
            desync: None,
            own_side: None,
            commands: Commands::default(),
            drills: Drills::default(),
            events: EventQueue::new(),
            period: Duration::ZERO,
            is_paused: false,
            round_trip: Duration::ZERO,
            late_ticks: 0,
            resyncs: 0,
            over_at: None,
        }
    }

    pub(crate) fn connect(&mut self, now: Duration) {
        if self.farewell.is_none() {
            self.hang_up();
            self.connection = Some(Connection { heard_at: now, ..Connection::default() });
            self.outbox
                .push(&self.handshake.hello(self.verified.as_ref().and_then(Verified::standing)));
        }
    }

    pub(crate) fn disconnect(&mut self) {
        self.lose(Farewell::new(Reason::Lost, "the connection was lost"));
    }

    pub(crate) fn is_open(&self) -> bool {
        self.connection.is_some() || self.outbox.live_bytes() > 0
    }

    /// Ends the client's part, and tells the server why.
    pub(crate) fn give_up(&mut self, why: Farewell) {
        if self.connection.take().is_some() {
            self.commands.send(&mut self.outbox);
            self.outbox.push(&ToServer::Goodbye(why.clone()));
        }
        self.commands.disconnect();
        self.farewell.get_or_insert(why);
    }

    /// All heavy work waits for the next step.
    pub(crate) fn receive(&mut self, now: Duration, bytes: &[u8]) {
        let message = read(bytes);
        if let Ok(ToClient::Farewell(Farewell { reason, text })) = message {
            return self.take_farewell(Farewell::new(reason, text));
        }
        let Some(mut link) = self.connection.take() else { return };
        link.heard_at = now;
        let routed = message.and_then(|message| self.route(&mut link, now, message));
        let is_swamped = link.frames.bytes() + self.outbox.live_bytes() > MAX_HELD_BYTES
            || link.requests.len() + self.outbox.parcels() > MAX_REQUESTS;
        self.connection = Some(link);
        match routed {
            Err(why) => self.give_up(why),
            Ok(()) if is_swamped => {
                self.lose(Farewell::limit("the client cannot keep up with the server"));
            }
            Ok(()) => {}
        }
    }

    pub(crate) fn poll_transmit(&mut self, lane: Lane) -> Option<Vec<u8>> {
        if lane == Lane::Bulk {
            self.connection.as_ref()?;
            return Some(encode(&ToServer::Piece(self.outbox.pop_piece()?)));
        }
        self.commands.send(&mut self.outbox);
        if let Some(link) = self.connection.as_mut().filter(|link| link.is_running) {
            link.declarations.send_over(link.epoch, self.over_at, &mut self.outbox);
        }
        self.outbox.pop()
    }

    pub(super) fn advance(&mut self, now: Duration) -> u32 {
        (0..self.config.ticks_per_frame).take_while(|_| self.step(now)).count() as u32
    }

    pub(super) fn step(&mut self, now: Duration) -> bool {
        if let Some((tick, right)) = self.desync.take() {
            self.capture_desync(tick, right);
        }
        let Some(mut link) = self.connection.take() else { return false };
        let is_silent = now.saturating_sub(link.heard_at) > self.config.silence;
        let worked = self.work(&mut link, now);
        self.connection = Some(link);
        match worked {
            Err(error) => self.give_up(refusal(error)),
            Ok(false) if is_silent => {
                self.lose(Farewell::new(Reason::Silent, "the server has fallen silent"));
            }
            Ok(has_ticked) => return has_ticked,
        }
        false
    }

    pub(super) fn time_to_wait(&self, now: Duration) -> Duration {
        let link = self.connection.as_ref().filter(|link| link.is_running);
        let next = link.and_then(|link| link.frames.next_time());
        next.map_or(IDLE_WAIT, |time| time.saturating_sub(now).min(IDLE_WAIT))
    }

    pub(super) fn fraction(&self, now: Duration) -> f32 {
        self.connection.as_ref().map_or(1.0, |link| link.frames.fraction(now, self.period))
    }

    pub(super) fn poll_event(&mut self) -> Option<ClientEvent> {
        self.events.pop()
    }

    pub(super) fn submit(&mut self, input: Input) -> Result<(), Error> {
        self.commands.push(input)
    }

    pub(super) fn say(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if bytes.len() > MAX_SIDE_MESSAGE_BYTES || self.connection.is_none() {
            return Err(Error::Invalid(format!(
                "a side message needs a connection, and is at most {MAX_SIDE_MESSAGE_BYTES} bytes"
            )));
        }
        self.outbox.push(&ToServer::Say(bytes.to_vec()));
        Ok(())
    }

    pub(super) fn set_over(&mut self, is_over: bool) {
        let tick = self.verified.as_ref().map(|verified| verified.log().head());
        self.over_at = self.over_at.or(Some(tick.unwrap_or_default())).filter(|_| is_over);
    }

    pub(crate) fn drill(&mut self, tick: Tick, choose: Choose) {
        self.drills.plan(tick, choose);
    }

    pub(super) fn peer(&self) -> Option<&AnySim> {
        self.verified.as_ref().map(Verified::peer)
    }

    pub(super) fn peer_mut(&mut self) -> Option<&mut AnySim> {
        self.verified.as_mut().map(Verified::peer_mut)
    }

    pub(super) fn role(&self) -> Option<Role> {
        self.handshake.welcome().map(|welcome| welcome.role)
    }

    pub(super) fn is_paused(&self) -> bool {
        self.is_paused
    }

    pub(super) fn farewell(&self) -> Option<&Farewell> {
        self.farewell.as_ref()
    }

    pub(super) fn upcoming_salt(&self) -> Option<(Tick, Input)> {
        let (tick, salt) = self.connection.as_ref()?.upcoming_salt?;
        (tick > self.peer()?.tick()).then(|| (tick, Input::renew_salt(salt)))
    }

    pub(crate) fn status(&self) -> ClientStatus {
        match &self.connection {
            _ if self.farewell.is_some() => ClientStatus::Ended,
            None => ClientStatus::Offline,
            Some(link) if !link.is_running => ClientStatus::Loading,
            Some(link) if !link.frames.is_caught_up() => ClientStatus::CatchingUp,
            Some(_) => ClientStatus::Playing,
        }
    }

    pub(super) fn stats(&self) -> ClientStats {
        let link = self.connection.as_ref();
        ClientStats {
            round_trip: self.round_trip,
            buffer: link.map(|link| link.frames.buffer()).unwrap_or_default(),
            ticks_in_hand: link.map_or(0, |link| link.frames.len()),
            late_ticks: self.late_ticks,
            unconfirmed_commands: self.commands.len(),
            loaded: link.map_or(0.0, |link| link.downloads.progress()),
            history_bytes: self.verified.as_ref().map_or(0, Verified::history_bytes),
            resyncs: self.resyncs,
        }
    }

    pub(super) fn evidence(&self) -> Option<Result<Evidence, Error>> {
        let (welcome, factory) = self.handshake.welcome().zip(self.handshake.factory())?;
        Some(self.own_side.as_ref()?.to_evidence(welcome, self.handshake.build(), factory))
    }
}

// The wiring.
impl Session {
    fn hang_up(&mut self) {
        (self.connection, self.outbox) = (None, Outbox::default());
        self.commands.disconnect();
    }

    /// Ends the link, and not the client's part.
    fn lose(&mut self, why: Farewell) {
        if self.connection.is_some() {
            self.events.push(ClientEvent::Disconnected(why));
        }
        self.hang_up();
    }

    fn take_farewell(&mut self, farewell: Farewell) {
        if matches!(farewell.reason, Reason::Busy | Reason::Silent | Reason::Lost) {
            self.lose(farewell);
        } else if self.connection.is_some() {
            if farewell.reason == Reason::Finished {
                self.commands.finish();
            }
            self.hang_up();
            self.farewell = Some(farewell);
        }
    }

    fn route(
        &mut self,
        link: &mut Connection,
        now: Duration,
        message: ToClient,
    ) -> Result<(), Farewell> {
        match message {
            // Only pieces, on the other lane, can overtake the welcome.
            ToClient::Piece(piece) => link.downloads.take_piece(piece)?,
            ToClient::Welcome(welcome) if !link.is_welcomed => {
                let welcome = self.handshake.take_welcome(welcome)?;
                link.is_welcomed = true;
                self.commands.connect(welcome.next_command, welcome.window);
                self.over_at.take_if(|_| welcome.has_lost_ticks);
            }
            _ if !link.is_welcomed => return Err(Farewell::out_of_turn("message")),
            ToClient::Welcome(_) | ToClient::Farewell(_) => {
                return Err(Farewell::out_of_turn("welcome"));
            }
            ToClient::Restore { epoch, tick, head, inputs } => {
                (link.epoch, link.is_running) = (epoch, false);
                link.frames.follow(tick, head);
                link.downloads.expect(Some(Awaited { epoch, tick, inputs }));
                link.declarations.start_epoch();
            }
            ToClient::Continue { epoch, from, head } => self.go_on(link, epoch, from, head)?,
            ToClient::Frame(frame) => {
                let lateness = link.frames.push(now, frame, self.config.max_buffer)?;
                self.late_ticks += u32::from(lateness > self.period / 2);
            }
            ToClient::Recorded { scheduled, durable } => self.commands.confirm(scheduled, durable),
            ToClient::Agreed { tick } => self.verified.iter_mut().for_each(|it| it.settle(tick)),
            ToClient::Diverged { tick, hash, ask } => {
                link.halt();
                link.requests.set_for_evidence(ask);
                if self.verified.as_mut().is_some_and(Verified::diverge) {
                    (self.desync, self.own_side) = (Some((tick, hash)), None);
                }
            }
            ToClient::Ask { ask, tick, is_for_digest } => {
                link.requests.push(ask, tick, is_for_digest)
            }
            ToClient::Kept { tick } => {
                self.own_side.take_if(|own| own.first_tick() == tick);
                self.events.push(ClientEvent::EvidenceKept { tick });
            }
            ToClient::Pace { period_micros, is_paused } => {
                (self.period, self.is_paused) = (Duration::from_micros(period_micros), is_paused);
            }
            ToClient::Ping { sent_micros, round_trip_micros } => {
                self.round_trip = Duration::from_micros(round_trip_micros);
                link.declarations.count_ping();
                self.outbox.push(&ToServer::Pong { sent_micros });
            }
            ToClient::Say(bytes) => self.events.push(ClientEvent::Message { bytes }),
            ToClient::Voided { tick, fault } => {
                self.events.push(ClientEvent::CommandVoided { tick, fault: tidy(&fault) });
            }
            ToClient::Salt { tick, salt } => link.upcoming_salt = Some((tick, salt)),
        }
        Ok(())
    }

    /// Keeps the state on a new link, and reports again the ticks after `from`.
    fn go_on(
        &mut self,
        link: &mut Connection,
        epoch: u32,
        from: Tick,
        head: Tick,
    ) -> Result<(), Farewell> {
        let fits = |it: &&Verified| it.is_sound() && from >= it.log().oldest();
        let verified = self.verified.as_ref().filter(fits).filter(|_| link.frames.is_halted());
        let log = verified.ok_or_else(|| Farewell::out_of_turn("`Continue`"))?.log();
        let ticks = (from.get()..log.head().get()).map(|before| Tick::new(before + 1));
        for (tick, hash) in ticks.filter_map(|tick| Some((tick, log.hash(tick)?))) {
            self.outbox.push(&ToServer::Report { epoch, tick, hash });
        }
        (link.epoch, link.is_running) = (epoch, true);
        link.frames.follow(log.head(), head);
        self.report_outcome(link);
        Ok(())
    }

    /// Loads what has come, or runs one tick. Says whether it ran one.
    fn work(&mut self, link: &mut Connection, now: Duration) -> Result<bool, Error> {
        let own_side = self.own_side.as_ref().and_then(OwnSide::state);
        link.requests.answer_for_evidence(own_side, &mut self.outbox);
        if let Some(packed) = link.is_welcomed.then(|| link.downloads.take_setup()).flatten() {
            self.handshake.take_setup(&packed)?;
        }
        self.answer_requests(link);
        if let Some((awaited, packed)) = link.downloads.take_snapshot() {
            self.restore(awaited, packed)?;
            link.is_running = true;
            self.outbox.push(&ToServer::Ready { epoch: link.epoch });
            self.report_outcome(link);
            // The host gets to see the new state before any tick is run on it.
            return Ok(false);
        }
        let tick = self.verified.as_ref().map(|it| it.log().head()).filter(|_| link.is_running);
        let Some(frame) = tick.and_then(|tick| link.frames.pop(now, tick)) else {
            return Ok(false);
        };
        self.run(link, frame);
        self.answer_requests(link);
        Ok(true)
    }

    fn restore(&mut self, awaited: Awaited, packed: Vec<u8>) -> Result<(), Error> {
        let snapshot = unpack_snapshot(&packed)?;
        let (tick, hash) = (snapshot.tick(), snapshot.hash());
        let known = self.handshake.factory().zip(self.role()).filter(|_| tick == awaited.tick);
        let (factory, role) =
            known.ok_or_else(|| Error::corrupt("the snapshot", "it is out of turn"))?;
        self.verified.iter_mut().try_for_each(|old| old.peer_mut().resync(&snapshot))?;
        let peer = match self.verified.take() {
            Some(old) => {
                self.over_at.take_if(|over_at| *over_at > old.settled().min(tick));
                if old.has_diverged() {
                    self.resyncs += 1;
                    self.events.push(ClientEvent::Repaired { tick });
                }
                old.into_peer()
            }
            None => {
                let peer = factory.restore(snapshot)?.into_peer();
                self.events.push(ClientEvent::Joined { role, tick });
                peer
            }
        };
        let keyframe = Keyframe { tick, hash, packed: packed.into() };
        self.verified = Some(Verified::new(peer, keyframe, awaited.inputs));
        Ok(())
    }

    fn run(&mut self, link: &mut Connection, frame: Frame) {
        let Some(verified) = &mut self.verified else { return };
        let (epoch, tick, right) = (link.epoch, frame.tick, frame.hash);
        let ran = verified.run(frame, &mut self.drills, self.config.history_bytes);
        let report = match verified.fault() {
            Some(text) => ToServer::Fault { epoch, tick, text: text.to_owned() },
            None => ToServer::Report { epoch, tick, hash: ran.hash },
        };
        let is_sound = verified.is_sound();
        if let Some(damage) = ran.drilled {
            self.events.push(ClientEvent::Drilled { tick, damage });
        }
        // A relay must know of the outcome before the last report lets it close the match.
        self.report_outcome(link);
        self.outbox.push(&report);
        if !is_sound {
            link.halt();
            right.into_iter().for_each(|right| self.capture_desync(tick, right));
        }
    }

    fn report_outcome(&mut self, link: &mut Connection) {
        let is_relay = self.handshake.welcome().is_some_and(|welcome| welcome.is_relay);
        if let Some(verified) = self.verified.as_ref().filter(|_| is_relay) {
            link.declarations.send_outcome(link.epoch, verified.peer(), &mut self.outbox);
        }
    }

    fn answer_requests(&mut self, link: &mut Connection) {
        if let Some(verified) = &self.verified {
            link.requests.answer(verified, link.is_running, &mut self.outbox);
        }
    }

    fn capture_desync(&mut self, tick: Tick, right: StateHash) {
        self.own_side = self.verified.as_ref().and_then(|it| OwnSide::capture(it, tick, right));
        if self.own_side.is_some() {
            self.events.push(ClientEvent::Desync { tick });
        }
    }
}

fn read(bytes: &[u8]) -> Result<ToClient, Farewell> {
    if bytes.len() > MAX_SERVER_MESSAGE_BYTES {
        return Err(Farewell::limit("the server sent too long a message"));
    }
    decode(bytes).map_err(|cause| {
        Farewell::protocol(format!("a message from the server cannot be read: {cause}"))
    })
}

fn refusal(error: Error) -> Farewell {
    match error {
        Error::Incompatible(_) | Error::Asset(_) | Error::Build(_) => {
            Farewell::new(Reason::Incompatible, error)
        }
        _ => Farewell::protocol(format!("what the server sent does not load: {error}")),
    }
}
