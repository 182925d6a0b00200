//! What the search asks of a worker, and what it answers. A worker may be another process, or
//! another build, so both are bytes.

use instep_core::engine::{decode, encode};
use instep_core::{Error, Fault, State, StateHash, Tick};
use instep_replay::Build;

use crate::script::Script;
use crate::trace::Trace;
use crate::variation::TwinConfig;

/// What a worker says first. Its number is the version of these messages.
pub const PROTOCOL: &str = "instep hunt worker 1\n";
/// The longest job or answer.
pub const MAX_MESSAGE_BYTES: u32 = 1 << 30;

/// Something that can play matches: [`Runner::answer`](crate::workers::Runner::answer), here or elsewhere.
pub trait Worker {
    /// Sends a job and waits for the answer.
    fn ask(&mut self, job: &[u8]) -> Result<Vec<u8>, Error>;
}

/// Which program a worker is to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    /// This one, with the options that describe the match.
    Live,
    /// This one, without them.
    Bare,
    /// The other build.
    Other,
}

/// Starts workers.
pub trait WorkerSpawner {
    /// A worker that has played nothing yet.
    fn spawn(&self, program: Program) -> Result<Box<dyn Worker + '_>, Error>;

    /// Whether workers share no statics.
    fn is_isolated(&self) -> bool;
}

#[instep_core::state]
pub(crate) enum Job {
    /// Gives a [`Reference`], with bots for players.
    Play { seed: Option<u64>, ticks: Option<u32> },
    /// Gives a [`Reference`] of a script's commands, but for those with these numbers.
    Copy { script: Script, last: Option<Tick>, left_out: Vec<u32> },
    /// Gives a script's ticks from `first` on, as a replay that starts from a save.
    Cut { script: Script, first: Tick, last: Tick },
    /// Gives a [`TwinResult`].
    Follow { script: Script, config: TwinConfig },
    /// Gives a [`Probed`].
    Probe { script: Script, config: TwinConfig, tick: Tick, from_keyframe: bool },
    /// Gives the hash at `last` of a plain run from the keyframe before `tick`.
    Sample { script: Script, tick: Tick, last: Tick },
    /// Plays from each keyframe to the next, the last first. Gives those from which it went wrong.
    Sweep { script: Script },
    /// Gives an `Export`.
    Export { script: Script },
}

#[instep_core::state]
pub(crate) struct Reference {
    pub(crate) replay: Vec<u8>,
    /// The most that there were at once.
    pub(crate) entities: u32,
    pub(crate) players: u8,
}

#[instep_core::state]
pub(crate) struct TwinResult {
    pub(crate) build: Build,
    /// Where it left the script, if it did.
    pub(crate) divergence: Option<Divergence>,
}

impl TwinResult {
    /// A twin that gave no answer, since it did not start or its process died.
    pub(crate) fn lost(error: Error) -> TwinResult {
        let divergence =
            Divergence { tick: None, failure: Some(error.into()), state: None, at_keyframe: None };
        TwinResult { build: Build::default(), divergence: Some(divergence) }
    }
}

#[instep_core::state]
pub(crate) struct Divergence {
    /// None if the twin could not say.
    pub(crate) tick: Option<Tick>,
    /// Why it could not go on at all.
    pub(crate) failure: Option<WorkerError>,
    /// Its state then, packed.
    pub(crate) state: Option<Vec<u8>>,
    /// And at the script's first keyframe from then on.
    pub(crate) at_keyframe: Option<Vec<u8>>,
}

#[instep_core::state]
pub(crate) enum Probed {
    Traced {
        trace: Trace,
        wanted: StateHash,
    },
    /// It left the script before it got there.
    Left(Tick),
}

/// An [`Error`] in a form that a worker can send.
#[instep_core::state]
#[derive(Clone)]
pub(crate) enum WorkerError {
    Invalid(String),
    Build(String),
    Incompatible(String),
    Corrupt { place: String, cause: String },
    Fault { tick: Tick, system: String, message: String },
}

impl From<Error> for WorkerError {
    fn from(error: Error) -> WorkerError {
        match error {
            Error::Build(text) => WorkerError::Build(text),
            Error::Incompatible(text) => WorkerError::Incompatible(text),
            Error::Corrupt { place, cause } => WorkerError::Corrupt { place, cause },
            Error::Fault(Fault { tick, system, message, .. }) => {
                WorkerError::Fault { tick, system, message }
            }
            other => WorkerError::Invalid(other.to_string()),
        }
    }
}

impl From<WorkerError> for Error {
    fn from(failure: WorkerError) -> Error {
        match failure {
            WorkerError::Invalid(text) => Error::Invalid(text),
            WorkerError::Build(text) => Error::Build(text),
            WorkerError::Incompatible(text) => Error::Incompatible(text),
            WorkerError::Corrupt { place, cause } => Error::Corrupt { place, cause },
            WorkerError::Fault { tick, system, message } => {
                Fault::new(tick, system, message).into()
            }
        }
    }
}

const DONE: u8 = 0;
const FAILED: u8 = 1;

pub(crate) fn answer<T: State>(result: Result<T, Error>) -> Vec<u8> {
    match result {
        Ok(value) => encode(&(DONE, value)),
        Err(error) => encode(&(FAILED, WorkerError::from(error))),
    }
}

impl Job {
    pub(crate) fn ask<T: State>(&self, worker: &mut dyn Worker) -> Result<T, Error> {
        let damaged = |cause| Error::corrupt("a worker's answer", cause);
        match worker.ask(&encode(self))?.as_slice() {
            [DONE, value @ ..] => decode(value).map_err(damaged),
            other => Err(decode::<(u8, WorkerError)>(other)
                .map_or_else(damaged, |(_, failure)| failure.into())),
        }
    }
}
