//! Keyed random numbers: a draw depends on its key and its number, never on other draws.

use crate::{Angle, Fx};

const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// The finaliser of SplitMix64, a bijection in which every bit reaches every other.
#[inline]
const fn mix(mut word: u64) -> u64 {
    word = (word ^ (word >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    word = (word ^ (word >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    word ^ (word >> 31)
}

/// A random number generator. Its key decides all of its numbers, so anyone who knows the key can
/// predict them.
///
/// ```
/// # use instep_math as instep;
/// use instep::{Draws, Random};
///
/// let key = Draws::seeded(7).keyed(42).purpose("loot");
/// assert_eq!(key.clone().below(6), key.clone().below(6));
/// ```
#[doc(alias("RNG", "PRNG", "RNGSession", "RandomStream"))]
#[derive(Clone, Debug)]
pub struct Draws {
    key: u64,
    drawn: u64,
}

impl Draws {
    /// The stream of numbers for a seed.
    #[inline]
    pub const fn seeded(seed: u64) -> Draws {
        Draws { key: mix(seed.wrapping_add(GOLDEN)), drawn: 0 }
    }

    /// An independent stream, with `word` added to the key.
    #[inline]
    pub const fn keyed(&self, word: u64) -> Draws {
        Draws::seeded(self.key.rotate_left(23) ^ mix(word))
    }

    /// An independent stream, with a purpose such as `"loot"` added to the key.
    #[inline]
    pub fn purpose(&self, purpose: &str) -> Draws {
        // FNV-1a, which folds to a constant for a literal.
        let step = |word: u64, byte: u8| (word ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
        self.keyed(purpose.bytes().fold(0xCBF2_9CE4_8422_2325, step))
    }
}

impl Random for Draws {
    #[inline]
    fn bits(&mut self) -> u64 {
        self.drawn += 1;
        mix(self.key.wrapping_add(self.drawn.wrapping_mul(GOLDEN)))
    }
}

/// The methods of a random number generator. Each uses up one number of the stream, except
/// `shuffle`, which uses one for each item.
pub trait Random {
    /// 64 random bits.
    fn bits(&mut self) -> u64;

    /// A whole number from 0 up to but not including `bound`; 0 if `bound` is 0.
    #[inline]
    #[track_caller]
    fn below(&mut self, bound: u32) -> u32 {
        scale(self.bits(), bound.into()) as u32
    }

    /// A number from the smaller argument up to but not including the larger.
    #[doc(alias("range", "gen_range"))]
    #[inline]
    #[track_caller]
    fn between(&mut self, one_end: Fx, other_end: Fx) -> Fx {
        let low = one_end.min(other_end).to_bits();
        let width = one_end.to_bits().abs_diff(other_end.to_bits());
        Fx::from_bits(low.wrapping_add_unsigned(scale(self.bits(), width)))
    }

    /// True with the given probability, from 0 to 1.
    #[inline]
    #[track_caller]
    fn chance(&mut self, probability: Fx) -> bool {
        self.between(Fx::ZERO, Fx::ONE) < probability
    }

    /// A random direction.
    #[inline]
    #[track_caller]
    fn angle(&mut self) -> Angle {
        Angle::from_bits((self.bits() >> 32) as u32)
    }

    /// A random item, or `None` if there are no items.
    #[doc(alias = "choose")]
    #[track_caller]
    fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(scale(self.bits(), items.len() as u64) as usize)
    }

    /// Puts the items in a random order.
    #[track_caller]
    fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (0..items.len()).rev() {
            items.swap(last, scale(self.bits(), last as u64 + 1) as usize);
        }
    }
}

#[inline]
fn scale(bits: u64, bound: u64) -> u64 {
    ((u128::from(bits) * u128::from(bound)) >> 64) as u64
}
