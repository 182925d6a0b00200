//! Some rows of the map and their halo, sorted by half-metre column.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use instep_core::{SmallVec, prefetch};

use super::bins::{Bins, COLUMN, MAX_SOURCES, resize};
use super::members::{FINE_SHIFT, METRE, Members, Slot};
use super::sorted_chunk::{Entry, SortedChunk, distribute};
use crate::Body;
use crate::body::INSISTS;
use crate::point::SHIFT;

pub(crate) const STRIP_ROWS: u32 = 8;
/// In a strip with two layers, the upper one's bodies are this far down the map. That is out of the lower
/// one's reach.
pub(crate) const LAYER: u32 = 2 * STRIP_ROWS * METRE;
/// Which teams are present is noted for blocks of this width.
const BLOCK: u32 = 8 * METRE;
/// With more columns than this for each body, it pays to find the first and the last that are in use.
const SPARSE_COLUMNS: usize = 4;

#[derive(Default)]
pub(crate) struct Strip {
    top: u32,

    pub(crate) all: Bins,
    /// Each body's column, in the order of `all`.
    pub(crate) columns: Vec<u16>,
    /// Where some cell is over the cap: the bodies that stand for the rest.
    capped: Option<Bins>,
    /// For each block.
    teams: Vec<Teams>,
}

instep_core::clone_fields!(Strip { top, all, columns, capped, teams });

/// What every strip is made from.
pub(super) struct Source<'a> {
    pub(super) sorted_chunks: &'a [SortedChunk],
    pub(super) members: &'a Members,
    /// The greatest distance at which two bodies touch.
    pub(super) reach: u32,
    pub(super) last_column: u32,
    pub(super) level: Level,
}

/// Room to sort in. A thread uses one for strip after strip, so it stays in the cache.
#[derive(Default)]
pub(super) struct Scratch {
    /// For each column. It is all zeros between fills.
    counts: Vec<u64>,
    sorted: Vec<Entry>,
}

#[inline(always)]
fn column(entry: &Entry) -> usize {
    ((entry.x >> FINE_SHIFT) / COLUMN) as usize
}

impl Strip {
    pub(super) fn fill(&mut self, index: u32, source: &Source<'_>, scratch: &mut Scratch) {
        let (top, halo) = (index * STRIP_ROWS, source.reach.div_ceil(METRE));
        let (first, end) = (top.saturating_sub(halo), top + STRIP_ROWS + halo);
        self.top = top * METRE;
        let parts = source.sorted_chunks.iter().map(|sorted| sorted.rows(first, end));
        let parts: SmallVec<[&[Entry]; 8]> = parts.filter(|part| !part.is_empty()).collect();
        let (count, last) =
            (parts.iter().map(|part| part.len()).sum(), source.last_column as usize);
        let (low, high) = if count * SPARSE_COLUMNS > last {
            (0, last)
        } else {
            let columns = parts.iter().copied().flatten().map(column);
            let (low, high) =
                columns.fold((last, 0), |(low, high), at| (at.min(low), at.max(high)));
            (low.min(high), high)
        };
        self.all.resize(count);
        resize(&mut self.columns, count);
        scratch.counts.resize(scratch.counts.len().max(last + 1), 0);
        scratch.sorted.resize(scratch.sorted.len().max(count), Entry::default());
        let sorted = &mut scratch.sorted[..count];
        let counts = &mut scratch.counts[..=high];
        let may_be_overfull = dispatch!(source.level, _simd => self.count(&parts, counts, low));
        self.place(&parts, sorted);
        dispatch!(source.level, simd => {
            self.spread(sorted);
            self.note_teams(simd, high as u32);
        });
        self.capped = may_be_overfull.then(|| self.all.capped(source.members)).flatten();
    }

