//! The order of a tick's systems, and the rules that a game is refused for breaking.

use std::any::TypeId;

use bevy_ecs::world::World;
use foldhash::HashMap;

use crate::system::access::{Source, Use};
use crate::system::declared::Declared;

/// The parts of a tick, in order. Within each, systems run in the order declared, and then its
/// handlers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[doc(alias("schedule", "stage", "SystemSet", "SystemGroup"))]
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
    /// After all of `Start`, and after all of `Upgrade`.
    AfterSetup,
}

#[derive(Clone, Copy)]
pub(crate) enum When {
    Once(Occasion),
    In(Phase),
    Refresh(Phase, DerivedType),
    Handle(Phase),
    BeforeDespawn,
    /// Before the component of this type is removed.
    BeforeRemove(TypeId),
}

/// One stop of the stepper: a system, or all the handlers of a phase.
pub(crate) struct Stage {
    pub(crate) phase: Phase,
    pub(crate) name: String,
    pub(crate) work: Work,
}

/// Systems are named by their place in [`Schedule::systems`].
pub(crate) enum Work {
    System(usize),
    Refresh(usize, DerivedType),
    Handlers(Vec<usize>),
}

impl Work {
    fn systems(&self) -> &[usize] {
        match self {
            Work::System(system) | Work::Refresh(system, _) => std::slice::from_ref(system),
            Work::Handlers(handlers) => handlers,
        }
    }
}

#[derive(Default)]
pub(crate) struct Schedule {
    pub(crate) systems: Vec<Declared>,
    pub(crate) once: Vec<(Occasion, usize)>,
    pub(crate) before_despawn: Vec<usize>,
    pub(crate) before_remove: Vec<(TypeId, usize)>,
    pub(crate) stages: Vec<Stage>,
    /// The stages up to the last refresh of anything that a `before_despawn` system reads.
    stages_before_hooks: usize,
    /// For each effect that is heard: the first stage that is too late to send it, and its reader.
    deadlines: HashMap<TypeId, (usize, usize)>,
}

impl Schedule {
    pub(crate) fn new(declared: Vec<(When, Declared)>) -> Schedule {
        let mut schedule = Schedule::default();
        for (place, (when, system)) in declared.into_iter().enumerate() {
            let mut stage = |phase, work| {
                schedule.stages.push(Stage { phase, name: system.name.clone(), work })
            };
            match when {
                When::In(phase) => stage(phase, Work::System(place)),
                When::Refresh(phase, derived) => stage(phase, Work::Refresh(place, derived)),
                When::Handle(phase) => schedule.add_handler(phase, place, &system.name),
                When::Once(occasion) => schedule.once.push((occasion, place)),
                When::BeforeDespawn => schedule.before_despawn.push(place),
                When::BeforeRemove(component) => schedule.before_remove.push((component, place)),
            }
            schedule.systems.push(system);
        }
        schedule.stages.sort_by_key(|stage| (stage.phase, matches!(stage.work, Work::Handlers(_))));
        for (place, stage) in schedule.stages.iter().enumerate() {
            for &reader in stage.work.systems() {
                let system = &schedule.systems[reader];
                for heard in system
                    .access
                    .uses()
                    .filter(|used| used.source == Source::Message && !used.writes)
                {
                    let deadline =
                        (place + usize::from(system.handles == Some(heard.type_id)), reader);
                    schedule
                        .deadlines
                        .entry(heard.type_id)
                        .and_modify(|old| *old = deadline.min(*old))
                        .or_insert(deadline);
                }
            }
        }
        let hooks = schedule.hooks().map(|hook| &schedule.systems[hook].access);
        let refreshes =
            hooks.flat_map(|access| access.uses()).filter_map(|used| schedule.refresh_of(used));
        schedule.stages_before_hooks = refreshes.max().map_or(0, |stage| stage + 1);
        schedule
    }

    pub(crate) fn hooks(&self) -> impl Iterator<Item = usize> {
        self.before_despawn.iter().copied().chain(self.before_remove.iter().map(|&(_, hook)| hook))
    }

    fn refresh_of(&self, used: &Use) -> Option<usize> {
        self.stages.iter().position(|stage| {
            matches!(&stage.work, Work::Refresh(_, derived)
                if used.source == Source::Derived && derived.type_id == used.type_id)
        })
    }

    /// The refreshes that a despawn in this stage, or outside a tick, must bring forward. Until they
    /// have run, what the `before_despawn` systems read would differ after a restore.
    pub(crate) fn early_refreshes(&self, stage: Option<usize>) -> impl Iterator<Item = usize> {
        let to_come = self.stages[..self.stages_before_hooks].iter().skip(stage.unwrap_or(0));
        to_come.filter_map(|stage| match stage.work {
            Work::Refresh(system, _) => Some(system),
            _ => None,
        })
    }

