//! Steps in open ground, for a block of agents: toward the aim, and away from neighbours.
//!
//! [`Block::compute_step`] is the definition, in integers, and the kernel must give the same bits. The
//! kernel's floats only ever hold whole numbers below 2²⁴, whose quotients, and below 2²² whose
//! roots, truncate to exactly what integers give. Lengths are in 2⁻¹⁶ m.

use fearless_simd::prelude::*;

use super::block::Block;
use crate::point::ONE;

/// A heading has this many fractional bits.
pub(super) const HEADING_SHIFT: u32 = 12;
const MAX_PUSH: i32 = ONE / 4;
/// An agent stops at an overlap of 256 with those who walk its way. Each 1/256 m that it is pushed
/// forward takes this much off that, so the front of a crowd keeps going.
const RELIEF: i32 = 48;
/// From this many 1/256 m on, a distance loses its low bits before it is divided.
const FAR: i32 = 1 << 13;

/// The bits for the eighths of the compass, by whether y is negative, x is, and y is the longer.
const EIGHTHS: [i32; 8] = [1, 2, 8, 4, 128, 64, 16, 32];

impl Block {
    pub(crate) fn compute_step(&mut self, place: usize) {
        let (aim, speed, radius) =
            ([self.aim_x[place], self.aim_y[place]], self.speed[place], self.radius[place]);
        // A larger body is heavier. A push is in 2⁻¹¹ m, and moving by more than an eighth of it
        // would be unstable among six neighbours.
        let gain = (1 << 20) / radius.max(32).pow(2);
        let shove = [self.shove[place] << 16 >> 16, self.shove[place] >> 16]
            .map(|sum| ((sum * gain + 32) >> 6).clamp(-MAX_PUSH, MAX_PUSH));
        let overlap =
            (((self.press[place] & 0xFFFF) - (radius.pow(2).min(4096) >> 4)).max(0) * gain) >> 8;
        if speed < 0 {
            let yields = shove[0].abs().max(shove[1].abs()) > self.friction;
            [self.step_x[place], self.step_y[place]] = shove.map(|side| side * i32::from(yields));
            (self.restraint[place], self.signs[place]) = (0, 0);
            return;
        }
        let sizes = aim.map(|side| side.abs() >> 8);
        let sizes = if sizes[0].max(sizes[1]) >= FAR { sizes.map(|size| size >> 8) } else { sizes };
        let sizes = sizes.map(|size| (size << 10) / sizes[0].max(sizes[1]).max(1));
        let length = (sizes[0].pow(2) + sizes[1].pow(2)).isqrt().max(1);
        let heading =
            [0, 1].map(|axis| (sizes[axis] << HEADING_SHIFT) / length * aim[axis].signum());
        [self.heading_x[place], self.heading_y[place]] = heading;

        // Those who press on after others would squeeze them without limit, so they hold back. They
        // do it gradually, or they would shudder.
        let rescale = |product: i32| (product + (1 << (HEADING_SHIFT - 1))) >> HEADING_SHIFT;
        let along = rescale(shove[0] * heading[0] + shove[1] * heading[1]);
        let wanted = (overlap - ((along.max(0) * RELIEF) >> 8)).clamp(0, 255);
        let restraint = (3 * self.restraint[place] + wanted) >> 2;
        let drive = (speed * (256 - restraint)) >> 8;
        // All give way to the same side, so two streams form lanes.
        let sidestep = ((-along).max(0) >> 2).min(speed >> 1);
        let walk = [
            rescale(heading[0] * drive - heading[1] * sidestep),
            rescale(heading[1] * drive + heading[0] * sidestep),
        ];
        // The long side and half the short one are never less than the distance.
        let (long, short) = (aim[0].abs().max(aim[1].abs()), aim[0].abs().min(aim[1].abs()));
        let walk = if long + (short >> 1) <= speed { aim } else { walk };

        (self.step_x[place], self.step_y[place], self.restraint[place]) =
            (walk[0] + shove[0], walk[1] + shove[1], restraint);
        let eighth = EIGHTHS[usize::from(aim[1] < 0) * 4
            + usize::from(aim[0] < 0) * 2
            + usize::from(aim[1].abs() > aim[0].abs())];
        self.signs[place] = eighth | i32::from(shove[0] | shove[1] | overlap != 0) << 8;
    }

