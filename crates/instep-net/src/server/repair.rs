//! Getting a peer the right state: when it joins, returns, desyncs or is rolled back.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use instep_core::Tick;

use super::Link;
use super::connection::Connection;
use super::progress::{Mismatch, Need};
use crate::limits::RateLimit;
use crate::protocol::{Parcel, PastCommands, Standing, ToClient};
use crate::tick_log::{KEYFRAME_TICKS, TickLog};
use crate::{Farewell, Reason, Role};

/// A returning client that is further behind than this is quicker with a snapshot.
pub(super) const MAX_CONTINUED_TICKS: u32 = 200;
/// A keyframe this young is as good as a new one, so a crowd of joiners costs one.
const FRESH_TICKS: u32 = 10;
/// A peer that has gone this long without a desync has its repairs forgiven.
const FORGIVEN_AFTER: Duration = Duration::from_secs(300);
/// A repair has held once the peer has been right for this long. Its next desync starts a new streak.
const HELD_AFTER: Duration = Duration::from_secs(1);
/// This many repairs of a streak come at once. The next waits this long, and each later one twice as
/// long, so that a passing fault does not use them all up.
const PROMPT_REPAIRS: u32 = 2;
const FIRST_BACK_OFF: Duration = Duration::from_secs(1);
const MAX_DOUBLINGS: u32 = 4;
/// A relay's spectators together get this many differences from the players in this time.
const SPECTATOR_VOTES: (u32, Duration) = (2, Duration::from_secs(20));

/// A peer's desyncs since it was last forgiven. One passing fault makes one streak of them.
#[derive(Default)]
struct Record {
    streaks: u32,
    /// The desyncs of the last streak.
    length: u32,
    repairs: u32,
    last_at: Duration,
}

#[derive(Default)]
pub(super) struct Repairs {
    /// A player's record stays with the seat, and a spectator's with its link.
    seats: BTreeMap<u8, Record>,
    spectators: BTreeMap<Link, Record>,
    spectator_votes: RateLimit,
    desyncs: u32,
    finished: u32,
}

impl Repairs {
    pub(super) fn desyncs(&self) -> u32 {
        self.desyncs
    }

    pub(super) fn finished(&self) -> u32 {
        self.finished
    }

    /// Counts a peer's desync, and gives how long its repair is to wait. `period` is the time
    /// between ticks. It fails past `most` streaks, or `most` desyncs in one.
    pub(super) fn count(
        &mut self,
        now: Duration,
        (link, peer): (Link, &Connection),
        (tick, period): (Tick, Duration),
        most: u32,
    ) -> Result<Duration, Farewell> {
        self.desyncs += 1;
        let record = match peer.role {
            Role::Player(seat) => self.seats.entry(seat).or_default(),
            Role::Spectator => self.spectators.entry(link).or_default(),
        };
        if now.saturating_sub(record.last_at) > FORGIVEN_AFTER {
            *record = Record::default();
        }
        let has_held = period.saturating_mul(peer.progress.right_ticks()) >= HELD_AFTER;
        // Coming back after being turned out starts no new streak.
        if record.streaks == 0 || (has_held && record.length <= most) {
            (record.streaks, record.length) = (record.streaks + 1, 0);
        }
        (record.length, record.last_at) = (record.length + 1, now);
        if record.streaks.max(record.length) > most {
            let text =
                format!("it diverged again at tick {tick}, after {} repairs", record.repairs);
            return Err(Farewell::new(Reason::Diverging, text));
        }
        record.repairs += 1;
        let doublings =
            record.length.checked_sub(PROMPT_REPAIRS + 1).map(|it| it.min(MAX_DOUBLINGS));
        Ok(doublings.map_or(Duration::ZERO, |it| FIRST_BACK_OFF * (1 << it)))
    }

    /// Whether a relay may ask its players for a peer's difference. Spectators must not keep them busy.
    pub(super) fn may_ask_players(&mut self, now: Duration, role: Role) -> bool {
        let (times, span) = SPECTATOR_VOTES;
        role != Role::Spectator || self.spectator_votes.take(now, times, span)
    }

    pub(super) fn finish(&mut self) {
        self.finished += 1;
    }

    pub(super) fn forget_link(&mut self, link: Link) {
        self.spectators.remove(&link);
    }
}

