//! The hash of encoded state.

use std::ops::Range;

use fearless_simd::Level;
use xxhash_rust::xxh3::xxh3_64;

use super::body::{Body, Encoded, Table};
use super::header::Header;
use crate::StateHash;
use crate::hash::{HashVersion, Slots, TableHasher, combine};

pub(crate) fn of_body(header: &Header, body: &Body) -> StateHash {
    let (schema, version) = (&header.schema, HashVersion::of(header.fingerprint));
    let sum_table = |Table { components, ids, columns }: &Table| {
        let hasher = TableHasher::new(schema, components.iter().copied(), version);
        hasher.sum(ids, (Some(Level::new()), &mut Vec::new()), &mut |column, rows, slots| {
            fill(&columns[column], rows, slots)
        })
    };
    let sum = body.tables.iter().map(sum_table).fold(0, u64::wrapping_add);
    combine(schema, (body.entity_count(), sum), |place| xxh3_64(&body.singletons[place]))
}

fn fill(column: &Encoded, rows: Range<usize>, mut slots: Slots<'_>) {
    match column {
        Encoded::Fixed { size: 0, .. } => {}
        Encoded::Fixed { size, bytes } => {
            let bytes = &bytes[rows.start * size..];
            let has_spare = bytes.len() >= rows.len() * size + size_of::<u64>();
            match size.div_ceil(size_of::<u64>()) * usize::from(has_spare) {
                1 => fill_words::<8>(bytes, *size, slots),
                2 => fill_words::<16>(bytes, *size, slots),
                3 => fill_words::<24>(bytes, *size, slots),
                4 => fill_words::<32>(bytes, *size, slots),
                5 => fill_words::<40>(bytes, *size, slots),
                6 => fill_words::<48>(bytes, *size, slots),
                _ => {
                    let both = slots.fixed(*size).zip(bytes.chunks_exact(*size));
                    both.for_each(|(slot, value)| slot.copy_from_slice(value));
                }
            }
        }
        Encoded::Varying { ends, bytes } => {
            let mut start = rows.start.checked_sub(1).map_or(0, |before| ends[before]);
            for (slot, &end) in slots.varying().zip(&ends[rows]) {
                slot.put(&bytes[start..], end - start);
                start = end;
            }
        }
    }
}

/// Copies each value as `N` bytes, which is its size in whole words. A copy whose length is known needs no call.
fn fill_words<const N: usize>(bytes: &[u8], size: usize, mut slots: Slots<'_>) {
    for (slot, start) in slots.fixed(N).zip((0..).step_by(size)) {
        slot.copy_from_slice(&bytes[start..][..N]);
    }
}
