//! The ground as each class of mover finds it, with the patches that lie on the map.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fearless_simd::Level;
use instep_core::{Asset, Derived, Fx, Id, Meter, Query, Refresh, RowId, Without, Workers};

use crate::cell::Rectangle;
use crate::clearance::Clearance;
use crate::firm::Disc;
use crate::ground::ClassMap;
use crate::patch::Patched;
use crate::pathfinding::BakedMap;
use crate::sight::BakedSight;
use crate::weights::Weights;
use crate::{
    Body, Cell, Class, Footprint, Ground, Mover, MoverClass, Patch, Surface, Surfaces, Terrain,
};

/// Changed patches are followed in squares of this side, so that many small ones cost as one.
const SQUARE: i16 = 16;
/// A changed map is copied, at a unit of work for this many cells.
const CELLS_COPIED_IN_A_UNIT: u64 = 256;

/// What follows from the terrain alone, for each class.
pub(crate) struct BakedClasses(Vec<BakedMap>);

impl BakedClasses {
    pub(crate) fn new(surfaces: &Surfaces, terrain: &Terrain) -> BakedClasses {
        let bake = |(_, class): (_, &Class)| {
            let mut clearance = Clearance::of(&class.view_of(terrain));
            clearance.weights = Weights::of(class, terrain).map(Arc::new);
            BakedMap::one_of(surfaces.classes.len(), clearance)
        };
        BakedClasses(surfaces.classes.iter().map(bake).collect())
    }
}

impl Ground {
    /// Whether it is the ground of a class that flies.
    #[doc(hidden)]
    pub fn is_air(&self) -> bool {
        self.class.as_ref().is_some_and(|map| map.class.flies())
    }

    /// The ground as a class of mover finds it: what is open to that class, and its routes. `None` gives
    /// the `walker`'s.
    #[inline]
    pub fn of(&self, class: Option<&MoverClass>) -> &Ground {
        let other = class.and_then(|class| self.classes.get(class.0.index().checked_sub(1)?));
        other.unwrap_or(self)
    }

    /// What a mover's speed is multiplied by in a cell. It is zero if the cell is not open.
    pub fn speed_at(&self, cell: Cell) -> Fx {
        if self.is_open(cell) { self.stride_at(cell) } else { Fx::ZERO }
    }

    /// The surface of a cell now, with the patches on it. `None` for a wall, off the map, and without
    /// [`Locomotion`](crate::Locomotion).
    pub fn surface_at(&self, cell: Cell) -> Option<RowId<Surface>> {
        let ClassMap { terrain, surfaces, .. } = self.class.as_ref()?;
        let letter = terrain.letter(cell);
        surfaces.iter().find(|(_, surface)| surface.letter == letter).map(|(row, _)| row)
    }

    /// Whether the match has classes of mover.
    #[doc(hidden)]
    #[inline]
    pub fn has_classes(&self) -> bool {
        self.class.is_some()
    }

    /// As [`Ground::speed_at`], but a mover that is about to be lifted out keeps its own speed.
    #[inline]
    pub(crate) fn stride_at(&self, cell: Cell) -> Fx {
        let speed =
            self.class.as_ref().map(|map| map.class.speed_on_letter(map.terrain.letter(cell)));
        speed.filter(|&speed| speed > Fx::ZERO).unwrap_or(Fx::ONE)
    }

    /// Takes in the patches as they are now. Gives the map with them on it, if that has changed, and the
    /// rectangles in which it has.
    fn follow_patches(
        &mut self,
        bare: &Terrain,
        patches: Vec<(Id, Patch)>,
    ) -> Option<(Terrain, Vec<Rectangle>)> {
        if patches == self.patches {
            return None;
        }
        let old = std::mem::replace(&mut self.patches, patches);
        let mut stale = BTreeMap::<Cell, Rectangle>::new();
        for (these, those) in [(&old, &self.patches), (&self.patches, &old)] {
            let differs = |&&(id, patch): &&(Id, Patch)| {
                let place = those.binary_search_by_key(&id, |&(id, _)| id);
                !place.is_ok_and(|place| those[place].1 == patch)
            };
            for cells in these.iter().filter(differs).filter_map(|(_, patch)| patch.cells_on(bare))
            {
                for (square, part) in cut_into_squares(cells) {
                    self.meter.charge(1);
                    stale.entry(square).and_modify(|all| *all = around(*all, part)).or_insert(part);
                }
            }
        }
        let mut terrain = self.class.as_ref()?.terrain.clone();
        let cells = u64::from(bare.width()) * u64::from(bare.height());
        self.meter.charge(cells * (2 + self.classes.len() as u64) / CELLS_COPIED_IN_A_UNIT);
        let mut changed: Vec<Rectangle> = stale.into_values().collect();
        changed.retain(|&part| {
            let patched = Patched::new(bare, part, self.patches.iter().map(|(_, patch)| patch));
            let area = u64::from(SQUARE.unsigned_abs()).pow(2);
            self.meter.charge(self.patches.len() as u64 + area * (1 + patched.depth()));
            terrain.repaint(part, |cell| patched.letter(cell))
        });
        Some((terrain, changed))
    }

    /// Marks and weighs rectangles of the map again, and gives those in which this class feels a change.
    fn follow_surfaces(&mut self, terrain: &Terrain, parts: &[Rectangle]) -> Vec<Rectangle> {
        let follow = |&part: &Rectangle| {
            let marked = self.redraw(terrain, part);
            let weights = self.clearance.weights.as_mut().map(Arc::make_mut);
            if weights.is_some_and(|weights| weights.follow(terrain, part)) {
                Some(part)
            } else {
                marked
            }
        };
        parts.iter().filter_map(follow).collect()
    }
}

