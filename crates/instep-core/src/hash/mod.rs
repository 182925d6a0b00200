//! The hash of all state.
//!
//! Each entity is hashed alone, as a row, and the rows' hashes are summed, so neither storage
//! order nor threads can matter. `docs/formats.md` has the definition. [`of_snapshot`] is that
//! definition written plainly; [`of_store`] is the fast way to the same number.

mod row;

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use self::row::Keys;
use crate::prefetch::prefetch;
use crate::rules::Rules;
use crate::schema::{Entry, StateSchema};
use crate::snapshot::{Body, Encoded};
use crate::state::codec::TooNew;
use crate::store::{Store, Table};
use crate::{RunOptions, StateHash, VectorLevel};

/// A value whose length varies stands in its row as a hash of this length.
pub(crate) const DIGEST_BYTES: usize = 8;
const ID_BYTES: usize = 8;
/// Rows are encoded about this many bytes at a time, to stay in the first-level cache.
const BATCH_BYTES: usize = 16 * 1024;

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

/// The keys of a table's rows. They follow from its components' keys, so an empty tag counts.
fn keys(schema: &StateSchema, components: impl Iterator<Item = u16>) -> Keys {
    let (mut names, mut row_bytes) = (Vec::new(), ID_BYTES);
    for entry in components.map(|place| &schema.components[usize::from(place)]) {
        append_counted(entry.key.as_bytes(), &mut names);
        row_bytes += slot_bytes(entry);
    }
    Keys::new(xxh3_64(&names), row_bytes)
}

fn combine(
    schema: &StateSchema,
    entities: usize,
    row_sum: u64,
    singletons: &[Vec<u8>],
) -> StateHash {
    let mut bytes = [(entities as u64).to_le_bytes(), row_sum.to_le_bytes()].concat();
    for (entry, value) in schema.singletons.iter().zip(singletons) {
        append_counted(entry.key.as_bytes(), &mut bytes);
        bytes.extend(xxh3_64(value).to_le_bytes());
    }
    StateHash(xxh3_64(&bytes))
}

pub(crate) fn of_snapshot(schema: &StateSchema, body: &Body) -> StateHash {
    let (mut sum, mut row) = (0u64, Vec::new());
    for table in &body.tables {
        let keys = keys(schema, table.components.iter().copied());
        for (index, id) in table.ids.iter().enumerate() {
            row.clear();
            row.extend(id.get().to_le_bytes());
            for column in &table.columns {
                match column {
                    Encoded::Fixed { .. } => row.extend_from_slice(column.row(index)),
                    Encoded::Varying { .. } => row.extend(xxh3_64(column.row(index)).to_le_bytes()),
                }
            }
            row.resize(keys.padded_bytes(), 0);
            sum = sum.wrapping_add(keys.hash(&row));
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
    let sums = options.map(pieces.collect(), |(table, rows)| {
        sum_rows(&rules.schema, table, rows, options.vector())
    });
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

fn sum_rows(
    schema: &StateSchema,
    table: &Table<'_>,
    rows: Range<usize>,
    vector: VectorLevel,
) -> Result<u64, TooNew> {
    let keys = keys(schema, table.columns.iter().map(|(place, _)| *place));
    let (slot, stride) =
        (|place: u16| slot_bytes(&schema.components[usize::from(place)]), keys.padded_bytes());
    let batch_rows = (BATCH_BYTES / stride).clamp(1, rows.len());
    let mut batch =
        Batch { rows: vec![0; batch_rows * stride], stride, bytes: Vec::new(), ends: Vec::new() };
    let mut sum = 0u64;
    for start in rows.clone().step_by(batch_rows) {
        let part = start..rows.end.min(start + batch_rows);
        for (identity, row) in
            table.ids[part.clone()].iter().zip(batch.rows.chunks_exact_mut(stride))
        {
            prefetch(std::slice::from_ref(identity), batch_rows);
            row[..ID_BYTES].copy_from_slice(&identity.0.get().to_le_bytes());
        }
        let mut offset = ID_BYTES;
        for (place, cells) in &table.columns {
            cells.fill(part.clone(), &mut batch, offset)?;
            offset += slot(*place);
        }
        sum = sum.wrapping_add(keys.sum(&batch.rows[..part.len() * stride], vector));
    }
    Ok(sum)
}
