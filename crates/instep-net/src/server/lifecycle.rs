//! When a match starts and when it is over.

use std::time::Duration;

use instep_core::Tick;

use super::connection::{Connection, Connections, running_players};
use super::seats::Seats;
use super::{ServerConfig, ServerStatus};
use crate::Role;

pub(super) struct Lifecycle {
    status: ServerStatus,
    /// When the match came to its present status; none until the next call says what time it is.
    since: Option<Duration>,
    /// Whether it gathers the players who were there before, and not all.
    is_resuming: bool,
    /// Whether the game itself says when it is over.
    has_outcome: bool,
    /// When a player was last connected, or the match paused. None until a player has come.
    attended_at: Option<Duration>,
}

impl Lifecycle {
    pub(super) fn new(is_resuming: bool, has_outcome: bool) -> Lifecycle {
        Lifecycle {
            status: ServerStatus::Gathering,
            since: None,
            is_resuming,
            has_outcome,
            attended_at: None,
        }
    }

    pub(super) fn status(&self) -> ServerStatus {
        self.status
    }

    /// Moves on to a later status. Says whether it was one.
    pub(super) fn enter(&mut self, status: ServerStatus, tick: Tick) -> bool {
        let is_later = status > self.status;
        if is_later {
            tracing::info!(%tick, "the match is {}", format!("{status:?}").to_lowercase());
            (self.status, self.since) = (status, None);
        }
        is_later
    }

    /// How long the match has had its present status.
    pub(super) fn waited(&mut self, now: Duration) -> Duration {
        now - *self.since.get_or_insert(now)
    }

    pub(super) fn is_gathered(
        &mut self,
        now: Duration,
        seats: &Seats,
        connections: &Connections,
        config: &ServerConfig,
    ) -> bool {
        let (waited, running) = (self.waited(now), running_players(connections).count());
        if self.is_resuming {
            running == seats.present().count() || (running > 0 && waited > config.limits.silence)
        } else {
            running == usize::from(config.seats)
        }
    }

    /// Whether most players have declared the match over, from states that were right. In a game
    /// that has an outcome, one player cannot end it so while the others are away.
    pub(super) fn is_declared_over(&self, connections: &Connections) -> bool {
        let progress = players(connections).map(|player| &player.progress);
        let votes = progress.filter_map(|player| player.confirmed(player.claims.over_at)).count();
        2 * votes > players(connections).count() && (votes > 1 || !self.has_outcome)
    }

    /// How long ago the last player went. Time in a pause does not count.
    pub(super) fn abandoned_for(
        &mut self,
        now: Duration,
        connections: &Connections,
        is_paused: bool,
    ) -> Option<Duration> {
        if players(connections).next().is_some() || (is_paused && self.attended_at.is_some()) {
            self.attended_at = Some(now);
        }
        self.attended_at.map(|since| now - since).filter(|time| !time.is_zero())
    }
}

fn players(connections: &Connections) -> impl Iterator<Item = &Connection> {
    connections.values().filter(|peer| peer.role != Role::Spectator)
}

/// Whether a peer has the last tick, with the right hash.
pub(super) fn has_finished(peer: &Connection, last: Tick) -> bool {
    peer.progress.is_running() && peer.progress.verified() == last
}
