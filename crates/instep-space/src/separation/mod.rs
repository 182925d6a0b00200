//! Separation: how hard each body is pushed by the bodies that it overlaps.
//!
//! It only reads the spatial index. Steering then applies the pushes.
//!
//! From the bottom up: `push`, `scalar` and `kernel`, this file, `layers`.

mod kernel;
mod layers;
mod push;
mod scalar;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use instep_core::{Derived, Id, Refresh, Workers, prefetch_all};
pub(crate) use layers::solve_layers;
pub(crate) use push::Push;

use crate::Crowd;
use crate::crowd::{COLUMN, Columns, Slot, Strip};
use crate::point::Point;

/// Pushes on a strip's halo are written to a cache line of its own, after the bodies' pushes.
const SPARE_PUSHES: usize = 8;
/// Pairs are counted in blocks of this many columns, and so many make one unit of work.
const BLOCK_COLUMNS: u32 = 16;
const PAIRS_IN_A_UNIT: u64 = 128;

/// The push on each body of the [`Crowd`], by slot. Strips write them from their threads.
#[derive(Default)]
pub(crate) struct Pushes(Vec<AtomicU64>);

impl Pushes {
    /// `flies` is by slot, and may be empty if nobody does.
    pub(crate) fn solve(&mut self, crowd: &Crowd, flies: &[bool], workers: Workers<'_>) {
        let (count, instructions) = (crowd.members.ids.len(), workers.vector().instructions());
        self.0.resize_with(count + crowd.strips.len() * SPARE_PUSHES, AtomicU64::default);
        workers.map_rows(count, crowd.strips.iter().enumerate().collect(), |(index, strip)| {
            let layered =
                (!flies.is_empty()).then(|| strip.layered(flies, &crowd.members)).flatten();
            let strip = layered.as_ref().unwrap_or(strip);
            if crowd.meter.is_on() {
                crowd.meter.charge(pairs_near(strip, crowd.reach) / PAIRS_IN_A_UNIT);
            }
            let spare = Slot((count + index * SPARE_PUSHES) as u32);
            match instructions {
                Some(level) => kernel::push_apart(level, strip, crowd.reach, &self.0, spare),
                None => scalar::push_apart(strip, crowd.reach, &self.0),
            }
        });
    }

    /// Writes the push on each of some adjacent rows, the first of which should be in slot `start`.
    /// The pushes are the same if the rows have moved in storage since the index was built.
    #[inline(always)]
    pub(crate) fn read(
        &self,
        crowd: &Crowd,
        start: usize,
        (ids, bodies): Columns<'_>,
        pushes: &mut [Push],
    ) {
        let members = &crowd.members;
        let start = start.min(members.ids.len());
        let (old_ids, old_bodies) = (&members.ids[start..], &members.bodies[start..]);
        let known = &self.0[start..];
        let next = ids.len().min(old_ids.len())..(2 * ids.len()).min(old_ids.len());
        prefetch_all(&old_ids[next.clone()]);
        prefetch_all(&old_bodies[next.clone()]);
        prefetch_all(&known[next]);
        pushes.iter_mut().zip(known).for_each(|(push, known)| *push = load(known));
        let changes =
            ids.iter().zip(old_ids).fold(0, |any, (id, old)| any | (id.get() ^ old.get()));
        let moves = bodies.iter().zip(old_bodies).map(|(body, old)| body.at.bits() ^ old.at.bits());
        if moves.fold(changes, |any, bits| any | bits) == 0 && ids.len() <= old_ids.len() {
            return;
        }
        for (place, (push, (&id, body))) in
            pushes.iter_mut().zip(ids.iter().zip(bodies)).enumerate()
        {
            if old_ids.get(place) != Some(&id) || old_bodies[place].at != body.at {
                *push = self.find(crowd, id, body.at);
            }
        }
    }

    /// The push on a body whose row has moved. A body that is new, or was teleported, gets none.
    #[cold]
    pub(crate) fn find(&self, crowd: &Crowd, id: Id, at: Point) -> Push {
        crowd.find_slot(id, at).map_or_else(Push::default, |slot| load(&self.0[slot.0 as usize]))
    }
}

/// No fewer than the pairs of bodies that a strip tests. Blocks start at fixed columns, so the count
/// does not depend on how the bodies were chunked.
fn pairs_near(strip: &Strip, reach: u32) -> u64 {
    let reach = reach.div_ceil(COLUMN);
    let pairs = |(block, receivers): (u32, Range<usize>)| {
        let (start, end) = (block * BLOCK_COLUMNS, (block + 1) * BLOCK_COLUMNS);
        let sources = strip.sources().columns(start.saturating_sub(reach), end + reach);
        receivers.len() as u64 * sources.len() as u64
    };
    strip.all.runs(&strip.columns, BLOCK_COLUMNS).map(pairs).sum()
}

#[inline(always)]
fn load(push: &AtomicU64) -> Push {
    Push::from_bits(push.load(Ordering::Relaxed))
}

pub(crate) fn solve_pushes(
    mut pushes: Refresh<'_, Pushes>,
    crowd: Derived<'_, Crowd>,
    workers: Workers<'_>,
) {
    pushes.solve(&crowd, &[], workers);
}
