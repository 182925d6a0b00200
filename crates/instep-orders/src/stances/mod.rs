//! The usual orders of a strategy game, formations, and what idle agents do about enemies.

// From the bottom up. A file imports only from the lines above its own.
//
//   formation, kinds         what a game asks for
//   plan, conduct            the state of a task, and of an agent
//   agent, station           one agent's row; where a formation fits
//   travel, escort, fight    what one agent does
//   turret                   what an entity does that cannot move
//   ranks, run               what a formation does; updates each agent
//   start, scene             makes plans; the viewer's picture

mod agent;
mod conduct;
mod escort;
mod fight;
mod formation;
mod kinds;
mod plan;
mod ranks;
mod run;
mod scene;
mod start;
mod station;
mod travel;
mod turret;

use std::ops::RangeInclusive;

use instep_core::{
    Builder, Error, FieldError, Id, Module, Phase, Reading, RulesVersion, Setup, View,
};
use instep_space::Surfaces;
use instep_task::{Orders, Task, TaskModule};

use self::conduct::Conduct;
pub use self::conduct::Stance;
pub use self::formation::Formation;
pub use self::kinds::{AttackMove, Follow, Guard, Hold, March, Patrol, Stop};
use self::plan::Plan;
use self::ranks::Ranks;
use self::turret::Turret;

/// The module that carries out [`March`], [`AttackMove`], [`Patrol`], [`Follow`], [`Guard`], [`Hold`]
/// and [`Stop`], and each idle agent's [`Stance`].
///
/// It comes after [`Errands`](crate::Errands), and the game also needs
/// [`Locomotion`](instep_space::Locomotion). `docs/orders.md` is the manual.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stances;

pub(crate) const KEY: &str = "instep.stances";

/// An asset that says that `Errands` has been built.
pub(crate) struct HasErrands;

pub(crate) fn add_kinds(tasks: TaskModule) -> TaskModule {
    tasks
        .kind_of_module::<March>(KEY)
        .kind_of_module::<AttackMove>(KEY)
        .kind_of_module::<Patrol>(KEY)
        .kind_of_module::<Follow>(KEY)
        .kind_of_module::<Guard>(KEY)
        .kind_of_module::<Hold>(KEY)
        .kind_of_module::<Stop>(KEY)
}

impl Module for Stances {
    fn key(&self) -> &str {
        KEY
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::ABSENT..=RulesVersion::FIRST
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        let needs = |module: &str| Error::Build(format!("`Stances` needs the module {module}"));
        builder.added::<Surfaces>().map_err(|_| needs("`Locomotion`: put it before `Space`"))?;
        builder.added::<HasErrands>().map_err(|_| needs("`Errands`: put that first"))?;
        if !setup.reaches("orders", RulesVersion::new(2)) {
            return Err(Error::Incompatible(
                "`Stances` needs rules version 2 of `orders`, and the match has version 1".into(),
            ));
        }
        builder
            .component::<Stance>()
            .written_as(check_stance)
            .component::<Conduct>()
            .component::<Plan>()
            .component::<Ranks>()
            .component::<Turret>();
        builder.system(Phase::Tasks, start::enlist).system(Phase::Tasks, turret::fire_turrets);
        builder.system(Phase::Tasks, start::make_plans).system(Phase::Tasks, start::start_plans);
        builder.system(Phase::Tasks, run::end_fights_of_incomplete);
        builder.system(Phase::Tasks, run::run_plans).system(Phase::Tasks, run::report_plans);
        builder.system(Phase::Tasks, ranks::keep_ranks);
        builder.before_remove::<Orders, _>(run::forget_plans);
        builder.check_restored(check_ranks).scene(scene::paint);
        Ok(())
    }
}

/// Without a body it has no team and no place, and would never fight.
fn check_stance(stance: Stance, reading: &Reading<'_>) -> Result<Stance, FieldError> {
    let lacks = || FieldError::new("stance", "a `stance` needs a `body`, which gives its team");
    reading.has("body").then_some(stance).ok_or_else(lacks)
}

/// Slots are laid out by a station's count, which a snapshot could forge.
fn check_ranks(view: &View) -> Result<(), Error> {
    for (id, task, ranks) in view.iter::<(Id, Option<&Task>, &Ranks)>() {
        let given = task.map_or(0, |task| task.given().len());
        if ranks.station.is_some_and(|station| station.layout.count as usize > given) {
            return Err(Error::Incompatible(format!(
                "the formation of the task {id} has more slots than the task has agents"
            )));
        }
    }
    Ok(())
}
