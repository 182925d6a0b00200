//! Some rows of the map and their halo, sorted by half-metre column.

use instep_core::prefetch_all;

use super::bins::{Bins, COLUMN, MAX_SOURCES, resize};
use super::members::{METRE, Members};
use super::sorted_chunk::{Entry, SortedChunk};

pub(crate) const STRIP_ROWS: u32 = 8;
/// Which teams are present is noted for blocks of this width.
const BLOCK: u32 = 8 * METRE;
/// The teams from this one on share a flag.
const LAST_TEAM: u8 = 7;

#[derive(Default)]
pub(crate) struct Strip {
    top: u32,

    pub(crate) all: Bins,
    /// Each body's column, in the order of `all`.
    pub(crate) columns: Vec<u16>,
    /// Where some cell is over the cap: the bodies that stand for the rest.
    capped: Option<Bins>,
    /// For each block, a flag for each team in it.
    teams: Vec<[u8; LAST_TEAM as usize + 1]>,
    /// Room to count each column's bodies in. It is all zeros between fills.
    counts: Vec<u64>,
}

instep_core::clone_fields!(Strip { top, all, columns, capped, teams, counts });

impl Strip {
    /// `reach` is the greatest distance at which two bodies touch.
    pub(super) fn fill(
        &mut self,
        index: u32,
        sorted_chunks: &[SortedChunk],
        members: &Members,
        reach: u32,
    ) {
        let (top, halo) = (index * STRIP_ROWS, reach.div_ceil(METRE));
        let (first, end) = (top.saturating_sub(halo), top + STRIP_ROWS + halo);
        self.top = top * METRE;
        let (mut parts, mut count, mut low, mut high) = (Vec::new(), 0, u32::MAX, 0);
        for sorted in sorted_chunks {
            let part = sorted.rows(first, end);
            if !part.is_empty() {
                (low, high) = (low.min(sorted.span.0), high.max(sorted.span.1));
                count += part.len();
                prefetch_all(part);
                parts.push(part);
            }
        }
        self.all.resize(count);
        resize(&mut self.columns, count);
        self.all.prefetch();
        prefetch_all(&self.columns);
        let may_be_overfull = self.count(&parts, low.min(high), high);
        self.place(&parts);
        self.capped = may_be_overfull.then(|| self.all.capped(members)).flatten();
    }

    /// Works out where each column starts, and which teams are about. It says whether any cell
    /// may be over the cap.
    fn count(&mut self, parts: &[&[Entry]], low: u32, high: u32) -> bool {
        const { assert!(MAX_SOURCES >= 8) };
        const ONE_MORE: [u64; 8] = {
            let (mut all, mut row) = ([1; 8], 0);
            while row < 8 {
                all[row] |= 1 << (32 + 4 * row);
                row += 1;
            }
            all
        };
        let first_column = low / COLUMN;
        // The low half counts a column's bodies, and the high half those of each row, in four bits
        // that rows eight apart share.
        let width = (high / COLUMN - first_column) as usize + 1;
        self.counts.resize(self.counts.len().max(width), 0);
        let counts = &mut self.counts[..width];
        self.teams.clear();
        // The last stays empty, for looks beyond it.
        self.teams.resize((high / BLOCK) as usize + 2, Default::default());
        let (teams, mut seen) = (self.teams.as_mut_slice(), 0);
        for &part in parts {
            for entry in part {
                let count = &mut counts[(entry.x() / COLUMN - first_column) as usize];
                let row = u32::from(entry.y) / METRE % 8;
                *count = count.wrapping_add(ONE_MORE[row as usize]);
                seen |= *count;
                teams[(entry.x() / BLOCK) as usize]
                    [usize::from(entry.marks >> 8).min(LAST_TEAM.into())] = 1;
            }
        }
        // Shifted up by one: placing a body adds one to the entry after its column's.
        let mut total = 0;
        let start = |count: &mut u64| {
            let count = std::mem::take(count) as u32;
            total += count;
            total - count
        };
        self.all.first_column = first_column;
        self.all.starts.clear();
        self.all.starts.push(0);
        self.all.starts.extend(counts.iter_mut().map(start));
        seen & 0x8888_8888 << 32 != 0
    }

    fn place(&mut self, parts: &[&[Entry]]) {
        let Bins { xs, ys, girths, marks, slots, first_column, starts } = &mut self.all;
        // As slices of one length, so that one test of a place serves for all.
        let (columns, nexts, first_column) =
            (self.columns.as_mut_slice(), &mut starts[1..], *first_column);
        let count = columns.len();
        let (xs, ys, girths) = (&mut xs[..count], &mut ys[..count], &mut girths[..count]);
        let (marks, slots) = (&mut marks[..count], &mut slots[..count]);
        for &part in parts {
            for entry in part {
                let next = &mut nexts[(entry.x() / COLUMN - first_column) as usize];
                let place = std::mem::replace(next, *next + 1) as usize;
                columns[place] = (entry.x() / COLUMN) as u16;
                (xs[place], ys[place], girths[place]) = (entry.x() as u16, entry.y, entry.girth());
                (marks[place], slots[place]) = (entry.marks, entry.slot);
            }
        }
    }

    /// The first y that it owns, wrapped as an entry's is.
    #[inline(always)]
    pub(crate) fn top(&self) -> u16 {
        self.top as u16
    }

    /// Whether a body is in the strip itself, and not in its halo.
    #[inline(always)]
    pub(crate) fn owns(&self, place: usize) -> bool {
        u32::from(self.all.ys[place].wrapping_sub(self.top())) < STRIP_ROWS * METRE
    }

    /// The bodies that push, and that lookouts see.
    #[inline(always)]
    pub(crate) fn sources(&self) -> &Bins {
        self.capped.as_ref().unwrap_or(&self.all)
    }

    /// The flags of the teams that may be within `range` of an x. That is at most a block.
    #[inline(always)]
    pub(crate) fn teams_near(&self, x: u32, range: u32) -> Teams {
        let Some(last) = self.teams.len().checked_sub(1) else { return Teams(0) };
        let flags = |x: u32| u64::from_le_bytes(self.teams[((x / BLOCK) as usize).min(last)]);
        Teams(flags(x.saturating_sub(range)) | flags(x) | flags(x + range))
    }

    /// The flags of the teams in each block from one x to another.
    pub(super) fn teams_between(&self, left: u32, right: u32) -> impl Iterator<Item = Teams> {
        let blocks = self.teams.iter().take((right / BLOCK) as usize + 1);
        blocks.skip((left / BLOCK) as usize).map(|&flags| Teams(u64::from_le_bytes(flags)))
    }
}

/// A byte for each team.
#[derive(Clone, Copy)]
pub(crate) struct Teams(u64);

impl Teams {
    #[inline(always)]
    pub(crate) fn union(self, other: Teams) -> Teams {
        Teams(self.0 | other.0)
    }

    #[inline(always)]
    pub(crate) fn may_have_other_than(self, team: u8) -> bool {
        self.0 & !(u64::from(team < LAST_TEAM) << (8 * team.min(LAST_TEAM))) != 0
    }
}
