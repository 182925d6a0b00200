//! The hash of all state.
//!
//! Each entity is hashed alone, and the hashes are summed, so neither storage order nor threads
//! can matter. `docs/formats.md` has the definition. [`of_snapshot`] follows it over encoded
//! bytes; [`of_store`] gets the same number from the live values, without encoding them.

mod chain;

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

pub use self::chain::SHORT_BYTES;
pub(crate) use self::chain::{Chain, Feeder};
use crate::prefetch::prefetch;
use crate::rules::Rules;
use crate::schema::StateSchema;
use crate::snapshot::{Body, Encoded};
use crate::state::codec::TooNew;
use crate::store::{Store, Table};
use crate::{RunOptions, StateHash};

/// Entities are hashed this many at a time, column by column, while the next are fetched.
pub(crate) const BATCH_ROWS: usize = 64;

/// Room to encode one batch's values whose length varies.
#[derive(Default)]
pub(crate) struct Spool {
    pub(crate) bytes: Vec<u8>,
    /// Each value's place in the batch, and its end in `bytes`.
    pub(crate) ends: Vec<(usize, usize)>,
}

impl Spool {
    /// All are encoded before any is hashed: reading bytes just after storing them stalls.
    pub(crate) fn empty_into(&mut self, chains: &mut [Chain]) {
        let mut start = 0;
        for (row, end) in self.ends.drain(..) {
            chains[row] = chains[row].varying(&self.bytes[start..], end - start);
            start = end;
        }
        self.bytes.clear();
    }
}

fn start(schema: &StateSchema, components: impl Iterator<Item = u16>) -> Chain {
    Chain::start(components.map(|place| schema.components[usize::from(place)].key.as_str()))
}

/// `digest` gives the xxh3 of a singleton's encoding, by its place.
fn combine(
    schema: &StateSchema,
    (entities, sum): (usize, u64),
    mut digest: impl FnMut(usize) -> u64,
) -> StateHash {
    let mut bytes = Vec::with_capacity(16 * (1 + schema.singletons.len()));
    let mut append = |words: [u64; 2]| bytes.extend(words.map(u64::to_le_bytes).as_flattened());
    append([entities as u64, sum]);
    for (place, entry) in schema.singletons.iter().enumerate() {
        append([xxh3_64(entry.key.as_bytes()), digest(place)]);
    }
    StateHash(xxh3_64(&bytes))
}

pub(crate) fn of_snapshot(schema: &StateSchema, body: &Body) -> StateHash {
    let mut sum = 0u64;
    for table in &body.tables {
        let start = start(schema, table.components.iter().copied());
        for (first, ids) in (0..).step_by(BATCH_ROWS).zip(table.ids.chunks(BATCH_ROWS)) {
            let mut chains = [start; BATCH_ROWS];
            for column in &table.columns {
                for (row, chain) in (first..).zip(&mut chains[..ids.len()]) {
                    *chain = match column {
                        Encoded::Fixed { size, bytes } => chain.first(&bytes[row * size..], *size),
                        Encoded::Varying { ends, bytes } => {
                            let length = column.row(row).len();
                            chain.varying(&bytes[ends[row] - length..], length)
                        }
                    };
                }
            }
            sum = chains
                .iter()
                .zip(ids)
                .fold(sum, |sum, (chain, &id)| sum.wrapping_add(chain.finish(id)));
        }
    }
    combine(schema, (body.entity_count(), sum), |place| xxh3_64(&body.singletons[place]))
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
    let entities = tables.iter().map(|table| table.ids.len()).sum();
    let (mut bytes, mut encoded) = (Vec::with_capacity(256), Ok(()));
    let hash = combine(&rules.schema, (entities, sum), |place| {
        bytes.clear();
        encoded = encoded.and(rules.singletons[place].encode(&store.world, &mut bytes));
        xxh3_64(&bytes)
    });
    encoded.map(|()| hash)
}

fn sum_rows(schema: &StateSchema, table: &Table<'_>, rows: Range<usize>) -> Result<u64, TooNew> {
    let start = start(schema, table.columns.iter().map(|(place, _)| *place));
    let (mut sum, mut spool) = (0u64, Spool::default());
    for (first, ids) in rows.clone().step_by(BATCH_ROWS).zip(table.ids[rows].chunks(BATCH_ROWS)) {
        let mut chains = [start; BATCH_ROWS];
        for (_, cells) in &table.columns {
            cells.hash(first, &mut chains[..ids.len()], &mut spool)?;
        }
        for (chain, identity) in chains.iter().zip(ids) {
            prefetch(std::slice::from_ref(identity), BATCH_ROWS);
            sum = sum.wrapping_add(chain.finish(identity.0));
        }
    }
    Ok(sum)
}
