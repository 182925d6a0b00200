//! The index of bodies, and how far each has moved in this tick.

use foldhash::HashMap;
use instep_core::Id;
use instep_space::{Body, Crowd, MAX_SPEED};

use super::grid::Grid;
use crate::Collider;
use crate::geometry::{METRE_BITS, Point, Rect, fine};

/// Buckets are 2 m wide.
pub(super) const SHIFT: u32 = METRE_BITS + 1;

/// A body in the index.
#[derive(Clone, Copy)]
pub(crate) struct Disc {
    at: [i32; 2],
    step: [i32; 2],
    pub(crate) id: Id,
    radius: i32,
    pub(crate) team: u8,
}

impl Default for Disc {
    fn default() -> Disc {
        let id = Id::new(1).expect("ids start at 1");
        Disc { at: [0; 2], step: [0; 2], id, radius: 0, team: 0 }
    }
}

impl Disc {
    #[inline(always)]
    pub(crate) fn at(&self) -> Point {
        Point { x: self.at[0].into(), y: self.at[1].into() }
    }

    /// From where it was in the Sense phase to where it is.
    #[inline(always)]
    pub(crate) fn step(&self) -> Point {
        Point { x: self.step[0].into(), y: self.step[1].into() }
    }

    #[inline(always)]
    pub(crate) fn radius(&self) -> i64 {
        self.radius.into()
    }

    #[inline(always)]
    pub(crate) fn collider(&self) -> Collider {
        Collider::Body { id: self.id, team: self.team }
    }

    /// Notes where it came from, and gives a bound on the step's length. One that went farther
    /// than walking and pushes could take it was teleported, and has no step.
    #[inline(always)]
    fn come_from(&mut self, before: &Body) -> i64 {
        let step = self.at() - Point::of(before.at());
        let length = step.x.abs() + step.y.abs();
        if length > 2 * fine(MAX_SPEED) {
            return 0;
        }
        self.step = [step.x as i32, step.y as i32];
        length
    }
}

#[derive(Default)]
pub(crate) struct Bodies {
    pub(super) grid: Grid<Disc, SHIFT>,
    /// The largest radius, and a bound on the longest step.
    pub(crate) widest: i64,
    pub(crate) fastest: i64,
}

impl Bodies {
    pub(super) fn copy_from(&mut self, source: &Bodies) {
        self.grid.clone_from(&source.grid);
        (self.widest, self.fastest) = (source.widest, source.fastest);
    }

    /// `before` has the bodies as they were, if they may have moved.
    pub(super) fn index(&mut self, chunks: &[(&[Id], &[Body])], before: Option<&Crowd>) {
        let (buckets, counts) = self.grid.begin(chunks.iter().map(|(ids, _)| ids.len()).sum());
        for &(_, bodies) in chunks {
            bodies.iter().for_each(|body| counts[buckets.of(Point::of(body.at()))] += 1);
        }
        let (nexts, discs) = self.grid.places();
        let (mut widest, mut fastest, mut strays) = (0, 0, HashMap::default());
        for &(ids, bodies) in chunks {
            let (old_ids, old) = before.map_or((&[][..], &[][..]), |it| it.indexed_from(ids[0]));
            for (row, (&id, body)) in ids.iter().zip(bodies).enumerate() {
                let (at, radius) = (Point::of(body.at()), fine(body.radius()) as i32);
                let next = &mut nexts[buckets.of(at)];
                let place = std::mem::replace(next, *next + 1) as usize;
                let at = [at.x as i32, at.y as i32];
                let mut disc = Disc { at, step: [0; 2], id, radius, team: body.team };
                if old_ids.get(row) == Some(&id) {
                    fastest = disc.come_from(&old[row]).max(fastest);
                } else if before.is_some() {
                    strays.insert(id, place);
                }
                (discs[place], widest) = (disc, radius.max(widest));
            }
        }
        // These are new, or their rows have moved since the Sense phase.
        if let Some(before) = before.filter(|_| !strays.is_empty()) {
            for (id, body) in before.indexed() {
                if let Some(&place) = strays.get(&id) {
                    fastest = discs[place].come_from(body).max(fastest);
                }
            }
        }
        (self.widest, self.fastest) = (widest.into(), fastest);
    }

    /// Each body whose centre may be in a rectangle, once, and others besides.
    #[inline]
    pub(crate) fn runs_in(&self, rect: Rect) -> impl Iterator<Item = &[Disc]> {
        self.grid.runs_in(rect)
    }
}