    fn add_handler(&mut self, phase: Phase, place: usize, name: &str) {
        for stage in self.stages.iter_mut().filter(|stage| stage.phase == phase) {
            if let Work::Handlers(handlers) = &mut stage.work {
                handlers.push(place);
                stage.name = format!("{} + {name}", stage.name);
                return;
            }
        }
        self.stages.push(Stage { phase, name: name.to_owned(), work: Work::Handlers(vec![place]) });
    }

    /// The system that refreshes some derived data.
    pub(crate) fn refresher_of(&self, used: &Use) -> Option<usize> {
        self.stages[self.refresh_of(used)?].work.systems().first().copied()
    }

    pub(crate) fn is_heard(&self, effect: TypeId) -> bool {
        self.deadlines.contains_key(&effect)
    }

    /// The reader that would never hear an effect sent in this stage.
    pub(crate) fn missed_by(&self, effect: TypeId, stage: usize) -> Option<&str> {
        let &(deadline, reader) = self.deadlines.get(&effect)?;
        (stage >= deadline).then(|| self.systems[reader].name.as_str())
    }

    /// Every way in which the systems break the engine's rules.
    pub(crate) fn mistakes(&self, is_known: impl Fn(&Use) -> bool) -> Vec<String> {
        let mut mistakes = Vec::new();
        for (place, system) in self.systems.iter().enumerate() {
            let stage = self.stages.iter().position(|stage| stage.work.systems().contains(&place));
            let mut found: Vec<String> = Vec::new();
            for used in system.access.uses() {
                let mistake = if is_known(used) {
                    self.misuse(used, stage, place)
                } else {
                    (!used.is_optional).then(|| unknown(used))
                };
                found.extend(mistake.filter(|mistake| !found.contains(mistake)));
            }
            found.extend(self.misplacement(stage, place));
            found.extend(system.access.clash().map(|used| {
                format!(
                    "could reach `{}` twice while writing it. Keep its queries apart with `With` and `Without`, \
                     or plan in one system and apply in the next",
                    used.name()
                )
            }));
            mistakes.extend(
                found.into_iter().map(|mistake| format!("the system `{}` {mistake}", system.name)),
            );
        }
        mistakes
    }

    fn misuse(&self, used: &Use, stage: Option<usize>, system: usize) -> Option<String> {
        let name = used.name();
        let refresh = self.refresh_of(used);
        // A despawn brings the refresh forward, and a save that is upgraded has just been restored.
        let is_fresh = stage > refresh
            || self.hooks().any(|hook| hook == system)
            || self.once.contains(&(Occasion::BeforeUpgrade, system));
        match (used.source, used.writes) {
            (Source::Derived, true) if stage != refresh => {
                Some(format!("writes the derived data `{name}`, which only its own refresh system may do"))
            }
            (Source::Derived, false) if !is_fresh => Some(format!(
                "can read the derived data `{name}` before it is refreshed, when it differs after a restore. Run it after `{}`",
                self.stages[refresh?].name
            )),
            (Source::Message, true) => self.missed_by(used.type_id, stage?).map(|reader| {
                format!("sends `{name}` too late for `{reader}` to hear it. Send it earlier, or hear it later")
            }),
            (Source::Message | Source::Command, false) if stage.is_none() && self.systems[system].handles.is_none() => {
                Some(format!("reads `{name}`, which only a system in a phase can"))
            }
            _ => None,
        }
    }

    fn misplacement(&self, stage: Option<usize>, system: usize) -> Option<String> {
        let access = &self.systems[system].access;
        let is_hook = self.hooks().any(|hook| hook == system);
        let is_upgrade = self.once.iter().any(|&(when, other)| {
            other == system && matches!(when, Occasion::BeforeUpgrade | Occasion::Upgrade)
        });
        let mistake = match stage.map(|stage| &self.stages[stage].work) {
            Some(Work::Refresh(..)) if access.writes_state() => {
                "refreshes derived data, so it may not write state"
            }
            Some(Work::Refresh(..))
                if access.draws
                    || access.emits_any
                    || access
                        .uses()
                        .any(|used| matches!(used.source, Source::Message | Source::Command)) =>
            {
                "refreshes derived data, so it may use only state and assets: no messages, commands or random numbers"
            }
            _ if access.sees_leaving && !is_hook => {
                "takes `Leaving`, which only a `before_despawn` system can"
            }
            _ if access.sees_upgrade && !is_upgrade => {
                "takes `Upgrade`, which only an `on_upgrade` system can"
            }
            _ if access.spawns && is_hook => {
                "runs before a despawn, so it may not take a `Spawner`"
            }
            _ => return None,
        };
        Some(mistake.to_owned())
    }
}

fn unknown(used: &Use) -> String {
    let name = used.name();
    let fix = match used.source {
        Source::Component => {
            format!("add `.component::<{name}>()`, or it would be neither hashed nor saved")
        }
        Source::Singleton => format!("add `.singleton::<{name}>()`"),
        Source::Asset => "add it with `.asset(..)`".to_owned(),
        Source::Derived => format!("add `.derived::<{name}, _>(..)`"),
        Source::Command | Source::Message => "it is not this game's command type".to_owned(),
    };
    format!("uses `{name}`, which is not registered: {fix}")
}
