//! The cap on the bodies that push from one cell. Without it, a pile would cost its square.

use std::ops::Range;

use super::strip::Run;
use super::{METRE, Members};

/// In a cell of one column by one row, at most this many bodies push or can be seen.
pub(super) const MAX_SOURCES: usize = 8;
/// A strip and its halo have fewer rows than this.
const ROWS: usize = 16;

impl Run {
    #[inline(always)]
    fn row(&self, place: usize) -> usize {
        usize::from(self.ys[place]) / METRE as usize % ROWS
    }

    /// A bit for each row in which this column is over the cap.
    fn overfull_rows(&self, column: Range<usize>) -> u16 {
        if column.len() <= MAX_SOURCES {
            return 0;
        }
        let (mut counts, mut rows) = ([0; ROWS], 0);
        for row in column.map(|place| self.row(place)) {
            counts[row] += 1;
            rows |= u16::from(counts[row] > MAX_SOURCES) << row;
        }
        rows
    }

    /// In a cell that is over the cap, keeps the lowest `Id` of each of eight sorts: by the team's
    /// last bit, and the `Id`'s last two. None if there is no such cell.
    pub(super) fn capped(&self, members: &Members) -> Option<Run> {
        let (mut kept, mut starts, mut is_capped) = (Vec::new(), vec![0], false);
        for column in self.starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize) {
            let overfull = self.overfull_rows(column.clone());
            if overfull == 0 {
                kept.extend(column);
            } else {
                let mut lowest = [[(u64::MAX, None); MAX_SOURCES]; ROWS];
                for place in column {
                    if overfull >> self.row(place) & 1 == 0 {
                        kept.push(place);
                        continue;
                    }
                    let (id, team) = (members.id(self.slots[place]).get(), self.marks[place] >> 8);
                    let best =
                        &mut lowest[self.row(place)][usize::from(team & 1) * 4 + (id & 3) as usize];
                    if id <= best.0 {
                        *best = (id, Some(place));
                    }
                }
                kept.extend(lowest.as_flattened().iter().filter_map(|(_, place)| *place));
                is_capped = true;
            }
            starts.push(kept.len() as u32);
        }
        is_capped.then(|| {
            let pick = |field: &[u16]| kept.iter().map(|&place| field[place]).collect();
            let mut run = Run {
                xs: pick(&self.xs),
                ys: pick(&self.ys),
                radii: pick(&self.radii),
                marks: pick(&self.marks),
                slots: kept.iter().map(|&place| self.slots[place]).collect(),
                first_column: self.first_column,
                starts,
            };
            run.resize(kept.len());
            run
        })
    }
}
