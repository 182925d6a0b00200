//! A bit for each cell of the map, and the square of it that one eye can reach.
//!
//! Both are cut into strips of 32 columns, and a strip's rows are adjacent in memory. So copying a
//! square to or from the map is a few vector shifts. The map has a margin, so no square needs clipping.

use std::ops::{Range, RangeInclusive};

use instep_space::{Cell, Footprint};

use crate::MAX_SIGHT_RANGE;

pub(crate) const STRIP: usize = u32::BITS as usize;
const MARGIN: usize = MAX_SIGHT_RANGE as usize;
/// A square's rows are rounded up to a multiple of this, which is one vector.
const LANES: usize = 4;

/// The bits of a strip for the columns `first..=last`, of which it has at least one.
#[inline(always)]
pub(crate) fn span(strip: usize, first: usize, last: usize) -> u32 {
    let start = strip * STRIP;
    (u32::MAX << first.saturating_sub(start))
        & (u32::MAX >> (start + STRIP - 1).saturating_sub(last))
}

/// The layout of the square round an eye. Its last row is always padding, since its side is odd.
#[derive(Clone, Copy)]
pub(crate) struct Square {
    pub(crate) range: usize,
    pub(crate) strips: usize,
    pub(crate) rows: usize,
}

impl Square {
    #[inline(always)]
    pub(crate) fn of(range: u8) -> Square {
        let (range, side) = (usize::from(range), 2 * usize::from(range) + 1);
        Square { range, strips: side.div_ceil(STRIP), rows: side.next_multiple_of(LANES) }
    }

    /// The same square. `IS_NARROW` tells the compiler that it has one strip, as it does up to 15 m.
    #[inline(always)]
    pub(crate) fn known<const IS_NARROW: bool>(self) -> Square {
        Square { strips: if IS_NARROW { 1 } else { self.strips }, ..self }
    }

    #[inline(always)]
    pub(crate) fn words(self) -> usize {
        self.strips * self.rows
    }

    /// Sets the bits of some columns in one row.
    #[inline(always)]
    pub(crate) fn fill(self, words: &mut [u32], row: usize, first: usize, last: usize) {
        if self.strips == 1 {
            words[row] |= (u32::MAX << first) & (u32::MAX >> (STRIP - 1 - last));
            return;
        }
        for strip in first / STRIP..last / STRIP + 1 {
            words[strip * self.rows + row] |= span(strip, first, last);
        }
    }

    /// Where it lies with its middle on a cell of the map.
    #[inline(always)]
    pub(crate) fn around(self, middle: Cell) -> Rectangle {
        let (x, y) = (middle.x as usize + MARGIN, middle.y as usize + MARGIN);
        let range = self.range;
        Rectangle { left: x - range, top: y - range, right: x + range, bottom: y + range }
    }
}

/// Columns and rows, counted from the margin's corner. All four sides are inside.
#[derive(Clone, Copy)]
pub(crate) struct Rectangle {
    left: usize,
    top: usize,
    right: usize,
    bottom: usize,
}

impl Rectangle {
    #[inline(always)]
    fn strips(self) -> Range<usize> {
        self.left / STRIP..self.right / STRIP + 1
    }

    #[inline(always)]
    fn bands(self) -> Range<usize> {
        self.top / STRIP..self.bottom / STRIP + 1
    }
}

#[derive(Default)]
pub(crate) struct Bitmap {
    width: u16,
    height: u16,
    words: Vec<u32>,
}

instep_core::clone_fields!(Bitmap { width, height, words });

impl Bitmap {
    pub(crate) fn new((width, height): (u16, u16)) -> Bitmap {
        let empty = Bitmap { width, height, words: Vec::new() };
        Bitmap { words: vec![0; empty.strips() * empty.stride()], ..empty }
    }

    #[inline(always)]
    pub(crate) fn size(&self) -> (u16, u16) {
        (self.width, self.height)
    }

    pub(crate) fn words(&self) -> usize {
        self.words.len()
    }

    /// One more than the margin needs, for what a shift pushes out of a square's last strip.
    fn strips(&self) -> usize {
        (usize::from(self.width) + 2 * MARGIN).div_ceil(STRIP) + 1
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        (usize::from(self.height) + 2 * MARGIN + LANES).next_multiple_of(STRIP)
    }

    #[inline(always)]
    fn place(&self, cell: Cell) -> Option<(usize, u32)> {
        ((cell.x as u16) < self.width && (cell.y as u16) < self.height).then(|| {
            let (x, y) = (cell.x as usize + MARGIN, cell.y as usize + MARGIN);
            (x / STRIP * self.stride() + y, 1 << (x % STRIP))
        })
    }

    #[inline]
    pub(crate) fn get(&self, cell: Cell) -> bool {
        self.place(cell).is_some_and(|(word, bit)| self.words[word] & bit != 0)
    }

    /// Says whether that changed anything.
    #[inline]
    pub(crate) fn set(&mut self, cell: Cell, is_set: bool) -> bool {
        let flipped = self.place(cell).filter(|_| self.get(cell) != is_set);
        flipped.map(|(word, bit)| self.words[word] ^= bit).is_some()
    }

