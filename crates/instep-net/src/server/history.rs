//! Recent copies of the server's Sim. A peer's wrong hash comes some ticks late, and from a copy the
//! state of that tick is only a few ticks away.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Poll;

use instep_core::{AnySim, Snapshot, Tick};

use super::ServerConfig;
use super::background_job::{Job, SLICE_TICKS};
use crate::tick_log::{Entry, TickLog};

/// A copy costs about half a tick, so one this often costs about a sixteenth of all ticks.
const COPY_TICKS: u32 = 8;
const MAX_COPIES: u64 = 8;
/// A Sim, with its derived data, is taken to need this many times the bytes of its state.
const MEMORY_PER_STATE_BYTE: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum NextCopy {
    At(Tick),
    /// It is due, but the peers are to have the newest tick first.
    AfterSending,
    Now,
}

pub(super) struct History {
    /// By rising tick.
    copies: VecDeque<Arc<AnySim>>,
    next: NextCopy,
}

impl History {
    pub(super) fn new() -> History {
        History { copies: VecDeque::new(), next: NextCopy::Now }
    }

    /// Frees the copies, and takes no more.
    pub(super) fn stop(&mut self) {
        *self = History { copies: VecDeque::new(), next: NextCopy::At(Tick::new(u32::MAX)) };
    }

    pub(super) fn note_tick(&mut self, tick: Tick) {
        if matches!(self.next, NextCopy::At(due) if due <= tick) {
            self.next = NextCopy::AfterSending;
        }
    }

    pub(super) fn note_sending(&mut self) {
        if self.next == NextCopy::AfterSending {
            self.next = NextCopy::Now;
        }
    }

    pub(super) fn is_due(&self) -> bool {
        self.next == NextCopy::Now
    }

    /// Takes a copy if that is due. `unchecked` gives each peer's first tick that may yet prove wrong.
    pub(super) fn tend(
        &mut self,
        (sim, state_bytes): (&AnySim, u64),
        unchecked: impl Iterator<Item = Tick>,
        config: &ServerConfig,
    ) {
        if !self.is_due() {
            return;
        }
        self.next = NextCopy::At(Tick::new(sim.tick().get().saturating_add(COPY_TICKS)));
        let room = config.limits.history_bytes / (MEMORY_PER_STATE_BYTE * state_bytes).max(1);
        if room == 0 || state_bytes < config.small_state_bytes {
            return self.copies.clear();
        }
        let most = room.min(MAX_COPIES) as usize;
        // Nothing is kept for a peer that is out of reach anyway, such as a delayed spectator.
        let in_reach = |tick: &Tick| sim.tick().since(*tick) < most as u32 * COPY_TICKS;
        let needed = unchecked.filter(in_reach).min().unwrap_or(sim.tick());
        let mut spare = None;
        while self.copies.len() >= most || self.copies.get(1).is_some_and(|it| it.tick() <= needed)
        {
            spare = self.copies.pop_front().and_then(Arc::into_inner).or(spare);
        }
        let copy = match spare {
            Some(mut spare) => spare.copy_from(sim).map(|()| spare),
            None => sim.fork(),
        };
        self.copies.extend(copy.map(Arc::new));
    }

    /// The way to the state at a tick, if a copy is that old.
    pub(super) fn rebuild(&self, tick: Tick, log: &TickLog) -> Option<Rebuild> {
        let copy = self.copies.iter().rfind(|copy| copy.tick() <= tick)?;
        let entries = log.entries(copy.tick(), tick);
        (entries.len() as u32 == tick.since(copy.tick()))
            .then(|| Rebuild { copy: Arc::clone(copy), entries })
    }
}

/// A copy, and the ticks after it.
#[derive(Clone)]
pub(super) struct Rebuild {
    copy: Arc<AnySim>,
    entries: Vec<Entry>,
}

impl Rebuild {
    /// Gives the state after the last tick, unless the game does not repeat its own hashes.
    pub(super) fn start(self, uses_threads: bool) -> Job<Option<Snapshot>> {
        let (copy, mut entries, mut own) = (self.copy, self.entries.into_iter(), None);
        let slice = move || {
            if entries.len() == 0 {
                return Poll::Ready(Some(own.as_ref().unwrap_or(&*copy).snapshot()));
            }
            // Another peer may need the copy too.
            let Some(sim) = &mut own else {
                own = copy.fork().ok();
                return if own.is_some() { Poll::Pending } else { Poll::Ready(None) };
            };
            let is_true = entries.by_ref().take(SLICE_TICKS).all(|entry| entry.repeats_on(sim));
            if is_true { Poll::Pending } else { Poll::Ready(None) }
        };
        Job::sliced(uses_threads, Box::new(slice))
    }
}
