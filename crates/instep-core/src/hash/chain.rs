//! The hash of one entity: a chain of wide multiplications, one for each 16 bytes.
//!
//! The step is wyhash's. It needs no buffer, so values are hashed field by field where they lie.
//! Putting them into rows for vector instructions costs as much as all of this.

use xxhash_rust::xxh3::xxh3_64;

use crate::Id;
use crate::state::codec::SHORT_BYTES;
use crate::state::traits::Sink;
use crate::state::writer::TooNew;
use crate::versions::Versions;

const BLOCK_BYTES: usize = 16;
const _: () = assert!(SHORT_BYTES == 2 * BLOCK_BYTES);
const KEY: u64 = 0x2D35_8DCC_AA6C_78A5;

/// An entity's hash so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Chain(u64);

impl Chain {
    /// Where a table's entities start. It follows from their components' keys, so a tag counts.
    pub(super) fn start<'a>(keys: impl Iterator<Item = &'a str>) -> Chain {
        keys.fold(Chain(0x8BB8_4B93_962E_ACC9), |chain, key| chain.word(xxh3_64(key.as_bytes())))
    }

    #[inline(always)]
    fn block(self, first: u64, second: u64) -> Chain {
        let product = u128::from(first ^ KEY) * u128::from(second ^ self.0);
        Chain(product as u64 ^ (product >> 64) as u64)
    }

    #[inline(always)]
    pub(crate) fn word(self, word: u64) -> Chain {
        self.block(word, 0)
    }

    /// Takes bytes, padded with zeros to whole blocks.
    #[inline(always)]
    pub(crate) fn bytes(self, bytes: &[u8]) -> Chain {
        let take = |chain: Chain, block: u128| chain.block(block as u64, (block >> 64) as u64);
        let (blocks, rest) = bytes.as_chunks::<BLOCK_BYTES>();
        let chain = blocks.iter().copied().map(u128::from_le_bytes).fold(self, take);
        match rest {
            [] => chain,
            _ => take(chain, rest.iter().rfold(0, |block, &byte| block << 8 | u128::from(byte))),
        }
    }

    /// Takes the first `length` of some bytes. Those after it are read but masked, which is
    /// quicker than a copy whose length varies.
    #[inline(always)]
    pub(crate) fn first(self, bytes: &[u8], length: usize) -> Chain {
        let (whole, rest) = bytes.split_at(length - length % BLOCK_BYTES);
        match (length % BLOCK_BYTES, rest.first_chunk()) {
            (0, _) | (_, None) => self.bytes(&bytes[..length]),
            (kept, Some(last)) => {
                let last = u128::from_le_bytes(*last) & ((1 << (8 * kept)) - 1);
                self.bytes(whole).block(last as u64, (last >> 64) as u64)
            }
        }
    }

    /// The same for the encoding of a value whose length varies, which is never empty.
    #[inline]
    pub(crate) fn varying(self, bytes: &[u8], length: usize) -> Chain {
        match length {
            ..=BLOCK_BYTES => self.first(bytes, length).word(0),
            _ if length <= SHORT_BYTES => self.first(bytes, length),
            _ => self.word(xxh3_64(&bytes[..length])),
        }
    }

    /// The hashes are added up, so a last step lets every bit of the id reach every other.
    #[inline(always)]
    pub(crate) fn finish(self, id: Id) -> u64 {
        self.word(id.get()).word(0).0
    }
}

/// A sink that does what [`Chain::bytes`] would do with the encoding of one value.
///
/// For most types every length is a constant, so all that is left of this is loads, shifts and
/// multiplications.
pub(crate) struct Feeder {
    chain: Chain,
    /// The block's first word, once that is whole.
    first: Option<u64>,
    word: u64,
    /// The bits of `word` that are taken: fewer than all.
    taken: u32,
    version: Versions,
    too_new: Option<&'static str>,
}

impl Feeder {
    #[inline(always)]
    pub(crate) fn new(chain: Chain, version: Versions) -> Feeder {
        Feeder { chain, first: None, word: 0, taken: 0, version, too_new: None }
    }

    /// Appends a number of 8 to 64 bits.
    #[inline(always)]
    fn push(&mut self, number: u64, bits: u32) {
        self.word |= number << self.taken;
        let room = u64::BITS - self.taken;
        if bits < room {
            self.taken += bits;
            return;
        }
        match self.first.take() {
            Some(first) => self.chain = self.chain.block(first, self.word),
            None => self.first = Some(self.word),
        }
        (self.word, self.taken) = (number.unbounded_shr(room), bits - room);
    }

    #[inline(always)]
    pub(crate) fn finish(self) -> Result<Chain, TooNew> {
        TooNew::at(self.too_new, self.version)?;
        Ok(match self.first {
            Some(first) => self.chain.block(first, self.word),
            None if self.taken > 0 => self.chain.word(self.word),
            None => self.chain,
        })
    }
}

