//! What a client does with the server's messages. All heavy work waits for the next step.

use std::time::Duration;

use instep_core::Tick;
use instep_core::engine::decode;
use instep_replay::MAX_KEYFRAME_BYTES;

use super::ClientEvent;
use super::session::{Connection, Session};
use crate::log::{Log, tick_weight};
use crate::protocol::{Frame, Parcel, Piece, ToClient, ToServer, Welcome, tidy_build};
use crate::{Farewell, MAX_SERVER_MESSAGE_BYTES, Reason};

/// What a server can make a client hold, in ticks not yet run and replies not yet taken.
const MAX_HELD_BYTES: usize = 256 << 20;
/// The same in asks for snapshots.
const MAX_ASKS: usize = 64;

fn out_of_turn(what: &str) -> Farewell {
    Farewell::protocol(format!("the server sent a {what} out of turn"))
}

fn read(bytes: &[u8]) -> Result<ToClient, Farewell> {
    if bytes.len() > MAX_SERVER_MESSAGE_BYTES {
        return Err(Farewell::limit("the server sent too long a message"));
    }
    decode(bytes).map_err(|cause| {
        Farewell::protocol(format!("a message from the server cannot be read: {cause}"))
    })
}

impl Session {
    pub(crate) fn receive(&mut self, now: Duration, bytes: &[u8]) {
        let message = read(bytes);
        if let Ok(ToClient::Farewell(Farewell { reason, text })) = message {
            return self.take_farewell(Farewell::new(reason, text));
        }
        let Some(mut link) = self.connection.take() else { return };
        link.heard_at = now;
        let handled = message.and_then(|message| self.handle(&mut link, now, message));
        let is_swamped = link.frame_bytes + self.outbox.live_bytes() > MAX_HELD_BYTES
            || link.asks.len() + self.outbox.parcels() > MAX_ASKS;
        self.connection = Some(link);
        match handled {
            Err(why) => self.give_up(why),
            Ok(()) if is_swamped => {
                self.lose(Farewell::limit("the client cannot keep up with the server"))
            }
            Ok(()) => {}
        }
    }

    fn take_farewell(&mut self, farewell: Farewell) {
        if matches!(farewell.reason, Reason::Busy | Reason::Silent | Reason::Lost) {
            self.lose(farewell);
        } else if self.connection.is_some() {
            self.hang_up();
            self.farewell = Some(farewell);
        }
    }

    fn handle(
        &mut self,
        link: &mut Connection,
        now: Duration,
        message: ToClient,
    ) -> Result<(), Farewell> {
        match message {
            // Only pieces, on the other lane, can overtake the welcome.
            ToClient::Piece(piece) => take_piece(link, piece)?,
            ToClient::Welcome(welcome) if !link.is_welcomed => self.take_welcome(link, welcome)?,
            _ if !link.is_welcomed => return Err(out_of_turn("message")),
            ToClient::Welcome(_) | ToClient::Farewell(_) => return Err(out_of_turn("welcome")),
            ToClient::Restore { epoch, tick, head } => {
                link.halt();
                (link.epoch, link.awaited, link.declared) = (epoch, Some(tick), None);
                (link.expected, link.backlog) = (Some(tick + 1), head);
            }
            ToClient::Continue { epoch, from, head } => self.go_on(link, epoch, from, head)?,
            ToClient::Frame(frame) => self.take_frame(link, now, frame)?,
            ToClient::Recorded { number } => self.commands.confirm(number),
            ToClient::Agreed { tick } => {
                let head = self.log.as_ref().map_or(self.settled, Log::head);
                self.settled = self.settled.max(tick.min(head));
            }
            ToClient::Diverged { tick, hash, ask } => {
                link.halt();
                link.summons = ask;
                if !std::mem::replace(&mut self.has_diverged, true) || self.witness.is_none() {
                    (self.verdict, self.witness) = (Some((tick, hash)), None);
                }
            }
            ToClient::Ask { ask, tick, is_for_digest } => {
                link.asks.push((ask, tick, is_for_digest))
            }
            ToClient::Kept { tick } => {
                self.witness.take_if(|witness| witness.first_tick == tick);
                self.tell(ClientEvent::EvidenceKept { tick });
            }
            ToClient::Pace { period_micros, is_paused } => {
                (self.period, self.is_paused) = (Duration::from_micros(period_micros), is_paused);
            }
            ToClient::Ping { sent_micros, round_trip_micros } => {
                self.round_trip = Duration::from_micros(round_trip_micros);
                link.declarations_left = link.declarations_left.saturating_add(1);
                self.outbox.push(&ToServer::Pong { sent_micros });
            }
            ToClient::Say(bytes) => self.tell(ClientEvent::Message { bytes }),
        }
        Ok(())
    }

    fn take_welcome(
        &mut self,
        link: &mut Connection,
        mut welcome: Welcome,
    ) -> Result<(), Farewell> {
        let is_other =
            |before: &Welcome| (before.setup, before.role) != (welcome.setup, welcome.role);
        if self.welcome.as_ref().is_some_and(is_other) {
            return Err(Farewell::new(Reason::Incompatible, "the server now hosts another match"));
        }
        link.is_welcomed = true;
        self.commands.connect(welcome.next_command, welcome.window);
        welcome.build = tidy_build(welcome.build);
        self.welcome = Some(welcome);
        Ok(())
    }

    fn go_on(
        &mut self,
        link: &mut Connection,
        epoch: u32,
        from: Tick,
        head: Tick,
    ) -> Result<(), Farewell> {
        let is_fresh = link.expected.is_none() && !self.has_diverged;
        let log = self.log.as_ref().filter(|log| is_fresh && from >= log.oldest());
        let log = log.ok_or_else(|| out_of_turn("word to go on"))?;
        let ticks = (from.get()..log.head().get()).map(|before| Tick::new(before + 1));
        for (tick, hash) in ticks.filter_map(|tick| Some((tick, log.hash(tick)?))) {
            self.outbox.push(&ToServer::Report { epoch, tick, hash });
        }
        (link.epoch, link.is_running) = (epoch, true);
        (link.expected, link.backlog) = (Some(log.head() + 1), head);
        Ok(())
    }

    fn take_frame(
        &mut self,
        link: &mut Connection,
        now: Duration,
        frame: Frame,
    ) -> Result<(), Farewell> {
        let Some(expected) = &mut link.expected else { return Ok(()) };
        if frame.tick != *expected || frame.tick.get() == u32::MAX {
            return Err(out_of_turn("tick"));
        }
        *expected = frame.tick + 1;
        if frame.tick > link.backlog {
            let time = link.playout.time_for(frame.due_micros).filter(|_| link.is_level);
            self.late_ticks += u32::from(time.is_some_and(|time| now > time + self.period / 2));
            link.playout.observe(now, frame.due_micros, self.config.max_buffer);
        }
        link.frame_bytes += tick_weight(&frame.inputs);
        link.frames.push_back(frame);
        Ok(())
    }
}

fn take_piece(link: &mut Connection, piece: Piece) -> Result<(), Farewell> {
    let parcel = piece.parcel;
    match (link.download.add(piece, MAX_KEYFRAME_BYTES as u32)?, parcel) {
        (_, Parcel::Answer { .. }) => return Err(out_of_turn("parcel")),
        (Some(whole), Parcel::Setup) => link.setup = Some(whole),
        (Some(whole), Parcel::Snapshot { epoch }) => link.snapshot = Some((epoch, whole)),
        (None, _) => {}
    }
    Ok(())
}
