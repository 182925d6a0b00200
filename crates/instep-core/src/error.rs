//! What can go wrong, by what the caller can do about it.

use std::any::Any;

use crate::{Problem, Problems, Tick};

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
    /// A system panicked. That Sim takes no more steps.
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl Error {
    pub(crate) fn corrupt(place: impl ToString, cause: impl ToString) -> Error {
        Error::Corrupt { place: place.to_string(), cause: cause.to_string() }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Error {
        Error::Asset(Problems::from_iter([problem]))
    }
}

/// A panic inside a tick, which stopped one match.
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
}

impl Fault {
    pub(crate) fn from_panic(tick: Tick, system: &str, payload: &(dyn Any + Send)) -> Fault {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let message =
            text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic with no message");
        Fault { tick, system: system.to_owned(), message: message.to_owned() }
    }
}
