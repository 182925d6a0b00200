//! The clocks of a client that runs ahead of the server.
//!
//! A frame says when it was due by the server's clock. Two offsets turn that into our time:
//!
//! - `send`: a command for the tick must leave by then, to arrive just in time.
//! - `send + delay`: the tick is shown then. `delay` is the input delay: what the host asks for, or
//!   the part of the round trip that does not fit in the window.
//!
//! Both move gradually, so the ticks keep an even pace. All times are in microseconds.

use std::collections::VecDeque;
use std::time::Duration;

use instep_core::Tick;

use crate::trips::{LongestTrip, RecentTrips, duration, signed, signed_micros};

/// Commands are sent this much earlier than the measured trip needs.
const MARGIN: i64 = 3_000;
/// An offset moves by one part in this many of the time that passes, which no eye can see.
const STEER: i64 = 20;
/// The delay grows faster, since until it has the client is stalling or overloaded.
const BACK_OFF: i64 = 4;
/// A `send` that is this far out is put right at once.
const SNAP: i64 = 500_000;
/// A probe goes with each tick, but within these bounds.
const LEAST_PROBE_GAP: i64 = 8_000;
const LONGEST_PROBE_GAP: i64 = 100_000;
/// A datagram repeats this many probes.
const REPEATED_PROBES: usize = 4;
/// With no new frame, the clock times commands for this many ticks after the window has run out.
const TRUSTED_TICKS: u32 = 8;

/// What the clocks are steered by.
pub(super) struct Course {
    /// The most ticks that may be predicted now.
    pub(super) window: u32,
    pub(super) input_delay: u32,
    /// The offset at which plain lockstep would run a tick.
    pub(super) playout: Option<i64>,
}

#[derive(Clone, Copy)]
struct Offsets {
    send: i64,
    delay: i64,
    /// How much `delay` has yet to grow.
    deficit: i64,
    window: u32,
}

#[derive(Default)]
pub(super) struct Lead {
    up: RecentTrips,
    down: RecentTrips,
    longest_down: LongestTrip,
    period: i64,
    is_paused: bool,
    /// The newest frame, and when it was due. None until one has come since the last pause.
    anchor: Option<(Tick, i64)>,
    offsets: Option<Offsets>,
    steered_at: i64,
    /// The times that the last probes bore, the oldest first.
    probes: VecDeque<u64>,
    /// When the last one left, and the last tick whose commands had had to leave by then.
    probed: Option<(i64, Option<Tick>)>,
}

impl Lead {
    pub(super) fn set_pace(&mut self, period: Duration, is_paused: bool) {
        (self.period, self.is_paused) = (signed_micros(period).clamp(1, 1 << 30), is_paused);
        self.anchor.take_if(|_| is_paused);
    }

    /// Takes the server's word of how long probes take.
    pub(super) fn observe_trip(&mut self, micros: i64) {
        self.up.push(micros);
    }

    /// Takes a new frame. Once the clocks run, says whether it came so late that the window ran out
    /// more than half a tick ago.
    pub(super) fn observe_frame(&mut self, now: Duration, tick: Tick, due: u64) -> Option<bool> {
        self.longest_down.add(now, due).into_iter().for_each(|trip| self.down.push(trip));
        self.anchor = (!self.is_paused).then(|| (tick, signed(due)));
        let Offsets { send, delay, window, .. } = self.offsets?;
        let needed_at = signed(due) + send + delay + i64::from(window) * self.period;
        Some(signed_micros(now) > needed_at + self.period / 2)
    }

    /// Moves the offsets towards where they should be. They start there, once both trips are known.
    pub(super) fn steer(&mut self, now: Duration, course: Course) {
        let (now, Course { window, input_delay, playout }) = (signed_micros(now), course);
        let down = playout.filter(|_| window == 0).or(self.down.usual());
        let (Some(up), Some(down)) = (self.up.usual(), down) else { return };
        // Frames and steps can come far more often than a microsecond of steering is earned.
        let elapsed = (now - self.steered_at).max(0) / STEER * STEER;
        self.steered_at = if self.offsets.is_some() { self.steered_at + elapsed } else { now };
        let (gently, quickly, wanted) = (elapsed / STEER, elapsed / BACK_OFF, -up - MARGIN);
        let near = self.offsets.map(|it| it.send).filter(|send| (send - wanted).abs() < SNAP);
        let send = near.map_or(wanted, |send| wanted.clamp(send - gently, send + gently));

        let (ticks, round_trip) = (|count: u32| i64::from(count) * self.period, down - send);
        let wanted = ticks(input_delay).max(round_trip - ticks(window)).min(round_trip).max(0);
        let delay = self.offsets.map(|it| wanted.clamp(it.delay - gently, it.delay + quickly));
        let delay = delay.unwrap_or(wanted);
        self.offsets = Some(Offsets { send, delay, deficit: (wanted - delay).max(0), window });
    }

