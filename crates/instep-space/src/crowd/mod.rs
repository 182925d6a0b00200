//! The spatial index, and what the crowd step works out from it: pushes and nearest rivals.
//!
//! Two counting sorts fit the cache. Each chunk of bodies is sorted by row; each strip of eight
//! rows then takes its part of every chunk, with a halo, and sorts by half-metre column. Chunks
//! and strips are the threads' jobs. Order within a column follows storage, and never shows:
//! sums are exact, and ties go to the lowest `Id`.

mod kernel;
mod queries;
mod scalar;
mod strip;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use instep::engine::{Workers, map_chunks, prefetch};
use instep::{Asset, Fx, Id, Now, Query, Refresh, Vec2};
use kernel::Kernels;
pub use queries::Neighbour;
use strip::{STRIP_ROWS, Strip, Watch};

use crate::body::FINE_BITS;
use crate::{Body, LOOK_PERIOD, Lookout, MAX_SIGHT, Terrain};

/// Fine units in a metre.
const METRE: u32 = 128;
/// The window in which a rival is looked for first.
const CLOSE: u32 = 2 * METRE;

/// Where every body was in the Sense phase, for exact spatial queries. It is derived data.
#[derive(Default)]
pub struct Crowd {
    groups: Vec<Group>,
    strips: Vec<Strip>,
    /// The greatest fine coordinates. A body off the map is filed at its edge.
    limits: (u32, u32),
    /// Each group, by the `Id` in its first row.
    firsts: HashMap<Id, u32>,
}

/// A body's place among the groups.
#[derive(Clone, Copy, Default)]
pub(crate) struct Slot {
    group: u32,
    member: u32,
}

/// One chunk of bodies.
#[derive(Default)]
struct Group {
    /// In storage order, as are `pushes` and `rivals`. Strips write those from their threads.
    members: Vec<(Id, Body)>,
    pushes: Vec<AtomicU64>,
    /// A slot, with one added to its group; 0 for none.
    rivals: Vec<AtomicU64>,
    /// By row, from `first_row`.
    entries: Vec<Entry>,
    first_row: u32,
    row_starts: Vec<u32>,
    widest: u8,
}

pub(crate) struct Pushes<'a>(&'a [(Id, Body)], &'a [AtomicU64]);

impl Pushes<'_> {
    /// The push on the body in a row, if that row held it, at that point.
    #[inline(always)]
    pub(crate) fn get(&self, row: usize, id: Id, at: Vec2) -> Option<Push> {
        prefetch(self.0, row + 64);
        prefetch(self.1, row + 64);
        let ((other, body), push) = self.0.get(row).zip(self.1.get(row))?;
        (*other == id && body.at == at).then(|| Push::unpack(push.load(Ordering::Relaxed)))
    }
}

/// A body in fine units.
#[derive(Clone, Copy, Default)]
struct Entry {
    x: u32,
    y: u32,
    member: u32,
    traits: Traits,
}

#[derive(Clone, Copy, Default)]
struct Traits {
    radius: u8,
    heading: u8,
    team: u8,
    /// How far it looks in this tick; 0 if it does not.
    sight: u8,
}

/// What a body's neighbours do to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Push {
    /// The sum of distance × weight, in 1/2048 m at full weight.
    pub(crate) x: i16,
    pub(crate) y: i16,
    /// The sum of the weights of those who walk its way, itself included; 256 is one full overlap.
    pub(crate) weight: u16,
    /// Whether another body is at the very same point.
    pub(crate) is_stacked: bool,
}

impl Push {
    #[inline(always)]
    fn pack(self) -> u64 {
        u64::from(self.x as u16)
            | u64::from(self.y as u16) << 16
            | u64::from(self.weight) << 32
            | u64::from(self.is_stacked) << 48
    }

    #[inline(always)]
    fn unpack(bits: u64) -> Push {
        Push {
            x: bits as i16,
            y: (bits >> 16) as i16,
            weight: (bits >> 32) as u16,
            is_stacked: bits >> 48 != 0,
        }
    }
}

