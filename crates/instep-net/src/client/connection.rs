//! The parts of a client that last as long as one link, and its datagrams.

use std::time::Duration;

use instep_core::engine::decode;
use instep_core::{Input, Tick};

use super::commands::Commands;
use super::declarations::Declarations;
use super::downloads::{Awaited, Downloads};
use super::frames::FrameQueue;
use super::lead::Lead;
use super::previews::Previews;
use super::repair::Repair;
use super::snapshot_requests::SnapshotRequests;
use super::verified::Verified;
use crate::datagram::Repeats;
use crate::limits::RateLimit;
use crate::outbox::Outbox;
use crate::protocol::{CommandDatagram, Frame, TickDatagram, ToClient, ToServer};
use crate::{Farewell, MAX_SERVER_MESSAGE_BYTES};

/// A client sends this many datagrams in this time at most, however often it is asked for one.
const DATAGRAM_BURST: (u32, Duration) = (50, Duration::from_millis(100));
/// What a server can make a client hold, in ticks not yet run and replies not yet taken.
const MAX_HELD_BYTES: usize = 256 << 20;
/// The same in requests for snapshots.
const MAX_REQUESTS: usize = 64;

/// The server's clock, as it last described it.
#[derive(Clone, Copy, Default)]
pub(super) struct Pace {
    pub(super) period: Duration,
    pub(super) is_paused: bool,
}

#[derive(Default)]
pub(super) struct Connection {
    pub(super) heard_at: Duration,
    pub(super) is_welcomed: bool,
    pub(super) epoch: u32,
    /// Whether the state is the one that the frames follow from.
    pub(super) is_running: bool,
    /// Whether the state was kept or restored on this link. Until then, the server may have lost
    /// ticks that the state has run.
    pub(super) shares_history: bool,
    /// The last tick that the server has on its disk.
    pub(super) durable: Tick,
    pub(super) frames: FrameQueue,
    pub(super) downloads: Downloads,
    pub(super) repair: Repair,
    pub(super) requests: SnapshotRequests,
    pub(super) declarations: Declarations,
    pub(super) upcoming_salt: Option<(Tick, u64)>,
    pub(super) lead: Lead,
    pub(super) previews: Previews,
    /// The newest probe, and the count of commands, when the last datagram went.
    repeated: (Option<u64>, u64),
    repeats: Repeats,
    datagram_rate: RateLimit,
}

pub(super) fn read(bytes: &[u8]) -> Result<ToClient, Farewell> {
    if bytes.len() > MAX_SERVER_MESSAGE_BYTES {
        return Err(Farewell::limit("the server sent too long a message"));
    }
    decode(bytes).map_err(|cause| {
        Farewell::protocol(format!("a message from the server cannot be read: {cause}"))
    })
}

impl Connection {
    pub(super) fn new(now: Duration) -> Connection {
        Connection { heard_at: now, ..Connection::default() }
    }

    /// Runs no more ticks on the present state.
    pub(super) fn halt(&mut self) {
        self.is_running = false;
        self.frames.halt();
        self.downloads.expect(None);
    }

    /// Waits for a snapshot, and takes the frames that follow it. The server is at `head`.
    pub(super) fn expect_snapshot(&mut self, awaited: Awaited, head: Tick) {
        (self.epoch, self.is_running) = (awaited.epoch, false);
        self.frames.follow(awaited.tick, head);
        self.downloads.expect(Some(awaited));
        self.declarations.start_epoch();
    }

    /// Tells the server that the difference did not fit, and waits for a whole snapshot.
    pub(super) fn refuse_difference(&mut self, outbox: &mut Outbox) {
        self.halt();
        outbox.push(&ToServer::Unfit { epoch: self.epoch });
    }

    /// Goes on from the snapshot, which is restored.
    pub(super) fn start_running(&mut self, outbox: &mut Outbox) {
        (self.is_running, self.shares_history) = (true, true);
        outbox.push(&ToServer::Ready { epoch: self.epoch });
    }

    /// Whether the server has made the client hold too much.
    pub(super) fn is_swamped(&self, outbox: &Outbox) -> bool {
        self.frames.bytes() + outbox.live_bytes() > MAX_HELD_BYTES
            || self.requests.len() + self.repair.len() + outbox.parcels() > MAX_REQUESTS
    }