    /// The columns and the rows of the map that a footprint's rectangle covers.
    pub(crate) fn clip(&self, footprint: &Footprint) -> [RangeInclusive<i32>; 2] {
        let origin = footprint.origin();
        [(origin.x, footprint.width(), self.width), (origin.y, footprint.height(), self.height)]
            .map(|(start, length, side)| {
                let start = i32::from(start);
                start.max(0)..=(start + i32::from(length)).min(side.into()) - 1
            })
    }

    /// Whether any cell of a footprint's rectangle is set.
    pub(crate) fn has_any_of(&self, footprint: &Footprint) -> bool {
        let [columns, rows] = self.clip(footprint);
        if columns.is_empty() || rows.is_empty() {
            return false;
        }
        let [left, right, top, bottom] = [columns.start(), columns.end(), rows.start(), rows.end()]
            .map(|&at| at as usize + MARGIN);
        (left / STRIP..=right / STRIP).any(|strip| {
            let words = &self.words[strip * self.stride()..][top..=bottom];
            words.iter().fold(0, |all, word| all | word) & span(strip, left, right) != 0
        })
    }

    /// The map's rows in one of its own strips, and which of their bits are on the map.
    pub(crate) fn strip(&self, strip: usize) -> Option<(&[u32], u32)> {
        let last = usize::from(self.width).checked_sub(1).filter(|last| strip <= last / STRIP)?;
        let start = (strip + MARGIN / STRIP) * self.stride() + MARGIN;
        Some((&self.words[start..][..self.height.into()], span(strip, 0, last)))
    }

    /// Copies out the square round a cell.
    #[inline(always)]
    pub(crate) fn read(&self, square: Square, middle: Cell, out: &mut [u32]) {
        let (Rectangle { left, top, .. }, stride) = (square.around(middle), self.stride());
        let shift = (left % STRIP) as u32;
        for strip in 0..square.strips {
            let words = &self.words[(left / STRIP + strip) * stride + top..];
            let (lows, highs) = (&words[..square.rows], &words[stride..][..square.rows]);
            let out = out[strip * square.rows..][..square.rows].as_chunks_mut::<LANES>().0;
            let pairs = lows.as_chunks::<LANES>().0.iter().zip(highs.as_chunks::<LANES>().0);
            for (out, (&low, &high)) in out.iter_mut().zip(pairs) {
                for lane in 0..LANES {
                    out[lane] = low[lane] >> shift | high[lane] << 1 << (31 - shift);
                }
            }
        }
    }

    /// Sets the bits that are set in a square round a cell.
    #[inline(always)]
    pub(crate) fn stamp(&mut self, square: Square, middle: Cell, bits: &[u32]) {
        let (area, stride) = (square.around(middle), self.stride());
        let shift = (area.left % STRIP) as u32;
        for strip in 0..square.strips {
            let words = &mut self.words[(area.left / STRIP + strip) * stride + area.top..];
            let (lows, highs) = words.split_at_mut(stride);
            let bits = bits[strip * square.rows..][..square.rows].as_chunks::<LANES>().0;
            let lows = lows[..square.rows].as_chunks_mut::<LANES>().0;
            let highs = highs[..square.rows].as_chunks_mut::<LANES>().0;
            for (&bits, (low, high)) in bits.iter().zip(lows.iter_mut().zip(highs)) {
                let (mut new_low, mut new_high) = (*low, *high);
                for lane in 0..LANES {
                    new_low[lane] |= bits[lane] << shift;
                    new_high[lane] |= bits[lane] >> 1 >> (31 - shift);
                }
                (*low, *high) = (new_low, new_high);
            }
        }
    }

    pub(crate) fn erase(&mut self, blocks: &Blocks) {
        let all = self.words.as_chunks_mut::<STRIP>().0.iter_mut().zip(&blocks.marks);
        all.filter(|(_, is_marked)| **is_marked).for_each(|(block, _)| *block = [0; STRIP]);
    }
}

/// A mark for each block of 32 × 32 cells of a [`Bitmap`].
#[derive(Default)]
pub(crate) struct Blocks {
    bands: usize,
    marks: Vec<bool>,
    has_marks: bool,
}

instep_core::clone_fields!(Blocks { bands, marks, has_marks });

impl Blocks {
    pub(crate) fn of(map: &Bitmap) -> Blocks {
        let (bands, marks) = (map.stride() / STRIP, vec![false; map.words() / STRIP]);
        Blocks { bands, marks, has_marks: false }
    }

    pub(crate) fn has_marks(&self) -> bool {
        self.has_marks
    }

    #[inline]
    pub(crate) fn mark(&mut self, area: Rectangle) {
        self.has_marks = true;
        let bands = area.bands();
        for strip in area.strips() {
            let marks = &mut self.marks[strip * self.bands..];
            // Most squares lie in one or two bands, and a loop would cost more than those do.
            (marks[bands.start], marks[bands.end - 1]) = (true, true);
            if bands.len() > 2 {
                marks[bands.clone()].fill(true);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn touch(&self, area: Rectangle) -> bool {
        let is_marked = |strip: usize, band: usize| self.marks[strip * self.bands + band];
        // In a battle nearly all are marked, so the first is tried before any loop.
        is_marked(area.strips().start, area.bands().start)
            || area.strips().any(|strip| area.bands().any(|band| is_marked(strip, band)))
    }

    pub(crate) fn clear(&mut self) {
        if std::mem::take(&mut self.has_marks) {
            self.marks.fill(false);
        }
    }
}
