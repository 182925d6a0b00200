//! Pushes, one pair of bodies at a time. The vector kernel must give the same bits.

use std::sync::atomic::{AtomicU64, Ordering};

use super::push::{CORE_STRENGTH, MAX_CORE, MAX_WEIGHT, Push, STACK_SHIFT};
use crate::crowd::distance::{difference, square};
use crate::crowd::{COLUMN, Strip};

/// The headings at most a quarter turn from a body's.
fn companions(marks: u16) -> u16 {
    [0, 1, 2, 6, 7].iter().fold(0, |all, &turn| all | (marks as u8).rotate_left(turn)).into()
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
            let touching = i32::from((all.girths[place] + sources.girths[source]) >> 2).pow(2);
            let weight = (touching - square).clamp(0, MAX_WEIGHT.into());
            let core = ((touching >> 2) - square).clamp(0, MAX_CORE.into());
            let is_companion = match all.marks[place] as u8 {
                0 => sources.girths[source] & 1 == 1,
                _ => companions(all.marks[place]) & sources.marks[source] != 0,
            };
            let is_felt = is_companion || all.girths[place] & 1 == 0;
            let force = (weight + core * i32::from(CORE_STRENGTH)) * i32::from(is_felt);
            sum_x += dx * force;
            sum_y += dy * force;
            weights += weight * i32::from(is_companion);
            stacked += i32::from(square <= touching >> STACK_SHIFT);
        }
        let push = Push::of_sums(sum_x, sum_y, weights, stacked);
        pushes[all.slots[place].0 as usize].store(push.to_bits(), Ordering::Relaxed);
    }
}
