//! A place that is looked from. Agents with equal eyes see the same, so they count as one.

use instep_space::{Cell, Footprint};

use crate::{MAX_SIGHT_RANGE, Sight};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Eye {
    pub(crate) at: Cell,
    pub(crate) range: u8,
    /// The rectangle in which nothing hides: its cells to the left, above, to the right and below.
    pub(crate) sees_over: [u8; 4],
}

impl Eye {
    /// All of it in one word. A cell of the map takes twelve bits on each axis.
    #[inline(always)]
    pub(crate) fn key(self) -> u64 {
        let (x, y, range) = (self.at.x as u64, self.at.y as u64, u64::from(self.range));
        x | y << 12 | range << 24 | u64::from(u32::from_le_bytes(self.sees_over)) << 32
    }

    /// `own` is the footprint of the entity that looks. `None` if it is blind, or off the map.
    #[inline]
    pub(crate) fn new(
        at: Cell,
        sight: Sight,
        own: Option<&Footprint>,
        (width, height): (u16, u16),
    ) -> Option<Eye> {
        let extents = |corner: Cell, width: i32, height: i32| {
            let (x, y) =
                (i32::from(at.x) - i32::from(corner.x), i32::from(at.y) - i32::from(corner.y));
            Some([x, y, width - 1 - x, height - 1 - y]).filter(|all| all.iter().all(|&to| to >= 0))
        };
        let range = Some(sight.range.min(MAX_SIGHT_RANGE)).filter(|&range| range > 0)?;
        let map = extents(Cell::default(), width.into(), height.into())?;
        let over = if sight.sees_over_walls {
            Some(map)
        } else {
            own.and_then(|own| extents(own.origin(), own.width().into(), own.height().into()))
        };
        let sees_over = over.map_or([0; 4], |over| {
            std::array::from_fn(|side| over[side].min(map[side]).min(range.into()) as u8)
        });
        Some(Eye { at, range, sees_over })
    }
}
