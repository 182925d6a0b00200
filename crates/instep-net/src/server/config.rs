//! What the host decides, and what it is told.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use instep_core::{Error, Tick};
use instep_replay::Build;

use crate::{Farewell, Keys, Limits, Role};

/// One connection to a server. A peer that comes back has a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Link(pub(super) u64);

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Who says which hash is right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// The server simulates, and is right.
    #[default]
    Authority,
    /// The server only orders commands. The players vote on hashes, and supply snapshots.
    Relay,
}

/// How far a match has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ServerStatus {
    /// It waits for its players.
    Gathering,
    /// The clock runs, unless it is paused.
    Playing,
    /// There are no more ticks. It waits for the last hashes.
    Ending,
    /// Every link is closed, and the replay is whole.
    Over,
}

type Admit = Arc<dyn Fn(&[u8]) -> Result<Role, String> + Send + Sync>;

/// How to host a match.
#[derive(Clone)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The program's name, for evidence.
    pub program: String,
    /// The program's version, for evidence.
    pub version: String,
    /// The id that passes must name.
    pub match_id: u64,
    /// The number of seats.
    pub seats: u8,
    /// Says whose a pass's secret is, or why it is refused. The refusal is logged and sent.
    pub admit: Admit,
    /// Whether the server simulates. Default: it does.
    pub mode: Mode,
    /// The tick to end at. Default: none, so the host calls [`Server::end`](crate::Server::end).
    pub last_tick: Option<Tick>,
    /// How long after the players a spectator gets each tick. Default: no time.
    pub spectator_delay: Duration,
    /// Whether to gather evidence of desyncs. Default: yes.
    pub gathers_evidence: bool,
    /// Whether packing snapshots and building evidence get threads of their own. If not, they are
    /// done a little at a time in [`Server::advance`](crate::Server::advance). Default: yes.
    pub uses_threads: bool,
    /// What a peer can take.
    pub limits: Limits,
    /// Where sequence numbers start. A test sets it near `u32::MAX` to see them wrap. A resumed
    /// match needs the same. Default: 0.
    #[doc(hidden)]
    pub counters_from: u32,
}

impl ServerConfig {
    /// A match of so many seats, open to the passes that these keys make.
    pub fn new(keys: &Keys, seats: u8) -> ServerConfig {
        let (match_id, keys) = (keys.match_id(), keys.clone());
        let refusal = || "the ticket's secret is not one of this match's".to_owned();
        ServerConfig {
            program: "instep".to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            match_id,
            seats,
            admit: Arc::new(move |secret| keys.role(secret).ok_or_else(refusal)),
            mode: Mode::Authority,
            last_tick: None,
            spectator_delay: Duration::ZERO,
            gathers_evidence: true,
            uses_threads: !cfg!(target_family = "wasm"),
            limits: Limits::default(),
            counters_from: 0,
        }
    }
}

/// What a server tells its host.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are described with their variants")]
pub enum ServerEvent {
    /// A peer has the match's state, and runs it.
    #[non_exhaustive]
    Joined { link: Link, role: Role },
    /// A link was closed. It has no role if it was never admitted.
    #[non_exhaustive]
    Left { link: Link, role: Option<Role>, farewell: Farewell },
    /// A peer's hash first differed at this tick.
    #[non_exhaustive]
    Desync { link: Link, role: Role, tick: Tick },
    /// That peer has restored a snapshot of this tick.
    #[non_exhaustive]
    Repaired { link: Link, role: Role, tick: Tick },
    /// An evidence file, for the desync at this tick. The host saves it.
    #[non_exhaustive]
    Evidence { link: Link, role: Role, tick: Tick, bytes: Vec<u8> },
    /// A side message. The host passes it on, or does not.
    #[non_exhaustive]
    Message { link: Link, role: Role, bytes: Vec<u8> },
    /// The replay could not be written. The match goes on without it.
    RecordingFailed(Error),
}

/// How one peer is doing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PeerStats {
    /// Its link.
    pub link: Link,
    /// Its role.
    pub role: Role,
    /// What it says that it runs on.
    pub build: Build,
    /// Whether it has a state and runs it. If not, it waits for a snapshot.
    pub is_running: bool,
    /// The smoothed round trip.
    pub round_trip: Duration,
    /// The ticks that it could have run and has not reported.
    pub lag_ticks: u32,
    /// Bytes sent to it on the live lane.
    pub live_bytes_sent: u64,
    /// Bytes of Setups and snapshots sent to it.
    pub bulk_bytes_sent: u64,
    /// Bytes received from it.
    pub bytes_received: u64,
    /// The memory that the server holds for it alone.
    pub held_bytes: usize,
    /// Its repairs on this link.
    pub resyncs: u32,
}
