//! Reading a match from outside its systems.

use crate::store::{Identity, Slot, Store, Stored};
use crate::system::context::Context;
use crate::system::params::{AsDerived, AsSingleton};
use crate::system::query::in_id_order;
use crate::{
    Component, Event, Id, ReadOnly, RunOptions, Scene, Schema, Setup, Singleton, Snapshot,
    StateHash, Tick, snapshot,
};

/// Read-only access to a match: all that the host, a watcher or a validator gets.
///
/// A [`Sim`](crate::Sim) dereferences to it.
pub struct View {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) hash: StateHash,
    /// Whether `hash` is that of the present state. Within a tick it is not.
    pub(crate) is_sealed: bool,
    pub(crate) is_validating: bool,
    pub(crate) is_restored: bool,
}

impl View {
    /// The tick that the state is at.
    pub fn tick(&self) -> Tick {
        self.context.now
    }

    /// The hash of all state, as of the last finished tick.
    pub fn hash(&self) -> StateHash {
        self.hash
    }

    /// What the match started from.
    pub fn setup(&self) -> &Setup {
        &self.context.rules.setup
    }

    /// The layout of the match's state and commands.
    pub fn schema(&self) -> Schema {
        self.context.rules.whole_schema()
    }

    /// Whether this is the state that the Setup gives, before any step and not from a snapshot.
    pub fn is_fresh(&self) -> bool {
        !self.is_restored && self.tick().get() == 0
    }

    /// How the match is run.
    pub fn options(&self) -> &RunOptions {
        &self.context.options
    }

    /// Whether the entity is there.
    pub fn contains(&self, id: Id) -> bool {
        self.context.directory.contains(id)
    }

    /// How many entities there are.
    pub fn entity_count(&self) -> u32 {
        self.context.directory.len() as u32
    }

    /// One component of one entity.
    pub fn get<C: Component>(&self, id: Id) -> Option<&C> {
        self.store.world.get::<Stored<C>>(self.context.directory.get(id)?).map(|stored| &stored.0)
    }

    /// The entities that have certain components, by rising `Id`.
    pub fn iter<D: ReadOnly>(&self) -> impl Iterator<Item = D::Item<'_>> {
        let world = &self.store.world;
        let query = world.try_query::<(&Identity, D::Raw)>();
        query.map(|query| in_id_order::<D, ()>(query.query_manual(world))).into_iter().flatten()
    }

    /// How many entities have a component.
    pub fn count<C: Component>(&self) -> u32 {
        let world = &self.store.world;
        world.try_query::<&Stored<C>>().map_or(0, |query| query.query_manual(world).count() as u32)
    }

    /// A singleton.
    ///
    /// # Panics
    /// If the game has not registered it.
    #[track_caller]
    pub fn single<S: Singleton>(&self) -> &S {
        match self.store.world.get_resource::<Slot<S, AsSingleton>>() {
            Some(slot) => &slot.0,
            None => panic!("the singleton `{}` is not registered", S::KEY),
        }
    }

    /// A parsed asset.
    ///
    /// # Panics
    /// If no module has added it.
    #[track_caller]
    pub fn asset<A: 'static>(&self) -> &A {
        match self.context.rules.assets.get() {
            Some(asset) => asset,
            None => panic!("no module has added the asset `{}`", std::any::type_name::<A>()),
        }
    }

    /// Derived data, for display and previews.
    ///
    /// It is as of its refresh in the last tick; after a restore, as of that tick's end. So peers
    /// can see it differently, and a validator is given none.
    pub fn derived<D: Send + Sync + 'static>(&self) -> Option<&D> {
        self.store
            .world
            .get_resource::<Slot<D, AsDerived>>()
            .filter(|_| !self.is_validating)
            .map(|slot| &slot.0)
    }

    /// The events of one type that the last step sent. There are none after a restore.
    pub fn events<E: Event>(&self) -> impl ExactSizeIterator<Item = &E> {
        self.context.log.of::<E>().iter().map(|sent| &sent.message)
    }

    /// A copy of all state, with the Setup.
    pub fn snapshot(&self) -> Snapshot {
        snapshot::capture(self, self.is_sealed.then_some(self.hash))
    }

    /// How the match looks, as its modules describe it.
    pub fn scene(&self) -> Scene {
        let mut scene = Scene::default();
        self.context.rules.painters.iter().for_each(|paint| paint(self, &mut scene));
        scene
    }
}
