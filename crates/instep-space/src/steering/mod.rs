//! Steering, in the Move phase: each mover checks its route when that is due, and takes one step.
//!
//! Rows are taken a block at a time. Loops over all of them only list those that need more than a
//! plain step, so that they have no branch that is hard to predict.
//!
//! From the bottom up: `block`, `step`, `walls`, this file.

mod block;
mod step;
mod walls;

use fearless_simd::{Level, dispatch};
use instep_core::{Derived, Fx, Id, Now, Query, Random, Rng, Tick, Vec2, Workers, fx, prefetch};

use self::block::{BLOCK, Block, LaneSet, route_stagger};
use self::walls::lift_out;
use crate::mover::PathState;
use crate::pathfinding::{NextLeg, Pathfinder};
use crate::separation::Pushes;
use crate::{Body, Cell, Crowd, Ground, Mover};

/// While its waypoint is in plain sight and not near, it asks for a route only this often.
const ROUTE_PERIOD: u32 = 32;
const NEAR_WAYPOINT: i32 = 5;
/// On leaving a waypoint by a wall, this much of the way on is tried, at this many points.
const FIRST_STRETCH: Fx = fx!(1.5);
const PROBES: i32 = 6;

fn check_route(body: &Body, mover: &mut Mover, pathfinder: &mut Pathfinder<'_>, now: Tick) {
    let (here, size) = (body.at.cell(), body.size());
    let (dx, dy) = here.to(mover.waypoint);
    if mover.going == PathState::ByWaypoint
        && !route_stagger(mover.goal).is_due(now, ROUTE_PERIOD)
        && dx.abs().max(dy.abs()) >= NEAR_WAYPOINT
        && pathfinder.clearance.is_straight(here, mover.waypoint, size)
    {
        return;
    }
    let has_reached = mover.going == PathState::ByWaypoint && mover.waypoint == here;
    (mover.going, mover.waypoint) = match pathfinder.next_leg(here, mover.goal.cell(), size) {
        NextLeg::Straight => (PathState::Straight, Cell::default()),
        NextLeg::Beside => (PathState::Beside, Cell::default()),
        NextLeg::Via(waypoint) => (PathState::ByWaypoint, waypoint),
        NextLeg::Unreachable => (PathState::CutOff, Cell::default()),
    };
    // A way is straight from the cell's centre. From its edge the agent could slip behind a wall,
    // be sent back to this cell, and slip again for ever; so it first goes farther in.
    if has_reached
        && !mover.is_jostled
        && pathfinder.clearance.at(here.x.into(), here.y.into()) == size as u8
    {
        let aim = match mover.going {
            PathState::ByWaypoint => mover.waypoint.centre(),
            PathState::Straight => mover.goal.to_vec2(),
            _ => return,
        };
        let starts_clear = |from: Vec2| {
            let step = (aim - from).with_length(from.distance(aim).min(FIRST_STRETCH)) / PROBES;
            (1..=PROBES)
                .all(|probe| pathfinder.clearance.admits(Cell::of(from + step * probe), size))
        };
        if !starts_clear(body.at()) && starts_clear(here.centre()) {
            (mover.going, mover.waypoint) = (PathState::ByWaypoint, here);
        }
    }
}

/// At most a block of agents.
struct Rows<'a> {
    ids: &'a [Id],
    bodies: &'a mut [Body],
    movers: &'a mut [Mover],
}

/// One chunk's work.
struct Pass<'a> {
    ground: &'a Ground,
    pathfinder: Pathfinder<'a>,
    block: Block,
    rng: &'a Rng<'a>,
    now: Tick,
}

