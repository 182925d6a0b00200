//! The spatial index, and what the crowd step works out from it: pushes and nearest rivals.
//!
//! Two counting sorts fit the cache. Each chunk of bodies is sorted by row; each strip of rows
//! then takes its part of every chunk, with a halo, and sorts by half-metre column. Chunks and
//! strips are the threads' jobs. Order within a column follows storage, and never shows: sums are
//! exact, and ties go to the lowest `Id`. The large buffers are kept from tick to tick.

mod cap;
mod group;
mod kernel;
mod push;
mod queries;
mod rivals;
mod scalar;
mod strip;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use fearless_simd::Level;
use foldhash::HashMap;
use group::Group;
use instep_core::engine::{Chunk, Identity, Stored, Workers, chunks, prefetch_all};
use instep_core::{Asset, Fx, Id, Query, Refresh};
pub(crate) use push::Push;
pub use queries::Neighbour;
pub(crate) use rivals::{Eye, Rival};
use strip::{STRIP_ROWS, Strip};

use crate::point::{Point, SHIFT};
use crate::{Body, Terrain};

/// The index counts in fine units, of which a metre has this many.
const METRE: u32 = 128;
/// Pushes on a strip's halo are written to a cache line of its own, after the bodies' pushes.
const SPARE_PUSHES: usize = 8;
/// A body whose row has moved is looked for among this many neighbours, and then by its `Id`.
const MAX_SEARCHED: usize = 64;

/// Where every body was in the Sense phase, for exact spatial queries. It is derived data.
#[derive(Default)]
pub struct Crowd {
    /// In storage order, as `pushes` is. A place among them is a [`Slot`].
    members: Members,
    /// Strips write these from their threads.
    pushes: Vec<AtomicU64>,
    groups: Vec<Group>,
    strips: Vec<Strip>,
    limits: Limits,
    /// Where each chunk starts, by the `Id` in its first row.
    firsts: HashMap<Id, Slot>,
    /// Every body's slot. It is made only in a tick in which rows of a pile have moved.
    slots: OnceLock<HashMap<Id, Slot>>,
    /// None for the scalar code.
    instructions: Option<Level>,
}

#[derive(Default)]
struct Members {
    ids: Vec<Id>,
    bodies: Vec<Body>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Slot(u32);

/// The greatest fine coordinates. A body off the map is filed at its edge.
#[derive(Clone, Copy, Default)]
struct Limits(u32, u32);

impl Limits {
    #[inline(always)]
    fn place(self, at: Point) -> (u32, u32) {
        let fine =
            |bits: i32, limit: u32| ((bits >> (SHIFT - METRE.ilog2())).max(0) as u32).min(limit);
        (fine(at.x.0, self.0), fine(at.y.0, self.1))
    }
}

type Columns<'a> = (&'a [Identity], &'a [Stored<Body>]);

impl Members {
    fn resize(&mut self, count: usize, (ids, bodies): Columns<'_>) {
        self.ids.resize(count, ids[0].0);
        self.bodies.resize(count, bodies[0].0);
    }

    #[inline(always)]
    fn id(&self, slot: Slot) -> Id {
        self.ids[slot.0 as usize]
    }

