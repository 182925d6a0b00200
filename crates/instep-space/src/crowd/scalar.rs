//! The crowd step, one pair of bodies at a time. The vector kernels must give the same bits.

use std::sync::atomic::{AtomicU64, Ordering};

use super::Crowd;
use super::push::{CORE_STRENGTH, MAX_CORE, MAX_WEIGHT, Push, STACK_SHIFT};
use super::rivals::{COARSE_SHIFT, Eye, Sighting};
use super::strip::{COLUMN, Run, Strip};

/// The headings at most a quarter turn from a body's.
fn companions(marks: u16) -> u16 {
    [0, 1, 2, 6, 7].iter().fold(0, |all, &turn| all | (marks as u8).rotate_left(turn)).into()
}

/// From a source to a point.
fn difference(sources: &Run, source: usize, x: u16, y: u16) -> [i32; 2] {
    [x.wrapping_sub(sources.xs[source]), y.wrapping_sub(sources.ys[source])]
        .map(|side| (side as i16).into())
}

fn square(sides: [i32; 2], shift: u32) -> i32 {
    sides.iter().map(|side| (side.abs() >> shift).pow(2)).sum()
}

pub(super) fn push_apart(strip: &Strip, reach: u32, pushes: &[AtomicU64]) {
    let (all, sources, reach) = (&strip.all, strip.sources(), reach.div_ceil(COLUMN));
    for (place, &column) in strip.columns.iter().enumerate().filter(|(place, _)| strip.owns(*place))
    {
        let (mut sum_x, mut sum_y, mut weights, mut stacked) = (0, 0, 0, 0);
        let column = u32::from(column);
        for source in sources.columns(column.saturating_sub(reach), column + reach + 1) {
            let [dx, dy] = difference(sources, source, all.xs[place], all.ys[place]);
            let square = square([dx, dy], 1);
            let touching = i32::from((all.radii[place] + sources.radii[source]) >> 1).pow(2);
            let weight = (touching - square).clamp(0, MAX_WEIGHT.into());
            let core = ((touching >> 2) - square).clamp(0, MAX_CORE.into());
            let force = weight + core * i32::from(CORE_STRENGTH);
            sum_x += dx * force;
            sum_y += dy * force;
            weights +=
                weight * i32::from(companions(all.marks[place]) & sources.marks[source] != 0);
            stacked += i32::from(square <= touching >> STACK_SHIFT);
        }
        let push = Push::of_sums(sum_x, sum_y, weights, stacked);
        pushes[all.slots[place].0 as usize].store(push.to_bits(), Ordering::Relaxed);
    }
}

/// The nearest rival in sight; of several as near, the lowest `Id`.
#[inline(never)]
pub(super) fn nearest(crowd: &Crowd, eye: Eye) -> Option<Sighting<'_>> {
    let mut nearest: Option<Sighting<'_>> = None;
    for sources in crowd.strips_in_sight(eye).iter().map(Strip::sources) {
        for source in sources.between(eye.x.saturating_sub(eye.extent()), eye.x + eye.extent()) {
            let apart = difference(sources, source, eye.x as u16, eye.y as u16);
            let seen = Sighting {
                square: square(apart, COARSE_SHIFT) as u32,
                slot: &sources.slots[source],
            };
            if (seen.square < eye.limit()) & (sources.marks[source] >> 8 != u16::from(eye.team)) {
                nearest = Some(nearest.map_or(seen, |other| other.or_nearer(seen, &crowd.members)));
            }
        }
    }
    nearest
}
