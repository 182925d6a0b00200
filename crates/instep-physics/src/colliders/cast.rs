//! Rays and sweeps: finding what a path may meet, and keeping the first.

use instep_core::{Fx, Vec2, prefetch};
use instep_space::Cell;

use super::bitmap::{Bitmap, Block, Span};
use super::bodies::{self, Bodies, Disc};
use super::index::Colliders;
use super::met::{Cast, Met, Surface};
use super::sieve::Sieve;
use super::stretch::{Band, MAX_STRETCH, Stretch};
use crate::geometry::{END, METRE_BITS, Path, Point, Rect, Touch};
use crate::{Collider, Contact, Layers};

/// The work of starting a stretch, and of keeping one of many results.
const STRETCH_WORK: u64 = 4;
const FOUND_WORK: u64 = 16;
/// How many empty rows of cells are passed in one unit of work.
const ROWS_A_UNIT: u64 = 8;
/// A path of up to this length reads too little to gain by asking for memory ahead.
const SHORT: i64 = 4 << METRE_BITS;
/// So many bodies are asked for before any is read, so that the waits for memory overlap.
const WANTED: usize = 8;

struct Search<'a, F> {
    colliders: &'a Colliders,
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
    fn run(&mut self) {
        let (Cast { path, layers, .. }, colliders) = (*self.cast, self.colliders);
        let (plan, length) =
            (&*colliders.structures.plan, path.along.x.abs().max(path.along.y.abs()));
        let period = if length <= MAX_STRETCH { END } else { END * MAX_STRETCH / length };
        if !plan.large.is_empty() {
            self.meet_pieces(&plan.large, i64::MIN);
        }
        let mut start = 0;
        loop {
            let from = path.near(start);
            let stretch_until =
                |until: i64| Stretch::new(from, path.near(until.clamp(start, start + period)));
            let (mut stretch, until) = (stretch_until(self.until), self.until);
            if layers.meets(Layers::BODIES) && length > SHORT {
                let bands = stretch.bands::<{ bodies::SHIFT }>(
                    colliders.margin(self.cast.body_radius, self.cast.is_in_motion),
                );
                bands.for_each(|band| colliders.bodies.prefetch_band(band));
            }
            if layers.meets(Layers::TERRAIN | Layers::STRUCTURES) {
                if !colliders.terrain.surrounds(stretch.bounds.grown(path.radius + 1)) {
                    self.meet_outside();
                }
                self.meet_cells(&plan.occupied, &stretch, Self::meet_occupied);
            }
            if layers.meets(Layers::WATER) {
                self.meet_cells(&colliders.terrain.water, &stretch, |search, cell, _| {
                    search.meet_cell(cell, Collider::Water(cell), Layers::WATER);
                });
            }
            if layers.meets(Layers::BODIES) {
                if self.until < until {
                    stretch = stretch_until(self.until);
                }
                self.meet_bodies(&stretch);
            }
            colliders.meter.charge(STRETCH_WORK + std::mem::take(&mut self.work));
            start += period;
            if start >= self.until {
                return;
            }
        }
    }

    #[inline(always)]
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
        if self.first.as_ref().is_none_or(|first| met.order(first).is_lt()) {
            self.first = Some(met);
        }
    }

    #[inline(never)]
    fn meet_rect(&mut self, rect: &Rect, collider: &Collider, layer: Layers) {
        if let Some(touch) = self.cast.path.meet_rect(rect)
            && touch.time <= self.until
            && (self.filter)(collider, layer)
        {
            self.keep(Met { touch, collider: *collider, surface: Surface::Rect(*rect) });
        }
    }

    #[inline(always)]
    fn meet_cell(&mut self, cell: Cell, collider: Collider, layer: Layers) {
        self.meet_rect(&Rect::of_cells(cell, 1, 1), &collider, layer);
    }

    #[inline(never)]
    fn meet_outside(&mut self) {
        let Colliders { terrain, structures, .. } = self.colliders;
        if self.cast.layers.meets(Layers::TERRAIN) {
            for edge in terrain.edges() {
                self.meet_rect(&edge, &Collider::Edge, Layers::TERRAIN);
            }
        }
        self.meet_pieces(&structures.plan.outlying, i64::MIN);
    }

    /// `meet` is given each cell that is set and near the stretch, and the band that it is in.
    #[inline(always)]
    fn meet_cells(
        &mut self,
        cells: &Bitmap,
        stretch: &Stretch,
        meet: impl Fn(&mut Self, Cell, Band),
    ) {
        let mut bands = stretch.bands::<METRE_BITS>(self.cast.path.radius);
        let span = Span::of((bands.widest() >> METRE_BITS) + 2);
        self.work += bands.rows() / ROWS_A_UNIT;
        while let Some(band) = bands.find(|it| cells.may_have(it.row, it.left >> METRE_BITS, span))
            && !bands.is_beyond(band, self.stop_y)
        {
            let cell = |x: i64| Point { x: x >> METRE_BITS, y: band.row };
            self.work += 1;
            cells.each_cell(Block { first: cell(band.left), last: cell(band.right) }, |cell| {
                self.work += 1;
                meet(self, cell, band);
            });
        }
    }

    #[inline(never)]
    fn meet_occupied(&mut self, cell: Cell, band: Band) {
        let Colliders { terrain, structures, .. } = self.colliders;
        structures.plan.prefetch(cell);
        if self.cast.layers.meets(Layers::TERRAIN) && terrain.walls.get(cell) {
            self.meet_cell(cell, Collider::Terrain(cell), Layers::TERRAIN);
        }
        // A piece that begins farther left was met there.
        let left = i64::from(cell.x) << METRE_BITS;
        let least = if left <= band.left.max(0) { i64::MIN } else { left };
        self.meet_pieces(structures.plan.pieces_at(cell), least);
    }

    /// Leaves out those that begin left of an x.
    #[inline(always)]
    fn meet_pieces(&mut self, indices: &[u32], least_x: i64) {
        let structures = &self.colliders.structures;
        self.work += indices.len() as u64;
        indices.iter().for_each(|&index| prefetch(&structures.plan.pieces, index as usize));
        for index in indices.iter().map(|&index| index as usize) {
            let (piece, layer) = (&structures.plan.pieces[index], structures.layers[index]);
            if layer.meets(self.cast.layers) && piece.rect.min.x >= least_x {
                self.meet_rect(&piece.rect, &piece.collider, layer);
            }
        }
    }

    #[inline(always)]
    fn meet_bodies(&mut self, stretch: &Stretch) {
        let (bodies, margin) = (
            &self.colliders.bodies,
            self.colliders.margin(self.cast.body_radius, self.cast.is_in_motion),
        );
        let sieve = Sieve::along(stretch, margin, self.cast.friends);
        let mut bands = stretch.bands::<{ bodies::SHIFT }>(margin);
        let mut wanted = [Disc::default(); WANTED];
        while let Some(band) = bands.next()
            && !bands.is_beyond(band, self.stop_y)
        {
            let mut count = 0;
            let tested = bodies.each_in_band(band, &sieve, |disc| {
                if (self.filter)(&bodies.collider(disc), Layers::BODIES) {
                    bodies.prefetch_body(disc);
                    wanted[count] = disc;
                    count = (count + 1) % WANTED;
                    if count == 0 {
                        wanted.iter().for_each(|&disc| self.meet_body(bodies, disc));
                    }
                }
            });
            wanted[..count].iter().for_each(|&disc| self.meet_body(bodies, disc));
            self.work += tested;
        }
    }

    #[inline(never)]
    fn meet_body(&mut self, bodies: &Bodies, disc: Disc) {
        let Cast { path, body_radius, is_in_motion, .. } = *self.cast;
        let step = if is_in_motion { bodies.step(disc) } else { Point::ZERO };
        let body = Path { from: bodies.at(disc) - step, along: step, radius: bodies.radius(disc) };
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
    /// The filter may be asked about a collider that the ray misses, and more than once.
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
        all.sort_unstable_by(|one, other| one.collider.cmp(&other.collider).then(one.order(other)));
        all.dedup_by_key(|met| met.collider);
        all.sort_unstable_by(Met::order);
        all.iter().map(|met| met.contact(&cast)).collect()
    }

    /// A body that a cast meets has its centre at most this far from the path.
    #[inline(always)]
    pub(crate) fn margin(&self, body_radius: i64, is_in_motion: bool) -> i64 {
        self.bodies.widest + body_radius + if is_in_motion { self.bodies.fastest } else { 0 }
    }

    /// False only if a cast can meet no body. It asks for the memory of those that it may meet.
    #[inline]
    pub(crate) fn may_meet_body(&self, cast: &Cast) -> bool {
        let (Path { from, along, .. }, margin) =
            (cast.path, self.margin(cast.body_radius, cast.is_in_motion));
        if along.x.abs().max(along.y.abs()) > SHORT {
            return true;
        }
        let (stretch, mut may_meet) = (Stretch::new(from, from + along), false);
        let sieve = Sieve::along(&stretch, margin, cast.friends);
        for band in stretch.bands::<{ bodies::SHIFT }>(margin) {
            self.meter.charge(self.bodies.each_in_band(band, &sieve, |disc| {
                self.bodies.prefetch_body(disc);
                may_meet = true;
            }));
        }
        may_meet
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
        &'a self,
        cast: &'a Cast,
        filter: F,
        all: Option<Vec<Met>>,
    ) -> Search<'a, F> {
        let (until, stop_y) = (cast.until, cast.path.near(cast.until).y);
        let mut search = Search {
            colliders: self,
            cast,
            filter,
            until,
            stop_y,
            first: None,
            sides: [0; 2],
            all,
            work: 0,
        };
        search.run();
        search
    }
}
