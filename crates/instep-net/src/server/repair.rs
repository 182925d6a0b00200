//! Getting a peer the right state: when it joins, returns, desyncs or is rolled back.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use instep_core::Tick;

use super::Link;
use super::connection::Connection;
use super::progress::{Mismatch, Need};
use crate::protocol::{Parcel, PastCommands, Standing, ToClient};
use crate::tick_log::{KEYFRAME_TICKS, TickLog};
use crate::{Farewell, Reason, Role};

/// A returning client that is further behind than this is quicker with a snapshot.
pub(super) const MAX_CONTINUED_TICKS: u32 = 200;
/// A keyframe this young is as good as a new one, so a crowd of joiners costs one.
const FRESH_TICKS: u32 = 10;
/// A peer that has gone this long without a desync has its repairs forgiven.
const FORGIVEN_AFTER: Duration = Duration::from_secs(300);
/// This many repairs in a run come at once. The next is this long after the one before, and each
/// later one twice as long, so that a passing fault does not use them all up.
const PROMPT_REPAIRS: u32 = 2;
const FIRST_BACK_OFF: Duration = Duration::from_secs(1);
const MAX_DOUBLINGS: u32 = 4;

/// A run of desyncs.
#[derive(Default)]
struct Streak {
    count: u32,
    /// When its last repair was due.
    last: Duration,
}

#[derive(Default)]
pub(super) struct Repairs {
    /// A player's streak stays with the seat, and a spectator's with its link.
    seats: BTreeMap<u8, Streak>,
    spectators: BTreeMap<Link, Streak>,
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

    /// Tells a peer of its desync, and has it wait for a keyframe of `fresh` or later. `ask` is the
    /// request for its side of the evidence. It fails if the peer has been repaired too often.
    pub(super) fn begin(
        &mut self,
        now: Duration,
        (link, peer): (Link, &mut Connection),
        Mismatch { tick, right, .. }: Mismatch,
        (fresh, ask): (Tick, Option<u32>),
        most: u32,
    ) -> Result<(), Farewell> {
        self.desyncs += 1;
        // A snapshot from before the tick would only lead the peer to the same place.
        peer.abandon_state(now, Need::Repair, fresh.max(tick));
        peer.send(&ToClient::Diverged { tick, hash: right, ask });
        let streak = match peer.role {
            Role::Player(seat) => self.seats.entry(seat).or_default(),
            Role::Spectator => self.spectators.entry(link).or_default(),
        };
        let is_forgiven = now.saturating_sub(streak.last) > FORGIVEN_AFTER;
        let count = if is_forgiven { 1 } else { streak.count + 1 };
        let doublings = count.checked_sub(PROMPT_REPAIRS + 1).map(|it| it.min(MAX_DOUBLINGS));
        let due =
            doublings.map(|it| streak.last + FIRST_BACK_OFF * (1 << it)).filter(|due| *due > now);
        *streak = Streak { count, last: due.unwrap_or(now) };
        if streak.count > most {
            let text = format!("it diverged again at tick {tick}, after {most} repairs");
            return Err(Farewell::new(Reason::Diverging, text));
        }
        due.into_iter().for_each(|due| peer.progress.rest(due));
        Ok(())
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
    let Some(inputs) = log.digest(keyframe.tick) else { return };
    let (epoch, tick) = (peer.progress.epoch(), keyframe.tick);
    peer.progress.start_loading(now, tick);
    let commands = peer.role.seat().map(|seat| past_commands(seat, tick)).unwrap_or_default();
    peer.send(&ToClient::Restore { epoch, tick, head, inputs, commands });
    peer.send_parcel(Parcel::Snapshot { epoch }, Arc::clone(&keyframe.packed));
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
