//! The centre of a client, which wires its parts together. It does not know the game's type.

use std::time::Duration;

use instep_core::engine::encode;
use instep_core::{AnySim, Error, Input, Tick};

use super::budget::Stopwatch;
use super::connection::{Connection, Pace, read};
use super::downloads::Awaited;
use super::drills::Drills;
use super::evidence::Desync;
use super::handshake::{Handshake, refusal};
use super::own_commands::OwnCommands;
use super::predicted::Predicted;
use super::snapshot_requests::Wanted;
use super::verified::Verified;
use super::{ClientConfig, ClientEvent, ClientStatus, CommandHandle};
use crate::farewell::tidy;
use crate::limits::EventQueue;
use crate::outbox::Outbox;
use crate::protocol::{Frame, ToClient, ToServer};
use crate::tick_log::Keyframe;
use crate::{Farewell, Lane, MAX_SIDE_MESSAGE_BYTES, Reason, Role};

pub(crate) struct Session {
    pub(super) config: ClientConfig,
    /// The time that the host last gave.
    pub(super) now: Duration,
    pub(super) handshake: Handshake,
    pub(super) connection: Option<Connection>,
    outbox: Outbox,
    pub(super) farewell: Option<Farewell>,
    /// None until it has joined.
    pub(super) verified: Option<Verified>,
    /// None until then too, and unless the host asks for prediction.
    pub(super) predicted: Option<Predicted>,
    pub(crate) stopwatch: Stopwatch,
    pub(super) desync: Desync,
    pub(crate) commands: OwnCommands,
    pub(crate) drills: Drills,
    pub(super) events: EventQueue<ClientEvent>,
    pub(super) pace: Pace,
    pub(super) round_trip: Duration,
    pub(super) late_ticks: u32,
    pub(super) resyncs: u32,
    pub(super) verified_ticks: u64,
    /// Whether this step is to predict no new tick.
    pub(super) is_correcting: bool,
    /// The tick at which the host said that the match was over.
    over_at: Option<Tick>,
}

// What the host and the transport call. `Client` documents it.
impl Session {
    pub(super) fn new(handshake: Handshake, config: ClientConfig) -> Session {
        Session {
            stopwatch: Stopwatch::of(&config),
            config,
            now: Duration::ZERO,
            handshake,
            connection: None,
            outbox: Outbox::default(),
            farewell: None,
            verified: None,
            predicted: None,
            desync: Desync::default(),
            commands: OwnCommands::default(),
            drills: Drills::default(),
            events: EventQueue::new(),
            pace: Pace::default(),
            round_trip: Duration::ZERO,
            late_ticks: 0,
            resyncs: 0,
            verified_ticks: 0,
            is_correcting: false,
            over_at: None,
        }
    }

