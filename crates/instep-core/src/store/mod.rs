//! Storage. bevy_ecs holds the data; its entity handles and its order never leave this crate.

pub(crate) mod bundle;
pub(crate) mod column;
pub(crate) mod directory;
pub(crate) mod order;
pub(crate) mod singleton;

use std::marker::PhantomData;

use bevy_ecs::archetype::ArchetypeGeneration;
use bevy_ecs::component::{Component, ComponentId};
use bevy_ecs::query::QueryState;
use bevy_ecs::resource::Resource;
use bevy_ecs::world::World;

use crate::Id;
use crate::rules::Rules;
use crate::system::context::Clock;
use crate::system::params::AsSingleton;
use crate::system::short_name;
use column::{Cells, Column};

/// A game's component as stored. The game's type is no bevy component, so it can have no hooks.
#[derive(Component)]
pub struct Stored<T: Send + Sync + 'static>(pub T);

/// Every entity's `Id`.
#[derive(Component, Clone, Copy)]
pub struct Identity(pub Id);

/// A singleton or derived value as stored. `Role` keeps the two apart.
#[derive(Resource)]
pub struct Slot<T: Send + Sync + 'static, Role: 'static>(pub(crate) T, PhantomData<fn(Role)>);

impl<T: Send + Sync + 'static, Role: 'static> Slot<T, Role> {
    pub(crate) fn put(world: &mut World, value: T) {
        world.insert_resource(Slot::<T, Role>(value, PhantomData));
    }
}

/// The entities that have one set of components.
pub(crate) struct Table<'w> {
    pub(crate) ids: &'w [Identity],
    /// By place in the schema.
    pub(crate) columns: Vec<(u16, Box<dyn Cells + 'w>)>,
}

pub(crate) struct Store {
    pub(crate) world: World,
    identities: QueryState<&'static Identity>,
    columns: Vec<Box<dyn Column>>,
    identity: ComponentId,
    checked: ArchetypeGeneration,
}

impl Store {
    /// Takes a World, empty or not, and gives it the singletons that it lacks.
    pub(crate) fn over(mut world: World, rules: &Rules) -> Store {
        rules
            .singletons
            .iter()
            .chain(&rules.dormant)
            .for_each(|singleton| (singleton.supply)(&mut world));
        let columns = rules.components.iter().map(|component| component.open(&mut world)).collect();
        let (identities, identity) = (world.query(), world.register_component::<Identity>());
        Store { world, identities, columns, identity, checked: ArchetypeGeneration::initial() }
    }

    pub(crate) fn clock(&self) -> Clock {
        self.world.resource::<Slot<Clock, AsSingleton>>().0
    }

    pub(crate) fn clock_mut(&mut self) -> &mut Clock {
        &mut self.world.resource_mut::<Slot<Clock, AsSingleton>>().into_inner().0
    }

    /// Takes note of new sets of components.
    ///
    /// # Panics
    /// If one has a component that the hash would miss.
    pub(crate) fn admit_new_tables(&mut self) {
        let archetypes = self.world.archetypes();
        let checked = std::mem::replace(&mut self.checked, archetypes.generation());
        if checked == self.checked {
            return;
        }
        self.identities.update_archetypes(&self.world);
        self.columns.iter_mut().for_each(|column| column.update(&self.world));
        let is_known = |id: &ComponentId| {
            *id == self.identity || self.columns.iter().any(|column| column.id() == *id)
        };
        let ours =
            archetypes[checked..].iter().filter(|archetype| archetype.contains(self.identity));
        if let Some(unknown) =
            ours.flat_map(|archetype| archetype.iter_components()).find(|id| !is_known(id))
        {
            let stored = self
                .world
                .components()
                .get_name(unknown)
                .map(|name| short_name(&name))
                .unwrap_or_default();
            let name = stored
                .strip_prefix("Stored<")
                .and_then(|name| name.strip_suffix('>'))
                .unwrap_or(&stored);
            panic!(
                "`{name}` is not a component under these rules, so it would be neither hashed nor saved: add `.component::<{name}>()`"
            );
        }
    }

    /// Every table that has entities, in no particular order.
    pub(crate) fn tables(&self) -> Vec<Table<'_>> {
        let all =
            self.identities.query_manual(&self.world).contiguous_iter_inner().into_iter().flatten();
        let mut tables: Vec<Table<'_>> =
            all.map(|ids| Table { ids, columns: Vec::new() }).collect();
        tables.sort_unstable_by_key(|table| table.ids[0].0);
        for (place, column) in (0..).zip(&self.columns) {
            column.each_table(&self.world, &mut |first, cells| {
                if let Ok(table) = tables.binary_search_by_key(&first, |table| table.ids[0].0) {
                    tables[table].columns.push((place, cells));
                }
            });
        }
        tables
    }
}
