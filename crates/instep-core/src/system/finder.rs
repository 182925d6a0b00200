//! Looking up many entities by `Id`, mostly without asking the storage where they are.

use bevy_ecs::entity::Entity;

use super::chunk::Chunk;
use super::fetch::{Fetch, Filter, ReadOnly};
use super::query::{Query, tables};
use crate::Id;
use crate::prefetch::prefetch;
use crate::store::directory::{Directory, Hint};
use crate::store::stored::Identity;

/// A query's tables, and the way to an entity's row in them.
///
/// It tries the row where the entity was last found. Rows seldom move, so that is nearly always right.
pub struct Finder<'q, D: Fetch> {
    /// By address.
    tables: Vec<Chunk<'q, D>>,
    directory: &'q Directory,
    /// Gives an entity's `Id` where it lies in its table, if the entity matches.
    ask: Box<dyn Fn(Entity) -> Option<&'q Identity> + Sync + 'q>,
}

impl<D: ReadOnly, F: Filter> Query<'_, D, F> {
    /// For a system that would call [`Query::get`] for a large share of all entities.
    #[doc(hidden)]
    pub fn finder(&self) -> Finder<'_, D> {
        let mut tables = Vec::from_iter(tables::<D, F>(self.raw.as_readonly()));
        tables.sort_unstable_by_key(Chunk::address);
        let ask = Box::new(|entity| self.raw.get(entity).ok().map(|(identity, _)| identity));
        Finder { tables, directory: &self.context.directory, ask }
    }
}

impl<'q, D: Fetch> Finder<'q, D> {
    /// The first step in fetching an entity into the processor's cache.
    #[inline(always)]
    pub fn prefetch_hint(&self, id: Id) {
        self.directory.prefetch_hint(id);
    }

    /// The second step, for when the first has had time.
    #[inline(always)]
    pub fn prefetch_row(&self, id: Id) {
        let hint = self.directory.hint(id);
        if let Some(table) = self.tables.get(hint.table()) {
            prefetch(table.ids, hint.row());
            D::prefetch(&table.rows, hint.row());
        }
    }

    /// The columns that an entity is in, and its row, if it is there and matches.
    #[inline(always)]
    pub fn find(&self, id: Id) -> Option<(&D::Rows<'q>, usize)> {
        let hint = self.directory.hint(id);
        match self.tables.get(hint.table()) {
            Some(table) if table.ids.get(hint.row()) == Some(&id) => {
                Some((&table.rows, hint.row()))
            }
            _ => self.search(id),
        }
    }

    #[cold]
    fn search(&self, id: Id) -> Option<(&D::Rows<'q>, usize)> {
        let address = std::ptr::from_ref((self.ask)(self.directory.get(id)?)?).addr();
        let place = self.tables.partition_point(|table| table.address() <= address) - 1;
        let table = &self.tables[place];
        let row = (address - table.address()) / size_of::<Id>();
        self.directory.leave_hint(id, Hint::new(place, row));
        Some((&table.rows, row))
    }
}
