//! Components that a copied Sim has lost, kept for the memory that they hold.
//!
//! A predicted tick despawns an entity, and the next copy brings it back. Its lists would otherwise
//! be freed and allocated again in every rollback.

use std::any::{Any, TypeId};
use std::mem::needs_drop;

use bevy_ecs::entity::Entity;
use bevy_ecs::world::{EntityRef, World};
use foldhash::HashMap;

use super::directory::Directory;
use super::stored::Stored;
use crate::{Component, Id};

/// At most this many values of one type are kept.
const MAX_SPARES: usize = 1024;

/// A `Vec<T>` for each type that can hold memory. What is in them never shows.
#[derive(Default)]
pub struct Spares(HashMap<TypeId, Box<dyn Any + Send + Sync>>);

impl Spares {
    fn of<T: Component>(&mut self) -> &mut Vec<T> {
        let list = self.0.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(Vec::<T>::new()));
        list.downcast_mut().expect("a list is filed under its own type")
    }

    /// Takes a component from an entity that is about to lose it, if that is worth keeping.
    pub(crate) fn salvage<T: Component>(&mut self, world: &mut World, entity: Entity) {
        if needs_drop::<T>() && world.entity(entity).contains::<Stored<T>>() {
            let list = self.of::<T>();
            if list.len() < MAX_SPARES {
                list.reserve_exact(MAX_SPARES - list.len());
                list.extend(world.entity_mut(entity).take::<Stored<T>>().map(|stored| stored.0));
            }
        }
    }

    /// A copy of an entity's component, in a spare's memory if there is one.
    pub(crate) fn duplicate<T: Component>(&mut self, holder: EntityRef<'_>) -> Stored<T> {
        let original = &holder.get::<Stored<T>>().expect("its table has this column").0;
        match needs_drop::<T>().then(|| self.of::<T>().pop()).flatten() {
            Some(mut spare) => {
                T::overwrite(&mut spare, original);
                Stored(spare)
            }
            None => Stored(T::duplicate(original)),
        }
    }
}

/// Entities of another Sim that a copy lacks. All have the same components.
#[derive(Clone, Copy)]
pub(crate) struct Missing<'w> {
    pub(crate) ids: &'w [Id],
    pub(crate) world: &'w World,
    pub(crate) directory: &'w Directory,
}

impl<'w> Missing<'w> {
    pub(crate) fn iter(self) -> impl Iterator<Item = (Id, EntityRef<'w>)> {
        self.ids.iter().map(move |&id| (id, self.world.entity(self.directory.entity(id))))
    }
}
