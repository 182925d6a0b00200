//! Messages in and out, and peers that fall silent or behind.

use std::time::Duration;

use instep_core::engine::{decode, encode};
use instep_core::{Input, Player, StateHash, Tick};

use super::member::Stage;
use super::{Link, Server, ServerEvent};
use crate::protocol::{FAULTED, Frame, ToClient, ToServer, micros, tidy};
use crate::{Farewell, Lane, MAX_CLIENT_MESSAGE_BYTES, MAX_SIDE_MESSAGE_BYTES, Reason, Role};

const PING_PERIOD: Duration = Duration::from_millis(500);
/// A peer that has left this many pings unanswered gets no more.
const MAX_OPEN_PINGS: usize = 256;
/// A peer that reports a tick this soon after it was due has caught up.
const CAUGHT_UP: Duration = Duration::from_secs(2);

impl Server {
    /// Takes one message, from either lane. The bytes may be hostile.
    pub fn receive(&mut self, now: Duration, link: Link, message: &[u8]) {
        self.now = self.now.max(now);
        let handled = if message.len() > MAX_CLIENT_MESSAGE_BYTES {
            Err(Farewell::limit(format!("a message is past {MAX_CLIENT_MESSAGE_BYTES} bytes")))
        } else if self.door.strangers.contains_key(&link) {
            self.greet(link, message)
        } else {
            self.handle(link, message)
        };
        handled.unwrap_or_else(|farewell| self.dismiss(link, farewell));
    }

    /// The next message for a link's lane. Ask only while the transport has room for one: ticks and
    /// snapshots that are not taken cost the server nothing.
    pub fn poll_transmit(&mut self, link: Link, lane: Lane) -> Option<Vec<u8>> {
        let Some(horizon) = self.members.get(&link).map(|member| self.horizon(member.role)) else {
            let leaver = (lane == Lane::Live).then(|| self.door.leavers.remove(&link))?;
            return leaver.map(|(farewell, _)| farewell);
        };
        let member = self.members.get_mut(&link)?;
        if lane == Lane::Bulk {
            let message = encode(&ToClient::Piece(member.outbox.pop_piece()?));
            member.bulk_bytes_sent += message.len() as u64;
            return Some(message);
        }
        let message = member.outbox.pop().or_else(|| {
            let tick = member.sent + 1;
            let is_due = tick <= horizon && !matches!(member.stage, Stage::Waiting { .. });
            let entry = self.log.entry(tick).filter(|_| is_due)?;
            (member.sent, member.replies) = (tick, member.replies + 1);
            // A relay's peer is told of its desync, and does not look for it.
            let hash = entry.hash.filter(|_| self.config.mode == super::Mode::Authority);
            let (due_micros, inputs) = (micros(entry.due), entry.inputs.to_vec());
            Some(encode(&ToClient::Frame(Frame { tick, due_micros, hash, inputs })))
        })?;
        member.live_bytes_sent += message.len() as u64;
        Some(message)
    }

    /// Whether a running peer has not been given all the ticks that it may have.
    pub(crate) fn is_holding_back(&self, link: Link) -> bool {
        let member = self.members.get(&link).filter(|member| member.is_running());
        member.is_some_and(|member| member.sent < self.horizon(member.role))
    }

    fn handle(&mut self, link: Link, bytes: &[u8]) -> Result<(), Farewell> {
        let Some(member) = self.members.get_mut(&link) else { return Ok(()) };
        (member.heard_at, member.bytes_received) =
            (self.now, member.bytes_received + bytes.len() as u64);
        let role = member.role;
        let unreadable = |cause| Farewell::protocol(format!("a message cannot be read: {cause}"));
        match decode(bytes).map_err(unreadable)? {
            ToServer::Hello(_) => Err(Farewell::protocol("it said hello twice")),
            ToServer::Goodbye(Farewell { reason, text }) => {
                let reason = if reason == Reason::Incompatible { reason } else { Reason::Left };
                Err(Farewell::new(reason, text))
            }
            ToServer::Command { number, bytes } => {
                let seat = role.seat().ok_or(Farewell::protocol("a spectator gave a command"))?;
                let input = Input::from_bytes(Player::new(seat), bytes);
                self.seats[usize::from(seat)].accept(number, input, &self.config.limits)
            }
            ToServer::Say(bytes) => self.hear(link, role, bytes),
            ToServer::Piece(piece) => self.take_piece(link, piece),
            reply => member.count_reply().and_then(|()| self.take_reply(link, reply)),
        }
    }

