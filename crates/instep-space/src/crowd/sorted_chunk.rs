//! One chunk of bodies, sorted by row.

use std::hint::cold_path;

use instep_core::engine::ShortFx;
use instep_core::{Id, prefetch, prefetch_all};

use super::members::{Columns, Limits, METRE, Slot};
use crate::Body;
use crate::point::SHIFT;

/// A body as the sorts move it: four words that are copied as they lie, and taken apart later on vectors.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Entry {
    /// In 2⁻¹⁶ m, and on the map.
    pub(super) x: u32,
    pub(super) y: u32,
    /// As [`Body::traits`] gives them.
    pub(super) traits: u32,
    pub(super) slot: Slot,
}

#[derive(Default)]
pub(super) struct SortedChunk {
    entries: Vec<Entry>,
    /// For each row from `first_row` to the last that has a body, and one more.
    row_starts: Vec<u32>,
    first_row: u32,
    pub(super) widest: u8,
}

/// A piece at a time, while the next is fetched. A processor's own prefetcher stops at every page.
fn copy<T: Copy>(copies: &mut [T], originals: &[T]) {
    const PIECE: usize = 128;
    for (start, copies) in (0..).step_by(PIECE).zip(copies.chunks_mut(PIECE)) {
        let (piece, later) = originals[start..].split_at(copies.len());
        prefetch_all(&later[..later.len().min(PIECE)]);
        copies.copy_from_slice(piece);
    }
}

/// The last pass of a counting sort: puts each item's entry at the next place of its bucket.
///
/// A few places are claimed before any is filled. Else the processor, having seen two neighbours share a
/// bucket, makes each item wait for the one before, and the pass takes three times as long.
#[inline(always)]
pub(super) fn distribute<T>(
    items: &[T],
    (bucket, nexts): (impl Fn(&T) -> usize, &mut [u32]),
    (entry, sorted): (impl Fn(usize, &T) -> Entry, &mut [Entry]),
) {
    const AT_ONCE: usize = 4;
    let mut claim = |bucket: usize| {
        nexts[bucket] += 1;
        nexts[bucket] as usize - 1
    };
    let (groups, rest) = items.as_chunks::<AT_ONCE>();
    for (first, group @ [a, b, c, d]) in (0..).step_by(AT_ONCE).zip(groups) {
        let [a, b, c, d] = [bucket(a), bucket(b), bucket(c), bucket(d)];
        let places = [claim(a), claim(b), claim(c), claim(d)];
        for index in 0..AT_ONCE {
            sorted[places[index]] = entry(first + index, &group[index]);
        }
    }
    for (index, item) in (items.len() - rest.len()..).zip(rest) {
        sorted[claim(bucket(item))] = entry(index, item);
    }
}

impl SortedChunk {
    /// Sorts a chunk whose first slot is `first`, and copies it.
    pub(super) fn fill(
        &mut self,
        (ids, bodies): Columns<'_>,
        (id_copies, copies): (&mut [Id], &mut [Body]),
        first: Slot,
        limits: Limits,
    ) {
        copy(copies, bodies);
        copy(id_copies, ids);
        self.entries.resize(bodies.len(), Entry::default());
        let ([right, bottom], is_on_map) = (limits.in_steps(), self.count(bodies, limits));
        if is_on_map {
            self.place(bodies, first, |body| [body.at.x.0 as u32, body.at.y.0 as u32]);
        } else {
            let within = |at: ShortFx, limit: u32| (at.0.max(0) as u32).min(limit);
            self.place(bodies, first, |body| [within(body.at.x, right), within(body.at.y, bottom)]);
        }
    }

    /// `on_map` gives a body's place in the index.
    #[inline(never)]
    fn place(&mut self, bodies: &[Body], first: Slot, on_map: impl Fn(&Body) -> [u32; 2]) {
        let entry = |row: usize, body: &Body| {
            let [x, y] = on_map(body);
            Entry { x, y, traits: body.traits(), slot: Slot(first.0 + row as u32) }
        };
        let first_row = self.first_row;
        let row_of = |body: &Body| ((on_map(body)[1] >> SHIFT) - first_row) as usize;
        distribute(bodies, (row_of, &mut self.row_starts[1..]), (entry, &mut self.entries));
    }

    /// Works out where each row starts, one place up: placing its bodies leaves where the next starts.
    /// Says whether all are on the map.
    fn count(&mut self, bodies: &[Body], limits: Limits) -> bool {
        let last_row = (limits.1 / METRE) as usize;
        self.row_starts.clear();
        self.row_starts.resize(last_row + 2, 0);
        let (counts, mut widest, mut farthest) = (&mut self.row_starts[1..], 0, 0);
        let mut count = |body: &Body| {
            match counts.get_mut((body.at.y.0 as u32 >> SHIFT) as usize) {
                Some(count) => *count += 1,
                None => {
                    cold_path();
                    counts[if body.at.y.0 < 0 { 0 } else { last_row }] += 1;
                    farthest = u32::MAX;
                }
            }
            widest = widest.max(body.traits() >> 8 & 0xFF);
            farthest = farthest.max(body.at.x.0 as u32);
        };
        let (fours, rest) = bodies.as_chunks::<4>();
        for (four, row) in fours.iter().zip((0..).step_by(4)) {
            prefetch(&self.entries, row);
            four.iter().for_each(&mut count);
        }
        rest.iter().for_each(count);
        self.widest = Body::clamp_radius(widest as u8);
        let first = counts.iter().position(|&count| count > 0).unwrap_or(0);
        let last = counts.iter().rposition(|&count| count > 0).unwrap_or(0);
        self.first_row = first as u32;
        self.row_starts.truncate(last + 2);
        self.row_starts.drain(..first);
        let mut total = 0;
        for count in &mut self.row_starts {
            total += std::mem::replace(count, total);
        }
        farthest <= limits.in_steps()[0]
    }

    /// The entries in a range of rows.
    #[inline(always)]
    pub(super) fn rows(&self, first: u32, end: u32) -> &[Entry] {
        let start_of = |row: u32| {
            let place = row.saturating_sub(self.first_row) as usize;
            self.row_starts[place.min(self.row_starts.len() - 1)] as usize
        };
        &self.entries[start_of(first)..start_of(end)]
    }
}
