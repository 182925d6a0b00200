//! The terrain's walls and water, as bits.

use std::sync::Arc;

use instep_space::{Cell, Terrain};

use crate::geometry::{METRE_BITS, Point, Rect};
use crate::{Collider, Layers};

/// A block has two to this power of cells along each side.
pub(super) const BLOCK_BITS: u32 = 3;
/// Beyond every point that a query can reach.
const FAR: i64 = 1 << 32;

#[derive(Default)]
pub(super) struct Bitmap {
    width: i64,
    height: i64,
    row_words: usize,
    words: Vec<u64>,
}

impl Bitmap {
    fn new(width: u16, height: u16) -> Bitmap {
        let row_words = usize::from(width).div_ceil(64);
        let words = vec![0; row_words * usize::from(height)];
        Bitmap { width: width.into(), height: height.into(), row_words, words }
    }

    fn set(&mut self, column: usize, row: usize) {
        self.words[row * self.row_words + column / 64] |= 1 << (column % 64);
    }

    /// Gives each word of a row that has a bit set between two columns, with its first column.
    #[inline(always)]
    fn each_word(&self, row: i64, first: i64, last: i64, mut visit: impl FnMut(i64, u64)) {
        let (mut column, last) = (first.max(0), last.min(self.width - 1));
        while column <= last && (0..self.height).contains(&row) {
            let word = self.words[row as usize * self.row_words + (column >> 6) as usize];
            let word = (word >> (column & 63)) & (u64::MAX >> (63 - (last - column).min(63)));
            if word != 0 {
                visit(column, word);
            }
            column = (column | 63) + 1;
        }
    }

    #[inline(always)]
    pub(super) fn has_any(&self, row: i64, first: i64, last: i64) -> bool {
        let mut has_any = false;
        self.each_word(row, first, last, |_, _| has_any = true);
        has_any
    }

    #[inline(always)]
    pub(super) fn each_cell(&self, row: i64, first: i64, last: i64, mut visit: impl FnMut(Cell)) {
        self.each_word(row, first, last, |column, mut word| {
            while word != 0 {
                visit(Cell { x: column as i16 + word.trailing_zeros() as i16, y: row as i16 });
                word &= word - 1;
            }
        });
    }
}

/// The cells of one kind, and the blocks that have any.
#[derive(Default)]
pub(super) struct Cells {
    pub(super) cells: Bitmap,
    pub(super) blocks: Bitmap,
}

impl Cells {
    fn new(terrain: &Terrain, is_set: impl Fn(Cell) -> bool) -> Cells {
        let (width, height) = (terrain.width(), terrain.height());
        let mut cells = Bitmap::new(width, height);
        let mut blocks = Bitmap::new((width >> BLOCK_BITS) + 1, (height >> BLOCK_BITS) + 1);
        for cell in terrain.cells().filter(|&cell| is_set(cell)) {
            let (column, row) = (cell.x as usize, cell.y as usize);
            cells.set(column, row);
            blocks.set(column >> BLOCK_BITS, row >> BLOCK_BITS);
        }
        Cells { cells, blocks }
    }
}

/// An asset, which every index shares.
#[derive(Clone, Default)]
pub(crate) struct TerrainBits {
    size: Point,
    walls_and_water: Arc<[Cells; 2]>,
}

impl TerrainBits {
    pub(crate) fn new(terrain: &Terrain) -> TerrainBits {
        let walls = Cells::new(terrain, |cell| !terrain.is_open(cell) && !terrain.is_water(cell));
        let water = Cells::new(terrain, |cell| terrain.is_water(cell));
        let [x, y] = [terrain.width(), terrain.height()].map(|side| i64::from(side) << METRE_BITS);
        TerrainBits { size: Point { x, y }, walls_and_water: Arc::new([walls, water]) }
    }

    /// The cells of `Layers::TERRAIN` or `Layers::WATER`.
    #[inline(always)]
    pub(super) fn cells(&self, layer: Layers) -> &Cells {
        &self.walls_and_water[usize::from(layer == Layers::WATER)]
    }

    #[inline(always)]
    pub(super) fn collider(layer: Layers, cell: Cell) -> Collider {
        if layer == Layers::WATER { Collider::Water(cell) } else { Collider::Terrain(cell) }
    }

    pub(super) fn rows(&self) -> i64 {
        self.size.y >> METRE_BITS
    }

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
