//! How far one peer has come: which state it has, and which of its hashes are checked.

use std::collections::VecDeque;
use std::time::Duration;

use instep_core::{StateHash, Tick};

use crate::tick_log::TickLog;
use crate::{Farewell, Limits};

/// A peer that reports a tick this soon after it was due has caught up.
const CAUGHT_UP: Duration = Duration::from_secs(2);
/// A peer that is catching up has made progress whenever its lag has shrunk by this.
const LEAST_GAIN: Duration = Duration::from_secs(1);

/// Why a peer needs a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    Join,
    Repair,
    /// A relay has voided a command in a tick that the peer had been sent.
    Rollback,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// It waits for a keyframe of `verified` or a later tick.
    Waiting(Need),
    /// A keyframe is on its way to it.
    Loading(Need),
    Running,
}

/// A reported hash that is wrong.
#[derive(Clone, Copy)]
pub(super) struct Mismatch {
    pub(super) tick: Tick,
    pub(super) right: StateHash,
    pub(super) reported: StateHash,
}

/// What a peer says of its present state.
#[derive(Default)]
pub(super) struct Claims {
    /// The tick at which its host declared the match over.
    pub(super) over_at: Option<Tick>,
    /// A tick at which it had the game's outcome.
    pub(super) decided_at: Option<Tick>,
    /// The panic that stopped it.
    pub(super) fault: Option<String>,
}

pub(super) struct Progress {
    stage: Stage,
    /// Changes whenever the peer's state is given up, so that reports on the old one are known.
    epoch: u32,
    /// Whether it has come near the newest tick since its last restore, and so has a vote.
    is_caught_up: bool,
    /// The tick that it had when it was placed.
    first: Tick,
    /// The last frame that it was sent.
    sent: Tick,
    /// The last tick at which it was right.
    verified: Tick,
    /// The last tick at which it was told so.
    told: Tick,
    /// Its hashes of the ticks after `verified`, each with when it came.
    reports: VecDeque<(StateHash, Duration)>,
    placed_at: Duration,
    /// When it last came nearer to having caught up, and its lag then.
    gained: (Duration, Duration),
    /// Until then it is sent no snapshot.
    rests_until: Option<Duration>,
    pub(super) claims: Claims,
}

impl Progress {
    /// A joiner, which waits for a keyframe of this tick or a later one.
    pub(super) fn new(now: Duration, epoch: u32, from: Tick) -> Progress {
        Progress {
            stage: Stage::Waiting(Need::Join),
            epoch,
            is_caught_up: false,
            first: from,
            sent: from,
            verified: from,
            told: from,
            reports: VecDeque::new(),
            placed_at: now,
            gained: (now, Duration::MAX),
            rests_until: None,
            claims: Claims::default(),
        }
    }

    /// A returning peer that keeps its state at `tick`, and is right up to `verified`.
    pub(super) fn continuing(now: Duration, epoch: u32, verified: Tick, tick: Tick) -> Progress {
        let joiner = Progress::new(now, epoch, verified);
        Progress { stage: Stage::Running, is_caught_up: true, sent: tick, ..joiner }
    }

    /// Gives up the peer's state. It then waits for a keyframe of `from` or a later tick.
    pub(super) fn abandon(&mut self, now: Duration, need: Need, from: Tick) {
        let stage = match self.stage {
            Stage::Waiting(unmet) | Stage::Loading(unmet) => Stage::Waiting(unmet),
            Stage::Running => Stage::Waiting(need),
        };
        *self = Progress { stage, ..Progress::new(now, self.epoch.wrapping_add(1), from) };
    }

    /// Has a waiting peer go without its keyframe for a while.
    pub(super) fn rest(&mut self, until: Duration) {
        self.rests_until = Some(until);
    }

    /// Ends its rest if that is due. It then waits for a keyframe of `fresh` or a later tick.
    pub(super) fn wake(&mut self, now: Duration, fresh: Tick) {
        if self.rests_until.take_if(|until| *until <= now).is_some() {
            self.verified = self.verified.max(fresh);
            self.told = self.verified;
        }
    }

    /// Whether it has no state, and none is on its way.
    pub(super) fn is_waiting(&self) -> bool {
        matches!(self.stage, Stage::Waiting(_))
    }

    /// The oldest keyframe that will do, if it is to get one now.
    pub(super) fn awaited(&self) -> Option<Tick> {
        (self.is_waiting() && self.rests_until.is_none()).then_some(self.verified)
    }

