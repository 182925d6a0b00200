//! Copying one Store into another, in place.
//!
//! An entity handle means nothing outside its World, so no entity is matched with its original.
//! Each table is only given as many rows as the original's, and then every column is overwritten,
//! the ids among them. Spawning and despawning thus cost only the difference between the lengths.

use bevy_ecs::archetype::ArchetypeId;

use super::column::recycle;
use super::directory::Directory;
use super::spares::Missing;
use super::stored::Identity;
use super::{Store, Table};
use crate::Id;

/// One of the original's tables.
pub(super) struct Wanted<'w> {
    /// Its components, by place in the schema.
    set: &'w [u16],
    ids: &'w [Id],
    /// How many of its rows the copy has.
    rows: usize,
}

fn find(tables: &[Wanted<'_>], set: &[u16]) -> Option<usize> {
    tables.binary_search_by_key(&set, |table| table.set).ok()
}

impl Store {
    /// Takes on all of another Store's state. The two have one Registry.
    pub(crate) fn copy_from(&mut self, directory: &mut Directory, original: (&Store, &Directory)) {
        let (original, its_directory) = original;
        self.is_copy = true;
        self.sweep_all();
        let mut tables: Vec<Wanted<'_>> = std::mem::take(&mut self.wanted);
        tables.extend(original.bare_tables().map(|Table { archetype, ids, .. }| Wanted {
            set: &original.sets[archetype.index()],
            ids,
            rows: 0,
        }));
        tables.sort_unstable_by_key(|table| table.set);

        self.drop_surplus(directory, &tables);
        self.renumber(directory, &mut tables);
        for table in tables.iter().filter(|table| table.rows < table.ids.len()) {
            let ids = &table.ids[table.rows..];
            let missing = Missing { ids, world: &original.world, directory: its_directory };
            self.spawn_copies(directory, table.set, missing);
        }
        self.wanted = recycle(tables);
        self.admit_new_tables();

        for (column, theirs) in self.columns.iter_mut().zip(&original.columns) {
            column.overwrite(&mut self.world, &**theirs, &original.world);
        }
        for singleton in &self.types.singletons {
            (singleton.overwrite)(&mut self.world, &original.world);
        }
        self.world.clear_trackers();
    }

    /// Despawns from the end of each table that is longer than the original's.
    fn drop_surplus(&mut self, directory: &mut Directory, tables: &[Wanted<'_>]) {
        for index in 0..self.sets.len() {
            let archetype = &self.world.archetypes()[ArchetypeId::new(index)];
            if archetype.is_empty() || !archetype.contains(self.identity) {
                continue;
            }
            let kept = find(tables, &self.sets[index]).map_or(0, |place| tables[place].ids.len());
            let table = archetype.table_id();
            while let [.., last] = *self.world.storages().tables[table].entities()
                && self.world.storages().tables[table].entity_count() as usize > kept
            {
                let id = self.world.get::<Identity>(last).expect("its table has ids").0;
                directory.remove(id);
                self.despawn(last);
            }
        }
    }

    /// Gives each row the id in the original's row, and notes how many rows each table has.
    fn renumber(&mut self, directory: &mut Directory, tables: &mut [Wanted<'_>]) {
        // The query below borrows the World, so the tables are paired first, by their first rows.
        let mut pairs = std::mem::take(&mut self.pairs);
        for archetype in self.world.archetypes().iter().filter(|set| set.contains(self.identity)) {
            if let Some(&first) =
                self.world.storages().tables[archetype.table_id()].entities().first()
            {
                let place = find(tables, &self.sets[archetype.id().index()]);
                pairs.push((first, place.expect("a table that the original lacks was emptied")));
            }
        }
        pairs.sort_unstable();
        let ours = self.numbering.query_mut(&mut self.world).contiguous_iter_inner();
        for (entities, mut ids) in ours.into_iter().flatten() {
            let pair = pairs.partition_point(|&(first, _)| first < entities[0]);
            let table = &mut tables[pairs[pair].1];
            table.rows = entities.len();
            let rows = ids.bypass_change_detection().iter_mut().zip(table.ids).enumerate();
            for (row, (Identity(id), &wanted)) in rows {
                if *id != wanted {
                    directory.rename(entities[row], *id, wanted);
                    *id = wanted;
                }
            }
        }
        pairs.clear();
        self.pairs = pairs;
    }

    /// Appends rows to one table, in order.
    fn spawn_copies(&mut self, directory: &mut Directory, set: &[u16], missing: Missing<'_>) {
        let type_of = |place: u16| self.types.component_types[usize::from(place)];
        let bundle = self.types.largest_bundle(|id| set.iter().any(|&place| type_of(place) == id));
        directory.reserve(missing.ids.len());
        (bundle.spawn_copies)(&mut self.world, directory, missing, &mut self.spares);
        for &place in set.iter().filter(|&&place| !bundle.types.contains(&type_of(place))) {
            let component = &self.types.components[usize::from(place)];
            component.insert_copies(&mut self.world, directory, missing, &mut self.spares);
        }
    }
}
