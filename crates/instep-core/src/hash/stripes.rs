//! The hash of one entity's row: XXH3's vector step over its stripes, and three wide multiplications.

use std::hint::black_box;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u64x4};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The most entities that are hashed at a time.
pub(crate) const BATCH_ROWS: usize = 64;
pub(super) const STRIPE_BYTES: usize = size_of::<Lanes>();
const LOW_HALF: u64 = u32::MAX as u64;
/// So many rows share one pass over the secret.
const ROWS_AT_ONCE: usize = 4;

type Lanes = [u64; 4];
type Stripe = [u8; STRIPE_BYTES];

/// What a table's rows are mixed with. It follows from their components' keys, so a tag counts.
pub(super) struct Secret {
    start: Lanes,
    stripes: Vec<Lanes>,
}

/// The two halves of a product, xored.
#[inline(always)]
pub(super) fn fold(one: u64, other: u64) -> u64 {
    let product = u128::from(one) * u128::from(other);
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn lane(stripe: &Stripe, lane: usize) -> u64 {
    u64::from_le_bytes(stripe.as_chunks().0[lane])
}

#[inline(always)]
fn fold_all([a, b, c, d]: Lanes) -> u64 {
    fold(fold(a, b), fold(c, d))
}

#[inline(always)]
fn add_folds(sum: u64, rows: &[Lanes; ROWS_AT_ONCE]) -> u64 {
    rows.iter().map(|&lanes| fold_all(lanes)).fold(sum, u64::wrapping_add)
}

/// Hashes are added up, so every bit of a row, its id included, must reach every bit of its hash. The
/// lanes are added too, or one that is zero would hide the others.
#[inline(always)]
fn merge(lanes: Lanes) -> u64 {
    lanes.into_iter().fold(fold_all(lanes), u64::wrapping_add)
}

impl Secret {
    pub(super) fn new<'a>(keys: impl Iterator<Item = &'a str>, row_bytes: usize) -> Secret {
        let seed = keys.fold(0, |seed, key| xxh3_64_with_seed(key.as_bytes(), seed));
        let lanes = |place: usize| {
            let number = |lane: usize| (4 * place + lane) as u64;
            std::array::from_fn(|lane| xxh3_64_with_seed(&number(lane).to_le_bytes(), seed))
        };
        Secret { start: lanes(0), stripes: (1..=row_bytes / STRIPE_BYTES).map(lanes).collect() }
    }

    /// The sum of the hashes of at most a batch of rows.
    pub(super) fn sum(&self, rows: &[u8], instructions: Option<Level>) -> u64 {
        let (mut rows, length, mut sum) = (rows.as_chunks().0, self.stripes.len(), 0u64);
        if let Some(level) = instructions.filter(|_| rows.len() >= ROWS_AT_ONCE * length) {
            let groups;
            (groups, rows) = rows.split_at(rows.len() - rows.len() % (ROWS_AT_ONCE * length));
            // With its length known, a row needs no loop, and the secret stays in registers.
            sum = dispatch!(level, simd => match self.stripes.as_slice() {
                secret @ [_] => self.sum_with(simd, groups, secret),
                secret @ [_, _] => self.sum_with(simd, groups, secret),
                secret @ [_, _, _] => self.sum_with(simd, groups, secret),
                secret @ [_, _, _, _] => self.sum_with(simd, groups, secret),
                secret @ [_, _, _, _, _] => self.sum_with(simd, groups, secret),
                secret @ [_, _, _, _, _, _] => self.sum_with(simd, groups, secret),
                secret => self.sum_with(simd, groups, secret),
            });
        }
        rows.chunks_exact(length)
            .map(|row| merge(self.accumulate(row)))
            .fold(sum, u64::wrapping_add)
    }

    /// The definition, which the kernel must agree with.
    fn accumulate(&self, row: &[Stripe]) -> Lanes {
        let mut lanes = self.start;
        for (stripe, secret) in row.iter().zip(&self.stripes) {
            for (place, secret) in secret.iter().enumerate() {
                let (word, mixed) = (lane(stripe, place), lane(stripe, place) ^ secret);
                lanes[place] = lanes[place].wrapping_add((mixed & LOW_HALF) * (mixed >> 32));
                lanes[place ^ 1] = lanes[place ^ 1].wrapping_add(word);
            }
        }
        lanes
    }

    /// The sum over whole groups of rows. `secret` is its own stripes.
    #[inline(always)]
    fn sum_with<S: Simd>(&self, simd: S, rows: &[Stripe], secret: &[Lanes]) -> u64 {
        // Lanes are quicker to read back from memory than to take out of a vector. Each group's
        // are folded while the next is on the vector units. Zeros fold to zero.
        let mut kept = [Lanes::default(); ROWS_AT_ONCE];
        let (mut folds, mut sums) = (0, u64x4::splat(simd, 0));
        for group in rows.chunks_exact(ROWS_AT_ONCE * secret.len()) {
            let all = self.accumulate_with(simd, group, secret);
            folds = add_folds(folds, &kept);
            for (lanes, kept) in all.into_iter().zip(black_box(&mut kept)) {
                lanes.store_array(kept);
                sums += lanes;
            }
        }
        sums.to_array().into_iter().fold(add_folds(folds, &kept), u64::wrapping_add)
    }

    #[inline(always)]
    fn accumulate_with<S: Simd>(
        &self,
        simd: S,
        rows: &[Stripe],
        secret: &[Lanes],
    ) -> [u64x4<S>; ROWS_AT_ONCE] {
        let length = secret.len();
        let (first, rest) = rows.split_at(length);
        let (second, rest) = rest.split_at(length);
        let (third, rest) = rest.split_at(length);
        let rows = [first, second, third, &rest[..length]];
        let mut products = [u64x4::from_slice(simd, &self.start); ROWS_AT_ONCE];
        let mut words = [u64x4::splat(simd, 0); ROWS_AT_ONCE];
        for (stripe, secret) in (0..length).zip(secret) {
            let secret = u64x4::from_slice(simd, secret);
            for row in 0..ROWS_AT_ONCE {
                let word = u64x4::from_fn(simd, |place| lane(&rows[row][stripe], place));
                let mixed = word ^ secret;
                products[row] += (mixed & LOW_HALF) * (mixed >> 32);
                words[row] += word;
            }
        }
        for (products, words) in products.iter_mut().zip(words) {
            *products += words.slide_within_blocks::<1>(words);
        }
        products
    }
}

