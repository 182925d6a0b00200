//! Terrain and footprints together: what can be walked on now.

use std::sync::Arc;

use fearless_simd::Level;
use instep_core::{Asset, Id, Meter, Query, Refresh, Table, Vec2, Without, Workers};

use crate::cell::{Rectangle, overlap};
use crate::clearance::{Clearance, MAX_CLEARANCE, Size};
use crate::firm::{Disc, FirmBodies};
use crate::pathfinding::{BakedMap, NextLeg, Pathfinder, Routes};
use crate::sight::BakedSight;
use crate::{Body, Cell, Class, Footprint, Mover, Patch, Surface, Terrain};

/// The class of mover that a ground is for, and the map as that class finds it now.
#[derive(Clone)]
pub(crate) struct ClassMap {
    pub(crate) class: Class,
    pub(crate) terrain: Terrain,
    pub(crate) surfaces: Table<Surface>,
}

/// The walkable ground: terrain and footprints together, with line of sight and pathfinding.
///
/// It is derived data, refreshed in the Sense phase. With [`Locomotion`](crate::Locomotion) it answers
/// for the class `walker`, and [`Ground::of`] gives the same for any other.
#[doc(alias("NavMesh", "NavGrid", "pathfinding"))]
#[derive(Default)]
pub struct Ground {
    pub(crate) clearance: Clearance,
    /// The same with water open, if the map has any.
    pub(crate) sight: Option<Arc<Clearance>>,
    pub(crate) routes: Routes,
    /// As last seen, by rising `Id`.
    pub(crate) footprints: Vec<(Id, Footprint)>,
    /// None while there are no firm bodies.
    pub(crate) firm: Option<FirmBodies>,
    pub(crate) meter: Meter,
    /// None without `Locomotion`.
    pub(crate) class: Option<ClassMap>,
    /// The walker's ground holds those of the other classes, and the patches as last seen.
    pub(crate) classes: Vec<Ground>,
    pub(crate) patches: Vec<(Id, Patch)>,
}

impl Ground {
    /// Whether a cell is open terrain that no footprint blocks.
    #[inline]
    pub fn is_open(&self, cell: Cell) -> bool {
        self.clearance.admits(cell, Size::Small)
    }

    /// The distance from a cell to the nearest blocked cell, in columns or rows, up to 8. It is 0 for
    /// a blocked cell.
    #[inline]
    pub fn clearance(&self, cell: Cell) -> u8 {
        self.clearance.at(cell.x.into(), cell.y.into())
    }

    /// Hints that the ground under a body will soon be read.
    #[doc(hidden)]
    #[inline(always)]
    pub fn prefetch(&self, body: &Body) {
        self.clearance.prefetch(body.at.cell());
    }

    /// The open cell nearest to a point, among those at most `reach` columns and rows away.
    pub fn nearest_open(&self, point: Vec2, reach: u8) -> Option<Cell> {
        self.nearest_admitting(point, reach, Size::Small)
    }

    /// Whether one point can see another: no cell that the line between them passes through is a wall
    /// or under a footprint. Water hides nothing. It is exact, and the same in both directions. A line
    /// through a corner needs all four cells there.
    #[doc(alias("raycast", "Linecast"))]
    #[inline]
    pub fn has_line_of_sight(&self, from: Vec2, to: Vec2) -> bool {
        self.sight().obstacle(from, to, &self.meter).is_none()
    }

    /// As [`Ground::has_line_of_sight`], but for walking: water is in the way too.
    #[inline]
    pub fn has_clear_way(&self, from: Vec2, to: Vec2) -> bool {
        self.clearance.obstacle(from, to, &self.meter).is_none()
    }

    #[inline(always)]
    pub(crate) fn sight(&self) -> &Clearance {
        self.sight.as_deref().unwrap_or(&self.clearance)
    }

