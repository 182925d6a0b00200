//! The messages. `docs/server.md` has their bytes.
//!
//! It is public so that tests can play a hostile peer. It is no API.

#![allow(missing_docs)]

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use instep_core::engine::decode;
use instep_core::{Fingerprint, Input, RulesVersion, Snapshot, StateHash, Tick};
use instep_replay::Build;

use crate::limits::MAX_TEXT_BYTES;
use crate::{Pass, Role};

/// The version of the protocol that this build speaks.
pub const PROTOCOL: u16 = 1;

/// Stands for the hash of a tick that faulted.
pub const FAULTED: StateHash = StateHash::from_bits(0);

#[instep_core::state]
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a message is never stored")]
pub enum ToServer {
    Hello(Hello),
    /// The snapshot of this epoch is restored.
    Ready {
        epoch: u32,
    },
    Command {
        number: u32,
        bytes: Vec<u8>,
    },
    Report {
        epoch: u32,
        tick: Tick,
        hash: StateHash,
    },
    Fault {
        epoch: u32,
        tick: Tick,
        text: String,
    },
    Pong {
        sent_micros: u64,
    },
    Say(Vec<u8>),
    Piece(Piece),
    Digest {
        ask: u32,
        digest: [u8; 32],
    },
    /// The state that was asked for is gone.
    Lack {
        ask: u32,
    },
    /// By this peer's state at this tick, the match is over. With no tick, it takes that back.
    Over {
        epoch: u32,
        tick: Option<Tick>,
    },
    Goodbye(Farewell),
}

#[instep_core::state]
#[derive(Clone, Debug)]
pub struct Hello {
    /// This and the match's id have the same place in every version.
    pub protocol: u16,
    pub pass: Pass,
    pub game: String,
    /// Each module's oldest and newest rules.
    pub versions: BTreeMap<String, (RulesVersion, RulesVersion)>,
    pub build: Build,
    pub assets: Vec<Fingerprint>,
    pub setup: Option<Fingerprint>,
    pub standing: Option<Standing>,
}

/// How far a returning client has come, with a state that it has no reason to doubt.
#[instep_core::state]
#[derive(Clone, Copy, Debug)]
pub struct Standing {
    /// It can report again the ticks after this one.
    pub oldest: Tick,
    /// The last tick that it knows to be right.
    pub settled: Tick,
    pub settled_hash: StateHash,
    pub tick: Tick,
}

#[instep_core::state]
#[derive(Clone, Debug)]
pub enum ToClient {
    /// It has the same bytes in every version.
    Farewell(Farewell),
    Welcome(Welcome),
    /// A snapshot of `tick` is on its way, and frames follow from there. `head` is the newest.
    Restore {
        epoch: u32,
        tick: Tick,
        head: Tick,
    },
    /// The client keeps its state, and reports again the ticks after `from`.
    Continue {
        epoch: u32,
        from: Tick,
        head: Tick,
    },
    Frame(Frame),
    /// The number of the seat's first command that is not yet in the replay.
    Recorded {
        number: u32,
    },
    /// In a relay: the client's hashes up to here were right.
    Agreed {
        tick: Tick,
    },
    Diverged {
        tick: Tick,
        hash: StateHash,
        ask: Option<u32>,
    },
    Ask {
        ask: u32,
        tick: Tick,
        is_for_digest: bool,
    },
    /// The server has evidence with the client's side of the desync at this tick.
    Kept {
        tick: Tick,
    },
    Pace {
        period_micros: u64,
        is_paused: bool,
    },
    Ping {
        sent_micros: u64,
        round_trip_micros: u64,
    },
    Say(Vec<u8>),
    Piece(Piece),
}

#[instep_core::state]
#[derive(Clone, Debug)]
pub struct Welcome {
    pub role: Role,
    pub is_relay: bool,
    pub setup: Fingerprint,
    pub build: Build,
    /// The number that the seat's next command must have.
    pub next_command: u32,
    /// How many commands, and bytes of them, the client can have sent and not seen recorded.
    pub window: (u32, u32),
}

#[instep_core::state]
#[derive(Clone, Debug)]
pub struct Frame {
    pub tick: Tick,
    /// When it was due, by the server's clock.
    pub due_micros: u64,
    pub hash: Option<StateHash>,
    pub inputs: Vec<Input>,
}

#[instep_core::state]
#[derive(Clone, Debug)]
pub struct Piece {
    pub parcel: Parcel,
    pub total_bytes: u32,
    pub bytes: Vec<u8>,
}

/// Something large, which travels in pieces.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parcel {
    Setup,
    Snapshot { epoch: u32 },
    Answer { ask: u32 },
}

/// Why a peer's part in a match ended.
#[instep_core::state]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Farewell {
    /// The kind of cause.
    pub reason: Reason,
    /// The cause, for people.
    pub text: String,
}

/// The kinds of [`Farewell`].
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The match is over, and the peer has its last tick with the right hash.
    Finished,
    /// The protocol, the game, the schema or a rules version differs.
    Incompatible,
    /// The pass is not good for this match.
    Refused,
    /// The server has no room just now. A client tries again.
    Busy,
    /// Nothing was heard for too long. A client tries again.
    Silent,
    /// The seat's pass was used again.
    Replaced,
    /// The peer kept diverging.
    Diverging,
    /// The peer went past a limit.
    Limit,
    /// A message made no sense, or was false.
    Protocol,
    /// The match faulted.
    Fault,
    /// The server stopped before the peer had the last tick.
    Stopped,
    /// The host turned the peer out.
    Kicked,
    /// The peer said goodbye.
    Left,
    /// The transport lost the link.
    Lost,
}

impl Farewell {
    pub(crate) fn new(reason: Reason, text: impl fmt::Display) -> Farewell {
        Farewell { reason, text: tidy(&text.to_string()) }
    }

    pub(crate) fn protocol(text: impl fmt::Display) -> Farewell {
        Farewell::new(Reason::Protocol, text)
    }

    pub(crate) fn limit(text: impl fmt::Display) -> Farewell {
        Farewell::new(Reason::Limit, text)
    }
}

impl fmt::Display for Farewell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The match that a link's first message asks for, so that many can share an address.
pub fn match_of(first_message: &[u8]) -> Option<u64> {
    opening(first_message).map(|(_, match_id)| match_id)
}

/// The protocol and the match of a `Hello` of any version.
pub(crate) fn opening(message: &[u8]) -> Option<(u16, u64)> {
    let (tag, protocol, match_id): (u8, u16, u64) = decode(message.get(..11)?).ok()?;
    (tag == 0).then_some((protocol, match_id))
}

/// A stranger's text, made short and fit for a log's line.
pub(crate) fn tidy(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

pub(crate) fn tidy_build(mut build: Build) -> Build {
    for part in [&mut build.program, &mut build.version, &mut build.platform, &mut build.vector] {
        *part = tidy(part);
    }
    build
}

pub(crate) fn micros(time: Duration) -> u64 {
    u64::try_from(time.as_micros()).unwrap_or(u64::MAX)
}

/// What a second player vouches for a snapshot with. Unlike the state's hash, it cannot be forged.
pub fn digest(snapshot: &Snapshot) -> [u8; 32] {
    blake3::hash(&instep_core::engine::striped_bytes(snapshot).0).into()
}
