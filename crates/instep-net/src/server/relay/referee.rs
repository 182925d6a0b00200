//! A relay's own simulation, for what the players' votes leave open. It runs in the background.
//!
//! It only ever goes forward, from its last tick or from a newer trusted keyframe. So whatever the
//! players do, it simulates the match once at most, besides the search for a command that panics.

use std::task::Poll;

use instep_core::{Error, Outcome, Snapshot, StateHash, Tick};

use crate::protocol::{Digest, digest};
use crate::server::background_job::{Job, SLICE_TICKS};
use crate::server::simulator::{Ran, Simulator, Untried};
use crate::sim_factory::SimFactory;
use crate::tick_log::{KEYFRAME_TICKS, Keyframe, TickLog};

/// After this many ticks it looks for a newer keyframe to go on from.
const BATCH_TICKS: u32 = 50;

/// A snapshot, in the forms that a relay needs it in.
pub(super) struct Packed {
    pub(super) snapshot: Snapshot,
    pub(super) keyframe: Keyframe,
    pub(super) digest: Digest,
}

impl Packed {
    pub(super) fn of(snapshot: Snapshot) -> Packed {
        Packed { keyframe: Keyframe::of(&snapshot), digest: digest(&snapshot), snapshot }
    }
}

/// What one batch of ticks came to.
#[derive(Default)]
pub(super) struct Ruling {
    pub(super) ticks: Vec<(Tick, Ran)>,
    /// The state after them, if that was wanted or due.
    pub(super) state: Option<Packed>,
    /// The state at the disputed tick, if a peer had it wrong.
    pub(super) disputed: Option<Snapshot>,
    pub(super) outcome: Option<Outcome>,
    /// What stopped it after them.
    pub(super) fault: Option<Error>,
}

/// It gives the simulator back, unless that has faulted.
type Batch = Job<(Option<Simulator>, Ruling)>;

pub(super) struct Referee {
    factory: SimFactory,
    uses_threads: bool,
    /// None until it is first needed, and while a batch has it.
    simulator: Option<Simulator>,
    /// With the tick that it started from.
    batch: Option<(Tick, Batch)>,
    ticks_run: u64,
}

impl Referee {
    pub(super) fn new(factory: SimFactory, uses_threads: bool) -> Referee {
        Referee { factory, uses_threads, simulator: None, batch: None, ticks_run: 0 }
    }

    pub(super) fn is_busy(&self) -> bool {
        self.batch.is_some()
    }

    pub(super) fn batch_start(&self) -> Option<Tick> {
        self.batch.as_ref().map(|&(from, _)| from)
    }

    pub(super) fn stop(&mut self) {
        (self.simulator, self.batch) = (None, None);
    }

    pub(super) fn ticks_run(&self) -> u64 {
        self.ticks_run
    }

    /// Frees the Sim once the log has a keyframe that is further on.
    pub(super) fn release_if_overtaken(&mut self, log: &TickLog) {
        self.simulator.take_if(|own| own.view().tick() < log.newest_keyframe().tick);
    }

    /// The tick that the next batch would start from.
    pub(super) fn tick(&self, log: &TickLog) -> Tick {
        let own = self.simulator.as_ref().map(|own| own.view().tick());
        own.unwrap_or_default().max(log.newest_keyframe().tick)
    }

    /// Starts a batch of the ticks up to `goal`. With `wants_state`, the batch that gets there gives
    /// the state. `disputed` is what the peers have reported of the first tick that has no hash.
    pub(super) fn start(
        &mut self,
        log: &TickLog,
        (goal, wants_state): (Tick, bool),
        disputed: Vec<StateHash>,
    ) {
        let undecided = log.agreed() + 1;
        self.release_if_overtaken(log);
        let from = self.tick(log);
        let last = goal.min(Tick::new(from.get().saturating_add(BATCH_TICKS)));
        let wants_state = wants_state && last == goal;
        let mut entries = log.entries(from, last).into_iter();
        let (keyframe, factory) = (log.newest_keyframe().clone(), self.factory.clone());
        let (mut simulator, mut ruling) = (self.simulator.take(), Ruling::default());

        let mut slice = move |simulator: &mut Option<Simulator>, ruling: &mut Ruling| {
            let Some(own) = simulator else {
                *simulator = Some(Simulator::at(keyframe.clone(), factory.clone())?);
                return Ok(Poll::Pending);
            };
            for entry in entries.by_ref().take(SLICE_TICKS) {
                let ran = own.run(entry.inputs, Untried::Void)?;
                if own.view().tick() == undecided && disputed.iter().any(|&it| it != ran.hash) {
                    ruling.disputed = Some(own.view().snapshot());
                }
                ruling.ticks.push((own.view().tick(), ran));
            }
            if entries.len() > 0 {
                return Ok(Poll::Pending);
            }
            ruling.outcome = own.view().outcome().cloned();
            if wants_state || own.view().tick().since(own.keyframe().tick) >= KEYFRAME_TICKS {
                let state = ruling.state.insert(Packed::of(own.view().snapshot()));
                own.rebase(state.keyframe.clone());
            }
            Ok(Poll::Ready(()))
        };
        let work = move || {
            let done = slice(&mut simulator, &mut ruling).unwrap_or_else(|fault| {
                (simulator, ruling.fault) = (None, Some(fault));
                Poll::Ready(())
            });
            done.map(|()| (simulator.take(), std::mem::take(&mut ruling)))
        };
        self.batch = Some((from, Job::sliced(self.uses_threads, Box::new(work))));
    }

    pub(super) fn poll(&mut self) -> Option<Ruling> {
        let Poll::Ready(done) = self.batch.as_mut()?.1.poll() else { return None };
        self.batch = None;
        let (simulator, ruling) = done?;
        self.simulator = simulator;
        self.ticks_run += ruling.ticks.len() as u64;
        Some(ruling)
    }
}
