//! Firm bodies: those that have no mover, and stand still. Routes go round them.
//!
//! They have a grid and routes of their own, since they block neither sight nor buildings, and an
//! agent may stand nearer to one than that grid's cells allow.

use foldhash::HashMap;
use instep_core::{Fx, Meter, Query, Vec2, Without, fx};

use crate::cell::Rectangle;
use crate::clearance::{Clearance, Size};
use crate::pathfinding::Routes;
use crate::{Body, Cell, MAX_RADIUS, Mover};

/// The stance of a body that has stood for four ticks. One that the game carries about would have
/// routes rebuilt in every tick, so it only pushes.
const FIRM: u8 = 4 << 1;
/// A cell is covered if its centre is this near to a body's edge. Then touching bodies leave no gap.
const MARGIN: Fx = fx!(0.5);
/// Even the smallest body covers a cell.
const MIN_COVER: Fx = fx!(0.75);
/// Nobody passes between bodies that are less than twice this apart.
const SLIVER: Fx = fx!(0.05);
/// Bodies are filed in squares of 2 m.
const SQUARE_SHIFT: u32 = 1;
/// The work of filing a body, and of marking and measuring the cells around one.
const FILING_WORK: u64 = 16;
const MARKING_WORK: u64 = 500;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Disc {
    x: Fx,
    y: Fx,
    pub(crate) radius: Fx,
}

impl Disc {
    /// If it comes within `margin` of a line, the share of the line's length at which its centre lies.
    #[inline]
    pub(crate) fn beside(&self, from: Vec2, line: Vec2, margin: Fx) -> Option<Fx> {
        let along = (self.at() - from).dot(line) / line.dot(line).max(Fx::DELTA);
        let nearest = from + line * along.clamp(Fx::ZERO, Fx::ONE);
        self.at().is_within(nearest, self.radius + margin).then_some(along)
    }

    /// The disc of a body without a mover, if it is firm.
    pub(crate) fn of(body: &Body) -> Option<Disc> {
        let Vec2 { x, y } = body.at();
        (body.stance >= FIRM).then(|| Disc { x, y, radius: body.radius() })
    }

    pub(crate) fn at(&self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }

    fn covers(&self, cell: Cell) -> bool {
        self.at().is_within(cell.centre(), (self.radius + MARGIN).max(MIN_COVER))
    }

    fn cells_within(&self, gap: Fx) -> Rectangle {
        let corner = Vec2::new(self.radius + gap, self.radius + gap);
        (Cell::of(self.at() - corner), Cell::of(self.at() + corner))
    }
}

fn square(cell: Cell) -> Cell {
    Cell { x: cell.x >> SQUARE_SHIFT, y: cell.y >> SQUARE_SHIFT }
}

pub(crate) struct FirmBodies {
    /// Of walls and firm bodies together.
    pub(crate) clearance: Clearance,
    pub(crate) routes: Routes,
    /// By their entities' `Id`s.
    pub(crate) discs: Vec<Disc>,
    /// For each square, the discs that a body in it can touch.
    squares: HashMap<Cell, Vec<Disc>>,
}

impl FirmBodies {
    /// None yet, on ground that `routes` are right for.
    pub(crate) fn new(clearance: Clearance, routes: Routes) -> FirmBodies {
        FirmBodies { clearance, routes, discs: Vec::new(), squares: HashMap::default() }
    }

    /// The discs that a body in a cell can touch.
    pub(crate) fn near(&self, cell: Cell) -> &[Disc] {
        self.squares.get(&square(cell)).map_or(&[], Vec::as_slice)
    }

    /// Whether a body lies across a short line. One that the line starts in does not count.
    pub(crate) fn is_between(&self, from: Vec2, to: Vec2, meter: &Meter) -> bool {
        let (line, ends) = (to - from, [from, (from + to) / 2, to]);
        let near = ends.map(|point| self.near(Cell::of(point)));
        meter.charge(near.iter().map(|discs| discs.len() as u64).sum());
        near.into_iter().flatten().any(|disc| {
            disc.beside(from, line, SLIVER).is_some_and(|along| along > Fx::ZERO)
                && !disc.at().is_within(from, disc.radius)
        })
    }

    /// Takes in the bodies as they stand now, and the rectangles in which walls have changed.
    pub(crate) fn update(
        &mut self,
        discs: Vec<Disc>,
        (walls, walls_changed): (&Clearance, &[Rectangle]),
        meter: &Meter,
    ) {
        let mut stale = walls_changed.to_vec();
        if discs != self.discs {
            let [mut old, mut new] =
                [std::mem::replace(&mut self.discs, discs), self.discs.clone()];
            old.sort_unstable();
            new.sort_unstable();
            for (these, those) in [(&old, &new), (&new, &old)] {
                let differing = these.iter().filter(|disc| those.binary_search(disc).is_err());
                stale.extend(differing.map(|disc| disc.cells_within(MIN_COVER)));
            }
            self.file(meter);
        }
        let FirmBodies { clearance, routes, squares, .. } = self;
        let is_open = |cell: Cell, _| {
            let near = squares.get(&square(cell)).map_or(&[][..], Vec::as_slice);
            meter.charge(1 + near.len() as u64);
            walls.admits(cell, Size::Small) && !near.iter().any(|disc| disc.covers(cell))
        };
        let mark = |cells| {
            meter.charge(MARKING_WORK);
            clearance.mark(cells, is_open)
        };
        let mut changed: Vec<Rectangle> = stale.into_iter().filter_map(mark).collect();
        if walls.weights.is_some() {
            // A cell can change its weight and stay open.
            clearance.weights.clone_from(&walls.weights);
            changed.extend(walls_changed);
        }
        routes.forget(&changed, clearance, meter);
        routes.trim();
    }

    fn file(&mut self, meter: &Meter) {
        meter.charge(FILING_WORK * self.discs.len() as u64);
        self.squares.clear();
        for &disc in &self.discs {
            let (low, high) = disc.cells_within(MAX_RADIUS);
            for square in square(low).through(square(high)) {
                self.squares.entry(square).or_default().push(disc);
            }
        }
    }
}

/// Counts the ticks that each body without a mover has stood still.
pub(crate) fn note_standing(mut bodies: Query<'_, &mut Body, Without<Mover>>) {
    bodies.for_each(|body| (body.heading, body.stance) = (0, (body.stance | 1).min(FIRM - 1) + 1));
}
