//! The files that one match has to write, in order, each tried again until the disk takes it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::task::Waker;
use std::time::{Duration, Instant};

use super::disk::Disk;
use crate::Failure;

const RETRY_PAUSE: Duration = Duration::from_millis(500);

type Work = Arc<dyn Fn() -> Result<(), Failure> + Send + Sync>;

#[derive(Default)]
pub(super) struct WriteQueue {
    /// Each with the time after which a failure is its last, if there is one.
    waiting: VecDeque<(Work, Option<Instant>)>,
    attempt: Option<Receiver<Result<(), Failure>>>,
    /// The first one's last failure, and when that was.
    failure: Option<(String, Instant)>,
}

impl WriteQueue {
    pub(super) fn push(
        &mut self,
        patience: Option<Duration>,
        work: impl Fn() -> Result<(), Failure> + Send + Sync + 'static,
    ) {
        self.waiting.push_back((Arc::new(work), patience.map(|it| Instant::now() + it)));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(super) fn error(&self) -> Option<String> {
        self.failure.as_ref().map(|(error, _)| error.clone())
    }

    /// Takes the last attempt's result, and starts the next. `waker` is woken when that has its own.
    pub(super) fn tend(&mut self, disk: &Disk, waker: &Waker) {
        match self.attempt.as_ref().map(Receiver::try_recv) {
            Some(Err(TryRecvError::Empty)) => return,
            Some(Err(TryRecvError::Disconnected)) => self.fail(&Failure::usage("it panicked")),
            Some(Ok(Err(failure))) => self.fail(&failure),
            Some(Ok(Ok(()))) => self.pop(),
            None => {}
        }
        self.attempt = None;
        let is_rested = self.failure.as_ref().is_none_or(|(_, at)| at.elapsed() >= RETRY_PAUSE);
        if let Some((work, _)) = self.waiting.front().filter(|_| is_rested).cloned() {
            let ((done, attempt), waker) = (mpsc::channel(), waker.clone());
            let span = tracing::Span::current();
            self.attempt = Some(attempt);
            disk.run(true, move || {
                let _ = done.send(span.in_scope(|| work()));
                waker.wake();
            });
        }
    }

    fn pop(&mut self) {
        self.waiting.pop_front();
        self.failure = None;
    }

    fn fail(&mut self, failure: &Failure) {
        let now = Instant::now();
        if self.waiting.front().is_some_and(|(_, last)| last.is_some_and(|last| last < now)) {
            tracing::error!("{failure}; that file is given up");
            self.pop();
        } else if self.failure.replace((failure.to_string(), now)).is_none() {
            tracing::error!("{failure}; it will be tried again");
        }
    }
}
