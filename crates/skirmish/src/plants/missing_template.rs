//! A mod adds a third template, and forgets it once it has been used. A restore then has a task of
//! each kind to bind, and cannot bind the mod's.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering};

use instep::Error;
use instep::orders::MoveTo;
use instep::prelude::*;
use instep::tasks::{Bindings, NoPayload, Order, Tasks, Template};

use super::{Plant, ordered};
use crate::battle::mode::ByMode;
use crate::siege::tasks;
use crate::{Command, Keep, Squad, battle};

pub(super) const PLANT: Plant = Plant::new(
    "missing-template",
    "a task's template is gone when a snapshot is restored",
    |builder| {
        builder.system(Phase::Input, send_scout);
    },
);

static IS_SPENT: AtomicBool = AtomicBool::new(false);

struct Scouting;

impl Template for Scouting {
    const KEY: &'static str = "scouting";
    type Payload = NoPayload;

    fn bind(_: &mut Bindings<Self>) {}
}

/// It stands in for the siege's task module.
pub(super) struct ModdedTasks;

impl Module for ModdedTasks {
    fn key(&self) -> &str {
        "tasks"
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        tasks().versions()
    }

    fn build(
        &self,
        builder: &mut Builder,
        version: RulesVersion,
        setup: &Setup,
    ) -> Result<(), Error> {
        let has_scouts = Plant::of(setup)?.is_some_and(|plant| plant.name == PLANT.name)
            && !IS_SPENT.load(Ordering::Relaxed);
        let siege = if has_scouts { tasks().template::<Scouting>() } else { tasks() };
        ByMode { siege, battle: battle::tasks() }.build(builder, version, setup)
    }
}

/// One soldier of each squad that is given an order goes to look at the keep.
fn send_scout(
    commands: Inputs<Command>,
    squads: Query<&Squad>,
    keeps: Query<&Keep>,
    mut tasks: Tasks,
) {
    for squad in ordered(&commands).filter_map(|id| squads.get(id)) {
        let Some(keep) = keeps.get(squad.keep) else { continue };
        let goal = MoveTo::new((keep.centre + squad.rally * 3) / 4);
        tasks.start::<Scouting, _>(Order::new(goal, squad.members.first().copied()), NoPayload);
        IS_SPENT.store(true, Ordering::Relaxed);
    }
}
