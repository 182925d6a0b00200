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
    /// Its process has another locale, time zone, working folder and variables.
    Environment,
    /// Its systems are held up for milliseconds now and then, or its clock leaps.
    Stall,
    /// No twin: commands that were made up from the schema made the reference panic.
    Fuzz,
}

impl Variation {
    /// Every variation but [`Variation::Build`] and [`Variation::Fuzz`]. If two expose a bug, the
    /// earlier one says more about it.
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
        Variation::Environment,
        Variation::Stall,
    ];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        [
            "process",
            "replay",
            "cache",
            "restore",
            "order",
            "threads",
            "vector",
            "view",
            "build",
            "rollback",
            "environment",
            "stall",
            "fuzz",
        ][self as usize]
    }

    /// The usual cause of a bug that this variation exposes, and the usual fix.
    pub fn meaning(self) -> &'static str {
        match self {
            Variation::Process => {
                "something is kept in the process, such as a static or a thread-local, so it outlives the match and a joiner lacks it. Move it into a singleton"
            }
            Variation::Replay => {
                "something reaches the live match that is neither in the Setup nor a command. Make it a setting, or a host's command"
            }
            Variation::Cache => {
                "derived data is not what a rebuild gives: it is stale, or remembers the past. Refresh it when its sources change, or make it state"
            }
            Variation::Restore => {
                "something that the rules rely on is not in the snapshot, so a joiner lacks it: what derived data or an asset remembers, or a list's capacity. Keep it in a field of the state"
            }
            Variation::Order => {
                "the result depends on the order in which entities are stored, through an atomic or a lock in the fast path. Emit effects, or break the tie by `Id`"
            }
            Variation::Threads => {
                "the result depends on the thread, as through a thread-local, or the fast path reads what other workers write. Plan in one pass and apply in the next"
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
            Variation::Environment => {
                "the rules depend on the process's locale, time zone, working folder, variables or cores. Read only the Setup"
            }
            Variation::Stall => {
                "a system reads a clock, as for a time budget, and a slower peer gets another result. Limit the work by a count, and take the time from `Now`"
            }
            Variation::Fuzz => {
                "any player can send such a command. Refuse it in the validator, or make the system safe for every value"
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

/// One of the things that differ in the `environment` twin.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surrounding {
    /// The language, and how numbers are written.
    Locale,
    /// The offset of local time.
    TimeZone,
    /// The working folder.
    Folder,
    /// All other variables.
    Variables,
    /// The number of cores, and the instructions that the C library uses.
    Processor,
    /// The last digits of sines, powers and the like.
    Maths,
}

impl Surrounding {
    pub(crate) const ALL: [Surrounding; 6] = [
        Surrounding::Locale,
        Surrounding::TimeZone,
        Surrounding::Folder,
        Surrounding::Variables,
        Surrounding::Processor,
        Surrounding::Maths,
    ];
}

/// One twin: a variation, with its parameters.
#[instep_core::state]
#[derive(Clone, Copy, Debug)]
pub(crate) struct TwinConfig {
    /// None for a run like the reference's.
    pub(crate) variation: Option<Variation>,
    pub(crate) rebuild_ticks: u32,
    /// It is rebuilt after the ticks that leave this remainder.
    pub(crate) phase: u32,
    pub(crate) chunk_rows: u32,
    /// Which of its variation's twins it is. For a view, that is the seat.
    pub(crate) number: u8,
    pub(crate) history: History,
    /// The keyframe that it starts at, if it does not play the match's beginning.
    pub(crate) joins_at: Option<Tick>,
    /// For how long it is held up, in a mean tick.
    pub(crate) stall_micros: u32,
    /// Whether its clock leaps whenever it is read.
    pub(crate) has_leaping_clock: bool,
    /// The only one that differs; without it, all do.
    pub(crate) surrounding: Option<Surrounding>,
}

/// What a twin's process has played before it.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum History {
    Nothing,
    SameMatch,
    /// This many ticks of a match with another seed, and other numbers in its Setup.
    OtherMatch(u32),
}

impl TwinConfig {
    pub(crate) const PLAIN: TwinConfig = TwinConfig {
        variation: None,
        rebuild_ticks: 1,
        phase: 0,
        chunk_rows: 1,
        number: 0,
        history: History::Nothing,
        joins_at: None,
        stall_micros: 0,
        has_leaping_clock: false,
        surrounding: None,
    };

    /// A fresh process that joins at a keyframe.
    pub(crate) fn joining(tick: Tick) -> TwinConfig {
        TwinConfig {
            variation: Some(Variation::Process),
            joins_at: Some(tick),
            ..TwinConfig::PLAIN
        }
    }

    /// A twin that is rebuilt only after this tick.
    pub(crate) fn once(variation: Variation, tick: Tick) -> TwinConfig {
        let (variation, phase) = (Some(variation), tick.get());
        TwinConfig { variation, rebuild_ticks: u32::MAX, phase, ..TwinConfig::PLAIN }
    }

    pub(crate) fn is_once(self) -> bool {
        self.rebuild_ticks == u32::MAX
    }

    pub(crate) fn is_due(self, tick: Tick) -> bool {
        tick.get().checked_rem(self.rebuild_ticks) == Some(self.phase)
    }

    /// Consecutive seeds go round all the ticks of a period, from the first with seed 1.
    pub(crate) fn phase(seed: u64, period: u32) -> u32 {
        (seed.wrapping_sub(1) % u64::from(period)) as u32
    }

    /// The most ticks from one fresh join to the next.
    pub(crate) fn join_ticks(entities: u32) -> u32 {
        if entities <= 5000 { 15 } else { 100 }
    }

    /// Twins that are held up can wait side by side, but each costs a plain run.
    pub(crate) fn stalled_twins(entities: u32) -> u8 {
        if entities <= 1000 { 4 } else { 2 }
    }

    /// In a small match a tie may come only once, so the second twin reverses the first one's order.
    pub(crate) fn order_twins(entities: u32) -> u8 {
        if entities <= 1000 { 2 } else { 1 }
    }

    /// How much of another match a process plays first.
    pub(crate) fn other_match_ticks(entities: u32, ticks: u32) -> u32 {
        if entities <= 200 { ticks.max(100) } else { 100 }
    }

    /// Whether it sleeps in its systems.
    pub(crate) fn is_held_up(self) -> bool {
        self.variation == Some(Variation::Stall) && !self.has_leaping_clock
    }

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
    /// joins', so a twin can start again from a join's keyframe.
    pub(crate) fn rebuild_ticks(entities: u32) -> u32 {
        match entities {
            0..=200 => 1,
            201..=1000 => 5,
            1001..=5000 => 15,
            _ => 50,
        }
    }
}
