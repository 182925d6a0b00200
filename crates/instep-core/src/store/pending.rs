//! Spawns, changes and despawns that wait for their system to return.

use std::any::{Any, TypeId};

use bevy_ecs::change_detection::DetectChangesMut;
use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;

use super::births::Births;
use super::bundle::Bundle;
use super::directory::Directory;
use super::stored::Identity;
use crate::Id;

/// A list of spawns that is shorter than this keeps its memory to the end.
const SHRUNK_FROM: usize = 4096;

type Change = Box<dyn FnOnce(&mut World, Entity) + Send>;

/// Entities that wait to be spawned with one type of bundle.
pub(crate) trait Spawns: Any + Send {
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
    pub(crate) spawned: usize,
    pub(crate) changes: Vec<(Id, Change)>,
    /// The components that `changes` will remove, by type.
    pub(crate) removals: Vec<(TypeId, Id)>,
    pub(crate) despawns: Vec<Id>,
    pub(crate) births: Births,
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
                // It may be back in a row whose sum was kept, after writes in another table.
                world.get_mut::<Identity>(entity).into_iter().for_each(|mut id| id.set_changed());
            }
        }
        is_any
    }

    pub(crate) fn spawns_of<S: Spawns + Default>(&mut self) -> &mut S {
        let found = self.spawns.iter().position(|list| (&**list as &dyn Any).is::<S>());
        let place = found.unwrap_or_else(|| {
            self.spawns.push(Box::new(S::default()));
            self.spawns.len() - 1
        });
        (&mut *self.spawns[place] as &mut dyn Any).downcast_mut().expect("it was found by its type")
    }
}
