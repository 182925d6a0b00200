//! `Crowd`, and how it is rebuilt in each tick.

use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use fearless_simd::Level;
use foldhash::HashMap;
use instep_core::{Asset, Chunk, Fx, Id, Meter, Query, Refresh, Vec2, Workers};

use super::bins::COLUMN;
use super::members::{Columns, Limits, METRE, Members, Slot};
use super::sorted_chunk::SortedChunk;
use super::strip::{STRIP_ROWS, Scratch, Source, Strip};
use crate::point::Point;
use crate::{Body, Terrain};

/// A body whose row has moved is looked for among this many neighbours, and then by its `Id`.
const MAX_SEARCHED: usize = 64;

/// The spatial index: finds the bodies near a point, as they were in the Sense phase.
///
/// It is derived data, and its queries are exact.
#[doc(alias("SpatialIndex", "SpatialHash", "BroadPhase"))]
#[derive(Default)]
pub struct Crowd {
    pub(crate) members: Members,
    pub(crate) strips: Vec<Strip>,
    pub(crate) limits: Limits,
    /// The greatest distance at which two of the bodies touch, in fine units.
    pub(crate) reach: u32,
    pub(crate) meter: Meter,
    /// The vector instructions that it was made with, unless those were none.
    pub(crate) level: Option<Level>,
    sorted_chunks: Vec<SortedChunk>,
    scratches: Mutex<Vec<Scratch>>,
    /// Where each chunk starts, by the `Id` in its first row.
    firsts: HashMap<Id, Slot>,
    /// Every body's slot. It is made only in a tick in which rows of a pile have moved.
    slots: OnceLock<HashMap<Id, Slot>>,
}

impl Clone for Crowd {
    fn clone(&self) -> Crowd {
        let mut copy = Crowd::default();
        copy.clone_from(self);
        copy
    }

    // Only what queries read. The rest serves one tick, and a meter belongs to one Sim.
    fn clone_from(&mut self, original: &Crowd) {
        let Crowd {
            members,
            strips,
            limits,
            reach,
            meter: _,
            level: _,
            sorted_chunks: _,
            scratches: _,
            firsts: _,
            slots: _,
        } = original;
        self.members.clone_from(members);
        self.strips.clone_from(strips);
        (self.limits, self.reach) = (*limits, *reach);
    }
}

