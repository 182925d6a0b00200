//! The module that carries out MoveTo and ChaseAttack.

use std::ops::RangeInclusive;

use instep_core::{Builder, Error, Module, Phase, RulesVersion, Setup};
use instep_space::{Facing, Surfaces, Terrain};
use instep_task::{Orders, TaskModule, Templates};

use crate::aiming::aim_weapons;
use crate::events::{Struck, paint_attackers};
use crate::execute::{run_errands, stop_unordered};
use crate::leaves::{LeafTemplate, start_leaf_task};
use crate::move_to::start_moves;
use crate::places::Places;
use crate::report::report_errands;
use crate::rivals::{
    LooksAsFarAsWeapon, keep_posts, overlook_untargetable, suit_lookouts_to_weapons,
};
use crate::target::watch_targets;
use crate::weapon::SendsBlows;
use crate::{
    Blow, ChaseAttack, Errand, MoveTo, Untargetable, Weapon, WeaponArc, WeaponTargets, stances, v1,
};

const NEWEST_VERSION: RulesVersion = RulesVersion::new(2);

/// The task module, with [`MoveTo`] and [`ChaseAttack`] already among its kinds, and those of
/// [`Stances`](crate::Stances) in a match that has that module. Add the game's own kinds and templates to it.
pub fn task_module() -> TaskModule {
    let errands = TaskModule::default().kind::<MoveTo>().kind::<ChaseAttack>();
    stances::add_kinds(errands.template::<LeafTemplate>())
}

/// The module that carries out [`MoveTo`] and [`ChaseAttack`]. It comes after
/// [`Space`](instep_space::Space) and [`task_module`].
#[doc(alias = "OrdersModule")]
#[derive(Clone, Copy, Debug, Default)]
pub struct Errands;

impl Module for Errands {
    fn key(&self) -> &str {
        "orders"
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::FIRST..=NEWEST_VERSION
    }

    fn build(
        &self,
        builder: &mut Builder,
        version: RulesVersion,
        setup: &Setup,
    ) -> Result<(), Error> {
        builder.added::<Terrain>()?;
        builder.added::<Templates>()?;
        // Each version reads movers as the same version of `space` leaves them.
        if let Some(space) = setup.version("space").filter(|&space| space != version) {
            return Err(Error::Incompatible(format!(
                "rules version {version} of `orders` needs the same version of `space`, and the match has {space}"
            )));
        }
        builder.asset(stances::HasErrands);
        builder.component::<Errand>().component::<Weapon>().component::<Untargetable>();
        crate::forms::register(builder);
        builder.report(Struck::report).scene(paint_attackers);
        let has_locomotion = builder.added::<Surfaces>().is_ok();
        if has_locomotion {
            builder.component::<WeaponArc>().require::<WeaponArc, &Facing>();
            builder.written_as(crate::forms::weapon_arc).component::<WeaponTargets>();
        } else {
            builder.dormant_component::<WeaponArc>().dormant_component::<WeaponTargets>();
        }
        builder.asset(SendsBlows(setup.version(Blow::HEARER) >= Some(RulesVersion::FIRST)));
        if version == RulesVersion::FIRST {
            v1::add_systems(builder);
            return Ok(());
        }
        builder.singleton::<Places>();
        builder.asset(LooksAsFarAsWeapon(setup.reaches(stances::KEY, RulesVersion::FIRST)));
        builder.system(Phase::Sense, overlook_untargetable);
        if has_locomotion {
            builder.system(Phase::Sense, suit_lookouts_to_weapons);
        }
        builder.system(Phase::Sense, keep_posts);
        builder.before_remove::<Orders, _>(stop_unordered);
        builder
            .handler(Phase::Think, start_leaf_task)
            .system(Phase::Tasks, start_moves)
            .system(Phase::Tasks, watch_targets);
        if has_locomotion {
            builder.system(Phase::Tasks, aim_weapons);
        }
        builder.system(Phase::Tasks, run_errands).system(Phase::Tasks, report_errands);
        Ok(())
    }
}
