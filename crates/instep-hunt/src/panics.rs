//! Where a worker's last panic was.

use std::panic::Location;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::source_line::SourceLine;
use crate::tap::lock;

static LAST: Mutex<Option<SourceLine>> = Mutex::new(None);
static IS_HUSHED: AtomicBool = AtomicBool::new(false);

/// For the panic hook of a worker that has a process to itself: a fault then has its line. Says
/// whether the panic is worth printing.
pub fn note_panic(site: Option<&Location<'_>>) -> bool {
    let is_wanted = !IS_HUSHED.load(Relaxed);
    *lock(&LAST) = site.filter(|_| is_wanted).map(SourceLine::of);
    is_wanted
}

pub(crate) fn take_panic() -> Option<SourceLine> {
    lock(&LAST).take()
}

/// Does work whose panics are nobody's fault.
pub(crate) fn hushed<R>(work: impl FnOnce() -> R) -> R {
    IS_HUSHED.store(true, Relaxed);
    let result = work();
    IS_HUSHED.store(false, Relaxed);
    result
}
