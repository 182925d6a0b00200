//! When a ray or a moving disc first touches a rectangle or a disc.

use instep_core::{Fx, Vec2};

use super::lattice::{MAX_REACH, MAX_SWEEP_RADIUS, METRE_BITS, Point, Rect, fine};

const TIME_BITS: u32 = 32;
/// A time counts from 0, at a path's start, to this at its end. It is rounded down.
pub(crate) const END: i64 = 1 << TIME_BITS;

/// The way that a disc's centre goes. A ray has no radius.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    pub(crate) from: Point,
    pub(crate) along: Point,
    pub(crate) radius: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Touch {
    pub(crate) time: i64,
    /// The way that the sides of a rectangle face, on each axis, if it was entered by them. A ray
    /// that enters at a corner has two.
    pub(crate) sides: [i8; 2],
}

/// A rectangle's extent on one axis, measured the way that the path goes.
#[derive(Clone, Copy)]
struct Slab {
    near: i64,
    far: i64,
    speed: i64,
}

impl Slab {
    #[inline(always)]
    fn new(from: i64, along: i64, min: i64, max: i64) -> Slab {
        if along >= 0 {
            Slab { near: min - from, far: max - from, speed: along }
        } else {
            Slab { near: from - max, far: from - min, speed: -along }
        }
    }

    #[inline(always)]
    fn is_missed(self, radius: i64) -> bool {
        (self.near - radius > self.speed) | (self.far + radius <= 0)
    }

    /// When the disc reaches the near side, if it is then within the other axis's slab.
    #[inline(always)]
    fn entry(self, other: Slab, radius: i64) -> Option<i64> {
        let gap = self.near - radius;
        let across = other.near * self.speed..=other.far * self.speed;
        (self.speed > 0 && gap >= 0 && across.contains(&(gap * other.speed)))
            .then(|| (gap << TIME_BITS) / self.speed)
    }
}

impl Path {
    #[inline(always)]
    pub(crate) fn new(from: Vec2, to: Vec2, radius: Fx) -> Path {
        let start = Point::of(from);
        let mut along = Point::of(to) - start;
        if along.x.abs() + along.y.abs() > fine(MAX_REACH) {
            along = Point::of(from + (to - from).at_most(MAX_REACH)) - start;
        }
        Path { from: start, along, radius: fine(radius.clamp(Fx::ZERO, MAX_SWEEP_RADIUS)) }
    }

    /// Where the centre is at a time, to within one step on each axis.
    #[inline(always)]
    pub(crate) fn near(&self, time: i64) -> Point {
        let Point { x, y } = self.along;
        self.from + Point { x: (x * time) >> TIME_BITS, y: (y * time) >> TIME_BITS }
    }

    /// Where the centre is at a time, rounded toward the start.
    #[inline]
    pub(crate) fn at(&self, time: i64) -> Vec2 {
        let gone = |side: i64| Fx::from_bits(side * time / (1 << (TIME_BITS - METRE_BITS)));
        self.from.to_vec2() + Vec2::new(gone(self.along.x), gone(self.along.y))
    }

    /// A ray touches a corner, so that it cannot slip between two cells. Along a side it is in the
    /// cell that holds its points. A disc that only grazes does not touch.
    #[inline]
    pub(crate) fn meet_rect(&self, rect: &Rect) -> Option<Touch> {
        let Path { from, along, radius } = *self;
        let x = Slab::new(from.x, along.x, rect.min.x, rect.max.x);
        let y = Slab::new(from.y, along.y, rect.min.y, rect.max.y);
        if x.is_missed(radius) | y.is_missed(radius) {
            return None;
        }
        let entries = [x.entry(y, radius), y.entry(x, radius)];
        if let Some(time) = entries[0].or(entries[1]) {
            let side = |axis: usize, along: i64| entries[axis].map_or(0, |_| -along.signum() as i8);
            return Some(Touch { time, sides: [side(0, along.x), side(1, along.y)] });
        }
        if radius == 0 {
            return (x.near <= 0 && y.near <= 0).then(Touch::default);
        }
        self.meet_corners(rect)
    }

    #[inline(never)]
    fn meet_corners(&self, rect: &Rect) -> Option<Touch> {
        if (rect.nearest(self.from) - self.from).is_under(self.radius) {
            return Some(Touch::default());
        }
        let times = rect.corners().into_iter().filter_map(|corner| self.meet_disc(corner, 0, END));
        times.min().map(|time| Touch { time, sides: [0; 2] })
    }

    /// The time at which it enters a disc. A graze does not count. One after `until` may be left out.
    #[inline]
    pub(crate) fn meet_disc(&self, centre: Point, radius: i64, until: i64) -> Option<i64> {
        let (offset, reach) = (centre - self.from, radius + self.radius);
        if offset.is_under(reach) {
            return Some(0);
        }
        let (toward, length_squared) = (offset.dot(self.along), self.along.dot(self.along));
        let aside = offset.cross(self.along);
        let discriminant = length_squared * i128::from(reach * reach) - aside * aside;
        let farthest =
            length_squared.min(((length_squared * i128::from(until + 1)) >> TIME_BITS) + 2);
        let beyond = (toward - farthest).max(0);
        if toward <= 0 || discriminant <= 0 || beyond * beyond > discriminant {
            return None;
        }
        let root = root_rounded_up(discriminant);
        let time = (((toward - root).max(0) as u128) << TIME_BITS) / length_squared as u128;
        Some(time as i64)
    }
}

/// For a positive number below 2^106. A float gives the guess and integers correct it, so the result
/// is exact on every platform.
#[inline]
fn root_rounded_up(square: i128) -> i128 {
    let guess = (square >> 53) as i64 as f64 * (1u64 << 53) as f64
        + (square as i64 & ((1 << 53) - 1)) as f64;
    let mut root = i128::from((guess.sqrt() as i64 - 2).max(0));
    while root * root < square {
        root += 1;
    }
    root
}
