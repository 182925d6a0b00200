//! A bit for each cell of the map.

use instep_core::prefetch;
use instep_space::{Cell, Terrain};

use crate::geometry::{METRE_BITS, Point, Rect};

/// One read gives at least this many columns.
const WINDOW: i64 = 56;

/// The columns and rows that a rectangle has a point in, its sides included.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub(super) first: Point,
    pub(super) last: Point,
}

impl Block {
    #[inline(always)]
    pub(super) fn of(Rect { min, max }: Rect) -> Block {
        let cell = |at: Point| Point { x: at.x >> METRE_BITS, y: at.y >> METRE_BITS };
        Block { first: cell(min), last: cell(max) }
    }

    /// The same, without the cells that the rectangle only touches.
    pub(super) fn under(rect: Rect) -> Block {
        Block::of(Rect { max: rect.max - Point::splat(1), ..rect })
    }

    fn size(self) -> Point {
        let Point { x, y } = self.last - self.first + Point::splat(1);
        Point { x: x.max(0), y: y.max(0) }
    }

    /// It saturates.
    pub(super) fn cells(self) -> usize {
        usize::try_from(self.size().x * self.size().y).unwrap_or(usize::MAX)
    }

    /// The work of painting it, or of reading it.
    pub(super) fn work(self) -> u64 {
        (self.size().y * (1 + self.size().x / WINDOW)) as u64
    }
}

/// A number of adjacent columns to test at once.
#[derive(Clone, Copy)]
pub(super) struct Span {
    mask: u64,
    is_too_wide: bool,
}

impl Span {
    #[inline(always)]
    pub(super) fn of(columns: i64) -> Span {
        Span { mask: (1 << columns.min(WINDOW)) - 1, is_too_wide: columns > WINDOW }
    }
}

#[derive(Clone, Default)]
pub(super) struct Bitmap {
    width: i64,
    height: i64,
    row_bytes: i64,
    /// It ends with a spare word, so that a read can start at any cell.
    bytes: Vec<u8>,
}

impl Bitmap {
    pub(super) fn new(terrain: &Terrain, is_set: impl Fn(Cell) -> bool) -> Bitmap {
        let (width, height) = (i64::from(terrain.width()), i64::from(terrain.height()));
        let row_bytes = (width + 7) / 8;
        let bytes = vec![0; (row_bytes * height) as usize + size_of::<u64>()];
        let mut bitmap = Bitmap { width, height, row_bytes, bytes };
        for cell in terrain.cells().filter(|&cell| is_set(cell)) {
            let place = bitmap.place(cell.y.into(), cell.x.into());
            bitmap.bytes[place] |= 1 << (cell.x & 7);
        }
        bitmap
    }

    /// Whether it is the default, which is of no map.
    pub(super) fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The work of cloning it.
    pub(super) fn copy_work(&self) -> u64 {
        self.bytes.len() as u64 / 64
    }

    #[inline(always)]
    fn place(&self, row: i64, column: i64) -> usize {
        row.wrapping_mul(self.row_bytes).wrapping_add(column >> 3) as usize
    }

    /// The bits from a cell on. Those of cells off the map mean nothing.
    #[inline(always)]
    fn window(&self, row: i64, column: i64) -> u64 {
        let bytes = self.bytes.get(self.place(row, column)..).and_then(<[u8]>::first_chunk);
        bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes) >> (column & 7))
    }

    /// Hints that the cells above and below a point will be read.
    #[inline(always)]
    pub(super) fn prefetch_near(&self, at: Point) {
        for rows in -1..=1 {
            prefetch(&self.bytes, self.place((at.y >> METRE_BITS) + rows, at.x >> METRE_BITS));
        }
    }

    /// For a cell of the map.
    #[inline(always)]
    pub(super) fn get(&self, cell: Cell) -> bool {
        self.window(cell.y.into(), cell.x.into()) & 1 == 1
    }

    /// False only if no cell is set in a span of a row.
    #[inline(always)]
    pub(super) fn may_have(&self, row: i64, first: i64, span: Span) -> bool {
        (self.window(row, first.max(0)) & span.mask != 0) | span.is_too_wide
    }

    /// False only if no cell is set in a block, which must have some. A large block is not read.
    #[inline(always)]
    pub(super) fn may_have_in(&self, Block { first, last }: Block) -> bool {
        let span = Span::of(last.x - first.x + 1);
        let may_have = |row| self.may_have(row, first.x, span);
        // Most blocks have up to three rows, and a loop of varying length costs more than those do.
        may_have(first.y) | may_have(last.y) | may_have((first.y + 1).min(last.y))
            || last.y - first.y > WINDOW
            || (first.y + 2..last.y).any(may_have)
    }

    /// The part of a block that is on the map.
    #[inline(always)]
    pub(super) fn clip(&self, Block { first, last }: Block) -> Block {
        Block {
            first: Point { x: first.x.max(0), y: first.y.max(0) },
            last: Point { x: last.x.min(self.width - 1), y: last.y.min(self.height - 1) },
        }
    }

    /// Gives each cell that is set in a block, row by row.
    #[inline(always)]
    pub(super) fn each_cell(&self, block: Block, mut visit: impl FnMut(Cell)) {
        each_window(self.clip(block), |row, column, mask| {
            let mut bits = self.window(row, column) & mask;
            while bits != 0 {
                visit(Cell { x: column as i16 + bits.trailing_zeros() as i16, y: row as i16 });
                bits &= bits - 1;
            }
        });
    }

    /// Replaces a block's bits. `bits` is given a row and a column, and gives those from there on.
    fn paint(&mut self, block: Block, bits: impl Fn(i64, i64) -> u64) {
        each_window(self.clip(block), |row, column, mask| {
            let (place, shift) = (self.place(row, column), column & 7);
            if let Some(bytes) = self.bytes[place..].first_chunk_mut() {
                let kept = u64::from_le_bytes(*bytes) & !(mask << shift);
                *bytes = (kept | (bits(row, column) & mask) << shift).to_le_bytes();
            }
        });
    }

    pub(super) fn set(&mut self, block: Block) {
        self.paint(block, |_, _| u64::MAX);
    }

    pub(super) fn clear(&mut self, block: Block) {
        self.paint(block, |_, _| 0);
    }

    /// Sets the cells of a block that are clear in another bitmap of the map, and clears the rest.
    pub(super) fn set_between(&mut self, block: Block, other: &Bitmap) {
        self.paint(block, |row, column| !other.window(row, column));
    }
}

/// Cuts a block into windows, and gives each one's row, first column and bits.
#[inline(always)]
fn each_window(Block { first, last }: Block, mut visit: impl FnMut(i64, i64, u64)) {
    for row in first.y..last.y + 1 {
        let mut column = first.x;
        while column <= last.x {
            visit(row, column, Span::of(last.x - column + 1).mask);
            column += WINDOW;
        }
    }
}
