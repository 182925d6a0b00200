//! The hash of one entity under version 1 of the core: a chain of wyhash's steps.

use xxhash_rust::xxh3::xxh3_64;

use super::rows::{Layout, Slot};
use super::stripes::fold;
use crate::state::codec::SHORT_BYTES;

const BLOCK_BYTES: usize = 16;
const KEY: u64 = 0x2D35_8DCC_AA6C_78A5;

fn step(chain: u64, block: u128) -> u64 {
    fold(block as u64 ^ KEY, (block >> 64) as u64 ^ chain)
}

/// Where a table's entities start. It follows from their components' keys, so a tag counts.
pub(super) fn start<'a>(keys: impl Iterator<Item = &'a str>) -> u64 {
    keys.fold(0x8BB8_4B93_962E_ACC9, |chain, key| step(chain, xxh3_64(key.as_bytes()).into()))
}

/// Takes the first `length` of some bytes, padded with zeros to whole blocks.
#[inline]
fn take(mut chain: u64, bytes: &[u8], length: usize) -> u64 {
    for (block, start) in bytes.as_chunks().0.iter().zip((0..length).step_by(BLOCK_BYTES)) {
        let excess = (start + BLOCK_BYTES).saturating_sub(length);
        chain = step(chain, u128::from_le_bytes(*block) & u128::MAX >> (8 * excess));
    }
    chain
}

/// The sum over the first `count` rows. At least a block of bytes follows the last.
pub(super) fn sum(start: u64, layout: &Layout, rows: &[u8], count: usize) -> u64 {
    let hash = |row: &[u8]| {
        let component = |chain, slot: &Slot| {
            let bytes = &row[slot.start..];
            let is_digest = || bytes[SHORT_BYTES] == 1;
            let varying = || if is_digest() { size_of::<u64>() } else { SHORT_BYTES };
            take(chain, bytes, slot.size.unwrap_or_else(varying))
        };
        let chain = layout.slots.iter().fold(start, component);
        step(take(chain, &row[layout.id_start..], size_of::<u64>()), 0)
    };
    (0..count).map(|row| hash(&rows[row * layout.stride..])).fold(0, u64::wrapping_add)
}