    /// Works out where each column starts, and says whether any cell may be over the cap.
    #[inline(always)]
    fn count(&mut self, parts: &[&[Entry]], counts: &mut [u64], first_column: usize) -> bool {
        const { assert!(MAX_SOURCES >= 8) };
        // The low half counts a column's bodies, and the high half those of each row, in four bits
        // that rows eight apart share.
        const ONE_MORE: [u64; 8] = {
            let (mut all, mut row) = ([1; 8], 0);
            while row < 8 {
                all[row] |= 1 << (32 + 4 * row);
                row += 1;
            }
            all
        };
        for &part in parts {
            for entry in part {
                let count = &mut counts[column(entry)];
                *count = count.wrapping_add(ONE_MORE[(entry.y >> SHIFT) as usize % 8]);
            }
        }
        // Shifted up by one: placing a body adds one to the entry after its column's.
        let (counts, starts) = (&mut counts[first_column..], &mut self.all.starts);
        self.all.first_column = first_column as u32;
        starts.resize(counts.len() + 1, 0);
        let (mut total, mut seen) = (0u32, 0);
        let mut add_up = |starts: &mut [u32], counts: &mut [u64]| {
            // Most of a map is empty.
            let any = counts.iter().fold(0, |any, count| any | count);
            if any == 0 {
                return starts.fill(total);
            }
            seen |= any;
            for (start, count) in starts.iter_mut().zip(&*counts) {
                (*start, total) = (total, total.wrapping_add(*count as u32));
            }
            counts.fill(0);
        };
        let (starts, last_starts) = starts[1..].as_chunks_mut::<16>();
        let (counts, last_counts) = counts.as_chunks_mut::<16>();
        for (starts, counts) in starts.iter_mut().zip(counts) {
            add_up(starts, counts);
        }
        add_up(last_starts, last_counts);
        // From sixteen on, a row's count may have wrapped.
        seen & 0x8888_8888_FFFF_FFF0 != 0
    }

    fn place(&mut self, parts: &[&[Entry]], sorted: &mut [Entry]) {
        let (nexts, first_column) = (&mut self.all.starts[1..], self.all.first_column as usize);
        for &part in parts {
            distribute(
                part,
                (|entry| column(entry) - first_column, nexts),
                (|_, &entry| entry, sorted),
            );
        }
    }

    /// Gives each field of the entries its own array.
    #[inline(always)]
    fn spread(&mut self, sorted: &[Entry]) {
        let Bins { xs, ys, girths, marks, slots, .. } = &mut self.all;
        let places = xs.iter_mut().zip(ys).zip(&mut self.columns).zip(girths).zip(marks).zip(slots);
        for (entry, (((((x, y), column), girth), marks), slot)) in sorted.iter().zip(places) {
            let (fine_x, traits) = (entry.x >> FINE_SHIFT, entry.traits);
            (*x, *y, *column) =
                (fine_x as u16, (entry.y >> FINE_SHIFT) as u16, (fine_x / COLUMN) as u16);
            let radius = (traits >> 8 & 0xFF).min(Body::clamp_radius(u8::MAX).into());
            *girth = (radius << 1 | traits >> 24 & u32::from(INSISTS)) as u16;
            (*marks, *slot) = ((traits >> 16 & 0xFF | traits << 8) as u16, entry.slot);
        }
    }

    #[inline(always)]
    fn note_teams<S: Simd>(&mut self, simd: S, last_column: u32) {
        const COLUMNS: u32 = BLOCK / COLUMN;
        self.teams.clear();
        // The last four stay empty, for looks beyond them.
        self.teams.resize((last_column / COLUMNS) as usize + 5, Teams(0));
        let (all, lanes) = (&self.all, S::u16s::LEN);
        for (block, among) in all.runs(&self.columns, COLUMNS) {
            let first = S::u16s::splat(simd, all.marks[among.start]);
            let (mut least, mut most) = (first, first);
            for start in among.clone().step_by(lanes) {
                let left = (among.end - start).min(lanes) as i16;
                let is_real = S::i16s::from_fn(simd, |lane| lane as i16).simd_lt(left);
                let marks = S::u16s::from_slice(simd, &all.marks[start..start + lanes]);
                let marks = is_real.select(marks, first);
                (least, most) = (least.min(marks), most.max(marks));
            }
            let [least, most] =
                [least.reduce_min(), most.reduce_max()].map(|marks| (marks >> 8) as u8);
            self.teams[block as usize] = Teams::of(least).union(Teams::of(most));
        }
    }

