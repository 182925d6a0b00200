//! What the host decides, and what it is told.

use std::sync::Arc;
use std::time::Duration;

use instep_core::{Error, Id, Tick};

use crate::{Farewell, Pass, Role};

/// One field of a match's state, for a drill to damage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPath {
    /// The entity; none for a singleton.
    pub id: Option<Id>,
    /// The path, as a diff shows it.
    pub path: String,
}

impl FieldPath {
    /// A field of an entity's component, such as `squad.strength`.
    pub fn of_entity(id: Id, path: &str) -> FieldPath {
        FieldPath { id: Some(id), path: path.to_owned() }
    }

    /// A field of a singleton.
    pub fn of_singleton(path: &str) -> FieldPath {
        FieldPath { id: None, path: path.to_owned() }
    }
}

/// How to take part in a match.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientConfig {
    /// What to show at the door.
    pub pass: Pass,
    /// The program's name, for evidence.
    pub program: String,
    /// The program's version, for evidence.
    pub version: String,
    /// Assets that the client has, which the server need not send. The first 4,096 count.
    pub assets: Vec<Arc<[u8]>>,
    /// The most ticks in one [`Client::advance`](crate::Client::advance). Default: 8.
    pub ticks_per_frame: u32,
    /// The longest that a tick is held back to hide jitter. Default: 500 ms.
    pub max_buffer: Duration,
    /// In a relay, the memory for recent states, which evidence needs. Default: 128 MiB.
    pub history_bytes: u64,
    /// How long the server can say nothing before the link is given up. Default: 10 s.
    pub silence: Duration,
}

impl ClientConfig {
    /// The defaults, with this pass.
    pub fn new(pass: Pass) -> ClientConfig {
        ClientConfig {
            pass,
            program: "instep".to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            assets: Vec::new(),
            ticks_per_frame: 8,
            max_buffer: Duration::from_millis(500),
            history_bytes: 128 << 20,
            silence: Duration::from_secs(10),
        }
    }
}

/// What a client is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientStatus {
    /// It has no link. The transport should make one.
    Offline,
    /// It waits for a snapshot: to join, or to be repaired.
    Loading,
    /// It runs ticks that the others have run already.
    CatchingUp,
    /// It is level with the match.
    Playing,
    /// Its part is over. [`Client::farewell`](crate::Client::farewell) says why.
    Ended,
}

/// What a client tells its host.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are described with their variants")]
pub enum ClientEvent {
    /// It has the match for the first time, and has run no tick of it: attach watchers now.
    #[non_exhaustive]
    Joined { role: Role, tick: Tick },
    /// Its hash was wrong at this tick. Save [`Client::evidence`](crate::Client::evidence) now,
    /// since a game in a wrong state may be about to crash.
    #[non_exhaustive]
    Desync { tick: Tick },
    /// The server has both sides of that desync, so the client's own file is not needed.
    #[non_exhaustive]
    EvidenceKept { tick: Tick },
    /// It has restored a snapshot of this tick, in place of a wrong state.
    #[non_exhaustive]
    Repaired { tick: Tick },
    /// A drill has damaged this field at this tick, or could not.
    #[non_exhaustive]
    Drilled { tick: Tick, damage: Result<FieldPath, Error> },
    /// A side message.
    #[non_exhaustive]
    Message { bytes: Vec<u8> },
    /// The link has ended, and another is wanted.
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
    /// Ticks that have come and are not yet run.
    pub ticks_in_hand: usize,
    /// Ticks that came more than half a tick too late for the buffer.
    pub late_ticks: u32,
    /// Commands that the server has not yet recorded.
    pub unconfirmed_commands: usize,
    /// While it is loading, the share of the snapshot that has come, from 0 to 1.
    pub loaded: f32,
    /// The memory that recent states take, in a relay.
    pub history_bytes: u64,
    /// The times that it was repaired.
    pub resyncs: u32,
}
