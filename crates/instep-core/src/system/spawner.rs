//! Making and removing entities and components.

use std::any::Any;

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;

use super::access::Access;
use super::context::{Context, lock};
use super::{Param, RawParam};
use crate::error::TooManyEntities;
use crate::store::bundle::Bundle;
use crate::store::directory::Directory;
use crate::store::{Identity, Stored};
use crate::{Component, Id};

/// The most entities that a match can hold at once.
pub const MAX_ENTITIES: usize = 1 << 24;

/// A list of spawns that is shorter than this keeps its memory to the end.
const SHRUNK_FROM: usize = 4096;

type Change = Box<dyn FnOnce(&mut World, Entity) + Send>;

/// Entities that wait to be spawned with one type of bundle.
trait Spawns: Any + Send {
    fn apply(&mut self, world: &mut World, directory: &mut Directory);
}

impl<B: Bundle> Spawns for Vec<(Id, B)> {
    // The list gives its memory back as it goes, or a large army would be held twice.
    fn apply(&mut self, world: &mut World, directory: &mut Directory) {
        let ids: Vec<Id> = self.iter().map(|(id, _)| *id).collect();
        self.reverse();
        let rows = ids.iter().map(|_| {
            if self.len() >= SHRUNK_FROM && self.len() < self.capacity() / 8 * 7 {
                self.shrink_to_fit();
            }
            let (id, bundle) = self.pop().expect("there is a bundle for each id");
            (Identity(id), bundle.into_raw())
        });
        world.spawn_batch(rows).zip(&ids).for_each(|(entity, &id)| directory.insert(id, entity));
    }
}

/// What the running system has asked for.
#[derive(Default)]
pub(crate) struct Pending {
    pub(crate) ids_issued: u64,
    spawns: Vec<Box<dyn Spawns>>,
    /// How many entities wait in `spawns`.
    spawned: usize,
    changes: Vec<(Id, Change)>,
    pub(crate) despawns: Vec<Id>,
}

impl Pending {
    /// Applies all but the despawns, and says whether there was anything.
    ///
    /// Spawns go first, by type. That cannot show: a change names only an id that was issued
    /// before it.
    pub(crate) fn apply(&mut self, world: &mut World, directory: &mut Directory) -> bool {
        let is_any = self.spawned > 0 || !self.changes.is_empty();
        directory.reserve(std::mem::take(&mut self.spawned));
        self.spawns.drain(..).for_each(|mut spawns| spawns.apply(world, directory));
        for (id, change) in self.changes.drain(..) {
            if let Some(entity) = directory.get(id) {
                change(world, entity);
            }
        }
        is_any
    }

    fn spawns_of<B: Bundle>(&mut self) -> &mut Vec<(Id, B)> {
        let found = self.spawns.iter().position(|list| (&**list as &dyn Any).is::<Vec<(Id, B)>>());
        let place = found.unwrap_or_else(|| {
            self.spawns.push(Box::new(Vec::<(Id, B)>::new()));
            self.spawns.len() - 1
        });
        (&mut *self.spawns[place] as &mut dyn Any).downcast_mut().expect("it was found by its type")
    }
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
        if self.0.directory.len() + pending.spawned >= most {
            std::panic::resume_unwind(Box::new(TooManyEntities(most)));
        }
        pending.spawned += 1;
        pending.ids_issued = id.get();
        pending.spawns_of().push((id, bundle));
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
        let mut pending = lock(&self.0.pending);
        if id.get() <= pending.ids_issued {
            pending.changes.push((id, Box::new(change)));
        }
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
