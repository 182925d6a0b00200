//! Steering under version 1: pushes alone decide who gets by.

use instep_core::{Fx, Rng, Vec2, Workers};

use crate::mover::PathState;
use crate::point::ONE;
use crate::steering::block::{Block, LaneSet};
use crate::steering::pass::{Movers, Pass, Rows, Rules, Surroundings, move_all};
use crate::steering::route::{ROUTE_PERIOD, keeps_waypoint, take_leg};
use crate::{Body, Cell, Ground, Mover};

const MAX_ESCAPE: u8 = 32;
const REST_FRICTION: i32 = ONE / 80;

#[cold]
fn lift_out(body: &mut Body, mover: &mut Mover, ground: &Ground) {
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

#[inline(never)]
fn check_routes(pass: &mut Pass<'_>, rows: &mut Rows<'_>, due: LaneSet) {
    let (ground, walls) = (pass.ground, &pass.ground.clearance);
    for place in due {
        let (id, body, mover) = rows.at(place);
        if pass.block.room[place] < 0 && (!mover.is_trapped || id.is_due(pass.now, ROUTE_PERIOD)) {
            lift_out(body, mover, ground);
        }
        if mover.has_goal() && !keeps_waypoint(body, mover, walls, pass.now) {
            let leg = pass.guide.walls.next_leg(body.at.cell(), mover.goal.cell(), body.size());
            take_leg(body, mover, leg, walls, || true);
        }
        pass.block.load(place, body, mover);
        pass.block.measure_room(place, walls);
    }
}

struct First;

impl Rules for First {
    #[inline(always)]
    fn run(pass: &mut Pass<'_>, rows: &mut Rows<'_>, compute_step: impl Fn(&mut Block, usize)) {
        let count = rows.count();
        pass.load(rows);
        check_routes(pass, rows, pass.block.due(count, pass.now));
        pass.block.aim();
        pass.block.friction = REST_FRICTION;
        compute_step(&mut pass.block, count);
        for place in pass.block.stacked(count) {
            pass.block.add_to_step(place, pass.kick(rows.at(place).0));
        }
        let near_walls = pass.block.advance(count);
        rows.for_each(|place, body, mover| pass.block.store(place, body, mover));
        for place in near_walls {
            let (body, step) = (rows.at(place).1, pass.block.step(place).to_vec2());
            body.set_at(pass.ground.clearance.slide(body.at(), step, body));
        }
    }
}

pub(crate) fn steer(
    agents: Movers<'_>,
    around: Surroundings<'_>,
    rng: Rng<'_>,
    workers: Workers<'_>,
) {
    move_all::<First>(agents, &around, &rng, workers);
}
