//! Placing buildings: testing and claiming cells for a footprint.

use instep_core::__macro::{Access, Context, RawParam};
use instep_core::{Asset, Bundle, Id, Meter, Param, Place, PrototypeKey, Query, Spawner};

use crate::patch::Patched;
use crate::{Footprint, Patch, Terrain};

type PlotsParts = (
    Asset<'static, Terrain>,
    Query<'static, &'static Patch>,
    Query<'static, &'static Footprint>,
    Spawner<'static>,
    Meter,
);

/// Places buildings: a system parameter that tests and claims cells for a [`Footprint`].
///
/// It works in any phase. A claim takes effect at once, so two buildings never get the same cell.
#[doc(alias("placement", "BuildingPlacement", "BuildSite", "can_place"))]
pub struct Plots<'a> {
    terrain: Asset<'a, Terrain>,
    patches: Query<'a, &'static Patch>,
    standing: Query<'a, &'static Footprint>,
    spawner: Spawner<'a>,
    meter: Meter,
    /// Claimed by this system, and not yet in the World.
    claimed: Vec<Footprint>,
}

impl Plots<'_> {
    /// Whether every cell that `footprint` blocks is open terrain, and is not blocked or claimed by
    /// another footprint. Bodies are ignored.
    pub fn is_free(&self, footprint: &Footprint) -> bool {
        self.meter.charge(self.claimed.len() as u64);
        let terrain = Patched::new(&self.terrain, footprint.corners(), self.patches.iter());
        footprint.fits_among(&terrain, self.standing.iter().chain(&self.claimed), &self.meter)
    }

    /// Adds `footprint` to the entity `owner` if its cells are free, and returns whether they were.
    /// The cells are taken at once, so the next claim on them fails.
    #[must_use]
    pub fn claim(&mut self, owner: Id, footprint: Footprint) -> bool {
        let is_free = self.is_free(&footprint);
        if is_free {
            self.claimed.push(footprint.clone());
            self.spawner.insert(owner, footprint);
        }
        is_free
    }

    /// Spawns an entity with `footprint` and `components` if the cells are free. The cells are taken
    /// at once, as by [`Plots::claim`].
    #[must_use]
    #[track_caller]
    pub fn spawn(&mut self, footprint: Footprint, components: impl Bundle) -> Option<Id> {
        if !self.is_free(&footprint) {
            return None;
        }
        self.claimed.push(footprint.clone());
        Some(self.spawner.spawn((footprint, components)))
    }

    /// As [`Spawner::instantiate`], if the cells of the prototype's footprint are free at that place.
    /// They are taken at once. A prototype that has no footprint always fits.
    ///
    /// # Panics
    /// As [`Spawner::instantiate`] does.
    #[must_use]
    pub fn instantiate(
        &mut self,
        prototype: impl PrototypeKey,
        place: impl Into<Place>,
        overrides: impl Bundle,
    ) -> Option<Id> {
        let (table, place) = (self.spawner.prototypes(), place.into());
        let prototype = prototype.find_in(table);
        if let Some(shape) = table[prototype].get::<Footprint>() {
            let footprint = place.at.map_or_else(|| shape.clone(), |at| shape.centred_on(at));
            self.is_free(&footprint).then(|| self.claimed.push(footprint))?;
        }
        Some(self.spawner.instantiate(prototype, place, overrides))
    }
}

impl Param for Plots<'_> {
    type Raw = <PlotsParts as Param>::Raw;
    type Item<'a> = Plots<'a>;

    fn declare(access: &mut Access) {
        PlotsParts::declare(access);
    }

    fn wrap<'a>(raw: RawParam<'a, Self>, context: &'a Context) -> Plots<'a> {
        let (terrain, patches, standing, spawner, meter) = PlotsParts::wrap(raw, context);
        Plots { terrain, patches, standing, spawner, meter, claimed: Vec::new() }
    }
}
