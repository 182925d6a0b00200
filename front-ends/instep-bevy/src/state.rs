//! A match's status, as a Bevy state.

use bevy_state::prelude::States;
use instep::front::Status;

/// The match's [`Status`], for `OnEnter` and `in_state`. The status itself has the outcome, or the
/// cause of a failure. A status that comes and goes between two frames is not seen.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatchState {
    /// There is no [`CurrentMatch`](crate::CurrentMatch).
    #[default]
    NoMatch,
    /// Reaching the server, or loading.
    Connecting,
    /// Waiting for other players.
    Waiting,
    /// Ticks are running, or the match is paused.
    Playing,
    /// This peer has desynced, and is getting a snapshot.
    Repairing,
    /// Running ticks that this peer has missed.
    CatchingUp,
    /// The server is lost, and may come back.
    Reconnecting,
    /// The match has ended.
    Over,
    /// The match cannot go on.
    Failed,
}

impl From<&Status> for MatchState {
    fn from(status: &Status) -> MatchState {
        match status {
            Status::Connecting => MatchState::Connecting,
            Status::Waiting => MatchState::Waiting,
            Status::Repairing => MatchState::Repairing,
            Status::CatchingUp => MatchState::CatchingUp,
            Status::Reconnecting => MatchState::Reconnecting,
            Status::Over(_) => MatchState::Over,
            Status::Failed(_) => MatchState::Failed,
            _ => MatchState::Playing,
        }
    }
}
