//! The observer of a twin: it holds systems up, and writes the journal of the tick that is traced.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use instep_core::observer::{Act, Listed, Observer, Site};

use crate::journal::{Journal, JournalWriter, SystemCode};
use crate::source_line::{SourceLine, is_game_file, is_game_function};
use crate::stall::{Pace, Stalls};

/// A poisoned lock means a fault, which is reported by the tick.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
struct Seen {
    /// For each system, whether it is the game's.
    is_own: Vec<bool>,
    system: Option<usize>,
    /// The game's leaf that was last called in this system.
    leaf: Option<usize>,
    /// Whether this call has reached a line yet.
    is_under_way: bool,
    stalls: Option<Stalls>,
    writer: JournalWriter,
}

pub(crate) struct Tap {
    is_tracing: AtomicBool,
    is_stalling: bool,
    /// Whether only the engine's code is running, which is never held up.
    is_in_engine: AtomicBool,
    seen: Mutex<Seen>,
}

impl Tap {
    pub(crate) fn new(stalls: Option<Stalls>) -> Tap {
        let is_stalling = stalls.is_some();
        let seen = Mutex::new(Seen { stalls, ..Seen::default() });
        Tap {
            is_tracing: AtomicBool::new(false),
            is_in_engine: AtomicBool::new(false),
            is_stalling,
            seen,
        }
    }

    pub(crate) fn learn(&self, systems: &[Listed], validator: Option<Site>) {
        let mut seen = lock(&self.seen);
        seen.is_own = systems.iter().map(|system| is_game_function(system.function)).collect();
        seen.writer.journal.systems = SystemCode::all(systems);
        seen.writer.journal.validator = validator.map(SourceLine::of_argument);
    }

    pub(crate) fn begin_tick(&self) {
        lock(&self.seen).stalls.iter_mut().for_each(Stalls::begin_tick);
    }

    /// From now on every access is written down, and a twin that stalls does so at every line.
    pub(crate) fn begin_step(&self) {
        self.is_tracing.store(true, Relaxed);
        let mut seen = lock(&self.seen);
        seen.stalls.iter_mut().for_each(|stalls| stalls.pace = Pace::Always);
        seen.writer.begin_step();
    }

    pub(crate) fn stalls(&self) -> u32 {
        lock(&self.seen).stalls.as_ref().map_or(0, |stalls| stalls.count)
    }

    pub(crate) fn take_journal(&self) -> Journal {
        std::mem::take(&mut lock(&self.seen).writer.journal)
    }

    fn is_idle(&self) -> bool {
        !self.is_stalling && !self.is_tracing()
    }
}

impl Observer for Tap {
    fn is_tracing(&self) -> bool {
        self.is_tracing.load(Relaxed)
    }

    fn enter(&self, system: Option<usize>) {
        if self.is_idle() {
            return;
        }
        let mut seen = lock(&self.seen);
        (seen.system, seen.leaf, seen.is_under_way) = (system, None, false);
        self.is_in_engine
            .store(system.is_some_and(|it| seen.is_own.get(it) == Some(&false)), Relaxed);
        seen.writer.begin_call();
    }

    fn note(&self, site: Site, act: Act<'_>) {
        let is_dull = self.is_in_engine.load(Relaxed) && !matches!(act, Act::Leaf(_));
        if self.is_idle() || is_dull && !self.is_tracing() {
            return;
        }
        let mut guard = lock(&self.seen);
        let Seen { is_own, system, leaf, is_under_way, stalls, writer } = &mut *guard;
        if self.is_tracing() {
            writer.write(*system, site, act);
        }
        let Some(stalls) = stalls else { return };
        let line = match act {
            Act::Leaf(called) => {
                let is_own = is_game_function(called.functions[0]);
                (*leaf, *is_under_way) = (is_own.then(|| std::ptr::from_ref(called).addr()), false);
                self.is_in_engine.store(!is_own, Relaxed);
                return;
            }
            Act::Row { .. } | Act::Node { .. } => return,
            _ if is_game_file(site.file()) => std::ptr::from_ref(site).addr(),
            _ if let Some(leaf) = *leaf => leaf,
            _ if system.is_some_and(|system| is_own.get(system) == Some(&true)) => 0,
            _ => return,
        };
        let is_first = !std::mem::replace(is_under_way, true);
        let stall = stalls.at((system.unwrap_or(usize::MAX), line), is_first);
        drop(guard);
        stall.into_iter().for_each(std::thread::sleep);
    }
}

impl fmt::Debug for Tap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tap").finish_non_exhaustive()
    }
}
