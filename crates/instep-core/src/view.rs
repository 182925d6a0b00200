//! Reading a match from outside its systems.

use std::sync::{Arc, OnceLock};

use crate::command_type::CommandType;
use crate::event_list::EventList;
use crate::hash::HashVersion;
use crate::looks::{Painter, paint};
use crate::observer::Act;
use crate::options::DEFAULT_OPTIONS;
use crate::outcome::Decision;
use crate::snapshot::hash::of_body;
use crate::snapshot::header::Header;
use crate::state::writer::TooNew;
use crate::store::Store;
use crate::store::capture::capture;
use crate::store::hash::of_store;
use crate::store::stored::{AsDerived, AsSingleton, Slot, Stored};
use crate::system::context::Context;
use crate::system::query::in_id_order;
use crate::{
    AnyEvent, Component, Event, EventType, Fingerprint, Id, Outcome, ReadOnly, RunOptions, Scene,
    Schema, Score, Setup, Singleton, Snapshot, StateHash, Tick,
};

/// Says how a match has ended, or gives none while it is undecided.
pub(crate) type OutcomeFn = fn(&View) -> Option<String>;

/// What a View tells of its match, beside the state.
pub(crate) struct Description {
    pub(crate) fingerprint: Fingerprint,
    pub(crate) schema: Schema,
    pub(crate) painters: Vec<Painter>,
    pub(crate) commands: Box<dyn CommandType>,
    pub(crate) events: EventList,
    pub(crate) score: Option<fn(&View) -> Score>,
}

/// Read-only access to a match, for the host, a watcher or a validator.
///
/// A [`Sim`](crate::Sim) dereferences to it.
pub struct View {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) description: Arc<Description>,
    pub(crate) decision: Decision,
    /// After a tick that skipped the hash, it is empty until somebody asks.
    pub(crate) hash: OnceLock<StateHash>,
    /// Whether `hash` is that of the present state. Within a tick it is not.
    pub(crate) is_sealed: bool,
    /// A validator must see the same on every peer, so what is local to one is hidden from it.
    pub(crate) is_validating: bool,
    pub(crate) is_restored: bool,
}

impl View {
    /// The tick that the state is at.
    pub fn tick(&self) -> Tick {
        self.context.now
    }

    /// The hash of all state, as of the last finished tick. If that tick
    /// [skipped the hash](crate::Sim::step_unhashed), the first call works it out.
    pub fn hash(&self) -> StateHash {
        *self.hash.get_or_init(|| {
            let (store, options) = (&self.store, &self.context.options);
            let of_bytes = |_| of_body(&self.header(), &capture(store, options));
            self.hash_state().map_or_else(of_bytes, |(hash, _)| hash)
        })
    }

    /// What the match started from.
    pub fn setup(&self) -> &Setup {
        &self.context.assets.setup
    }

    /// The layout of the match's state and commands.
    pub fn schema(&self) -> Schema {
        self.description.schema.clone()
    }

    /// Whether this is the state that the Setup gives, before any step and not from a snapshot.
    /// For a validator it is true at tick 0, however this peer got there.
    pub fn is_fresh(&self) -> bool {
        (self.is_validating || !self.is_restored) && self.tick().get() == 0
    }

    /// How the match is run. Peers differ in this, so a validator is given the defaults.
    pub fn options(&self) -> &RunOptions {
        if self.is_validating { &DEFAULT_OPTIONS } else { &self.context.options }
    }

    /// How the match ended, once the game's [outcome function](crate::GameBuilder::outcome) has
    /// decided it. It is not in the hash, so a validator is given none.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.decision().outcome()
    }

    fn decision(&self) -> &Decision {
        if self.is_validating { &Decision::Unknown } else { &self.decision }
    }

    /// The work that the [`Meter`](crate::Meter) counted in the last tick. It counts only under a limit.
    #[doc(hidden)]
    pub fn work(&self) -> u64 {
        self.context.meter.work()
    }

    /// Whether the entity exists.
    #[track_caller]
    pub fn contains(&self, id: Id) -> bool {
        self.context.meter.note(Act::Read);
        self.context.directory.contains(id)
    }

    /// How many entities there are.
    pub fn entity_count(&self) -> u32 {
        self.context.directory.len() as u32
    }

    /// One component of one entity.
    #[track_caller]
    pub fn get<C: Component>(&self, id: Id) -> Option<&C> {
        self.context.meter.note(Act::Read);
        self.store.world.get::<Stored<C>>(self.context.directory.get(id)?).map(|stored| &stored.0)
    }

    /// The entities that have certain components, by rising `Id`.
    #[track_caller]
    pub fn iter<D: ReadOnly>(&self) -> impl Iterator<Item = D::Item<'_>> {
        self.context.meter.note(Act::Read);
        self.store.query::<D, _>(in_id_order::<D, ()>).into_iter().flatten()
    }

    /// How many entities have a component.
    pub fn count<C: Component>(&self) -> u32 {
        self.store.query::<&C, _>(|query| query.count() as u32).unwrap_or(0)
    }

    /// A singleton.
    ///
    /// # Panics
    /// If the game has not registered it.
    #[track_caller]
    pub fn single<S: Singleton>(&self) -> &S {
        self.context.meter.note(Act::Read);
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
        self.context.meter.note(Act::Read);
        match self.context.assets.get() {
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

    /// All that happened in the last step, type by type: the game's events, and what the engine's
    /// modules report, such as strikes and the ends of tasks. There are none after a restore.
    ///
    /// The engine's are made by this call, so they cost a tick nothing.
    #[doc(alias("log", "history"))]
    pub fn all_events(&self) -> impl Iterator<Item = AnyEvent> {
        self.description.events.of_last_tick(self)
    }

    /// The types of event that [`View::all_events`] can give. A type that is sent only through
    /// [`EmitAny`](crate::EmitAny) is among them if it is given to [`Builder::event`](crate::Builder::event).
    pub fn event_types(&self) -> &[EventType] {
        &self.description.events.types
    }

    /// How the match stands, if the game [keeps a score](crate::Builder::score).
    pub fn score(&self) -> Option<Score> {
        self.description.score.map(|score| score(self))
    }

    /// A copy of all state, with the Setup.
    pub fn snapshot(&self) -> Snapshot {
        let (header, body) = (self.header(), capture(&self.store, &self.context.options));
        let hash = if self.is_sealed { self.hash() } else { of_body(&header, &body) };
        Snapshot { header, hash, body }
    }

    fn header(&self) -> Header {
        Header {
            schema: Arc::clone(&self.store.types.schema),
            fingerprint: self.description.fingerprint,
            setup: Some(Arc::clone(&self.context.assets.setup)),
            decision: self.decision().clone(),
        }
    }

    /// The hash of the state as it is now, and the number of bytes that it covers.
    pub(crate) fn hash_state(&self) -> Result<(StateHash, u64), TooNew> {
        of_store(&self.store, HashVersion::of(self.description.fingerprint), &self.context.options)
    }

    /// How the match looks, as its modules describe it.
    pub fn scene(&self) -> Scene {
        self.paint(None)
    }

    /// How the match looks, with what its modules have to say about one entity.
    pub fn scene_about(&self, subject: Id) -> Scene {
        self.paint(self.contains(subject).then_some(subject))
    }

    fn paint(&self, subject: Option<Id>) -> Scene {
        let mut scene = Scene::about(subject);
        paint(self, &mut scene);
        scene
    }
}
