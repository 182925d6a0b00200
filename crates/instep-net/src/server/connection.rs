//! One admitted peer: the messages that it sends and is sent, and the limits on both.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use instep_core::Tick;
use instep_core::engine::{decode, encode};
use instep_replay::Build;

use super::fast_path::FastPath;
use super::heartbeat::Heartbeat;
use super::previews::Previews;
use super::progress::{Need, Progress};
use super::totals::Totals;
use super::{Link, Mode, PeerStats};
use crate::difference::MAX_PARTS;
use crate::farewell::tidy;
use crate::limits::RateLimit;
use crate::outbox::Outbox;
use crate::protocol::{
    CommandDatagram, Digest, FAULTED, Frame, Parcel, Piece, ToClient, ToServer, UNTIMED, micros,
};
use crate::tick_log::TickLog;
use crate::{Farewell, Lane, Limits, MAX_SIDE_MESSAGE_BYTES, Reason, Role};

pub(super) type Connections = BTreeMap<Link, Connection>;

/// A message that concerns another part of the server.
pub(super) enum Received {
    /// Commands from the number `first` on, each with the tick that it names. Any of them may have
    /// come before, by the other way.
    Commands {
        seat: u8,
        first: u32,
        commands: Vec<(Tick, Vec<u8>)>,
    },
    SideMessage(Vec<u8>),
    /// The peer has restored the snapshot that it needed.
    Restored(Need),
    Reported(Tick),
    Piece(Piece),
    Answer {
        request: u32,
        digest: Option<Digest>,
    },
    Sums(Tick, Vec<u32>),
    /// The difference that it was sent did not give it the right state.
    Unfit,
}

pub(super) struct Connection {
    pub(super) role: Role,
    pub(super) build: Build,
    pub(super) progress: Progress,
    pub(super) heartbeat: Heartbeat,
    pub(super) fast_path: FastPath,
    pub(super) late_commands: u64,
    /// The number that the next command on the live lane must have.
    next_command: u32,
    outbox: Outbox,
    /// The replies that it has been given cause for, which is all that it may send.
    replies: u64,
    /// The tick of the last salt that it was told of.
    salt_announced: Tick,
    /// The last tick that it was told is on the disk.
    durable_announced: Tick,
    /// The pieces that it was sent and has not acknowledged, and all that it lacked when the last
    /// parcel was added.
    unfetched_pieces: usize,
    parcel_pieces: usize,
    side_messages: RateLimit,
    live_bytes_sent: u64,
    bulk_bytes_sent: u64,
    bytes_received: u64,
    resyncs: u32,
    /// By its own word.
    rollbacks: u64,
    resimulated_ticks: u64,
}

/// The players that run ticks, and so can vote or supply a snapshot.
pub(super) fn running_players(
    connections: &Connections,
) -> impl Iterator<Item = (Link, &Connection)> + Clone {
    let players = connections.iter().filter(|(_, peer)| peer.role != Role::Spectator);
    players.filter(|(_, peer)| peer.progress.is_running()).map(|(&link, peer)| (link, peer))
}

/// The connection that holds a seat.
pub(super) fn holder(connections: &Connections, seat: u8) -> Option<Link> {
    connections.iter().find(|(_, peer)| peer.role == Role::Player(seat)).map(|(&link, _)| link)
}

fn frame(log: &TickLog, tick: Tick, mode: Mode) -> Option<Frame> {
    let entry = log.entry(tick)?;
    // A relay's peer is told of its desync, and does not look for it.
    let hash = entry.hash.filter(|_| mode == Mode::Authority);
    Some(Frame { tick, due_micros: micros(entry.due), hash, inputs: entry.inputs.to_vec() })
}

impl Connection {
    pub(super) fn new(
        now: Duration,
        role: Role,
        build: Build,
        progress: Progress,
        next_command: u32,
    ) -> Connection {
        // A returning peer reports some ticks again. Any peer may send `Over` and `Decided`.
        let replies = u64::from(progress.sent().since(progress.verified())) + 2;
        Connection {
            role,
            build,
            progress,
            heartbeat: Heartbeat::new(now),
            fast_path: FastPath::default(),
            late_commands: 0,
            next_command,
            outbox: Outbox::default(),
            replies,
            salt_announced: Tick::default(),
            durable_announced: Tick::default(),
            unfetched_pieces: 0,
            parcel_pieces: 0,
            side_messages: RateLimit::default(),
            live_bytes_sent: 0,
            bulk_bytes_sent: 0,
            bytes_received: 0,
            resyncs: 0,
            rollbacks: 0,
            resimulated_ticks: 0,
        }
    }

