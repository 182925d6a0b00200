//! Runs systems on one World: their changes, their messages and their panics.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use bevy_ecs::world::World;

use crate::builder::Occasion;
use crate::rules::Rules;
use crate::schedule::Work;
use crate::store::Store;
use crate::system::Bound;
use crate::system::context::{Context, lock};
use crate::{Fault, RunOptions, StateHash, View, hash};

/// The most calls that one phase's handlers get in a tick. A longer chain of effects is a fault.
pub const MAX_HANDLER_CALLS: usize = 1 << 24;

pub(crate) struct Runner {
    pub(crate) view: View,
    rules: Arc<Rules>,
    systems: Vec<Bound>,
    /// The system that a panic is laid to.
    running: Option<usize>,
}

impl Runner {
    /// An empty World with fresh systems.
    pub(crate) fn new(rules: Arc<Rules>, options: RunOptions) -> Runner {
        let mut store = Store::over(World::new(), &rules);
        for stage in &rules.schedule.stages {
            if let Work::Refresh(_, derived) = &stage.work {
                (derived.reset)(&mut store.world);
            }
        }
        let systems =
            rules.schedule.systems.iter().map(|system| (system.bind)(&mut store.world)).collect();
        let context = Context::new(Arc::clone(&rules), options);
        let mut view = View {
            store,
            context,
            hash: StateHash(0),
            is_sealed: false,
            is_validating: false,
            is_restored: false,
        };
        view.context.follow(view.store.clock());
        Runner { view, rules, systems, running: None }
    }

    /// Turns a panic into a fault: of the system that was running, or else of `activity`.
    pub(crate) fn guard<R>(
        &mut self,
        activity: &str,
        work: impl FnOnce(&mut Runner) -> R,
    ) -> Result<R, Fault> {
        self.running = None;
        catch_unwind(AssertUnwindSafe(|| work(self))).map_err(|payload| {
            let system =
                self.running.map_or(activity, |system| &self.rules.schedule.systems[system].name);
            Fault::from_panic(self.view.tick(), system, &*payload)
        })
    }

    /// Runs the systems of an occasion outside a tick. What they send is dropped.
    pub(crate) fn run_once(&mut self, occasion: Occasion) {
        let rules = Arc::clone(&self.rules);
        for &(_, system) in rules.schedule.once.iter().filter(|(when, _)| *when == occasion) {
            self.run(system, 0, None);
        }
        self.running = None;
        self.view.context.log.clear();
    }

    pub(crate) fn rebuild_derived(&mut self) {
        for stage in &Arc::clone(&self.rules).schedule.stages {
            if let Work::Refresh(system, _) = stage.work {
                self.run(system, 0, None);
            }
        }
    }

    pub(crate) fn run_stage(&mut self, stage: usize) {
        match &Arc::clone(&self.rules).schedule.stages[stage].work {
            Work::System(system) => self.run(*system, 0, Some(stage)),
            Work::Refresh(system, derived) => {
                let before = self.view.tick().get() - 1;
                if self.view.context.options.drop_derived.is_some_and(|period| before % period == 0)
                {
                    (derived.reset)(&mut self.view.store.world);
                }
                self.run(*system, 0, Some(stage));
            }
            Work::Handlers(handlers) => self.drain(handlers, stage),
        }
    }

    /// Each handler in turn takes the effects that are waiting for it, until none has any.
    fn drain(&mut self, handlers: &[usize], stage: usize) {
        let (mut handled, mut calls) = (vec![0; handlers.len()], 0);
        loop {
            let calls_before = calls;
            for (&handler, handled) in handlers.iter().zip(&mut handled) {
                let sent = self.rules.schedule.systems[handler]
                    .handles
                    .map_or(0, |effect| self.view.context.log.count(effect));
                for effect in *handled..sent {
                    calls += 1;
                    assert!(
                        calls <= MAX_HANDLER_CALLS,
                        "a chain of effects has not ended after {MAX_HANDLER_CALLS} calls"
                    );
                    self.run(handler, effect, Some(stage));
                }
                *handled = sent;
            }
            if calls == calls_before {
                return;
            }
        }
    }

    fn run(&mut self, system: usize, effect: usize, stage: Option<usize>) {
        self.call(system, effect, stage);
        if self.rules.schedule.systems[system].access.spawns {
            self.apply_changes();
            self.apply_despawns(stage);
        }
    }

    fn call(&mut self, system: usize, effect: usize, stage: Option<usize>) {
        self.running = Some(system);
        let View { store, context, .. } = &mut self.view;
        (self.systems[system])(&mut store.world, context, effect);
        let mut inbox = lock(&context.inbox);
        let missed = inbox.filled().filter_map(|(effect, key)| {
            Some((key, self.rules.schedule.missed_by(effect, stage?)?))
        });
        if let Some((key, reader)) = missed.min() {
            panic!("the effect `{key}` was sent too late for `{reader}` to hear it");
        }
        inbox.move_to(&mut context.log);
    }

    fn apply_changes(&mut self) {
        let View { store, context, .. } = &mut self.view;
        let mut pending = lock(&context.pending);
        if pending.apply(&mut store.world, &mut context.directory) {
            store.clock_mut().ids_issued = pending.ids_issued;
            store.admit_new_tables();
        }
    }

    fn apply_despawns(&mut self, stage: Option<usize>) {
        let context = &mut self.view.context;
        let mut leaving = std::mem::take(&mut lock(&context.pending).despawns);
        leaving.retain(|&id| context.directory.contains(id));
        if leaving.is_empty() {
            return;
        }
        leaving.sort_unstable();
        leaving.dedup();
        context.leaving = leaving;
        let schedule = &Arc::clone(&self.rules).schedule;
        let hooks = schedule.before_despawn.iter().copied();
        for system in schedule.early_refreshes(stage).chain(hooks) {
            self.call(system, 0, None);
        }
        let View { store, context, .. } = &mut self.view;
        for entity in context.leaving.drain(..).filter_map(|id| context.directory.remove(id)) {
            store.world.despawn(entity);
        }
    }

    /// Hashes the state, and lets the World forget what only its change tracking wanted.
    pub(crate) fn seal(&mut self) -> StateHash {
        self.running = None;
        let world = &mut self.view.store.world;
        world.clear_trackers();
        world.check_change_ticks();
        if let Some(written) =
            self.rules.dormant.iter().find(|singleton| !(singleton.is_default)(world))
        {
            panic!("the singleton `{}` was written, but these rules do not have it", written.key);
        }
        self.view.hash = self.hash();
        self.view.is_sealed = true;
        self.view.hash
    }

    pub(crate) fn hash(&self) -> StateHash {
        hash::of_store(&self.rules, &self.view.store, &self.view.context.options)
            .unwrap_or_else(|cause| panic!("{cause}"))
    }
}
