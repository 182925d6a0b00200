//! The hash of one row.
//!
//! It has the form of XXH3's loop over long inputs: each word is mixed with a key, and its halves
//! are multiplied into one of four lanes. For rows this short, XXH3 itself takes a scalar path that
//! is several times slower.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u64x4};

use crate::{Draws, Random, VectorLevel};

const LANES: usize = 4;
/// A row is padded with zeros to a whole number of blocks.
pub(super) const BLOCK_BYTES: usize = 8 * LANES;

/// The keys of one table's rows: a word for each lane to start from, and one for each word of a row.
pub(super) struct Keys {
    start: [u64; LANES],
    blocks: Vec<[u64; LANES]>,
}

impl Keys {
    pub(super) fn new(seed: u64, row_bytes: usize) -> Keys {
        let mut draws = Draws::seeded(seed).keyed(row_bytes as u64);
        let mut block = || [(); LANES].map(|()| draws.bits());
        Keys {
            start: block(),
            blocks: (0..row_bytes.div_ceil(BLOCK_BYTES)).map(|_| block()).collect(),
        }
    }

    pub(super) fn padded_bytes(&self) -> usize {
        self.blocks.len() * BLOCK_BYTES
    }

    /// The definition, on one padded row.
    pub(super) fn hash(&self, row: &[u8]) -> u64 {
        let mut lanes = self.start;
        for (index, (word, key)) in
            row.as_chunks().0.iter().zip(self.blocks.as_flattened()).enumerate()
        {
            let word = u64::from_le_bytes(*word);
            let (keyed, lane) = (word ^ key, index % LANES);
            lanes[lane] = lanes[lane].wrapping_add((keyed & 0xFFFF_FFFF) * (keyed >> 32));
            // A product can be zero. The word itself goes to the next lane, so none is ever lost.
            lanes[lane ^ 1] = lanes[lane ^ 1].wrapping_add(word);
        }
        finish(lanes)
    }

    /// The sum of the hashes of padded rows that lie end to end.
    pub(super) fn sum(&self, rows: &[u8], limit: VectorLevel) -> u64 {
        match limit.instructions().filter(|_| cfg!(target_endian = "little")) {
            Some(level) => dispatch!(level, simd => self.sum_with(simd, rows)),
            None => rows
                .chunks_exact(self.padded_bytes())
                .fold(0, |sum, row| sum.wrapping_add(self.hash(row))),
        }
    }

    #[inline(always)]
    fn sum_with<S: Simd>(&self, simd: S, rows: &[u8]) -> u64 {
        let mut sum = 0u64;
        for row in rows.chunks_exact(self.padded_bytes()) {
            let (mut products, mut words) =
                (u64x4::from_slice(simd, &self.start), u64x4::splat(simd, 0));
            for (block, keys) in row.as_chunks::<BLOCK_BYTES>().0.iter().zip(&self.blocks) {
                let block: u64x4<S> = u8x32::from_slice(simd, block).bitcast();
                let keyed = block ^ u64x4::from_slice(simd, keys);
                products += (keyed & 0xFFFF_FFFF) * (keyed >> 32);
                words += block;
            }
            let (products, words) = (products.to_array(), words.to_array());
            sum = sum.wrapping_add(finish(std::array::from_fn(|lane| {
                products[lane].wrapping_add(words[lane ^ 1])
            })));
        }
        sum
    }
}

/// Folds the lanes into one word, and lets every bit reach every other.
#[inline(always)]
fn finish([a, b, c, d]: [u64; LANES]) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let folded = fold(a, b).wrapping_add(fold(c, d));
    let mixed = (folded ^ folded >> 37).wrapping_mul(0x1656_6791_9E37_79F9);
    mixed ^ mixed >> 32
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Keys;
    use crate::{Draws, Random, VectorLevel};

    #[test]
    fn every_instruction_set_gives_the_plain_sum() {
        let mut draws = Draws::seeded(1);
        for width in (8..400).step_by(7) {
            let keys = Keys::new(draws.bits(), width);
            let rows: Vec<u8> = (0..keys.padded_bytes() * 9)
                .map(|_| [0, 0xFF, 0xFF, draws.bits() as u8][width % 4])
                .collect();
            for level in
                [VectorLevel::Baseline, VectorLevel::Sse4, VectorLevel::Avx2, VectorLevel::Best]
            {
                assert_eq!(
                    keys.sum(&rows, level),
                    keys.sum(&rows, VectorLevel::Scalar),
                    "{width} bytes on {level:?}"
                );
            }
        }
    }

    #[test]
    fn no_two_rows_with_up_to_two_bits_set_collide_and_one_bit_flips_half() {
        let (keys, mut seen, mut flipped) = (Keys::new(7, 96), BTreeSet::new(), 0);
        let hash = |bits: [usize; 2]| {
            let mut row = [0u8; 96];
            bits.iter().for_each(|bit| row[bit / 8] |= 1 << (bit % 8));
            keys.hash(&row)
        };
        for first in 0..768 {
            assert!((first..768).all(|second| seen.insert(hash([first, second]))));
            flipped += (hash([first; 2]) ^ keys.hash(&[0; 96])).count_ones();
        }
        assert!((31 * 768..33 * 768).contains(&flipped), "{flipped}");
    }
}
