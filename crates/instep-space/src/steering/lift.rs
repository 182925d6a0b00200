//! Lifting a body out of a wall or a building, on the side that it was on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashSet;
use instep_core::{Fx, Id, Vec2};

use crate::cell::{STEPS, overlap};
use crate::clearance::Size;
use crate::mover::PathState;
use crate::{Body, Cell, Footprint, Ground, Mover, Terrain};

/// How far a body can be lifted, in columns and rows.
const MAX_ESCAPE: i32 = 32;
/// The work of looking at one cell.
const CELL_WORK: u64 = 8;

/// What a way out crosses, from the least bad to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Barrier {
    /// Open ground, or whatever the body is in.
    None,
    /// Another footprint. The older that is, the likelier it is a wall that was there before.
    Footprint(Reverse<Id>),
    /// Terrain, which a large body can brush against.
    Rock,
}

/// The nearest cell with room, among those that the least bad barrier is crossed to reach. Terrain is
/// crossed only by a body that is inside it, and a wall not by one that is in water.
fn way_out(from: Vec2, size: Size, ground: &Ground, terrain: &Terrain) -> Option<Cell> {
    let start = Cell::of(from);
    let window = (start.offset(-MAX_ESCAPE, -MAX_ESCAPE), start.offset(MAX_ESCAPE, MAX_ESCAPE));
    ground.meter.charge(ground.footprints.len() as u64);
    let is_other = |(_, footprint): &&(Id, Footprint)| {
        overlap(window, footprint.corners()) && !footprint.blocks(start)
    };
    let others: Vec<&(Id, Footprint)> = ground.footprints.iter().filter(is_other).collect();
    let other_at = |cell: Cell| {
        if ground.is_open(cell) {
            return None;
        }
        ground.meter.charge(others.len() as u64);
        others.iter().find(|(_, footprint)| footprint.blocks(cell)).map(|(id, _)| *id)
    };
    // Open ground, then water, then a wall.
    let hardness =
        |cell: Cell| (!terrain.is_open(cell), !terrain.is_open(cell) && !terrain.is_water(cell));
    let is_rock = |cell: Cell| !terrain.contains(cell) || hardness(cell) > hardness(start);
    let barrier = |cell: Cell| {
        let reach = size as i32 - 1;
        let met = cell.offset(-reach, -reach).through(cell.offset(reach, reach)).map(|cell| {
            let other =
                || other_at(cell).map_or(Barrier::None, |id| Barrier::Footprint(Reverse(id)));
            if is_rock(cell) { Barrier::Rock } else { other() }
        });
        met.fold(Barrier::None, Barrier::max)
    };
    let mut seen = HashSet::from_iter([start]);
    let mut frontier = BinaryHeap::from([Reverse((Barrier::None, 0, start))]);
    while let Some(Reverse((worst, _, cell))) = frontier.pop() {
        if ground.clearance.admits(cell, size) {
            return Some(cell);
        }
        ground.meter.charge(CELL_WORK);
        for next in STEPS[..4].iter().map(|&(dx, dy)| cell.offset(dx, dy)) {
            if overlap(window, (next, next)) && !is_rock(next) && seen.insert(next) {
                let distance = (next.nearest_point(from) - from).length_key();
                frontier.push(Reverse((worst.max(barrier(next)), distance, next)));
            }
        }
    }
    None
}

#[cold]
pub(super) fn lift_out(body: &mut Body, mover: &mut Mover, ground: &Ground, terrain: &Terrain) {
    let last = Cell::new(i32::from(terrain.width()) - 1, i32::from(terrain.height()) - 1).centre();
    let at = body.at();
    let on_map = Vec2::new(at.x.clamp(Fx::ZERO, last.x), at.y.clamp(Fx::ZERO, last.y));
    if let Some(cell) = way_out(on_map, body.size(), ground, terrain) {
        body.set_at(ground.clearance.slide(cell.nearest_point(on_map), Vec2::ZERO, body));
        mover.going = if mover.has_goal() { PathState::Unsure } else { PathState::Nowhere };
    }
}
