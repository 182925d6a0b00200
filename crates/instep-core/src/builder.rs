//! What a module registers its state and systems with.

use std::any::{Any, TypeId, type_name};
use std::ops::RangeInclusive;
use std::sync::Arc;

use bevy_ecs::world::World;
use foldhash::HashMap;

use crate::schema::Entry;
use crate::schema::shape::{Shape, Shaper, check_name};
use crate::state::codec::{Codec, Declared as DeclaredCodec};
use crate::store::Slot;
use crate::store::bundle::BundleType;
use crate::store::column::{self, ComponentType};
use crate::store::singleton::SingletonType;
use crate::system::access::Source;
use crate::system::params::AsDerived;
use crate::system::{Declared, short_name};
use crate::{
    Bundle, Component, Effect, Error, Handler, RulesVersion, Scene, Setup, Singleton, State,
    System, View, Watcher, suggestion,
};

/// A part of a game: some state, the systems that change it, and the assets that they read.
#[cfg_attr(not(doctest), doc = include_str!("../doc/module.md"))]
pub trait Module: Send + Sync + 'static {
    /// A stable name, under which a Setup records this module's rules version. `instep`, and keys
    /// that start with `instep.`, are the engine's.
    fn key(&self) -> &str;

    /// The rules versions that it can run. A new match gets the last.
    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::FIRST..=RulesVersion::FIRST
    }

    /// Checks how the module was put together, when the game is built and has no Setup yet.
    ///
    /// # Errors
    /// If it could never be built.
    fn check(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Parses assets and registers state and systems, as they were under `version`.
    ///
    /// # Errors
    /// If an asset or a setting is wrong.
    fn build(
        &self,
        builder: &mut Builder,
        version: RulesVersion,
        setup: &Setup,
    ) -> Result<(), Error>;
}

/// The parts of a tick, in order. Within each, systems run in the order declared, and then its
/// handlers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Phase {
    /// Commands are acted on.
    Input,
    /// Indexes are built, and agents look around.
    Sense,
    /// Trees run.
    Think,
    /// Tasks run.
    Tasks,
    /// Agents move.
    Move,
    /// Blows land.
    Resolve,
    /// The dead are removed.
    Cleanup,
}

/// Parsed assets, by type.
#[derive(Default)]
pub(crate) struct Assets(HashMap<TypeId, Box<dyn Any + Send + Sync>>);

impl Assets {
    pub(crate) fn get<A: 'static>(&self) -> Option<&A> {
        self.0.get(&TypeId::of::<A>())?.downcast_ref()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct DerivedType {
    pub(crate) type_id: TypeId,
    pub(crate) reset: fn(&mut World),
}

/// A time outside the ticks at which systems run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    Start,
    BeforeUpgrade,
    Upgrade,
}

#[derive(Clone, Copy)]
pub(crate) enum When {
    Once(Occasion),
    In(Phase),
    Refresh(Phase, DerivedType),
    Handle(Phase),
    BeforeDespawn,
}

pub(crate) type RestoreCheck = fn(&View) -> Result<(), Error>;
pub(crate) type WatcherFactory = Arc<dyn Fn() -> Box<dyn Watcher> + Send + Sync>;

/// Collects what modules register. Mistakes are reported together when the match starts.
pub struct Builder {
    pub(crate) module: String,
    pub(crate) version: RulesVersion,
    game_version: RulesVersion,
    /// The keys of all the game's modules, whether or not this match has them.
    pub(crate) modules: Vec<String>,
    /// The name of each type that a parameter may mention.
    pub(crate) known: HashMap<(Source, TypeId), String>,
    pub(crate) components: Vec<(Entry, TypeId, Box<dyn ComponentType>)>,
    pub(crate) singletons: Vec<(Entry, SingletonType)>,
    /// Singletons that these rules do not have yet. Systems can read their defaults.
    pub(crate) dormant: Vec<SingletonType>,
    pub(crate) bundles: Vec<BundleType>,
    pub(crate) assets: Assets,
    pub(crate) systems: Vec<(When, Declared)>,
    pub(crate) checks: Vec<RestoreCheck>,
    pub(crate) watchers: Vec<WatcherFactory>,
    pub(crate) painters: Vec<fn(&View, &mut Scene)>,
    pub(crate) mistakes: Vec<String>,
}

