//! Making and removing entities and components.

use std::any::TypeId;
use std::sync::MutexGuard;

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;

use super::access::Access;
use super::context::{Context, lock};
use super::param::{Param, RawParam};
use crate::limits::Exceeded;
use crate::observer::Act;
use crate::store::pending::Pending;
use crate::store::stored::Stored;
use crate::{Bundle, Component, Id, Meter};

/// What a spawn, a despawn or a change of components costs on the meter.
const CHANGE_WORK: u64 = 16;

/// Spawns and despawns entities, and adds and removes components.
///
/// It all takes effect when the system returns: in the order asked, with despawns last. Naming
/// an entity that is gone does nothing.
#[doc(alias("Commands", "EntityCommandBuffer", "instantiate", "destroy"))]
pub struct Spawner<'a>(pub(crate) &'a Context);

impl Spawner<'_> {
    /// Spawns an entity with one component or a tuple of them, and gives its `Id`.
    #[track_caller]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Id {
        self.count(&bundle);
        let (id, mut pending) = self.issue(&bundle);
        pending.spawns_of::<Vec<(Id, _)>>().push((id, bundle));
        id
    }

    /// The `Id` of an entity that the caller is about to add to what is pending.
    #[track_caller]
    pub(crate) fn issue(&self, bundle: &impl Bundle) -> (Id, MutexGuard<'_, Pending>) {
        let mut pending = lock(&self.0.pending);
        let id = pending
            .ids_issued
            .checked_add(1)
            .and_then(Id::new)
            .expect("the match has run out of ids");
        let most = self.0.options.limits.entities;
        if self.0.directory.len() + pending.spawned >= most {
            Exceeded::Entities(most).stop();
        }
        self.0.meter.note(Act::Spawn(id));
        pending.spawned += 1;
        pending.ids_issued = id.get();
        pending.births.begin(id);
        if let Some(birth) = pending.births.of(id) {
            bundle.add_to(birth);
        }
        (id, pending)
    }

    /// Removes an entity.
    #[track_caller]
    pub fn despawn(&mut self, id: Id) {
        self.count(&());
        self.0.meter.note(Act::Change(id));
        lock(&self.0.pending).despawns.push(id);
    }

    /// Adds components to an entity, in place of any that it has of those types.
    #[track_caller]
    pub fn insert(&mut self, id: Id, bundle: impl Bundle) {
        self.count(&bundle);
        if let Some(birth) = lock(&self.0.pending).births.of(id) {
            bundle.add_to(birth);
        }
        self.change(id, move |world, entity| {
            world.entity_mut(entity).insert(bundle.into_raw());
        });
    }

    /// Takes a component from an entity.
    #[track_caller]
    pub fn remove<C: Component>(&mut self, id: Id) {
        self.count(&());
        lock(&self.0.pending).removals.push((TypeId::of::<C>(), id));
        self.change(id, |world, entity| {
            world.entity_mut(entity).remove::<Stored<C>>();
        });
    }

    pub(crate) fn count(&self, added: &impl Bundle) {
        let meter = &self.0.meter;
        if meter.is_on() {
            meter.charge(CHANGE_WORK);
            meter.allocate(added.state_bytes());
        }
    }

    #[track_caller]
    fn change(&mut self, id: Id, change: impl FnOnce(&mut World, Entity) + Send + 'static) {
        self.0.meter.note(Act::Change(id));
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
        lock(&context.pending).births.cause = None;
        Spawner(context)
    }
}

/// The entities about to be despawned, for a system given to
/// [`Builder::before_despawn`](crate::Builder::before_despawn).
pub struct Leaving<'a>(&'a [Id], &'a Meter);

impl<'a> Leaving<'a> {
    /// Their ids, rising. All still have their components.
    #[track_caller]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Id> + use<'a> {
        self.1.note(Act::Read);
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
        Leaving(&context.leaving, &context.meter)
    }
}
