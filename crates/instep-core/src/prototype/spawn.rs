//! Spawning a prototype from a system.

use std::sync::Arc;

use bevy_ecs::world::World;

use super::place::Place;
use super::recipe::{PrototypeId, PrototypeTable, Recipe};
use crate::store::directory::Directory;
use crate::store::pending::Spawns;
use crate::system::context::lock;
use crate::{Bundle, Id, Spawner, suggestion};

/// This many entities are made at a time, so that their columns stay in the cache.
const SPAWNED_ROWS: usize = 1024;

/// What names a prototype: text, or a [`PrototypeId`], which spares the look-up.
pub trait PrototypeKey {
    #[doc(hidden)]
    fn find_in(self, table: &PrototypeTable) -> PrototypeId;
}

impl PrototypeKey for PrototypeId {
    fn find_in(self, _: &PrototypeTable) -> PrototypeId {
        self
    }
}

impl PrototypeKey for &str {
    fn find_in(self, table: &PrototypeTable) -> PrototypeId {
        table.find(self).unwrap_or_else(|| {
            let help = suggestion(self, table.iter().map(|(row, _)| table.name(row)));
            let help = help.as_deref().unwrap_or("the files have none");
            panic!("there is no prototype `{self}`: {help}")
        })
    }
}

/// Entities that wait to be spawned, each with components of its own.
struct Instances<B>(Vec<(Arc<Recipe>, Id, Place, B)>);

impl<B> Default for Instances<B> {
    fn default() -> Self {
        Instances(Vec::new())
    }
}

impl<B: Bundle> Spawns for Instances<B> {
    fn apply(&mut self, world: &mut World, directory: &mut Directory) {
        let mut own = Vec::new();
        B::types(&mut own);
        let mut waiting = self.0.drain(..);
        while waiting.len() > 0 {
            let mut rows = Vec::from_iter(waiting.by_ref().take(SPAWNED_ROWS));
            while let Some(recipe) = rows.first().map(|row| Arc::clone(&row.0)) {
                let (mut ids, mut places, mut bundles) = (Vec::new(), Vec::new(), Vec::new());
                for (_, id, place, bundle) in
                    rows.extract_if(.., |row| Arc::ptr_eq(&row.0, &recipe))
                {
                    ids.push(id);
                    places.push(place);
                    bundles.push(bundle.into_raw());
                }
                let entities = recipe.spawn(world, &ids);
                if !own.is_empty() {
                    world.insert_batch(entities.iter().copied().zip(bundles));
                }
                for (_, placer) in
                    recipe.placers.iter().filter(|(it, _)| recipe.has(*it) || own.contains(it))
                {
                    entities
                        .iter()
                        .zip(&places)
                        .for_each(|(&entity, place)| placer(world, entity, place));
                }
                ids.into_iter().zip(entities).for_each(|(id, entity)| directory.insert(id, entity));
            }
        }
    }
}

impl Spawner<'_> {
    /// Spawns a [prototype](crate::Prototypes) at a place, and gives its `Id`.
    ///
    /// `overrides` is a component, a tuple of them, or `()`. Each is added, in place of any that the
    /// prototype has of its type. The place then applies to all of the entity's components.
    ///
    /// # Panics
    /// If no prototype has this name. Keep a [`PrototypeId`] in commands and state, and that cannot
    /// happen.
    #[doc(alias("prefab", "spawn_prototype", "Create"))]
    #[track_caller]
    pub fn instantiate(
        &mut self,
        prototype: impl PrototypeKey,
        place: impl Into<Place>,
        overrides: impl Bundle,
    ) -> Id {
        let (row, place) = (prototype.find_in(self.prototypes()), place.into());
        let id = self.spawn_recipe(Arc::clone(self.prototypes()[row].recipe()), place, overrides);
        if let Some(birth) = lock(&self.0.pending).births.of(id) {
            birth.add_value(&row);
            birth.add_value(&place.at);
            birth.add_value(&place.team);
        }
        id
    }

    /// For the engine's parameters that spawn prototypes, and must also work in a game that has none.
    #[doc(hidden)]
    pub fn prototypes(&self) -> &PrototypeTable {
        self.0.assets.get().expect("the game has no prototypes: add the module `Prototypes`")
    }

    #[track_caller]
    pub(super) fn spawn_recipe<B: Bundle>(
        &mut self,
        recipe: Arc<Recipe>,
        place: Place,
        overrides: B,
    ) -> Id {
        self.count(&overrides);
        if self.0.meter.is_on() {
            self.0.meter.charge(recipe.parts.len() as u64);
            self.0.meter.allocate(recipe.state_bytes);
        }
        let (id, mut pending) = self.issue(&overrides);
        pending.spawns_of::<Instances<B>>().0.push((recipe, id, place, overrides));
        id
    }
}
