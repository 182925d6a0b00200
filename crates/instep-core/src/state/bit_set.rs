//! A set of small numbers, at a bit each.

use std::fmt;

use smallvec::SmallVec;

use super::duplicate::Duplicate;
use super::reader::{Malformed, Reader};
use super::shape::{Kind, Shape, Shaper};
use super::traits::Sink;
use crate::State;
use crate::versions::Versions;

/// So many take no allocation, and no more room than a pointer and a length.
const INLINE_BYTES: usize = 16;

/// A set of numbers that takes one bit for each number up to its greatest.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct BitSet {
    /// The last byte is never zero, so equal sets have equal bytes.
    bytes: SmallVec<[u8; INLINE_BYTES]>,
}

fn place(number: u32) -> (usize, u8) {
    (number as usize / 8, 1 << (number % 8))
}

impl BitSet {
    /// Whether the number is in the set.
    #[inline]
    pub fn contains(&self, number: u32) -> bool {
        let (index, bit) = place(number);
        self.bytes.get(index).is_some_and(|byte| byte & bit != 0)
    }

    /// Adds a number, and says whether it was new.
    pub fn insert(&mut self, number: u32) -> bool {
        let (is_new, (index, bit)) = (!self.contains(number), place(number));
        self.bytes.resize(self.bytes.len().max(index + 1), 0);
        self.bytes[index] |= bit;
        is_new
    }

    /// Removes a number, and says whether it was there.
    pub fn remove(&mut self, number: u32) -> bool {
        let (was_there, (index, bit)) = (self.contains(number), place(number));
        if was_there {
            self.bytes[index] &= !bit;
            self.bytes.truncate(
                self.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1),
            );
        }
        was_there
    }

    /// How many numbers there are.
    pub fn len(&self) -> u32 {
        self.bytes.iter().map(|byte| byte.count_ones()).sum()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The numbers, rising.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        let used = self.bytes.iter().zip(0u32..).filter(|(byte, _)| **byte != 0);
        used.flat_map(|(byte, index)| {
            (0..8).filter(move |bit| byte >> bit & 1 == 1).map(move |bit| index * 8 + bit)
        })
    }
}

impl FromIterator<u32> for BitSet {
    fn from_iter<I: IntoIterator<Item = u32>>(numbers: I) -> BitSet {
        let mut set = BitSet::default();
        for number in numbers {
            set.insert(number);
        }
        set
    }
}

impl fmt::Debug for BitSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

#[diagnostic::do_not_recommend]
impl Duplicate for BitSet {
    fn duplicate(original: &BitSet) -> BitSet {
        original.clone()
    }

    #[inline]
    fn overwrite(copy: &mut BitSet, original: &BitSet) {
        SmallVec::overwrite(&mut copy.bytes, &original.bytes);
    }

    fn is_same(copy: &BitSet, original: &BitSet) -> bool {
        copy == original
    }
}

#[diagnostic::do_not_recommend]
impl State for BitSet {
    #[inline(always)]
    fn size(_: Versions) -> Option<usize> {
        None
    }

    fn shape(_: Shaper<'_>) -> Shape {
        Shape::new(Kind::Bits)
    }

    fn encode(&self, out: &mut impl Sink) {
        self.bytes.encode(out);
    }

    #[inline]
    fn prefetch(&self) {
        self.bytes.prefetch();
    }

    fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
        match from.counted()? {
            [.., 0] => Err(Malformed::Padding),
            bytes if bytes.len() > 1 << 29 => Err(Malformed::Range),
            bytes => Ok(BitSet { bytes: SmallVec::from_slice(bytes) }),
        }
    }
}
