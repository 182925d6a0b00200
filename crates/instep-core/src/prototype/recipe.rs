//! A prototype once it is read: its components, ready to be copied into a World.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::{Arc, OnceLock};

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;

use super::place::Place;
use crate::store::bundle::{DecodedColumns, SpawnBundle};
use crate::store::column::{Decoded, insert_all, typed};
use crate::store::stored::Stored;
use crate::{Component, Id, RowId, Table};

/// Every prototype of a match, by name. It is an asset: take `Asset<PrototypeTable>` in a system.
pub type PrototypeTable = Table<Prototype, u16>;

/// A reference to a prototype, for state and commands. In a file it is the prototype's name.
pub type PrototypeId = RowId<Prototype, u16>;

/// The components that a new entity starts with. Spawn it with
/// [`Spawner::instantiate`](crate::Spawner::instantiate).
#[doc(alias("prefab", "blueprint", "template", "archetype", "EntityPrototype"))]
pub struct Prototype(pub(super) OnceLock<Arc<Recipe>>);

impl Prototype {
    /// One of its components, as a new entity gets it. Use it for a cost or a full health, or to
    /// spawn a changed copy.
    ///
    /// # Panics
    /// In a module's `build`: components are read only when every module has registered its own.
    pub fn get<C: Component>(&self) -> Option<&C> {
        self.recipe().parts.iter().find_map(|part| part.value().downcast_ref())
    }

    pub(super) fn recipe(&self) -> &Arc<Recipe> {
        self.0.get().expect("a prototype has no components until every module is built")
    }
}

impl fmt::Debug for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prototype").finish_non_exhaustive()
    }
}

/// One component of a prototype, with its type erased.
pub(super) trait Part: Send + Sync {
    fn value(&self) -> &dyn Any;

    fn state_bytes(&self) -> u64;

    fn copies(&self, count: usize) -> Decoded;

    fn insert(&self, world: &mut World, entities: &[Entity], copies: Decoded);
}

/// A component, and how to copy it. Not every component is `Clone`.
pub(super) struct Original<C, F>(pub(super) C, pub(super) F);

impl<C: Component, F: Fn(&C) -> C + Send + Sync> Part for Original<C, F> {
    fn value(&self) -> &dyn Any {
        &self.0
    }

    fn state_bytes(&self) -> u64 {
        self.0.encoded_len()
    }

    fn copies(&self, count: usize) -> Decoded {
        Box::new(Vec::from_iter((0..count).map(|_| Stored((self.1)(&self.0)))))
    }

    fn insert(&self, world: &mut World, entities: &[Entity], copies: Decoded) {
        insert_all(world, &mut entities.iter().copied().zip(typed::<C>(copies)));
    }
}

/// Puts an entity's component of one type, if it has one, in its place.
pub(super) type Placer = Arc<dyn Fn(&mut World, Entity, &Place) + Send + Sync>;

pub(super) struct Recipe {
    pub(super) parts: Vec<Box<dyn Part>>,
    pub(super) state_bytes: u64,
    /// The largest registered bundle that the parts cover.
    pub(super) spawn: SpawnBundle,
    pub(super) placers: Arc<[(TypeId, Placer)]>,
    /// What is wrong with an entity that has these components and no others.
    pub(super) complaint: Option<String>,
}

impl Recipe {
    pub(super) fn has(&self, type_id: TypeId) -> bool {
        self.parts.iter().any(|part| part.value().type_id() == type_id)
    }

    /// Makes the entities column by column, as a restore does.
    pub(super) fn spawn(&self, world: &mut World, ids: &[Id]) -> Vec<Entity> {
        let columns = self.parts.iter().zip(0..);
        let columns =
            columns.map(|(part, place)| (part.value().type_id(), place, part.copies(ids.len())));
        let mut columns = DecodedColumns(columns.collect());
        let entities = (self.spawn)(world, (ids, 0), &mut columns);
        for (_, place, copies) in columns.0 {
            self.parts[usize::from(place)].insert(world, &entities, copies);
        }
        entities
    }
}