/// The oldest keyframe that a peer should be given now. `is_sparing` is for a relay's spectators,
/// who must not keep the players uploading as they come and go.
pub(super) fn oldest_fresh_tick(horizon: Tick, is_delayed: bool, is_sparing: bool) -> Tick {
    let age = match (is_delayed, is_sparing) {
        // A new keyframe would reach a delayed spectator only after the whole delay.
        (true, _) => 2 * KEYFRAME_TICKS,
        (false, true) => KEYFRAME_TICKS,
        (false, false) => FRESH_TICKS,
    };
    Tick::new(horizon.get().saturating_sub(age))
}

/// Has a peer wait for a keyframe, if it was sent a tick in which a relay has since voided a command.
pub(super) fn roll_back(now: Duration, peer: &mut Connection, tick: Tick) {
    if !peer.progress.is_waiting() && peer.progress.sent() >= tick {
        peer.abandon_state(now, Need::Rollback, tick);
    }
}

/// Sends a waiting peer its keyframe, once the log has one that will do.
pub(super) fn send_snapshot(
    now: Duration,
    peer: &mut Connection,
    (log, head): (&TickLog, Tick),
    past_commands: impl FnOnce(u8, Tick) -> PastCommands,
) {
    let Some(from) = peer.progress.awaited() else { return };
    let Some(keyframe) = log.keyframe(head).filter(|found| found.tick >= from) else { return };
    send_state(now, peer, (keyframe.tick, keyframe.packed()), (log, head), past_commands);
}

/// Sends a waiting peer a snapshot or a difference, of a tick that is in the log.
pub(super) fn send_state(
    now: Duration,
    peer: &mut Connection,
    (tick, packed): (Tick, Arc<[u8]>),
    (log, head): (&TickLog, Tick),
    past_commands: impl FnOnce(u8, Tick) -> PastCommands,
) {
    let (epoch, Some(inputs)) = (peer.progress.epoch(), log.digest(tick)) else { return };
    peer.progress.start_loading(now, tick);
    let commands = peer.role.seat().map(|seat| past_commands(seat, tick)).unwrap_or_default();
    peer.send(&ToClient::Restore { epoch, tick, head, inputs, commands });
    peer.send_parcel(Parcel::Snapshot { epoch }, packed);
}

/// Tells a peer of its desync, and has it wait for a difference. `ask` is the request for its side of
/// the evidence.
pub(super) fn give_up(now: Duration, peer: &mut Connection, mismatch: Mismatch, ask: Option<u32>) {
    peer.abandon_state(now, Need::Repair, mismatch.tick);
    peer.progress.rest(Duration::MAX);
    peer.send(&ToClient::Diverged { tick: mismatch.tick, hash: mismatch.right, ask });
}

/// Has a peer that gets no difference rest for `wait`, and then get a keyframe of `fresh` or later.
pub(super) fn fall_back(now: Duration, peer: &mut Connection, fresh: Tick, wait: Duration) {
    // A snapshot from before its wrong tick would only lead the peer to the same place.
    peer.abandon_state(now, Need::Repair, fresh.max(peer.progress.verified()));
    if !wait.is_zero() {
        peer.progress.rest(now + wait);
    }
}

/// Whether a returning client has run ticks that this server does not have, as after a power cut.
pub(super) fn has_lost_ticks(standing: Standing, log: &TickLog) -> bool {
    standing.tick > log.head()
        || log.digest(standing.tick).is_some_and(|own| own != standing.inputs)
}

/// If a returning client can keep its state, the tick after which it must report again. With
/// `is_state_scarce`, a snapshot would take longer than any number of ticks.
pub(super) fn continue_from(
    standing: Standing,
    log: &TickLog,
    horizon: Tick,
    is_state_scarce: bool,
) -> Option<Tick> {
    let Standing { oldest, settled, settled_hash, tick, inputs } = standing;
    let from = settled.min(log.agreed());
    let is_near = horizon.since(tick) <= MAX_CONTINUED_TICKS || is_state_scarce;
    let fits = settled <= tick
        && tick <= horizon
        && from >= oldest.max(log.oldest())
        && log.digest(tick) == Some(inputs)
        && log.hash(settled).is_none_or(|hash| hash == settled_hash);
    (is_near && fits).then_some(from)
}
