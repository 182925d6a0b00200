//! The match's replay: written before a tick is sent, and synced to the disk in the background.

use std::io::{self, Write};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use instep_core::{Error, Input, Outcome, Snapshot, Tick, View};
use instep_replay::{MAX_ANNOUNCED_TICKS, MAX_TICK_BYTES, Mark, Recorder};

use super::background_job::Job;
use super::shared_disk::{SharedDisk, SyncRequests};
use crate::protocol::MatchIdentity;
use crate::tick_log::{KEYFRAME_TICKS, TickLog};

/// The least time from one sync to the next, while commands or events wait for it and while none do.
const SYNC_PERIOD: Duration = Duration::from_millis(200);
const IDLE_SYNC_PERIOD: Duration = Duration::from_secs(1);

pub(super) type AnyRecorder = Recorder<Box<dyn Write + Send>>;
type SyncToDisk = Arc<dyn Fn() -> io::Result<()> + Send + Sync>;

/// How what is written gets to the disk.
pub(super) enum Syncing {
    Never,
    InJobs(SyncToDisk),
    ByHost(Arc<dyn SharedDisk>),
}

/// Who waits for the next sync, other than the seats whose commands it covers.
#[derive(Clone, Copy)]
pub(super) enum Waiter {
    Nobody,
    /// Peers that predict confirm no event before it is on the disk.
    Events,
    End,
}

/// How far the replay goes.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Extent {
    pub(super) tick: Tick,
    /// For each seat, the number of its first command that is not in it.
    pub(super) commands: Vec<u32>,
}

#[derive(Default)]
pub(super) struct ReplayWriter {
    recorder: Option<AnyRecorder>,
    /// With neither, what is written is as safe as it will get.
    sync: Option<SyncToDisk>,
    requests: Option<SyncRequests<Extent>>,
    syncing: Option<(Extent, Job<io::Result<()>>)>,
    synced_at: Duration,
    durable: Extent,
    /// The tick of the last keyframe that a relay stored.
    stored_at: Option<Tick>,
    /// Why it stopped, until the host is told.
    failure: Option<Error>,
}

fn unsynced(cause: &io::Error) -> Error {
    Error::io("cannot sync the replay to the disk", cause)
}

impl ReplayWriter {
    /// The match's identity is on the disk when this returns, before any peer can learn it.
    pub(super) fn new(
        mut recorder: AnyRecorder,
        syncing: Syncing,
        identity: MatchIdentity,
        log: &TickLog,
    ) -> Result<ReplayWriter, Error> {
        let (ours, its) = (log.agreed(), recorder.tick());
        if ours != its {
            let refusal = format!("the match is at tick {ours}, and the recorder at tick {its}");
            return Err(Error::Invalid(refusal));
        }
        let (sync, requests) = match syncing {
            Syncing::Never => (None, None),
            Syncing::InJobs(sync) => (Some(sync), None),
            Syncing::ByHost(disk) => (None, Some(SyncRequests::new(disk))),
        };
        recorder.identify(identity)?;
        sync.iter().try_for_each(|sync| sync()).map_err(|cause| unsynced(&cause))?;
        Ok(ReplayWriter { recorder: Some(recorder), sync, requests, ..ReplayWriter::default() })
    }

    /// The last tick that has its hash in the replay, if there is a replay.
    pub(super) fn confirmed(&self) -> Option<Tick> {
        self.recorder.as_ref().map(Recorder::tick)
    }

    /// Whether one more tick could be written ahead of its hash.
    pub(super) fn has_room(&self, log: &TickLog) -> bool {
        let confirmed = self.confirmed().unwrap_or(log.agreed());
        (log.head().since(confirmed) as usize) < MAX_ANNOUNCED_TICKS / 2
            && log.weight_after(confirmed) < MAX_TICK_BYTES as u64 / 2
    }

    /// The last tick whose commands a power cut would not lose.
    pub(super) fn durable_tick(&self) -> Tick {
        self.durable.tick
    }

    pub(super) fn take_failure(&mut self) -> Option<Error> {
        self.failure.take()
    }

    fn write(&mut self, entry: impl FnOnce(&mut AnyRecorder) -> Result<(), Error>) {
        if let Some(Err(error)) = self.recorder.as_mut().map(entry) {
            self.stop(error);
        }
    }

    fn stop(&mut self, error: Error) {
        tracing::error!("{error}; the match goes on without its replay");
        *self = ReplayWriter { failure: Some(error), ..ReplayWriter::default() };
    }

