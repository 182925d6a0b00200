//! Keeping bodies out of walls and firm bodies.

use instep_core::{Fx, Vec2, fx};

use crate::clearance::{Clearance, Size};
use crate::firm::{Disc, FirmBodies};
use crate::{Body, Cell, Ground};

/// A move is made in pieces no longer than this, so that none can cross a cell.
const MAX_PIECE: Fx = fx!(0.5);
/// Less than half a cell, so that a body has some play in the narrowest gap that it fits.
const MAX_MARGIN: Fx = fx!(0.4375);
/// Among firm bodies, which can be smaller than a cell, pieces are shorter.
const FIRM_PIECE: Fx = fx!(0.25);
/// Sliding round one firm body may leave a body this deep in the next.
const MAX_GRAZE: Fx = fx!(0.03);

impl Clearance {
    /// Moves a point by a step, sliding along whatever is in the way.
    #[inline(never)]
    pub(crate) fn slide(&self, mut at: Vec2, step: Vec2, body: &Body) -> Vec2 {
        let (size, pieces) = (
            body.size(),
            (step.x.abs().max(step.y.abs()).to_bits() / MAX_PIECE.to_bits()) as i32 + 1,
        );
        let margin =
            (body.radius() - Fx::from_int(size as i32 - 1)).clamp(Fx::ONE / 128, MAX_MARGIN);
        let step = if pieces == 1 { step } else { step / pieces };
        for _ in 0..pieces {
            // One axis at a time, so that no diagonal squeezes between two corners.
            for along in [Vec2::new(step.x, Fx::ZERO), Vec2::new(Fx::ZERO, step.y)] {
                at = if self.admits(Cell::of(at + along), size) {
                    at + along
                } else {
                    Cell::of(at).nearest_point(at + along)
                };
            }
            at = self.keep_off_walls(at, size, margin);
        }
        at
    }

    /// The nearest point of the same cell that is `margin` from the blocked cells around it.
    fn keep_off_walls(&self, at: Vec2, size: Size, margin: Fx) -> Vec2 {
        let cell = Cell::of(at);
        let from_centre = at - cell.centre();
        let side = |offset: Fx| if offset < Fx::ZERO { -1 } else { 1 };
        let (dx, dy) = (side(from_centre.x), side(from_centre.y));
        let is_blocked = |dx, dy| !self.admits(cell.offset(dx, dy), size);
        let (across, down, corner) = (is_blocked(dx, 0), is_blocked(0, dy), is_blocked(dx, dy));
        // How far it is from the nearest corner's two edges.
        let mut gap = Vec2::new(Fx::HALF - from_centre.x.abs(), Fx::HALF - from_centre.y.abs());
        if corner && !across && !down && Vec2::ZERO.is_within(gap, margin) {
            gap = Vec2::new(gap.x + Fx::DELTA, gap.y + Fx::DELTA).with_length(margin);
        }
        let keep =
            |gap: Fx, is_blocked: bool| Fx::HALF - if is_blocked { gap.max(margin) } else { gap };
        cell.nearest_point(
            cell.centre() + Vec2::new(keep(gap.x, across) * dx, keep(gap.y, down) * dy),
        )
    }
}

impl FirmBodies {
    /// Moves a body by a step, sliding along walls and round firm bodies. Pushes keep it off those
    /// as a rule, but no speed or press takes it more than half its radius into one.
    #[inline(never)]
    pub(crate) fn slide(&self, ground: &Ground, mut at: Vec2, step: Vec2, body: &Body) -> Vec2 {
        let pieces = (step.x.abs().max(step.y.abs()).to_bits() / FIRM_PIECE.to_bits()) as i32 + 1;
        let core = |disc: &Disc| disc.radius + body.radius() / 2;
        for _ in 0..pieces {
            let near = self.near(Cell::of(at));
            ground.meter.charge(near.len() as u64);
            let depth = |at: Vec2| -> Fx {
                let met = near.iter().filter(|disc| disc.at().is_within(at, core(disc)));
                met.map(|disc| core(disc) - disc.at().distance(at)).sum()
            };
            let clear = near.iter().fold(at + step / pieces, |to, disc| {
                let is_inside = disc.at().is_within(to, core(disc)) && to != disc.at();
                if is_inside { disc.at() + (to - disc.at()).with_length(core(disc)) } else { to }
            });
            let next = ground.clearance.slide(at, (clear - at).at_most(FIRM_PIECE * 2), body);
            if depth(next) <= depth(at).max(MAX_GRAZE) {
                at = next;
            }
        }
        at
    }
}