    #[inline(always)]
    pub(crate) fn compute_steps<S: Simd>(&mut self, simd: S, count: usize) {
        let (zero, lanes) = (S::i32s::splat(simd, 0), S::i32s::LEN);
        // In a short loop of their own, several vectors' divisions are under way at once.
        for start in (0..count).step_by(lanes) {
            let places = start..start + lanes;
            let [x, y] = [&self.aim_x, &self.aim_y];
            let [x, y] = heading::<S>(
                S::i32s::from_slice(simd, &x[places.clone()]),
                S::i32s::from_slice(simd, &y[places.clone()]),
            );
            x.store_slice(&mut self.heading_x[places.clone()]);
            y.store_slice(&mut self.heading_y[places]);
        }
        for start in (0..count).step_by(lanes) {
            macro_rules! load {
                ($($column:ident),*) => { $(let $column = S::i32s::from_slice(simd, &self.$column[start..start + lanes]);)* };
            }
            load!(aim_x, aim_y, speed, radius, shove, press, restraint, heading_x, heading_y);
            let gain = divide::<S>(zero + (1 << 20), radius.max(32) * radius.max(32));
            let shove_x = (((shove << 16 >> 16) * gain + 32) >> 6).max(-MAX_PUSH).min(MAX_PUSH);
            let shove_y = (((shove >> 16) * gain + 32) >> 6).max(-MAX_PUSH).min(MAX_PUSH);
            let overlap =
                (((press & 0xFFFF) - ((radius * radius).min(4096) >> 4)).max(0) * gain) >> 8;

            let along = rescale::<S>(shove_x * heading_x + shove_y * heading_y);
            let wanted = (overlap - ((along.max(0) * RELIEF) >> 8)).max(0).min(255);
            let restraint = (restraint * 3 + wanted) >> 2;
            let drive = (speed * (-restraint + 256)) >> 8;
            let sidestep = ((-along).max(0) >> 2).min(speed >> 1);
            let (size_x, size_y) = (aim_x.abs(), aim_y.abs());
            let is_there = (size_x.max(size_y) + (size_x.min(size_y) >> 1)).simd_le(speed);
            let walk_x =
                is_there.select(aim_x, rescale::<S>(heading_x * drive - heading_y * sidestep));
            let walk_y =
                is_there.select(aim_y, rescale::<S>(heading_y * drive + heading_x * sidestep));

            let (is_steep, is_left) = (size_y.simd_gt(size_x), aim_x.simd_lt(0));
            macro_rules! eighth {
                ($first:literal) => {
                    is_left.select(
                        is_steep.select(zero + EIGHTHS[$first + 3], zero + EIGHTHS[$first + 2]),
                        is_steep.select(zero + EIGHTHS[$first + 1], zero + EIGHTHS[$first]),
                    )
                };
            }
            let signs = aim_y.simd_lt(0).select(eighth!(4), eighth!(0))
                | !(shove_x | shove_y | overlap).simd_eq(0).to_vector() & 1 << 8;
            let walks = !(speed >> 31);
            let yields =
                walks | shove_x.abs().max(shove_y.abs()).simd_gt(self.friction).to_vector();
            ((walk_x & walks) + (shove_x & yields))
                .store_slice(&mut self.step_x[start..start + lanes]);
            ((walk_y & walks) + (shove_y & yields))
                .store_slice(&mut self.step_y[start..start + lanes]);
            (restraint & walks).store_slice(&mut self.restraint[start..start + lanes]);
            (signs & walks).store_slice(&mut self.signs[start..start + lanes]);
        }
    }
}

