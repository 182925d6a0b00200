//! When ticks are due, and when spectators may have them.

use std::ops::RangeInclusive;
use std::time::Duration;

use instep_core::{Error, Setup, Tick};

use crate::Role;
use crate::protocol::{ToClient, micros};
use crate::tick_log::TickLog;

pub(super) const SPEEDS: RangeInclusive<f64> = 0.001..=10_000.0;
/// A server that falls further behind than this lets the time go, and does not hurry to make it up.
const MAX_ARREARS: Duration = Duration::from_millis(250);

pub(super) struct Clock {
    normal_period: Duration,
    period: Duration,
    is_paused: bool,
    /// When the next tick is due; none while the clock stands.
    next: Option<Duration>,
    spectator_delay: Duration,
    /// The newest tick that spectators may have.
    spectated: Tick,
}

impl Clock {
    /// A clock for a match whose ticks so far are in the log.
    pub(super) fn new(setup: &Setup, log: &TickLog, spectator_delay: Duration) -> Clock {
        let period = Duration::from_secs(1) / u32::from(setup.tick_rate().get());
        let delay_ticks = spectator_delay.div_duration_f64(period) as u32;
        // A resumed match must not show spectators the ticks that they were still waiting for.
        let hidden = if log.head() > log.oldest() { delay_ticks } else { 0 };
        let spectated = Tick::new(log.head().get().saturating_sub(hidden));
        Clock {
            normal_period: period,
            period,
            is_paused: false,
            next: None,
            spectator_delay,
            spectated,
        }
    }

    pub(super) fn period(&self) -> Duration {
        self.period
    }

    pub(super) fn is_paused(&self) -> bool {
        self.is_paused
    }

    pub(super) fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
    }

    pub(super) fn set_speed(&mut self, now: Duration, speed: f64) -> Result<(), Error> {
        if !SPEEDS.contains(&speed) {
            let (least, most) = SPEEDS.into_inner();
            return Err(Error::Invalid(format!("a speed is from {least} to {most}, not {speed}")));
        }
        self.period = self.normal_period.div_f64(speed).max(Duration::from_micros(1));
        self.next = self.next.map(|next| next.min(now + self.period));
        Ok(())
    }

    pub(super) fn pace(&self) -> ToClient {
        ToClient::Pace { period_micros: micros(self.period), is_paused: self.is_paused }
    }

    pub(super) fn time_to_tick(&self, now: Duration) -> Option<Duration> {
        self.next.map(|next| next.saturating_sub(now))
    }

    /// If a tick is due, says since when, and moves on to the next.
    pub(super) fn take_tick(&mut self, now: Duration, may_tick: bool) -> Option<Duration> {
        if !may_tick || self.is_paused {
            self.next = None;
            return None;
        }
        let due = Some(*self.next.get_or_insert(now + self.period)).filter(|&due| due <= now)?;
        let due = due.max(now.saturating_sub(MAX_ARREARS));
        self.next = Some(due + self.period);
        Some(due)
    }

    /// Lets spectators have the ticks whose delay is over.
    pub(super) fn release_ticks(&mut self, now: Duration, log: &TickLog) {
        let due_by = now.checked_sub(self.spectator_delay);
        while let Some(next) = log.entry(self.spectated.max(log.oldest()) + 1)
            && Some(next.due) <= due_by
        {
            self.spectated = self.spectated.max(log.oldest()) + 1;
        }
    }

    pub(super) fn delay(&self, role: Role) -> Duration {
        if role == Role::Spectator { self.spectator_delay } else { Duration::ZERO }
    }

    /// The newest tick that a peer in this role may have.
    pub(super) fn horizon(&self, role: Role, log: &TickLog) -> Tick {
        if self.delay(role).is_zero() { log.head() } else { self.spectated }
    }
}
