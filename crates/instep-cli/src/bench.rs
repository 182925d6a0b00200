//! `bench`: times a match, beside a yardstick that is measured in the same run.

use std::cmp::Ordering;
use std::hint::black_box;
use std::num::NonZeroU32;
use std::time::Instant;

use clap::Args;
use instep_core::{Error, Sim, Snapshot, View};
use instep_front::{Capturer, Frame, Motion};
use xxhash_rust::xxh3::xxh3_64;

use crate::fields::fields;
use crate::match_options::{MatchOptions, bots};
use crate::{App, Console, Exit, Failure};

/// Timing starts by this tick, whether or not the game says that it is under way.
const MAX_WARM_UP_TICKS: u32 = 2000;
/// The workload and the yardstick are measured once in this many ticks.
const SAMPLE_PERIOD: u32 = 10;
const YARDSTICK_BYTES_PER_AGENT: u64 = 64;
/// Small enough to stay in cache.
const YARDSTICK_BUFFER_BYTES: usize = 64_000;
const MIN_YARDSTICK_PASSES: u64 = 50;
const REPEATS: usize = 5;
/// How many rollbacks are timed, and the ticks that are predicted before each.
const ROLLBACKS: usize = 11;
const PREDICTED_TICKS: usize = 3;
/// How many frames are timed. The first few take their memory, and the median leaves those out.
const FRAMES: usize = 15;

#[derive(Args)]
pub(crate) struct Bench<A: App> {
    #[command(flatten)]
    options: MatchOptions<A>,
    /// How many ticks to time, once the match is under way
    #[arg(long, value_name = "N", default_value = "300")]
    ticks: NonZeroU32,
    /// Play to this tick before timing [default: until the match is under way]
    #[arg(long, value_name = "TICK")]
    from: Option<u32>,
}

/// Nanoseconds, one entry for each time that something was measured.
#[derive(Default)]
struct Timings {
    ticks: Vec<u64>,
    hashes: Vec<u64>,
    yardsticks: Vec<u64>,
    /// Totals, in the order of the systems.
    systems: Vec<u64>,
}

fn timed<R>(work: impl FnOnce() -> R) -> (u64, R) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed().as_nanos() as u64, result)
}

/// The value that `percent` of the values do not exceed, by nearest rank.
#[doc(hidden)]
pub fn percentile<T: Copy + Default + PartialOrd>(values: &[T], percent: usize) -> T {
    let mut sorted = values.to_vec();
    sorted.sort_by(|left, right| left.partial_cmp(right).unwrap_or(Ordering::Equal));
    let rank = (sorted.len() * percent).div_ceil(100);
    sorted.get(rank.saturating_sub(1)).copied().unwrap_or_default()
}

fn median_of(mut measure: impl FnMut() -> Result<u64, Error>) -> Result<u64, Error> {
    Ok(percentile(&(0..REPEATS).map(|_| measure()).collect::<Result<Vec<_>, _>>()?, 50))
}

/// The time that xxh3 takes over 64 bytes for each agent.
fn yardstick(agents: u64) -> u64 {
    let buffer: Vec<u8> = (0..YARDSTICK_BUFFER_BYTES).map(|index| index as u8).collect();
    let bytes = agents * YARDSTICK_BYTES_PER_AGENT;
    let passes = bytes.div_ceil(YARDSTICK_BUFFER_BYTES as u64).max(MIN_YARDSTICK_PASSES);
    let (time, _) = timed(|| (0..passes).fold(0, |all, _| all ^ xxh3_64(black_box(&buffer))));
    (u128::from(time) * u128::from(bytes) / (u128::from(passes) * YARDSTICK_BUFFER_BYTES as u128))
        as u64
}

fn rounded(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0
}

impl Timings {
    /// Times one tick. The bots are no part of it.
    fn tick<A: App>(&mut self, sim: &mut Sim<A::Command>) -> Result<(), Error> {
        let inputs = sim.encode_all(&bots::<A>(sim))?;
        let start = Instant::now();
        let mut stepper = sim.begin(&inputs)?;
        for total in &mut self.systems {
            let (time, ran) = timed(|| stepper.run_next().map(drop));
            *total += ran.map(|()| time)?;
        }
        let (time, finished) = timed(|| stepper.finish());
        self.hashes.push(finished.map(|_| time)?);
        self.ticks.push(start.elapsed().as_nanos() as u64);
        Ok(())
    }
}

