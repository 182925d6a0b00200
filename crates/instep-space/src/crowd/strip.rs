//! Eight rows of the map and their halo, sorted by half-metre column.

use std::ops::Range;

use super::{Entry, Group, METRE, Slot, Traits, accumulate};

pub(super) const STRIP_ROWS: u32 = 8;
pub(super) const COLUMN: u32 = METRE / 2;
/// The widest vector has this many lanes. Arrays end with as many spare items, so that a load
/// can start at any real one.
pub(super) const SPARE: usize = 16;
/// In a cell of one column by one row, at most this many bodies push or can be seen. Without the
/// cap, a pile on one point would cost its square.
const MAX_SOURCES: usize = 8;
/// Which teams are present is noted for this many columns at a time.
const BLOCK_COLUMNS: u32 = 16;
const LAST_TEAM_BIT: u8 = 31;

/// Bodies by column.
#[derive(Default)]
pub(super) struct Run {
    /// x in the low half and y in the high. Both wrap, so only near differences mean anything.
    pub(super) points: Vec<i32>,
    /// From the lowest byte up: radius, heading and team.
    pub(super) marks: Vec<i32>,
    pub(super) slots: Vec<Slot>,
    first_column: u32,
    starts: Vec<u32>,
}

impl Run {
    /// The bodies whose x may be in a range.
    #[inline(always)]
    pub(super) fn between(&self, low: u32, high: u32) -> Range<usize> {
        let start_of = |column: u32| {
            let place = (column.saturating_sub(self.first_column) as usize)
                .min(self.starts.len().saturating_sub(1));
            self.starts.get(place).map_or(0, |&start| start as usize)
        };
        start_of(low / COLUMN)..start_of(high / COLUMN + 1)
    }

    /// The bodies within `reach` of any x in the columns from that of `first` to that of `last`.
    #[inline(always)]
    pub(super) fn around_columns(&self, first: u32, last: u32, reach: u32) -> Range<usize> {
        self.between(
            (first - first % COLUMN).saturating_sub(reach),
            last - last % COLUMN + COLUMN - 1 + reach,
        )
    }
}

#[inline(always)]
pub(super) fn point(x: u32, y: u32) -> i32 {
    (x & 0xFFFF | y << 16) as i32
}

/// A lookout that is due.
#[derive(Clone, Copy, Default)]
pub(super) struct Watch {
    /// Its place in [`Strip::all`].
    pub(super) place: u32,
    pub(super) y: u32,
    pub(super) sight: u8,
}

#[derive(Default)]
pub(super) struct Strip {
    pub(super) top: u32,
    pub(super) all: Run,
    /// Each body's whole x, in the order of `all`.
    pub(super) xs: Vec<u32>,
    /// Where some cell is over the cap: the bodies that stand for the rest.
    capped: Option<Run>,
    pub(super) watches: Vec<Watch>,
    /// For each block, a bit for each team in it.
    teams: Vec<u32>,
}

impl Strip {
    /// `reach` is the greatest distance at which two bodies touch.
    pub(super) fn new(index: u32, groups: &[Group], reach: u32) -> Strip {
        let (top, halo) = (index * STRIP_ROWS, reach.div_ceil(METRE));
        let parts: Vec<&[Entry]> = groups
            .iter()
            .map(|group| group.rows(top.saturating_sub(halo), top + STRIP_ROWS + halo))
            .collect();
        let (mut low, mut high) = (u32::MAX, 0);
        parts.iter().for_each(|part| {
            part.iter().for_each(|entry| (low, high) = (low.min(entry.x), high.max(entry.x)))
        });
        let count: usize = parts.iter().map(|part| part.len()).sum();
        if count == 0 {
            return Strip::default();
        }
        let first_column = low / COLUMN;
        let column = |entry: &Entry| (entry.x / COLUMN - first_column) as usize + 1;
        let mut starts = vec![0; (high / COLUMN - first_column) as usize + 2];
        parts.iter().for_each(|part| part.iter().for_each(|entry| starts[column(entry)] += 1));
        let fullest = starts.iter().copied().max().unwrap_or(0) as usize;
        accumulate(&mut starts);

        let all = Run {
            points: vec![0; count + SPARE],
            marks: vec![0; count + SPARE],
            slots: vec![Slot::default(); count],
            first_column,
            starts,
        };
        let teams = vec![0; (high / COLUMN / BLOCK_COLUMNS) as usize + 1];
        let mut strip = Strip {
            top: top * METRE,
            all,
            xs: vec![0; count],
            capped: None,
            watches: Vec::new(),
            teams,
        };
        let mut watches = vec![Watch::default(); count + 1];
        let (
            Strip { all: Run { points, marks, slots, starts, .. }, xs, teams, top, .. },
            mut watching,
        ) = (&mut strip, 0);
        // As slices, whose lengths stay in registers.
        let (points, marks, slots, xs) =
            (&mut points[..count], &mut marks[..count], &mut slots[..count], &mut xs[..count]);
        let (starts, teams, top) = (&mut starts[..], &mut teams[..], *top);
        for (group, part) in (0..).zip(parts) {
            for entry @ &Entry { x, y, member, traits: Traits { radius, heading, team, sight } } in
                part
            {
                let (next, slot) = (&mut starts[column(entry)], Slot { group, member });
                let place = std::mem::replace(next, *next + 1) as usize;
                points[place] = point(x, y);
                marks[place] = i32::from(radius) | i32::from(heading) << 8 | i32::from(team) << 16;
                (slots[place], xs[place]) = (slot, x);
                teams[(x / COLUMN / BLOCK_COLUMNS) as usize] |= 1 << team.min(LAST_TEAM_BIT);
                // Written always and kept sometimes, since who is due is as good as random.
                watches[watching] = Watch { place: place as u32, y, sight };
                watching += usize::from((sight != 0) & (y.wrapping_sub(top) < STRIP_ROWS * METRE));
            }
        }
        strip.watches = watches[..watching].to_vec();
        if fullest > MAX_SOURCES && strip.columns().any(|column| strip.overfull_rows(column) != 0) {
            strip.capped = Some(strip.cap(groups));
        }
        strip
    }

