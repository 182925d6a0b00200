//! Where each entity is, by its `Id`.

use std::sync::atomic::{AtomicU32, Ordering};

use bevy_ecs::entity::Entity;
use foldhash::HashMap;

use crate::prefetch::prefetch;
use crate::{Id, MAX_ENTITIES};

/// The table and the row where an entity was last found. It may be wrong in any way.
#[derive(Clone, Copy)]
pub(crate) struct Hint(u32);

impl Hint {
    const ROW_BITS: u32 = MAX_ENTITIES.ilog2();

    pub(crate) fn new(table: usize, row: usize) -> Hint {
        Hint((table << Hint::ROW_BITS | row) as u32)
    }

    #[inline(always)]
    pub(crate) fn table(self) -> usize {
        (self.0 >> Hint::ROW_BITS) as usize
    }

    #[inline(always)]
    pub(crate) fn row(self) -> usize {
        (self.0 % (1 << Hint::ROW_BITS)) as usize
    }
}

/// A map from `Id` to entity. It is only ever looked up in, so its order cannot show.
///
/// Ids are issued in turn, so an id's low bits nearly always give it a slot of its own. A look-up
/// is then one read, and entities that were spawned together share cache lines.
#[derive(Default)]
pub(crate) struct Directory {
    /// None, or a power of two.
    slots: Vec<Option<(Id, Entity)>>,
    /// One for each slot.
    hints: Vec<AtomicU32>,
    /// Those whose slot a newer entity took.
    displaced: HashMap<Id, Entity>,
    len: usize,
}

impl Directory {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn place(&self, id: Id) -> usize {
        id.get() as usize & self.slots.len().wrapping_sub(1)
    }

    #[inline(always)]
    pub(crate) fn get(&self, id: Id) -> Option<Entity> {
        match *self.slots.get(self.place(id))? {
            Some((held, entity)) if held == id => Some(entity),
            _ => self.get_displaced(id),
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, id: Id) {
        prefetch(&self.slots, self.place(id));
    }

    #[inline(always)]
    pub(crate) fn hint(&self, id: Id) -> Hint {
        Hint(self.hints.get(self.place(id)).map_or(0, |hint| hint.load(Ordering::Relaxed)))
    }

    #[inline(always)]
    pub(crate) fn prefetch_hint(&self, id: Id) {
        prefetch(&self.hints, self.place(id));
    }

    /// For an id that is there.
    pub(crate) fn leave_hint(&self, id: Id, hint: Hint) {
        self.hints[self.place(id)].store(hint.0, Ordering::Relaxed);
    }

    #[inline(never)]
    fn get_displaced(&self, id: Id) -> Option<Entity> {
        self.displaced.get(&id).copied()
    }

    /// The entity of an id that is sure to be there.
    pub(crate) fn entity(&self, id: Id) -> Entity {
        self.get(id).expect("every stored id is in the directory")
    }

    pub(crate) fn contains(&self, id: Id) -> bool {
        self.get(id).is_some()
    }

    /// Makes room for more entities, with half as many to spare.
    pub(crate) fn reserve(&mut self, more: usize) {
        let wanted = self.len + more;
        if wanted + wanted / 2 > self.slots.len() {
            let slots = vec![None; (wanted + wanted / 2).next_power_of_two()];
            let hints = slots.iter().map(|_| AtomicU32::default()).collect();
            let old = std::mem::replace(self, Directory { slots, hints, ..Directory::default() });
            for (id, entity) in old.displaced.into_iter().chain(old.slots.into_iter().flatten()) {
                self.insert(id, entity);
            }
        }
    }

    /// Adds an entity that is not there.
    pub(crate) fn insert(&mut self, id: Id, entity: Entity) {
        self.reserve(1);
        let place = self.place(id);
        if let Some((id, entity)) = self.slots[place].replace((id, entity)) {
            self.displaced.insert(id, entity);
        }
        self.len += 1;
    }

    /// Files an entity under a new id, in place of any other that has it. That other entity must
    /// be renamed in its turn.
    pub(crate) fn rename(&mut self, entity: Entity, old: Id, new: Id) {
        if self.get(old) == Some(entity) {
            self.remove(old);
        }
        self.remove(new);
        self.insert(new, entity);
    }

    /// Notes that an id that is there now belongs to the entity in another row of its table.
    #[inline]
    pub(crate) fn repoint(&mut self, id: Id, entity: Entity, row: usize) {
        let place = self.place(id);
        let hint = self.hints[place].get_mut();
        *hint = Hint::new(Hint(*hint).table(), row).0;
        match &mut self.slots[place] {
            Some((held, old)) if *held == id => *old = entity,
            _ => _ = self.displaced.insert(id, entity),
        }
    }

    pub(crate) fn remove(&mut self, id: Id) -> Option<Entity> {
        let place = self.place(id);
        let held = self.slots.get_mut(place)?.take_if(|(held, _)| *held == id);
        let entity = held.map(|(_, entity)| entity).or_else(|| self.displaced.remove(&id))?;
        self.len -= 1;
        Some(entity)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::{Directory, Entity};
    use crate::{Draws, Id, Random};

    #[test]
    fn it_is_a_map_even_when_ids_share_their_low_bits() {
        let (mut draws, mut directory, mut map) =
            (Draws::seeded(1), Directory::default(), BTreeMap::new());
        for round in 0..20_000 {
            let id = Id::new(u64::from(1 + draws.below(300)) << (20 * draws.below(3))).unwrap();
            assert_eq!(directory.get(id), map.get(&id).copied());
            assert_eq!(directory.remove(id), map.remove(&id));
            if draws.below(3) > 0 {
                let entity = Entity::from_raw_u32(round).unwrap();
                directory.insert(id, entity);
                map.insert(id, entity);
            }
            assert_eq!(directory.len(), map.len());
        }
    }
}
