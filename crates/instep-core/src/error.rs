//! What can go wrong, by what the caller can do about it.

use std::any::Any;
use std::fmt::Display;
use std::io;

use crate::limits::Exceeded;
use crate::{Problem, Problems, StateHash, Tick};

/// Any failure of the engine.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The game's code breaks one of the engine's rules. The message names the rule and the fix.
    #[error("{0}")]
    Build(String),
    /// An asset is wrong. Each problem has its place.
    #[error("{0}")]
    Asset(Problems),
    /// An argument or a file cannot be used at all, or is past a limit.
    #[error("{0}")]
    Invalid(String),
    /// Reading or writing failed. The file itself may be fine, so another try may work.
    #[error("{message}")]
    #[non_exhaustive]
    Io {
        /// What the reader or the writer gave.
        kind: io::ErrorKind,
        /// What was tried, and why it failed.
        message: String,
    },
    /// A file ends early.
    #[error("the file is cut short: it has {found} bytes of {expected}. Copy or save it again")]
    Truncated {
        /// The bytes that are there.
        found: u64,
        /// The bytes that there should be, at least.
        expected: u64,
    },
    /// A file is damaged.
    #[error("{place} is corrupt: {cause}")]
    Corrupt {
        /// Where the damage is.
        place: String,
        /// What is wrong there.
        cause: String,
    },
    /// A file belongs to another game, schema, rules version or format version.
    #[error("{0}")]
    Incompatible(String),
    /// A replay's commands led to another state than the one recorded.
    #[error("tick {tick} has the hash {played}, but was recorded with {recorded}")]
    Diverged {
        /// The first tick that differs.
        tick: Tick,
        /// The hash in the replay.
        recorded: StateHash,
        /// The hash that this build gives.
        played: StateHash,
    },
    /// A system panicked. That Sim takes no more steps.
    #[error(transparent)]
    Fault(Fault),
}

impl Error {
    /// A failure to read or write, after words such as `cannot read the map`.
    pub fn io(what: impl Display, cause: &io::Error) -> Error {
        Error::Io { kind: cause.kind(), message: format!("{what}: {cause}") }
    }

    /// Damage at a place in a file or a message.
    pub fn corrupt(place: impl ToString, cause: impl ToString) -> Error {
        Error::Corrupt { place: place.to_string(), cause: cause.to_string() }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        if fault.is_limit {
            Error::Invalid(format!("at tick {}, {}", fault.tick, fault.message))
        } else {
            Error::Fault(fault)
        }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Error {
        Error::Asset(Problems::from_iter([problem]))
    }
}

/// A panic inside a tick, which stopped one match.
#[doc(alias("panic", "crash"))]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("fault at tick {tick} in system `{system}`: {message}")]
#[non_exhaustive]
pub struct Fault {
    /// The tick that was being computed.
    pub tick: Tick,
    /// The system that was running.
    pub system: String,
    /// The panic's message.
    pub message: String,
    is_limit: bool,
}

impl Fault {
    /// A fault that another process has reported.
    #[doc(hidden)]
    pub fn new(tick: Tick, system: String, message: String) -> Fault {
        Fault { tick, system, message, is_limit: false }
    }

    pub(crate) fn from_panic(tick: Tick, system: &str, payload: &(dyn Any + Send)) -> Fault {
        let limit = payload.downcast_ref().map(Exceeded::to_string);
        let text = limit.as_ref().or(payload.downcast_ref()).map(String::as_str);
        let message =
            text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic with no message");
        Fault {
            tick,
            system: system.to_owned(),
            message: message.to_owned(),
            is_limit: limit.is_some(),
        }
    }
}
