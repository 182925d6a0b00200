//! The hash of live state, taken from the values where they lie.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::{Store, Table};
use crate::hash::{BATCH_ROWS, Spool, combine, start};
use crate::prefetch::prefetch;
use crate::schema::StateSchema;
use crate::state::writer::TooNew;
use crate::{RunOptions, StateHash};

/// The hash, and the number of bytes that it covers.
pub(crate) fn of_store(store: &Store, options: &RunOptions) -> Result<(StateHash, u64), TooNew> {
    let (types, tables) = (&store.types, store.tables());
    let chunk_rows = options.chunk_rows.get();
    let pieces = tables.iter().flat_map(|table| {
        let rows = table.ids.len();
        (0..rows)
            .step_by(chunk_rows)
            .map(move |start| (table, start..rows.min(start.saturating_add(chunk_rows))))
    });
    let sums = options.map(pieces.collect(), |(table, rows)| sum_rows(&types.schema, table, rows));
    let entities: usize = tables.iter().map(|table| table.ids.len()).sum();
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
    schema: &StateSchema,
    table: &Table<'_>,
    rows: Range<usize>,
) -> Result<(u64, u64), TooNew> {
    let start = start(schema, table.columns.iter().map(|(place, _)| *place));
    let (mut sum, mut spool) = (0u64, Spool::new());
    for (first, ids) in rows.clone().step_by(BATCH_ROWS).zip(table.ids[rows].chunks(BATCH_ROWS)) {
        let mut chains = [start; BATCH_ROWS];
        for (_, cells) in &table.columns {
            cells.hash(first, &mut chains[..ids.len()], &mut spool)?;
        }
        for (chain, id) in chains.iter().zip(ids) {
            prefetch(std::slice::from_ref(id), BATCH_ROWS);
            sum = sum.wrapping_add(chain.finish(*id));
        }
    }
    Ok((sum, spool.hashed_bytes))
}