    /// Whether a point is in the strip itself, and not in its halo.
    #[inline(always)]
    pub(super) fn owns(&self, point: i32) -> bool {
        u32::from(((point >> 16) as u16).wrapping_sub(self.top as u16)) < STRIP_ROWS * METRE
    }

    /// The bodies that push, and that lookouts see.
    #[inline(always)]
    pub(super) fn sources(&self) -> &Run {
        self.capped.as_ref().unwrap_or(&self.all)
    }

    #[inline]
    pub(super) fn may_have_rival(&self, x: u32, range: u32, team: u8) -> bool {
        let block = |x: u32| ((x / COLUMN / BLOCK_COLUMNS) as usize).min(self.teams.len());
        let present = self.teams
            [block(x.saturating_sub(range))..self.teams.len().min(block(x + range) + 1)]
            .iter()
            .fold(0, |all, teams| all | teams);
        // The last bit stands for many teams.
        present & !(1 << team.min(LAST_TEAM_BIT) & !(1 << LAST_TEAM_BIT)) != 0
    }

    fn columns(&self) -> impl Iterator<Item = Range<usize>> {
        self.all.starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }

    /// A strip and its halo have fewer than 16 rows, so this tells them apart.
    #[inline(always)]
    fn row(&self, place: usize) -> usize {
        (self.all.points[place] >> 16) as u16 as usize / METRE as usize % 16
    }

    /// A bit for each row in which this column is over the cap.
    fn overfull_rows(&self, column: Range<usize>) -> u16 {
        if column.len() <= MAX_SOURCES {
            return 0;
        }
        let (mut counts, mut rows) = ([0; 16], 0);
        for row in column.map(|place| self.row(place)) {
            counts[row] += 1;
            rows |= u16::from(counts[row] > MAX_SOURCES) << row;
        }
        rows
    }

    /// In a cell that is over the cap, keeps the lowest `Id` of each of eight sorts: by the team's
    /// last bit, and the `Id`'s last two.
    fn cap(&self, groups: &[Group]) -> Run {
        let mut run =
            Run { first_column: self.all.first_column, starts: vec![0], ..Run::default() };
        for column in self.columns() {
            let mut keep = |place: usize| {
                run.points.push(self.all.points[place]);
                run.marks.push(self.all.marks[place]);
                run.slots.push(self.all.slots[place]);
            };
            let overfull = self.overfull_rows(column.clone());
            if overfull == 0 {
                column.for_each(keep);
            } else {
                let mut lowest = [[(u64::MAX, None); MAX_SOURCES]; 16];
                for place in column {
                    if overfull >> self.row(place) & 1 == 0 {
                        keep(place);
                        continue;
                    }
                    let Slot { group, member } = self.all.slots[place];
                    let (id, body) = &groups[group as usize].members[member as usize];
                    let best = &mut lowest[self.row(place)]
                        [usize::from(body.team & 1) * 4 + (id.get() & 3) as usize];
                    if id.get() <= best.0 {
                        *best = (id.get(), Some(place));
                    }
                }
                lowest.as_flattened().iter().filter_map(|(_, place)| *place).for_each(keep);
            }
            run.starts.push(run.slots.len() as u32);
        }
        run.points.extend([0; SPARE]);
        run.marks.extend([0; SPARE]);
        run
    }
}
