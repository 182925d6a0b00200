//! The three numbers that describe a unit: which it is, how broken, and in which generation.

/// One element of a breakable, by its index. The index is its identity on every peer.
#[doc(alias("Piece", "Fragment"))]
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unit(pub u32);

impl Unit {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// How broken a unit is: from [`Level::INTACT`] to its definition's highest level, which is gone.
#[doc(alias = "DamageState")]
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Level(pub u8);

impl Level {
    /// Where every unit starts.
    pub const INTACT: Level = Level(0);
}

/// Counts a breakable's rebuilds. It wraps, so it has no order but [`Generation::is_newer_than`].
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Generation(pub u8);

impl Generation {
    /// The one after this.
    #[must_use]
    pub const fn next(self) -> Generation {
        Generation(self.0.wrapping_add(1))
    }

    /// Whether this is ahead of `other` by 1 to 127.
    pub const fn is_newer_than(self, other: Generation) -> bool {
        self.steps_from(other).cast_signed() > 0
    }

    pub(crate) const fn steps_from(self, earlier: Generation) -> u8 {
        self.0.wrapping_sub(earlier.0)
    }
}
