//! How a mover answers what keeps happening to it, where pushes alone would never end.
//!
//! A walker that is held up comes to insist: it feels only those who walk its way, and bodies at rest
//! make way for it. One that is kept behind others edges round them. A body at rest that is pushed to and
//! fro digs in, until it stops.
//!
//! These are plain loops over a block, with no branches, so that they run on vectors.

use std::hint::select_unpredictable as select;

use super::block::{BLOCK, Block};
use super::step::HEADING_SHIFT;
use crate::mover::{AT_HAND, HELD_UP, INSISTENT, PathState, Plight};
use crate::point::SHIFT;
use crate::{Body, Mover};

/// A walker insists after being held up for this many ticks.
const PATIENCE: i32 = 16;
/// A large body that makes way is pushed as easily as one of this radius, in 1/128 m. If it were more,
/// a walker would overtake the largest.
const YIELDING_RADIUS: i32 = 56;
/// Bodies above this radius count as large.
const LARGE_RADIUS: i32 = 64;
/// What a body at rest gains in strain when it turns back, and loses in a tick in which it moves on,
/// or is left alone.
const TURNING: i32 = 32;
const MOVING_ON: i32 = 2;
const LEFT_ALONE: i32 = 8;
/// A weak push does not move a body at rest, so a crowd comes to a full stop. It takes this many
/// 2⁻¹⁶ m for each 1/128 m of its radius, up to a limit.
pub(super) const FRICTION: i32 = 16;
pub(super) const FULL_FRICTION_RADIUS: i32 = 51;
/// With this much strain, it takes so many times as much.
const DUG_IN: i32 = 250;
const DUG_IN_FRICTION: i32 = 4;
/// By a wall, it does not then turn back for a step shorter than this.
const MIN_TURN: i32 = 256;
/// Of 256, the share of its step that a walker takes in the press round its goal.
const PRESSED_SHARE: i32 = 80;
/// A walker's veer follows its pushes over about this many ticks, so that it does not shudder.
const VEER_TICKS: i32 = 16;
/// The bits of `drift` for each axis.
const ACROSS: i32 = 0b0011;
const DOWN: i32 = 0b1100;

/// The drift after a step, and whether the step turns back. An axis counts only if the step is not
/// nearly all along the other.
#[inline(always)]
fn turn(drift: i32, x: i32, y: i32) -> (i32, bool) {
    let (size_x, size_y) = (x.wrapping_abs(), y.wrapping_abs());
    let axes = select(size_x > size_y >> 2, ACROSS, 0) | select(size_y > size_x >> 2, DOWN, 0);
    let ways = (select(x < 0, 2, 1) | select(y < 0, 8, 4)) & axes;
    (drift & !axes | ways, drift & axes & !ways != 0)
}

impl Block {
    /// To its aim, along the longer axis.
    #[inline(always)]
    fn distance(&self, place: usize) -> i32 {
        self.aim_x[place].wrapping_abs().max(self.aim_y[place].wrapping_abs())
    }

    /// Whether its goal is at hand.
    #[inline(always)]
    fn is_there(&self, place: usize) -> bool {
        let (going, at_hand) = (self.going[place], (AT_HAND.to_bits() >> SHIFT) as i32);
        (going == PathState::Beside as i32)
            | (going == PathState::Straight as i32) & (self.distance(place) <= at_hand)
    }

    /// Sorts out what was loaded, and changes how each takes its push.
    #[inline(always)]
    pub(super) fn brace(&mut self) {
        for place in 0..BLOCK {
            let (loaded, press) = (self.strain[place], self.press[place]);
            let feels = -i32::from(loaded >> 16 < Plight::Forcing as i32);
            let makes_way = (self.speed[place] < 0) & (press & 0xFFFF != 0);
            self.shove[place] &= feels;
            self.press[place] = press & feels;
            let radius = self.radius[place];
            self.radius[place] =
                select(makes_way & (radius > LARGE_RADIUS), YIELDING_RADIUS, radius.min(0xFF));
            self.strain[place] = select(makes_way, 0, loaded & 0xFF);
            self.drift[place] = loaded >> 8 & 0xFF;
        }
    }

    /// A walker that holds back for those ahead edges toward its freer side. Without this, a squad that
    /// makes for one point would narrow to a single file.
    #[inline(always)]
    pub(super) fn veer(&mut self) {
        for place in 0..BLOCK {
            let (x, y, speed) = (self.heading_x[place], self.heading_y[place], self.speed[place]);
            let (shove, drift) = (self.shove[place], self.drift[place]);
            let aside =
                (shove >> 16).wrapping_mul(x).wrapping_sub((shove << 16 >> 16).wrapping_mul(y));
            let most = (self.restraint[place] << 2).min(i8::MAX.into());
            let wanted = (aside / (1 << (HEADING_SHIFT - 1))).min(most).max(most.wrapping_neg());
            let veer =
                (drift << 24 >> 24).wrapping_mul(VEER_TICKS - 1).wrapping_add(wanted) / VEER_TICKS;
            let sideways = select(self.is_there(place), 0, speed.max(0).wrapping_mul(veer) / 128);
            let part = |side: i32| sideways.wrapping_mul(side) / (1 << HEADING_SHIFT);
            self.step_x[place] = self.step_x[place].wrapping_sub(part(y));
            self.step_y[place] = self.step_y[place].wrapping_add(part(x));
            self.drift[place] = select(speed < 0, drift, veer & 0xFF);
        }
    }

