//! Recent copies of the server's Sim. A peer's wrong hash comes some ticks late, and from a copy the
//! state of that tick is only a few ticks away.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Poll;

use instep_core::{AnySim, Snapshot, Tick};

use super::ServerConfig;
use super::background_job::{Job, SLICE_TICKS};
use crate::tick_log::{Entry, Keyframe, TickLog};

/// Copies are this many ticks apart at least. One costs about a fifth of a tick.
const LEAST_SPACING_TICKS: u32 = 3;
/// They spread out for a peer that lags, but a repair runs only about this many ticks again.
const MOST_SPACING_TICKS: u32 = 8;
const MAX_COPIES: u64 = 8;
/// The state is measured again once its entities have changed by half, and by this many more.
const UNMEASURED_ENTITIES: u32 = 256;
/// A Sim, with its derived data, is taken to need this many times the bytes of its state.
const MEMORY_PER_STATE_BYTE: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum NextCopy {
    At(Tick),
    /// It is due, but the peers are to have the newest tick first.
    AfterSending,
    Now,
}

/// The size of the state at one tick.
#[derive(Clone, Copy)]
struct Size {
    tick: Tick,
    entities: u32,
    bytes: u64,
}

pub(super) struct History {
    /// By rising tick.
    copies: VecDeque<Arc<AnySim>>,
    next: NextCopy,
    size: Option<Size>,
}

impl History {
    pub(super) fn new() -> History {
        History { copies: VecDeque::new(), next: NextCopy::Now, size: None }
    }

    /// Frees the copies, and takes no more.
    pub(super) fn stop(&mut self) {
        *self = History { next: NextCopy::At(Tick::new(u32::MAX)), ..History::new() };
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
        (sim, newest): (&AnySim, &Keyframe),
        unchecked: impl Iterator<Item = Tick>,
        config: &ServerConfig,
    ) {
        if !self.is_due() {
            return;
        }
        let (tick, state_bytes) = (sim.tick(), self.measure(sim, newest));
        let after = |ticks: u32| NextCopy::At(Tick::new(tick.get().saturating_add(ticks)));
        let room = config.limits.history_bytes / (MEMORY_PER_STATE_BYTE * state_bytes).max(1);
        if room < 2 || state_bytes < config.small_state_bytes {
            self.next = after(MOST_SPACING_TICKS);
            return self.copies.clear();
        }
        let most = room.min(MAX_COPIES) as usize;
        let gaps = most as u32 - 1;
        // Nothing is kept for a peer that is out of reach anyway, such as a delayed spectator.
        let in_reach = |first: &Tick| tick.since(*first) < gaps * MOST_SPACING_TICKS;
        let needed = unchecked.filter(in_reach).min().unwrap_or(tick);
        let span = tick.since(needed) + LEAST_SPACING_TICKS;
        self.next = after(span.div_ceil(gaps).max(LEAST_SPACING_TICKS));

        // One stale copy may stay, so that a lag that wavers does not allocate again and again.
        let stale = self.copies.iter().skip(1).take_while(|next| next.tick() <= needed).count();
        let surplus = (self.copies.len() + 1).saturating_sub(most);
        let dropped = if stale > 1 { stale - 1 } else { stale }.max(surplus);
        let spare = self.copies.drain(..dropped).filter_map(Arc::into_inner).next_back();
        let copy = match spare {
            Some(mut spare) => spare.copy_from(sim).map(|()| spare),
            None => sim.fork(),
        };
        self.copies.extend(copy.map(Arc::new));
    }

    /// About the bytes of the state. A match can grow manyfold between two keyframes.
    fn measure(&mut self, sim: &AnySim, newest: &Keyframe) -> u64 {
        let (tick, entities) = (sim.tick(), sim.entity_count());
        let is_near = |size: &Size| {
            size.entities.abs_diff(entities) < size.entities / 2 + UNMEASURED_ENTITIES
        };
        let size = *self.size.insert(self.size.filter(is_near).unwrap_or_else(|| {
            let is_known = newest.tick == tick;
            let bytes = if is_known { newest.state_bytes } else { sim.snapshot().state_bytes() };
            Size { tick, entities, bytes }
        }));
        if newest.tick > size.tick { newest.state_bytes } else { size.bytes }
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
