//! The module for surfaces, classes of mover, headings and paces.

use std::ops::RangeInclusive;

use instep_core::{
    Asset, Builder, Derived, Error, Id, Module, Now, Phase, Query, RulesVersion, Setup, Text,
};

use crate::class_ground::{BakedClasses, update_grounds};
use crate::facing::turn_standing;
use crate::separation::{Pushes, solve_layers};
use crate::steering::steer_by_class;
use crate::{Body, Crowd, Facing, Ground, Lookout, MoverClass, Pace, Patch, Surfaces, Terrain};

pub(crate) const KEY: &str = "instep.locomotion";

/// The module for roads, mud and water, boats and fliers, headings and scaled speeds. It comes before
/// [`Space`](crate::Space), and `docs/locomotion.md` is its manual.
///
/// It adds the components [`MoverClass`], [`Patch`], [`Facing`] and [`Pace`], and the asset
/// [`Surfaces`]. `Locomotion::default()` has only the surfaces `ground` and `water`, and the class
/// `walker`.
#[derive(Clone, Debug, Default)]
pub struct Locomotion {
    surfaces: Option<String>,
}

impl Locomotion {
    /// The module, with the surfaces and classes in the Setup's asset of this name.
    pub fn new(surfaces: &str) -> Locomotion {
        Locomotion { surfaces: Some(surfaces.to_owned()) }
    }
}

impl Module for Locomotion {
    fn key(&self) -> &str {
        KEY
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::ABSENT..=RulesVersion::FIRST
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        builder.require_module("space");
        let text =
            self.surfaces.as_ref().map_or_else(|| Text::new(KEY, ""), |name| setup.text(name));
        let surfaces = Surfaces::parse(&text?)?;
        builder.table(surfaces.surfaces.clone()).table(surfaces.classes.clone()).asset(surfaces);
        builder.component::<MoverClass>().component::<Patch>();
        builder.component::<Facing>().component::<Pace>();
        crate::forms::register_locomotion(builder);
        Ok(())
    }
}

/// In a match without the module, systems can still name its components.
pub(crate) fn leave_out(builder: &mut Builder) {
    builder.dormant_component::<MoverClass>().dormant_component::<Patch>();
    builder.dormant_component::<Facing>().dormant_component::<Pace>();
}

/// What takes the place of Space's own ground.
pub(crate) fn add_ground(builder: &mut Builder, surfaces: &Surfaces, terrain: &Terrain) {
    builder.asset(BakedClasses::new(surfaces, terrain));
    builder.derived::<Ground, _>(Phase::Sense, update_grounds);
}

/// What follows Space's lookouts, and takes the place of its pushes and its steering.
pub(crate) fn add_movement(builder: &mut Builder) {
    builder.system(Phase::Sense, look_from_above);
    builder.derived::<Pushes, _>(Phase::Move, solve_layers);
    builder.system(Phase::Move, steer_by_class).system(Phase::Move, turn_standing);
}

/// No wall hides anything from a flier.
fn look_from_above(
    mut lookouts: Query<'_, (Id, &Body, &MoverClass, &mut Lookout)>,
    (crowd, ground): (Derived<'_, Crowd>, Derived<'_, Ground>),
    (surfaces, now): (Asset<'_, Surfaces>, Now),
) {
    lookouts.for_each(|(id, body, class, lookout)| {
        if Lookout::is_due(id, *now) && surfaces.flies(class) {
            lookout.look_for(body, (&crowd, ground.of(Some(class))), |_| true);
        }
    });
}
