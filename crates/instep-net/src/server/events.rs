//! What a server tells its host.

use std::fmt;
use std::time::Duration;

use instep_core::{Error, Tick};
use instep_replay::Build;

use crate::{Farewell, Role};

/// Names one connection to a server. A peer that reconnects gets a new one.
#[doc(alias("ConnectionId", "ClientId", "Connection"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Link(pub(super) u64);

impl Link {
    /// Never open. It stands for the link of a player who is away.
    pub(super) const NONE: Link = Link(0);
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How far a match has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ServerStatus {
    /// The server waits for its players.
    #[doc(alias = "Lobby")]
    Gathering,
    /// The clock runs, unless it is paused.
    Playing,
    /// There are no more ticks. The server waits for the last hashes.
    Ending,
    /// Every link is closed, and the replay is whole.
    Over,
}

/// What a server tells its host.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are described with their variants")]
pub enum ServerEvent {
    /// A peer has loaded the match's state, and has started to run ticks.
    #[non_exhaustive]
    Joined { link: Link, role: Role },
    /// A link was closed. It has no role if it was never admitted.
    #[non_exhaustive]
    Left { link: Link, role: Option<Role>, farewell: Farewell },
    /// A peer's hash first differed at this tick.
    #[non_exhaustive]
    Desync { link: Link, role: Role, tick: Tick },
    /// A desynced peer has restored the right state of this tick. With `is_by_difference`, it was
    /// sent only the parts that differed.
    #[non_exhaustive]
    Repaired { link: Link, role: Role, tick: Tick, is_by_difference: bool },
    /// An evidence file for the host to save. It shows a desync at this tick, or with
    /// `is_of_command` a command that panicked in it.
    #[non_exhaustive]
    Evidence { link: Link, role: Role, tick: Tick, is_of_command: bool, bytes: Vec<u8> },
    /// A seat's command panicked the validator or a system. The tick ran without it.
    #[non_exhaustive]
    CommandVoided { seat: u8, tick: Tick, fault: Error },
    /// A side message, such as chat. The host decides whether to pass it on.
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
    /// Whether it runs ticks. If not, it waits for a snapshot.
    pub is_running: bool,
    /// The share of that snapshot that it has fetched, from 0 to 1. It is 1 for a peer that runs.
    pub loaded: f32,
    /// The smoothed round trip.
    pub round_trip: Duration,
    /// How many ticks its reports are behind the newest tick that it may have.
    pub lag_ticks: u32,
    /// Its commands on this link that came after the tick that they named.
    pub late_commands: u64,
    /// Bytes sent to it on the live lane, and in datagrams.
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