    /// Writes a tick that has run.
    pub(super) fn record(&mut self, inputs: &[Input], view: &View) {
        self.write(|recorder| recorder.record(inputs, view).and_then(|()| recorder.flush()));
    }

    /// Writes a tick ahead of its hash.
    pub(super) fn announce(&mut self, inputs: &[Input]) {
        self.write(|recorder| recorder.announce(inputs));
    }

    pub(super) fn mark(&mut self, tick: Tick, kind: &str, text: &str) {
        self.write(|recorder| recorder.mark(Mark::new(tick, kind, text)));
    }

    /// Gives announced ticks their hashes. It stops at the tick of an `awaited` keyframe, since a
    /// keyframe can only follow its own tick.
    pub(super) fn confirm(&mut self, log: &TickLog, awaited: Option<Tick>) {
        // A keyframe is not worth stopping the clock for, as too many unconfirmed commands would.
        let is_worth_it = |&tick: &Tick| log.weight_after(tick) < MAX_TICK_BYTES as u64 / 8;
        self.confirm_up_to(log, awaited.filter(is_worth_it).unwrap_or(log.agreed()));
    }

    fn confirm_up_to(&mut self, log: &TickLog, last: Tick) {
        while let Some(next) = self.confirmed().map(|tick| tick + 1).filter(|&next| next <= last)
            && let Some((entry, hash)) = log.entry(next).zip(log.hash(next))
        {
            self.write(|recorder| recorder.confirm_amended(&entry.inputs, hash));
        }
    }

    /// Stores a relay's keyframe, unless the replay is past its tick or has a recent one.
    pub(super) fn store_keyframe(&mut self, log: &TickLog, snapshot: &Snapshot) {
        let tick = snapshot.tick();
        let is_due = self.stored_at.is_none_or(|last| tick.since(last) >= KEYFRAME_TICKS);
        self.confirm_up_to(log, tick);
        if is_due && self.confirmed() == Some(tick) {
            self.stored_at = Some(tick);
            self.write(|recorder| recorder.keyframe(snapshot));
        }
    }

    /// Starts a sync if one is due, and says how far the replay is durable. `written` is how far it
    /// has been written.
    pub(super) fn tend_sync(
        &mut self,
        now: Duration,
        written: Extent,
        waiter: Waiter,
        uses_threads: bool,
    ) -> &Extent {
        let has_commands = written.commands != self.durable.commands;
        let period = match waiter {
            Waiter::Nobody if !has_commands => IDLE_SYNC_PERIOD,
            Waiter::Nobody | Waiter::Events => SYNC_PERIOD,
            Waiter::End => Duration::ZERO,
        };
        let is_due = written != self.durable && now - self.synced_at >= period;
        match (self.sync.clone(), &mut self.requests) {
            (None, None) => self.durable = written,
            (None, Some(requests)) => {
                if is_due {
                    self.synced_at = now;
                    requests.request(written, matches!(waiter, Waiter::End));
                }
                requests.take_durable().into_iter().for_each(|extent| self.durable = extent);
            }
            (Some(sync), _) if is_due && self.syncing.is_none() => {
                self.synced_at = now;
                self.syncing = Some((written, Job::whole(uses_threads, move || sync())));
            }
            (Some(_), _) => {}
        }
        if let Some((extent, job)) = &mut self.syncing
            && let Poll::Ready(synced) = job.poll()
        {
            match synced {
                Some(Ok(())) => self.durable = std::mem::take(extent),
                Some(Err(cause)) => self.stop(unsynced(&cause)),
                // Its thread could not start, and the next may.
                None => {}
            }
            self.syncing = None;
        }
        &self.durable
    }

    /// Makes the replay whole and durable. `last` is the final state, if the server has it.
    pub(super) fn finish(&mut self, log: &TickLog, last: Option<&View>, outcome: Option<&Outcome>) {
        self.confirm_up_to(log, log.agreed());
        last.into_iter()
            .for_each(|view| self.write(|recorder| recorder.keyframe(&view.snapshot())));
        outcome.into_iter().for_each(|outcome| self.write(|recorder| recorder.outcome(outcome)));
        let Some(recorder) = self.recorder.take() else { return };
        let last_sync = self.sync.take();
        let sync = |_| last_sync.iter().try_for_each(|sync| sync().map_err(|it| unsynced(&it)));
        self.syncing = None;
        if let Err(error) = recorder.finish().and_then(sync) {
            self.stop(error);
        }
    }
}
