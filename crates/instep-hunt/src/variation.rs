//! The ways in which a twin can differ.

use std::fmt;
use std::str::FromStr;

use instep_core::engine::suggestion;
use instep_core::{Error, Tick};

/// What differs in a twin. None of it may change a hash.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Variation {
    /// Its process has already played a match, or is new and joins late.
    Process,
    /// It is built from the replay file alone.
    Replay,
    /// Its derived data is thrown away every few ticks.
    Cache,
    /// It is restored from bytes every few ticks, with new systems and assets.
    Restore,
    /// Its entities are stored in a scrambled order.
    Order,
    /// Its fast path runs in small pieces, on threads that take turns.
    Threads,
    /// It runs the scalar kernels instead of SIMD.
    Vector,
    /// A player's watchers are attached.
    View,
    /// Another build runs it.
    Build,
    /// Every few ticks it runs wrong ticks, as a predicting client does, and is then copied over.
    Rollback,
}

impl Variation {
    /// Every variation but [`Variation::Build`]. If two expose a bug, the earlier one says more about it.
    pub const ALL: &'static [Variation] = &[
        Variation::Process,
        Variation::Replay,
        Variation::Cache,
        Variation::Restore,
        Variation::Order,
        Variation::Threads,
        Variation::Vector,
        Variation::View,
        Variation::Rollback,
    ];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        [
            "process", "replay", "cache", "restore", "order", "threads", "vector", "view", "build",
            "rollback",
        ][self as usize]
    }

    /// The usual cause of a bug that this variation exposes, and the usual fix.
    pub fn meaning(self) -> &'static str {
        match self {
            Variation::Process => {
                "something is kept in the process, such as a static, so it outlives the match and a joiner lacks it. Move it into a singleton"
            }
            Variation::Replay => {
                "something reaches the live match that is neither in the Setup nor a command. Make it a setting, or a host's command"
            }
            Variation::Cache => {
                "derived data is not what a rebuild gives: it is stale, or remembers the past. Refresh it when its sources change, or make it state"
            }
            Variation::Restore => {
                "something that the rules rely on is not in the snapshot, so a joiner lacks it. Make it a component or a singleton"
            }
            Variation::Order => {
                "the result depends on the order in which entities are stored, through an atomic or a lock in the fast path. Emit effects, or break the tie by `Id`"
            }
            Variation::Threads => {
                "the fast path depends on its thread, or reads what other workers write. Plan in one pass and apply in the next"
            }
            Variation::Vector => {
                "a vector kernel disagrees with its scalar form. Test the two on extreme values"
            }
            Variation::View => {
                "a local view changes something that a system reads: a static, or derived data behind a lock. Give the view data of its own"
            }
            Variation::Build => {
                "the builds differ: a rule changed without a new rules version, or the code uses floats, `usize` or the platform's own order. Keep the old rule under its version, and use `Fx`"
            }
            Variation::Rollback => {
                "something survives a rollback: a static, derived data that is kept and trusts the tick to rise or an `Id` to keep its meaning, or a clone that shares its contents. Make it state, or let the copy rebuild it"
            }
        }
    }
}

impl fmt::Display for Variation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Variation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Variation, Error> {
        let (text, names) = (text.trim(), Variation::ALL.iter().map(|known| known.name()));
        Variation::ALL
            .iter()
            .copied()
            .find(|known| known.name().eq_ignore_ascii_case(text))
            .ok_or_else(|| {
                let help = suggestion(text, names).unwrap_or_default();
                Error::Invalid(format!("there is no variation `{text}`: {help}"))
            })
    }
}

/// One twin: a variation, with its parameters.
#[instep_core::state]
#[derive(Clone, Copy, Debug)]
pub(crate) struct TwinConfig {
    /// None for a run like the reference's.
    pub(crate) variation: Option<Variation>,
    pub(crate) rebuild_ticks: u32,
    pub(crate) chunk_rows: u32,
    /// Whose view looks on.
    pub(crate) seat: u8,
    pub(crate) history: History,
}

/// What a twin's process has played before it.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum History {
    Nothing,
    SameMatch,
    OtherSeed,
    /// Nothing, not even this match's beginning: it joins at this keyframe.
    Joins(Tick),
}

impl TwinConfig {
    pub(crate) const PLAIN: TwinConfig = TwinConfig {
        variation: None,
        rebuild_ticks: 1,
        chunk_rows: 1,
        seat: 0,
        history: History::Nothing,
    };

    /// Pieces so small that even the rarer components are split.
    pub(crate) fn chunk_rows(entities: u32) -> u32 {
        match entities {
            0..=200 => 1,
            201..=1000 => 5,
            1001..=5000 => 23,
            _ => 61,
        }
    }

    /// Rebuilding often finds more, and a small match can afford it. Each period divides the
    /// keyframes', so a twin can start again from one.
    pub(crate) fn rebuild_ticks(entities: u32) -> u32 {
        match entities {
            0..=200 => 1,
            201..=1000 => 5,
            1001..=5000 => 25,
            _ => 50,
        }
    }
}