/// Plays on as a predicting client does, and gives the median times of a copy and of a predicted tick.
fn time_rollbacks<A: App>(verified: &mut Sim<A::Command>) -> Result<[u64; 2], Error> {
    let (mut predicted, mut copies, mut ticks) = (verified.fork()?, Vec::new(), Vec::new());
    for _ in 0..ROLLBACKS {
        for _ in 0..PREDICTED_TICKS {
            let inputs = predicted.encode_all(&bots::<A>(&predicted))?;
            let (time, stepped) = timed(|| predicted.step_unhashed(&inputs));
            ticks.push(stepped.map(|_| time)?);
        }
        verified.step(&bots::<A>(verified))?;
        let (time, copied) = timed(|| predicted.copy_from(verified));
        copies.push(copied.map(|()| time)?);
    }
    Ok([copies, ticks].map(|times| percentile(&times, 50)))
}

/// Plays on, and gives the median time to make a tick's frame and to interpolate it, for team 0.
fn time_frames<A: App>(sim: &mut Sim<A::Command>) -> Result<u64, Error> {
    let (mut capturer, mut frame) = (Capturer::new(Motion::default()), Frame::default());
    let times = (0..FRAMES).map(|_| {
        sim.step(&bots::<A>(sim)).map(|_| timed(|| capturer.draw(sim, Some(0), &mut frame)).0)
    });
    Ok(percentile(&times.collect::<Result<Vec<_>, _>>()?, 50))
}

impl<A: App> Bench<A> {
    fn has_warmed_up(&self, view: &View) -> bool {
        match self.from {
            Some(from) => view.tick().get() >= from,
            None => A::is_under_way(view) || view.tick().get() >= MAX_WARM_UP_TICKS,
        }
    }

    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let mut sim = self.options.game(1)?.start(self.options.setup()?)?;
        while !self.has_warmed_up(&sim) {
            sim.step(&bots::<A>(&sim))?;
        }
        let (agents, first_tick, ticks) = (A::agents(&sim), sim.tick(), self.ticks.get());
        let mut timings = Timings { systems: vec![0; sim.systems().len()], ..Timings::default() };
        let (mut samples, progress) = (Vec::new(), console.progress(Some(ticks)));
        for tick in 0..ticks {
            timings.tick::<A>(&mut sim)?;
            if tick % SAMPLE_PERIOD == 0 {
                samples.push(A::workload(&sim));
                timings.yardsticks.push(yardstick(agents));
            }
            progress.inc(1);
        }
        drop(progress);

        let snapshot = sim.snapshot().without_setup();
        let (bytes, raw) = (snapshot.to_bytes(), vec![1u8; snapshot.state_bytes() as usize]);
        let (median, yardstick) =
            (percentile(&timings.ticks, 50), percentile(&timings.yardsticks, 50));
        let [copy, predicted_tick] = time_rollbacks::<A>(&mut sim.fork()?)?;
        let mut report = fields! {
            "agents": agents,
            "threads": self.options.threads().unwrap_or(1),
            "first_tick": first_tick,
            "tick_ns_p50": median,
            "tick_ns_p99": percentile(&timings.ticks, 99),
            "yardstick_ns": yardstick,
            "tick_yardsticks": rounded(median as f64 / yardstick.max(1) as f64),
            "hash_ns": percentile(&timings.hashes, 50),
            "raw_hash_ns": median_of(|| Ok(timed(|| xxh3_64(black_box(&raw))).0))?,
            "snapshot_ns": median_of(|| Ok(timed(|| sim.snapshot().without_setup().to_bytes()).0))?,
            "restore_ns": median_of(|| {
                let (time, restored) = timed(|| sim.restore(&Snapshot::from_bytes(&bytes)?));
                restored.map(|_| time)
            })?,
            "copy_ns": copy,
            "predicted_tick_ns": predicted_tick,
            "frame_ns": time_frames::<A>(&mut sim.fork()?)?,
            "state_bytes": snapshot.state_bytes(),
        };
        for (place, (key, _)) in samples[0].iter().enumerate() {
            let total: f64 = samples.iter().filter_map(|sample| Some(sample.get(place)?.1)).sum();
            report.set(key, rounded(total / samples.len() as f64));
        }
        let means = timings.systems.iter().map(|total| total / u64::from(ticks));
        report.set_object("systems", sim.systems().map(|system| system.name).zip(means).collect());
        console.show(&report);
        Ok(Exit::Ok)
    }
}
