//! A first, rough test of many bodies at once, in 16 bits. It keeps every body that a query can meet,
//! and few others.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use instep_core::{Id, MAX_ENTITIES};
use instep_space::Body;

use super::stretch::{SLACK, Stretch};
use crate::geometry::{METRE_BITS, Point, Rect};

/// So many bodies are tested at once. No vector has more lanes.
pub(super) const BATCH: usize = 16;
/// A rough place counts in 1/16 m, and wraps. So a body from far away can pass, but no near one fails.
const ROUGH_BITS: u32 = METRE_BITS - 4;
/// The longer side of a path's normal is scaled to this many bits.
const NORMAL_BITS: u32 = 8;
/// The teams from this one on are not told apart.
pub(super) const LAST_TEAM: u8 = 6;
/// A mark is a byte: the team, over this many of the `Id`'s low bits.
const ID_BITS: u32 = 5;
const TEAM_MASK: u32 = 0xFF >> ID_BITS << ID_BITS;
const _: () = assert!(MAX_ENTITIES <= 1 << 24);

/// A body in eight bytes: its rough y over its rough x, and its slot over its mark.
pub(super) type Entry = [u32; 2];

#[inline(always)]
pub(super) fn entry(slot: u32, id: Id, body: &Body) -> Entry {
    let Point { x, y } = Point::of(body.at());
    [pair(x >> ROUGH_BITS, y >> ROUGH_BITS), slot << 8 | mark(body.team, id)]
}

/// Its place, rounded down and wrapped.
#[inline(always)]
pub(super) fn rough_place([place, _]: Entry) -> Point {
    Point { x: i64::from(place & 0xFFFF) << ROUGH_BITS, y: i64::from(place >> 16) << ROUGH_BITS }
}

/// Its slot, and its team up to [`LAST_TEAM`].
#[inline(always)]
pub(super) fn slot_and_team([_, tag]: Entry) -> (u32, u8) {
    (tag >> 8, tag as u8 >> ID_BITS)
}

#[inline(always)]
fn pair(low: i64, high: i64) -> u32 {
    u32::from(low as u16) | u32::from(high as u16) << 16
}

#[inline(always)]
fn mark(team: u8, id: Id) -> u32 {
    u32::from(team.min(LAST_TEAM)) << ID_BITS | (id.get() % (1 << ID_BITS)) as u32
}

/// A team whose bodies a query has no use for, but for one. The query may still be given some.
#[derive(Clone, Copy)]
pub(crate) struct Friends {
    pub(crate) team: u8,
    pub(crate) except: Option<Id>,
}

/// The first of the rough numbers from one exact number to another, and how many follow it.
#[inline(always)]
fn between(least: i64, most: i64) -> (i64, i64) {
    (least >> ROUGH_BITS, ((most >> ROUGH_BITS) - (least >> ROUGH_BITS)).min(u16::MAX.into()))
}

/// Most fields are pairs, as an entry's place is.
#[derive(Clone, Copy)]
pub(super) struct Sieve {
    corner: u32,
    size: u32,
    /// A place's dot product with it tells how far aside the place is.
    normal: u32,
    /// The least of those products and their spread, in the high halves.
    least_aside: u32,
    spread: u32,
    /// The team that is left out, as in a mark, and a mark of that team that is kept.
    team: u32,
    kept_mark: u32,
}

impl Sieve {
    /// For the bodies whose centres are in a rectangle.
    #[inline(always)]
    pub(super) fn within(Rect { min, max }: Rect) -> Sieve {
        let ((x, width), (y, height)) = (between(min.x, max.x), between(min.y, max.y));
        Sieve {
            corner: pair(x, y),
            size: pair(width, height),
            normal: 0,
            least_aside: 0,
            spread: 0,
            team: u32::MAX,
            kept_mark: u32::MAX,
        }
    }