    pub(super) fn send(&mut self, message: &ToClient) {
        self.replies += match message {
            // A pong, and a change of mind on whether the match is over. Or `Ready` and `Decided`, or `Unfit`.
            ToClient::Ping { .. } | ToClient::Restore { .. } => 2,
            ToClient::Ask { .. }
            | ToClient::AskDifference { .. }
            | ToClient::AskEvidence { .. } => 1,
            // Its sums.
            ToClient::Diverged { .. } => 1,
            _ => 0,
        };
        self.outbox.push(message);
    }

    pub(super) fn send_parcel(&mut self, parcel: Parcel, bytes: Arc<[u8]>) {
        self.outbox.push_parcel(parcel, bytes);
        self.parcel_pieces = self.lacked_pieces();
    }

    fn lacked_pieces(&self) -> usize {
        self.unfetched_pieces + self.outbox.pieces()
    }

    /// The share of its snapshot that it has fetched.
    fn loaded(&self) -> f32 {
        match () {
            () if self.progress.is_running() => 1.0,
            () if self.progress.is_waiting() => 0.0,
            () => 1.0 - self.lacked_pieces() as f32 / self.parcel_pieces.max(1) as f32,
        }
    }

    /// Tells a peer that predicts how far the replay is on the disk.
    pub(super) fn announce_durable(&mut self, tick: Tick) {
        if self.fast_path.is_predicting() && tick > self.durable_announced {
            self.durable_announced = tick;
            self.send(&ToClient::Durable { tick });
        }
    }

    /// Tells the peer of the next salt, once.
    pub(super) fn announce_salt(&mut self, upcoming: Option<(Tick, u64)>) {
        if let Some((tick, salt)) = upcoming.filter(|&(tick, _)| tick > self.salt_announced) {
            self.salt_announced = tick;
            self.send(&ToClient::Salt { tick, salt });
        }
    }

    /// Tells a relay's peer how far its hashes were right, so that it can forget those states.
    pub(super) fn announce_verified(&mut self) {
        if let Some(tick) = self.progress.take_newly_verified() {
            self.send(&ToClient::Agreed { tick });
        }
    }

    /// Gives up the peer's state, and any snapshot that is on its way to it. The peer first hears how
    /// far that state was right.
    pub(super) fn abandon_state(&mut self, now: Duration, need: Need, from: Tick) {
        self.announce_verified();
        self.progress.abandon(now, need, from);
        self.outbox.cancel_snapshots();
    }

    /// The next message for a lane. Frames come from the log, so no peer has its own copy of them.
    pub(super) fn poll_transmit(
        &mut self,
        lane: Lane,
        log: &TickLog,
        horizon: Tick,
        mode: Mode,
        previews: &Previews,
    ) -> Option<Vec<u8>> {
        if lane == Lane::Bulk {
            let message = encode(&ToClient::Piece(self.outbox.pop_piece()?));
            self.bulk_bytes_sent += message.len() as u64;
            self.unfetched_pieces += 1;
            return Some(message);
        }
        let message = self.outbox.pop().or_else(|| {
            log.entry(self.progress.sent() + 1)?;
            let frame = frame(log, self.progress.take_frame(horizon)?, mode)?;
            self.replies += 1;
            Some(encode(&ToClient::Frame(frame)))
        });
        let seat = self.previewed_seat();
        let message = message.or_else(|| {
            Some(encode(&ToClient::Preview(self.fast_path.take_preview(previews, seat)?)))
        })?;
        self.live_bytes_sent += message.len() as u64;
        Some(message)
    }

    /// `accepted` is the number of its first command that has not come.
    pub(super) fn poll_datagram(
        &mut self,
        time: (Duration, Duration),
        (log, mode): (&TickLog, Mode),
        previews: &Previews,
        accepted: u32,
    ) -> Option<Vec<u8>> {
        let (frame, previews) = (|tick| frame(log, tick, mode), (previews, self.previewed_seat()));
        let datagram =
            self.fast_path.take_datagram(time, &self.progress, frame, previews, accepted)?;
        let message = encode(&ToClient::Datagram(datagram));
        self.live_bytes_sent += message.len() as u64;
        Some(message)
    }