    /// Shortens the steps of bodies at rest by their strain, to a sixteenth at most. So too those of
    /// walkers who press round their goal, or they would shudder there.
    #[inline(always)]
    pub(super) fn damp(&mut self) {
        for place in 0..BLOCK {
            let (x, y, strain) = (self.step_x[place], self.step_y[place], self.strain[place]);
            let (is_idle, push) = (self.speed[place] < 0, x.wrapping_abs().max(y.wrapping_abs()));
            let least = self.radius[place].min(FULL_FRICTION_RADIUS).wrapping_mul(FRICTION);
            let friction = select(strain >= DUG_IN, least.wrapping_mul(DUG_IN_FRICTION), least);
            let share =
                select(push > friction, (strain >> 4).wrapping_add(256).wrapping_sub(strain), 0);
            let is_pressed = (self.signs[place] >> 8 != 0)
                & self.is_there(place)
                & ((strain > 0) | (self.distance(place) <= self.speed[place] << 1));
            let share = select(is_idle, share, select(is_pressed, PRESSED_SHARE, 256));
            self.step_x[place] = x.wrapping_mul(share) / 256;
            self.step_y[place] = y.wrapping_mul(share) / 256;
            self.strain[place] =
                select(is_idle & (push <= least), strain.wrapping_sub(LEFT_ALONE).max(0), strain);
        }
    }

    /// Frees a body at rest to be kicked, and turns the kick the way that the body is drifting. By a
    /// wall, that way may be blocked.
    #[inline(always)]
    pub(super) fn loosen(&mut self, place: usize, [x, y]: [i32; 2]) -> [i32; 2] {
        self.strain[place] = 0;
        self.drift[place] *= i32::from(self.room[place] > 0);
        [(x, self.drift[place] & ACROSS), (y, self.drift[place] >> 2 & ACROSS)].map(
            |(side, way)| match way {
                1 => side.abs(),
                2 => -side.abs(),
                _ => side,
            },
        )
    }

    /// Updates each strain by the step that was really taken.
    #[inline(always)]
    pub(super) fn feel_step(&mut self) {
        let (insistent, held_up) = (i32::from(INSISTENT), i32::from(HELD_UP));
        for place in 0..BLOCK {
            let (x, y, strain) = (self.step_x[place], self.step_y[place], self.strain[place]);
            let speed = self.speed[place];

            // A body at rest stands for a tick before it turns back, by when most swings are over.
            let (drift, has_turned) = turn(self.drift[place], x, y);
            let waits = -i32::from(has_turned & (speed < 0));
            // A push into a wall overcomes friction, so it could creep to and fro along one for ever.
            let holds = (self.room[place] == 0)
                & (strain >= DUG_IN)
                & (x.wrapping_abs().max(y.wrapping_abs()) < MIN_TURN);
            let drift = select(has_turned, select(holds, self.drift[place], 0), drift);
            self.x[place] = self.x[place].wrapping_sub(x & waits);
            self.y[place] = self.y[place].wrapping_sub(y & waits);
            let change = select(has_turned, TURNING, select(x | y != 0, -MOVING_ON, 0));
            let resting = strain.wrapping_add(change).clamp(0, 0xFF);

            let ahead = x
                .wrapping_mul(self.heading_x[place])
                .wrapping_add(y.wrapping_mul(self.heading_y[place]))
                >> HEADING_SHIFT;
            let is_held = (ahead.wrapping_mul(3) < speed) & (self.distance(place) > speed);
            let rising = strain.wrapping_add(select(ahead < 0, 2, 1));
            let rising = select(rising >= PATIENCE, held_up, rising);
            // In a throng by a wall it would only be held up again.
            let is_hemmed_in = (self.room[place] == 0) & (self.signs[place] >> 8 != 0);
            let floor = select(is_hemmed_in & (strain >= insistent), insistent, 0);
            let easing = select(strain == insistent, 0, strain.wrapping_sub(1)).max(floor);
            let walking = select(is_held, rising, easing);

            let insists = (speed >= 0) & (walking >= insistent) & !self.is_there(place);
            self.strain[place] = select(speed < 0, resting, walking) | i32::from(insists) << 8;
            self.drift[place] = select(speed < 0, drift, self.drift[place]);
        }
    }

    #[inline(always)]
    pub(super) fn store_strain(&self, place: usize, body: &mut Body, mover: &mut Mover) {
        [mover.strain, body.stance] = (self.strain[place] as u16).to_le_bytes();
        mover.drift = self.drift[place] as u8;
    }
}