#[inline(always)]
fn rescale<S: Simd>(product: S::i32s) -> S::i32s {
    (product + (1 << (HEADING_SHIFT - 1))) >> HEADING_SHIFT
}

#[inline(always)]
fn divide<S: Simd>(numerator: S::i32s, denominator: S::i32s) -> S::i32s {
    (numerator.to_float::<S::f32s>() / denominator.max(1).to_float::<S::f32s>()).to_int()
}

#[inline(always)]
fn heading<S: Simd>(aim_x: S::i32s, aim_y: S::i32s) -> [S::i32s; 2] {
    let (x, y) = (aim_x.abs() >> 8, aim_y.abs() >> 8);
    let is_far = x.max(y).simd_ge(FAR);
    let (x, y) = (is_far.select(x >> 8, x), is_far.select(y >> 8, y));
    let (x, y) = (divide::<S>(x << 10, x.max(y)), divide::<S>(y << 10, x.max(y)));
    let length: S::i32s = (x * x + y * y).to_float::<S::f32s>().sqrt().to_int();
    let (x, y) = (divide::<S>(x << HEADING_SHIFT, length), divide::<S>(y << HEADING_SHIFT, length));
    [aim_x.simd_lt(0).select(-x, x), aim_y.simd_lt(0).select(-y, y)]
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use instep_core::{Draws, Fx, Random, Vec2, VectorLevel};

    use crate::mover::PathState;
    use crate::point::Point;
    use crate::separation::Push;
    use crate::steering::block::{BLOCK, Block};
    use crate::{Body, Cell, Mover};

    /// Numbers of every magnitude, the ends included.
    fn block(seed: u64) -> Block {
        let (mut draws, mut block) = (Draws::seeded(seed), Block::new());
        block.friction = seed as i32 % 2 * 819;
        let mut any = |bits: u32| {
            [i64::MIN, i64::MAX, draws.bits() as i64 >> draws.below(bits)]
                [draws.below(12).min(2) as usize]
                >> (64 - bits)
        };
        for place in 0..BLOCK {
            let [x, y, goal_x, goal_y, speed, radius] =
                [46, 48, 46, 64, 36, 34].map(|bits| Fx::from_bits(any(bits)));
            let going = [
                PathState::Nowhere,
                PathState::Straight,
                PathState::Straight,
                PathState::ByWaypoint,
            ][any(2) as usize & 3];
            let waypoint = Cell { x: any(16) as i16, y: any(16) as i16 };
            let mover = Mover {
                going,
                goal: Point::of(Vec2::new(goal_x, goal_y)),
                waypoint,
                restraint: any(8) as u8,
                ..Mover::new(speed.abs())
            };
            block.load(place, &Body::new(Vec2::new(x, y), radius.abs(), 0), &mover);
            block.surround(
                place,
                Push {
                    shove: any(16) as i32 & 0xFFFF | (any(16) as i32) << 16,
                    press: any(17).unsigned_abs() as i32,
                },
                0,
            );
        }
        block.aim();
        block
    }

    #[test]
    fn every_instruction_set_gives_the_plain_steps() {
        for seed in 0..3000 {
            let run = |level: VectorLevel| {
                let mut block = block(seed);
                match level.instructions() {
                    Some(level) => dispatch!(level, simd => block.compute_steps(simd, BLOCK)),
                    None => (0..BLOCK).for_each(|place| block.compute_step(place)),
                }
                [block.step_x, block.step_y, block.restraint, block.signs]
            };
            let expected = run(VectorLevel::Scalar);
            for level in
                [VectorLevel::Baseline, VectorLevel::Sse4, VectorLevel::Avx2, VectorLevel::Best]
            {
                assert!(run(level) == expected, "seed {seed} on {level:?}");
            }
        }
    }
}
