//! The module that carries out MoveTo and ChaseAttack.

use instep_core::{Builder, Error, Module, Phase, RulesVersion, Setup};
use instep_space::Terrain;
use instep_task::{TaskModule, Templates};

use crate::attend::run_errands;
use crate::chase::watch_targets;
use crate::leaves::{ByLeaf, launch};
use crate::march::release_routes;
use crate::report::report_errands;
use crate::{ChaseAttack, Errand, MoveTo, Untargetable, Weapon};

/// The task module, with [`MoveTo`] and [`ChaseAttack`] among its kinds. Add the game's templates.
pub fn task_module() -> TaskModule {
    TaskModule::default().kind::<MoveTo>().kind::<ChaseAttack>().template::<ByLeaf>()
}

/// The module that carries out [`MoveTo`] and [`ChaseAttack`]. It comes after
/// [`Space`](instep_space::Space) and [`task_module`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Errands;

impl Module for Errands {
    fn key(&self) -> &str {
        "orders"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        builder.added::<Terrain>()?;
        builder.added::<Templates>()?;
        builder.component::<Errand>().component::<Weapon>().component::<Untargetable>();
        builder
            .handler(Phase::Think, launch)
            .system(Phase::Tasks, release_routes)
            .system(Phase::Tasks, watch_targets);
        builder.system(Phase::Tasks, run_errands).system(Phase::Tasks, report_errands);
        Ok(())
    }
}
