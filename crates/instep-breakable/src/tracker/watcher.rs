//! The watcher that keeps a tracker for each breakable of a Peer.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use instep_core::{Id, Resync, Tick, View, Watcher};

use super::{Notice, Tracker};
use crate::breakable::Despawned;
use crate::{Breakable, Definitions, Layout, MAX_WAITING_NOTICES};

/// A [`Tracker`] for every breakable in a match. A peer that shows the match adds it with
/// `peer.watch(Trackers::<L>::new(&peer))`; a server needs none.
pub struct Trackers<L> {
    trackers: BTreeMap<Id, Tracker<L>>,
    /// The latest tick ever seen. Ticks that come again after a resync play nothing.
    played_until: Tick,
    /// The last notices of trackers that are gone.
    final_notices: VecDeque<(Id, Notice)>,
    /// Where the search for a notice goes on from, so that taking them all is one pass.
    cursor: Option<Id>,
}

impl<L: Layout> Trackers<L> {
    /// Starts from the match as it stands: each unit already raised gives one level change, and
    /// no one-shot.
    ///
    /// # Panics
    /// If the game lacks the module [`Breakables<L>`](crate::Breakables).
    pub fn new(view: &View) -> Trackers<L> {
        let mut trackers = Trackers {
            trackers: BTreeMap::new(),
            played_until: view.tick(),
            final_notices: VecDeque::new(),
            cursor: None,
        };
        trackers.after_tick(view);
        trackers
    }

    /// One breakable's tracker.
    pub fn get(&self, id: Id) -> Option<&Tracker<L>> {
        self.trackers.get(&id)
    }

    /// One breakable's tracker, to predict with.
    pub fn get_mut(&mut self, id: Id) -> Option<&mut Tracker<L>> {
        self.trackers.get_mut(&id)
    }

    /// The trackers, by rising `Id`.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Id, &Tracker<L>)> {
        self.trackers.iter().map(|(id, tracker)| (*id, tracker))
    }

    /// Calls [`Tracker::expire`] on each.
    pub fn expire(&mut self, now: Duration) {
        self.trackers.values_mut().for_each(|tracker| tracker.expire(now));
    }

    /// Takes a notice. Each `Id`'s come in order.
    pub fn next_notice(&mut self) -> Option<(Id, Notice)> {
        let take = |(id, tracker): (&Id, &mut Tracker<L>)| Some((*id, tracker.next_notice()?));
        let (id, notice) = (self.final_notices.pop_front())
            .or_else(|| self.trackers.range_mut(self.cursor?..).find_map(take))
            .or_else(|| self.trackers.iter_mut().find_map(take))?;
        self.cursor = Some(id);
        Some((id, notice))
    }

    /// Lets the ticks after this one play their one-shots, even if they have before. A replay
    /// viewer calls it when its user has sought backwards, to watch again.
    pub fn play_again_from(&mut self, view: &View) {
        self.played_until = view.tick();
        self.trackers.values_mut().for_each(|tracker| tracker.played = Default::default());
    }

    /// Drops the trackers whose breakable is gone, or has been replaced by another.
    fn prune(&mut self, present: &[(Id, &Breakable, &L)]) {
        let mut present = present.iter().peekable();
        let gone = self.trackers.extract_if(.., |id, tracker| {
            while present.next_if(|(other, ..)| other < id).is_some() {}
            !present.peek().is_some_and(|(other, now, _)| other == id && tracker.fits(now))
        });
        for (id, tracker) in gone {
            let mut waiting = tracker.notices.into_waiting();
            if self.final_notices.len() >= MAX_WAITING_NOTICES {
                // Nobody is reading. Of a breakable never announced, nothing need be said.
                if waiting.front() == Some(&Notice::Added) {
                    continue;
                }
                waiting.clear();
            }
            waiting.push_back(Notice::Removed);
            self.final_notices.extend(waiting.into_iter().map(|notice| (id, notice)));
        }
    }
}

impl<L: Layout> Watcher for Trackers<L> {
    fn after_tick(&mut self, view: &View) {
        let definitions = view.asset::<Definitions<L>>();
        for Despawned { id, breakable } in view.events() {
            if let Some(tracker) = self.trackers.get_mut(id).filter(|found| found.fits(breakable)) {
                tracker.follow(breakable, &tracker.layout.clone(), self.played_until);
            }
        }
        let present: Vec<_> = view.iter::<(Id, &Breakable, &L)>().collect();
        self.prune(&present);
        for (id, breakable, layout) in present {
            let Some(definition) = definitions.of(breakable) else { continue };
            let tracker = self.trackers.entry(id).or_insert_with(|| {
                let mut added = Tracker::intact(definition, breakable.levels.len(), layout.clone());
                added.notices.push(Notice::Added);
                added
            });
            tracker.follow(breakable, layout, self.played_until);
        }
        self.played_until = self.played_until.max(view.tick());
    }

    fn after_resync(&mut self, resync: &Resync<'_>) {
        for (id, restored, layout) in resync.iter::<(Id, &Breakable, &L)>() {
            if let Some(tracker) = self.get_mut(id).filter(|tracker| tracker.fits(restored)) {
                tracker.resync(restored, layout, resync.abandoned().and_then(|old| old.get(id)));
            }
        }
        self.played_until = self.played_until.max(resync.tick());
        self.after_tick(resync);
    }
}
