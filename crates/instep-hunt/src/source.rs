//! Where a hunt's match comes from: bots, or a replay.

use crate::job::Job;
use crate::script::Script;

/// Where a match's commands come from.
#[derive(Clone)]
pub enum Source {
    /// Bots play it.
    Bots {
        /// The seed; without it, the scenario's.
        seed: Option<u64>,
        /// The tick to stop at; without it, the match's end.
        ticks: Option<u32>,
    },
    /// Bots play it, and commands that are made up from the schema are added.
    Fuzz {
        /// As for bots.
        seed: Option<u64>,
        /// As for bots.
        ticks: Option<u32>,
    },
    /// A replay has them.
    Replay {
        /// The file, with its assets.
        bytes: Vec<u8>,
        /// Whether the options describe its match, so that it can be played as it was live. If not,
        /// the file's own hashes are what the `replay` twin must give.
        is_live: bool,
    },
}

impl Source {
    /// The seed that bots are to play with, if it is set.
    pub fn seed(&self) -> Option<u64> {
        match self {
            Source::Bots { seed, .. } | Source::Fuzz { seed, .. } => *seed,
            Source::Replay { .. } => None,
        }
    }

    /// The same with a later seed, if bots play it.
    #[must_use]
    pub fn with_seed_raised(mut self, steps: u64) -> Source {
        if let Source::Bots { seed, .. } | Source::Fuzz { seed, .. } = &mut self {
            *seed = seed.map(|seed| seed.wrapping_add(steps));
        }
        self
    }

    /// The job that plays the reference; and the file, if its hashes are to be checked too.
    pub(crate) fn into_job(self) -> (Job, Option<Script>) {
        match self {
            Source::Bots { seed, ticks } => (Job::Play { seed, ticks, is_fuzzed: false }, None),
            Source::Fuzz { seed, ticks } => (Job::Play { seed, ticks, is_fuzzed: true }, None),
            Source::Replay { bytes, is_live } => {
                let script = Script { replay: bytes, is_live };
                (Job::copy(script.clone()), (!is_live).then_some(script))
            }
        }
    }
}
