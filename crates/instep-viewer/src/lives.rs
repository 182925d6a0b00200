//! When each entity was spawned and despawned.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use instep_core::engine::ids_issued;
use instep_core::{Id, Tick, View};

#[derive(Clone, Copy)]
pub(crate) struct Life {
    id: Id,
    /// Or the replay's first tick, if it was there by then.
    pub(crate) born: Tick,
    died: Option<NonZeroU32>,
}

impl Life {
    /// The first tick whose state lacks it.
    pub(crate) fn died(self) -> Option<Tick> {
        self.died.map(|tick| Tick::new(tick.get()))
    }
}

/// By rising `Id`.
pub(crate) struct Lives {
    all: Vec<Life>,
    most: usize,
    /// The places of those who are alive.
    living: Vec<u32>,
    /// The number of the last `Id` that was issued. None before the first tick.
    issued: Option<u64>,
    /// The tick in which the first entity was born for which there was no room.
    pub(crate) full_at: Option<Tick>,
}

impl Lives {
    /// `most` is best a power of two, to which a list's memory grows.
    pub(crate) fn new(most: usize) -> Lives {
        Lives { all: Vec::new(), most, living: Vec::new(), issued: None, full_at: None }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.all.capacity() * size_of::<Life>() + self.living.capacity() * size_of::<u32>()
    }

    pub(crate) fn of(&self, id: Id) -> Option<Life> {
        self.all.binary_search_by_key(&id, |life| life.id).ok().map(|place| self.all[place])
    }

    /// Takes note of a tick, which is the first or follows the last one noted.
    pub(crate) fn follow(&mut self, view: &View) {
        match self.issued.replace(ids_issued(view)) {
            None => self.add(view.iter::<Id>(), view.tick()),
            Some(before) => self.add(ids(before.saturating_add(1)..=ids_issued(view)), view.tick()),
        }
        if self.full_at.is_some() || self.living.len() != view.entity_count() as usize {
            self.living.retain(|&place| {
                let life = &mut self.all[place as usize];
                life.died = NonZeroU32::new(view.tick().get()).filter(|_| !view.contains(life.id));
                life.died.is_none()
            });
        }
    }

    fn add(&mut self, ids: impl Iterator<Item = Id>, born: Tick) {
        for id in ids {
            if self.all.len() == self.most {
                self.full_at.get_or_insert(born);
                return;
            }
            self.living.push(self.all.len() as u32);
            self.all.push(Life { id, born, died: None });
        }
    }
}

fn ids(numbers: RangeInclusive<u64>) -> impl Iterator<Item = Id> {
    numbers.filter_map(Id::new)
}
