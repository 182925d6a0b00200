//! `Formation`: the shape that a group keeps, and who stands where in it.

use instep_core::{Angle, Fx, Vec2, fx};

/// The distance between neighbours, in radii of the largest member: by default, and at least.
const USUAL_SPACING: Fx = fx!(3);
const LEAST_SPACING: Fx = fx!(2.25);
const MAX_SPACING: Fx = fx!(16);
/// A line has about this many times as many files as ranks.
const LINE_ASPECT: u32 = 8;

#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    Line,
    Box,
    Wedge,
}

/// The shape that a group keeps on a [`March`](crate::March), an [`AttackMove`](crate::AttackMove) or a
/// [`Patrol`](crate::Patrol).
///
/// The group walks at its slowest member's pace. It breaks ranks for a gap or a fight, and then
/// forms again.
#[doc(alias("squad", "phalanx", "column"))]
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Formation {
    shape: Shape,
    files: Option<u16>,
    spacing: Option<Fx>,
    pub(super) facing: Option<Angle>,
}

impl Formation {
    /// Abreast: one rank for up to 17 agents, and about eight times as wide as deep for more.
    pub const LINE: Formation =
        Formation { shape: Shape::Line, files: None, spacing: None, facing: None };
    /// As wide as deep.
    pub const BOX: Formation = Formation { shape: Shape::Box, ..Formation::LINE };
    /// One agent at the tip, and one more in each rank behind.
    pub const WEDGE: Formation = Formation { shape: Shape::Wedge, ..Formation::LINE };

    /// Sets the most agents that stand abreast. A box with few files is a column.
    #[doc(alias = "width")]
    #[must_use]
    pub fn files(self, count: u16) -> Formation {
        Formation { files: Some(count), ..self }
    }

    /// Sets the distance between neighbours' centres, up to 16 m. By default it is three times the
    /// largest member's radius, and it is never so small that members touch.
    #[must_use]
    pub fn spacing(self, metres: Fx) -> Formation {
        Formation { spacing: Some(metres), ..self }
    }

    /// Sets the way that the group faces at its goal. By default it faces the way that it came.
    #[must_use]
    pub fn facing(self, angle: Angle) -> Formation {
        Formation { facing: Some(angle), ..self }
    }

    /// The layout for some agents, where there is room.
    pub(super) fn layout(&self, count: u32, widest_radius: Fx) -> Layout {
        let root = |square: u32| square.saturating_sub(1).isqrt() + 1;
        let usual = match self.shape {
            // The root is rounded to the nearest.
            Shape::Line => count.div_ceil((count / (LINE_ASPECT / 4)).isqrt().div_ceil(2).max(1)),
            Shape::Box => root(count),
            Shape::Wedge => root(count.saturating_mul(8).saturating_add(1)) / 2,
        };
        let files = self.files.map_or(usual, u32::from).min(count);
        let spacing = self.spacing.unwrap_or(widest_radius * USUAL_SPACING);
        Layout {
            is_pointed: self.shape == Shape::Wedge,
            files,
            count,
            spacing: spacing.min(MAX_SPACING).max(widest_radius * LEAST_SPACING),
        }
    }
}

/// A formation with all its numbers.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    pub(super) is_pointed: bool,
    pub(super) files: u32,
    pub(super) count: u32,
    pub(super) spacing: Fx,
}

impl Layout {
    /// How many stand in each rank, from the front.
    fn ranks(self) -> impl Iterator<Item = u32> {
        (1..).scan(self.count, move |left, rank: u32| {
            let files = if self.is_pointed { self.files.min(rank) } else { self.files };
            let size = files.max(1).min(*left);
            *left -= size;
            (size > 0).then_some(size)
        })
    }

    /// Each slot, measured from the middle: x is ahead, and y is to the side. Rank by rank.
    pub(super) fn slots(self) -> Vec<Vec2> {
        let (depth, half) = (self.ranks().count() as i32, self.spacing / 2);
        let mut slots = Vec::with_capacity(self.count as usize);
        for (rank, size) in (0..).zip(self.ranks().map(|size| size as i32)) {
            let ahead = half * (depth - 1 - 2 * rank);
            slots.extend((0..size).map(|file| Vec2::new(ahead, half * (2 * file + 1 - size))));
        }
        slots
    }

    /// Half its depth and half its width.
    pub(super) fn extent(self) -> Vec2 {
        let (depth, width) = (self.ranks().count() as i32, self.ranks().max().unwrap_or(1) as i32);
        Vec2::from_ints(depth - 1, width - 1) * (self.spacing / 2)
    }

    /// For each slot, the index of the place that should take it: the foremost fill the front rank,
    /// and each rank keeps its order from side to side, so that few ways cross.
    pub(super) fn assign(self, places: impl Iterator<Item = Vec2>, heading: Vec2) -> Vec<usize> {
        let mut order: Vec<_> = places
            .zip(0..)
            .map(|(at, index)| (-heading.dot(at), heading.cross(at), index))
            .collect();
        order.sort_unstable();
        let mut rest = &mut order[..];
        for size in self.ranks() {
            let Some(rank) = rest.split_off_mut(..size as usize) else { break };
            rank.sort_unstable_by_key(|&(behind, aside, index)| (aside, behind, index));
        }
        order.into_iter().map(|(.., index)| index).collect()
    }
}

/// A slot's offset on the map, for a heading of length 1.
#[inline]
pub(super) fn turned(slot: Vec2, heading: Vec2) -> Vec2 {
    heading * slot.x + Vec2::new(-heading.y, heading.x) * slot.y
}
