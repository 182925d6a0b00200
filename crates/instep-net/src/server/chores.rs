//! Heavy work, kept out of the way of the ticks.

use std::sync::Arc;
use std::task::Poll;
use std::thread::{self, JoinHandle};

/// Each call does a slice of the work, about a tick's worth.
type Work<T> = Box<dyn FnMut() -> Poll<T> + Send>;

/// Work that ends in a `T`.
pub(super) enum Chore<T> {
    Sliced(Work<T>),
    /// The thread gives up once the second field is dropped.
    Threaded(
        Option<JoinHandle<Option<T>>>,
        #[expect(dead_code, reason = "it is only held")] Arc<()>,
    ),
}

impl<T: Send + 'static> Chore<T> {
    pub(super) fn sliced(is_threaded: bool, mut work: Work<T>) -> Chore<T> {
        if !is_threaded {
            return Chore::Sliced(work);
        }
        let interest = Arc::new(());
        let is_wanted = Arc::downgrade(&interest);
        let thread = thread::Builder::new().name("instep-chore".to_owned()).spawn(move || {
            while is_wanted.strong_count() > 0 {
                if let Poll::Ready(result) = work() {
                    return Some(result);
                }
            }
            None
        });
        Chore::Threaded(thread.ok(), interest)
    }

    pub(super) fn whole(is_threaded: bool, work: impl FnOnce() -> T + Send + 'static) -> Chore<T> {
        let mut work = Some(work);
        let slice = move || work.take().map_or(Poll::Pending, |work| Poll::Ready(work()));
        Chore::sliced(is_threaded, Box::new(slice))
    }

    /// Once it is ready, it must not be asked again. It gives none if its thread failed.
    pub(super) fn poll(&mut self) -> Poll<Option<T>> {
        match self {
            Chore::Sliced(work) => work().map(Some),
            Chore::Threaded(Some(thread), _) if !thread.is_finished() => Poll::Pending,
            Chore::Threaded(thread, _) => {
                Poll::Ready(thread.take().and_then(|thread| thread.join().ok()?))
            }
        }
    }
}
