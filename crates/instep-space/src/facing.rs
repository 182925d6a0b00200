//! `Facing`: the way that a body faces, and how it turns.

use instep_core::{Angle, Fx, Query, Vec2, Without};

use crate::Mover;

/// The way that a body faces. It needs [`Locomotion`](crate::Locomotion).
///
/// A mover faces the way that it walks. With a turn rate it walks only forward: it slows down for a
/// bend, and turns on the spot where there is no room for one.
#[doc(alias("heading", "rotation", "orientation", "yaw"))]
#[instep_core::component("instep.facing")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Facing {
    /// The heading.
    pub angle: Angle,
    /// The most that it turns in a tick. With `None` it turns at once. With zero it never turns, and
    /// walks any way.
    pub turn_rate: Option<Angle>,
    /// What it is turning to, at rest.
    wanted: Option<Angle>,
}

/// How a walker goes on that has not finished turning.
pub(crate) struct Bend {
    /// As far off as its aim, and straight ahead.
    pub(crate) aim: Vec2,
    pub(crate) speed: Fx,
    pub(crate) ticks_left: u32,
}

impl Facing {
    /// A heading that turns at once.
    pub fn new(angle: Angle) -> Facing {
        Facing { angle, ..Facing::default() }
    }

    /// The same, but it turns at most this much in a tick.
    #[must_use]
    pub fn with_turn_rate(self, per_tick: Angle) -> Facing {
        Facing { turn_rate: Some(per_tick), ..self }
    }

    /// The heading, as a vector of length 1.
    pub fn direction(&self) -> Vec2 {
        Vec2::new(self.angle.cos(), self.angle.sin())
    }

    /// Turns it to an angle, the shorter way round, from the next Move phase on. A mover that walks
    /// forgets this.
    pub fn turn_to(&mut self, angle: Angle) {
        self.wanted = Some(angle);
    }

    /// As [`Facing::turn_to`], along a vector, such as `target - body.at()`. A zero vector does nothing.
    #[doc(alias("look_at", "LookAt"))]
    pub fn turn_toward(&mut self, way: Vec2) {
        self.wanted = bearing(way).or(self.wanted);
    }

    /// Whether a vector is at most `arc` to either side of the heading. A zero vector is.
    pub fn is_facing(&self, way: Vec2, arc: Angle) -> bool {
        bearing(way).is_none_or(|way| self.gap_to(way).unsigned_abs() <= arc.to_bits())
    }

    /// The shorter turn to an angle, in its steps.
    fn gap_to(&self, angle: Angle) -> i32 {
        (angle - self.angle).to_bits() as i32
    }

    /// Makes one tick's turn, and gives the steps that are left.
    #[inline]
    fn turn(&mut self, to: Angle) -> u32 {
        let gap = self.gap_to(to);
        let steps = gap.unsigned_abs().min(self.turn_rate.map_or(u32::MAX, Angle::to_bits));
        self.angle += if gap < 0 { -Angle::from_bits(steps) } else { Angle::from_bits(steps) };
        gap.unsigned_abs() - steps
    }

    #[inline]
    pub(crate) fn turn_at_rest(&mut self) {
        self.wanted = self.wanted.filter(|&wanted| self.turn(wanted) > 0);
    }

    /// Turns a walker toward its aim. `room` is how far it can stray, in metres.
    #[inline]
    pub(crate) fn turn_on_the_way(&mut self, aim: Vec2, speed: Fx, room: Fx) -> Option<Bend> {
        self.wanted = None;
        let left = self.turn(bearing(aim)?);
        let rate = self.turn_rate.map(Angle::to_bits).filter(|&rate| rate > 0 && left > 0)?;
        let (ticks_left, distance) = (left.div_ceil(rate), aim.length());
        // With a wider bend it would meet a wall, or circle its aim for ever.
        let widest = room.min(distance / 2) / i32::try_from(ticks_left).unwrap_or(i32::MAX);
        let speed = (speed * Angle::from_bits(left).cos()).min(widest).max(Fx::ZERO);
        Some(Bend { aim: self.direction() * distance, speed, ticks_left })
    }
}

/// A vector's angle, to 0.002°, and exact on the axes and the diagonals. Every walker needs one in
/// every tick, and [`Vec2::angle`] takes a long series of 128-bit products.
#[inline]
fn bearing(way: Vec2) -> Option<Angle> {
    const BITS: u32 = 24;
    /// A polynomial for the arctangent from 0 to 1, in odd powers from the ninth down, and in steps
    /// of an angle. They add up to an eighth of a turn.
    const TERMS: [i64; 5] = [14_234_334, -58_193_963, 123_138_132, -225_781_269, 683_473_678];
    const QUARTER: u32 = Angle::QUARTER_TURN.to_bits();
    let [x, y] = [way.x, way.y].map(|side| side.to_bits().unsigned_abs());
    let excess = (BITS + 1).saturating_sub((x | y).leading_zeros());
    let tangent = ((x.min(y) >> excess) << BITS).checked_div(x.max(y) >> excess)? as i64;
    let square = (tangent * tangent) >> BITS;
    let factor = TERMS.iter().fold(0, |sum, term| ((sum * square) >> BITS) + term);
    let in_octant = ((factor * tangent) >> BITS) as u32;
    let in_quadrant = if y <= x { in_octant } else { QUARTER - in_octant };
    let in_half = if way.x < Fx::ZERO { 2 * QUARTER - in_quadrant } else { in_quadrant };
    Some(if way.y < Fx::ZERO { -Angle::from_bits(in_half) } else { Angle::from_bits(in_half) })
}

/// Turns what has no mover, such as a tower. Steering turns the rest.
pub(crate) fn turn_standing(mut facings: Query<'_, &mut Facing, Without<Mover>>) {
    facings.for_each(Facing::turn_at_rest);
}

#[cfg(test)]
mod tests {
    use instep_core::{Draws, Fx, Random, Vec2};

    use super::bearing;

    #[test]
    fn a_bearing_is_the_exact_angle_to_two_thousandths_of_a_degree() {
        let mut draws = Draws::seeded(1);
        for _ in 0..5000 {
            let shift = draws.below(48);
            let [x, y] = [(); 2].map(|()| Fx::from_bits(draws.bits() as i64 >> shift));
            let error = (bearing(Vec2::new(x, y)).unwrap() - Vec2::new(x, y).angle()).to_degrees();
            assert!(error.abs() < Fx::ONE / 500, "({x}, {y}) is off by {error}");
        }
        for (x, y) in crate::cell::STEPS {
            assert_eq!(bearing(Vec2::from_ints(x, y)), Some(Vec2::from_ints(x, y).angle()));
        }
        assert_eq!(bearing(Vec2::ZERO), None);
    }
}