    /// The waypoints that a body of up to 0.5 m radius would follow between two cells, or `None` if
    /// there is no route. Use it for a route preview: calling it changes nothing in the match.
    #[doc(alias("find_path", "CalculatePath"))]
    pub fn route(&self, from: Cell, goal: Cell) -> Option<Vec<Cell>> {
        self.route_of(from, goal, Size::Small)
    }

    pub(crate) fn route_of(&self, from: Cell, goal: Cell, size: Size) -> Option<Vec<Cell>> {
        // A pathfinder passes its work on in batches. This stops a run of short routes too.
        self.meter.charge(1);
        let (mut pathfinder, mut waypoints) = (self.pathfinder(), vec![from]);
        loop {
            match pathfinder.next_leg(*waypoints.last()?, goal, size) {
                NextLeg::Via(next) => waypoints.push(next),
                NextLeg::Straight => return Some([waypoints, vec![goal]].concat()),
                NextLeg::Beside => return Some(waypoints),
                NextLeg::Unreachable => return None,
            }
        }
    }

    pub(crate) fn pathfinder(&self) -> Pathfinder<'_> {
        Pathfinder::new(&self.clearance, &self.routes, &self.meter)
    }

    /// The grid that routes keep to: that of walls and firm bodies together.
    pub(crate) fn walkable(&self) -> &Clearance {
        self.firm.as_ref().map_or(&self.clearance, |firm| &firm.clearance)
    }

    pub(crate) fn nearest_admitting(&self, point: Vec2, reach: u8, size: Size) -> Option<Cell> {
        let distance = |cell: Cell| (cell.nearest_point(point) - point).length_key();
        let mut best: Option<(u128, Cell)> = None;
        for radius in 0..=i32::from(reach) {
            if best.is_some_and(|(best, _)| best < Vec2::from_ints(radius - 1, 0).length_key()) {
                break;
            }
            self.meter.charge(1 + 4 * radius as u64);
            let open =
                Cell::of(point).ring(radius).filter(|&cell| self.clearance.admits(cell, size));
            best = open.map(|cell| (distance(cell), cell)).chain(best).min();
        }
        best.map(|(_, cell)| cell)
    }

    /// Whether the two were last refreshed from the same footprints, patches and firm bodies.
    pub(crate) fn is_same(&self, other: &Ground) -> bool {
        let [ours, theirs] = [self, other].map(|ground| {
            (
                ground.clearance.width,
                &ground.footprints,
                &ground.patches,
                ground.firm.as_ref().map(|firm| &firm.discs),
            )
        });
        ours == theirs
    }

    /// Marks a rectangle's cells from the terrain and all footprints, and gives what changed.
    pub(crate) fn redraw(
        &mut self,
        terrain: &Terrain,
        (low, high): Rectangle,
    ) -> Option<Rectangle> {
        let touches = |footprint: &&Footprint| overlap((low, high), footprint.corners());
        let near: Vec<&Footprint> =
            self.footprints.iter().map(|(_, footprint)| footprint).filter(touches).collect();
        self.meter.charge(self.footprints.len() as u64 + marking_work((low, high), near.len()));
        let is_bare = |cell: Cell| !near.iter().any(|footprint| footprint.blocks(cell));
        if let Some(sight) = self.sight.as_mut().map(Arc::make_mut) {
            let is_low = |cell| terrain.is_open(cell) || terrain.is_water(cell);
            sight.mark((low, high), |cell, _| is_low(cell) && is_bare(cell));
        }
        self.clearance.mark((low, high), |cell, _| terrain.is_open(cell) && is_bare(cell))
    }

    /// The ground of a map with nothing on it.
    pub(crate) fn bare(baked: &BakedMap, level: Level) -> Ground {
        Ground {
            clearance: baked.clearance.clone(),
            routes: Routes::new(baked, level),
            ..Ground::default()
        }
    }

    /// Marks the footprints that have come, gone or changed, and gives the rectangles that differ.
    pub(crate) fn follow_footprints<'f>(
        &mut self,
        terrain: &Terrain,
        footprints: impl Iterator<Item = (Id, &'f Footprint)>,
    ) -> Vec<Rectangle> {
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        // In most ticks the same entities have them, and then the list is mended where it lies.
        let (mut footprints, mut kept) = (footprints.peekable(), 0);
        for (id, seen) in &mut self.footprints {
            let Some((_, footprint)) = footprints.next_if(|(other, _)| other == id) else { break };
            if seen != footprint {
                removed.push(seen.corners());
                added.push(footprint);
                seen.clone_from(footprint);
            }
            kept += 1;
        }
        let mut old = self.footprints.split_off(kept).into_iter().peekable();
        for (id, footprint) in footprints {
            while let Some((_, gone)) =
                old.next_if(|(other, seen)| *other < id || (*other == id && seen != footprint))
            {
                removed.push(gone.corners());
            }
            self.footprints.push(old.next_if(|(other, _)| *other == id).unwrap_or_else(|| {
                added.push(footprint);
                (id, footprint.clone())
            }));
        }
        removed.extend(old.map(|(_, gone)| gone.corners()));
        let mut changed: Vec<_> =
            removed.into_iter().filter_map(|corners| self.redraw(terrain, corners)).collect();
        // A new footprint can only block, so the others need not be checked. After a restore all are new.
        changed.extend(added.into_iter().filter_map(|footprint| {
            self.meter.charge(marking_work(footprint.corners(), 1));
            let stays_open = |cell, was_open| was_open && !footprint.blocks(cell);
            if let Some(sight) = self.sight.as_mut().map(Arc::make_mut) {
                sight.mark(footprint.corners(), stays_open);
            }
            self.clearance.mark(footprint.corners(), stays_open)
        }));
        changed
    }

    /// Drops the routes that rest on changed cells, and takes in the firm bodies. Apart from its
    /// footprints, the ground differs from `baked` only within `patched`.
    pub(crate) fn reroute(
        &mut self,
        mut changed: Vec<Rectangle>,
        discs: Vec<Disc>,
        (baked, level): (&BakedMap, Level),
        patched: impl Iterator<Item = Rectangle>,
    ) {
        let Ground { routes, clearance, meter, firm, footprints, .. } = self;
        routes.forget(&changed, clearance, meter);
        routes.trim();
        if discs.is_empty() {
            *firm = None;
            return;
        }
        let firm = firm.get_or_insert_with(|| {
            changed = footprints
                .iter()
                .map(|(_, footprint)| footprint.corners())
                .chain(patched)
                .collect();
            FirmBodies::new(baked.clearance.clone(), Routes::new(baked, level))
        });
        firm.update(discs, (clearance, &changed), meter);
    }
}