#[inline(always)]
fn fine(coordinate: Fx, limit: u32) -> u32 {
    (coordinate.to_bits() >> FINE_BITS).clamp(0, limit.into()) as u32
}

/// Turns counts into where each run starts, shifted up by one. Placing an item then adds one
/// to the entry after its own, which leaves every start where it belongs.
fn accumulate(counts: &mut [u32]) {
    let mut total = 0;
    for count in counts {
        total += std::mem::replace(count, total);
    }
}

impl Group {
    fn new(bodies: impl Iterator<Item = (Id, Body, u8)>, limits: (u32, u32)) -> Group {
        let mut members = Vec::with_capacity(bodies.size_hint().0);
        let (mut low, mut high, mut widest) = (u32::MAX, 0, 0);
        let entry = |(id, body, sight): (Id, Body, u8)| {
            let traits = Traits {
                radius: body.fine_radius(),
                heading: body.heading,
                team: body.team,
                sight,
            };
            let entry = Entry {
                x: fine(body.at.x, limits.0),
                y: fine(body.at.y, limits.1),
                member: members.len() as u32,
                traits,
            };
            (low, high, widest) = (low.min(entry.y), high.max(entry.y), widest.max(traits.radius));
            members.push((id, body));
            entry
        };
        let unsorted: Vec<Entry> = bodies.map(entry).collect();
        let first_row = low / METRE;
        let row = |entry: &Entry| (entry.y / METRE - first_row) as usize + 1;
        let mut row_starts = vec![0; (high / METRE - first_row) as usize + 2];
        unsorted.iter().for_each(|entry| row_starts[row(entry)] += 1);
        accumulate(&mut row_starts);
        let mut entries = vec![Entry::default(); unsorted.len()];
        for entry in &unsorted {
            let next = &mut row_starts[row(entry)];
            entries[*next as usize] = *entry;
            *next += 1;
        }
        let zeros = || members.iter().map(|_| AtomicU64::new(0)).collect();
        Group { pushes: zeros(), rivals: zeros(), members, entries, first_row, row_starts, widest }
    }

    /// The entries in a range of rows.
    fn rows(&self, first: u32, end: u32) -> &[Entry] {
        let start_of = |row: u32| {
            self.row_starts
                [(row.saturating_sub(self.first_row) as usize).min(self.row_starts.len() - 1)]
                as usize
        };
        &self.entries[start_of(first)..start_of(end)]
    }
}

impl Crowd {
    fn build(groups: Vec<Group>, limits: (u32, u32), workers: Workers<'_>) -> Crowd {
        let kernels = Kernels::new(workers.vector());
        let reach = 2 * u32::from(groups.iter().map(|group| group.widest).max().unwrap_or(0));
        let strips = workers.map((0..=limits.1 / METRE / STRIP_ROWS).collect(), |index| {
            let strip = Strip::new(index, &groups, reach);
            kernels.push_apart(&strip, reach, |Slot { group, member }, push| {
                groups[group as usize].pushes[member as usize].store(push, Ordering::Relaxed);
            });
            strip
        });
        let firsts = groups.iter().map(|group| group.members[0].0).zip(0..).collect();
        let crowd = Crowd { groups, strips, limits, firsts };
        workers.map(crowd.strips.iter().collect(), |strip| crowd.look_from(strip, kernels));
        crowd
    }

    /// Finds the nearest rival of each lookout in a strip that is due.
    fn look_from(&self, strip: &Strip, kernels: Kernels) {
        for &Watch { place, y, sight } in &strip.watches {
            let (place, all) = (place as usize, &strip.all);
            let (x, slot, team) =
                (strip.xs[place], all.slots[place], (all.marks[place] >> 16) as u8);
            let range = u32::from(sight) * METRE;
            if !self.strips_near(y, range).iter().any(|strip| strip.may_have_rival(x, range, team))
            {
                continue;
            }
            // In a fight the nearest is close by, and a small window is searched far faster.
            let nearest = |range: u32| kernels.nearest(self, (x, y), team, range);
            let close = Some(CLOSE).filter(|&close| close < range).and_then(nearest);
            if let Some(Slot { group, member }) = close.or_else(|| nearest(range)) {
                let rival = u64::from(group + 1) << 32 | u64::from(member);
                self.groups[slot.group as usize].rivals[slot.member as usize]
                    .store(rival, Ordering::Relaxed);
            }
        }
    }

