//! What systems reach that is not in the World.

use std::any::Any;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::queues::Queues;
use crate::assets::Assets;
use crate::clock::Clock;
use crate::state::row_names::RowNumbers;
use crate::store::directory::Directory;
use crate::store::pending::Pending;
use crate::{Draws, Id, Meter, Player, Presence, RunOptions, Tick};

/// The surroundings of one Sim's systems.
///
/// The locks are never contended: they let several parameters of one system write, and the fast
/// path cannot reach them, since every way to them takes `&mut`.
pub struct Context {
    pub(crate) assets: Arc<Assets>,
    pub(crate) meter: Meter,
    pub(crate) options: RunOptions,
    pub(crate) directory: Directory,
    pub(crate) now: Tick,
    /// The key of this tick's random numbers.
    pub(crate) draws: Draws,
    pub(crate) drawn: AtomicU64,
    /// A `Vec<(Player, C)>`, for the game's command type.
    pub(crate) commands: Box<dyn Any + Send + Sync>,
    pub(crate) presence: Vec<(Player, Presence)>,
    pub(crate) upgrade: Option<Arc<Upgrading>>,
    pub(crate) pending: Mutex<Pending>,
    pub(crate) leaving: Vec<Id>,
    /// An entity of each table whose columns the running system has taken for writing.
    pub(crate) swept: Mutex<Vec<Id>>,
    /// What the running system has sent.
    pub(crate) inbox: Mutex<Queues>,
    /// What earlier systems of this tick have sent.
    pub(crate) log: Queues,
}

/// What systems can know while a save is upgraded.
pub(crate) struct Upgrading {
    /// The old assets and the new.
    pub(crate) assets: [Arc<Assets>; 2],
    pub(crate) rows: RowNumbers,
}

impl Context {
    pub(crate) fn new(assets: Arc<Assets>, options: RunOptions) -> Context {
        Context {
            draws: Draws::seeded(assets.setup.seed()),
            assets,
            meter: Meter::new(options.limits, options.observer.clone()),
            options,
            directory: Directory::default(),
            now: Tick::default(),
            drawn: AtomicU64::new(0),
            commands: Box::new(()),
            presence: Vec::new(),
            upgrade: None,
            pending: Mutex::default(),
            leaving: Vec::new(),
            swept: Mutex::default(),
            inbox: Mutex::default(),
            log: Queues::default(),
        }
    }

    pub(crate) fn follow(&mut self, clock: Clock) {
        self.now = clock.tick;
        self.draws = Draws::seeded(self.assets.setup.seed())
            .keyed(clock.salt)
            .keyed(clock.tick.get().into());
        self.drawn = AtomicU64::new(0);
        self.presence.clear();
        let mut pending = lock(&self.pending);
        pending.ids_issued = clock.ids_issued;
        pending.births.clear();
    }
}

/// A poisoned lock means a fault, after which the Sim is only looked at.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// As [`lock`], for the one who owns the lock.
pub(crate) fn unlocked<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}
