//! A block of movers, with a column for each number, so that loops over them run on vectors.

use std::hint::select_unpredictable;

use instep_core::engine::ShortFx;
use instep_core::{Stagger, Tick};

use crate::clearance::{Clearance, lowest_bits};
use crate::mover::PathState;
use crate::point::{ONE, Point, SHIFT};
use crate::separation::Push;
use crate::{Body, Cell, MAX_SPEED, Mover};

/// One bit for each fits a [`LaneSet`].
pub(crate) const BLOCK: usize = 64;
/// An agent checks its way after this many ticks.
const CHECK_PERIOD: u32 = 16;

pub(crate) type Column = [i32; BLOCK];

/// Some of a block's places.
#[derive(Clone, Copy)]
pub(crate) struct LaneSet(u64);

impl LaneSet {
    /// The first `count`, which are 1 or more.
    #[inline(always)]
    pub(crate) fn first(count: usize) -> LaneSet {
        LaneSet(u64::MAX >> (BLOCK - count))
    }

    /// Those of the first `count` whose flag is 1. The rest of the flags are 0 or 1 too.
    #[inline(always)]
    pub(crate) fn flagged(flags: &[u8; BLOCK], count: usize) -> LaneSet {
        let gather = |&eight: &[u8; 8]| u64::from(lowest_bits(u64::from_le_bytes(eight)));
        let all = flags.as_chunks().0.iter().rev().fold(0, |all, eight| all << 8 | gather(eight));
        LaneSet(all & LaneSet::first(count).0)
    }
}

impl Iterator for LaneSet {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let place = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        place
    }
}

/// Agents with one goal cell check their way on the same tick, so that routes are rebuilt a few at
/// a time.
#[inline(always)]
pub(crate) fn route_stagger(goal: Point) -> Stagger {
    let cell = goal.x.0 as u32 >> SHIFT | goal.y.0 as u32 >> SHIFT << SHIFT;
    Stagger::new(cell.wrapping_mul(0x9E37_79B9) >> 24)
}

/// Lengths are in 2⁻¹⁶ m.
pub(crate) struct Block {
    pub(super) x: Column,
    pub(super) y: Column,
    goal_x: Column,
    goal_y: Column,
    /// x in the low half, and y in the high.
    waypoint: Column,
    pub(super) going: Column,
    /// The columns and rows that a body can go before it meets a wall. Inside one it is negative.
    pub(crate) room: Column,
    pub(crate) aim_x: Column,
    pub(crate) aim_y: Column,
    /// Once it has aimed, −1 for an agent that is not walking.
    pub(crate) speed: Column,
    pub(crate) radius: Column,
    /// The two words of a [`Push`].
    pub(crate) shove: Column,
    pub(crate) press: Column,
    /// It is read, and then written.
    pub(crate) restraint: Column,
    pub(crate) step_x: Column,
    pub(crate) step_y: Column,
    /// The body's heading in the low byte, and above it whether it was jostled.
    pub(crate) signs: Column,
    /// The way to its aim, as a vector of length 1.
    pub(super) heading_x: Column,
    pub(super) heading_y: Column,
    /// The mover's strain in the low byte. Above it is the rest of what is being loaded or stored.
    pub(super) strain: Column,
    pub(super) drift: Column,
    /// A push this weak gives a body at rest no step.
    pub(crate) friction: i32,
}