impl Pass<'_> {
    #[inline(always)]
    fn load(&mut self, rows: &Rows<'_>) {
        let (clearance, agents) = (&self.ground.clearance, rows.bodies.iter().zip(&*rows.movers));
        for (place, (body, mover)) in (0..BLOCK).zip(agents) {
            prefetch(rows.movers, place + 2 * BLOCK);
            self.block.load(place, body, mover);
        }
        for place in 0..BLOCK {
            prefetch(rows.bodies, place + 3 * BLOCK);
            prefetch(rows.ids, place + 3 * BLOCK);
            self.block.measure_room(place, clearance);
        }
    }

    #[inline(never)]
    fn check_routes(&mut self, rows: &mut Rows<'_>, due: LaneSet) {
        let ground = self.ground;
        for place in due {
            let (body, mover) = (&mut rows.bodies[place], &mut rows.movers[place]);
            // Looking for room in vain is slow, so it is not done again in every tick.
            let is_lifted = self.block.room[place] < 0
                && (!mover.is_trapped || rows.ids[place].is_due(self.now, ROUTE_PERIOD));
            if is_lifted {
                lift_out(body, mover, ground);
            }
            if mover.has_goal() {
                check_route(body, mover, &mut self.pathfinder, self.now);
            }
            self.block.load(place, body, mover);
            self.block.measure_room(place, &ground.clearance);
        }
    }

    /// Bodies on nearly the same point cannot push each other apart, so they are kicked.
    #[inline(always)]
    fn kick(&mut self, ids: &[Id]) {
        for place in self.block.stacked(ids.len()) {
            let bits = self.rng.of(ids[place], "instep.unstack").bits();
            self.block.step_x[place] += i32::from(bits as i16 / 4);
            self.block.step_y[place] += i32::from((bits >> 16) as i16 / 4);
        }
    }

    #[inline(always)]
    fn store(&mut self, rows: &mut Rows<'_>) {
        let near_walls = self.block.advance(rows.ids.len());
        for (place, (body, mover)) in (0..BLOCK).zip(rows.bodies.iter_mut().zip(&mut *rows.movers))
        {
            self.block.store(place, body, mover);
        }
        for place in near_walls {
            let (body, step) = (&mut rows.bodies[place], self.block.step(place).to_vec2());
            body.set_at(self.ground.clearance.slide(body.at(), step, body));
        }
    }

    /// `compute_step` works out the steps of a block's first so many.
    #[inline(always)]
    fn run(&mut self, rows: &mut Rows<'_>, compute_step: impl Fn(&mut Block, usize)) {
        self.load(rows);
        self.check_routes(rows, self.block.due(rows.ids.len(), self.now));
        self.block.aim();
        compute_step(&mut self.block, rows.ids.len());
        self.kick(rows.ids);
        self.store(rows);
    }

    fn run_on(&mut self, rows: &mut Rows<'_>, instructions: Option<Level>) {
        match instructions {
            Some(level) => dispatch!(level, simd => {
                self.run(rows, #[inline(always)] |block, count| block.compute_steps(simd, count))
            }),
            None => self
                .run(rows, |block, count| (0..count).for_each(|place| block.compute_step(place))),
        }
    }
}

pub(crate) fn steer(
    mut agents: Query<'_, (&'static mut Body, &'static mut Mover)>,
    (ground, crowd, pushes): (Derived<'_, Ground>, Derived<'_, Crowd>, Derived<'_, Pushes>),
    (now, rng, workers): (Now, Rng<'_>, Workers<'_>),
) {
    let instructions = workers.vector().instructions();
    agents.for_each_chunk(|agents| {
        let (ids, (bodies, movers)) = agents.into_columns();
        let first_slot = crowd.first_slot(ids[0]);
        let mut pass = Pass {
            ground: &ground,
            pathfinder: ground.pathfinder(),
            block: Block::new(),
            rng: &rng,
            now: *now,
        };
        for start in (0..ids.len()).step_by(BLOCK) {
            let rows = start..ids.len().min(start + BLOCK);
            let next = bodies[rows.end..].iter().take(BLOCK);
            next.for_each(|body| ground.clearance.prefetch(body.at.cell()));
            let mut rows = Rows {
                ids: &ids[rows.clone()],
                bodies: &mut bodies[rows.clone()],
                movers: &mut movers[rows],
            };
            pushes.read(
                &crowd,
                first_slot.saturating_add(start),
                (rows.ids, rows.bodies),
                |place, push| pass.block.push(place % BLOCK, push),
            );
            pass.run_on(&mut rows, instructions);
        }
    });
}
