//! The hash of all state.
//!
//! Each entity is hashed alone, as a row, and the rows' hashes are summed, so neither storage
//! order nor threads can matter. `docs/formats.md` has the definition. [`of_snapshot`] is that
//! definition written plainly; [`of_store`] is the fast way to the same number.

use std::ops::Range;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::rules::Rules;
use crate::schema::{Entry, Schema};
use crate::snapshot::{Body, Encoded};
use crate::state::codec::TooNew;
use crate::store::{Store, Table};
use crate::{RunOptions, StateHash};

/// A value whose length varies stands in its row as a hash of this length.
pub(crate) const DIGEST_BYTES: usize = 8;
const ID_BYTES: usize = 8;
/// Rows are encoded about this many bytes at a time, to stay in the first-level cache.
const BATCH_BYTES: usize = 16 * 1024;
const CACHE_LINE_BYTES: usize = 64;

/// Rows being put together, a column at a time.
pub(crate) struct Batch {
    pub(crate) rows: Vec<u8>,
    pub(crate) stride: usize,
    /// Room for one column of values whose length varies.
    pub(crate) bytes: Vec<u8>,
    pub(crate) ends: Vec<usize>,
}

fn slot_bytes(entry: &Entry) -> usize {
    entry.shape.size().unwrap_or(DIGEST_BYTES)
}

fn append_counted(bytes: &[u8], to: &mut Vec<u8>) {
    to.extend((bytes.len() as u64).to_le_bytes());
    to.extend(bytes);
}

/// The seed of a table's rows. It covers the keys, so an empty tag counts.
fn seed(schema: &Schema, components: impl Iterator<Item = u16>) -> u64 {
    let mut keys = Vec::new();
    components.for_each(|place| {
        append_counted(schema.components[usize::from(place)].key.as_bytes(), &mut keys)
    });
    xxh3_64(&keys)
}

fn combine(schema: &Schema, entities: usize, row_sum: u64, singletons: &[Vec<u8>]) -> StateHash {
    let mut bytes = [(entities as u64).to_le_bytes(), row_sum.to_le_bytes()].concat();
    for (entry, value) in schema.singletons.iter().zip(singletons) {
        append_counted(entry.key.as_bytes(), &mut bytes);
        bytes.extend(xxh3_64(value).to_le_bytes());
    }
    StateHash(xxh3_64(&bytes))
}

pub(crate) fn of_snapshot(schema: &Schema, body: &Body) -> StateHash {
    let (mut sum, mut row) = (0u64, Vec::new());
    for table in &body.tables {
        let seed = seed(schema, table.components.iter().copied());
        for (index, id) in table.ids.iter().enumerate() {
            row.clear();
            row.extend(id.get().to_le_bytes());
            for column in &table.columns {
                match column {
                    Encoded::Fixed { .. } => row.extend_from_slice(column.row(index)),
                    Encoded::Varying { .. } => row.extend(xxh3_64(column.row(index)).to_le_bytes()),
                }
            }
            sum = sum.wrapping_add(xxh3_64_with_seed(&row, seed));
        }
    }
    combine(schema, body.entity_count(), sum, &body.singletons)
}

pub(crate) fn of_store(
    rules: &Rules,
    store: &Store,
    options: &RunOptions,
) -> Result<StateHash, TooNew> {
    let tables = store.tables();
    let chunk_rows = options.chunk_rows.get();
    let pieces = tables.iter().flat_map(|table| {
        let rows = table.ids.len();
        (0..rows)
            .step_by(chunk_rows)
            .map(move |start| (table, start..rows.min(start.saturating_add(chunk_rows))))
    });
    let sums = options.map(pieces.collect(), |(table, rows)| sum_rows(&rules.schema, table, rows));
    let sum =
        sums.into_iter().try_fold(0u64, |sum, part| part.map(|part| sum.wrapping_add(part)))?;
    let mut singletons = vec![Vec::new(); rules.singletons.len()];
    rules
        .singletons
        .iter()
        .zip(&mut singletons)
        .try_for_each(|(singleton, bytes)| singleton.encode(&store.world, bytes))?;
    Ok(combine(&rules.schema, tables.iter().map(|table| table.ids.len()).sum(), sum, &singletons))
}

fn sum_rows(schema: &Schema, table: &Table<'_>, rows: Range<usize>) -> Result<u64, TooNew> {
    let seed = seed(schema, table.columns.iter().map(|(place, _)| *place));
    let slot = |place: u16| slot_bytes(&schema.components[usize::from(place)]);
    let width = ID_BYTES + table.columns.iter().map(|(place, _)| slot(*place)).sum::<usize>();
    let stride = width.next_multiple_of(CACHE_LINE_BYTES);
    let batch_rows = (BATCH_BYTES / stride).clamp(1, rows.len());
    let mut batch =
        Batch { rows: vec![0; batch_rows * stride], stride, bytes: Vec::new(), ends: Vec::new() };
    let mut sum = 0u64;
    for start in rows.clone().step_by(batch_rows) {
        let part = start..rows.end.min(start + batch_rows);
        for (identity, row) in
            table.ids[part.clone()].iter().zip(batch.rows.chunks_exact_mut(stride))
        {
            row[..ID_BYTES].copy_from_slice(&identity.0.get().to_le_bytes());
        }
        let mut offset = ID_BYTES;
        for (place, cells) in &table.columns {
            cells.fill(part.clone(), &mut batch, offset)?;
            offset += slot(*place);
        }
        for row in batch.rows.chunks_exact(stride).take(part.len()) {
            sum = sum.wrapping_add(xxh3_64_with_seed(&row[..width], seed));
        }
    }
    Ok(sum)
}