    /// Its seat, if it is a player who predicts, and so has a use for previews.
    pub(super) fn previewed_seat(&self) -> Option<u8> {
        self.role.seat().filter(|_| self.fast_path.is_predicting() && self.progress.is_running())
    }

    pub(super) fn receive(
        &mut self,
        now: Duration,
        bytes: &[u8],
        log: &TickLog,
        limits: &Limits,
    ) -> Result<Option<Received>, Farewell> {
        self.heartbeat.hear(now);
        self.bytes_received += bytes.len() as u64;
        let unreadable = |cause| Farewell::protocol(format!("a message cannot be read: {cause}"));
        match decode(bytes).map_err(unreadable)? {
            ToServer::Hello(_) => Err(Farewell::protocol("it said hello twice")),
            ToServer::Goodbye(Farewell { reason, text }) => {
                let reason = if reason == Reason::Incompatible { reason } else { Reason::Left };
                Err(Farewell::new(reason, text))
            }
            ToServer::Command { number, bytes } => self.take_command(number, UNTIMED, bytes),
            ToServer::Timed { number, tick, bytes } => self.take_command(number, tick, bytes),
            ToServer::Probe { sent_micros } => {
                self.fast_path.count(now, bytes.len(), limits)?;
                self.take_probe(now, sent_micros);
                Ok(None)
            }
            ToServer::Datagram(CommandDatagram { epoch, received, probes, first, commands }) => {
                self.fast_path.count(now, bytes.len(), limits)?;
                self.fast_path.acknowledge(epoch, received);
                probes.into_iter().for_each(|sent_micros| self.take_probe(now, sent_micros));
                (!commands.is_empty()).then(|| self.pass_on(first, commands)).transpose()
            }
            ToServer::Say(bytes) => {
                let most = limits.side_messages_per_second;
                if !self.side_messages.take(now, most, Duration::from_secs(1))
                    || bytes.len() > MAX_SIDE_MESSAGE_BYTES
                {
                    return Err(Farewell::limit(format!(
                        "side messages are limited to {most} a second, of {MAX_SIDE_MESSAGE_BYTES} bytes"
                    )));
                }
                Ok(Some(Received::SideMessage(bytes)))
            }
            ToServer::Piece(piece) => Ok(Some(Received::Piece(piece))),
            ToServer::Fetched => {
                let unsent = || Farewell::protocol("it acknowledged a piece that was never sent");
                self.unfetched_pieces = self.unfetched_pieces.checked_sub(1).ok_or_else(unsent)?;
                self.progress.note_fetched(now);
                Ok(None)
            }
            reply => self.take_reply(now, reply, log),
        }
    }

    /// The live lane loses nothing, so there the numbers follow each other.
    fn take_command(
        &mut self,
        number: u32,
        tick: Tick,
        bytes: Vec<u8>,
    ) -> Result<Option<Received>, Farewell> {
        let (received, next) = (self.pass_on(number, vec![(tick, bytes)])?, self.next_command);
        if number != next {
            return Err(Farewell::protocol(format!("command {number} came in place of {next}")));
        }
        self.next_command = next.wrapping_add(1);
        Ok(Some(received))
    }

    fn pass_on(&self, first: u32, commands: Vec<(Tick, Vec<u8>)>) -> Result<Received, Farewell> {
        let no_seat = || Farewell::protocol("a spectator gave a command");
        Ok(Received::Commands { seat: self.role.seat().ok_or_else(no_seat)?, first, commands })
    }

    fn take_probe(&mut self, now: Duration, sent_micros: u64) {
        self.fast_path.take_probe(now, sent_micros).iter().for_each(|trip| self.send(trip));
    }