    /// Whether it has caught up with the match.
    pub(super) fn is_playing(&self) -> bool {
        self.is_running && self.frames.is_caught_up()
    }

    /// Keeps the state on a new link, and reports again the ticks after `from`.
    pub(super) fn go_on(
        &mut self,
        verified: Option<&Verified>,
        (epoch, from, head): (u32, Tick, Tick),
        outbox: &mut Outbox,
    ) -> Result<(), Farewell> {
        let fits = |it: &&Verified| it.is_sound() && from >= it.log().oldest();
        let verified = verified.filter(fits).filter(|_| self.frames.is_halted());
        let log = verified.ok_or_else(|| Farewell::out_of_turn("`Continue`"))?.log();
        let ticks = (from.get()..log.head().get()).map(|before| Tick::new(before + 1));
        for (tick, hash) in ticks.filter_map(|tick| Some((tick, log.hash(tick)?))) {
            outbox.push(&ToServer::Report { epoch, tick, hash });
        }
        (self.epoch, self.is_running, self.shares_history) = (epoch, true, true);
        self.frames.follow(log.head(), head);
        Ok(())
    }

    /// Takes a frame from either way, unless it has it or lacks the one before. Says whether it came
    /// too late.
    pub(super) fn take_frame(
        &mut self,
        now: Duration,
        frame: Frame,
        (pace, max_buffer): (Pace, Duration),
    ) -> bool {
        let (tick, due) = (frame.tick, frame.due_micros);
        let Some(lateness) = self.frames.push(now, frame, max_buffer) else { return false };
        let is_late = self.lead.observe_frame(now, tick, due);
        is_late.map_or(lateness > pace.period / 2, |is_late| is_late && self.is_playing())
    }

    /// Gives how many of its frames came too late.
    pub(super) fn take_datagram(
        &mut self,
        now: Duration,
        TickDatagram { epoch, accepted, frames, previews }: TickDatagram,
        buffering: (Pace, Duration),
        commands: &mut Commands,
    ) -> u32 {
        commands.acknowledge(accepted);
        previews.into_iter().for_each(|preview| self.previews.push(preview));
        let frames = if epoch == self.epoch { frames } else { Vec::new() };
        frames.into_iter().map(|frame| u32::from(self.take_frame(now, frame, buffering))).sum()
    }

    /// Sends a probe, if one is due.
    pub(super) fn probe(&mut self, now: Duration, outbox: &mut Outbox) {
        if let Some(sent_micros) = self.lead.take_probe(now) {
            outbox.push(&ToServer::Probe { sent_micros });
        }
    }

    /// A datagram, if one is due. Only a client that probes sends any.
    pub(super) fn poll_datagram(
        &mut self,
        now: Duration,
        pace: Pace,
        commands: &Commands,
    ) -> Option<ToServer> {
        let news = (Some(self.lead.probes().next_back()?), commands.sent_in_all());
        let (has_news, (burst, span)) = (news != self.repeated, DATAGRAM_BURST);
        if !self.repeats.take(now, pace.period, has_news, commands.is_acknowledged())
            || !self.datagram_rate.take(now, burst, span)
        {
            return None;
        }
        self.repeated = news;
        let skipped = self.repeats.take_skipped(now, pace.period, commands.sent_in_all());
        let ((first, commands), probes) =
            (commands.unacknowledged(skipped), self.lead.probes().collect());
        let (epoch, received) = (self.epoch, self.frames.newest());
        Some(ToServer::Datagram(CommandDatagram { epoch, received, probes, first, commands }))
    }

    /// When a probe or a repeat is next due, for a client that predicts.
    pub(super) fn next_send_at(&self, now: Duration) -> Option<Duration> {
        let probe = self.is_welcomed.then(|| self.lead.next_probe_at());
        probe.into_iter().chain(self.repeats.next_after(now)).min()
    }

    /// The next renewal of the salt, and its tick.
    pub(super) fn salt(&self) -> Option<(Tick, Input)> {
        self.upcoming_salt.map(|(tick, salt)| (tick, Input::renew_salt(salt)))
    }
}