    pub(crate) fn connect(&mut self, now: Duration) {
        if self.farewell.is_none() {
            self.hang_up();
            self.connection = Some(Connection::new(now));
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
        self.end(why.clone());
        if let Some(link) = self.connection.take() {
            self.commands.send(&link, self.predicted.is_some(), &mut self.outbox);
            self.outbox.push(&ToServer::Goodbye(why));
        }
        self.commands.outgoing.disconnect();
    }

    /// All heavy work waits for the next step.
    pub(crate) fn receive(&mut self, now: Duration, bytes: &[u8]) {
        let message = read(bytes);
        if let Ok(ToClient::Farewell(Farewell { reason, text })) = message {
            return self.take_farewell(Farewell::new(reason, text));
        }
        let Some(mut link) = self.connection.take() else { return };
        (link.heard_at, self.now) = (now, now);
        let routed = message.and_then(|message| self.route(&mut link, now, message));
        let is_swamped = link.is_swamped(&self.outbox);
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
        if let Some(link) = &self.connection {
            self.commands.send(link, self.predicted.is_some(), &mut self.outbox);
        }
        if let Some(link) = self.connection.as_mut().filter(|link| link.is_running) {
            link.declarations.send_over(link.epoch, self.over_at, &mut self.outbox);
        }
        self.outbox.pop()
    }

    pub(crate) fn poll_datagram(&mut self, now: Duration) -> Option<Vec<u8>> {
        let link = self.connection.as_mut()?;
        link.poll_datagram(now, self.pace, &self.commands.outgoing).as_ref().map(encode)
    }

    pub(super) fn advance(&mut self, now: Duration) -> u32 {
        (0..self.config.ticks_per_frame).take_while(|_| self.step(now)).count() as u32
    }

    pub(super) fn step(&mut self, now: Duration) -> bool {
        self.now = now;
        self.verified.iter().for_each(|it| self.desync.capture(it, &mut self.events));
        let Some(mut link) = self.connection.take() else { return false };
        let is_silent = now.saturating_sub(link.heard_at) > self.config.silence;
        let worked = self.work(&mut link, now);
        self.connection = Some(link);
        self.tend_commands();
        match worked {
            Err(error) => self.give_up(refusal(error)),
            Ok(false) if is_silent => {
                self.lose(Farewell::new(Reason::Silent, "the server has fallen silent"));
            }
            Ok(has_ticked) => return has_ticked,
        }
        false
    }

    pub(super) fn submit(
        &mut self,
        input: Input,
        is_tracked: bool,
    ) -> Result<CommandHandle, Error> {
        let predicted = self.predicted.as_mut().zip(self.verified.as_ref().map(Verified::peer));
        let handle = self.commands.submit(self.now, (input, is_tracked), predicted)?;
        self.tend_commands();
        Ok(handle)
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
        self.over_at = self.over_at.or(Some(self.head())).filter(|_| is_over);
    }

    pub(super) fn peer(&self) -> Option<&AnySim> {
        self.verified.as_ref().map(Verified::peer)
    }

    pub(super) fn role(&self) -> Option<Role> {
        self.handshake.welcome().map(|welcome| welcome.role)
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
}

// The wiring.
impl Session {
    /// The verified state's tick.
    pub(super) fn head(&self) -> Tick {
        self.verified.as_ref().map(|verified| verified.log().head()).unwrap_or_default()
    }

    fn hang_up(&mut self) {
        (self.connection, self.outbox) = (None, Outbox::default());
        self.commands.outgoing.disconnect();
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
        } else if let Some(link) = &mut self.connection {
            // A server syncs its replay before it ends a match.
            if matches!(farewell.reason, Reason::Finished | Reason::Stopped | Reason::Fault) {
                link.durable = Tick::new(u32::MAX);
            }
            self.end(farewell);
            self.hang_up();
        }
    }

    /// Ends the client's part. Nothing stays predicted, and every command gets its fate.
    fn end(&mut self, why: Farewell) {
        if let (None, Some(verified)) = (&self.farewell, &mut self.verified) {
            let is_finished = why.reason == Reason::Finished;
            if is_finished {
                verified.settle(verified.log().head());
            }
            if let Some(predicted) = &mut self.predicted {
                predicted.end(verified, self.connection.as_ref());
                self.commands.release(self.now, predicted, None);
            }
            self.commands.end(is_finished, verified.settled(), &mut self.events);
        }
        self.farewell.get_or_insert(why);
    }

    fn tend_commands(&mut self) {
        if let Some((predicted, verified)) = self.predicted.as_mut().zip(self.verified.as_ref()) {
            predicted.certify(verified, self.connection.as_ref());
            self.commands.release(self.now, predicted, self.connection.as_ref());
        }
        let settled = self.verified.as_ref().map(Verified::settled).unwrap_or_default();
        self.commands.ledger.settle(&self.commands.outgoing, settled, &mut self.events);
    }

    fn route(
        &mut self,
        link: &mut Connection,
        now: Duration,
        message: ToClient,
    ) -> Result<(), Farewell> {
        let (buffering, outgoing) =
            ((self.pace, self.config.max_buffer), &mut self.commands.outgoing);
        match message {
            // Only pieces, on the other lane, can overtake the welcome.
            ToClient::Piece(piece) => link.downloads.take_piece(piece, &mut self.outbox)?,
            ToClient::Welcome(welcome) if !link.is_welcomed => {
                let welcome = self.handshake.take_welcome(welcome)?;
                link.is_welcomed = true;
                self.commands.connect(welcome, &mut self.events);
                self.over_at.take_if(|_| welcome.has_lost_ticks);
            }
            _ if !link.is_welcomed => return Err(Farewell::out_of_turn("message")),
            ToClient::Welcome(_) | ToClient::Farewell(_) => {
                return Err(Farewell::out_of_turn("welcome"));
            }
            ToClient::Restore { epoch, tick, head, inputs, commands } => {
                link.expect_snapshot(Awaited { epoch, tick, inputs, commands }, head);
            }
            ToClient::Continue { epoch, from, head } => {
                link.go_on(self.verified.as_ref(), (epoch, from, head), &mut self.outbox)?;
                self.report_outcome(link);
            }
            ToClient::Frame(frame) => {
                link.frames.check_order(frame.tick)?;
                self.late_ticks += u32::from(link.take_frame(now, frame, buffering));
            }
            ToClient::Datagram(datagram) => {
                self.late_ticks += link.take_datagram(now, datagram, buffering, outgoing);
            }
            ToClient::Preview(preview) => link.previews.push(preview),
            ToClient::Trip { micros } => link.lead.observe_trip(micros),
            ToClient::Recorded { scheduled, durable } => outgoing.confirm(scheduled, durable),
            ToClient::Agreed { tick } => self.verified.iter_mut().for_each(|it| it.settle(tick)),
            ToClient::Durable { tick } => link.durable = tick,
            ToClient::Diverged { tick, hash, ask } => {
                link.halt();
                link.repair.owe_difference(ask);
                if self.verified.as_mut().is_some_and(Verified::diverge) {
                    self.desync.note(tick, hash);
                    link.repair.owe_sums(tick);
                }
            }
            ToClient::AskEvidence { ask, tick } => link.repair.owe_whole_side(ask, tick),
            ToClient::Ask { ask, tick, is_for_digest } => {
                let wanted = if is_for_digest { Wanted::Digest } else { Wanted::Snapshot };
                link.requests.push(ask, tick, wanted);
                self.verified.iter_mut().for_each(|verified| verified.hold(tick));
            }
            ToClient::AskDifference { ask, tick, sums } => {
                link.requests.push(ask, tick, Wanted::Difference(sums));
            }
            ToClient::Kept { tick } => {
                self.desync.forget(tick);
                self.events.push(ClientEvent::EvidenceKept { tick });
            }
            ToClient::Pace { period_micros, is_paused } => {
                self.pace = Pace { period: Duration::from_micros(period_micros), is_paused };
                link.lead.set_pace(self.pace.period, is_paused);
            }
            ToClient::Ping { sent_micros, round_trip_micros } => {
                self.round_trip = Duration::from_micros(round_trip_micros);
                link.declarations.count_ping();
                let [rollbacks, resimulated_ticks] =
                    self.predicted.as_mut().map(Predicted::take_unreported).unwrap_or_default();
                self.outbox.push(&ToServer::Pong { sent_micros, rollbacks, resimulated_ticks });
            }
            ToClient::Say(bytes) => self.events.push(ClientEvent::Message { bytes }),
            ToClient::Voided { tick, fault } => {
                self.events.push(ClientEvent::CommandVoided { tick, fault: tidy(&fault) });
            }
            ToClient::Salt { tick, salt } => link.upcoming_salt = Some((tick, salt)),
        }
        Ok(())
    }

    /// Loads what has come, or runs one tick. Says whether it ran one.
    fn work(&mut self, link: &mut Connection, now: Duration) -> Result<bool, Error> {
        link.repair.send(self.desync.own_side(), &mut self.outbox);
        let setup = link.is_welcomed.then(|| link.downloads.take_setup()).flatten();
        setup.iter().try_for_each(|packed| self.handshake.take_setup(packed))?;
        self.answer_requests(link);
        if let Some((awaited, packed)) = link.downloads.take_snapshot() {
            let (parcel, own) = ((awaited.tick, packed), self.desync.own_side());
            let Some(keyframe) = link.repair.open(parcel, own, &mut self.outbox)? else {
                link.refuse_difference(&mut self.outbox);
                return Ok(false);
            };
            self.restore(link, awaited, keyframe)?;
            link.start_running(&mut self.outbox);
            self.report_outcome(link);
            // The host sees the new state before any tick runs on it, unless it has seen later ticks.
            let is_behind = self.predicted.as_ref().is_some_and(|it| it.shown() > self.head());
            return Ok(is_behind && self.play(link, now));
        }
        // The time that loading took would pass for the network's.
        if self.config.prediction.is_some() && link.is_welcomed && setup.is_none() {
            link.probe(now, &mut self.outbox);
        }
        Ok(link.is_running && self.play(link, now))
    }

    /// Verifies the ticks that have been shown, and shows the next if it is due. Says whether it did.
    fn play(&mut self, link: &mut Connection, now: Duration) -> bool {
        let due = self.predicted.as_mut().and_then(|it| it.steer(link, now, self.pace.period));
        let shown = self.predicted.as_ref().map_or(self.head(), Predicted::shown);
        let wanted = shown.max(due.unwrap_or_default());
        let is_waiting = self.predicted.as_ref().is_some_and(|it| it.is_waiting(self.head(), due));
        while !is_waiting
            && self.head() <= shown
            && let Some(frame) = link.frames.pop(now, self.head(), wanted)
        {
            self.run(link, frame);
            self.answer_requests(link);
        }
        let has_ticked = self.head() > shown;
        let verified = self.verified.as_ref().filter(|_| link.is_running).map(Verified::peer);
        let Some((predicted, verified)) = self.predicted.as_mut().zip(verified) else {
            return has_ticked;
        };
        let (time, due) = ((now, self.stopwatch), due.filter(|_| !has_ticked));
        let due = due.filter(|&due| !(self.is_correcting && predicted.hold(due)));
        predicted.advance((verified, link), &mut self.commands.ledger, time, due) || has_ticked
    }

    fn restore(&mut self, link: &Connection, awaited: Awaited, to: Keyframe) -> Result<(), Error> {
        let (tick, snapshot) = (to.tick, to.state()?);
        let known = self.handshake.factory().zip(self.role()).filter(|_| tick == awaited.tick);
        let (factory, role) =
            known.ok_or_else(|| Error::corrupt("the snapshot", "it is out of turn"))?;
        self.verified.iter_mut().try_for_each(|old| old.peer_mut().resync(&snapshot))?;
        let settled = self.verified.as_ref().map(Verified::settled).unwrap_or_default();
        let OwnCommands { ledger, outgoing, .. } = &mut self.commands;
        ledger.note_restored(self.now, awaited.commands, settled, outgoing);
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
                let peer = factory.restore(snapshot.into_owned())?.into_peer();
                self.events.push(ClientEvent::Joined { role, tick });
                peer
            }
        };
        match (&mut self.predicted, self.config.prediction.as_ref().zip(self.handshake.welcome())) {
            (Some(predicted), _) => {
                predicted.resync(&peer, settled, link);
                self.commands.amend(predicted, &peer);
            }
            (none, asked) => {
                *none = asked.map(|(how, welcome)| Predicted::new(how, &peer, welcome))
            }
        }
        self.verified = Some(Verified::new(peer, to.clone(), awaited.inputs));
        Ok(())
    }

    fn run(&mut self, link: &mut Connection, frame: Frame) {
        let (seat, Some(verified)) = (self.role().and_then(Role::seat), &mut self.verified) else {
            return;
        };
        let (epoch, tick, right) = (link.epoch, frame.tick, frame.hash);
        let start = (self.stopwatch.read)();
        let ran = verified.run(frame, &mut self.drills, self.config.history_bytes);
        self.verified_ticks += 1;
        let report = match verified.fault() {
            Some(text) => ToServer::Fault { epoch, tick, text: text.to_owned() },
            None => ToServer::Report { epoch, tick, hash: ran.hash },
        };
        let (is_sound, peer, inputs) =
            (verified.is_sound(), verified.peer(), verified.last_inputs());
        if let Some(predicted) = self.predicted.as_mut().filter(|_| is_sound) {
            predicted.confirm(verified, link, self.stopwatch.since(start, 1));
        }
        if let Some(seat) = seat.filter(|_| is_sound) {
            self.commands.ledger.note_verified(
                self.now,
                (peer, inputs),
                seat,
                &self.commands.outgoing,
            );
        }
        link.previews.pass(tick);
        if let Some(damage) = ran.drilled {
            self.events.push(ClientEvent::Drilled { tick, damage });
        }
        // A relay must know of the outcome before the last report lets it close the match.
        self.report_outcome(link);
        self.outbox.push(&report);
        if !is_sound {
            link.halt();
        }
        // The sums go with the wrong hash, which saves the repair a round trip.
        if let Some((right, verified)) = right.filter(|_| !is_sound).zip(self.verified.as_ref()) {
            self.desync.note(tick, right);
            self.desync.capture(verified, &mut self.events);
            link.repair.owe_sums(tick);
            link.repair.send(self.desync.own_side(), &mut self.outbox);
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
}
