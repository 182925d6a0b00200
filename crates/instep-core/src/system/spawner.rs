//! Making and removing entities and components.

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use foldhash::HashMap;

use super::access::Access;
use super::context::{Context, lock};
use super::{Param, RawParam};
use crate::error::TooManyEntities;
use crate::store::bundle::Bundle;
use crate::store::{Identity, Stored};
use crate::{Component, Id};

/// The most entities that a match can hold at once.
pub const MAX_ENTITIES: usize = 1 << 24;

type Change = Box<dyn FnOnce(&mut World, &mut HashMap<Id, Entity>) + Send>;

/// What the running system has asked for.
#[derive(Default)]
pub(crate) struct Pending {
    pub(crate) ids_issued: u64,
    pub(crate) changes: Vec<Change>,
    /// How many of the changes are spawns.
    pub(crate) spawns: usize,
    pub(crate) despawns: Vec<Id>,
}

/// Spawns and despawns entities, and adds and removes components.
///
/// It all takes effect when the system returns: in the order asked, with despawns last. Naming
/// an entity that is gone does nothing.
pub struct Spawner<'a>(&'a Context);

impl Spawner<'_> {
    /// Spawns an entity with one component or a tuple of them, and gives its `Id`.
    pub fn spawn(&mut self, bundle: impl Bundle) -> Id {
        let mut pending = lock(&self.0.pending);
        let id = pending
            .ids_issued
            .checked_add(1)
            .and_then(Id::new)
            .expect("the match has run out of ids");
        let most = self.0.options.max_entities;
        if self.0.directory.len() + pending.spawns >= most {
            std::panic::resume_unwind(Box::new(TooManyEntities(most)));
        }
        pending.spawns += 1;
        pending.ids_issued = id.get();
        pending.changes.push(Box::new(move |world, directory| {
            directory.insert(id, world.spawn((Identity(id), bundle.into_raw())).id());
        }));
        id
    }

    /// Removes an entity.
    pub fn despawn(&mut self, id: Id) {
        lock(&self.0.pending).despawns.push(id);
    }

    /// Adds components to an entity, in place of any that it has of those types.
    pub fn insert(&mut self, id: Id, bundle: impl Bundle) {
        self.change(id, move |world, entity| {
            world.entity_mut(entity).insert(bundle.into_raw());
        });
    }

    /// Takes a component from an entity.
    pub fn remove<C: Component>(&mut self, id: Id) {
        self.change(id, |world, entity| {
            world.entity_mut(entity).remove::<Stored<C>>();
        });
    }

    fn change(&mut self, id: Id, change: impl FnOnce(&mut World, Entity) + Send + 'static) {
        lock(&self.0.pending).changes.push(Box::new(move |world, directory| {
            if let Some(&entity) = directory.get(&id) {
                change(world, entity);
            }
        }));
    }
}

impl Param for Spawner<'_> {
    type Raw = ();
    type Item<'a> = Spawner<'a>;

    fn declare(access: &mut Access) {
        access.spawns = true;
    }

    fn wrap<'a>((): RawParam<'a, Self>, context: &'a Context) -> Spawner<'a> {
        Spawner(context)
    }
}

/// The entities about to be despawned, for a system given to
/// [`Builder::before_despawn`](crate::Builder::before_despawn).
pub struct Leaving<'a>(&'a [Id]);

impl<'a> Leaving<'a> {
    /// Their ids, rising. All still have their components.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Id> + use<'a> {
        self.0.iter().copied()
    }
}

impl Param for Leaving<'_> {
    type Raw = ();
    type Item<'a> = Leaving<'a>;

    fn declare(access: &mut Access) {
        access.sees_leaving = true;
    }

    fn wrap<'a>((): RawParam<'a, Self>, context: &'a Context) -> Leaving<'a> {
        Leaving(&context.leaving)
    }
}
