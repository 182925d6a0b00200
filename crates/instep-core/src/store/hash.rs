//! The hash of live state.

use std::ops::Range;

use bevy_ecs::change_detection::Tick as ChangeTick;
use xxhash_rust::xxh3::xxh3_64;

use super::cells::Spool;
use super::sums::{BLOCK_ROWS, Block, Since, Sum, TableSums};
use super::{Store, Table};
use crate::hash::{HashVersion, TableHasher, combine};
use crate::state::writer::TooNew;
use crate::system::context::lock;
use crate::{RunOptions, StateHash};

/// Some rows of a table, and their kept sums unless all have to be hashed.
struct Piece<'a, 'w> {
    table: &'a Table<'w>,
    hasher: &'a TableHasher,
    rows: Range<usize>,
    blocks: Option<&'a mut [Block]>,
}

/// The hash, and the number of bytes that it covers.
pub(crate) fn of_store(
    store: &Store,
    version: HashVersion,
    options: &RunOptions,
) -> Result<(StateHash, u64), TooNew> {
    let (types, tables) = (&store.types, store.tables());
    let (mut sums, now) = (lock(&store.sums), store.world.read_change_tick());
    let (since, mut pieces) = (sums.since(now), Vec::with_capacity(tables.len()));
    for (table, kept) in tables.iter().zip(sums.of_each(tables.iter().map(|it| it.archetype))) {
        let places = table.columns.iter().map(|(place, _)| *place);
        let kept = kept.get_or_insert_with(|| {
            TableSums::new(TableHasher::new(&types.schema, places, version))
        });
        cut(table, kept, options, &mut pieces);
    }
    let entities: usize = tables.iter().map(|table| table.ids.len()).sum();
    let mut all = Sum { hash: 0, bytes: (entities * size_of::<u64>()) as u64 };
    for part in options.map(entities, pieces, |piece| piece.sum(since, options)) {
        all += part?;
    }
    sums.note_hash(now);

    let (mut bytes, mut encoded) = (Vec::with_capacity(256), Ok(()));
    let hash = combine(&types.schema, (entities, all.hash), |place| {
        bytes.clear();
        encoded = encoded.and(types.singletons[place].encode(&store.world, &mut bytes));
        all.bytes += bytes.len() as u64;
        xxh3_64(&bytes)
    });
    encoded.map(|()| (hash, all.bytes))
}

fn cut<'a, 'w>(
    table: &'a Table<'w>,
    kept: &'a mut TableSums,
    options: &RunOptions,
    pieces: &mut Vec<Piece<'a, 'w>>,
) {
    let count = table.ids.len();
    let (hasher, mut blocks) = kept.open(count);
    let chunk_rows = options.chunk_rows(count).min(count);
    let step = if blocks.is_some() { chunk_rows.next_multiple_of(BLOCK_ROWS) } else { chunk_rows };
    for rows in (0..count).step_by(step).map(|start| start..count.min(start + step)) {
        let wanted = ..rows.len().div_ceil(BLOCK_ROWS);
        let blocks = blocks.as_mut().and_then(|blocks| blocks.split_off_mut(wanted));
        pieces.push(Piece { table, hasher, rows, blocks });
    }
}

impl Table<'_> {
    fn is_written(&self, rows: Range<usize>, since: Since) -> bool {
        let is_new = |ticks: &[ChangeTick]| since.covers_any(&ticks[rows.clone()]);
        is_new(self.reshaped) || self.columns.iter().any(|(_, cells)| is_new(cells.written()))
    }
}

impl Piece<'_, '_> {
    fn sum(self, since: Since, options: &RunOptions) -> Result<Sum, TooNew> {
        let Piece { table, hasher, rows, blocks } = self;
        let (mut spool, mut room) = (Spool::default(), Vec::new());
        let instructions = options.vector().instructions();
        let mut sum_rows = |rows: Range<usize>| {
            let (mut encoded, first) = (Ok(()), rows.start);
            let ids = &table.ids[rows];
            let hash = hasher.sum(ids, (instructions, &mut room), &mut |column, batch, slots| {
                let (cells, batch) =
                    (&table.columns[column].1, first + batch.start..first + batch.end);
                // Passing every result on would stall, since it is read in larger pieces than it was written in.
                if let Err(cause) = cells.fill(batch, slots, &mut spool) {
                    encoded = encoded.and(Err(cause));
                }
            });
            encoded.map(|()| Sum { hash, bytes: std::mem::take(&mut spool.hashed_bytes) })
        };
        let Some(blocks) = blocks else { return sum_rows(rows) };
        let mut all = Sum::default();
        for (block, start) in blocks.iter_mut().zip(rows.clone().step_by(BLOCK_ROWS)) {
            let rows = start..rows.end.min(start + BLOCK_ROWS);
            let ids = &table.ids[rows.clone()];
            if !block.is_of(ids) || table.is_written(rows.clone(), since) {
                *block = Block::new(ids, sum_rows(rows)?);
            }
            all += block.sum;
        }
        Ok(all)
    }
}
