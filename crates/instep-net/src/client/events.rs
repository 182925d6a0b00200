//! What a client tells its host.

use std::time::Duration;

use instep_core::{Error, Tick};

use super::FieldPath;
use crate::{Farewell, Fate, Role};

/// Names a command that was given with [`Client::submit_tracked`](crate::Client::submit_tracked). A
/// later command of the same client has a greater handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommandHandle(pub(super) u64);

/// What a client is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientStatus {
    /// The client is not connected. The transport should connect it.
    Offline,
    /// The client waits for a snapshot: to join, to be repaired or to be rolled back.
    Loading,
    /// The client runs ticks that the others have already run.
    CatchingUp,
    /// The client has caught up with the match.
    Playing,
    /// The client is out of the match. [`Client::farewell`](crate::Client::farewell) says why.
    Ended,
}

/// What a client tells its host.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are described with their variants")]
pub enum ClientEvent {
    /// The client has loaded the match for the first time, and has run no tick: attach watchers now.
    #[non_exhaustive]
    Joined { role: Role, tick: Tick },
    /// The client's hash was wrong at this tick. Save [`Client::evidence`](crate::Client::evidence) now,
    /// since a game in a wrong state may be about to crash.
    #[non_exhaustive]
    Desync { tick: Tick },
    /// The server has both sides of that desync, so the client's own file is not needed.
    #[non_exhaustive]
    EvidenceKept { tick: Tick },
    /// The client has replaced its wrong state with the right one of this tick.
    #[non_exhaustive]
    Repaired { tick: Tick },
    /// A drill has damaged this field at this tick, or could not.
    #[non_exhaustive]
    Drilled { tick: Tick, damage: Result<FieldPath, Error> },
    /// One of this player's commands panicked the game in this tick. The match went on without it.
    #[non_exhaustive]
    CommandVoided { tick: Tick, fault: String },
    /// It is now certain what became of a tracked command. Each gets this once, in the order given.
    #[non_exhaustive]
    CommandSettled { command: CommandHandle, fate: Fate },
    /// A side message, such as chat.
    #[non_exhaustive]
    Message { bytes: Vec<u8> },
    /// The connection has ended. The transport should make another.
    Disconnected(Farewell),
}

/// How a client is doing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ClientStats {
    /// The round trip, as the server measures it.
    pub round_trip: Duration,
    /// How long ticks are held back to hide jitter.
    pub buffer: Duration,
    /// Ticks that have arrived and have not run yet.
    pub ticks_in_hand: usize,
    /// Ticks that came more than half a tick too late for the buffer, or for the window of a client
    /// that predicts.
    pub late_ticks: u32,
    /// Commands that the client still keeps, since they are not yet safe in the server's replay.
    pub unconfirmed_commands: usize,
    /// While it is loading, the share of the snapshot that has come, from 0 to 1.
    pub loaded: f32,
    /// The memory that recent states take, in a relay.
    pub history_bytes: u64,
    /// How often the client was repaired.
    pub resyncs: u32,
    /// How many ticks [`Client::view`](crate::Client::view) is ahead of the verified state.
    pub ticks_ahead: u32,
    /// The part of the round trip that prediction does not hide now: the host's input delay, or more
    /// if the window or the budget is too small.
    pub input_delay: Duration,
    /// How often a prediction was wrong, and was run again.
    pub rollbacks: u64,
    /// The ticks that those rollbacks ran again.
    pub resimulated_ticks: u64,
    /// The most ticks that one rollback threw away.
    pub deepest_rollback: u32,
    /// The time that all rollbacks took.
    pub rollback_time: Duration,
    /// The time that the longest took.
    pub longest_rollback: Duration,
    /// Commands that ran later than the tick that they named.
    pub late_commands: u64,
}
