//! Rays and sweeps: finding what a path may meet, and keeping the first.

use instep_core::{Fx, Vec2};

use super::bodies::{self, Bodies, Disc};
use super::index::Colliders;
use super::stretch::Stretch;
use super::structures;
use super::terrain::{BLOCK_BITS, TerrainBits};
use crate::geometry::{END, METRE_BITS, Path, Point, Rect, Touch, metres};
use crate::{Collider, Contact, Layers};

/// A path is searched in stretches of at most this length, so that a long one stops at its first hit.
const STRETCH: i64 = 32 << METRE_BITS;
/// The work of starting a stretch, and of keeping one of many results.
const STRETCH_WORK: u64 = 4;
const FOUND_WORK: u64 = 16;

/// A ray or a sweep, with the options that only projectiles need.
#[derive(Clone, Copy)]
pub(crate) struct Cast {
    pub(crate) path: Path,
    pub(crate) layers: Layers,
    /// The radius that bodies are met with, in place of the path's.
    pub(crate) body_radius: i64,
    /// Whether bodies take their steps while the path is run.
    pub(crate) is_in_motion: bool,
    /// The time at which the path stops.
    pub(crate) until: i64,
}

impl Cast {
    #[inline]
    pub(crate) fn new(from: Vec2, to: Vec2, radius: Fx, layers: Layers) -> Cast {
        let path = Path::new(from, to, radius);
        Cast { path, layers, body_radius: path.radius, is_in_motion: false, until: END }
    }
}

/// What was met. A body is given by its way, as a path of its own radius.
#[derive(Clone, Copy)]
enum Surface {
    Rect(Rect),
    Body(Path),
}

#[derive(Clone, Copy)]
struct Met {
    touch: Touch,
    collider: Collider,
    surface: Surface,
}

impl Met {
    /// Pieces of one collider that are met at one time are told apart by their place.
    fn rank(&self) -> (i64, Collider, bool, [i64; 4]) {
        let place = match self.surface {
            Surface::Rect(Rect { min, max }) => [min.x, min.y, max.x, max.y],
            Surface::Body(_) => [0; 4],
        };
        (self.touch.time, self.collider, self.side().is_none(), place)
    }

    /// The side that was met, unless it was a corner or a curve.
    fn side(&self) -> Option<[i8; 2]> {
        Some(self.touch.sides).filter(|[x, y]| (*x == 0) != (*y == 0))
    }

    fn contact(&self, cast: &Cast) -> Contact {
        let (Cast { path, .. }, time) = (cast, self.touch.time);
        let centre = path.at(time);
        let (point, normal, is_ray) = match self.surface {
            Surface::Rect(rect) => {
                let (min, max) = (rect.min.to_vec2(), rect.max.to_vec2());
                let point = Vec2::new(centre.x.clamp(min.x, max.x), centre.y.clamp(min.y, max.y));
                let normal = match self.touch.sides {
                    [0, 0] if point == centre => way_out(&rect, path.from),
                    [0, 0] => (centre - point).with_length(Fx::ONE),
                    [x, y] if x == 0 || y == 0 => Vec2::from_ints(x.into(), y.into()),
                    [x, y] => Vec2::from_ints(x.into(), y.into()).with_length(Fx::ONE),
                };
                (point, normal, path.radius == 0)
            }
            Surface::Body(body) => {
                let (middle, radius) = (body.at(time), metres(body.radius));
                let ways = [centre - middle, -path.along.to_vec2()];
                let way = ways.into_iter().find(|way| *way != Vec2::ZERO);
                let normal = way.unwrap_or(Vec2::from_ints(1, 0)).with_length(Fx::ONE);
                let is_at_centre = cast.body_radius == 0 || middle.is_within(centre, radius);
                (if is_at_centre { centre } else { middle + normal * radius }, normal, false)
            }
        };
        let distance = path.along.to_vec2().length() * Fx::from_bits(time);
        let centre = if is_ray { point } else { centre };
        Contact { collider: self.collider, point, normal, centre, distance }
    }
}

/// The way that the nearest side faces, from inside.
fn way_out(rect: &Rect, from: Point) -> Vec2 {
    let (before, after) = (from - rect.min, rect.max - from);
    let sides = [(after.x, 1, 0), (after.y, 0, 1), (before.y, 0, -1)];
    let (_, x, y) = sides.into_iter().fold((before.x, -1, 0), Ord::min);
    Vec2::from_ints(x, y)
}

struct Search<'a, F> {
    cast: &'a Cast,
    filter: F,
    /// Nothing later than this time can matter, and the path's y is about this then.
    until: i64,
    stop_y: i64,
    first: Option<Met>,
    /// The sides of all that is met at the first time. A ray that meets a flat wall just between
    /// two cells meets one of them at its corner.
    sides: [i8; 2],
    /// If it is there, everything is kept.
    all: Option<Vec<Met>>,
    work: u64,
}

