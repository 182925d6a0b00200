//! Keeping bodies out of walls.

use instep_core::{Fx, Vec2, fx};

use crate::clearance::{Clearance, Size};
use crate::mover::PathState;
use crate::{Body, Cell, Ground, Mover};

/// How far a body that is inside a wall can be lifted out.
const MAX_ESCAPE: u8 = 32;
/// A move is made in pieces no longer than this, so that none can cross a cell.
const MAX_PIECE: Fx = fx!(0.5);
/// Less than half a cell, so that a body has some play in the narrowest gap that it fits.
const MAX_MARGIN: Fx = fx!(0.4375);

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

#[cold]
pub(crate) fn lift_out(body: &mut Body, mover: &mut Mover, ground: &Ground) {
    let last =
        Cell::new(i32::from(ground.clearance.width) - 1, i32::from(ground.clearance.height) - 1)
            .centre();
    let at = body.at();
    let on_map = Vec2::new(at.x.clamp(Fx::ZERO, last.x), at.y.clamp(Fx::ZERO, last.y));
    if let Some(cell) = ground.nearest_admitting(on_map, MAX_ESCAPE, body.size()) {
        body.set_at(ground.clearance.slide(cell.nearest_point(on_map), Vec2::ZERO, body));
        mover.going = if mover.has_goal() { PathState::Unsure } else { PathState::Nowhere };
    }
}
