//! The flags that limit a match's size and work, so that a stranger's file cannot take hours or all memory.

use clap::Args;
use instep_core::{Command, Error, Game, MAX_ENTITIES, Snapshot};
use instep_replay::{DEFAULT_MAX_ENTITIES, DEFAULT_MAX_STATE_BYTES, DEFAULT_MAX_TICK_WORK};

/// A snapshot gets the default limits once for each this many bytes of its state.
const SNAPSHOT_BYTES_PER_DEFAULT: u64 = 16 << 20;

/// A limit that is not set does not apply. The `or_` methods fill in the defaults for a file.
#[derive(Args, Clone, Copy, Default)]
pub(crate) struct Limits {
    #[arg(long, value_name = "N", overrides_with = "max_entities", help = help("entities", DEFAULT_MAX_ENTITIES as u64))]
    max_entities: Option<usize>,
    #[arg(long, value_name = "N", overrides_with = "max_state_bytes", help = help("bytes of state", DEFAULT_MAX_STATE_BYTES))]
    max_state_bytes: Option<u64>,
    #[arg(long, value_name = "N", overrides_with = "max_tick_work", help = help("units of work in one tick", DEFAULT_MAX_TICK_WORK))]
    max_tick_work: Option<u64>,
}

fn help(what: &str, default: u64) -> String {
    format!("Refuse a match with more {what} than this [default: {default} for a replay]")
}

impl Limits {
    fn or(self, entities: usize, state_bytes: u64, tick_work: u64) -> Limits {
        Limits {
            max_entities: self.max_entities.or(Some(entities)),
            max_state_bytes: self.max_state_bytes.or(Some(state_bytes)),
            max_tick_work: self.max_tick_work.or(Some(tick_work)),
        }
    }

    pub(crate) fn or_replay_defaults(self) -> Limits {
        self.or(DEFAULT_MAX_ENTITIES, DEFAULT_MAX_STATE_BYTES, DEFAULT_MAX_TICK_WORK)
    }

    /// A snapshot is not compressed, so a large one is a large match and gets higher limits.
    pub(crate) fn or_defaults_for(self, snapshot: &Snapshot) -> Limits {
        let times = snapshot.state_bytes().div_ceil(SNAPSHOT_BYTES_PER_DEFAULT).max(1);
        self.or(MAX_ENTITIES, DEFAULT_MAX_STATE_BYTES * times, DEFAULT_MAX_TICK_WORK * times)
    }

    pub(crate) fn or_unlimited(self) -> Limits {
        self.or(MAX_ENTITIES, u64::MAX, u64::MAX)
    }

    /// These limits, with the entities of `other`.
    pub(crate) fn with_entities_of(self, other: Limits) -> Limits {
        Limits { max_entities: other.max_entities, ..self }
    }

    pub(crate) fn entities(self) -> usize {
        self.max_entities.unwrap_or(MAX_ENTITIES)
    }

    pub(crate) fn state_bytes(self) -> u64 {
        self.max_state_bytes.unwrap_or(u64::MAX)
    }

    pub(crate) fn tick_work(self) -> u64 {
        self.max_tick_work.unwrap_or(u64::MAX)
    }

    pub(crate) fn apply<C: Command>(self, game: &Game<C>) -> Game<C> {
        let options = game.options().clone().with_max_entities(self.entities());
        game.with_options(
            options.with_max_state_bytes(self.state_bytes()).with_max_tick_work(self.tick_work()),
        )
    }

    /// Refuses a state that is shown without being played.
    pub(crate) fn admit(self, snapshot: &Snapshot) -> Result<(), Error> {
        let (bytes, most) = (snapshot.state_bytes(), self.state_bytes());
        let refusal = format!("the state has {bytes} bytes, past the limit of {most}");
        if bytes > most { Err(Error::Invalid(refusal)) } else { Ok(()) }
    }

    /// The flags that set these limits in another process.
    pub(crate) fn flags(self) -> impl Iterator<Item = String> {
        let entities = self.max_entities.map(|most| format!("--max-entities={most}"));
        let bytes = self.max_state_bytes.map(|most| format!("--max-state-bytes={most}"));
        let work = self.max_tick_work.map(|most| format!("--max-tick-work={most}"));
        [entities, bytes, work].into_iter().flatten()
    }
}
