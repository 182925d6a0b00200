//! What a front end's thread and its match's threads share.
//!
//! No lock here is held for longer than it takes to move a value in or out.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

use instep_core::engine::MatchTypes;
use instep_core::{Tick, View};
use instep_net::FieldPath;
use instep_predict::GameEvent;

use crate::capture::Capture;
use crate::{MatchEvent, MatchStats, Status};

/// Past this many of the game's events that are not polled, the client's queue fills, which has its limit.
const MAX_GAME_EVENTS: usize = 1 << 16;
/// Past this many of the other events, the oldest is dropped.
const MAX_NOTICES: usize = 256;
/// A part that has nothing to do looks for commands and messages this often.
pub(crate) const POLL: Duration = Duration::from_millis(2);

/// Something that a match runs: on a thread of its own, or in turn with the others.
pub(crate) trait Part: Send {
    /// Does what is due, and says how long it can then wait.
    fn turn(&mut self) -> Duration;

    /// Sleeps for so long, or until a message comes.
    fn wait(&self, longest: Duration) {
        std::thread::sleep(longest);
    }
}

/// A copy of a match's state at one tick. It dereferences to a [`View`].
///
/// The match goes on while you hold it. A clone shares it.
#[derive(Clone)]
pub struct StateCopy(pub(crate) Arc<dyn Deref<Target = View> + Send + Sync>);

impl Deref for StateCopy {
    type Target = View;

    fn deref(&self) -> &View {
        &self.0
    }
}

impl fmt::Debug for StateCopy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateCopy").field("tick", &self.tick()).finish_non_exhaustive()
    }
}

/// What the match last said of itself.
#[derive(Default)]
pub(crate) struct Report {
    pub(crate) status: Status,
    pub(crate) stats: MatchStats,
    pub(crate) seat: Option<u8>,
}

/// A capture, and the state that has the same `Id`s.
#[derive(Clone)]
pub(crate) struct Edition {
    pub(crate) capture: Arc<Capture>,
    pub(crate) state: Option<StateCopy>,
}

/// What the front end has asked for.
#[derive(Clone, Copy)]
pub(crate) struct Controls {
    pub(crate) is_paused: bool,
    pub(crate) speed: f64,
    pub(crate) seek: Option<Tick>,
    /// None until the front end chooses.
    pub(crate) sight: Option<Option<u8>>,
    pub(crate) drill: Option<fn(&View) -> Option<FieldPath>>,
}

pub(crate) struct Mailbox {
    /// None if the front end gives the time.
    start: Option<Instant>,
    given_nanos: AtomicU64,
    /// The match's types, and the time of a tick at normal speed. They come with its first state.
    pub(crate) facts: OnceLock<(MatchTypes, Duration)>,
    newest: RwLock<Option<Edition>>,
    blank: Arc<Capture>,
    report: Mutex<Report>,
    controls: Mutex<Controls>,
    game_events: Mutex<VecDeque<GameEvent>>,
    notices: Mutex<VecDeque<MatchEvent>>,
}

/// A panic cannot leave any of these values half written.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Mailbox {
    pub(crate) fn new(has_clock: bool) -> Arc<Mailbox> {
        let controls =
            Controls { is_paused: false, speed: 1.0, seek: None, sight: None, drill: None };
        let stats = MatchStats { speed: 1.0, ..MatchStats::default() };
        Arc::new(Mailbox {
            start: has_clock.then(Instant::now),
            given_nanos: AtomicU64::new(0),
            facts: OnceLock::new(),
            newest: RwLock::default(),
            blank: Arc::default(),
            report: Mutex::new(Report { stats, ..Report::default() }),
            controls: Mutex::new(controls),
            game_events: Mutex::default(),
            notices: Mutex::default(),
        })
    }

    pub(crate) fn now(&self) -> Duration {
        let given = || Duration::from_nanos(self.given_nanos.load(Ordering::Relaxed));
        self.start.map_or_else(given, |start| start.elapsed())
    }

    pub(crate) fn give_time(&self, now: Duration) {
        self.given_nanos.fetch_max(now.as_nanos() as u64, Ordering::Relaxed);
    }

    pub(crate) fn publish(&self, edition: Edition) {
        // It is dropped after the lock.
        let _outdated =
            self.newest.write().unwrap_or_else(PoisonError::into_inner).replace(edition);
    }

    pub(crate) fn newest(&self) -> Option<Edition> {
        self.newest.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The same, but it gives none rather than wait while that is being replaced.
    /// Before the first, it gives a blank one, so that a frame does not go on showing another match.
    pub(crate) fn newest_at_once(&self) -> Option<Edition> {
        let blank = || Edition { capture: Arc::clone(&self.blank), state: None };
        Some(self.newest.try_read().ok()?.clone().unwrap_or_else(blank))
    }

    pub(crate) fn report(&self) -> MutexGuard<'_, Report> {
        lock(&self.report)
    }

    /// A failure that no part can get over stays, whatever the others say after it.
    pub(crate) fn set_status(&self, status: Status) {
        let mut report = self.report();
        if !matches!(&report.status, Status::Failed(it) if it.cause != crate::Cause::BadReplay) {
            report.status = status;
        }
    }

    pub(crate) fn controls(&self) -> MutexGuard<'_, Controls> {
        lock(&self.controls)
    }

    /// Takes the game's events for as long as there is room.
    pub(crate) fn post(&self, events: impl Iterator<Item = GameEvent>) {
        let room = MAX_GAME_EVENTS.saturating_sub(lock(&self.game_events).len());
        events.take(room).for_each(|event| lock(&self.game_events).push_back(event));
    }

    pub(crate) fn notify(&self, notice: MatchEvent) {
        let mut notices = lock(&self.notices);
        let excess = notices.len().saturating_sub(MAX_NOTICES - 1);
        notices.drain(..excess);
        notices.push_back(notice);
    }

    pub(crate) fn poll_event(&self) -> Option<MatchEvent> {
        let notice = lock(&self.notices).pop_front();
        notice.or_else(|| lock(&self.game_events).pop_front().map(MatchEvent::Game))
    }
}
