//! Heavy work, kept out of the way of the ticks.

use std::sync::Arc;
use std::task::Poll;
use std::thread::{self, JoinHandle};

/// Work that simulates runs this many ticks in a slice.
pub(super) const SLICE_TICKS: usize = 2;

/// Each call does a slice of the work, about a tick's worth.
type Work<T> = Box<dyn FnMut() -> Poll<T> + Send>;

/// Work that ends in a `T`.
pub(super) enum Job<T> {
    Sliced(Work<T>),
    /// The thread gives up once the second field is dropped.
    Threaded(
        Option<JoinHandle<Option<T>>>,
        #[expect(dead_code, reason = "it is only held")] Arc<()>,
    ),
}

impl<T: Send + 'static> Job<T> {
    pub(super) fn sliced(is_threaded: bool, mut work: Work<T>) -> Job<T> {
        if !is_threaded {
            return Job::Sliced(work);
        }
        let interest = Arc::new(());
        let is_wanted = Arc::downgrade(&interest);
        let thread = thread::Builder::new().name("instep-job".to_owned()).spawn(move || {
            while is_wanted.strong_count() > 0 {
                if let Poll::Ready(result) = work() {
                    return Some(result);
                }
            }
            None
        });
        Job::Threaded(thread.ok(), interest)
    }

    pub(super) fn whole(is_threaded: bool, work: impl FnOnce() -> T + Send + 'static) -> Job<T> {
        let mut work = Some(work);
        let slice = move || work.take().map_or(Poll::Pending, |work| Poll::Ready(work()));
        Job::sliced(is_threaded, Box::new(slice))
    }

    /// Once it is ready, it must not be asked again. It gives none if its thread failed.
    pub(super) fn poll(&mut self) -> Poll<Option<T>> {
        match self {
            Job::Sliced(work) => work().map(Some),
            Job::Threaded(Some(thread), _) if !thread.is_finished() => Poll::Pending,
            Job::Threaded(thread, _) => {
                Poll::Ready(thread.take().and_then(|thread| thread.join().ok()?))
            }
        }
    }
}
