//! What became of a command.

use instep_core::Tick;

/// What became of a command that was given with [`Client::submit_tracked`](crate::Client::submit_tracked).
#[doc(alias("CommandResult", "ack", "receipt"))]
#[instep_core::state]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// The game accepted it, and it ran.
    Ran {
        /// The tick that it ran in.
        tick: Tick,
    },
    /// The validator refused it, or it panicked and is void.
    Refused {
        /// The tick that it would have run in.
        tick: Tick,
        /// Why it was refused.
        reason: String,
    },
    /// It had its turn in a tick that this client skipped with a snapshot, and the server does not
    /// know whether the validator accepted it. A relay never knows.
    Unseen {
        /// That tick.
        tick: Tick,
    },
    /// The match finished first.
    NeverRan,
    /// The client cannot tell: its part ended first, it was away for minutes, or another client has
    /// had its seat.
    Unknown,
}

impl Fate {
    /// The tick in which the command had its turn, if it is known to have had one.
    pub fn tick(&self) -> Option<Tick> {
        match *self {
            Fate::Ran { tick } | Fate::Refused { tick, .. } | Fate::Unseen { tick } => Some(tick),
            Fate::NeverRan | Fate::Unknown => None,
        }
    }
}