    /// Notes that it has fetched one more piece.
    pub(super) fn note_fetched(&mut self, now: Duration) {
        if !self.is_running() {
            self.gained.0 = now;
        }
    }

    pub(super) fn start_loading(&mut self, now: Duration, tick: Tick) {
        if let Stage::Waiting(need) = self.stage {
            *self =
                Progress { stage: Stage::Loading(need), ..Progress::new(now, self.epoch, tick) };
        }
    }

    /// Says why it was loading, if it was.
    pub(super) fn finish_loading(&mut self, head: Tick) -> Option<Need> {
        let Stage::Loading(need) = self.stage else { return None };
        (self.stage, self.is_caught_up) = (Stage::Running, self.verified == head);
        Some(need)
    }

    /// The next frame to send, if there is one up to `horizon`.
    pub(super) fn take_frame(&mut self, horizon: Tick) -> Option<Tick> {
        let is_due = self.sent < horizon && !self.is_waiting();
        self.sent = is_due.then(|| self.sent + 1)?;
        Some(self.sent)
    }

    pub(super) fn take_report(
        &mut self,
        now: Duration,
        (tick, hash): (Tick, StateHash),
        log: &TickLog,
    ) -> Result<(), Farewell> {
        if !self.is_running() || tick != self.reported() + 1 || tick > self.sent {
            return Err(Farewell::protocol(format!("it reported tick {tick} out of turn")));
        }
        self.reports.push_back((hash, now));
        let lag = log.entry(tick).map_or(Duration::MAX, |entry| now.saturating_sub(entry.due));
        if !self.is_caught_up && self.gained.1.saturating_sub(lag) >= LEAST_GAIN {
            self.gained = (now, lag);
        }
        self.is_caught_up |= tick == log.head() || lag <= CAUGHT_UP;
        Ok(())
    }

    /// Compares its reports with the hashes that are known, up to the first that is wrong.
    pub(super) fn check_reports(&mut self, log: &TickLog) -> Result<(), Mismatch> {
        while let Some(right) = log.hash(self.verified + 1)
            && let Some((reported, _)) = self.reports.pop_front()
        {
            if reported != right {
                return Err(Mismatch { tick: self.verified + 1, right, reported });
            }
            self.verified = self.verified + 1;
        }
        Ok(())
    }

    /// The last tick that it has right, if it has not been told so yet.
    pub(super) fn take_newly_verified(&mut self) -> Option<Tick> {
        (std::mem::replace(&mut self.told, self.verified) < self.verified).then_some(self.verified)
    }

    /// Its unchecked hash of a tick, and when that came.
    pub(super) fn report(&self, tick: Tick) -> Option<(StateHash, Duration)> {
        self.reports.get(tick.since(self.verified).checked_sub(1)? as usize).copied()
    }

    /// Since when it has owed the server a report or a restore. A peer that waits for the server
    /// owes nothing, and one that is catching up owes only since its last progress.
    pub(super) fn owing_since(
        &self,
        log: &TickLog,
        delay: Duration,
        limits: &Limits,
    ) -> Option<Duration> {
        let grace = self
            .gained
            .0
            .saturating_sub(self.placed_at)
            .min(limits.catch_up.saturating_sub(limits.lag));
        let is_in_reach = || log.weight_after(self.verified) <= limits.catch_up_bytes;
        let since = || self.placed_at + if is_in_reach() { grace } else { Duration::ZERO };
        match self.stage {
            Stage::Loading(_) => Some(since()),
            Stage::Running if self.claims.fault.is_none() => {
                log.entry(self.reported() + 1).map(|entry| (entry.due + delay).max(since()))
            }
            _ => None,
        }
    }

    /// A claim about a tick counts once the peer's hash of that tick is confirmed.
    pub(super) fn confirmed(&self, claim: Option<Tick>) -> Option<Tick> {
        claim.filter(|&tick| tick <= self.verified)
    }

    pub(super) fn is_running(&self) -> bool {
        self.stage == Stage::Running
    }

    pub(super) fn is_caught_up(&self) -> bool {
        self.is_caught_up
    }

    pub(super) fn epoch(&self) -> u32 {
        self.epoch
    }

    pub(super) fn sent(&self) -> Tick {
        self.sent
    }

    pub(super) fn verified(&self) -> Tick {
        self.verified
    }

    /// For how many ticks its present state has been right.
    pub(super) fn right_ticks(&self) -> u32 {
        self.verified.since(self.first)
    }

    pub(super) fn reported(&self) -> Tick {
        self.verified + self.reports.len() as u32
    }
}
