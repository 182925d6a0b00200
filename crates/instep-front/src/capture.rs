//! One tick of a match, ready to be drawn. Once it is published, nothing writes it while a frame has it.

use std::collections::VecDeque;
use std::sync::Arc;

use instep_core::engine::Picture;
use instep_core::{Id, Tick};
use instep_predict::Renames;

use crate::motion::{Glide, Motion};
use crate::sight::Visibility;

/// The history is cut to this many entries, and to this many `Id`s before the newest entry.
const MAX_ENTRIES: usize = 256;
const MAX_JUMPS: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Capture {
    /// All captures of one match have the same `Arc`.
    pub(crate) motion: Arc<Motion>,
    /// It counts a match's captures from 1.
    pub(crate) serial: u64,
    pub(crate) tick: Tick,
    pub(crate) picture: Picture,
    pub(crate) glide: Glide,
    pub(crate) visibility: Visibility,
    pub(crate) history: History,
}

/// What a capture's columns do not tell of the way to it.
struct Entry {
    serial: u64,
    renames: Renames,
    /// By their `Id`s after those renames.
    jumped: Vec<Id>,
}

/// What happened in the captures up to one, for a frame that has skipped some.
#[derive(Default)]
pub(crate) struct History {
    entries: VecDeque<Arc<Entry>>,
    /// The serials of the last entry that was dropped, the last seek, and the last seek or resync.
    pub(crate) forgotten: u64,
    pub(crate) cut: u64,
    pub(crate) resync: u64,
    /// The serial of the last entry with renames that was dropped.
    pub(crate) lost_renames: u64,
}

impl History {
    /// Takes on an earlier capture's history, and adds this one's.
    pub(crate) fn extend(&mut self, old: &History, serial: u64, renames: Renames, jumped: Vec<Id>) {
        self.entries.clone_from(&old.entries);
        (self.forgotten, self.cut, self.resync) = (old.forgotten, old.cut, old.resync);
        self.lost_renames = old.lost_renames;
        if renames.is_empty() && jumped.is_empty() {
            return;
        }
        let mut jumps: usize = self.entries.iter().map(|entry| entry.jumped.len()).sum();
        while (self.entries.len() >= MAX_ENTRIES || jumps > MAX_JUMPS)
            && let Some(oldest) = self.entries.pop_front()
        {
            (self.forgotten, jumps) = (oldest.serial, jumps - oldest.jumped.len());
            if !oldest.renames.is_empty() {
                self.lost_renames = oldest.serial;
            }
        }
        self.entries.push_back(Arc::new(Entry { serial, renames, jumped }));
    }

    fn after(&self, serial: u64) -> impl Iterator<Item = &Entry> {
        let first = self.entries.partition_point(|entry| entry.serial <= serial);
        self.entries.range(first..).map(|entry| &**entry)
    }

    /// The renames since a capture, in order.
    pub(crate) fn renames_after(&self, serial: u64) -> impl Iterator<Item = &Renames> {
        self.after(serial).map(|entry| &entry.renames).filter(|renames| !renames.is_empty())
    }

    /// What an `Id` of that capture is now.
    pub(crate) fn rename(&self, serial: u64, id: Id) -> Option<Id> {
        self.renames_after(serial).try_fold(id, |id, renames| renames.get(id))
    }

    /// The things that have jumped since a capture, by their present `Id`s.
    pub(crate) fn jumped_after(&self, serial: u64) -> impl Iterator<Item = Id> {
        self.after(serial)
            .flat_map(|entry| entry.jumped.iter().filter_map(|&id| self.rename(entry.serial, id)))
    }
}