impl<F: Fn(&Collider, Layers) -> bool> Search<'_, F> {
    #[inline(always)]
    fn run(&mut self, colliders: &Colliders) {
        let Cast { path, layers, .. } = *self.cast;
        let length = path.along.x.abs().max(path.along.y.abs());
        let period = if length <= STRETCH { END } else { (END * STRETCH + length - 1) / length };
        let mut start = 0;
        loop {
            let from = path.near(start);
            let stretch_until =
                |until: i64| Stretch::new(from, path.near(until.min(start + period)));
            let mut stretch = stretch_until(self.until);
            if layers.meets(Layers::TERRAIN) {
                if !colliders.terrain.surrounds(stretch.bounds.grown(path.radius + 1)) {
                    self.meet_edges(&colliders.terrain);
                }
                self.meet_cells(&colliders.terrain, Layers::TERRAIN, &stretch);
            }
            if layers.meets(Layers::WATER) {
                self.meet_cells(&colliders.terrain, Layers::WATER, &stretch);
            }
            if layers.meets(Layers::STRUCTURES) && !colliders.structures.layers.is_empty() {
                self.meet_structures(colliders, &stretch);
            }
            if layers.meets(Layers::BODIES) {
                if self.first.is_some() {
                    stretch = stretch_until(self.until.max(start));
                }
                self.meet_bodies(colliders, &stretch);
            }
            colliders.meter.charge(STRETCH_WORK + std::mem::take(&mut self.work));
            start += period;
            if start >= self.until {
                return;
            }
        }
    }

    #[inline(never)]
    fn keep(&mut self, met: Met) {
        if let Some(all) = &mut self.all {
            self.work += FOUND_WORK;
            return all.push(met);
        }
        if met.touch.time < self.until {
            (self.until, self.sides) = (met.touch.time, [0; 2]);
            self.stop_y = self.cast.path.near(self.until).y;
        }
        if let Some([x, y]) = met.side() {
            self.sides = [self.sides[0] | x, self.sides[1] | y];
        }
        if self.first.is_none_or(|first| met.rank() < first.rank()) {
            self.first = Some(met);
        }
    }

    #[inline(never)]
    fn meet_rect(&mut self, rect: &Rect, collider: Collider, layer: Layers) {
        if let Some(touch) = self.cast.path.meet_rect(rect)
            && touch.time <= self.until
            && (self.filter)(&collider, layer)
        {
            self.keep(Met { touch, collider, surface: Surface::Rect(*rect) });
        }
    }

    #[inline(never)]
    fn meet_edges(&mut self, terrain: &TerrainBits) {
        for edge in terrain.edges() {
            self.meet_rect(&edge, Collider::Edge, Layers::TERRAIN);
        }
    }

    #[inline(always)]
    fn meet_cells(&mut self, terrain: &TerrainBits, layer: Layers, stretch: &Stretch) {
        const SHIFT: u32 = METRE_BITS + BLOCK_BITS;
        let (blocks, radius) = (&terrain.cells(layer).blocks, self.cast.path.radius);
        for band in stretch.bands(stretch.rows(SHIFT, radius), SHIFT, radius) {
            if blocks.has_any(band.row, band.left >> SHIFT, band.right >> SHIFT) {
                self.meet_cells_of_blocks(terrain, layer, stretch, band.row);
            }
        }
    }

    #[inline(never)]
    fn meet_cells_of_blocks(
        &mut self,
        terrain: &TerrainBits,
        layer: Layers,
        stretch: &Stretch,
        block_row: i64,
    ) {
        let (cells, radius) = (&terrain.cells(layer).cells, self.cast.path.radius);
        let (first, last) = stretch.rows(METRE_BITS, radius).into_inner();
        let rows =
            first.max(block_row << BLOCK_BITS)..=last.min(((block_row + 1) << BLOCK_BITS) - 1);
        for band in stretch.bands(rows, METRE_BITS, radius) {
            if stretch.stops_before(&band, self.stop_y) {
                return;
            }
            self.work += 1;
            cells.each_cell(band.row, band.left >> METRE_BITS, band.right >> METRE_BITS, |cell| {
                self.work += 1;
                self.meet_rect(
                    &Rect::of_cells(cell, 1, 1),
                    TerrainBits::collider(layer, cell),
                    layer,
                );
            });
        }
    }

    #[inline(always)]
    fn meet_structures(&mut self, colliders: &Colliders, stretch: &Stretch) {
        const SHIFT: u32 = structures::SHIFT;
        let (plan, radius) = (&*colliders.structures.plan, self.cast.path.radius);
        if !plan.large.is_empty() {
            self.meet_pieces(colliders, &plan.large);
        }
        for band in stretch.bands(stretch.rows(SHIFT, radius), SHIFT, radius) {
            if stretch.stops_before(&band, self.stop_y) {
                return;
            }
            for run in plan.grid.row(band.row, band.left, band.right) {
                if !run.is_empty() {
                    self.meet_pieces(colliders, run);
                }
            }
        }
    }

    #[inline(never)]
    fn meet_pieces(&mut self, colliders: &Colliders, indices: &[u32]) {
        let (structures, Cast { path, layers, .. }) = (&colliders.structures, *self.cast);
        self.work += indices.len() as u64;
        for index in indices.iter().map(|&index| index as usize) {
            let piece = &structures.plan.pieces[index];
            if !path.passes_by(&piece.rect) && structures.layers[index].meets(layers) {
                self.meet_rect(&piece.rect, piece.collider, structures.layers[index]);
            }
        }
    }

    #[inline(always)]
    fn meet_bodies(&mut self, colliders: &Colliders, stretch: &Stretch) {
        const SHIFT: u32 = bodies::SHIFT;
        let (Cast { path, body_radius, is_in_motion, .. }, bodies) =
            (*self.cast, &colliders.bodies);
        let margin = bodies.widest + body_radius + if is_in_motion { bodies.fastest } else { 0 };
        // Those farther than the margin from the path's line have a greater cross product.
        let most = margin * path.along.length_bound();
        let least = path.from.x * path.along.y - path.from.y * path.along.x - most;
        for band in stretch.bands(stretch.rows(SHIFT, margin), SHIFT, margin) {
            if stretch.stops_before(&band, self.stop_y) {
                return;
            }
            for run in bodies.grid.row(band.row, band.left, band.right) {
                self.work += run.len() as u64;
                for disc in run {
                    let aside = disc.at().x * path.along.y - disc.at().y * path.along.x - least;
                    if aside as u64 <= 2 * most as u64
                        && (self.filter)(&bodies.collider(disc), Layers::BODIES)
                    {
                        self.meet_body(bodies, disc);
                    }
                }
            }
        }
    }

    #[inline(never)]
    fn meet_body(&mut self, bodies: &Bodies, disc: &Disc) {
        let Cast { path, body_radius, is_in_motion, .. } = *self.cast;
        let step = if is_in_motion { bodies.step(disc) } else { Point::ZERO };
        let body = Path { from: disc.at() - step, along: step, radius: disc.radius() };
        let relative = Path { along: path.along - step, radius: body_radius, ..path };
        if let Some(time) = relative.meet_disc(body.from, body.radius, self.until)
            && time <= self.until
        {
            let touch = Touch { time, sides: [0; 2] };
            self.keep(Met { touch, collider: bodies.collider(disc), surface: Surface::Body(body) });
        }
    }
}

