//! The matches that are in memory, and whether there is room for another.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::disk::lock;
use super::report::{MatchId, Report};
use super::spool::Spool;

/// What a match that is not over shares with the API.
#[derive(Default)]
pub(super) struct Entry {
    pub(super) report: Mutex<Report>,
    pub(super) is_asked_to_end: AtomicBool,
    /// None while the match is being opened.
    pub(super) spool: OnceLock<Spool>,
}

pub(super) struct Roster {
    most: usize,
    live: Mutex<BTreeMap<MatchId, Arc<Entry>>>,
    /// Matches that cannot go on in this process. Their files are untouched, for the next to try.
    stranded: Mutex<BTreeMap<MatchId, Report>>,
    draining_since: OnceLock<Instant>,
}

/// A match's place in the roster, until it is dropped.
pub(super) struct Place {
    pub(super) id: MatchId,
    pub(super) entry: Arc<Entry>,
    roster: Arc<Roster>,
}

impl Drop for Place {
    fn drop(&mut self) {
        lock(&self.roster.live).remove(&self.id);
    }
}

impl Roster {
    pub(super) fn new(most: usize) -> Arc<Roster> {
        let (live, stranded, draining_since) = Default::default();
        Arc::new(Roster { most, live, stranded, draining_since })
    }

    fn check(&self, live: usize) -> Result<(), String> {
        match self.draining_since.get() {
            Some(_) => Err("the host is draining".to_owned()),
            None if live >= self.most => Err(format!("the host is full: it has {live} matches")),
            None => Ok(()),
        }
    }

    /// Says why a new match would be refused.
    pub(super) fn check_room(&self) -> Result<(), String> {
        self.check(self.len())
    }

    pub(super) fn admit(self: &Arc<Roster>, id: MatchId) -> Result<Place, String> {
        let mut live = lock(&self.live);
        self.check(live.len())?;
        if live.contains_key(&id) {
            return Err("the new match's id is taken".to_owned());
        }
        Ok(self.place(id, &mut live))
    }

    /// A match that is resumed always has room.
    pub(super) fn readmit(self: &Arc<Roster>, id: MatchId) -> Place {
        self.place(id, &mut lock(&self.live))
    }

    fn place(self: &Arc<Roster>, id: MatchId, live: &mut BTreeMap<MatchId, Arc<Entry>>) -> Place {
        Place { id, entry: Arc::clone(live.entry(id).or_default()), roster: Arc::clone(self) }
    }

    pub(super) fn strand(&self, id: MatchId, report: Report) {
        lock(&self.stranded).insert(id, report);
    }

    pub(super) fn stranded(&self, id: MatchId) -> Option<Report> {
        lock(&self.stranded).get(&id).cloned()
    }

    pub(super) fn forget_stranded(&self, id: MatchId) {
        lock(&self.stranded).remove(&id);
    }

    pub(super) fn len(&self) -> usize {
        lock(&self.live).len()
    }

    pub(super) fn is_live(&self, id: MatchId) -> bool {
        lock(&self.live).contains_key(&id)
    }

    pub(super) fn entries(&self) -> Vec<(MatchId, Arc<Entry>)> {
        lock(&self.live).iter().map(|(&id, entry)| (id, Arc::clone(entry))).collect()
    }

    pub(super) fn report(&self, id: MatchId) -> Option<Report> {
        let entry = lock(&self.live).get(&id).filter(|entry| entry.spool.get().is_some()).cloned();
        entry.map(|entry| lock(&entry.report).clone()).or_else(|| self.stranded(id))
    }

    pub(super) fn ask_to_end(&self, id: MatchId) {
        lock(&self.live).get(&id).inspect(|it| it.is_asked_to_end.store(true, Ordering::Relaxed));
    }

    /// No match is admitted once this has returned.
    pub(super) fn drain(&self) {
        let _admitting = lock(&self.live);
        self.draining_since.get_or_init(Instant::now);
    }

    pub(super) fn drained_for(&self) -> Option<Duration> {
        self.draining_since.get().map(Instant::elapsed)
    }
}
