//! The Move phase: each mover checks its way when that is due, and takes one step.
//!
//! Rows are taken a block at a time. A loop over all of them only lists those that need more than
//! a plain step, so that it has no branch that is hard to predict.

use std::ops::Range;

use instep::engine::{Chunk, Workers, map_chunks};
use instep::{Derived, Fx, Id, Now, Query, Random, Rng, Tick, Vec2, fx};

use crate::body::Going;
use crate::crowd::Pushes;
use crate::route::{Guide, Way};
use crate::slide::lift_out;
use crate::stride::{BLOCK, Block, ONE, SHIFT};
use crate::{Body, Cell, Crowd, Ground, Mover};

/// An agent checks its way after this many ticks.
const CHECK_PERIOD: u32 = 16;
/// While its waypoint is in plain sight and not near, it asks for a route only this often.
const ROUTE_PERIOD: u32 = 32;
const NEAR_WAYPOINT: i32 = 5;
/// On leaving a waypoint by a wall, this much of the way on is tried, at this many points.
const FIRST_STRETCH: Fx = fx!(1.5);
const PROBES: i32 = 6;

type Agents<'a> = Chunk<'a, (&'static mut Body, &'static mut Mover)>;

/// Agents with one goal ask on the same tick, so that routes are rebuilt a few at a time.
#[inline(always)]
fn route_clock(mover: &Mover, now: Tick) -> u32 {
    let (x, y) = (mover.goal.x.floor() as u32, mover.goal.y.floor() as u32);
    (x.wrapping_mul(0x9E37_79B9).wrapping_add(y.wrapping_mul(0x85EB_CA6B)) >> 24)
        .wrapping_add(now.get())
}

/// The columns and rows that a body can go before it meets a wall. Inside one it is negative.
#[inline(always)]
fn room(body: &Body, ground: &Ground) -> i8 {
    ground.clearance.at(body.at.x.floor(), body.at.y.floor()) as i8 - body.size() as i8
}

fn check_way(body: &Body, mover: &mut Mover, guide: &mut Guide<'_>, now: Tick) {
    let (here, size) = (Cell::of(body.at), body.size());
    let (dx, dy) = here.to(mover.waypoint);
    if mover.going == Going::ByWaypoint
        && !route_clock(mover, now).is_multiple_of(ROUTE_PERIOD)
        && dx.abs().max(dy.abs()) >= NEAR_WAYPOINT
        && guide.ground.clearance.is_straight(here, mover.waypoint, size)
    {
        return;
    }
    let has_reached = mover.going == Going::ByWaypoint && mover.waypoint == here;
    (mover.going, mover.waypoint) = match guide.way(here, Cell::of(mover.goal), size) {
        Way::Straight => (Going::Straight, Cell::default()),
        Way::Beside => (Going::Beside, Cell::default()),
        Way::Via(waypoint) => (Going::ByWaypoint, waypoint),
        Way::Unreachable => (Going::CutOff, Cell::default()),
    };
    // A way is straight from the cell's centre. From its edge the agent could slip behind a wall,
    // be sent back to this cell, and slip again for ever; so it first goes farther in.
    if has_reached && !mover.is_jostled && room(body, guide.ground) == 0 {
        let aim = match mover.going {
            Going::ByWaypoint => mover.waypoint.centre(),
            Going::Straight => mover.goal,
            _ => return,
        };
        let starts_clear = |from: Vec2| {
            let step = (aim - from).with_length(from.distance(aim).min(FIRST_STRETCH)) / PROBES;
            (1..=PROBES)
                .all(|probe| guide.ground.clearance.admits(Cell::of(from + step * probe), size))
        };
        if !starts_clear(body.at) && starts_clear(here.centre()) {
            (mover.going, mover.waypoint) = (Going::ByWaypoint, here);
        }
    }
}

/// Places within a block.
struct List {
    places: [u8; BLOCK],
    count: usize,
}

impl List {
    const EMPTY: List = List { places: [0; BLOCK], count: 0 };

    #[inline(always)]
    fn push_if(&mut self, is_listed: bool, place: usize) {
        self.places[self.count % BLOCK] = place as u8;
        self.count += usize::from(is_listed);
    }

    fn iter(&self) -> impl Iterator<Item = usize> {
        self.places[..self.count].iter().copied().map(usize::from)
    }
}

/// One chunk's work.
struct Pass<'a, 'c> {
    agents: &'a mut Agents<'c>,
    crowd: &'a Crowd,
    pushes: Pushes<'a>,
    guide: Guide<'a>,
    block: Block,
    rooms: [i8; BLOCK],
}

