//! A few threads that step all the matches, each when it is due.
//!
//! No match belongs to a thread, so a slow one holds up only the thread that is in it. Spare threads
//! take up whatever the others have left overdue.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::task::{Wake, Waker};
use std::time::{Duration, Instant};

use super::disk::lock;
use super::report::MatchId;
use crate::Failure;
use crate::net::log;

const SPARE_THREADS: usize = 4;
/// How overdue a match must be for a spare thread to take it.
const SPARE_DELAY: Duration = Duration::from_millis(10);
/// Times are rounded up to this, so that one wake-up serves many matches.
const GRAIN: Duration = Duration::from_millis(2);
/// Nobody is told when a match is put back, so no thread sleeps longer than this.
const LONGEST_SLEEP: Duration = Duration::from_millis(25);

pub(super) trait Task: Send {
    /// Does what is due. Gives how long it can then wait, or none once it is done.
    fn step(&mut self) -> Option<Duration>;
}

pub(super) struct Workers {
    start: Instant,
    schedule: Mutex<Schedule>,
    is_due: Condvar,
}

#[derive(Default)]
struct Schedule {
    slots: BTreeMap<MatchId, Slot>,
    /// The slots that are waiting, by when they are due.
    queue: BTreeSet<(Duration, MatchId)>,
    is_closed: bool,
}

enum Slot {
    Waiting(Duration, Box<dyn Task>),
    Stepping { is_woken: bool },
}

impl Schedule {
    fn put(&mut self, id: MatchId, due: Duration, task: Box<dyn Task>) {
        self.slots.insert(id, Slot::Waiting(due, task));
        self.queue.insert((due, id));
    }
}

impl Workers {
    pub(super) fn start(threads: usize) -> Result<Arc<Workers>, Failure> {
        let (schedule, is_due) = (Mutex::default(), Condvar::new());
        let workers = Arc::new(Workers { start: Instant::now(), schedule, is_due });
        for number in 0..threads + SPARE_THREADS {
            let (workers, is_spare) = (Arc::clone(&workers), number >= threads);
            log::spawn(if is_spare { "spare" } else { "worker" }, move || workers.work(is_spare))?;
        }
        Ok(workers)
    }

    pub(super) fn add(&self, id: MatchId, task: Box<dyn Task>) {
        lock(&self.schedule).put(id, self.start.elapsed(), task);
        self.is_due.notify_one();
    }

    /// Makes a match due at once. It can be had before the match is added.
    pub(super) fn waker(self: &Arc<Workers>, id: MatchId) -> Waker {
        Arc::new(Alarm(Arc::downgrade(self), id)).into()
    }

    /// How long the most overdue match has waited for a thread.
    pub(super) fn delay(&self) -> Duration {
        let first = lock(&self.schedule).queue.first().map(|&(due, _)| due);
        first.map_or(Duration::ZERO, |due| self.start.elapsed().saturating_sub(due))
    }

    pub(super) fn close(&self) {
        lock(&self.schedule).is_closed = true;
    }

    fn work(&self, is_spare: bool) {
        while let Some((id, mut task)) = self.take(is_spare) {
            let Some(wait) = task.step() else {
                lock(&self.schedule).slots.remove(&id);
                continue;
            };
            let (now, mut schedule) = (self.start.elapsed(), lock(&self.schedule));
            let is_woken = matches!(schedule.slots[&id], Slot::Stepping { is_woken: true });
            let grains = (now + wait).as_nanos().next_multiple_of(GRAIN.as_nanos());
            let due =
                if is_woken || wait.is_zero() { now } else { Duration::from_nanos_u128(grains) };
            schedule.put(id, due, task);
        }
    }

    fn take(&self, is_spare: bool) -> Option<(MatchId, Box<dyn Task>)> {
        let delay = if is_spare { SPARE_DELAY } else { Duration::ZERO };
        let mut schedule = lock(&self.schedule);
        while !schedule.is_closed {
            let first = schedule.queue.first().map(|&(due, _)| due + delay);
            let rest = first.map_or(Duration::MAX, |due| due.saturating_sub(self.start.elapsed()));
            if rest.is_zero()
                && let Some((_, id)) = schedule.queue.pop_first()
                && let Some(Slot::Waiting(_, task)) =
                    schedule.slots.insert(id, Slot::Stepping { is_woken: false })
            {
                return Some((id, task));
            }
            let rest = rest.min(LONGEST_SLEEP);
            schedule = if is_spare {
                drop(schedule);
                std::thread::sleep(rest);
                lock(&self.schedule)
            } else {
                self.is_due.wait_timeout(schedule, rest).unwrap_or_else(PoisonError::into_inner).0
            };
        }
        None
    }

    fn wake(&self, id: MatchId) {
        let (now, mut schedule) = (self.start.elapsed(), lock(&self.schedule));
        match schedule.slots.get_mut(&id) {
            Some(Slot::Stepping { is_woken }) => *is_woken = true,
            Some(Slot::Waiting(due, _)) if *due > now => {
                let later = std::mem::replace(due, now);
                schedule.queue.remove(&(later, id));
                schedule.queue.insert((now, id));
                drop(schedule);
                self.is_due.notify_one();
            }
            Some(Slot::Waiting(..)) | None => {}
        }
    }
}

struct Alarm(Weak<Workers>, MatchId);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.upgrade().inspect(|workers| workers.wake(self.1));
    }
}