impl Sink for Feeder {
    #[inline(always)]
    fn version(&self) -> Versions {
        self.version
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        for &word in words {
            self.push(u64::from_le_bytes(word), u64::BITS);
        }
        if !rest.is_empty() {
            let mut word = [0; 8];
            word[..rest.len()].copy_from_slice(rest);
            self.push(u64::from_le_bytes(word), 8 * rest.len() as u32);
        }
    }

    #[inline(always)]
    fn zeros(&mut self, count: usize) {
        for _ in 0..count / 8 {
            self.push(0, u64::BITS);
        }
        self.put(&[0; 8][..count % 8]);
    }

    #[inline(always)]
    fn too_new(&mut self, place: &'static str) {
        self.too_new = Some(place);
    }
}

#[cfg(test)]
mod tests {
    use super::{Chain, Feeder, KEY};
    use crate::state::traits::Sink;
    use crate::versions::Versions;
    use crate::{Draws, Id, Random};

    fn start() -> Chain {
        Chain::start(["a"].into_iter())
    }

    fn hash(id: u64, bytes: &[u8]) -> u64 {
        start().bytes(bytes).finish(Id::new(id).unwrap())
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

    #[test]
    fn a_feeder_agrees_with_the_definition_however_the_bytes_are_cut() {
        let mut draws = Draws::seeded(1);
        for round in 0..20_000 {
            let (mut feeder, mut all) = (Feeder::new(start(), Versions::FIRST), Vec::new());
            for _ in 0..draws.below(9) {
                let length = draws.below(20) as usize;
                if draws.below(5) == 0 {
                    feeder.zeros(length);
                    all.resize(all.len() + length, 0);
                } else {
                    let byte = |_| [0, 0xFF, 0x80, draws.bits() as u8][round % 4];
                    let piece: Vec<u8> = (0..length).map(byte).collect();
                    feeder.put(&piece);
                    all.extend(piece);
                }
            }
            let (expected, length) = (start().bytes(&all), all.len());
            assert_eq!(feeder.finish().unwrap(), expected, "{all:?}");
            all.resize(length + draws.below(20) as usize, 0xFF);
            assert_eq!(start().first(&all, length), expected, "{all:?}");
        }
    }

    #[test]
    fn rows_that_differ_in_up_to_two_bits_are_spread() {
        for ground in [0, 0xFF] {
            let flipped = |bits: [usize; 2]| {
                let mut row = [0u8; 64];
                bits.iter().for_each(|bit| row[bit / 8] |= 1 << (bit % 8));
                hash(1, &row.map(|byte| byte ^ ground))
            };
            assert_spread((0..512).flat_map(|a| (a..512).map(move |b| flipped([a, b]))).collect());
        }
    }

    #[test]
    fn each_bit_of_an_id_or_a_value_flips_each_bit_of_the_hash_half_the_time() {
        for bit in 0..64 + 256 {
            let mut flips = [0; 64];
            for id in 2..402 {
                let mut row = [0u8; 32];
                let before = hash(3 * id, &row);
                let after = match usize::checked_sub(bit, 64) {
                    Some(bit) => {
                        row[bit / 8] = 1 << (bit % 8);
                        hash(3 * id, &row)
                    }
                    None => hash((3 * id) ^ (1 << bit), &row),
                };
                (0..64).for_each(|out| flips[out] += (before ^ after) >> out & 1);
            }
            assert!(flips.iter().all(|count| (140..260).contains(count)), "{bit}: {flips:?}");
        }
    }

    #[test]
    fn small_ids_and_values_are_spread_in_either_word() {
        let pairs = (1..=300).flat_map(|id| (1..=300u64).map(move |value| (id, value)));
        let in_both = |(id, value): (u64, u64)| {
            [0, 64].map(|shift| hash(id, &(u128::from(value) << shift).to_le_bytes()))
        };
        assert_spread(pairs.flat_map(in_both).collect());
    }

    #[test]
    fn moving_or_swapping_an_amount_between_two_entities_changes_the_sum() {
        let sum = |id: u64, ours: u64, theirs: u64| {
            hash(id, &ours.to_le_bytes()).wrapping_add(hash(id + 1, &theirs.to_le_bytes()))
        };
        let amounts = (0..200).flat_map(|ours| (0..200).map(move |theirs| (ours, theirs)));
        assert_spread(amounts.flat_map(|(a, b)| [1, 3, 1 << 40].map(|id| sum(id, a, b))).collect());
    }

    #[test]
    fn no_likely_word_makes_the_chain_forget() {
        // The first block is the only one that differs, so only the chain can carry it on.
        let after_a_run_of = |word: u64| {
            let after = |first: u64| {
                let run = [word.to_le_bytes(); 64].concat();
                hash(1, &[&u128::from(first).to_le_bytes()[..], &run].concat())
            };
            (0..2000).map(after).collect::<Vec<u64>>()
        };
        for word in [0, 1, u64::MAX, 1 << 63, u64::MAX >> 1, u64::MAX << 32] {
            assert_spread(after_a_run_of(word));
        }
        // These two multiply by zero and by all ones, which shows that the check above can fail.
        for word in [KEY, !KEY] {
            assert!(after_a_run_of(word).windows(2).all(|pair| pair[0] == pair[1]));
        }
    }
}
