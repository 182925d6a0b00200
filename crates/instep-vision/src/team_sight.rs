//! What one team's own eyes see.
//!
//! Each eye keeps its viewshed, which is cast again only when the walls near it change. Where an eye has
//! come or gone, the blocks of the map that it reaches are erased, and the viewsheds that touch those are
//! stamped again. A stamp only sets bits, so it needs no clipping and no count of who sees each cell.

use instep_core::{Meter, MeterBatch, prefetch, prefetch_all};

use crate::bitmap::{Bitmap, Blocks, Square};
use crate::census::Census;
use crate::eye::Eye;
use crate::obstacles::Obstacles;
use crate::roster::{Turnover, entry};
use crate::shadowcast::{Caster, Discs};

/// An eye's memory is asked for this many eyes ahead.
const AHEAD: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum Viewshed {
    /// The slot holds no eye.
    Vacant,
    Stale,
    /// Nothing is in the way, so it is the disc that all share.
    Disc,
    Stored,
}

/// The eyes of one range.
#[derive(Default)]
struct Pool {
    slots: Vec<(Eye, Viewshed)>,
    /// A square for each slot.
    squares: Vec<u32>,
    vacant: Vec<u32>,
}

instep_core::clone_fields!(Pool { slots, squares, vacant });

#[derive(Default)]
pub(crate) struct TeamSight {
    pub(crate) seen: Bitmap,
    dirty: Blocks,
    eyes: Census,
    /// By range.
    pools: Vec<Pool>,
}

instep_core::clone_fields!(TeamSight { seen, dirty, eyes, pools });

impl TeamSight {
    pub(crate) fn is_blind(&self) -> bool {
        self.eyes.is_empty()
    }

    pub(crate) fn update(
        &mut self,
        turnover: &Turnover,
        (obstacles, discs): (&Obstacles, &Discs),
        meter: &Meter,
    ) {
        if self.is_blind() && turnover.gained.is_empty() {
            return;
        }
        meter.allocate((obstacles.clear.words() * size_of::<u32>()) as u64);
        if self.is_blind() {
            self.seen = Bitmap::new(obstacles.clear.size());
            self.dirty = Blocks::of(&self.seen);
        }
        // Gains come first, so that an eye that only changed hands keeps its viewshed.
        self.each(&turnover.gained, TeamSight::gain);
        self.each(&turnover.lost, TeamSight::lose);
        if self.is_blind() {
            *self = TeamSight::default();
            return;
        }
        for (range, pool) in (0..).zip(&mut self.pools) {
            pool.prepare(Square::of(range), &obstacles.changed, &mut self.dirty, meter);
        }
        if !self.dirty.has_marks() {
            return;
        }
        self.seen.erase(&self.dirty);
        let mut work = meter.batch();
        for (range, pool) in (0..).zip(&mut self.pools).filter(|(_, pool)| !pool.slots.is_empty()) {
            let stamp = if Square::of(range).strips == 1 {
                Pool::stamp::<true>
            } else {
                Pool::stamp::<false>
            };
            stamp(pool, range, (obstacles, discs), (&mut self.seen, &self.dirty), &mut work);
        }
        self.dirty.clear();
    }

    #[inline(always)]
    fn each(&mut self, eyes: &[Eye], apply: impl Fn(&mut TeamSight, Eye)) {
        for (index, &eye) in eyes.iter().enumerate() {
            if let Some(&later) = eyes.get(index + AHEAD) {
                self.eyes.prefetch(later);
            }
            apply(self, eye);
        }
    }

    #[inline]
    fn gain(&mut self, eye: Eye) {
        self.eyes.add(eye, || {
            self.dirty.mark(Square::of(eye.range).around(eye.at));
            entry(&mut self.pools, eye.range).admit(eye)
        });
    }

    #[inline]
    fn lose(&mut self, eye: Eye) {
        if let Some(slot) = self.eyes.remove(eye) {
            let pool = &mut self.pools[usize::from(eye.range)];
            pool.slots[slot as usize].1 = Viewshed::Vacant;
            pool.vacant.push(slot);
            self.dirty.mark(Square::of(eye.range).around(eye.at));
        }
    }
}

impl Pool {
    #[inline]
    fn admit(&mut self, eye: Eye) -> u32 {
        let Some(slot) = self.vacant.pop() else {
            self.slots.push((eye, Viewshed::Stale));
            return self.slots.len() as u32 - 1;
        };
        self.slots[slot as usize] = (eye, Viewshed::Stale);
        slot
    }

    /// Makes room for the new viewsheds, and finds those that a change to the walls has made stale.
    fn prepare(&mut self, square: Square, walls: &Blocks, dirty: &mut Blocks, meter: &Meter) {
        if self.vacant.len() == self.slots.len() {
            *self = Pool::default();
            return;
        }
        let words = self.slots.len() * square.words();
        meter.allocate(words as u64 * size_of::<u32>() as u64);
        self.squares.resize(words, 0);
        if !walls.has_marks() {
            return;
        }
        for (eye, viewshed) in &mut self.slots {
            if *viewshed != Viewshed::Vacant && walls.touch(square.around(eye.at)) {
                *viewshed = Viewshed::Stale;
                dirty.mark(square.around(eye.at));
            }
        }
    }

    fn stamp<const IS_NARROW: bool>(
        &mut self,
        range: u8,
        (obstacles, discs): (&Obstacles, &Discs),
        (seen, dirty): (&mut Bitmap, &Blocks),
        work: &mut MeterBatch,
    ) {
        let (square, disc, mut caster) = (
            Square::of(range).known::<IS_NARROW>(),
            discs.of(range),
            Caster::<IS_NARROW>::new(range, discs),
        );
        let words = |slot: usize| slot * square.words()..(slot + 1) * square.words();
        for slot in 0..self.slots.len() {
            let (eye, viewshed) = self.slots[slot];
            if viewshed == Viewshed::Vacant || !dirty.touch(square.around(eye.at)) {
                continue;
            }
            if let Some(&(_, later)) = self.slots.get(slot + AHEAD) {
                // For an eye that keeps no square, asking for the first in its place saves a branch.
                let has_square = matches!(later, Viewshed::Stale | Viewshed::Stored);
                let later = &self.squares[words((slot + AHEAD) * usize::from(has_square))];
                prefetch_all(later);
                prefetch(later, later.len() - 1);
            }
            let (viewshed, stored) = (&mut self.slots[slot].1, &mut self.squares[words(slot)]);
            if *viewshed == Viewshed::Stale {
                let is_stored = caster.cast(eye, &obstacles.clear, stored);
                *viewshed = if is_stored { Viewshed::Stored } else { Viewshed::Disc };
            }
            seen.stamp(square, eye.at, if *viewshed == Viewshed::Disc { disc } else { stored });
            work.charge(std::mem::take(&mut caster.work) + 1 + square.words() as u64 / 32);
        }
    }
}
