//! What a client tells its host.

use std::time::Duration;

use instep_core::{Error, Tick};

use super::FieldPath;
use crate::{Farewell, Role};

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
    /// The client has replaced its wrong state with a snapshot of this tick.
    #[non_exhaustive]
    Repaired { tick: Tick },
    /// A drill has damaged this field at this tick, or could not.
    #[non_exhaustive]
    Drilled { tick: Tick, damage: Result<FieldPath, Error> },
    /// One of this player's commands panicked the game in this tick. The match went on without it.
    #[non_exhaustive]
    CommandVoided { tick: Tick, fault: String },
    /// A side message, such as chat.
    #[non_exhaustive]
    Message { bytes: Vec<u8> },
    /// The connection has ended. The transport should make another.
    Disconnected(Farewell),
}

/// How a client is doing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientStats {
    /// The round trip, as the server measures it.
    pub round_trip: Duration,
    /// How long ticks are held back to hide jitter.
    pub buffer: Duration,
    /// Ticks that have arrived and have not run yet.
    pub ticks_in_hand: usize,
    /// Ticks that came more than half a tick too late for the buffer.
    pub late_ticks: u32,
    /// Commands that the client still keeps, since they are not yet safe in the server's replay.
    pub unconfirmed_commands: usize,
    /// While it is loading, the share of the snapshot that has come, from 0 to 1.
    pub loaded: f32,
    /// The memory that recent states take, in a relay.
    pub history_bytes: u64,
    /// How often the client was repaired.
    pub resyncs: u32,
}