/// The parts of a rectangle on the map that lie in each square, with the square's column and row.
fn cut_into_squares((low, high): Rectangle) -> impl Iterator<Item = (Cell, Rectangle)> {
    let [first, last] = [low, high].map(|cell| Cell { x: cell.x / SQUARE, y: cell.y / SQUARE });
    first.through(last).map(move |square| {
        let (x, y) = (square.x * SQUARE, square.y * SQUARE);
        let end = Cell { x: high.x.min(x + SQUARE - 1), y: high.y.min(y + SQUARE - 1) };
        (square, (Cell { x: low.x.max(x), y: low.y.max(y) }, end))
    })
}

/// The least rectangle that holds two.
fn around((a, b): Rectangle, (c, d): Rectangle) -> Rectangle {
    (Cell { x: a.x.min(c.x), y: a.y.min(c.y) }, Cell { x: b.x.max(d.x), y: b.y.max(d.y) })
}

/// What lies and stands on the map.
#[instep_core::params]
pub(crate) struct Fixtures<'a> {
    patches: Query<'a, (Id, &'static Patch)>,
    footprints: Query<'a, (Id, &'static Footprint)>,
    standing: Query<'a, (&'static Body, Option<&'static MoverClass>), Without<Mover>>,
}

/// Brings every class's ground up to date with the patches, the footprints and the firm bodies.
pub(crate) fn update_grounds(
    mut walker: Refresh<'_, Ground>,
    (bare, surfaces): (Asset<'_, Terrain>, Asset<'_, Surfaces>),
    (baked, baked_sight): (Asset<'_, BakedClasses>, Asset<'_, BakedSight>),
    fixtures: Fixtures<'_>,
    (workers, meter): (Workers<'_>, Meter),
) {
    let level = workers.vector().instructions().unwrap_or(Level::baseline());
    if walker.class.is_none() {
        let mut grounds = surfaces.classes.iter().zip(&baked.0).map(|((_, class), baked)| {
            let (terrain, surfaces) = (class.view_of(&bare), surfaces.surfaces.clone());
            let mut ground = Ground::bare(baked, level);
            ground.class = Some(ClassMap { class: class.clone(), terrain, surfaces });
            ground
        });
        *walker = grounds.next().unwrap_or_default();
        (walker.classes, walker.sight) = (grounds.collect(), baked_sight.0.clone());
    }
    walker.meter = meter.clone();
    let patches = fixtures.patches.iter().map(|(id, patch)| (id, *patch)).collect();
    let repainted = walker.follow_patches(&bare, patches);
    let footprints: Vec<(Id, &Footprint)> = fixtures.footprints.iter().collect();
    let is_low = |class: Option<&MoverClass>| !class.is_some_and(|class| surfaces.flies(class));
    let standing = fixtures.standing.iter().filter(|&(_, class)| is_low(class));
    let discs: Vec<Disc> = standing.filter_map(|(body, _)| Disc::of(body)).collect();

    let (mut others, patches) =
        (std::mem::take(&mut walker.classes), std::mem::take(&mut walker.patches));
    // Only the walker's ground marks what hides things. While the others share that, it would be copied.
    others.iter_mut().for_each(|other| other.sight = None);
    for (ground, baked) in std::iter::once(&mut *walker).chain(&mut others).zip(&baked.0) {
        ground.meter = meter.clone();
        let Some(map) = &mut ground.class else { continue };
        if let Some((terrain, _)) = &repainted {
            map.terrain = map.class.view_of(terrain);
        }
        if map.class.flies() {
            ground.routes.trim();
            continue;
        }
        let terrain = map.terrain.clone();
        meter.charge((footprints.len() + discs.len()) as u64);
        let mut changed = ground.follow_footprints(&terrain, footprints.iter().copied());
        changed.extend(
            repainted.iter().flat_map(|(_, parts)| ground.follow_surfaces(&terrain, parts)),
        );
        let patched = patches.iter().filter_map(|(_, patch)| patch.cells_on(&bare));
        ground.reroute(changed, discs.clone(), (baked, level), patched);
    }
    let is_earthbound =
        |other: &&mut Ground| other.class.as_ref().is_some_and(|map| !map.class.flies());
    others.iter_mut().filter(is_earthbound).for_each(|other| other.sight.clone_from(&walker.sight));
    (walker.classes, walker.patches) = (others, patches);
}

/// A system parameter that gives the [`Ground`] as one entity's class finds it.
#[instep_core::params]
pub struct Grounds<'a> {
    ground: Derived<'a, Ground>,
    classes: Query<'a, &'static MoverClass>,
}

impl Grounds<'_> {
    /// The ground of an entity's [`MoverClass`], or else the `walker`'s.
    #[inline]
    pub fn of(&self, id: Id) -> &Ground {
        if self.ground.classes.is_empty() {
            &self.ground
        } else {
            self.ground.of(self.classes.get(id))
        }
    }

    /// The ground of each class that is among some entities, once.
    #[doc(hidden)]
    pub fn of_each(&self, ids: &[Id]) -> Vec<&Ground> {
        if self.ground.classes.is_empty() {
            return vec![&self.ground];
        }
        let row = |&id: &Id| self.classes.get(id).map_or(0, |class| class.0.index());
        let rows: BTreeSet<usize> = ids.iter().map(row).collect();
        let all = std::iter::once(&*self.ground).chain(&self.ground.classes).enumerate();
        all.filter(|(row, _)| rows.contains(row)).map(|(_, ground)| ground).collect()
    }
}
