//! Runs systems on one World: their changes, their messages and their panics.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use bevy_ecs::world::World;

use crate::clock::Clock;
use crate::outcome::Decision;
use crate::rules::Rules;
use crate::schedule::{Occasion, Work};
use crate::store::Store;
use crate::system::carried::Carried;
use crate::system::context::{Context, unlocked};
use crate::system::declared::Bound;
use crate::system::queues::Queues;
use crate::{Fault, Id, Outcome, RunOptions, StateHash, Tick, View};

/// What one call of a system or a handler costs on the meter.
const CALL_WORK: u64 = 8;

/// The most calls that one phase's handlers get in a tick. A longer chain of effects is a fault.
pub const MAX_HANDLER_CALLS: usize = 1 << 24;

pub(crate) struct Runner {
    pub(crate) view: View,
    pub(crate) rules: Arc<Rules>,
    systems: Vec<Bound>,
    /// The system that a panic is blamed on.
    running: Option<usize>,
    /// The system since which an entity has lacked a required component.
    left_incomplete: Option<usize>,
    /// Effects that are too late for this tick. Sealing the tick puts them in the state.
    pub(crate) late: Queues,
    /// The ticks run since its rows were last arranged, or took their order from elsewhere.
    pub(crate) ticks_in_order: u32,
}

impl Runner {
    /// An empty World with fresh systems.
    pub(crate) fn new(rules: Arc<Rules>, options: RunOptions) -> Runner {
        let mut store = Store::over(World::new(), Arc::clone(&rules.types));
        for stage in &rules.schedule.stages {
            if let Work::Refresh(_, derived) = &stage.work {
                (derived.reset)(&mut store.world);
            }
        }
        let systems =
            rules.schedule.systems.iter().map(|system| (system.bind)(&mut store.world)).collect();
        let context = Context::new(Arc::clone(&rules.assets), options);
        let mut view = View {
            store,
            context,
            description: Arc::clone(&rules.description),
            decision: Decision::Unknown,
            hash: OnceLock::new(),
            is_sealed: false,
            is_validating: false,
            is_restored: false,
        };
        view.context.follow(view.store.clock());
        Runner {
            view,
            rules,
            systems,
            running: None,
            left_incomplete: None,
            late: Queues::default(),
            ticks_in_order: 0,
        }
    }

    /// Turns a panic into a fault: of the system that was running, or else of `activity`.
    pub(crate) fn guard<R>(
        &mut self,
        activity: &str,
        work: impl FnOnce(&mut Runner) -> R,
    ) -> Result<R, Fault> {
        self.running = None;
        self.view.context.meter.set_running(true);
        let result = catch_unwind(AssertUnwindSafe(|| work(self)));
        self.view.context.meter.set_running(false);
        result.map_err(|payload| {
            let system =
                self.running.map_or(activity, |system| &self.rules.schedule.systems[system].name);
            Fault::from_panic(self.view.tick(), system, &*payload)
        })
    }

    /// Runs the systems of an occasion outside a tick. Their effects wait for the next tick.
    pub(crate) fn run_once(&mut self, occasion: Occasion) {
        let rules = Arc::clone(&self.rules);
        for &(_, system) in rules.schedule.once.iter().filter(|(when, _)| *when == occasion) {
            self.run(system, 0, None);
        }
        self.running = None;
        self.view.context.log.move_to(&mut self.late);
    }

