//! When a match starts, when it ends, and when each peer may go.

use std::time::Duration;

use instep_core::{Error, Tick};

use super::connection::{Connection, running_players};
use super::peers::Peers;
use super::replay_writer::Waiter;
use super::timeline::Timeline;
use super::{Link, Mode, ServerConfig, ServerStatus};
use crate::{Farewell, Limits, Reason, Role};

/// What is to happen now.
pub(super) enum Step {
    Start,
    End,
    /// This peer has finished, and is not needed.
    Release(Link),
    Close,
}

pub(super) struct Lifecycle {
    status: ServerStatus,
    /// When the match came to its present status; none until the next call says what time it is.
    since: Option<Duration>,
    /// Whether it gathers the players who were there before, and not all.
    is_resuming: bool,
    /// When the first of them was back.
    returned_at: Option<Duration>,
    /// Whether the game itself says when it is over.
    has_outcome: bool,
    /// When a player was last connected, or the match paused. None until a player has come.
    attended_at: Option<Duration>,
}

impl Lifecycle {
    pub(super) fn new(is_resuming: bool, has_outcome: bool) -> Lifecycle {
        let status = ServerStatus::Gathering;
        Lifecycle {
            status,
            since: None,
            is_resuming,
            returned_at: None,
            has_outcome,
            attended_at: None,
        }
    }

    pub(super) fn status(&self) -> ServerStatus {
        self.status
    }

    /// Who waits for the replay's next sync.
    pub(super) fn sync_waiter(&self, peers: &Peers) -> Waiter {
        match self.status {
            ServerStatus::Ending => Waiter::End,
            _ if peers.has_predictors() => Waiter::Events,
            _ => Waiter::Nobody,
        }
    }

    /// Moves on to a later status. Says whether it was one.
    pub(super) fn enter(&mut self, status: ServerStatus, tick: Tick) -> bool {
        let is_later = status > self.status;
        if is_later {
            tracing::info!(
                tick = tick.get(),
                "the match is {}",
                format!("{status:?}").to_lowercase()
            );
            (self.status, self.since) = (status, None);
        }
        is_later
    }

    /// The next step that is due. Take it before asking again.
    pub(super) fn poll(
        &mut self,
        now: Duration,
        peers: &Peers,
        timeline: &Timeline,
        config: &ServerConfig,
    ) -> Option<Step> {
        let waited = now - *self.since.get_or_insert(now);
        let is_awaited = timeline.clock.is_paused() && self.attended_at.is_some();
        if players(peers).next().is_some() || is_awaited {
            self.attended_at = Some(now);
        }
        match self.status {
            ServerStatus::Gathering => self.is_gathered(now, peers, config).then_some(Step::Start),
            ServerStatus::Playing => {
                self.is_over(now, peers, timeline, config).then_some(Step::End)
            }
            ServerStatus::Ending => wind_down(waited, peers, timeline, config),
            ServerStatus::Over => None,
        }
    }

    fn is_gathered(&mut self, now: Duration, peers: &Peers, config: &ServerConfig) -> bool {
        let running = running_players(&peers.connections).count();
        if !self.is_resuming {
            return running == usize::from(config.seats);
        }
        self.returned_at = self.returned_at.or((running > 0).then_some(now));
        self.returned_at.is_some_and(|first| {
            running == peers.seats.present().count()
                || (running > 0 && now - first > config.limits.silence)
        })
    }

    fn is_over(
        &self,
        now: Duration,
        peers: &Peers,
        timeline: &Timeline,
        config: &ServerConfig,
    ) -> bool {
        let is_relay = config.mode == Mode::Relay;
        let is_abandoned = self.attended_at.is_some_and(|at| now - at > config.limits.abandonment);
        (is_relay && is_abandoned)
            || match config.last_tick {
                Some(last) => timeline.log().head() >= last,
                None => timeline.outcome().is_some() || (is_relay && self.is_declared_over(peers)),
            }
    }

    /// Whether most players have declared the match over, from states that were right. In a game
    /// that has an outcome, one player cannot end it so while the others are away.
    fn is_declared_over(&self, peers: &Peers) -> bool {
        let progress = players(peers).map(|player| &player.progress);
        let votes = progress.filter_map(|player| player.confirmed(player.claims.over_at)).count();
        2 * votes > players(peers).count() && (votes > 1 || !self.has_outcome)
    }
}

fn wind_down(
    waited: Duration,
    peers: &Peers,
    timeline: &Timeline,
    config: &ServerConfig,
) -> Option<Step> {
    let (last, Limits { vote, lag, .. }) = (timeline.log().head(), &config.limits);
    let is_settled = timeline.is_settled() && peers.evidence().is_empty();
    if (is_settled && peers.connections.is_empty())
        || waited.saturating_sub(config.spectator_delay) > *lag
    {
        return Some(Step::Close);
    }
    // A relay may yet need a player's snapshot, but no straggler keeps the rest for long.
    let straggles = |peer| !has_finished(peer, last) && timeline.clock.delay(peer.role).is_zero();
    let are_needed = config.mode == Mode::Relay
        && waited < *vote
        && (!is_settled || peers.connections.values().any(straggles));
    // No peer is told that the match is over while a power cut could still undo that.
    if are_needed || timeline.durable_tick() < last {
        return None;
    }
    let mut done = peers.connections.iter().filter(|(_, peer)| has_finished(peer, last));
    done.find(|(link, _)| !peers.evidence().concerns(**link)).map(|(&link, _)| Step::Release(link))
}

fn players(peers: &Peers) -> impl Iterator<Item = &Connection> {
    peers.connections.values().filter(|peer| peer.role != Role::Spectator)
}

/// Whether a peer has the last tick, with the right hash.
fn has_finished(peer: &Connection, last: Tick) -> bool {
    peer.progress.is_running() && peer.progress.verified() == last
}

pub(super) fn finished(last: Tick) -> Farewell {
    Farewell::new(Reason::Finished, format!("the match ended at tick {last}"))
}

/// What a peer is told if it is still there when the server closes.
pub(super) fn last_farewell(peer: &Connection, last: Tick, fault: Option<&Error>) -> Farewell {
    match fault {
        Some(fault) => Farewell::new(Reason::Fault, fault),
        None if has_finished(peer, last) => finished(last),
        None => Farewell::new(Reason::Stopped, "the server has stopped"),
    }
}
