//! The index of bodies, and how far each has moved in this tick.

use foldhash::HashMap;
use instep_core::Id;
use instep_space::{Body, Crowd, MAX_SPEED};

use super::grid::Grid;
use crate::Collider;
use crate::geometry::{METRE_BITS, Point, Rect, fine};

/// Buckets are 4 m high.
pub(super) const SHIFT: u32 = METRE_BITS + 2;

/// A body in the index: only what a query reads of every candidate.
#[derive(Clone, Copy, Default)]
pub(crate) struct Disc {
    at: [i32; 2],
    /// Its place in storage order.
    slot: u32,
    half_radius: u16,
    pub(crate) team: u8,
}

impl Disc {
    #[inline(always)]
    pub(crate) fn at(&self) -> Point {
        Point { x: self.at[0].into(), y: self.at[1].into() }
    }

    #[inline(always)]
    pub(crate) fn radius(&self) -> i64 {
        2 * i64::from(self.half_radius)
    }
}

type Step = [i32; 2];

/// A body that went farther than walking and pushes could take it was teleported, and has no step.
#[inline(always)]
fn step_between(before: &Body, after: &Body) -> Step {
    let Point { x, y } = Point::of(after.at()) - Point::of(before.at());
    if x.abs() + y.abs() <= 2 * fine(MAX_SPEED) { [x as i32, y as i32] } else { [0; 2] }
}

#[derive(Default)]
pub(crate) struct Bodies {
    pub(super) grid: Grid<Disc, SHIFT>,
    /// These two are in storage order. There are no steps before the Move phase.
    ids: Vec<Id>,
    steps: Vec<Step>,
    /// The largest radius, and a bound on the longest step.
    pub(crate) widest: i64,
    pub(crate) fastest: i64,
}

impl Bodies {
    pub(super) fn copy_from(&mut self, source: &Bodies) {
        self.grid.clone_from(&source.grid);
        self.ids.clone_from(&source.ids);
        self.steps.clone_from(&source.steps);
        (self.widest, self.fastest) = (source.widest, source.fastest);
    }

    pub(super) fn index(&mut self, chunks: &[(&[Id], &[Body])]) {
        self.ids.clear();
        chunks.iter().for_each(|(ids, _)| self.ids.extend_from_slice(ids));
        let (buckets, counts) = self.grid.begin(self.ids.len());
        for &(_, bodies) in chunks {
            bodies.iter().for_each(|body| counts[buckets.of(Point::of(body.at()))] += 1);
        }
        let (nexts, discs) = self.grid.places();
        let (mut widest, mut slot) = (0, 0);
        for &(_, bodies) in chunks {
            for body in bodies {
                let (at, half_radius) = (Point::of(body.at()), (fine(body.radius()) / 2) as u16);
                let next = &mut nexts[buckets.of(at)];
                discs[std::mem::replace(next, *next + 1) as usize] =
                    Disc { at: [at.x as i32, at.y as i32], slot, half_radius, team: body.team };
                (widest, slot) = (half_radius.max(widest), slot + 1);
            }
        }
        self.widest = 2 * i64::from(widest);
    }

    /// `before` has the bodies as they were in the Sense phase.
    pub(super) fn find_steps(&mut self, chunks: &[(&[Id], &[Body])], before: &Crowd) {
        // Those that are new, or whose rows have moved since then.
        let mut strays = HashMap::default();
        self.steps.clear();
        for &(ids, bodies) in chunks {
            let ((old_ids, old), start) = (before.indexed_from(ids[0]), self.steps.len());
            self.steps.extend(old.iter().zip(bodies).map(|(old, new)| step_between(old, new)));
            self.steps.resize(start + ids.len(), [0; 2]);
            let differences = ids.iter().zip(old_ids).map(|(id, old)| id.get() ^ old.get());
            if old_ids.len() < ids.len() || differences.fold(0, |all, one| all | one) != 0 {
                for row in (0..ids.len()).filter(|&row| old_ids.get(row) != Some(&ids[row])) {
                    self.steps[start + row] = [0; 2];
                    strays.insert(ids[row], (start + row, &bodies[row]));
                }
            }
        }
        if !strays.is_empty() {
            for (id, old) in before.indexed() {
                if let Some(&(slot, new)) = strays.get(&id) {
                    self.steps[slot] = step_between(old, new);
                }
            }
        }
        self.fastest = self.steps.iter().map(|[x, y]| x.abs() + y.abs()).fold(0, i32::max).into();
    }

    #[inline(always)]
    pub(crate) fn id(&self, disc: &Disc) -> Id {
        self.ids[disc.slot as usize]
    }

    #[inline(always)]
    pub(crate) fn collider(&self, disc: &Disc) -> Collider {
        Collider::Body { id: self.id(disc), team: disc.team }
    }

    /// From where it was in the Sense phase to where it is.
    #[inline(always)]
    pub(crate) fn step(&self, disc: &Disc) -> Point {
        let [x, y] = self.steps.get(disc.slot as usize).copied().unwrap_or_default();
        Point { x: x.into(), y: y.into() }
    }

    /// Each body whose centre may be in a rectangle, once, and others besides.
    #[inline]
    pub(crate) fn runs_in(&self, rect: Rect) -> impl Iterator<Item = &[Disc]> {
        self.grid.runs_in(rect)
    }
}
