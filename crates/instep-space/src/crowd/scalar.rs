//! The crowd step, one pair of bodies at a time. The vector kernels must give the same bits.

use super::strip::{Strip, point};
use super::{Crowd, Push, Slot};

/// A weight is a quarter of `(r₁ + r₂)² − distance²`, up to that of two half-metre bodies on one point.
pub(super) const WEIGHT_SHIFT: u32 = 2;
pub(super) const MAX_WEIGHT: i32 = 4096;
/// Within half of `r₁ + r₂` a hard core adds to the push. Weight alone pushes less and less there,
/// so a press would merge bodies in pairs.
pub(super) const CORE_SHIFT: u32 = 2;
pub(super) const CORE_STRENGTH: i32 = 3;

/// From the exact sums. Division rounds toward zero, so a mirrored crowd gets a mirrored push.
#[inline(always)]
pub(super) fn to_push(x: i32, y: i32, weight: i32, stacked: i32) -> Push {
    let narrow = |sum: i32| (sum / 256).clamp(-i32::from(i16::MAX), i16::MAX.into()) as i16;
    Push {
        x: narrow(x),
        y: narrow(y),
        weight: (weight / 16).min(u16::MAX.into()) as u16,
        is_stacked: stacked > 1,
    }
}

/// In the place of a mark's heading: the headings at most a quarter turn from it.
fn companions(mark: i32) -> i32 {
    let heading = (mark >> 8) as u8;
    i32::from([0, 1, 2, 6, 7].iter().fold(0, |all, &turn| all | heading.rotate_left(turn))) << 8
}

fn difference(from: i32, to: i32) -> (i32, i32) {
    (
        (to as i16).wrapping_sub(from as i16).into(),
        ((to >> 16) as i16).wrapping_sub((from >> 16) as i16).into(),
    )
}

pub(super) fn push_apart(strip: &Strip, reach: u32, deliver: impl Fn(Slot, u64)) {
    let (all, sources) = (&strip.all, strip.sources());
    for (place, &x) in
        strip.xs.iter().enumerate().filter(|(place, _)| strip.owns(all.points[*place]))
    {
        let (mut sum_x, mut sum_y, mut weights, mut stacked) = (0, 0, 0, 0);
        for source in sources.between(x.saturating_sub(reach), x + reach) {
            let (dx, dy) = difference(sources.points[source], all.points[place]);
            let square = dx * dx + dy * dy;
            let touching = ((all.marks[place] & 0xFF) + (sources.marks[source] & 0xFF)).pow(2);
            let weight = ((touching - square).max(0) >> WEIGHT_SHIFT).min(MAX_WEIGHT);
            let core = ((touching >> CORE_SHIFT) - square).clamp(0, MAX_WEIGHT);
            let force = weight + core * CORE_STRENGTH;
            sum_x += dx * force;
            sum_y += dy * force;
            weights +=
                if companions(all.marks[place]) & sources.marks[source] == 0 { 0 } else { weight };
            stacked += i32::from(square == 0);
        }
        deliver(all.slots[place], to_push(sum_x, sum_y, weights, stacked).pack());
    }
}

pub(super) fn nearest(crowd: &Crowd, (x, y): (u32, u32), team: u8, range: u32) -> Option<Slot> {
    let candidates = crowd.strips_near(y, range).iter().map(Strip::sources).flat_map(|sources| {
        let rivals = sources
            .between(x.saturating_sub(range), x + range)
            .filter(|&source| sources.marks[source] >> 16 != i32::from(team));
        rivals
            .map(|source| (difference(sources.points[source], point(x, y)), sources.slots[source]))
    });
    let candidates = candidates.map(|((dx, dy), slot)| ((dx * dx + dy * dy) as u32, slot));
    let nearest = candidates
        .filter(|(square, _)| *square <= range * range)
        .min_by_key(|&(square, slot)| (square, crowd.member(slot).0));
    nearest.map(|(_, slot)| slot)
}