impl Crowd {
    pub(crate) fn index(&mut self, chunks: &[Columns<'_>], limits: Limits, workers: Workers<'_>) {
        (self.limits, self.level) = (limits, workers.vector().instructions());
        self.firsts.clear();
        self.slots.take();
        let Some(&first) = chunks.first() else { return *self = Crowd::default() };
        let count = chunks.iter().map(|(ids, _)| ids.len()).sum();
        self.members.resize(count, first);
        let level = self.level.unwrap_or(Level::baseline());
        self.sort_by_row(chunks, workers);

        let Crowd { members, sorted_chunks, scratches, strips, reach, .. } = self;
        strips.resize_with((limits.1 / METRE / STRIP_ROWS) as usize + 1, Strip::default);
        // Even bodies of no size are stacked on those a fine unit away.
        *reach = 2 * u32::from(sorted_chunks.iter().map(|sorted| sorted.widest).fold(1, u8::max));
        let source =
            Source { sorted_chunks, members, reach: *reach, last_column: limits.0 / COLUMN, level };
        let shared: &Mutex<_> = scratches;
        let scratches = || shared.lock().unwrap_or_else(PoisonError::into_inner);
        workers.map_rows(count, strips.iter_mut().enumerate().collect(), |(index, strip)| {
            let mut scratch = scratches().pop().unwrap_or_default();
            strip.fill(index as u32, &source, &mut scratch);
            scratches().push(scratch);
        });
    }

    fn sort_by_row(&mut self, chunks: &[Columns<'_>], workers: Workers<'_>) {
        let Crowd { members, sorted_chunks, firsts, limits, .. } = self;
        sorted_chunks.resize_with(chunks.len(), SortedChunk::default);
        let (mut ids, mut bodies) = (members.ids.as_mut_slice(), members.bodies.as_mut_slice());
        let (mut jobs, mut start) = (Vec::with_capacity(chunks.len()), 0);
        for (sorted, &chunk) in sorted_chunks.iter_mut().zip(chunks) {
            let rows = ..chunk.0.len();
            firsts.insert(chunk.0[0], Slot(start));
            let copies = ids.split_off_mut(rows).zip(bodies.split_off_mut(rows));
            jobs.extend(copies.map(|copies| (sorted, chunk, copies, Slot(start))));
            start += rows.end as u32;
        }
        workers.map_rows(start as usize, jobs, |(sorted, chunk, copies, first)| {
            sorted.fill(chunk, copies, first, *limits)
        });
    }

    #[inline(always)]
    pub(crate) fn strips_between(&self, top: u32, bottom: u32) -> &[Strip] {
        let strip = |y: u32| (y.min(self.limits.1) / METRE / STRIP_ROWS) as usize;
        self.strips.get(strip(top)..=strip(bottom)).unwrap_or_default()
    }

    /// The slot of the first body of the chunk that starts with this `Id`. It is past the last
    /// slot if no chunk started so.
    pub(crate) fn first_slot(&self, first: Id) -> usize {
        self.firsts.get(&first).map_or(usize::MAX, |slot| slot.0 as usize)
    }

    /// Finds a body that is no longer in the row where it was. `None` if it is new or has moved.
    pub(crate) fn find_slot(&self, id: Id, at: Point) -> Option<Slot> {
        let is_it = |&slot: &Slot| self.members.id(slot) == id && self.members.body(slot).at == at;
        let by_id = || self.members.ids.iter().copied().zip((0..).map(Slot)).collect();
        let mut near = self.slots_near(at.to_vec2(), Fx::ZERO, |_| true);
        near.by_ref().take(MAX_SEARCHED).find(is_it).or_else(|| {
            near.next()?;
            self.slots.get_or_init(by_id).get(&id).copied().filter(is_it)
        })
    }

    /// The strips that a square around a point touches, and the bodies in its columns there.
    #[inline]
    pub(super) fn candidates(
        &self,
        centre: Vec2,
        radius: Fx,
    ) -> impl Iterator<Item = (&Strip, Range<usize>)> {
        let corner = Vec2::new(radius, radius);
        let [(left, top), (right, bottom)] =
            [centre - corner, centre + corner].map(|at| self.limits.place(Point::of(at)));
        let strips = self.strips_between(top, bottom).iter();
        strips.map(move |strip| (strip, strip.all.between(left, right)))
    }

    /// Each body of some teams that may be within a square around a point, once.
    pub(super) fn slots_near(
        &self,
        centre: Vec2,
        radius: Fx,
        is_wanted: impl Fn(u8) -> bool + Copy,
    ) -> impl Iterator<Item = Slot> {
        let [top, bottom] = [-radius, radius]
            .map(|down| self.limits.place(Point::of(centre + Vec2::new(Fx::ZERO, down))).1);
        self.candidates(centre, radius).flat_map(move |(strip, places)| {
            let (ys, is_near) = (&strip.all.ys[places.clone()], strip.owns_between(top, bottom));
            let all = ys.iter().zip(&strip.all.marks[places.clone()]).zip(&strip.all.slots[places]);
            let near =
                all.filter(move |&((&y, marks), _)| is_near(y) & is_wanted((marks >> 8) as u8));
            near.map(|(_, &slot)| slot)
        })
    }
}

pub(crate) fn index_crowd(
    mut crowd: Refresh<'_, Crowd>,
    mut bodies: Query<'_, &Body>,
    (terrain, workers, meter): (Asset<'_, Terrain>, Workers<'_>, Meter),
) {
    let [width, height] = [terrain.width(), terrain.height()].map(|side| u32::from(side) * METRE);
    let chunks: Vec<_> = bodies.chunks().into_iter().map(Chunk::into_columns).collect();
    crowd.index(&chunks, Limits(width - 1, height - 1), workers);
    crowd.meter = meter;
}
