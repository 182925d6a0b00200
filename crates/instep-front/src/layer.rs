//! A frame's terrain or fog, and what has changed in it.

use instep_core::Tone;
use instep_core::engine::{Map, Sight};

use crate::pairing::differences;
use crate::sight::WORD;

/// Room for this many changes of the fog is taken at once, so that a march allocates nothing.
const USUAL_CHANGES: usize = 1 << 16;

/// Square cells of side 1, from the origin, row by row. Each is a [`Tone::code`].
#[derive(Debug, Default)]
pub struct Layer {
    width: u32,
    cells: Vec<u8>,
    changed: Vec<u32>,
    is_whole: bool,
}

impl Layer {
    /// The cells in a row.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        (self.cells.len() as u32).checked_div(self.width).unwrap_or(0)
    }

    /// Every cell, as it is now.
    pub fn cells(&self) -> &[u8] {
        &self.cells
    }

    /// Whether to draw all of it again: in the first frame, after a repair or a seek, and when its
    /// size has changed.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// Unless it [is whole](Layer::is_whole), the cells that have changed since the last frame, by
    /// their places in [`Layer::cells`].
    pub fn changed(&self) -> &[u32] {
        &self.changed
    }

    pub(crate) fn forget_changes(&mut self) {
        self.changed.clear();
        self.is_whole = false;
    }

    /// Shows a map. With no `old` one, it is whole.
    pub(crate) fn follow_map(&mut self, old: Option<&Map>, new: Option<&Map>) {
        let (width, cells) = new.map_or((0, &[][..]), |map| (map.width, &map.cells));
        if old.is_none() || (width, cells.len()) != (self.width, self.cells.len()) {
            self.is_whole = new.is_some() || !self.cells.is_empty();
            self.width = width;
            cells.clone_into(&mut self.cells);
        } else if old.map(std::ptr::from_ref) != new.map(std::ptr::from_ref) {
            self.changed.extend(differences(&self.cells, cells).map(|cell| cell as u32));
            self.cells.copy_from_slice(cells);
        }
    }

    /// Shows what a team sees. With no `old` sight, it is whole.
    pub(crate) fn follow_sight(&mut self, old: Option<&Sight>, new: &Sight) {
        let (width, height) = (usize::from(new.size.0), usize::from(new.size.1));
        let words = width.div_ceil(WORD);
        match old.filter(|old| old.size == new.size) {
            _ if width * height == 0 => {
                (self.width, self.is_whole) = (0, !self.cells.is_empty());
                self.cells.clear();
            }
            Some(old) => {
                let (seen, explored) = ((&old.seen, &new.seen), (&old.explored, &new.explored));
                let words = differences(seen.0, seen.1).chain(differences(explored.0, explored.1));
                words.for_each(|word| self.shade(new, word));
            }
            None => {
                (self.width, self.is_whole) = (new.size.0.into(), true);
                self.cells.resize(width * height, 0);
                self.changed.reserve(self.cells.len().min(USUAL_CHANGES));
                (0..words * height).for_each(|word| self.shade(new, word));
            }
        }
    }

    fn shade(&mut self, sight: &Sight, word: usize) {
        let width = self.width as usize;
        let (y, left) = (word / width.div_ceil(WORD), word % width.div_ceil(WORD) * WORD);
        for x in left..width.min(left + WORD) {
            let has = |words: &[u32]| words[word] >> (x - left) & 1 == 1;
            let tone = match (has(&sight.seen), has(&sight.explored)) {
                (true, _) => Tone::Ground,
                (false, true) => Tone::Fog,
                (false, false) => Tone::Unexplored,
            };
            let cell = y * width + x;
            if std::mem::replace(&mut self.cells[cell], tone.code()) != tone.code()
                && !self.is_whole
            {
                self.changed.push(cell as u32);
            }
        }
    }
}
