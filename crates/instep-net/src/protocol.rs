//! The messages. `docs/protocol.md` has their bytes.
//!
//! It is public so that tests can play a hostile peer. It is no API.

#![allow(missing_docs)]

use std::collections::BTreeMap;
use std::time::Duration;

use instep_core::engine::decode;
use instep_core::{Fingerprint, Input, RulesVersion, Snapshot, StateHash, Tick};
use instep_replay::Build;

use crate::farewell::tidy;
pub use crate::tick_log::InputsDigest;
use crate::{Farewell, Fate, Pass, Role};

/// The version of the protocol that this build speaks.
pub const PROTOCOL: u16 = 2;

/// Stands for the hash of a tick that faulted.
pub const FAULTED: StateHash = StateHash::from_bits(0);

/// Tells a match from every other, even one with the same keys and Setup. It survives a resume.
pub type MatchIdentity = [u8; 16];

/// The BLAKE3 digest of a snapshot.
pub type Digest = [u8; 32];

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
    /// With the client's rollbacks since its last pong, for the server's metrics.
    Pong {
        sent_micros: u64,
        rollbacks: u16,
        resimulated_ticks: u16,
    },
    Say(Vec<u8>),
    Piece(Piece),
    Digest {
        ask: u32,
        digest: Digest,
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
    /// To a relay: this peer's state at this tick has the game's outcome.
    Decided {
        epoch: u32,
        tick: Tick,
    },
    /// A command that is to run in `tick`, or as soon after as it can.
    Timed {
        number: u32,
        tick: Tick,
        bytes: Vec<u8>,
    },
    /// Asks how long a message takes to come. The time is by the client's clock.
    Probe {
        sent_micros: u64,
    },
    Datagram(CommandDatagram),
    /// One more piece has come.
    Fetched,
    /// The checksums of the parts of its wrong state at this tick. None if it no longer has that.
    Sums {
        tick: Tick,
        sums: Vec<u32>,
    },
    /// The difference of this epoch did not give a state with its digest.
    Unfit {
        epoch: u32,
    },
}

/// Stands for the tick of a command that names none.
pub const UNTIMED: Tick = Tick::new(0);

/// Repeats what a client has sent on the live lane, and says which frames it has.
#[instep_core::state]
#[derive(Clone, Debug)]
pub struct CommandDatagram {
    pub epoch: u32,
    /// The newest frame that the client has in that epoch.
    pub received: Tick,
    pub probes: Vec<u64>,
    /// The number of the first of the commands.
    pub first: u32,
    /// Each with the tick that it names.
    pub commands: Vec<(Tick, Vec<u8>)>,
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
    /// The match that a returning client was in.
    pub identity: Option<MatchIdentity>,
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
    /// Of all that it has run up to `tick`.
    pub inputs: InputsDigest,
}

#[instep_core::state]
#[derive(Clone, Debug)]
pub enum ToClient {
    /// It has the same bytes in every version.
    Farewell(Farewell),
    Welcome(Welcome),
    /// A snapshot or a difference of `tick` is on its way, and frames follow from there. `head` is the newest.
    Restore {
        epoch: u32,
        tick: Tick,
        head: Tick,
        inputs: InputsDigest,
        commands: PastCommands,
    },
    /// The client keeps its state, and reports again the ticks after `from`.
    Continue {
        epoch: u32,
        from: Tick,
        head: Tick,
    },
    Frame(Frame),
    /// The numbers of the seat's first command that has no tick yet, and of its first that a power
    /// cut could still lose.
    Recorded {
        scheduled: u32,
        durable: u32,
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
    /// A command of this seat's panicked in this tick, and is void.
    Voided {
        tick: Tick,
        fault: String,
    },
    /// The salt that the server will set in this tick.
    Salt {
        tick: Tick,
        salt: u64,
    },
    /// The longest that a recent probe took: its arrival by the server's clock, less its time.
    Trip {
        micros: i64,
    },
    Preview(Preview),
    Datagram(TickDatagram),
    /// To a client that predicts: no power cut can lose the ticks up to here.
    Durable {
        tick: Tick,
    },
    /// Asks for the client's whole side of the desync at this tick, since a difference will not do.
    AskEvidence {
        ask: u32,
        tick: Tick,
    },
    /// From a relay: asks for the parts of a tick's state that do not have another peer's sums.
    AskDifference {
        ask: u32,
        tick: Tick,
        sums: Vec<u32>,
    },
}

/// A seat's commands up to a snapshot.
#[instep_core::state]
#[derive(Clone, Debug, Default)]
pub struct PastCommands {
    /// The number of its first command after the snapshot.
    pub next: u32,
    /// What became of those just before that one, the oldest first.
    pub fates: Vec<Fate>,
}

/// Another sender's command, ahead of the tick that it is likely to run in.
#[instep_core::state]
#[derive(Clone, Debug)]
pub struct Preview {
    pub tick: Tick,
    /// Its place among that sender's commands in the tick.
    pub place: u32,
    pub input: Input,
}

/// Repeats what a server has sent on the live lane, and says which commands it has.
#[instep_core::state]
#[derive(Clone, Debug)]
pub struct TickDatagram {
    pub epoch: u32,
    /// The number of the seat's first command that has not come.
    pub accepted: u32,
    pub frames: Vec<Frame>,
    pub previews: Vec<Preview>,
}

#[instep_core::state]
#[derive(Clone, Debug)]
pub struct Welcome {
    pub role: Role,
    pub is_relay: bool,
    pub identity: MatchIdentity,
    /// Whether the client has run ticks that the server lost in a power cut.
    pub has_lost_ticks: bool,
    pub setup: Fingerprint,
    pub build: Build,
    /// The number that the seat's next command must have.
    pub next_command: u32,
    /// How many commands, and bytes of them, the client can have sent and not seen scheduled.
    pub window: (u32, u32),
    pub seats: u8,
    pub last_tick: Option<Tick>,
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

/// The id of the match that a connection's first message asks for. A transport routes by it, so
/// that many matches can share one address.
pub fn match_of(first_message: &[u8]) -> Option<u64> {
    opening(first_message).map(|(_, match_id)| match_id)
}

/// The protocol and the match of a `Hello` of any version.
pub(crate) fn opening(message: &[u8]) -> Option<(u16, u64)> {
    let (tag, protocol, match_id): (u8, u16, u64) = decode(message.get(..11)?).ok()?;
    (tag == 0).then_some((protocol, match_id))
}

/// The seat whose commands come first in a tick, after the host's. The others follow in a ring.
pub(crate) fn first_seat(tick: Tick, seats: u8) -> u8 {
    tick.get().checked_rem(seats.into()).unwrap_or(0) as u8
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

/// What players vouch for a snapshot with. Unlike the state's hash, it cannot be forged.
pub fn digest(snapshot: &Snapshot) -> Digest {
    blake3::hash(&instep_core::engine::striped_bytes(snapshot).0).into()
}
