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

/// Finds a page's entries by their print.
struct Index {
    /// The place of the first with each print that may be left.
    first: HashMap<u64, usize>,
    /// For each place, the next with the same print. After the last comes one past the end.
    next: Vec<usize>,
}

impl Index {
    fn of<T>(entries: &[Option<(Likeness, T)>]) -> Index {
        let mut first = HashMap::with_capacity_and_hasher(entries.len(), Default::default());
        let mut next = vec![entries.len(); entries.len()];
        for (place, entry) in entries.iter().enumerate().rev() {
            if let Some(later) =
                entry.as_ref().and_then(|(it, _)| first.insert(print_of(it), place))
            {
                next[place] = later;
            }
        }
        Index { first, next }
    }
}

/// One tick's abandoned entries. Equal ones are claimed in their order.
struct Page<T> {
    entries: Vec<Option<(Likeness, T)>>,
    /// The place of the first that is left.
    front: usize,
    /// A tick that runs again mostly gives the same in the same order, and then needs none.
    index: Option<Index>,
}

impl<T> Page<T> {
    fn new(entries: Vec<(Likeness, T)>) -> Page<T> {
        Page { entries: entries.into_iter().map(Some).collect(), front: 0, index: None }
    }

    fn is_empty(&self) -> bool {
        self.front == self.entries.len()
    }

    fn claim(&mut self, likeness: &Likeness) -> Option<T> {
        let (front, _) = self.entries.get(self.front)?.as_ref()?;
        let is_front = front.digest == likeness.digest && front.ids.iter().eq(&likeness.ids);
        let place = if is_front { self.front } else { self.find(print_of(likeness))? };
        let (_, item) = self.entries[place].take()?;
        while self.entries.get(self.front).is_some_and(Option::is_none) {
            self.front += 1;
        }
        Some(item)
    }

    fn find(&mut self, print: u64) -> Option<usize> {
        let Index { first, next } = self.index.get_or_insert_with(|| Index::of(&self.entries));
        let place = first.get_mut(&print)?;
        while self.entries.get(*place)?.is_none() {
            *place = next[*place];
        }
        Some(*place)
    }

    fn into_entries(self) -> impl Iterator<Item = (Likeness, T)> {
        self.entries.into_iter().flatten()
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
        let claim = |tick: Tick, page: &mut Page<T>| {
            page.claim(likeness).map(|item| (item, page.is_empty().then_some(tick)))
        };
        let exact = self.abandoned.get_mut(&tick).and_then(|page| claim(tick, page));
        let (item, emptied) = exact.or_else(|| {
            let oldest = Tick::new(tick.get().saturating_sub(self.late_ticks));
            let reach = self.abandoned.range_mut(oldest..=tick + self.early_ticks);
            reach.filter(|(other, _)| **other != tick).find_map(|(&tick, page)| claim(tick, page))
        })?;
        if let Some(tick) = emptied {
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