    /// Whether it has had all that it needs to steer.
    pub(super) fn is_steering(&self) -> bool {
        self.offsets.is_some()
    }

    fn time_of(&self, tick: Tick, offset: i64) -> Option<i64> {
        let (anchor, due) = self.anchor?;
        Some(due + offset + (i64::from(tick.get()) - i64::from(anchor.get())) * self.period)
    }

    fn tick_at(&self, now: i64, offset: i64) -> Option<Tick> {
        let (anchor, due) = self.anchor?;
        let tick = i64::from(anchor.get()) + (now - due - offset).div_euclid(self.period.max(1));
        Some(Tick::new(tick.clamp(0, u32::MAX.into()) as u32))
    }

    /// The newest tick that is due to be shown. None while the clock stands.
    pub(super) fn due_tick(&self, now: Duration) -> Option<Tick> {
        self.tick_at(signed_micros(now), self.offsets.map(|it| it.send + it.delay)?)
    }

    /// When a tick is due to be shown.
    pub(super) fn shown_at(&self, tick: Tick) -> Option<Duration> {
        let time = self.time_of(tick, self.offsets.map(|it| it.send + it.delay)?)?;
        Some(duration(time).unwrap_or_default())
    }

    /// The newest tick that a command which leaves now is too late for.
    pub(super) fn closed_tick(&self, now: Duration) -> Option<Tick> {
        self.tick_at(signed_micros(now), self.offsets?.send)
    }

    /// The same, but never far past the newest frame. A server can stand still unheard, and all later
    /// commands would wait behind one that named a far tick.
    pub(super) fn surely_closed_tick(&self, now: Duration) -> Option<Tick> {
        let (newest, _) = self.anchor?;
        let delay = u32::try_from(self.offsets?.delay / self.period.max(1)).unwrap_or(u32::MAX);
        Some(self.closed_tick(now)?.min(newest + self.depth() + delay + TRUSTED_TICKS))
    }

    /// The most ticks to be ahead by. It comes down to the window only as the delay grows, so that
    /// the picture does not freeze.
    pub(super) fn depth(&self) -> u32 {
        let ticks = |it: Offsets| (it.deficit as u64).div_ceil(self.period.max(1) as u64);
        let extra = |it| u32::try_from(ticks(it)).unwrap_or(u32::MAX);
        self.offsets.map_or(0, |it| it.window.saturating_add(extra(it)))
    }

    pub(super) fn input_delay(&self) -> Duration {
        self.offsets.and_then(|it| duration(it.delay)).unwrap_or_default()
    }

    pub(super) fn next_probe_at(&self) -> Duration {
        let Some((last, closed)) = self.probed else { return Duration::ZERO };
        let closes = closed.zip(self.offsets).and_then(|(it, at)| self.time_of(it + 1, at.send));
        let next = closes.unwrap_or(i64::MAX);
        duration(next.clamp(last + LEAST_PROBE_GAP, last + LONGEST_PROBE_GAP)).unwrap_or_default()
    }

    /// The time for a probe to bear, if one is due. It is when the tick's commands should have left,
    /// so the trip includes the wait for the host's next frame.
    pub(super) fn take_probe(&mut self, now: Duration) -> Option<u64> {
        if now < self.next_probe_at() {
            return None;
        }
        let (closed, now) = (self.closed_tick(now), signed_micros(now));
        let has_closed = self.probed.is_some_and(|(_, last)| last.is_some() && closed > last);
        let closed_at = closed.zip(self.offsets).and_then(|(it, at)| self.time_of(it, at.send));
        let time = closed_at.filter(|_| has_closed).unwrap_or(now).clamp(0, now) as u64;
        let time = self.probes.back().map_or(time, |last| time.max(last + 1));
        self.probed = Some((now, closed));
        if self.probes.len() == REPEATED_PROBES {
            self.probes.pop_front();
        }
        self.probes.push_back(time);
        Some(time)
    }

    pub(super) fn probes(&self) -> impl DoubleEndedIterator<Item = u64> {
        self.probes.iter().copied()
    }
}
