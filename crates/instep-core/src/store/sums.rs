//! The sums of hashes that are kept from one tick to the next, so that entities that nothing writes
//! are not hashed again.
//!
//! A block's sum holds while the same entities are in its rows and none was written. bevy stamps a value
//! that is written by itself. A table whose columns were handed out whole is *swept*, and keeps no sums.

use std::ops::AddAssign;

use bevy_ecs::archetype::ArchetypeId;
use bevy_ecs::change_detection::Tick as ChangeTick;

use crate::Id;
use crate::hash::TableHasher;

/// So many rows share a sum. Their stamps in one column fill a cache line.
pub(super) const BLOCK_ROWS: usize = 16;

/// The sum of some entities' hashes, and the bytes that they cover.
#[derive(Clone, Copy, Default)]
pub(super) struct Sum {
    pub(super) hash: u64,
    pub(super) bytes: u64,
}

impl AddAssign for Sum {
    fn add_assign(&mut self, other: Sum) {
        (self.hash, self.bytes) = (self.hash.wrapping_add(other.hash), self.bytes + other.bytes);
    }
}

#[derive(Clone, Default)]
pub(super) struct Block {
    ids: [Option<Id>; BLOCK_ROWS],
    pub(super) sum: Sum,
}

impl Block {
    pub(super) fn new(ids: &[Id], sum: Sum) -> Block {
        Block { ids: std::array::from_fn(|row| ids.get(row).copied()), sum }
    }

    #[inline]
    pub(super) fn is_of(&self, ids: &[Id]) -> bool {
        let differ =
            |any, (kept, id): (&Option<Id>, &Id)| any | (kept.map_or(0, Id::get) ^ id.get());
        self.ids.iter().zip(ids).fold(0, differ) == 0
            && self.ids.get(ids.len()).is_none_or(Option::is_none)
    }
}

pub(super) struct TableSums {
    hasher: TableHasher,
    blocks: Vec<Block>,
    /// Since the last hash.
    is_swept: bool,
}

impl TableSums {
    pub(super) fn new(hasher: TableHasher) -> TableSums {
        TableSums { hasher, blocks: Vec::new(), is_swept: true }
    }

    /// Begins a hash of so many rows. A table that was swept will most likely be swept again, so it gets
    /// no blocks.
    pub(super) fn open(&mut self, rows: usize) -> (&TableHasher, Option<&mut [Block]>) {
        let is_swept = std::mem::take(&mut self.is_swept);
        self.blocks.resize(if is_swept { 0 } else { rows.div_ceil(BLOCK_ROWS) }, Block::default());
        (&self.hasher, (!is_swept).then_some(&mut self.blocks))
    }
}

/// The stamps from the last hash until now. They wrap, which can only make an old one seem new.
#[derive(Clone, Copy)]
pub(super) struct Since {
    first: u32,
    span: u32,
}

impl Since {
    #[inline]
    pub(super) fn covers_any(self, stamps: &[ChangeTick]) -> bool {
        stamps.iter().fold(false, |any, it| any | (it.get().wrapping_sub(self.first) <= self.span))
    }
}

#[derive(Default)]
pub(crate) struct Sums {
    /// By archetype.
    tables: Vec<Option<TableSums>>,
    hashed_at: ChangeTick,
}

impl Sums {
    pub(super) fn sweep(&mut self, table: ArchetypeId) {
        if let Some(Some(table)) = self.tables.get_mut(table.index()) {
            table.is_swept = true;
        }
    }

    pub(super) fn sweep_all(&mut self) {
        self.tables.iter_mut().flatten().for_each(|table| table.is_swept = true);
    }

    pub(super) fn since(&self, now: ChangeTick) -> Since {
        Since { first: self.hashed_at.get(), span: now.get().wrapping_sub(self.hashed_at.get()) }
    }

    pub(super) fn note_hash(&mut self, now: ChangeTick) {
        self.hashed_at = now;
    }

    /// The entry of each of some different tables.
    pub(super) fn of_each(
        &mut self,
        tables: impl Iterator<Item = ArchetypeId> + Clone,
    ) -> impl Iterator<Item = &mut Option<TableSums>> {
        let count =
            tables.clone().map(|table| table.index() + 1).fold(self.tables.len(), usize::max);
        self.tables.resize_with(count, || None);
        let mut all = Vec::from_iter(self.tables.iter_mut().map(Some));
        tables.map(move |table| all[table.index()].take().expect("each table comes once"))
    }
}