impl Block {
    pub(crate) fn new() -> Block {
        let zeros = [0; BLOCK];
        Block {
            x: zeros,
            y: zeros,
            goal_x: zeros,
            goal_y: zeros,
            waypoint: zeros,
            going: zeros,
            room: zeros,
            aim_x: zeros,
            aim_y: zeros,
            speed: zeros,
            radius: zeros,
            shove: zeros,
            press: zeros,
            restraint: zeros,
            step_x: zeros,
            step_y: zeros,
            signs: zeros,
            heading_x: zeros,
            heading_y: zeros,
            strain: zeros,
            drift: zeros,
            friction: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn load(&mut self, place: usize, body: &Body, mover: &Mover) {
        (self.x[place], self.y[place]) = (body.at.x.0, body.at.y.0);
        (self.goal_x[place], self.goal_y[place]) = (mover.goal.x.0, mover.goal.y.0);
        self.waypoint[place] =
            i32::from(mover.waypoint.x as u16) | i32::from(mover.waypoint.y) << 16;
        self.speed[place] = (mover.speed.to_bits().clamp(0, MAX_SPEED.to_bits()) >> SHIFT) as i32;
        (self.going[place], self.restraint[place]) = (mover.going as i32, mover.restraint.into());
        self.radius[place] = body.fine_radius().into();
        self.strain[place] = i32::from_le_bytes([mover.strain, mover.drift, mover.plight as u8, 0]);
    }

    /// Notes what is around an agent: the push on it, and its cell's clearance.
    #[inline(always)]
    pub(crate) fn surround(&mut self, place: usize, push: Push, clearance: u8) {
        (self.shove[place], self.press[place]) = (push.shove, push.press);
        self.room[place] = clearance.into();
    }

    #[inline(always)]
    fn point(x: i32, y: i32) -> Point {
        Point { x: ShortFx(x), y: ShortFx(y) }
    }

    #[inline(always)]
    pub(crate) fn measure_room(&mut self, place: usize, clearance: &Clearance) {
        let Cell { x, y } = Block::point(self.x[place], self.y[place]).cell();
        let size = Body::size_of(self.radius[place] as u8);
        self.room[place] = i32::from(clearance.at(x.into(), y.into())) - size as i32;
    }

    /// Turns the clearances into rooms, once the bodies are loaded.
    #[inline(always)]
    pub(super) fn measure_all_rooms(&mut self) {
        for (room, &radius) in self.room.iter_mut().zip(&self.radius) {
            *room = room.wrapping_sub(Body::size_of(radius as u8) as i32);
        }
    }

    /// Takes firm bodies into account. A body can be among them without being in a wall.
    #[inline(always)]
    pub(super) fn narrow_room(&mut self, place: usize, firm: &Clearance) {
        let among_walls = self.room[place];
        self.measure_room(place, firm);
        self.room[place] = self.room[place].max(0).min(among_walls);
    }

    /// Those whose way needs a look.
    #[inline(always)]
    pub(crate) fn due(&self, count: usize, now: Tick) -> LaneSet {
        let mut flags = [0; BLOCK];
        for (place, flag) in flags.iter_mut().enumerate() {
            let here = (self.x[place] as u32 >> SHIFT) as i32 | self.y[place] & -ONE;
            let stagger = route_stagger(Block::point(self.goal_x[place], self.goal_y[place]));
            let is_due = (self.going[place] == PathState::Unsure as i32)
                | (here == self.waypoint[place])
                | stagger.is_due(now, CHECK_PERIOD);
            let has_goal = self.going[place] != PathState::Nowhere as i32;
            *flag = u8::from((self.room[place] < 0) | has_goal & is_due);
        }
        LaneSet::flagged(&flags, count)
    }

    /// Works out where each is making for. No aim is farther than 2¹³ m.
    #[inline(always)]
    pub(crate) fn aim(&mut self) {
        for place in 0..BLOCK {
            let (going, waypoint) = (self.going[place], self.waypoint[place]);
            let along = |from: i32, goal: i32, corner: i32| {
                let aim = select_unpredictable(
                    going == PathState::ByWaypoint as i32,
                    corner | (ONE / 2),
                    goal,
                );
                aim.wrapping_sub(from) << 2 >> 2
            };
            self.aim_x[place] = along(self.x[place], self.goal_x[place], waypoint << SHIFT);
            self.aim_y[place] = along(self.y[place], self.goal_y[place], waypoint & -ONE);
            self.speed[place] |= -i32::from(going < PathState::Straight as i32);
        }
    }

    /// Those that are stacked on another.
    #[inline(always)]
    pub(crate) fn stacked(&self, count: usize) -> LaneSet {
        let mut flags = [0; BLOCK];
        for (flag, &press) in flags.iter_mut().zip(&self.press) {
            *flag = u8::from(press >= Push::STACKED);
        }
        LaneSet::flagged(&flags, count)
    }

    /// Takes the steps that can meet no wall, and gives those who have one that may.
    #[inline(always)]
    pub(crate) fn advance(&mut self, count: usize) -> LaneSet {
        let mut flags = [0; BLOCK];
        for (place, flag) in flags.iter_mut().enumerate() {
            let (x, y, room) = (self.step_x[place], self.step_y[place], self.room[place]);
            let is_clear = x.abs().max(y.abs()) + ONE / 2 < room * ONE;
            self.x[place] = self.x[place].wrapping_add(x & -i32::from(is_clear));
            self.y[place] = self.y[place].wrapping_add(y & -i32::from(is_clear));
            *flag = u8::from(!is_clear & (room >= 0) & (x | y != 0));
        }
        LaneSet::flagged(&flags, count)
    }

    #[inline(always)]
    pub(crate) fn add_to_step(&mut self, place: usize, [x, y]: [i32; 2]) {
        self.step_x[place] += x;
        self.step_y[place] += y;
    }

    #[inline(always)]
    pub(crate) fn step(&self, place: usize) -> Point {
        Block::point(self.step_x[place], self.step_y[place])
    }

    #[inline(always)]
    pub(crate) fn store(&self, place: usize, body: &mut Body, mover: &mut Mover) {
        let signs = self.signs[place];
        (body.at, body.heading) = (Block::point(self.x[place], self.y[place]), signs as u8);
        (mover.is_jostled, mover.restraint) = (signs >> 8 != 0, self.restraint[place] as u8);
        mover.is_trapped = self.room[place] < 0;
    }
}
