//! A state cut into parts, so that two peers can exchange only those that differ.
//!
//! The parts are the singletons, in the schema's order, and then buckets of entities. An entity's
//! bucket follows from its `Id` alone, so no spawn or despawn moves another entity to a new part.

use std::ops::Range;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::body::{Body, Encoded, Table};
use super::{Snapshot, hash};
use crate::state::codec::encode;
use crate::{Id, MAX_ENTITIES};

/// This many `Id`s in a row share a bucket. What was spawned together often goes wrong together.
const RUN_IDS: u64 = 8;
/// Multiples of it spread evenly, whatever their stride.
const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

fn bucket(id: Id, buckets: usize) -> usize {
    ((((id.get() / RUN_IDS).wrapping_mul(GOLDEN_RATIO) >> 32) * buckets as u64) >> 32) as usize
}

/// How many buckets a state has, if it is cut into so many parts.
fn buckets(state: &Snapshot, parts: usize) -> Option<usize> {
    let buckets = parts.checked_sub(state.body.singletons.len())?;
    (1..=MAX_ENTITIES).contains(&buckets).then_some(buckets)
}

/// A checksum of each part. None if that many parts leave no bucket.
pub fn sum_parts(state: &Snapshot, parts: usize) -> Option<Vec<u32>> {
    let mut sums = vec![0u64; buckets(state, parts)?];
    for table in &state.body.tables {
        let start = xxh3_64(&encode(&table.components));
        let seed = |id: &Id| xxh3_64_with_seed(&id.get().to_le_bytes(), start);
        let mut chains: Vec<u64> = table.ids.iter().map(seed).collect();
        for column in &table.columns {
            for (row, chain) in chains.iter_mut().enumerate() {
                *chain = xxh3_64_with_seed(column.row(row), *chain);
            }
        }
        for (&id, chain) in table.ids.iter().zip(chains) {
            let place = bucket(id, sums.len());
            sums[place] = sums[place].wrapping_add(chain);
        }
    }
    let singletons = state.body.singletons.iter().map(|bytes| xxh3_64(bytes));
    Some(singletons.chain(sums).map(|sum| sum as u32).collect())
}

/// A snapshot with only the chosen parts. Each other singleton has its simplest value. None if that
/// many parts leave no bucket.
pub fn extract_parts(state: &Snapshot, chosen: &[bool]) -> Option<Snapshot> {
    let simplest = |entry: &crate::schema::Entry| {
        let mut bytes = Vec::new();
        entry.shape.append_simplest(&mut bytes);
        bytes
    };
    let singletons = state.header.schema.singletons.iter().map(simplest).collect();
    merge(&Body { singletons, tables: Vec::new() }, state, chosen)
}

/// `base`, with the chosen parts and the header of `other`. None if the two have different schemas,
/// or that many parts leave no bucket.
pub fn replace_parts(base: &Snapshot, other: &Snapshot, chosen: &[bool]) -> Option<Snapshot> {
    (base.header.schema == other.header.schema).then(|| merge(&base.body, other, chosen))?
}

fn merge(base: &Body, other: &Snapshot, chosen: &[bool]) -> Option<Snapshot> {
    let (of_singletons, of_buckets) = chosen.split_at(chosen.len() - buckets(other, chosen.len())?);
    let pairs = base.singletons.iter().zip(&other.body.singletons).zip(of_singletons);
    let singletons =
        pairs.map(|((ours, theirs), &is_chosen)| if is_chosen { theirs } else { ours }).cloned();

    let sides = [(&base.tables, false), (&other.body.tables, true)];
    let mut runs: Vec<Run<'_>> = Vec::new();
    for (tables, takes_chosen) in sides {
        let is_taken = |id: Id| of_buckets[bucket(id, of_buckets.len())] == takes_chosen;
        for table in tables {
            // No run spans a bucket of the other side's, so the runs of one table do not overlap.
            let is_near = |a: &Id, b: &Id| b.get() / RUN_IDS - a.get() / RUN_IDS <= 1;
            let mut start = 0;
            for ids in table.ids.chunk_by(|a, b| is_near(a, b) && is_taken(*a) == is_taken(*b)) {
                let rows = start..start + ids.len();
                start = rows.end;
                runs.extend(is_taken(ids[0]).then_some(Run { table, rows }));
            }
        }
    }
    runs.sort_by_key(|run| (&run.table.components, run.table.ids[run.rows.start]));
    let tables = runs.chunk_by(|a, b| a.table.components == b.table.components).map(join);

    let body = Body { singletons: singletons.collect(), tables: tables.collect() };
    let header = other.header.clone();
    (body.entity_count() <= MAX_ENTITIES).then(|| Snapshot {
        hash: hash::of_body(&header, &body),
        header,
        body,
    })
}

/// Rows that stay side by side.
struct Run<'a> {
    table: &'a Table,
    rows: Range<usize>,
}

/// The runs have one set of components, and there is at least one.
fn join(runs: &[Run<'_>]) -> Table {
    let first = runs[0].table;
    let join_column = |(place, like): (usize, &Encoded)| {
        let (mut ends, mut bytes) = (Vec::new(), Vec::with_capacity(like.bytes().len()));
        for Run { table, rows } in runs {
            match &table.columns[place] {
                Encoded::Fixed { size, bytes: theirs } => {
                    bytes.extend_from_slice(&theirs[rows.start * size..rows.end * size]);
                }
                column => rows.clone().for_each(|row| {
                    bytes.extend_from_slice(column.row(row));
                    ends.push(bytes.len());
                }),
            }
        }
        match *like {
            Encoded::Fixed { size, .. } => Encoded::Fixed { size, bytes },
            Encoded::Varying { .. } => Encoded::Varying { ends, bytes },
        }
    };
    Table {
        components: first.components.clone(),
        ids: runs.iter().flat_map(|run| &run.table.ids[run.rows.clone()]).copied().collect(),
        columns: first.columns.iter().enumerate().map(join_column).collect(),
    }
}
