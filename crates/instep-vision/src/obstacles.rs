//! Which cells light passes through now, and where that has just changed.

use std::sync::Arc;

use instep_core::{Id, Meter};
use instep_space::{Cell, Footprint, Ground, Terrain};

use crate::bitmap::{Bitmap, Blocks, Square};

#[derive(Default)]
pub(crate) struct Obstacles {
    /// Nothing off the map is clear.
    pub(crate) clear: Bitmap,
    /// Where the last update changed it.
    pub(crate) changed: Blocks,
    /// As last seen, by rising `Id`. Copies share them.
    footprints: Vec<(Id, Arc<Footprint>)>,
}

instep_core::clone_fields!(Obstacles { clear, changed, footprints });

impl Obstacles {
    pub(crate) fn of(terrain: &Terrain) -> Obstacles {
        let mut clear = Bitmap::new((terrain.width(), terrain.height()));
        for cell in terrain.cells() {
            clear.set(cell, terrain.is_open(cell) || terrain.is_water(cell));
        }
        Obstacles { changed: Blocks::of(&clear), clear, footprints: Vec::new() }
    }

    /// Follows the footprints, which come by rising `Id`. `ground` has followed them already.
    pub(crate) fn update<'a>(
        &mut self,
        footprints: impl ExactSizeIterator<Item = (Id, &'a Footprint)>,
        ground: &Ground,
        meter: &Meter,
    ) {
        self.changed.clear();
        let before = std::mem::replace(&mut self.footprints, Vec::with_capacity(footprints.len()));
        let mut before = before.into_iter().peekable();
        for (id, footprint) in footprints {
            let mut same = None;
            while let Some((old_id, old)) = before.next_if(|&(old_id, _)| old_id <= id) {
                if old_id == id && *old == *footprint {
                    same = Some(old);
                } else {
                    self.redraw(&old, ground, meter);
                }
            }
            if same.is_none() {
                self.redraw(footprint, ground, meter);
            }
            self.footprints.push((id, same.unwrap_or_else(|| Arc::new(footprint.clone()))));
        }
        before.for_each(|(_, old)| self.redraw(&old, ground, meter));
    }

    fn redraw(&mut self, footprint: &Footprint, ground: &Ground, meter: &Meter) {
        meter.charge(footprint.area().into());
        let [columns, rows] = self.clear.clip(footprint);
        for cell in rows.flat_map(|y| columns.clone().map(move |x| Cell::new(x, y))) {
            if self.clear.set(cell, ground.has_line_of_sight(cell.centre(), cell.centre())) {
                self.changed.mark(Square::of(0).around(cell));
            }
        }
    }
}
