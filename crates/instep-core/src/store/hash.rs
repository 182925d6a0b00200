//! The hash of live state.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::column::Spool;
use super::{Store, Table};
use crate::hash::{HashVersion, TableHasher, combine};
use crate::state::writer::TooNew;
use crate::{RunOptions, StateHash};

/// The hash, and the number of bytes that it covers.
pub(crate) fn of_store(
    store: &Store,
    version: HashVersion,
    options: &RunOptions,
) -> Result<(StateHash, u64), TooNew> {
    let (types, tables) = (&store.types, store.tables());
    let hasher = |table: &Table<'_>| {
        TableHasher::new(&types.schema, table.columns.iter().map(|(place, _)| *place), version)
    };
    let hashers = Vec::from_iter(tables.iter().map(hasher));
    let pieces = tables.iter().zip(&hashers).flat_map(|table| {
        let rows = table.0.ids.len();
        let chunk_rows = options.chunk_rows(rows);
        (0..rows)
            .step_by(chunk_rows)
            .map(move |start| (table, start..rows.min(start.saturating_add(chunk_rows))))
    });
    let entities: usize = tables.iter().map(|table| table.ids.len()).sum();
    let sums =
        options.map(entities, pieces.collect(), |(table, rows)| sum_rows(table, rows, options));
    let (mut sum, mut state_bytes) = (0u64, (entities * size_of::<u64>()) as u64);
    for part in sums {
        let (part, bytes) = part?;
        (sum, state_bytes) = (sum.wrapping_add(part), state_bytes + bytes);
    }
    let (mut bytes, mut encoded) = (Vec::with_capacity(256), Ok(()));
    let hash = combine(&types.schema, (entities, sum), |place| {
        bytes.clear();
        encoded = encoded.and(types.singletons[place].encode(&store.world, &mut bytes));
        state_bytes += bytes.len() as u64;
        xxh3_64(&bytes)
    });
    encoded.map(|()| (hash, state_bytes))
}

fn sum_rows(
    (table, hasher): (&Table<'_>, &TableHasher),
    rows: Range<usize>,
    options: &RunOptions,
) -> Result<(u64, u64), TooNew> {
    let (mut spool, mut encoded, first) = (Spool::default(), Ok(()), rows.start);
    let instructions = options.vector().instructions();
    let sum = hasher.sum(&table.ids[rows], instructions, &mut |column, batch, slots| {
        let (_, cells) = &table.columns[column];
        // Passing every result on would stall, since it is read in larger pieces than it was written in.
        if let Err(cause) = cells.fill(first + batch.start..first + batch.end, slots, &mut spool) {
            encoded = encoded.and(Err(cause));
        }
    });
    encoded.map(|()| (sum, spool.hashed_bytes))
}
