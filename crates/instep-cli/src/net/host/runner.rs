//! One match of a host, from its first step until its result is on the disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::Waker;
use std::time::{Duration, Instant};

use instep_core::Tick;
use instep_net::quic::Port;
use instep_net::{MatchMetrics, Role, Server, ServerConfig, ServerEvent, ServerStatus};

use super::disk::lock;
use super::report::{Cause, Report, Status};
use super::roster::Place;
use super::site::Site;
use super::spool::Spool;
use super::workers::Task;
use super::write_queue::WriteQueue;
use crate::net::evidence;
use crate::net::stopping::Stopping;
use crate::output::cannot_write;

/// A match that is behind runs ticks for this long before the others have their turn.
const SLICE: Duration = Duration::from_millis(5);
/// The wait for players who have little reason to come: in a drain, or to a match that is played out.
const SHORT_PATIENCE: Duration = Duration::from_secs(10);
/// How long the players of a match that has ended wait for a full disk.
const UNSAVED_END_PATIENCE: Duration = Duration::from_secs(30);
const EVIDENCE_PATIENCE: Duration = Duration::from_secs(60);
const FINISHING_WAIT: Duration = Duration::from_millis(100);
/// While the replays have more than this in memory, their matches pause.
const MAX_UNSYNCED_BYTES: i64 = 256 << 20;

/// A server that records into its spool, which is synced. If the replay is whole already, the server
/// is there only to tell the players so.
pub(super) struct Opened {
    pub(super) server: Server,
    pub(super) config: ServerConfig,
    pub(super) spool: Spool,
    /// The result that an earlier host has saved.
    pub(super) saved: Option<Report>,
}

pub(super) struct Runner {
    server: Server,
    last_tick: Option<Tick>,
    spectator_delay: Duration,
    port: Port,
    spool: Spool,
    writes: WriteQueue,
    metrics: MatchMetrics,
    report: Report,
    saved: Option<Report>,
    start: Instant,
    /// When the match last had the players that it needs, or else was opened.
    attended_at: Instant,
    /// When it ran out of ticks.
    ending_at: Option<Instant>,
    stopping: Option<Stopping>,
    /// What is being saved, once the server is closed.
    result: Option<Status>,
    span: tracing::Span,
    waker: Waker,
    site: Arc<Site>,
    /// It comes last, so that a drain waits until the rest has gone.
    place: Place,
}

impl Runner {
    /// Hands a match to the workers.
    pub(super) fn launch(site: &Arc<Site>, place: Place, port: Port, opened: Opened) {
        let (Opened { server, config, spool, saved }, id) = (opened, place.id);
        let mut runner = Runner {
            server,
            last_tick: config.last_tick,
            spectator_delay: config.spectator_delay,
            port,
            spool: spool.clone(),
            writes: WriteQueue::default(),
            metrics: site.metrics.servers.add_match(),
            report: Report { players: config.seats, ..Report::default() },
            saved,
            start: Instant::now(),
            attended_at: Instant::now(),
            ending_at: None,
            stopping: None,
            result: None,
            span: tracing::Span::current(),
            waker: site.workers.waker(id),
            site: Arc::clone(site),
            place,
        };
        runner.publish();
        runner.place.entry.spool.get_or_init(|| spool);
        site.workers.add(id, Box::new(runner));
    }

    fn play(&mut self) -> Duration {
        let began = self.start.elapsed();
        self.port.exchange(&mut self.server, began);
        while self.metrics.advance(&mut self.server, self.start.elapsed())
            && let now = self.start.elapsed()
            && self.server.time_to_wait(now).is_zero()
            && now - began < SLICE
        {}
        self.take_events();
        self.pause_for_the_disk();
        self.end_if_due();
        if self.server.status() == ServerStatus::Over {
            // The farewells say that the replay is durable, so they wait until it is.
            self.take_events();
            self.save_result();
            return FINISHING_WAIT;
        }
        self.port.exchange(&mut self.server, self.start.elapsed());
        self.server.time_to_wait(self.start.elapsed())
    }

    fn take_events(&mut self) {
        while let Some(event) = self.metrics.poll_event(&mut self.server) {
            match event {
                ServerEvent::Evidence { role, tick, is_of_command, bytes, .. } => {
                    let folder = self.site.folder.of_match(self.place.id);
                    let keep = move || evidence::keep(&folder, is_of_command, role, tick, &bytes);
                    self.writes.push(Some(EVIDENCE_PATIENCE), keep);
                }
                ServerEvent::Joined { .. } | ServerEvent::Left { .. } => {
                    let players = self.server.peers().filter(|peer| peer.role != Role::Spectator);
                    self.report.connected = players.count();
                }
                // The spool takes any bytes, so it is the recorder that refuses.
                ServerEvent::RecordingFailed(error) => self.fail(error.to_string()),
                _ => {}
            }
        }
    }

    fn pause_for_the_disk(&mut self) {
        let is_swamped = self.site.metrics.unsynced_bytes.get() > MAX_UNSYNCED_BYTES;
        let must_pause = is_swamped && !self.spool.is_synced();
        if must_pause != self.server.is_paused() {
            let news = if must_pause { "waits for the disk" } else { "goes on" };
            tracing::warn!("the match {news}");
            self.server.set_paused(must_pause);
        }
    }