    #[inline(always)]
    fn strips_near(&self, y: u32, range: u32) -> &[Strip] {
        self.strips_between(y.saturating_sub(range), y + range)
    }

    #[inline(always)]
    fn strips_between(&self, top: u32, bottom: u32) -> &[Strip] {
        let strip = |y: u32| (y.min(self.limits.1) / METRE / STRIP_ROWS) as usize;
        self.strips.get(strip(top)..=strip(bottom)).unwrap_or_default()
    }

    #[inline(always)]
    fn member(&self, slot: Slot) -> &(Id, Body) {
        &self.groups[slot.group as usize].members[slot.member as usize]
    }

    /// The group that a chunk most likely was, by the `Id` in its first row.
    pub(crate) fn group_from(&self, first: Id) -> Option<u32> {
        self.firsts.get(&first).copied()
    }

    /// A body's slot, unless it has been spawned or moved since. `row` of `group` is tried first;
    /// the answer is the same whether or not it is there.
    #[inline(always)]
    pub(crate) fn slot(&self, group: Option<u32>, row: usize, id: Id, at: Vec2) -> Option<Slot> {
        let is_it = |(other, body): &(Id, Body)| *other == id && body.at == at;
        match group {
            Some(group) if self.groups[group as usize].members.get(row).is_some_and(is_it) => {
                Some(Slot { group, member: row as u32 })
            }
            _ => self.search_slot(id, at),
        }
    }

    /// The pushes on a group's bodies, each with the body as it was.
    #[inline(always)]
    pub(crate) fn pushes(&self, group: Option<u32>) -> Pushes<'_> {
        group
            .map(|group| &self.groups[group as usize])
            .map_or(Pushes(&[], &[]), |group| Pushes(&group.members, &group.pushes))
    }

    #[cold]
    fn search_slot(&self, id: Id, at: Vec2) -> Option<Slot> {
        self.slots_near(at, Fx::ZERO)
            .find(|&slot| self.member(slot).0 == id && self.member(slot).1.at == at)
    }

    /// The push on a body that is not in the row where it was; none if it is new or has moved.
    #[cold]
    pub(crate) fn search_push(&self, id: Id, at: Vec2) -> Push {
        let packed = |slot: Slot| {
            self.groups[slot.group as usize].pushes[slot.member as usize].load(Ordering::Relaxed)
        };
        Push::unpack(self.search_slot(id, at).map_or(0, packed))
    }

    /// The nearest rival of a lookout that was due.
    pub(crate) fn rival(&self, slot: Slot) -> Option<&(Id, Body)> {
        let rival =
            self.groups[slot.group as usize].rivals[slot.member as usize].load(Ordering::Relaxed);
        Some(
            self.member(Slot {
                group: ((rival >> 32) as u32).checked_sub(1)?,
                member: rival as u32,
            }),
        )
    }
}

pub(crate) fn index_crowd(
    mut crowd: Refresh<'_, Crowd>,
    mut bodies: Query<'_, (&Body, Option<&Lookout>)>,
    (terrain, now, workers): (Asset<'_, Terrain>, Now, Workers<'_>),
) {
    let limits = (u32::from(terrain.width()) * METRE - 1, u32::from(terrain.height()) * METRE - 1);
    let sight = |id: Id, lookout: &Lookout| {
        lookout.range.min(MAX_SIGHT) * u8::from(id.is_due(*now, LOOK_PERIOD))
    };
    let groups = map_chunks(&mut bodies, |chunk| {
        Group::new(
            chunk.into_rows().map(|(id, (body, lookout))| {
                (id, *body, lookout.map_or(0, |lookout| sight(id, lookout)))
            }),
            limits,
        )
    });
    // The old one is freed only now, or the allocator would give it back to the system every tick.
    *crowd = Crowd::build(groups, limits, workers);
}
