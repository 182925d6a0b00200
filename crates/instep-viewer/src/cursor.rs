//! Moving through a replay in slices of time, so that a newer request can take over from a long seek.
//!
//! Unlike a `Playback`, it remembers states between keyframes, so that a step back is quick; and it
//! plays on where this build leaves the recorded hashes, since that is worth looking at.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use instep_core::{AnySim, Error, Snapshot, Tick, View};

use crate::replay_reader::ReplayReader;

/// A seek gives way after about this long.
const SLICE: Duration = Duration::from_millis(100);
/// A checkpoint is kept after each such stretch of work, so a step back costs no more.
const CHECKPOINT_WORK: Duration = Duration::from_millis(400);
/// The most state in checkpoints. The oldest goes first.
const MAX_CHECKPOINT_BYTES: u64 = 384 << 20;
const MAX_CHECKPOINTS: usize = 1024;

pub(crate) struct Cursor {
    sim: AnySim,
    /// False after a fault, which leaves half a tick.
    is_whole: bool,
    start: Arc<Snapshot>,
    checkpoints: VecDeque<Snapshot>,
    /// The time spent on ticks since the last checkpoint or restore.
    work: Duration,
    /// The ticks that could not be played, and why.
    barriers: BTreeMap<Tick, String>,
    /// Why the last keyframe that was passed over could not be used.
    pub(crate) notice: Option<String>,
}

pub(crate) enum Progress {
    /// The slice ended at this tick.
    Reached(Tick),
    Arrived,
    /// The next tick cannot be played, for this reason.
    Stopped(String),
}

impl Cursor {
    /// A cursor on a Sim at the replay's first tick, whose state is `start`.
    pub(crate) fn new(sim: AnySim, start: Arc<Snapshot>) -> Cursor {
        Cursor {
            start,
            sim,
            is_whole: true,
            checkpoints: VecDeque::new(),
            work: Duration::ZERO,
            barriers: BTreeMap::new(),
            notice: None,
        }
    }

    pub(crate) fn view(&self) -> &View {
        &self.sim
    }

    /// Goes toward a tick of the replay for one slice.
    pub(crate) fn advance(
        &mut self,
        reader: &mut ReplayReader,
        wanted: Tick,
    ) -> Result<Progress, Error> {
        let began = Instant::now();
        loop {
            // A keyframe is the record, so a tick always follows from the last one before it.
            let floor = reader.keyframe_before(wanted).unwrap_or(self.start.tick());
            let barrier = self.barriers.range(floor..=wanted).find(|(at, _)| **at > floor);
            let (goal, cause) = barrier
                .map_or((wanted, None), |(at, why)| (Tick::new(at.get() - 1), Some(why.clone())));
            if !self.come_near(reader, floor, goal)? {
                continue;
            }
            if self.view().tick() == goal {
                return Ok(cause.map_or(Progress::Arrived, Progress::Stopped));
            }
            self.step(reader);
            if self.is_whole && self.view().tick() < goal && began.elapsed() >= SLICE {
                return Ok(Progress::Reached(self.view().tick()));
            }
        }
    }

    /// Takes the latest known state from `floor` to `goal`. False if a keyframe had to be dropped.
    fn come_near(
        &mut self,
        reader: &mut ReplayReader,
        floor: Tick,
        goal: Tick,
    ) -> Result<bool, Error> {
        let is_on_the_way = |tick: Tick| (floor..=goal).contains(&tick);
        let now = Some(self.view().tick()).filter(|&now| self.is_whole && is_on_the_way(now));
        let known = self.checkpoints.iter().chain([&*self.start]);
        let best =
            known.filter(|state| is_on_the_way(state.tick())).max_by_key(|state| state.tick());
        let sim = match best {
            _ if now.is_some() && now >= best.map(Snapshot::tick) => return Ok(true),
            Some(state) => self.sim.restore(state)?,
            None => match reader.keyframe(floor).and_then(|state| self.sim.restore(&state)) {
                Ok(sim) => sim,
                Err(error) => {
                    self.notice =
                        Some(format!("The keyframe of tick {floor} is not used: {error}."));
                    reader.keyframes.retain(|&tick| tick != floor);
                    return Ok(false);
                }
            },
        };
        // Two pages that seek at once would otherwise undo each other's work for ever.
        if self.is_whole && self.work >= SLICE / 2 {
            self.keep_checkpoint();
        }
        (self.sim, self.is_whole, self.work) = (sim, true, Duration::ZERO);
        Ok(true)
    }

    fn step(&mut self, reader: &mut ReplayReader) {
        let (began, next) = (Instant::now(), self.view().tick() + 1);
        if let Err(error) = reader.frame(next).and_then(|frame| self.sim.step_inputs(&frame.inputs))
        {
            self.barriers.insert(next, format!("Tick {next} cannot be played: {error}."));
            self.is_whole = false;
            return;
        }
        self.work += began.elapsed();
        if self.work >= CHECKPOINT_WORK {
            self.keep_checkpoint();
        }
    }

    fn keep_checkpoint(&mut self) {
        self.work = Duration::ZERO;
        self.checkpoints.push_back(self.sim.snapshot());
        let mut bytes: u64 = self.checkpoints.iter().map(Snapshot::state_bytes).sum();
        while bytes > MAX_CHECKPOINT_BYTES || self.checkpoints.len() > MAX_CHECKPOINTS {
            bytes -= self.checkpoints.pop_front().map_or(bytes, |oldest| oldest.state_bytes());
        }
    }
}