    #[inline(always)]
    fn body(&self, slot: Slot) -> &Body {
        &self.bodies[slot.0 as usize]
    }
}

impl Crowd {
    fn index(&mut self, chunks: &[Columns<'_>], limits: Limits, workers: Workers<'_>) {
        (self.limits, self.instructions) = (limits, workers.vector().instructions());
        self.firsts.clear();
        self.slots.take();
        let Some(&first) = chunks.first() else { return *self = Crowd::default() };
        let count = chunks.iter().map(|(ids, _)| ids.len()).sum();
        self.members.resize(count, first);
        self.sort_by_row(chunks, workers);

        let Crowd { members, pushes, groups, strips, instructions, .. } = self;
        strips.resize_with((limits.1 / METRE / STRIP_ROWS) as usize + 1, Strip::default);
        pushes.resize_with(count + strips.len() * SPARE_PUSHES, AtomicU64::default);
        // Even bodies of no size are stacked on those a fine unit away.
        let reach = 2 * u32::from(groups.iter().map(|group| group.widest).fold(1, u8::max));
        workers.map(strips.iter_mut().enumerate().collect(), |(index, strip)| {
            strip.fill(index as u32, groups, members, reach);
            let spare = Slot((count + index * SPARE_PUSHES) as u32);
            match *instructions {
                Some(level) => kernel::push_apart(level, strip, reach, pushes, spare),
                None => scalar::push_apart(strip, reach, pushes),
            }
        });
    }

    fn sort_by_row(&mut self, chunks: &[Columns<'_>], workers: Workers<'_>) {
        let Crowd { members, groups, firsts, limits, .. } = self;
        groups.resize_with(chunks.len(), Group::default);
        let (mut ids, mut bodies) = (members.ids.as_mut_slice(), members.bodies.as_mut_slice());
        let (mut jobs, mut start) = (Vec::with_capacity(chunks.len()), 0);
        for (group, &chunk) in groups.iter_mut().zip(chunks) {
            let rows = ..chunk.0.len();
            firsts.insert(chunk.0[0].0, Slot(start));
            let copies = ids.split_off_mut(rows).zip(bodies.split_off_mut(rows));
            jobs.extend(copies.map(|copies| (group, chunk, copies, Slot(start))));
            start += rows.end as u32;
        }
        workers
            .map(jobs, |(group, chunk, copies, first)| group.fill(chunk, copies, first, *limits));
    }

    #[inline(always)]
    fn strips_between(&self, top: u32, bottom: u32) -> &[Strip] {
        let strip = |y: u32| (y.min(self.limits.1) / METRE / STRIP_ROWS) as usize;
        self.strips.get(strip(top)..=strip(bottom)).unwrap_or_default()
    }

    /// The pushes on the bodies of the chunk that starts with this `Id`.
    pub(crate) fn pushes(&self, first: Id) -> Pushes<'_> {
        let start = self.firsts.get(&first).map_or(usize::MAX, |slot| slot.0 as usize);
        Pushes { crowd: self, start }
    }

    /// The push on a body that is not in the row where it was; none if it is new or has moved.
    #[cold]
    fn search_push(&self, id: Id, at: Point) -> Push {
        let is_it = |&slot: &Slot| self.members.id(slot) == id && self.members.body(slot).at == at;
        let by_id = || self.members.ids.iter().copied().zip((0..).map(Slot)).collect();
        let mut near = self.slots_near(at.to_vec2(), Fx::ZERO);
        let slot = near.by_ref().take(MAX_SEARCHED).find(is_it).or_else(|| {
            near.next()?;
            self.slots.get_or_init(by_id).get(&id).copied().filter(is_it)
        });
        slot.map_or_else(Push::default, |slot| load(&self.pushes[slot.0 as usize]))
    }
}

#[inline(always)]
fn load(push: &AtomicU64) -> Push {
    Push::from_bits(push.load(Ordering::Relaxed))
}

/// The pushes on one chunk's bodies. They are the same whether or not its rows are as they were.
pub(crate) struct Pushes<'a> {
    crowd: &'a Crowd,
    start: usize,
}

impl Pushes<'_> {
    /// Gives the push on each of the rows from `row` on.
    #[inline(always)]
    pub(crate) fn read(
        &self,
        row: usize,
        (ids, bodies): Columns<'_>,
        mut give: impl FnMut(usize, Push),
    ) {
        let Crowd { members, pushes, .. } = self.crowd;
        let start = self.start.saturating_add(row).min(members.ids.len());
        let next = (start + ids.len()).min(members.ids.len())
            ..(start + 2 * ids.len()).min(members.ids.len());
        prefetch_all(&members.ids[next.clone()]);
        prefetch_all(&members.bodies[next.clone()]);
        prefetch_all(&pushes[next]);
        let mut known =
            members.ids[start..].iter().zip(&members.bodies[start..]).zip(&pushes[start..]);
        for (place, (id, body)) in ids.iter().zip(bodies).enumerate() {
            let push = match known.next() {
                Some(((old, was), push)) if (*old == id.0) & (was.at == body.0.at) => load(push),
                _ => self.crowd.search_push(id.0, body.0.at),
            };
            give(place, push);
        }
    }
}

pub(crate) fn index_crowd(
    mut crowd: Refresh<'_, Crowd>,
    mut bodies: Query<'_, &Body>,
    (terrain, workers): (Asset<'_, Terrain>, Workers<'_>),
) {
    let [width, height] = [terrain.width(), terrain.height()].map(|side| u32::from(side) * METRE);
    let chunks: Vec<_> = chunks(&mut bodies).into_iter().map(Chunk::into_columns).collect();
    crowd.index(&chunks, Limits(width - 1, height - 1), workers);
}
