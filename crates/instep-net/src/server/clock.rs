//! When ticks happen, and how a match starts and ends.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::Duration;

use instep_core::{Error, Input, Presence, Tick, View};
use instep_replay::{MAX_ANNOUNCED_TICKS, MAX_TICK_BYTES};

use super::{Server, ServerStatus, seats};
use crate::log::Entry;
use crate::protocol::{ToClient, micros};
use crate::{Farewell, Reason, Role};

/// A server that falls further behind than this lets the time go, and does not hurry to make it up.
const MAX_ARREARS: Duration = Duration::from_millis(250);
/// Time-outs and chores are looked at this often.
const IDLE_WAIT: Duration = Duration::from_millis(50);
const BUSY_WAIT: Duration = Duration::from_millis(2);

pub(super) struct Clock {
    normal_period: Duration,
    period: Duration,
    is_paused: bool,
    /// When the next tick is due; none while the clock stands.
    next: Option<Duration>,
    /// The newest tick that spectators may have.
    pub(super) spectated: Tick,
    /// When the match came to its present status; none until the first call says what time it is.
    since: Option<Duration>,
    /// Whether it gathers the players who were there before, and not all.
    pub(super) is_resuming: bool,
    /// Ticks that a resumed replay holds without their hashes.
    pub(super) carried: VecDeque<Vec<Input>>,
}

impl Clock {
    pub(super) fn new(view: &View) -> Clock {
        let period = Duration::from_secs(1) / u32::from(view.setup().tick_rate().get());
        Clock {
            normal_period: period,
            period,
            is_paused: false,
            next: None,
            spectated: view.tick(),
            since: None,
            is_resuming: false,
            carried: VecDeque::new(),
        }
    }

    pub(super) fn pace(&self) -> ToClient {
        ToClient::Pace { period_micros: micros(self.period), is_paused: self.is_paused }
    }
}

impl Server {
    /// The speeds that the clock can run at.
    pub const SPEEDS: RangeInclusive<f64> = 0.001..=10_000.0;

    /// How long the host can sleep before the next [`Server::advance`], if no message comes.
    pub fn time_to_wait(&self, now: Duration) -> Duration {
        let is_busy = self.keyframes.is_busy() || self.cases.is_busy();
        let longest = if is_busy { BUSY_WAIT } else { IDLE_WAIT };
        self.clock.next.map_or(longest, |next| next.saturating_sub(now).min(longest))
    }

    /// Starts the clock without waiting for every seat to be filled.
    pub fn start(&mut self) {
        if self.status != ServerStatus::Gathering {
            return;
        }
        for (number, seat) in (0..=u8::MAX).zip(&mut self.seats) {
            if seat.link.is_none() {
                seat.depart(number, Presence::Dropped);
            }
        }
        self.enter(ServerStatus::Playing);
    }

