//! `Colliders` and `AfterMove`, and how they are refreshed.

use std::ops::Deref;

use instep_breakable::{Breakable, Layout, Unit};
use instep_core::{Asset, Chunk, Derived, Id, Meter, Query, Refresh, Vec2, Workers};
use instep_space::{Body, Crowd, Footprint, Patch};

use super::bitmap::Block;
use super::bodies::Bodies;
use super::structures::Structures;
use super::terrain::TerrainBits;
use crate::geometry::{Point, Rect};

/// Rays, sweeps and overlaps against terrain, footprints, breakables' units and bodies, as they were
/// in the Sense phase.
///
/// It is derived data. Its queries only read, so the fast path and a tree's leaves can make them.
/// [`AfterMove`] has the same queries, for later in the tick.
#[doc(alias("Physics2D", "SpatialQuery", "PhysicsWorld"))]
#[derive(Default)]
pub struct Colliders {
    pub(super) terrain: TerrainBits,
    pub(super) structures: Structures,
    pub(crate) bodies: Bodies,
    pub(crate) meter: Meter,
}

/// A copy keeps its own meter, which belongs to its Sim.
impl Clone for Colliders {
    fn clone(&self) -> Colliders {
        let mut copy = Colliders::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Colliders) {
        self.terrain.clone_from(&source.terrain);
        self.structures.copy_from(&source.structures);
        self.bodies.copy_from(&source.bodies);
    }
}

impl Colliders {
    /// Hints that a short cast will be made near a point.
    #[inline(always)]
    pub(crate) fn prefetch_near(&self, at: Point) {
        self.bodies.prefetch_near(at);
        self.structures.plan.occupied.prefetch_near(at);
    }

    /// False only if no wall, no structure and none of the map's edge touches a rectangle.
    #[inline(always)]
    pub(crate) fn may_have_wall_in(&self, rect: Rect) -> bool {
        let rect = rect.grown(1);
        !self.terrain.surrounds(rect) || self.structures.plan.occupied.may_have_in(Block::of(rect))
    }

    pub(crate) fn rect_of(&self, breakable: Id, unit: Unit) -> Option<Rect> {
        self.structures.rect_of(breakable, unit)
    }
}

/// The [`Colliders`] as they are once all of the Move phase has run. It is derived data, for the
/// Resolve and Cleanup phases.
#[derive(Default)]
pub struct AfterMove(Colliders);

impl Clone for AfterMove {
    fn clone(&self) -> AfterMove {
        AfterMove(self.0.clone())
    }

    fn clone_from(&mut self, source: &AfterMove) {
        self.0.clone_from(&source.0);
    }
}

impl Deref for AfterMove {
    type Target = Colliders;

    #[inline(always)]
    fn deref(&self) -> &Colliders {
        &self.0
    }
}

impl AfterMove {
    /// How far an entity's body has moved in this tick, with pushes. It is zero for one that was
    /// spawned or teleported far, and for one that has been moved since the Move phase.
    pub fn velocity(&self, id: Id, body: &Body) -> Vec2 {
        let (bodies, at, mut step) = (&self.bodies, Point::of(body.at()), Point::ZERO);
        self.meter.charge(bodies.each_in(Rect::around(at, at), |disc| {
            if bodies.id(disc) == id && bodies.at(disc) == at {
                step = bodies.step(disc);
            }
        }));
        step.to_vec2()
    }
}

/// A time in the tick at which the colliders are indexed.
pub(crate) trait Moment: Clone + Default + Send + Sync + 'static {
    const IS_AFTER_MOVE: bool;

    fn colliders(&mut self) -> &mut Colliders;
}

impl Moment for Colliders {
    const IS_AFTER_MOVE: bool = false;

    fn colliders(&mut self) -> &mut Colliders {
        self
    }
}

impl Moment for AfterMove {
    const IS_AFTER_MOVE: bool = true;

    fn colliders(&mut self) -> &mut Colliders {
        &mut self.0
    }
}

#[instep_core::params]
pub(crate) struct Sources<'a> {
    terrain: Asset<'a, TerrainBits>,
    bodies: Query<'a, &'static Body>,
    footprints: Query<'a, (Id, &'static Footprint)>,
    patches: Query<'a, &'static Patch>,
    crowd: Derived<'a, Crowd>,
    workers: Workers<'a>,
    meter: Meter,
}

impl Sources<'_> {
    /// Refreshes all but the structures, and gives those.
    fn begin<'m, M: Moment>(&mut self, moment: &'m mut M) -> &'m mut Structures {
        let colliders = moment.colliders();
        colliders.terrain.update(
            &self.terrain,
            self.patches.iter().copied().collect(),
            &self.meter,
        );
        colliders.meter.clone_from(&self.meter);
        let chunks: Vec<_> = self.bodies.chunks().into_iter().map(Chunk::into_columns).collect();
        let before = M::IS_AFTER_MOVE.then_some(&*self.crowd);
        colliders.bodies.index(&chunks, before, self.workers);
        &mut colliders.structures
    }
}

pub(crate) fn refresh<M: Moment>(mut moment: Refresh<'_, M>, mut sources: Sources<'_>) {
    let structures = sources.begin(&mut *moment);
    structures
        .update(&Vec::from_iter(sources.footprints.iter()), (&sources.terrain, &sources.meter));
}

/// A breakable's units stand in for its footprint, which is only the cells under them.
pub(crate) fn refresh_with_units<M: Moment, L: Layout>(
    mut moment: Refresh<'_, M>,
    mut sources: Sources<'_>,
    breakables: Query<'_, (Id, &L, &Breakable)>,
) {
    let structures = sources.begin(&mut *moment);
    let footprints = sources.footprints.iter().filter(|&(id, _)| !breakables.contains(id));
    let (footprints, breakables) = (Vec::from_iter(footprints), Vec::from_iter(breakables.iter()));
    structures.update_with_units(&footprints, &breakables, (&sources.terrain, &sources.meter));
}