    /// For those whose centres are within a margin of a stretch.
    #[inline(always)]
    pub(super) fn along(stretch: &Stretch, margin: i64, friends: Option<Friends>) -> Sieve {
        let (Point { x, y }, margin) = (stretch.to - stretch.from, margin + SLACK);
        let excess = (x.abs() | y.abs() | 1 << (NORMAL_BITS - 1)).ilog2() + 1 - NORMAL_BITS;
        // It need not be square to the path, since both ends are measured along it.
        let normal = Point { x: y >> excess, y: -x >> excess };
        // A rough place stands for the middle of a square, and a body is under 3/4 of a side from that.
        let (half, error) = (1 << (ROUGH_BITS - 1), 3 << (ROUGH_BITS - 2));
        let aside = |at: Point| (at.x - half) * normal.x + (at.y - half) * normal.y;
        let (from, to, reach) =
            (aside(stretch.from), aside(stretch.to), (margin + error) * normal.length_bound());
        let (least, spread) = between(from.min(to) - reach, from.max(to) + reach);
        let friends = friends.filter(|friends| friends.team < LAST_TEAM);
        Sieve {
            normal: pair(normal.x, normal.y),
            least_aside: pair(0, least),
            spread: pair(-1, spread),
            team: friends.map_or(u32::MAX, |friends| u32::from(friends.team) << ID_BITS),
            kept_mark: friends.and_then(|it| Some(mark(it.team, it.except?))).unwrap_or(u32::MAX),
            ..Sieve::within(stretch.bounds.grown(margin))
        }
    }

    /// A bit for each body that is kept, of up to 64.
    #[inline(never)]
    pub(super) fn sift(&self, level: Option<Level>, batches: &[[Entry; BATCH]]) -> u64 {
        match level {
            Some(level) => dispatch!(level, simd => self.sift_lanes(simd, batches)),
            None => self.sift_each(batches.as_flattened()),
        }
    }

    #[inline(never)]
    fn sift_each(&self, entries: &[Entry]) -> u64 {
        let halves = |pair: u32| [pair as u16, (pair >> 16) as u16];
        let [corner, size, normal] = [self.corner, self.size, self.normal].map(halves);
        let is_kept = |&[place, tag]: &Entry| {
            let [x, y] = halves(place);
            let aside = x.wrapping_mul(normal[0]).wrapping_add(y.wrapping_mul(normal[1]));
            (x.wrapping_sub(corner[0]) <= size[0])
                & (y.wrapping_sub(corner[1]) <= size[1])
                & ((u32::from(aside) << 16).wrapping_sub(self.least_aside) <= self.spread)
                & ((tag & TEAM_MASK != self.team) | (tag & 0xFF == self.kept_mark))
        };
        entries.iter().rfold(0, |kept, entry| kept << 1 | u64::from(is_kept(entry)))
    }

    #[inline(always)]
    fn sift_lanes<S: Simd>(&self, simd: S, batches: &[[Entry; BATCH]]) -> u64 {
        let corner: S::u16s = S::u32s::splat(simd, self.corner).bitcast();
        let size: S::u16s = S::u32s::splat(simd, self.size).bitcast();
        let normal: S::u16s = S::u32s::splat(simd, self.normal).bitcast();
        let (words, lanes, mut kept) = (batches.as_flattened().as_flattened(), S::u32s::LEN, 0);
        for (index, words) in words.chunks_exact(2 * lanes).enumerate() {
            let low = S::u32s::from_slice(simd, &words[..lanes]);
            let high = S::u32s::from_slice(simd, &words[lanes..]);
            let (places, tags): (S::u16s, _) =
                (low.unzip_low(high).bitcast(), low.unzip_high(high));
            let outside: S::u32s = (places - corner).saturating_sub(size).bitcast();
            let products: S::u32s = (places * normal).bitcast();
            let aside = products + (products << 16) - self.least_aside;
            let is_wanted =
                !(tags & TEAM_MASK).simd_eq(self.team) | (tags & 0xFF).simd_eq(self.kept_mark);
            let is_kept = outside.simd_eq(0) & aside.simd_le(self.spread) & is_wanted;
            kept |= is_kept.to_bitmask() << (index * lanes);
        }
        kept
    }
}