impl Pass<'_, '_> {
    /// Fills the block, and lists those whose way needs a look, and those stacked on another.
    #[inline(never)]
    fn gather(&mut self, rows: Range<usize>, now: Tick) -> [List; 2] {
        let (ground, [mut due, mut stacked]) = (self.guide.ground, [List::EMPTY; 2]);
        for (place, row) in (0..BLOCK).zip(rows) {
            let (id, (body, mover)) = (self.agents.id(row), self.agents.row_in_turn(row));
            let push = self
                .pushes
                .get(row, id, body.at)
                .unwrap_or_else(|| self.crowd.search_push(id, body.at));
            self.block.push(place, push);
            self.block.aim(place, body, mover);
            self.rooms[place] = room(body, ground);
            let is_at_waypoint = (body.at.x.floor() == i32::from(mover.waypoint.x))
                & (body.at.y.floor() == i32::from(mover.waypoint.y));
            let is_due = (mover.going == Going::Unsure)
                | is_at_waypoint
                | route_clock(mover, now).is_multiple_of(CHECK_PERIOD);
            due.push_if((self.rooms[place] < 0) | mover.has_goal() & is_due, place);
            stacked.push_if(push.is_stacked, place);
        }
        [due, stacked]
    }

    fn find_way(&mut self, start: usize, place: usize, now: Tick) {
        let (id, ground) = (self.agents.id(start + place), self.guide.ground);
        let (body, mover) = self.agents.row(start + place);
        // Looking for room in vain is slow, so it is not done again in every tick.
        if self.rooms[place] < 0 && (!mover.is_trapped || id.is_due(now, ROUTE_PERIOD)) {
            lift_out(body, mover, ground);
            self.rooms[place] = room(body, ground);
        }
        if mover.has_goal() {
            check_way(body, mover, &mut self.guide, now);
        }
        self.block.aim(place, body, mover);
    }

    /// Bodies on the very same point cannot push each other apart, so they are kicked.
    fn kick(&mut self, place: usize, id: Id, rng: &Rng<'_>) {
        let bits = rng.of(id, "instep.unstack").bits();
        self.block.step_x[place] += i32::from(bits as i16 / 4);
        self.block.step_y[place] += i32::from((bits >> 16) as i16 / 4);
    }

    /// Takes the steps.
    #[inline(never)]
    fn scatter(&mut self, rows: Range<usize>) {
        let (block, mut near_walls) = (&self.block, List::EMPTY);
        let step = |x: i32, y: i32| {
            Vec2::new(Fx::from_bits(i64::from(x) << SHIFT), Fx::from_bits(i64::from(y) << SHIFT))
        };
        for (place, row) in (0..BLOCK).zip(rows.clone()) {
            let ((body, mover), room) = (self.agents.row(row), i32::from(self.rooms[place]));
            let (x, y, signs) = (block.step_x[place], block.step_y[place], block.signs[place]);
            (body.heading, mover.is_jostled, mover.restraint) =
                (signs as u8, signs >> 8 != 0, block.restraint[place] as u8);
            mover.is_trapped = room < 0;
            let is_clear = x.abs().max(y.abs()) + ONE / 2 < room * ONE;
            body.at += step(x & -i32::from(is_clear), y & -i32::from(is_clear));
            near_walls.push_if(!is_clear & (room >= 0) & (x | y != 0), place);
        }
        for place in near_walls.iter() {
            let (body, _) = self.agents.row(rows.start + place);
            body.at = self.guide.ground.clearance.slide(
                body.at,
                step(block.step_x[place], block.step_y[place]),
                body,
            );
        }
    }
}

pub(crate) fn steer(
    mut agents: Query<'_, (&'static mut Body, &'static mut Mover)>,
    (ground, crowd): (Derived<'_, Ground>, Derived<'_, Crowd>),
    (now, rng, workers): (Now, Rng<'_>, Workers<'_>),
) {
    let instructions = workers.vector().instructions();
    map_chunks(&mut agents, |mut agents| {
        let (count, pushes) = (agents.len(), crowd.pushes(crowd.group_from(agents.id(0))));
        let mut pass = Pass {
            agents: &mut agents,
            crowd: &crowd,
            pushes,
            guide: Guide::new(&ground),
            block: Block::new(),
            rooms: [0; BLOCK],
        };
        for start in (0..count).step_by(BLOCK) {
            let rows = start..count.min(start + BLOCK);
            let [due, stacked] = pass.gather(rows.clone(), *now);
            due.iter().for_each(|place| pass.find_way(start, place, *now));
            pass.block.run(rows.len(), instructions);
            stacked.iter().for_each(|place| pass.kick(place, pass.agents.id(start + place), &rng));
            pass.scatter(rows);
        }
    });
}