    /// A copy in which some bodies are a [`LAYER`] away, unless it has none of those. `is_above` is by slot.
    pub(crate) fn layered(&self, is_above: &[bool], members: &Members) -> Option<Strip> {
        let slots = &self.all.slots[..self.columns.len()];
        let is_above = |slot: &Slot| is_above[slot.0 as usize];
        let first = slots.iter().position(is_above)?;
        let mut all = self.all.clone();
        for (y, slot) in all.ys[first..].iter_mut().zip(&slots[first..]) {
            *y = y.wrapping_add(u16::from(is_above(slot)) * LAYER as u16);
        }
        let capped = self.capped.as_ref().and_then(|_| all.capped(members));
        Some(Strip { top: self.top, all, columns: self.columns.clone(), capped, teams: Vec::new() })
    }

    /// Asks for what a pass over the strip will need soon after this place.
    #[inline(always)]
    pub(crate) fn prefetch_after(&self, place: usize) {
        const AHEAD: usize = 96;
        let Bins { xs, ys, girths, marks, slots, starts, first_column } = &self.all;
        [xs, ys, girths, marks, &self.columns]
            .iter()
            .for_each(|field| prefetch(field, place + AHEAD));
        prefetch(slots, place + AHEAD);
        if let Some(&column) = self.columns.get(place + AHEAD / 3) {
            prefetch(starts, (u32::from(column) - first_column) as usize);
        }
    }

    /// The first y that it owns, wrapped as a body's is.
    #[inline(always)]
    pub(crate) fn top(&self) -> u16 {
        self.top as u16
    }

    /// Whether a body is in the strip itself, and not in its halo.
    #[inline(always)]
    pub(crate) fn owns(&self, place: usize) -> bool {
        self.owns_y(self.all.ys[place])
    }

    /// The same for a body's wrapped y.
    #[inline(always)]
    pub(crate) fn owns_y(&self, y: u16) -> bool {
        u32::from(y.wrapping_sub(self.top())) % LAYER < STRIP_ROWS * METRE
    }

    /// A test of whether the strip owns a wrapped y, and it is from one y to another.
    #[inline(always)]
    pub(super) fn owns_between(&self, top: u32, bottom: u32) -> impl Fn(u16) -> bool + use<> {
        let (top, end) = (top.max(self.top), (bottom + 1).min(self.top + STRIP_ROWS * METRE));
        move |y| u32::from(y.wrapping_sub(top as u16)) < end.saturating_sub(top)
    }

    /// The bodies that push, and that lookouts see.
    #[inline(always)]
    pub(crate) fn sources(&self) -> &Bins {
        self.capped.as_ref().unwrap_or(&self.all)
    }

    /// The teams in four blocks, from that of an x on.
    #[inline(always)]
    fn four_blocks(&self, x: u32) -> u64 {
        let first = ((x / BLOCK) as usize).min(self.teams.len().wrapping_sub(4));
        let four = self.teams.get(first..).and_then(<[Teams]>::first_chunk::<4>);
        four.map_or(0, |four| {
            four.iter().rev().fold(0, |all, teams| all << 16 | u64::from(teams.0))
        })
    }

    /// Whether some strips may have another team from one x to another, at most two blocks on.
    #[inline(always)]
    pub(crate) fn may_have_other_team(
        strips: [&Strip; 3],
        (left, right): (u32, u32),
        team: u8,
    ) -> bool {
        const EACH_BLOCK: u64 = u64::MAX / u16::MAX as u64;
        let all = strips.iter().fold(0, |all, strip| all | strip.four_blocks(left));
        let others = all & !(u64::from(Teams::of(team).0) * EACH_BLOCK);
        others << (48 - 16 * (right / BLOCK - left / BLOCK)) != 0
    }

    /// The teams in each block from one x to another.
    pub(super) fn teams_between(&self, left: u32, right: u32) -> impl Iterator<Item = Teams> {
        let blocks = self.teams.iter().take((right / BLOCK) as usize + 1);
        blocks.skip((left / BLOCK) as usize).copied()
    }
}

/// The bits that some team's number has set, and above them the bits that some has clear.
#[derive(Clone, Copy)]
pub(crate) struct Teams(u16);

impl Teams {
    #[inline(always)]
    fn of(team: u8) -> Teams {
        Teams(u16::from_le_bytes([team, !team]))
    }

    #[inline(always)]
    fn union(self, other: Teams) -> Teams {
        Teams(self.0 | other.0)
    }

    #[inline(always)]
    pub(crate) fn has_other_than(self, team: u8) -> bool {
        self.0 & !Teams::of(team).0 != 0
    }
}
