//! A place on the map, as agents keep it.

use instep_core::Vec2;
use instep_core::engine::ShortFx;

use crate::Cell;

pub(crate) const SHIFT: u32 = ShortFx::FRACTION_BITS;
/// A metre.
pub(crate) const ONE: i32 = 1 << SHIFT;

/// A place in 2⁻¹⁶ m. It takes half the bytes of a `Vec2`, and each tick reads it five times.
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, Eq)]
pub(crate) struct Point {
    pub(crate) x: ShortFx,
    pub(crate) y: ShortFx,
}

/// Without a branch, since it is asked of every body in every tick.
impl PartialEq for Point {
    #[inline(always)]
    fn eq(&self, other: &Point) -> bool {
        (self.x == other.x) & (self.y == other.y)
    }
}

impl Point {
    /// Rounds down, so the cell is the same.
    #[inline(always)]
    pub(crate) fn of(at: Vec2) -> Point {
        Point { x: ShortFx::floor_of(at.x), y: ShortFx::floor_of(at.y) }
    }

    /// Both numbers as one word.
    #[inline(always)]
    pub(crate) fn bits(self) -> u64 {
        u64::from(self.x.0 as u32) | u64::from(self.y.0 as u32) << 32
    }

    #[inline(always)]
    pub(crate) fn to_vec2(self) -> Vec2 {
        Vec2::new(self.x.to_fx(), self.y.to_fx())
    }

    #[inline(always)]
    pub(crate) fn cell(self) -> Cell {
        Cell { x: (self.x.0 >> SHIFT) as i16, y: (self.y.0 >> SHIFT) as i16 }
    }
}