impl Builder {
    pub(crate) fn new(game_version: RulesVersion) -> Builder {
        Builder {
            module: String::new(),
            version: RulesVersion::FIRST,
            game_version,
            modules: Vec::new(),
            known: HashMap::default(),
            components: Vec::new(),
            singletons: Vec::new(),
            dormant: Vec::new(),
            bundles: vec![BundleType::of::<()>()],
            assets: Assets::default(),
            systems: Vec::new(),
            checks: Vec::new(),
            watchers: Vec::new(),
            painters: Vec::new(),
            mistakes: Vec::new(),
        }
    }

    /// Registers a component.
    pub fn component<C: Component + State>(&mut self) -> &mut Builder {
        self.component_with::<C>(DeclaredCodec)
    }

    /// Registers a component whose schema is made at run time.
    #[doc(hidden)]
    pub fn component_with<C: Component>(&mut self, codec: impl Codec<C>) -> &mut Builder {
        self.learn::<C>(Source::Component);
        if C::SINCE <= self.version {
            let entry = self.entry(C::KEY, Shaper::run(self.version, |shaper| codec.shape(shaper)));
            self.components.push((entry, TypeId::of::<C>(), column::register(codec, self.version)));
        }
        self
    }

    /// Registers state under the version of the game's own module, for a module that is handed
    /// the game's types.
    pub fn under_game_version(&mut self, register: impl FnOnce(&mut Builder)) -> &mut Builder {
        let own = std::mem::replace(&mut self.version, self.game_version);
        register(self);
        self.version = own;
        self
    }

    /// Refuses the game if it has no module with this key.
    #[doc(hidden)]
    pub fn require_module(&mut self, key: &str) {
        if !self.modules.iter().any(|known| known == key) {
            let help = suggestion(key, self.modules.iter().map(String::as_str)).unwrap_or_default();
            let module = &self.module;
            self.mistakes.push(format!(
                "`{module}` names the module `{key}`, which this game lacks: {help}"
            ));
        }
    }

    /// Registers a singleton. It starts as its default.
    pub fn singleton<S: Singleton>(&mut self) -> &mut Builder {
        self.learn::<S>(Source::Singleton);
        let singleton = SingletonType::of::<S>(self.version);
        if S::SINCE <= self.version {
            let entry = self.entry(S::KEY, Shape::of::<S>(self.version));
            self.singletons.push((entry, singleton));
        } else {
            self.dormant.push(singleton);
        }
        self
    }

    /// Says that many entities have these components together. A restore then spawns them in one
    /// step, which is several times faster. It changes no result.
    pub fn bundle<B: Bundle>(&mut self) -> &mut Builder {
        self.bundles.push(BundleType::of::<B>());
        self
    }