/// The work of testing a rectangle's cells against some footprints, and of measuring around it.
fn marking_work((low, high): Rectangle, footprints: usize) -> u64 {
    let (columns, rows) = low.to(high);
    let area =
        |margin: u64| ((columns + 1).max(0) as u64 + margin) * ((rows + 1).max(0) as u64 + margin);
    area(0) * footprints as u64 + area(2 * u64::from(MAX_CLEARANCE))
}

/// Brings the ground up to date with the footprints that have come, gone or changed.
pub(crate) fn update_ground(
    mut ground: Refresh<'_, Ground>,
    terrain: Asset<'_, Terrain>,
    (baked, baked_sight): (Asset<'_, BakedMap>, Asset<'_, BakedSight>),
    footprints: Query<'_, (Id, &Footprint)>,
    standing: Query<'_, &Body, Without<Mover>>,
    (workers, meter): (Workers<'_>, Meter),
) {
    let level = workers.vector().instructions().unwrap_or(Level::baseline());
    if ground.clearance.width == 0 {
        *ground = Ground { sight: baked_sight.0.clone(), ..Ground::bare(&baked, level) };
    }
    ground.meter = meter;
    let changed = ground.follow_footprints(&terrain, footprints.iter());
    let discs = standing.iter().filter_map(Disc::of).collect();
    ground.reroute(changed, discs, (&baked, level), std::iter::empty());
}
