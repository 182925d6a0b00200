//! What all the matches of one host share.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::disk::{Disk, lock};
use super::folder::DataFolder;
use super::metrics::HostMetrics;
use super::report::MatchId;
use super::roster::Roster;
use super::workers::Workers;

/// How long a host is not ready after its disk has refused a new match. Then it is worth another try.
const DISK_REFUSAL_TIME: Duration = Duration::from_secs(10);

pub(super) struct Site {
    pub(super) folder: DataFolder,
    pub(super) disk: Arc<Disk>,
    pub(super) workers: Arc<Workers>,
    pub(super) roster: Arc<Roster>,
    pub(super) metrics: Arc<HostMetrics>,
    /// How long a match waits for its players to come, or to come back.
    pub(super) patience: Duration,
    pub(super) max_ticks: u32,
    /// Matches that have ended, and when. They stay marked as live while their farewells travel, so
    /// that the next host would send those again.
    pub(super) parting: Mutex<VecDeque<(Instant, MatchId)>>,
    /// When the disk refused the last new match, if it did.
    pub(super) disk_refused_at: Mutex<Option<Instant>>,
}

impl Site {
    pub(super) fn note_farewells(&self, id: MatchId) {
        lock(&self.parting).push_back((Instant::now(), id));
    }

    /// Unmarks the matches whose farewells were sent at least this long ago.
    pub(super) fn unmark_parted(&self, age: Duration) {
        let next = || lock(&self.parting).pop_front_if(|(at, _)| at.elapsed() >= age);
        std::iter::from_fn(next).for_each(|(_, id)| self.folder.unmark(id));
    }

    /// Says why a matchmaker had better try another host.
    pub(super) fn check_ready(&self) -> Result<(), String> {
        self.roster.check_room()?;
        self.check_disk()?;
        let refused_at = *lock(&self.disk_refused_at);
        if refused_at.is_some_and(|at| at.elapsed() < DISK_REFUSAL_TIME) {
            return Err("the disk is full or failing: it refused the last new match".to_owned());
        }
        Ok(())
    }

    /// Says why the disk rules out a new match.
    pub(super) fn check_disk(&self) -> Result<(), String> {
        match self.metrics.failing_replays.get() {
            0 => Ok(()),
            count => Err(format!("the disk is full or failing: {count} replays cannot be written")),
        }
    }
}