impl Colliders {
    /// The first collider that the line from `from` to `to` meets, of those in `layers` that pass
    /// `filter`. A tie goes to the first in [`Collider`]'s order.
    ///
    /// A ray that starts inside a collider meets it at once, so filter out the caster's own body.
    #[doc(alias("raycast", "Linecast", "cast_ray", "hitscan"))]
    pub fn ray(
        &self,
        from: Vec2,
        to: Vec2,
        layers: Layers,
        filter: impl Fn(&Collider) -> bool,
    ) -> Option<Contact> {
        self.sweep(from, to, Fx::ZERO, layers, filter)
    }

    /// As [`Colliders::ray`], for a disc whose centre goes from `from` to `to`.
    #[doc(alias("CircleCast", "ShapeCast", "SphereCast", "cast_shape"))]
    pub fn sweep(
        &self,
        from: Vec2,
        to: Vec2,
        radius: Fx,
        layers: Layers,
        filter: impl Fn(&Collider) -> bool,
    ) -> Option<Contact> {
        self.first(&Cast::new(from, to, radius, layers), |collider, _| filter(collider))
    }

    /// As [`Colliders::sweep`], but it goes through everything, and gives the first contact with each
    /// collider, nearest first. With no radius it is a ray.
    #[doc(alias("RaycastAll", "CircleCastAll"))]
    pub fn sweep_all(
        &self,
        from: Vec2,
        to: Vec2,
        radius: Fx,
        layers: Layers,
        filter: impl Fn(&Collider) -> bool,
    ) -> Vec<Contact> {
        let cast = Cast::new(from, to, radius, layers);
        let search = self.search(&cast, |collider, _| filter(collider), Some(Vec::new()));
        let mut all = search.all.unwrap_or_default();
        all.sort_unstable_by_key(|met| (met.collider, met.rank()));
        all.dedup_by_key(|met| met.collider);
        all.sort_unstable_by_key(Met::rank);
        all.iter().map(|met| met.contact(&cast)).collect()
    }

    /// The filter is also given each collider's layer.
    #[inline]
    pub(crate) fn first(
        &self,
        cast: &Cast,
        filter: impl Fn(&Collider, Layers) -> bool,
    ) -> Option<Contact> {
        let search = self.search(cast, filter, None);
        let mut first = search.first?;
        if search.sides != [0; 2] && first.touch.sides != [0; 2] {
            first.touch.sides = search.sides;
        }
        Some(first.contact(cast))
    }

    #[inline(always)]
    fn search<'a, F: Fn(&Collider, Layers) -> bool>(
        &self,
        cast: &'a Cast,
        filter: F,
        all: Option<Vec<Met>>,
    ) -> Search<'a, F> {
        let (until, stop_y) = (cast.until, cast.path.near(cast.until).y);
        let mut search =
            Search { cast, filter, until, stop_y, first: None, sides: [0; 2], all, work: 0 };
        search.run(self);
        search
    }
}
