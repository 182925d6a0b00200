//! What predicted ticks gave, kept until a tick that is run again gives the same, or cannot any more.

use std::collections::{BTreeMap, VecDeque};
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use instep_core::engine::Likeness;
use instep_core::{Id, Tick};

/// A hash of all of a likeness.
pub(crate) fn print_of(likeness: &Likeness) -> u64 {
    FixedState::default().hash_one((likeness.digest, &likeness.ids[..]))
}

/// One tick's abandoned entries. Equal ones are claimed in their order.
struct Page<T> {
    /// Each entry that is left, and the place of the next that equals it.
    entries: Vec<Option<((Likeness, T), Option<usize>)>>,
    first: HashMap<u64, usize>,
}

impl<T> Page<T> {
    fn new(entries: Vec<(Likeness, T)>) -> Page<T> {
        let mut first = HashMap::with_capacity_and_hasher(entries.len(), Default::default());
        let mut entries: Vec<_> = entries.into_iter().map(|entry| Some((entry, None))).collect();
        for (place, slot) in entries.iter_mut().enumerate().rev() {
            if let Some(((likeness, _), next)) = slot {
                *next = first.insert(print_of(likeness), place);
            }
        }
        Page { entries, first }
    }

    fn claim(&mut self, print: u64) -> Option<T> {
        let ((_, item), next) = self.entries[self.first.remove(&print)?].take()?;
        self.first.extend(next.map(|next| (print, next)));
        Some(item)
    }

    fn into_entries(self) -> impl Iterator<Item = (Likeness, T)> {
        self.entries.into_iter().flatten().map(|(entry, _)| entry)
    }
}

pub(crate) struct Ledger<T> {
    /// From the ticks of the present prediction, in order.
    live: VecDeque<(Tick, Vec<(Likeness, T)>)>,
    /// From ticks that were thrown away, and not yet given again.
    abandoned: BTreeMap<Tick, Page<T>>,
    /// How many ticks later than predicted something may come, and how many earlier.
    late_ticks: u32,
    early_ticks: u32,
    len: usize,
}

impl<T> Ledger<T> {
    pub(crate) fn new(late_ticks: u32, early_ticks: u32) -> Ledger<T> {
        let (live, abandoned) = Default::default();
        Ledger { live, abandoned, late_ticks, early_ticks, len: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn has_abandoned(&self) -> bool {
        !self.abandoned.is_empty()
    }

    /// Adds to the newest predicted tick.
    pub(crate) fn push(&mut self, tick: Tick, likeness: Likeness, item: T) {
        self.len += 1;
        match self.live.back_mut() {
            Some((newest, entries)) if *newest == tick => entries.push((likeness, item)),
            _ => self.live.push_back((tick, vec![(likeness, item)])),
        }
    }

    /// Opens the entries up to a tick to be claimed.
    pub(crate) fn abandon(&mut self, through: Tick, mut each: impl FnMut(&T)) {
        while let Some((tick, mut entries)) = self.live.pop_front_if(|(tick, _)| *tick <= through) {
            entries.iter().for_each(|(_, item)| each(item));
            entries.extend(self.abandoned.remove(&tick).into_iter().flat_map(Page::into_entries));
            self.abandoned.insert(tick, Page::new(entries));
        }
    }

    /// Takes an abandoned entry with this likeness: of the same tick, or else the oldest in reach,
    /// which leaves the most for later ticks.
    pub(crate) fn claim(&mut self, tick: Tick, likeness: &Likeness) -> Option<T> {
        if !self.has_abandoned() {
            return None;
        }
        let print = print_of(likeness);
        let exact = self.abandoned.get_mut(&tick).and_then(|page| page.claim(print));
        let (tick, item) = exact.map(|item| (tick, item)).or_else(|| {
            let oldest = Tick::new(tick.get().saturating_sub(self.late_ticks));
            let mut reach = self.abandoned.range_mut(oldest..=tick + self.early_ticks);
            reach.find_map(|(&tick, page)| Some((tick, page.claim(print)?)))
        })?;
        if self.abandoned[&tick].first.is_empty() {
            self.abandoned.remove(&tick);
        }
        self.len -= 1;
        Some(item)
    }

    /// Takes the abandoned entries that no tick after `verified` could claim.
    pub(crate) fn expire(&mut self, verified: Tick, mut each: impl FnMut(T)) {
        while let Some(page) = self.abandoned.first_entry()
            && *page.key() + self.late_ticks <= verified
        {
            for (_, item) in page.remove().into_entries() {
                self.len -= 1;
                each(item);
            }
        }
    }

    /// Replaces the `Id`s in each likeness, and shows each item to `each`.
    pub(crate) fn rename(&mut self, rename: impl Fn(Id) -> Id, mut each: impl FnMut(&mut T)) {
        let mut update = |(likeness, item): &mut (Likeness, T)| {
            likeness.ids.iter_mut().for_each(|id| *id = rename(*id));
            each(item);
        };
        self.live.iter_mut().flat_map(|(_, entries)| entries).for_each(&mut update);
        for (tick, page) in std::mem::take(&mut self.abandoned) {
            let mut entries: Vec<_> = page.into_entries().collect();
            entries.iter_mut().for_each(&mut update);
            self.abandoned.insert(tick, Page::new(entries));
        }
    }
}
