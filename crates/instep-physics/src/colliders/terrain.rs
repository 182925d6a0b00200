//! The terrain's walls and water, as bits.

use std::sync::Arc;

use instep_core::{Fx, Meter, Table};
use instep_space::{Class, Patch, Surface, Terrain};

use super::bitmap::{Bitmap, Block};
use crate::geometry::{METRE_BITS, Point, Rect};

/// Beyond every point that a query can reach.
const FAR: i64 = 1 << 32;

/// The bare map is an asset. Each index has a clone that shares its bits, until a patch is laid.
#[derive(Clone, Default)]
pub(crate) struct TerrainBits {
    size: Point,
    pub(super) walls: Arc<Bitmap>,
    pub(super) water: Arc<Bitmap>,
    /// For each surface, whether it counts as water.
    is_water: Arc<[bool]>,
    /// Those that `water` has on it, the lowest first.
    patches: Arc<[Patch]>,
}

impl TerrainBits {
    /// The tables are there in a match with `Locomotion`.
    pub(crate) fn new(
        terrain: &Terrain,
        tables: Option<(&Table<Surface>, &Table<Class>)>,
    ) -> TerrainBits {
        let walls = Bitmap::new(terrain, |cell| !terrain.is_open(cell) && !terrain.is_water(cell));
        let water = Bitmap::new(terrain, |cell| terrain.is_water(cell));
        let is_water = tables.and_then(|(surfaces, classes)| {
            let walker = &classes[classes.find("walker")?];
            Some(surfaces.iter().map(|(_, it)| walker.speed_on(it) == Fx::ZERO).collect())
        });
        let [x, y] = [terrain.width(), terrain.height()].map(|side| i64::from(side) << METRE_BITS);
        TerrainBits {
            size: Point { x, y },
            walls: walls.into(),
            water: water.into(),
            is_water: is_water.unwrap_or_default(),
            patches: Arc::default(),
        }
    }

    /// Becomes the bare map with some patches on it, which come by rising `Id`.
    pub(super) fn update(&mut self, bare: &TerrainBits, patches: Vec<Patch>, meter: &Meter) {
        if self.size == bare.size && *self.patches == *patches {
            return;
        }
        *self = TerrainBits { patches: patches.into(), ..bare.clone() };
        if !self.patches.is_empty() {
            meter.charge(self.water.copy_work());
        }
        for patch in self.patches.iter() {
            let block =
                Block::under(Rect::of_cells(patch.origin, patch.width.into(), patch.height.into()));
            meter.charge(block.work());
            if self.is_water[patch.surface.index()] {
                Arc::make_mut(&mut self.water).set_between(block, &self.walls);
            } else {
                Arc::make_mut(&mut self.water).clear(block);
            }
        }
    }

    /// Whether a rectangle is on the map, and does not touch its edge.
    #[inline(always)]
    pub(super) fn surrounds(&self, Rect { min, max }: Rect) -> bool {
        (min.x > 0) & (min.y > 0) & (max.x < self.size.x) & (max.y < self.size.y)
    }

    /// Rectangles that cover all that is off the map.
    pub(super) fn edges(&self) -> [Rect; 4] {
        let (min, max, size) = (Point::splat(-FAR), Point::splat(FAR), self.size);
        [
            Rect { min, max: Point { x: 0, ..max } },
            Rect { min, max: Point { y: 0, ..max } },
            Rect { min: Point { x: size.x, ..min }, max },
            Rect { min: Point { y: size.y, ..min }, max },
        ]
    }
}