    /// Takes the effects that wait in the state, and puts them where this tick's systems hear them.
    pub(crate) fn release_carried(&mut self) {
        let carried = std::mem::take(self.view.store.single_mut::<Carried>());
        self.rules
            .effects
            .unpack(&carried, &self.rules.types.rows, &mut self.view.context.log)
            .unwrap_or_else(|(key, cause)| {
                panic!("the carried effect `{key}` cannot be read: {cause}")
            });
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
                let dropped = self.view.context.options.drop_derived;
                if dropped.is_some_and(|(period, remainder)| before % period == remainder) {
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

    pub(crate) fn run(&mut self, system: usize, effect: usize, stage: Option<usize>) {
        self.call(system, effect);
        self.deliver(stage);
        if self.rules.schedule.systems[system].access.spawns {
            self.announce_removals(stage);
            self.running = Some(system);
            self.apply_changes();
            self.apply_despawns(stage);
            let first = self.left_incomplete.or(Some(system));
            self.left_incomplete = first.filter(|_| self.view.store.has_incomplete());
        }
    }

    fn call(&mut self, system: usize, effect: usize) {
        self.running = Some(system);
        let View { store, context, .. } = &mut self.view;
        let observer = context.meter.observer();
        observer.iter().for_each(|observer| observer.enter(Some(system)));
        (self.systems[system])(&mut store.world, context, effect);
        observer.iter().for_each(|observer| observer.enter(None));
        for id in unlocked(&mut context.swept).drain(..) {
            store.sweep_table_of(context.directory.entity(id));
        }
        context.meter.charge(CALL_WORK);
    }

    /// Passes on what the last system sent.
    fn deliver(&mut self, stage: Option<usize>) {
        let context = &mut self.view.context;
        let inbox = unlocked(&mut context.inbox);
        if !inbox.may_have_any() {
            return;
        }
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
        let pending = unlocked(&mut context.pending);
        if pending.apply(&mut store.world, &mut context.directory) {
            store.single_mut::<Clock>().ids_issued = pending.ids_issued;
            store.admit_new_tables();
        }
    }

    fn announce_removals(&mut self, stage: Option<usize>) {
        let removals = std::mem::take(&mut unlocked(&mut self.view.context.pending).removals);
        if removals.is_empty() {
            return;
        }
        for &(component, hook) in &Arc::clone(&self.rules).schedule.before_remove {
            let losers = removals.iter().filter(|(removed, _)| *removed == component);
            self.run_hooks(&[hook], losers.map(|&(_, id)| id).collect(), stage);
        }
        let View { store, context, .. } = &mut self.view;
        for (component, id) in removals {
            context
                .directory
                .get(id)
                .into_iter()
                .for_each(|entity| store.salvage(entity, component));
        }
    }

    fn apply_despawns(&mut self, stage: Option<usize>) {
        let despawns = std::mem::take(&mut unlocked(&mut self.view.context.pending).despawns);
        if despawns.is_empty() {
            return;
        }
        let leaving =
            self.run_hooks(&Arc::clone(&self.rules).schedule.before_despawn, despawns, stage);
        let View { store, context, .. } = &mut self.view;
        for entity in leaving.into_iter().filter_map(|id| context.directory.remove(id)) {
            store.despawn(entity);
        }
    }

    /// Shows the hooks those of the entities that exist, and gives them back.
    fn run_hooks(
        &mut self,
        hooks: &[usize],
        mut leaving: Vec<Id>,
        stage: Option<usize>,
    ) -> Vec<Id> {
        let context = &mut self.view.context;
        leaving.retain(|&id| context.directory.contains(id));
        if leaving.is_empty() {
            return leaving;
        }
        leaving.sort_unstable();
        leaving.dedup();
        context.leaving = leaving;
        let Rules { schedule, effects, .. } = &*Arc::clone(&self.rules);
        let is_late = |effect| {
            effects.contains(effect)
                && stage.is_some_and(|stage| schedule.missed_by(effect, stage).is_some())
        };
        for system in schedule.early_refreshes(stage).chain(hooks.iter().copied()) {
            self.call(system, 0);
            unlocked(&mut self.view.context.inbox).move_some_to(&mut self.late, is_late);
            self.deliver(None);
        }
        std::mem::take(&mut self.view.context.leaving)
    }

    /// Ends a tick, and hashes the state.
    pub(crate) fn seal(&mut self) -> StateHash {
        self.tidy();
        let hash = self.hash();
        (self.view.hash, self.view.is_sealed) = (hash.into(), true);
        hash
    }

    /// Ends a tick without the hash, unless a limit needs it to measure the state.
    pub(crate) fn seal_unhashed(&mut self) {
        if self.view.context.meter.state_bytes().is_some() {
            self.seal();
        } else {
            self.tidy();
            // bevy's stamps wrap, and the next hash may be any number of ticks away.
            self.view.store.sweep_all();
            (self.view.hash, self.view.is_sealed) = (OnceLock::new(), true);
        }
    }

    /// Checks and completes a tick's state, and lets the World forget what only its change tracking
    /// wanted.
    fn tidy(&mut self) {
        if let Some((id, complaint)) = self.view.store.first_incomplete() {
            self.running = self.left_incomplete;
            panic!("entity {id} {complaint}");
        }
        self.running = None;
        if self.late.filled().next().is_some() {
            let carried = self.rules.effects.pack(&mut self.late);
            *self.view.store.single_mut() = carried.unwrap_or_else(|cause| panic!("{cause}"));
        }
        let world = &mut self.view.store.world;
        world.clear_trackers();
        world.check_change_ticks();
        if let Some(written) =
            self.rules.types.dormant.iter().find(|singleton| !(singleton.is_default)(world))
        {
            panic!("the singleton `{}` was written, but these rules do not have it", written.key);
        }
    }

    pub(crate) fn hash(&self) -> StateHash {
        let (hash, bytes) = self.view.hash_state().unwrap_or_else(|cause| panic!("{cause}"));
        self.view.context.meter.measure_state(bytes);
        hash
    }

    /// Asks the game whether the match is decided, unless it already is. `tick` is when that would
    /// have happened, if that is known.
    pub(crate) fn decide(&mut self, tick: Option<Tick>) {
        if let (Some(outcome), None) = (self.rules.outcome, self.view.decision.outcome()) {
            let text = outcome(&self.view);
            self.view.decision =
                text.map_or(Decision::Undecided, |text| Decision::Decided(Outcome { text, tick }));
        }
    }
}
