//! Storage. bevy_ecs holds the data; its entity handles and its order never leave this crate.
//!
//! From the bottom up: `stored`, `births`, `directory`, `order`, `sums` and `spares`; `cells`, `column`, `singleton` and
//! `bundle`, which erase one type each; `registry`, `needs` and `pending`; the `Store` here; then `hash`,
//! `queries`, `capture`, `copy` and `arrange`.

pub(crate) mod arrange;
pub(crate) mod births;
pub(crate) mod bundle;
pub(crate) mod capture;
mod cells;
pub(crate) mod column;
mod copy;
pub(crate) mod directory;
pub(crate) mod hash;
pub(crate) mod needs;
pub(crate) mod order;
pub(crate) mod pending;
mod queries;
pub(crate) mod registry;
pub(crate) mod singleton;
mod spares;
pub(crate) mod stored;
mod sums;

use std::any::TypeId;
use std::sync::{Arc, Mutex};

use bevy_ecs::archetype::{ArchetypeGeneration, ArchetypeId};
use bevy_ecs::change_detection::{Ref, Tick as ChangeTick};
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::Entity;
use bevy_ecs::query::QueryState;
use bevy_ecs::world::World;
use bytemuck::TransparentWrapper;

use self::cells::Cells;
use self::column::Column;
use self::copy::Wanted;
use self::queries::Queries;
use self::registry::Registry;
use self::spares::Spares;
use self::stored::{AsSingleton, Identity, Slot};
use self::sums::Sums;
use crate::clock::Clock;
use crate::system::context::unlocked;
use crate::type_name::short_name;
use crate::{Id, Singleton};

/// The entities that have one set of components.
pub(crate) struct Table<'w> {
    archetype: ArchetypeId,
    pub(crate) ids: &'w [Id],
    /// When each row's entity was spawned, or last gained or lost a component.
    reshaped: &'w [ChangeTick],
    /// By place in the schema.
    pub(crate) columns: Vec<(u16, Box<dyn Cells + 'w>)>,
}

pub(crate) struct Store {
    pub(crate) world: World,
    identities: QueryState<(Entity, Ref<'static, Identity>)>,
    columns: Vec<Box<dyn Column>>,
    identity: ComponentId,
    checked: ArchetypeGeneration,
    pub(crate) types: Arc<Registry>,
    /// Each set of components that breaks a requirement, and that requirement's place.
    incomplete: Vec<(ArchetypeId, usize)>,
    /// Each archetype's components, by place in the schema.
    sets: Vec<Box<[u16]>>,
    /// Whether it has been copied into. Only then does it keep spares.
    is_copy: bool,
    spares: Spares,
    /// What a copy works with. The lists are empty between copies.
    numbering: QueryState<(Entity, &'static mut Identity)>,
    wanted: Vec<Wanted<'static>>,
    pairs: Vec<(Entity, usize)>,
    sums: Mutex<Sums>,
    queries: Mutex<Queries>,
}

impl Store {
    /// Takes a World, empty or not, and gives it the singletons that it lacks.
    pub(crate) fn over(mut world: World, types: Arc<Registry>) -> Store {
        for singleton in types.singletons.iter().chain(&types.dormant) {
            (singleton.supply)(&mut world);
        }
        let columns = types.components.iter().map(|component| component.open(&mut world)).collect();
        let (identities, identity) = (world.query(), world.register_component::<Identity>());
        Store {
            numbering: world.query(),
            world,
            identities,
            columns,
            identity,
            checked: ArchetypeGeneration::initial(),
            types,
            incomplete: Vec::new(),
            sets: Vec::new(),
            is_copy: false,
            spares: Spares::default(),
            wanted: Vec::new(),
            pairs: Vec::new(),
            sums: Mutex::default(),
            queries: Mutex::default(),
        }
    }

    /// Notes that any row of an entity's table may have been written.
    pub(crate) fn sweep_table_of(&mut self, entity: Entity) {
        unlocked(&mut self.sums).sweep(self.world.entity(entity).archetype().id());
    }

    /// The same for every table.
    pub(crate) fn sweep_all(&mut self) {
        unlocked(&mut self.sums).sweep_all();
    }

    pub(crate) fn despawn(&mut self, entity: Entity) {
        if self.is_copy {
            for component in &self.types.components {
                component.salvage(&mut self.world, entity, &mut self.spares);
            }
        }
        self.world.despawn(entity);
    }

    /// May take a component early from an entity that is about to lose it, to keep as a spare.
    pub(crate) fn salvage(&mut self, entity: Entity, component: TypeId) {
        if self.is_copy
            && let Some(place) = self.types.component_types.iter().position(|id| *id == component)
        {
            self.types.components[place].salvage(&mut self.world, entity, &mut self.spares);
        }
    }

    pub(crate) fn clock(&self) -> Clock {
        self.world.resource::<Slot<Clock, AsSingleton>>().0
    }

    pub(crate) fn single_mut<S: Singleton>(&mut self) -> &mut S {
        &mut self.world.resource_mut::<Slot<S, AsSingleton>>().into_inner().0
    }

    /// Whether an entity lacks a component that another of its components requires.
    pub(crate) fn has_incomplete(&self) -> bool {
        self.incomplete.iter().any(|&(archetype, _)| !self.world.archetypes()[archetype].is_empty())
    }

    /// The first such entity, and what is wrong with it.
    pub(crate) fn first_incomplete(&self) -> Option<(Id, &str)> {
        let holders = self.incomplete.iter().flat_map(|&(archetype, requirement)| {
            let entities = self.world.archetypes()[archetype].entities().iter();
            entities.filter_map(move |entity| {
                Some((self.world.get::<Identity>(entity.id())?.0, requirement))
            })
        });
        holders.min().map(|(id, place)| (id, self.types.requirements[place].complaint.as_str()))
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
        self.sets.extend(archetypes[checked..].iter().map(|archetype| {
            let held =
                (0..).zip(&self.columns).filter(|(_, column)| archetype.contains(column.id()));
            held.map(|(place, _)| place).collect::<Box<[u16]>>()
        }));
        for (place, requirement) in self.types.requirements.iter().enumerate() {
            let (holder, needed) =
                ((requirement.holder)(&self.world), (requirement.needed)(&self.world));
            let lacking = archetypes[checked..]
                .iter()
                .filter(|set| set.contains(holder) && !set.contains(needed));
            self.incomplete.extend(lacking.map(|set| (set.id(), place)));
        }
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

    /// Every table that has entities, without its columns.
    fn bare_tables(&self) -> impl Iterator<Item = Table<'_>> {
        let all = self.identities.query_manual(&self.world).contiguous_iter_inner();
        all.into_iter().flatten().map(|(entities, ids)| Table {
            archetype: self.world.entity(entities[0]).archetype().id(),
            reshaped: ids.changed_ticks_slice(),
            ids: Identity::peel_slice(ids.into_inner()),
            columns: Vec::new(),
        })
    }

    /// Every table that has entities, in no particular order.
    pub(crate) fn tables(&self) -> Vec<Table<'_>> {
        let mut tables = Vec::from_iter(self.bare_tables());
        for table in &mut tables {
            table
                .columns
                .reserve(self.sets.get(table.archetype.index()).map_or(0, |set| set.len()));
        }
        tables.sort_unstable_by_key(|table| table.ids[0]);
        for (place, column) in (0..).zip(&self.columns) {
            column.each_table(&self.world, &mut |first, cells| {
                if let Ok(table) = tables.binary_search_by_key(&first, |table| table.ids[0]) {
                    tables[table].columns.push((place, cells));
                }
            });
        }
        tables
    }
}