    fn take_reply(
        &mut self,
        now: Duration,
        reply: ToServer,
        log: &TickLog,
    ) -> Result<Option<Received>, Farewell> {
        let unasked = || Farewell::limit("it sent more replies than there were questions");
        self.replies = self.replies.checked_sub(1).ok_or_else(unasked)?;
        let (present, progress) = (self.progress.epoch(), &mut self.progress);
        Ok(match reply {
            ToServer::Ready { epoch } if epoch == present => {
                let need = progress.finish_loading(log.head());
                self.resyncs += u32::from(need == Some(Need::Repair));
                need.map(Received::Restored)
            }
            ToServer::Report { epoch, tick, hash } if epoch == present => {
                progress.take_report(now, (tick, hash), log)?;
                Some(Received::Reported(tick))
            }
            ToServer::Fault { epoch, tick, text } if epoch == present => {
                progress.take_report(now, (tick, FAULTED), log)?;
                progress.claims.fault = Some(tidy(&text));
                Some(Received::Reported(tick))
            }
            ToServer::Over { epoch, tick } if epoch == present => {
                progress.claims.over_at = tick;
                None
            }
            ToServer::Decided { epoch, tick } if epoch == present => {
                progress.claims.decided_at.get_or_insert(tick);
                None
            }
            ToServer::Pong { sent_micros, rollbacks, resimulated_ticks } => {
                self.heartbeat.take_pong(now, sent_micros)?;
                self.rollbacks += u64::from(rollbacks);
                self.resimulated_ticks += u64::from(resimulated_ticks);
                None
            }
            ToServer::Digest { ask, digest } => {
                Some(Received::Answer { request: ask, digest: Some(digest) })
            }
            ToServer::Lack { ask } => Some(Received::Answer { request: ask, digest: None }),
            ToServer::Sums { sums, .. } if sums.len() > MAX_PARTS => {
                return Err(Farewell::limit(format!("it sent more than {MAX_PARTS} sums")));
            }
            ToServer::Sums { tick, sums } => Some(Received::Sums(tick, sums)),
            ToServer::Unfit { epoch } if epoch == present => Some(Received::Unfit),
            // It is about a state that has since been given up.
            _ => None,
        })
    }

    pub(super) fn check_unread(&self, limits: &Limits) -> Result<(), Farewell> {
        let most = limits.unread_bytes;
        if self.outbox.live_bytes() > most {
            return Err(Farewell::limit(format!("it left {most} bytes unread")));
        }
        Ok(())
    }

    /// Pings the peer if that is due. It fails if the peer is silent, far behind, or does not read.
    pub(super) fn tend(
        &mut self,
        now: Duration,
        log: &TickLog,
        delay: Duration,
        limits: &Limits,
    ) -> Result<(), Farewell> {
        let Limits { silence, lag, .. } = *limits;
        if self.heartbeat.silence(now) > silence {
            let text = format!("nothing was heard from it for {silence:?}");
            return Err(Farewell::new(Reason::Silent, text));
        }
        if self
            .progress
            .owing_since(log, delay, limits)
            .is_some_and(|since| now.saturating_sub(since) > lag)
        {
            return Err(Farewell::limit(format!("it fell more than {lag:?} behind")));
        }
        if let Some(ping) = self.heartbeat.take_ping(now) {
            self.send(&ping);
        }
        self.check_unread(limits)
    }

    pub(super) fn totals(&self) -> Totals {
        Totals {
            live_bytes_sent: self.live_bytes_sent,
            bulk_bytes_sent: self.bulk_bytes_sent,
            bytes_received: self.bytes_received,
            late_commands: self.late_commands,
            rollbacks: self.rollbacks,
            resimulated_ticks: self.resimulated_ticks,
        }
    }

    /// `held_elsewhere` is the memory that other parts of the server hold for this peer.
    pub(super) fn stats(&self, link: Link, horizon: Tick, held_elsewhere: usize) -> PeerStats {
        PeerStats {
            link,
            role: self.role,
            build: self.build.clone(),
            is_running: self.progress.is_running(),
            loaded: self.loaded(),
            round_trip: self.heartbeat.round_trip().unwrap_or_default(),
            late_commands: self.late_commands,
            lag_ticks: horizon.since(self.progress.reported()),
            live_bytes_sent: self.live_bytes_sent,
            bulk_bytes_sent: self.bulk_bytes_sent,
            bytes_received: self.bytes_received,
            held_bytes: self.outbox.live_bytes() + held_elsewhere,
            resyncs: self.resyncs,
        }
    }
}