#[cfg(test)]
mod tests {
    use super::{STRIPE_BYTES, Secret, merge};
    use crate::{Draws, Random, VectorLevel};

    const WORDS: usize = 12;
    /// Its last word is the id.
    type Row = [u64; WORDS];

    fn hashes(rows: impl IntoIterator<Item = Row>) -> Vec<u64> {
        let (secret, level) = (Secret::new(["a"].into_iter(), 8 * WORDS), VectorLevel::Best);
        let hash =
            |row: Row| secret.sum(row.map(u64::to_le_bytes).as_flattened(), level.instructions());
        rows.into_iter().map(hash).collect()
    }

    /// Neither half of the hashes may collide much more often than chance has it.
    #[track_caller]
    fn assert_spread(hashes: Vec<u64>) {
        let expected = hashes.len().pow(2) >> 33;
        for (mask, most) in
            [(u64::MAX, 0), (u64::MAX << 32, 2 * expected + 8), (u64::MAX >> 32, 2 * expected + 8)]
        {
            let mut masked: Vec<u64> = hashes.iter().map(|hash| hash & mask).collect();
            masked.sort_unstable();
            masked.dedup();
            assert!(hashes.len() - masked.len() <= most, "{} of {}", masked.len(), hashes.len());
        }
    }

    fn row_with(ground: u64, changes: &[(usize, u64)]) -> Row {
        let mut row = [ground; WORDS];
        changes.iter().for_each(|&(place, word)| row[place] = word);
        row
    }

    fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..count).flat_map(move |one| (one + 1..count).map(move |other| (one, other)))
    }

    #[test]
    fn every_instruction_set_gives_the_plain_sum() {
        let mut draws = Draws::seeded(1);
        for round in 0..2000 {
            let (stride, count) = (STRIPE_BYTES * (1 + round % 9), draws.below(65) as usize);
            let secret = Secret::new([&*round.to_string()].into_iter(), stride);
            let byte = |_| [0xFF, 0x80, draws.bits() as u8][(round % 7).min(2)];
            let rows: Vec<u8> = (0..stride * count).map(byte).collect();
            let expected = secret.sum(&rows, None);
            for level in
                [VectorLevel::Baseline, VectorLevel::Sse4, VectorLevel::Avx2, VectorLevel::Best]
            {
                assert_eq!(secret.sum(&rows, level.instructions()), expected, "{round} {level:?}");
            }
        }
    }

    #[test]
    fn rows_that_differ_in_two_bits_are_spread() {
        for ground in [0, u64::MAX] {
            assert_spread(hashes(pairs(64 * WORDS).map(|bits| {
                let mut row = [ground; WORDS];
                [bits.0, bits.1].iter().for_each(|bit| row[bit / 64] ^= 1 << (bit % 64));
                row
            })));
        }
    }

    #[test]
    fn each_bit_of_a_row_flips_each_bit_of_the_hash_half_the_time() {
        for bit in 0..64 * WORDS {
            let rows = || (2..402).map(|id| row_with(0, &[(WORDS - 1, 3 * id)]));
            let flipped = rows().map(|mut row| {
                row[bit / 64] ^= 1 << (bit % 64);
                row
            });
            let mut flips = [0; 64];
            for (before, after) in hashes(rows()).into_iter().zip(hashes(flipped)) {
                (0..64).for_each(|out| flips[out] += (before ^ after) >> out & 1);
            }
            assert!(flips.iter().all(|count| (140..260).contains(count)), "{bit}: {flips:?}");
        }
    }

    /// Both orders of every two values are among the rows, and so is each value's negation and complement.
    #[test]
    fn swapped_and_negated_fields_are_spread() {
        let small = (1..=10u64).flat_map(|value| [value, (2 * value) << 32]);
        let values: Vec<u64> = small.flat_map(|value| [value, value.wrapping_neg()]).collect();
        let rows = pairs(WORDS).flat_map(|(one, other)| {
            let both = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b)));
            both.map(move |(a, b)| row_with(0, &[(one, a), (other, b)]))
        });
        assert_spread(hashes(rows));
    }

    #[test]
    fn moving_or_swapping_an_amount_between_two_entities_changes_the_sum() {
        for place in 0..4 {
            let mut sums = Vec::new();
            for id in [1, 3, 1 << 40] {
                let [ours, theirs] = [id, id + 1].map(|id| {
                    hashes((0..200).map(|amount| row_with(0, &[(place, amount), (WORDS - 1, id)])))
                });
                sums.extend(ours.iter().flat_map(|a| theirs.iter().map(|b| a.wrapping_add(*b))));
            }
            assert_spread(sums);
        }
    }

    /// A word that equals its secret multiplies by zero, and its complement by the most.
    #[test]
    fn no_word_hides_another() {
        let secret = Secret::new(["a"].into_iter(), 8 * WORDS);
        for (place, &key) in secret.stripes.as_flattened().iter().enumerate() {
            let others = || (0..WORDS).filter(move |&other| other != place);
            let rows = [key, !key, key << 32 >> 32].into_iter().flat_map(|word| {
                let changes = others().flat_map(|other| (1..100).map(move |value| (other, value)));
                changes.map(move |change| row_with(0, &[(place, word), change]))
            });
            assert_spread(hashes(rows));
        }
        for (zero, other) in pairs(4).flat_map(|(a, b)| [(a, b), (b, a)]) {
            assert_spread(Vec::from_iter((1..1000u64).map(|value| {
                let mut lanes = secret.start;
                (lanes[zero], lanes[other]) = (0, value.wrapping_mul(secret.start[0] | 1));
                merge(lanes)
            })));
        }
    }
}
