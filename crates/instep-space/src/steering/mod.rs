//! Steering, in the Move phase: each mover checks its route when that is due, and takes one step.
//!
//! Rows are taken a block at a time. Loops over all of them only list those that need more than a
//! plain step, so that they have no branch that is hard to predict.
//!
//! From the bottom up: `block`, `step`, `strain`, `rest`, `walls`, `lift`, `route`, `pass`, this file, `by_class`.

pub(crate) mod block;
mod by_class;
mod lift;
pub(crate) mod pass;
mod rest;
pub(crate) mod route;
mod step;
mod strain;
mod walls;

use instep_core::{Rng, Workers};

use self::block::{BLOCK, Block, LaneSet};
pub(crate) use self::by_class::steer_by_class;
use self::lift::lift_out;
use self::pass::{Movers, Pass, Rows, Rules, Surroundings, move_all};
use self::route::{ROUTE_PERIOD, check_route};
use crate::point::Point;
use crate::separation::Push;
use crate::{Body, Mover};

/// A body at rest gives up on being kicked clear of others after this many kicks, unless they take it
/// this many cells away. There may be no room.
const MAX_KICKS: u16 = 500;
const KICKED_CLEAR: i32 = 3;
/// By a wall, a kick counts as this many.
const KICKS_BY_A_WALL: u16 = 4;
/// A body at rest does not creep along a wall by less than this, in 2⁻¹⁶ m.
const MIN_SLIDE: i32 = 48;

#[inline(never)]
fn check_routes(pass: &mut Pass<'_>, rows: &mut Rows<'_>, due: LaneSet) {
    let ground = pass.ground;
    for place in due {
        let (id, body, mover) = rows.at(place);
        // Looking for room in vain is slow, so it is not done again in every tick.
        if pass.block.room[place] < 0 && (!mover.is_trapped || id.is_due(pass.now, ROUTE_PERIOD)) {
            lift_out(body, mover, ground, pass.terrain);
        }
        if mover.has_goal() {
            check_route(body, mover, &mut pass.guide, ground.walkable(), pass.now);
        }
        pass.block.load(place, body, mover);
        pass.block.measure_room(place, &ground.clearance);
    }
}

#[inline(always)]
fn kick_stacked(pass: &mut Pass<'_>, rows: &mut Rows<'_>) {
    for place in pass.block.stacked(rows.count()) {
        let (id, body, mover) = rows.at(place);
        let here = body.at.cell();
        if !mover.has_goal() {
            let (dx, dy) = here.to(mover.waypoint);
            if dx.abs().max(dy.abs()) >= KICKED_CLEAR {
                (mover.waypoint, mover.stall) = (here, 0);
            }
            let kicks = if pass.block.room[place] > 0 { 1 } else { KICKS_BY_A_WALL };
            mover.stall = mover.stall.saturating_add(kicks).min(MAX_KICKS);
        }
        if mover.has_goal() || mover.stall < MAX_KICKS {
            let mut kick = pass.kick(id);
            if pass.block.speed[place] < 0 {
                kick = pass.block.loosen(place, kick);
            }
            pass.block.add_to_step(place, kick);
        }
    }
}

#[inline(never)]
fn slide(pass: &mut Pass<'_>, rows: &mut Rows<'_>, near_walls: LaneSet) {
    let ground = pass.ground;
    for place in near_walls {
        let (body, block) = (&*rows.at(place).1, &mut pass.block);
        let step = block.step(place).to_vec2();
        let to = Point::of(match &ground.firm {
            Some(firm) => firm.slide(ground, body.at(), step, body),
            None => ground.clearance.slide(body.at(), step, body),
        });
        let (mut dx, mut dy) = (to.x.0 - body.at.x.0, to.y.0 - body.at.y.0);
        if block.speed[place] < 0 && dx.abs().max(dy.abs()) < MIN_SLIDE {
            (dx, dy) = (0, 0);
        }
        (block.step_x[place], block.step_y[place]) = (dx, dy);
        (block.x[place], block.y[place]) = (body.at.x.0 + dx, body.at.y.0 + dy);
    }
}

struct Newest;

impl Rules for Newest {
    #[inline(always)]
    fn pick(
        agents: (&[Body], &[Mover]),
        pushes: &[Push; BLOCK],
        clearances: &[u8; BLOCK],
    ) -> LaneSet {
        rest::restless(agents, pushes, clearances)
    }

    #[inline(always)]
    fn run(pass: &mut Pass<'_>, rows: &mut Rows<'_>, compute_step: impl Fn(&mut Block, usize)) {
        let count = rows.count();
        pass.load(rows);
        check_routes(pass, rows, pass.block.due(count, pass.now));
        if let Some(firm) = &pass.ground.firm {
            (0..count).for_each(|place| pass.block.narrow_room(place, &firm.clearance));
        }
        pass.block.aim();
        pass.block.brace();
        compute_step(&mut pass.block, count);
        pass.block.veer();
        pass.block.damp();
        kick_stacked(pass, rows);
        let near_walls = pass.block.advance(count);
        slide(pass, rows, near_walls);
        pass.block.feel_step();
        rows.for_each(|place, body, mover| {
            pass.block.store(place, body, mover);
            pass.block.store_strain(place, body, mover);
        });
    }
}

pub(crate) fn steer(
    agents: Movers<'_>,
    around: Surroundings<'_>,
    rng: Rng<'_>,
    workers: Workers<'_>,
) {
    move_all::<Newest>(agents, &around, &rng, workers);
}
