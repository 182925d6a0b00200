//! A frame's breakables, and what has changed in them.

use instep_core::Id;
use instep_core::engine::Structure;

use crate::capture::Capture;
use crate::pairing::differences;
use crate::sight::is_laid_out_alike;

/// The units of the breakables that stand on the map, such as a wall's stones, with a row for each.
///
/// They are not limited to a frame's area. Under fog, a breakable stays as it was last seen.
#[derive(Default)]
pub struct Units {
    ids: Vec<Id>,
    numbers: Vec<u32>,
    bounds: Vec<[f32; 6]>,
    levels: Vec<u8>,
    highest: Vec<u8>,
    changed: Vec<u32>,
    is_whole: bool,
    /// The breakables, each with its rows here.
    structures: Vec<Structure>,
}

fn shown(capture: &Capture) -> impl Iterator<Item = &Structure> {
    let is_shown = capture.visibility.structures.iter().chain(std::iter::repeat(&true));
    capture
        .picture
        .structures
        .iter()
        .zip(is_shown)
        .filter_map(|(it, is_shown)| is_shown.then_some(it))
}

impl Units {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// The breakable that each belongs to.
    pub fn ids(&self) -> &[Id] {
        &self.ids
    }

    /// Each one's number in its breakable.
    pub fn numbers(&self) -> &[u32] {
        &self.numbers
    }

    /// The least x, y and z of each, and then the greatest.
    pub fn bounds(&self) -> &[[f32; 6]] {
        &self.bounds
    }

    /// Each one's level of damage, from 0.
    pub fn levels(&self) -> &[u8] {
        &self.levels
    }

    /// The level at which each is gone.
    pub fn highest(&self) -> &[u8] {
        &self.highest
    }

    /// Whether to draw all of them again: in the first frame, after a repair or a seek, and when a
    /// breakable has come, gone or been rebuilt.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// Unless they [are whole](Units::is_whole), the rows whose levels have changed since the last frame.
    pub fn changed(&self) -> &[u32] {
        &self.changed
    }

    pub(crate) fn forget_changes(&mut self) {
        self.changed.clear();
        self.is_whole = false;
    }

    pub(crate) fn follow(&mut self, capture: &Capture, is_resynced: bool) {
        let mut old = self.structures.iter();
        let is_kept = |new| old.next().is_some_and(|old| is_laid_out_alike(old, new));
        if is_resynced || !shown(capture).all(is_kept) || old.next().is_some() {
            return self.lay_out(capture);
        }
        for (new, old) in shown(capture).zip(&self.structures) {
            let was = &mut self.levels[old.rows.clone()];
            let now = &capture.picture.levels[new.rows.clone()];
            if was != now {
                self.changed.extend(differences(was, now).map(|it| (old.rows.start + it) as u32));
                was.copy_from_slice(now);
            }
        }
    }

    fn lay_out(&mut self, capture: &Capture) {
        *self = Units { is_whole: true, ..Units::default() };
        for new in shown(capture) {
            self.levels.extend(&capture.picture.levels[new.rows.clone()]);
            self.bounds.extend(&capture.picture.bounds[new.rows.clone()]);
            let rows = self.ids.len()..self.levels.len();
            self.ids.resize(rows.end, new.id);
            self.highest.resize(rows.end, new.highest);
            self.numbers.extend(0..rows.len() as u32);
            self.structures.push(Structure { rows, ..new.clone() });
        }
    }
}
