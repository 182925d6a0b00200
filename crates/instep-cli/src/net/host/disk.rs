//! The threads that wait for the disk, so that no tick does.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::Failure;
use crate::net::log;

const THREADS: usize = 4;

pub(super) type Job = Box<dyn FnOnce() + Send>;

/// A panic in one match must not take the locks that all share.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Disk {
    queues: Mutex<Queues>,
    has_work: Condvar,
    /// The least time from one paced job to the next.
    pace: Duration,
    /// How many more workers may be in a write.
    free_writers: AtomicUsize,
}

struct Queues {
    urgent: VecDeque<Job>,
    paced: VecDeque<Job>,
    next_paced: Instant,
    is_closed: bool,
}

impl Disk {
    pub(super) fn start(paced_per_second: u32, writers: usize) -> Result<Arc<Disk>, Failure> {
        let (urgent, paced, next_paced) = (VecDeque::new(), VecDeque::new(), Instant::now());
        let disk = Arc::new(Disk {
            queues: Mutex::new(Queues { urgent, paced, next_paced, is_closed: false }),
            has_work: Condvar::new(),
            pace: Duration::from_secs(1) / paced_per_second,
            free_writers: AtomicUsize::new(writers),
        });
        for _ in 0..THREADS {
            let disk = Arc::clone(&disk);
            log::spawn("disk", move || std::iter::from_fn(|| disk.next()).for_each(|job| job()))?;
        }
        Ok(disk)
    }

    /// Urgent jobs run as soon as a thread is free. The others take turns, at the disk's pace.
    pub(super) fn run(&self, is_urgent: bool, job: impl FnOnce() + Send + 'static) {
        let mut queues = lock(&self.queues);
        if is_urgent { &mut queues.urgent } else { &mut queues.paced }.push_back(Box::new(job));
        drop(queues);
        self.has_work.notify_one();
    }

    /// Runs a write on this thread, unless too many are in one already. So a disk that hangs holds
    /// only some of the workers.
    pub(super) fn write_here(&self, write: impl FnOnce()) {
        let (free, order) = (&self.free_writers, Ordering::Relaxed);
        if free.fetch_update(order, order, |free| free.checked_sub(1)).is_ok() {
            write();
            free.fetch_add(1, order);
        }
    }

    pub(super) fn close(&self) {
        let mut queues = lock(&self.queues);
        queues.is_closed = true;
        queues.paced.clear();
        self.has_work.notify_all();
    }

    fn next(&self) -> Option<Job> {
        let mut queues = lock(&self.queues);
        loop {
            let now = Instant::now();
            if !queues.urgent.is_empty() || queues.is_closed {
                return queues.urgent.pop_front();
            }
            let rest = match queues.next_paced.saturating_duration_since(now) {
                _ if queues.paced.is_empty() => Duration::MAX,
                Duration::ZERO => {
                    queues.next_paced = now + self.pace;
                    return queues.paced.pop_front();
                }
                rest => rest,
            };
            let waited = self.has_work.wait_timeout(queues, rest);
            queues = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}