    /// Stops the clock, or lets it go on. Commands wait, and peers can join.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.clock.is_paused = is_paused;
        self.announce_pace();
    }

    /// Whether the clock is stopped.
    pub fn is_paused(&self) -> bool {
        self.clock.is_paused
    }

    /// The time from one tick to the next, at the present speed.
    pub fn period(&self) -> Duration {
        self.clock.period
    }

    /// Runs the clock this many times as fast as the Setup says. It changes no hash.
    ///
    /// # Errors
    /// If it is not one of [`Server::SPEEDS`].
    pub fn set_speed(&mut self, speed: f64) -> Result<(), Error> {
        if !Server::SPEEDS.contains(&speed) {
            let (least, most) = Server::SPEEDS.into_inner();
            return Err(Error::Invalid(format!("a speed is from {least} to {most}, not {speed}")));
        }
        self.clock.period = self.clock.normal_period.div_f64(speed).max(Duration::from_micros(1));
        self.clock.next = self.clock.next.map(|next| next.min(self.now + self.clock.period));
        self.announce_pace();
        Ok(())
    }

    /// Makes the newest tick the last. The match is over once every peer has confirmed it.
    pub fn end(&mut self) {
        if self.status < ServerStatus::Ending {
            self.enter(ServerStatus::Ending);
        }
    }

    /// Ends the match at once: closes every link, and makes the replay whole.
    pub fn close(&mut self) {
        let farewell = match &self.failure {
            Some(fault) => Farewell::new(Reason::Fault, fault),
            None => Farewell::new(Reason::Stopped, "the server has stopped"),
        };
        if self.status == ServerStatus::Over {
            return;
        }
        self.close_cases();
        self.enter(ServerStatus::Over);
        for link in self.links() {
            let is_done = self.failure.is_none() && self.has_finished(link);
            self.dismiss(link, if is_done { self.finished() } else { farewell.clone() });
        }
        self.keyframes = Default::default();
        self.record_agreed();
        if !self.is_relay() && self.failure.is_none() {
            self.write(|recorder, view| recorder.keyframe(&view.snapshot()));
        }
        if let Some(Err(error)) = self.recorder.take().map(instep_replay::Recorder::finish) {
            self.stop_recording(error);
        }
    }

    pub(super) fn fail(&mut self, error: Error) {
        tracing::error!("{error}");
        self.failure = Some(error);
        self.close();
    }

    /// The newest tick that a peer in this role may have.
    pub(super) fn horizon(&self, role: Role) -> Tick {
        if self.delay(role).is_zero() { self.log.head() } else { self.clock.spectated }
    }

    pub(super) fn delay(&self, role: Role) -> Duration {
        if role == Role::Spectator { self.config.spectator_delay } else { Duration::ZERO }
    }

    fn enter(&mut self, status: ServerStatus) {
        tracing::info!(tick = %self.log.head(), "the match is {}", format!("{status:?}").to_lowercase());
        (self.status, self.clock.since, self.clock.next) = (status, None, None);
    }

    fn announce_pace(&mut self) {
        self.links().into_iter().for_each(|link| self.send(link, &self.clock.pace()));
    }

    pub(super) fn tend_phase(&mut self) {
        let waited = self.now - *self.clock.since.get_or_insert(self.now);
        let is_running =
            |seat: &seats::Seat| seat.link.is_some_and(|link| self.members[&link].is_running());
        match self.status {
            ServerStatus::Gathering if self.clock.is_resuming => {
                let are_back = self.seats.iter().all(|seat| !seat.is_present || is_running(seat));
                let is_any_back = self.seats.iter().any(is_running);
                if are_back || (is_any_back && waited > self.config.limits.silence) {
                    self.start();
                }
            }
            ServerStatus::Gathering if self.seats.iter().all(is_running) => self.start(),
            ServerStatus::Ending => self.tend_ending(waited),
            _ => {}
        }
        let is_at_last = self.config.last_tick.is_some_and(|last| self.log.head() >= last);
        if self.status == ServerStatus::Playing && (is_at_last || self.players_say_over()) {
            self.end();
        }
        let due_by = self.now.checked_sub(self.config.spectator_delay);
        while self.log.entry(self.clock.spectated + 1).is_some_and(|next| Some(next.due) <= due_by)
        {
            self.clock.spectated = self.clock.spectated + 1;
        }
    }

    fn players_say_over(&self) -> bool {
        let players = || self.members.values().filter(|member| member.role != Role::Spectator);
        self.is_relay()
            && self.config.last_tick.is_none()
            && 2 * players().filter(|player| player.says_over()).count() > players().count()
    }

    fn has_finished(&self, link: super::Link) -> bool {
        let member = &self.members[&link];
        member.is_running() && member.verified == self.log.head()
    }

    fn finished(&self) -> Farewell {
        Farewell::new(Reason::Finished, format!("the match ended at tick {}", self.log.head()))
    }

    fn tend_ending(&mut self, waited: Duration) {
        // A relay may yet need a player's snapshot, but no straggler keeps the rest for long.
        let is_unsettled = || {
            let has_straggler = self.members.iter().any(|(&link, member)| {
                !self.has_finished(link) && self.delay(member.role).is_zero()
            });
            has_straggler || !self.cases.is_empty()
        };
        let are_needed = self.is_relay() && waited < self.config.limits.vote && is_unsettled();
        for link in self.links() {
            if !are_needed && self.has_finished(link) && !self.cases.concern(link) {
                self.dismiss(link, self.finished());
            }
        }
        // Where the last votes were lost with their voters, one of them may come back.
        let is_agreed = self.agreed == self.log.head() || waited > self.config.limits.silence;
        let is_done = self.members.is_empty() && self.cases.is_empty() && is_agreed;
        if is_done || waited.saturating_sub(self.config.spectator_delay) > self.config.limits.lag {
            self.close();
        }
    }

    /// A relay with nobody to vote cannot hold open ticks for ever.
    fn has_room_for_a_tick(&self) -> bool {
        let confirmed = self.recorder.as_ref().map_or(self.agreed, |recorder| recorder.tick());
        (self.log.head().since(confirmed) as usize) < MAX_ANNOUNCED_TICKS / 2
            && self.log.weight_after(confirmed) < MAX_TICK_BYTES as u64 / 2
    }

    pub(super) fn tick_if_due(&mut self) -> bool {
        if self.status != ServerStatus::Playing
            || self.clock.is_paused
            || !self.has_room_for_a_tick()
        {
            self.clock.next = None;
            return false;
        }
        let due = *self.clock.next.get_or_insert(self.now + self.clock.period);
        if due > self.now {
            return false;
        }
        let due = due.max(self.now.saturating_sub(MAX_ARREARS));
        self.clock.next = Some(due + self.clock.period);
        self.run_tick(due).map_err(|fault| self.fail(fault)).is_ok()
    }

    fn run_tick(&mut self, due: Duration) -> Result<(), Error> {
        let tick = self.log.head() + 1;
        let before: Vec<u32> = self.seats.iter().map(|seat| seat.recorded).collect();
        let inputs = self.clock.carried.pop_front().unwrap_or_else(|| {
            seats::gather(tick, &mut self.host_commands, &mut self.seats, &self.config.limits)
        });
        let hash = (!self.is_relay()).then(|| self.engine.run(&inputs)).transpose();
        self.write(|recorder, view| match &hash {
            Ok(Some(_)) => recorder.record(&inputs, view).and_then(|()| recorder.flush()),
            Err(Error::Fault(fault)) => recorder.fault(&inputs, fault),
            Ok(None) | Err(_) => recorder.announce(&inputs),
        });
        let hash = hash?;
        self.log.push(Entry { inputs: inputs.into(), hash, due });
        if hash.is_some() {
            self.agreed = tick;
        }
        for (place, before) in before.into_iter().enumerate() {
            let seats::Seat { link, recorded: number, .. } = self.seats[place];
            if let Some(link) = link.filter(|_| number != before) {
                self.send(link, &ToClient::Recorded { number });
            }
        }
        Ok(())
    }
}
