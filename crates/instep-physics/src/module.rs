//! The module that gives a game its queries.

use std::any::TypeId;
use std::ops::RangeInclusive;

use instep_breakable::Layout;
use instep_core::{Builder, Error, Module, Phase, RulesVersion, Setup};
use instep_space::Terrain;

use crate::colliders::{Moment, TerrainBits, refresh, refresh_with_units};
use crate::{AfterMove, Colliders};

/// A game can gain any of this crate's modules in a patch.
pub(crate) const VERSIONS: RangeInclusive<RulesVersion> =
    RulesVersion::ABSENT..=RulesVersion::FIRST;

type AddRefresh = fn(&mut Builder, Phase);

/// The module for rays, sweeps and overlaps. It comes after [`Space`](instep_space::Space).
///
/// It refreshes [`Colliders`] in the Sense phase, and [`AfterMove`] in the Resolve phase. It has no
/// state.
#[derive(Clone, Copy, Debug)]
pub struct Physics {
    in_sense: AddRefresh,
    after_move: AddRefresh,
    /// The phase of the one refresh that is wanted, unless both are.
    only: Option<Phase>,
    layout: Option<TypeId>,
    has_two_layouts: bool,
}

impl Default for Physics {
    fn default() -> Physics {
        Physics::new()
    }
}

impl Physics {
    /// The module, for terrain, footprints and bodies.
    pub fn new() -> Physics {
        fn add<M: Moment>(builder: &mut Builder, phase: Phase) {
            builder.derived::<M, _>(phase, refresh::<M>).copy_derived::<M>();
        }
        Physics {
            in_sense: add::<Colliders>,
            after_move: add::<AfterMove>,
            only: None,
            layout: None,
            has_two_layouts: false,
        }
    }

    /// Also finds the units of the breakables whose layout is `L`. Without this, a breakable is found
    /// only by its footprint. A game has one layout type, so naming a second is an error.
    #[must_use]
    pub fn breakables<L: Layout>(self) -> Physics {
        fn add<M: Moment, L: Layout>(builder: &mut Builder, phase: Phase) {
            builder.derived::<M, _>(phase, refresh_with_units::<M, L>).copy_derived::<M>();
        }
        let layout = TypeId::of::<L>();
        Physics {
            in_sense: add::<Colliders, L>,
            after_move: add::<AfterMove, L>,
            layout: Some(layout),
            has_two_layouts: self.has_two_layouts || self.layout.is_some_and(|old| old != layout),
            ..self
        }
    }

    /// Leaves out [`Colliders`], which halves the module's cost. Projectiles and areas need only
    /// [`AfterMove`].
    #[must_use]
    pub fn only_after_move(self) -> Physics {
        Physics { only: Some(Phase::Resolve), ..self }
    }

    /// Leaves out [`AfterMove`], which halves the module's cost.
    #[must_use]
    pub fn only_before_move(self) -> Physics {
        Physics { only: Some(Phase::Sense), ..self }
    }
}

impl Module for Physics {
    fn key(&self) -> &str {
        "instep.physics"
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        VERSIONS
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        if self.has_two_layouts {
            return Err(Error::Build(
                "`Physics::breakables` is given two layouts, and a game has one: make it an enum"
                    .to_owned(),
            ));
        }
        let tables = builder.added().ok().zip(builder.added().ok());
        let terrain = TerrainBits::new(builder.added::<Terrain>()?, tables);
        builder.asset(terrain);
        for (phase, add) in [(Phase::Sense, self.in_sense), (Phase::Resolve, self.after_move)] {
            if self.only.is_none_or(|only| only == phase) {
                add(builder, phase);
            }
        }
        Ok(())
    }
}

/// Refuses a module that does not come after [`Physics`].
pub(crate) fn require_physics(builder: &Builder, module: &str) -> Result<(), Error> {
    builder.added::<TerrainBits>().map(|_| ()).map_err(|_| {
        Error::Build(format!("`{module}` needs `Physics`: add `.module(Physics::new())` before it"))
    })
}
