//! What the server knows of one admitted peer.

use std::collections::VecDeque;
use std::time::Duration;

use instep_core::{StateHash, Tick};
use instep_replay::Build;

use crate::limits::Allowance;
use crate::outbox::{Assembly, Outbox};
use crate::protocol::micros;
use crate::{Farewell, Role};

/// A peer that has gone this long without a desync has its repairs forgiven.
const FORGIVEN_AFTER: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// It waits for a keyframe of this tick or a later one.
    Waiting {
        from: Tick,
    },
    /// A keyframe is on its way to it.
    Loading,
    Running,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Strikes {
    count: u32,
    last: Duration,
}

impl Strikes {
    /// Counts a desync, and gives the number in this run of them.
    pub(super) fn add(&mut self, now: Duration) -> u32 {
        let is_forgiven = now.saturating_sub(self.last) > FORGIVEN_AFTER;
        *self = Strikes { count: if is_forgiven { 1 } else { self.count + 1 }, last: now };
        self.count
    }
}

pub(super) struct Member {
    pub(super) role: Role,
    pub(super) build: Build,
    pub(super) stage: Stage,
    /// Changes whenever the peer's state is given up, so that reports on the old one are known.
    pub(super) epoch: u32,
    pub(super) is_repairing: bool,
    /// Whether it has come near the newest tick since its last restore, and so has a vote.
    pub(super) is_caught_up: bool,
    /// The tick at which it says that the match was over.
    pub(super) over_at: Option<Tick>,

    /// The last frame that it was sent.
    pub(super) sent: Tick,
    /// The last tick at which it was right.
    pub(super) verified: Tick,
    /// The last tick at which it was told so.
    pub(super) told: Tick,
    /// Its hashes of the ticks after `verified`, each with when it came.
    pub(super) reports: VecDeque<(StateHash, Duration)>,
    pub(super) fault: Option<String>,

    pub(super) synced_at: Duration,
    pub(super) heard_at: Duration,
    pub(super) pinged_at: Option<Duration>,
    /// When each ping that it has not answered was sent.
    pub(super) pings: VecDeque<Duration>,
    pub(super) round_trip: Option<Duration>,

    /// The replies that it has been given cause for, which is all that it may send.
    pub(super) replies: u64,
    /// Likewise for bytes of snapshots.
    pub(super) upload_room: u64,
    pub(super) side_messages: Allowance,
    /// A spectator's. A player's stay with the seat.
    pub(super) strikes: Strikes,

    pub(super) outbox: Outbox,
    pub(super) upload: Assembly,
    pub(super) live_bytes_sent: u64,
    pub(super) bulk_bytes_sent: u64,
    pub(super) bytes_received: u64,
    pub(super) resyncs: u32,
}

impl Member {
    pub(super) fn new(role: Role, build: Build, from: Tick, epoch: u32, now: Duration) -> Member {
        Member {
            role,
            build,
            stage: Stage::Waiting { from },
            epoch,
            is_repairing: false,
            is_caught_up: false,
            over_at: None,
            sent: from,
            verified: from,
            told: from,
            reports: VecDeque::new(),
            fault: None,
            synced_at: now,
            heard_at: now,
            pinged_at: None,
            pings: VecDeque::new(),
            round_trip: None,
            // One is for saying that the match is over.
            replies: 1,
            upload_room: 0,
            side_messages: Allowance::default(),
            strikes: Strikes::default(),
            outbox: Outbox::default(),
            upload: Assembly::default(),
            live_bytes_sent: 0,
            bulk_bytes_sent: 0,
            bytes_received: 0,
            resyncs: 0,
        }
    }

    /// Takes the peer to be right at `verified`, and to have the frames up to `sent`.
    pub(super) fn place(&mut self, stage: Stage, verified: Tick, sent: Tick, now: Duration) {
        (self.stage, self.verified, self.told, self.sent) = (stage, verified, verified, sent);
        self.synced_at = now;
        self.reports.clear();
    }

    pub(super) fn reported(&self) -> Tick {
        self.verified + self.reports.len() as u32
    }

    pub(super) fn is_running(&self) -> bool {
        self.stage == Stage::Running
    }

    pub(super) fn is_running_player(&self) -> bool {
        self.is_running() && self.role != Role::Spectator
    }

    /// Its word counts once its state at that tick is known to be right.
    pub(super) fn says_over(&self) -> bool {
        self.over_at.is_some_and(|tick| tick <= self.verified)
    }

    /// Pongs come in the order of their pings, so a peer cannot seem nearer than it is.
    pub(super) fn take_pong(&mut self, sent_micros: u64, now: Duration) -> Result<(), Farewell> {
        let sent = self.pings.pop_front().filter(|&sent| micros(sent) == sent_micros);
        let sample = now - sent.ok_or_else(|| Farewell::protocol("its pong answers no ping"))?;
        self.round_trip = Some((self.round_trip.unwrap_or(sample) * 7 + sample) / 8);
        Ok(())
    }

    pub(super) fn count_reply(&mut self) -> Result<(), Farewell> {
        let unasked = || Farewell::limit("it sent more replies than there were questions");
        self.replies = self.replies.checked_sub(1).ok_or_else(unasked)?;
        Ok(())
    }
}
