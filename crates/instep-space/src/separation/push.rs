//! What a body's neighbours do to it.

/// A weight is a quarter of `(r₁ + r₂)² − distance²`, up to that of two half-metre bodies on one
/// point. Lengths are halved before they are squared, so that all of it fits 16 bits.
pub(super) const MAX_WEIGHT: u16 = 4096;
/// Within half of `r₁ + r₂` a hard core adds to the push. Weight alone pushes less and less there,
/// so a press would merge bodies in pairs.
pub(super) const MAX_CORE: u16 = 1024;
pub(super) const CORE_STRENGTH: u16 = 12;
/// Within an eleventh of `r₁ + r₂`, a push is too weak to part two bodies that are at rest. They count
/// as stacked.
pub(super) const STACK_SHIFT: u32 = 7;
/// No two bodies touch from farther than twice this, in fine units.
pub(super) const MAX_HALF_REACH: u16 = 192;

/// What a body's neighbours do to it, in the two words that the kernels write and read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Push {
    /// The sum of distance × weight, in 1/2048 m at full weight: x in the low half, y in the high.
    pub(crate) shove: i32,
    /// In the low half, the sum of the weights of those who walk its way, itself included; 256 is
    /// one full overlap. For a body at rest, they are the weights of those who insist on passing.
    /// Above that, whether it is stacked on another.
    pub(crate) press: i32,
}

impl Push {
    pub(crate) const STACKED: i32 = 1 << 16;

    /// From the exact sums. Division rounds toward zero, so a mirrored crowd gets a mirrored push.
    ///
    /// A body is stacked on itself. If not even that, the cap has left it out, and it could rest on
    /// others like it unseen; so that counts as stacked too.
    pub(crate) fn of_sums(x: i32, y: i32, weight: i32, stacked: i32) -> Push {
        let narrow = |sum: i32| (sum / 256).clamp(-i32::from(i16::MAX), i16::MAX.into());
        Push {
            shove: narrow(x) & 0xFFFF | narrow(y) << 16,
            press: (weight / 16).min(0xFFFF) | if stacked != 1 { Push::STACKED } else { 0 },
        }
    }

    #[inline(always)]
    pub(super) fn to_bits(self) -> u64 {
        u64::from(self.shove as u32) | (self.press as u64) << 32
    }

    #[inline(always)]
    pub(super) fn from_bits(bits: u64) -> Push {
        Push { shove: bits as i32, press: (bits >> 32) as i32 }
    }
}