    fn end_if_due(&mut self) {
        if self.server.status() < ServerStatus::Ending {
            match self.cause_to_end() {
                Some(Cause::Abandonment) if self.server.tick().get() == 0 => {
                    self.report.ended_by = Some(Cause::Abandonment);
                    self.fail("its players did not all come".to_owned());
                }
                Some(cause) => {
                    self.report.ended_by = Some(cause).filter(|_| !self.is_played_out());
                    self.stop();
                }
                None => {}
            }
            return;
        }
        if self.place.entry.is_asked_to_end.load(Ordering::Relaxed) {
            self.stop();
        }
        let waited = self.ending_at.get_or_insert_with(Instant::now).elapsed();
        let is_refereeing =
            self.report.connected == 0 && self.server.agreed().0 < self.server.tick();
        match self.spool.error() {
            Some(error) if waited > UNSAVED_END_PATIENCE => {
                self.kick_all(&format!("the match has ended, but the server {error}"));
            }
            // A relay is simulating the ticks that have no hash. The server limits that wait itself.
            None if is_refereeing => {}
            None if self.stopping.as_mut().is_some_and(|it| it.is_over(&self.server)) => {
                self.server.close();
            }
            _ => {}
        }
    }

    fn cause_to_end(&mut self) -> Option<Cause> {
        let (is_empty, tick) = (self.report.connected == 0, self.server.tick().get());
        let has_begun = tick > 0 || self.server.status() == ServerStatus::Playing;
        if has_begun && !is_empty {
            self.attended_at = Instant::now();
        }
        let waited = self.attended_at.elapsed();
        let drained_for = self.site.roster.drained_for();
        let is_drained = drained_for.is_some_and(|it| it > SHORT_PATIENCE);
        let is_abandoned = waited > self.site.patience
            || (is_empty && !has_begun && is_drained)
            || (is_empty && self.saved.is_some() && drained_for.is_some())
            || (waited > SHORT_PATIENCE && self.is_played_out());
        let is_asked = self.place.entry.is_asked_to_end.load(Ordering::Relaxed);
        let is_too_long = self.last_tick.is_none() && tick >= self.site.max_ticks;
        let causes = [
            (is_asked, Cause::Request),
            (is_too_long, Cause::TickLimit),
            (is_abandoned, Cause::Abandonment),
        ];
        causes.into_iter().find_map(|(holds, cause)| holds.then_some(cause))
    }

    /// Whether the match would end by itself at this tick.
    fn is_played_out(&self) -> bool {
        self.last_tick.map_or(self.server.outcome().is_some(), |last| self.server.tick() >= last)
    }

    fn stop(&mut self) {
        let (server, delay) = (&mut self.server, self.spectator_delay);
        self.stopping.get_or_insert_with(|| Stopping::begin(server, delay));
    }

    fn fail(&mut self, error: String) {
        self.kick_all(&format!("the match has failed: {error}"));
        self.report.error = Some(error);
        self.stop();
    }

    fn kick_all(&mut self, why: &str) {
        let links: Vec<_> = self.server.peers().map(|peer| peer.link).collect();
        links.into_iter().for_each(|link| self.server.kick(link, why));
    }

    fn save_result(&mut self) {
        self.publish();
        let (tick, hash) = self.server.agreed();
        let (tick, hash) = (tick.get(), Some(hash.to_string()));
        let result = Report { status: Status::Over, tick, hash, ..self.report.clone() };
        let error = self.server.fault().map(ToString::to_string).or(result.error.clone());
        let result = error.into_iter().fold(result, Report::failed);
        self.result = Some(result.status);
        if self.saved.is_some() {
            return;
        }
        let (site, spool, id) = (Arc::clone(&self.site), self.spool.clone(), self.place.id);
        self.writes.push(None, move || {
            spool.save().map_err(|cause| cannot_write(&site.folder.replay(id), &cause))?;
            site.folder.save_result(id, &result)?;
            let (outcome, error) = (result.outcome.as_deref(), result.error.as_deref());
            tracing::info!(tick = result.tick, outcome, error, "the result is saved");
            Ok(())
        });
    }

    fn publish(&mut self) {
        let (report, server) = (&mut self.report, &self.server);
        report.status = match server.status() {
            ServerStatus::Gathering => Status::Gathering,
            _ => Status::Running,
        };
        (report.tick, report.desyncs, report.resyncs) =
            (server.tick().get(), server.desyncs(), server.resyncs());
        if report.outcome.is_none() {
            report.set_outcome(server.outcome());
        }
        let error = self.spool.error().or(self.writes.error()).or(report.error.clone());
        let shown = self.saved.clone().unwrap_or_else(|| Report { error, ..report.clone() });
        *lock(&self.place.entry.report) = shown;
    }

    fn run(&mut self) -> Option<Duration> {
        let wait = if self.result.is_none() { self.play() } else { FINISHING_WAIT };
        self.writes.tend(&self.site.disk, &self.waker);
        self.publish();
        let Some(status) = self.result.filter(|_| self.writes.is_empty()) else {
            return Some(wait);
        };
        self.port.exchange(&mut self.server, self.start.elapsed());
        self.site.note_farewells(self.place.id);
        let metrics = &self.site.metrics;
        let count = if status == Status::Over { &metrics.over } else { &metrics.failed };
        count.inc_by(self.saved.is_none().into());
        None
    }
}

impl Task for Runner {
    /// A Sim stops the game's own panics. Any other ends this match alone.
    fn step(&mut self) -> Option<Duration> {
        let _inside = self.span.clone().entered();
        catch_unwind(AssertUnwindSafe(|| self.run())).unwrap_or_else(|_| {
            let error = "its server panicked: the host resumes it when it is next started";
            tracing::error!("{error}");
            self.site.metrics.failed.inc();
            self.site.roster.strand(self.place.id, self.report.clone().failed(error));
            None
        })
    }
}
