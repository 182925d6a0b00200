//! Which of a capture's things a frame has, and how that differs from the frame before.

use foldhash::HashSet;
use instep_core::Id;

use crate::Rect;
use crate::capture::Capture;
use crate::pairing::{Pairing, differences};

#[derive(Default)]
pub(crate) struct Selection {
    /// For each row of the capture, whether the frame has it.
    is_shown: Vec<bool>,
    /// The same for the frame before, by the rows of this capture.
    was_shown: Vec<bool>,
    /// The rows that it has, rising, if it is limited.
    rows: Vec<u32>,
    is_limited: bool,
    pairing: Pairing,
    /// The rows that the frame before had under another `Id`, rising, with that `Id`.
    old_ids: Vec<(usize, Id)>,
    jumpers: HashSet<Id>,
    pub(crate) appeared: Vec<u32>,
    pub(crate) vanished: Vec<Id>,
    pub(crate) jumped: Vec<u32>,
    pub(crate) renamed: Vec<(Id, Id)>,
}

impl Selection {
    /// The capture's rows that the frame has, unless it has them all.
    pub(crate) fn rows(&self) -> Option<&[u32]> {
        self.is_limited.then_some(&self.rows)
    }

    pub(crate) fn forget_changes(&mut self) {
        self.appeared.clear();
        self.vanished.clear();
        self.jumped.clear();
        self.renamed.clear();
    }

    /// Moves on from one capture to another, which may be the same. Unless it `is_related` to the old
    /// one, nothing is kept.
    pub(crate) fn follow(
        &mut self,
        (old, new): (&Capture, &Capture),
        is_related: bool,
        area: Option<Rect>,
    ) {
        self.old_ids.clear();
        if std::ptr::eq(old, new) {
            std::mem::swap(&mut self.is_shown, &mut self.was_shown);
        } else {
            self.carry_over(old, new, is_related);
        }
        self.select(new, area);
        self.list_changes(new);
        if is_related {
            self.list_jumps(new, old.serial);
        }
    }

    fn carry_over(&mut self, old: &Capture, new: &Capture, is_related: bool) {
        let (old_ids, new_ids) = (&old.picture.things.ids, &new.picture.things.ids);
        let renames = || new.history.renames_after(old.serial);
        match is_related {
            true => self.pairing.pair(&old.picture, &new.picture, renames()),
            false => self.pairing.pair_none(old_ids.len(), new_ids.len()),
        }
        self.was_shown.clear();
        self.was_shown.resize(new_ids.len(), false);
        let has_renames = renames().next().is_some();
        for stretch in &self.pairing.stretches {
            let (from, to) = (stretch.old_rows(), stretch.new_rows());
            self.was_shown[to.clone()].copy_from_slice(&self.is_shown[from.clone()]);
            if has_renames {
                let (was, now) = (&old_ids[from], &new_ids[to.clone()]);
                self.old_ids.extend(differences(was, now).map(|it| (to.start + it, was[it])));
            }
        }
        self.old_ids.sort_unstable();
        let gone = self.pairing.gone.iter().filter(|&&row| self.is_shown[row]);
        self.vanished.extend(gone.map(|&row| old_ids[row]));
    }

    fn select(&mut self, capture: &Capture, area: Option<Rect>) {
        let (things, in_sight) = (&capture.picture.things, &capture.visibility.things);
        self.is_shown.clone_from(in_sight);
        self.is_shown.resize(things.ids.len(), true);
        if let Some(area) = area {
            let rows = things.places.iter().zip(&things.sizes).zip(&capture.glide.steps);
            for (is_shown, ((&place, size), step)) in self.is_shown.iter_mut().zip(rows) {
                let reach = [size[0] * 0.5 + step[0].abs(), size[1] * 0.5 + step[1].abs()];
                *is_shown &= area.touches(place, reach);
            }
        }
        self.is_limited = area.is_some() || !in_sight.is_empty();
        self.rows.clear();
        if self.is_limited {
            self.rows.extend((0..).zip(&self.is_shown).filter(|(_, it)| **it).map(|(row, _)| row));
        }
    }

    fn row_in_frame(&self, row: usize) -> u32 {
        self.rows().map_or(row, |rows| rows.partition_point(|&it| (it as usize) < row)) as u32
    }

    fn list_changes(&mut self, capture: &Capture) {
        let ids = &capture.picture.things.ids;
        for row in differences(&self.was_shown, &self.is_shown) {
            if self.is_shown[row] {
                self.appeared.push(self.row_in_frame(row));
            } else {
                let renamed = self.old_ids.binary_search_by_key(&row, |(row, _)| *row);
                self.vanished.push(renamed.map_or(ids[row], |place| self.old_ids[place].1));
            }
        }
        let kept =
            self.old_ids.iter().filter(|(row, _)| self.was_shown[*row] & self.is_shown[*row]);
        self.renamed.extend(kept.map(|&(row, was)| (was, ids[row])));
    }

    fn list_jumps(&mut self, capture: &Capture, since: u64) {
        let is_cut = capture.history.cut > since;
        self.jumpers.clear();
        self.jumpers.extend(capture.history.jumped_after(since));
        if !is_cut && self.jumpers.is_empty() {
            return;
        }
        let rows = capture.picture.things.ids.iter().zip(&self.was_shown).zip(&self.is_shown);
        for (row, (id, &was_shown)) in (0..).zip(rows.filter(|(_, it)| **it).map(|(row, _)| row)) {
            if was_shown && (is_cut || self.jumpers.contains(id)) {
                self.jumped.push(row);
            }
        }
    }
}