    /// Adds a parsed asset, for the [`Asset`](crate::Asset) parameter. It must be a pure function
    /// of the Setup, and never change.
    pub fn asset<A: Send + Sync + 'static>(&mut self, asset: A) -> &mut Builder {
        self.learn::<A>(Source::Asset);
        self.assets.0.insert(TypeId::of::<A>(), Box::new(asset));
        self
    }

    /// An asset that this module or an earlier one added.
    ///
    /// # Errors
    /// If none has.
    pub fn added<A: 'static>(&self) -> Result<&A, Error> {
        self.assets.get().ok_or_else(|| {
            let (module, asset) = (&self.module, short_name(type_name::<A>()));
            Error::Build(format!(
                "the module `{module}` needs the asset `{asset}`: put the module that adds it first"
            ))
        })
    }

    /// Adds a system to a phase.
    pub fn system<M>(&mut self, phase: Phase, system: impl System<M>) -> &mut Builder {
        self.add(When::In(phase), Declared::system(system))
    }

    /// Adds a system that is called once for each effect of one type, at the end of a phase.
    ///
    /// A phase's handlers take turns until none has an effect left, so they can send to each
    /// other and to themselves, up to [`MAX_HANDLER_CALLS`](crate::MAX_HANDLER_CALLS).
    pub fn handler<E: Effect, M>(
        &mut self,
        phase: Phase,
        handler: impl Handler<E, M>,
    ) -> &mut Builder {
        self.add(When::Handle(phase), Declared::handler(handler))
    }

    /// Adds derived data: a cache that is neither hashed nor saved.
    ///
    /// `refresh` takes [`Refresh<D>`](crate::Refresh), and otherwise only reads. It runs here in
    /// every tick, and after a restore. What later systems read from `D` must be the same as if
    /// it had started from `D::default()`.
    pub fn derived<D: Default + Send + Sync + 'static, M>(
        &mut self,
        phase: Phase,
        refresh: impl System<M>,
    ) -> &mut Builder {
        self.learn::<D>(Source::Derived);
        let reset = |world: &mut World| Slot::<D, AsDerived>::put(world, D::default());
        self.add(
            When::Refresh(phase, DerivedType { type_id: TypeId::of::<D>(), reset }),
            Declared::system(refresh),
        )
    }

    /// Adds a system that runs once, to make the state of tick 0. It never runs on a restore.
    pub fn on_start<M>(&mut self, system: impl System<M>) -> &mut Builder {
        self.add(When::Once(Occasion::Start), Declared::system(system))
    }

    /// Adds a system that runs once when a save is brought to these rules by
    /// [`Game::upgrade`](crate::Game::upgrade). New fields and types hold their defaults, and
    /// [`Upgrade`](crate::Upgrade) has what the save ran under.
    pub fn on_upgrade<M>(&mut self, system: impl System<M>) -> &mut Builder {
        self.add(When::Once(Occasion::Upgrade), Declared::system(system))
    }

    /// Adds a system that runs under these rules when a save leaves them. It must bring state
    /// whose schema is made at run time into the new rules' terms.
    #[doc(hidden)]
    pub fn before_upgrade<M>(&mut self, system: impl System<M>) -> &mut Builder {
        self.add(When::Once(Occasion::BeforeUpgrade), Declared::system(system))
    }

    /// Adds a system that runs whenever entities are about to be despawned. It finds them in
    /// [`Leaving`](crate::Leaving). Its effects reach only the systems that are still to run.
    ///
    /// It may read derived data. A despawn that comes before that data's refresh then runs an extra
    /// one first, so despawning is cheapest after Sense.
    pub fn before_despawn<M>(&mut self, system: impl System<M>) -> &mut Builder {
        self.add(When::BeforeDespawn, Declared::system(system))
    }

    /// Adds a check of restored state, for what its types cannot promise: that an index is within
    /// a table, or that a key is known. An error refuses the snapshot.
    pub fn check_restored(&mut self, check: fn(&View) -> Result<(), Error>) -> &mut Builder {
        self.checks.push(check);
        self
    }

    /// Gives every [`Peer`](crate::Peer) a watcher.
    pub fn watcher<W: Watcher>(
        &mut self,
        make: impl Fn() -> W + Send + Sync + 'static,
    ) -> &mut Builder {
        self.watchers.push(Arc::new(move || Box::new(make())));
        self
    }

    /// Says how this module's state looks.
    pub fn scene(&mut self, paint: fn(&View, &mut Scene)) -> &mut Builder {
        self.painters.push(paint);
        self
    }

    fn add(&mut self, when: When, mut system: Declared) -> &mut Builder {
        let plain = format!("{}/{}", self.module, system.name);
        let is_free = |name: &String| self.systems.iter().all(|(_, other)| other.name != *name);
        let mut names =
            std::iter::once(plain.clone()).chain((2..).map(|number| format!("{plain}#{number}")));
        system.name = names.find(is_free).unwrap_or_default();
        self.systems.push((when, system));
        self
    }

    pub(crate) fn learn<T: 'static>(&mut self, source: Source) {
        if let Some(name) =
            self.known.insert((source, TypeId::of::<T>()), short_name(type_name::<T>()))
        {
            self.mistakes.push(format!(
                "`{name}` is registered twice, the second time by the module `{}`",
                self.module
            ));
        }
    }

    fn entry(&mut self, key: &str, shape: Result<Shape, String>) -> Entry {
        let mut entries = self
            .components
            .iter()
            .map(|(entry, ..)| entry)
            .chain(self.singletons.iter().map(|(entry, _)| entry));
        if entries.any(|entry| entry.key == key) {
            self.mistakes.push(format!(
                "the key `{key}` is registered twice: give each type a key of its own"
            ));
        }
        let shape =
            shape.and_then(|shape| Ok(check_name(key).map(|()| shape)?)).unwrap_or_else(|cause| {
                self.mistakes.push(format!("`{key}` cannot be state: {cause}"));
                Shape::empty()
            });
        Entry { key: key.to_owned(), shape }
    }
}