    fn take_reply(&mut self, link: Link, reply: ToServer) -> Result<(), Farewell> {
        let Some(member) = self.members.get_mut(&link) else { return Ok(()) };
        match reply {
            ToServer::Ready { epoch } if epoch == member.epoch => self.ready(link),
            ToServer::Report { epoch, tick, hash } if epoch == member.epoch => {
                return self.take_report(link, tick, hash);
            }
            ToServer::Fault { epoch, tick, text } if epoch == member.epoch => {
                member.fault = Some(tidy(&text));
                return self.take_report(link, tick, FAULTED);
            }
            ToServer::Pong { sent_micros } => return member.take_pong(sent_micros, self.now),
            ToServer::Digest { ask, digest } => self.asks.answer(link, ask, Some(digest.to_vec())),
            ToServer::Lack { ask } => self.asks.answer(link, ask, None),
            ToServer::Over { epoch, tick } if epoch == member.epoch => member.over_at = tick,
            // It is about a state that has since been given up.
            _ => {}
        }
        Ok(())
    }

    fn hear(&mut self, link: Link, role: Role, bytes: Vec<u8>) -> Result<(), Farewell> {
        let most = self.config.limits.side_messages_per_second;
        let is_allowed = self.members.get_mut(&link).is_some_and(|member| {
            member.side_messages.take(self.now, most, Duration::from_secs(1))
        });
        if !is_allowed || bytes.len() > MAX_SIDE_MESSAGE_BYTES {
            return Err(Farewell::limit(format!(
                "side messages are limited to {most} a second, of {MAX_SIDE_MESSAGE_BYTES} bytes"
            )));
        }
        self.tell(ServerEvent::Message { link, role, bytes });
        Ok(())
    }

    fn ready(&mut self, link: Link) {
        let loading = self.members.get_mut(&link).filter(|member| member.stage == Stage::Loading);
        let Some(member) = loading else { return };
        let (role, tick) = (member.role, member.verified);
        member.stage = Stage::Running;
        member.is_caught_up = tick == self.log.head();
        if std::mem::take(&mut member.is_repairing) {
            member.resyncs += 1;
            self.resyncs += 1;
            tracing::info!(%link, %tick, "{role} is repaired");
            self.tell(ServerEvent::Repaired { link, role, tick });
        } else {
            self.seat_member(link, role);
        }
    }

    fn take_report(&mut self, link: Link, tick: Tick, hash: StateHash) -> Result<(), Farewell> {
        let Some(member) = self.members.get_mut(&link) else { return Ok(()) };
        if !member.is_running() || tick != member.reported() + 1 || tick > member.sent {
            return Err(Farewell::protocol(format!("it reported tick {tick} out of turn")));
        }
        member.reports.push_back((hash, self.now));
        self.asks.note_report(link, tick, self.now);
        member.is_caught_up |= tick == self.log.head()
            || self.log.entry(tick).is_some_and(|entry| self.now <= entry.due + CAUGHT_UP);
        // A peer may well crash just after it diverges, so this does not wait for `advance`.
        if !self.is_relay() {
            self.judge_member(link);
        }
        Ok(())
    }

    pub(super) fn tend_members(&mut self) {
        let (now, silence, lag) = (self.now, self.config.limits.silence, self.config.limits.lag);
        for link in self.links() {
            let delay = self.delay(self.members[&link].role);
            let Some(member) = self.members.get_mut(&link) else { continue };
            let is_waiting = matches!(member.stage, Stage::Waiting { .. });
            let owed_since = match member.stage {
                Stage::Loading => Some(Duration::ZERO),
                _ => self.log.entry(member.reported() + 1).map(|entry| entry.due + delay),
            };
            let is_behind = owed_since
                .is_some_and(|since| now.saturating_sub(since.max(member.synced_at)) > lag);
            if now - member.heard_at > silence {
                let text = format!("nothing was heard from it for {silence:?}");
                self.dismiss(link, Farewell::new(Reason::Silent, text));
            } else if is_behind && !is_waiting {
                self.dismiss(link, Farewell::limit(format!("it fell more than {lag:?} behind")));
            } else if member.pinged_at.is_none_or(|last| now - last >= PING_PERIOD)
                && member.pings.len() < MAX_OPEN_PINGS
            {
                // One reply is the pong, and one a change of mind on whether the match is over.
                (member.pinged_at, member.replies) = (Some(now), member.replies + 2);
                member.pings.push_back(now);
                let round_trip_micros = micros(member.round_trip.unwrap_or_default());
                self.send(link, &ToClient::Ping { sent_micros: micros(now), round_trip_micros });
            }
        }
    }
}
