//! From a tick whose hash differs to the system.
//!
//! Both sides are played again up to that tick, and then run it one system at a time. Playing from
//! a keyframe is quick, but loses whatever a side kept outside its state. So that is tried first,
//! and a side that then gives the wrong hash is played from the start.

use std::collections::BTreeSet;
use std::time::Duration;

use instep_core::{Error, StateHash, Tick};
use instep_replay::wire::unpack_snapshot;

use crate::advice::Cause;
use crate::job::{AS_BUILD, Divergence, Job, Probe, Probed, Program, Started, Worker};
use crate::script::{Script, open};
use crate::search::Search;
use crate::trace::Trace;
use crate::variation::{History, TwinConfig};
use crate::{Finding, Variation};

/// How often a difference is waited for, when chance decides whether it comes.
const ATTEMPTS: usize = 12;
/// How many plain runs are asked whether they agree among themselves, and how far past the tick
/// they go, to give chance more room.
const CONTROLS: usize = 6;
/// A small match can afford more, and its chance may have only two sides.
const SMALL_MATCH_CONTROLS: usize = 18;
const CONTROL_TICKS: u32 = 60;
/// The waits for a clock that counts only seconds.
const PAUSES: [Duration; 3] = [Duration::from_millis(1010); 3];

impl Probe {
    pub(crate) fn trace(&self) -> Option<&Trace> {
        if let Probed::Traced { trace, .. } = &self.probed { Some(trace) } else { None }
    }

    /// Where it left the script, if that was before it got there.
    pub(crate) fn left_at(&self) -> Option<Tick> {
        if let Probed::Left(tick) = self.probed { Some(tick) } else { None }
    }

    /// Whether it got there, and then whether it gave the script's hash.
    fn agrees(&self) -> Option<bool> {
        if let Probed::Traced { trace, wanted } = &self.probed {
            Some(trace.hash() == Some(*wanted))
        } else {
            None
        }
    }
}

fn differing(sides: &[Probe; 2]) -> Option<[&Trace; 2]> {
    let (left, right) = sides[0].trace().zip(sides[1].trace())?;
    (left.hash() != right.hash()).then_some([left, right])
}

/// A probe that is under way.
pub(crate) struct StartedProbe<'a> {
    started: Started<'a>,
    is_build: bool,
}

impl<'a> StartedProbe<'a> {
    fn on(
        worker: Box<dyn Worker + 'a>,
        script: &Script,
        config: TwinConfig,
        (tick, from_keyframe): (Tick, bool),
    ) -> StartedProbe<'a> {
        let (script, is_build) =
            (script.for_twin(config), config.variation == Some(Variation::Build));
        let job = if is_build {
            Job::ProbeAsBuild { script, config: AS_BUILD, tick, from_keyframe }
        } else {
            Job::Probe { script, config, tick, from_keyframe }
        };
        StartedProbe { started: Started::on(worker, &job), is_build }
    }

    pub(crate) fn answer(mut self) -> Result<Probe, Error> {
        if self.is_build {
            self.started.answer::<Probed>().map(Probe::from)
        } else {
            self.started.answer()
        }
    }
}

impl<'a> Search<'a> {
    pub(crate) fn start_probe(
        &self,
        script: &Script,
        config: TwinConfig,
        tick: Tick,
        from_keyframe: bool,
    ) -> Result<StartedProbe<'a>, Error> {
        Ok(StartedProbe::on(self.spawn(script, config)?, script, config, (tick, from_keyframe)))
    }

    pub(crate) fn probe(
        &self,
        script: &Script,
        config: TwinConfig,
        tick: Tick,
        from_keyframe: bool,
    ) -> Result<Probe, Error> {
        self.start_probe(script, config, tick, from_keyframe)?.answer()
    }

    /// `worker` has run the twin. `plain` is as for [`Search::examine`].
    pub(crate) fn locate(
        &self,
        script: &Script,
        config: TwinConfig,
        divergence: &Divergence,
        (worker, plain): (Box<dyn Worker + 'a>, Option<Probe>),
        finding: &mut Finding,
    ) -> Result<(), Error> {
        let (configs, mut tick) = ([TwinConfig::PLAIN, config], finding.tick);
        let start = |config, tick| self.start_probe(script, config, tick, true);
        // A side that cannot even be restored is played from the start.
        let near = |started: Result<StartedProbe<'_>, Error>, tick| {
            started.and_then(StartedProbe::answer).unwrap_or(Probed::Left(tick).into())
        };
        let twin = match config.history {
            History::SameMatch => Ok(StartedProbe::on(worker, script, config, (tick, true))),
            _ => start(config, tick),
        };
        let is_last = tick == open(&script.replay)?.last_tick();
        let plain = plain.filter(|_| is_last);
        let twin = near(twin, tick);
        let mut sides = [plain.unwrap_or_else(|| near(start(configs[0], tick), tick)), twin];

        for side in 0..2 {
            // The twin is to blame, so the plain side must be the reference's if it can be.
            let is_wanted = side == 0 || differing(&sides).is_none();
            if is_wanted && sides[side].agrees() != Some(side == 0) {
                let whole = self.probe(script, configs[side], tick, false)?;
                if differing(&sides).is_none() || whole.agrees() == Some(true) {
                    sides[side] = whole;
                }
            }
        }
        for _ in 0..ATTEMPTS {
            if differing(&sides).is_some() {
                break;
            }
            tick = sides.iter().filter_map(Probe::left_at).fold(tick, Tick::min);
            sides = configs.map(|config| start(config, tick)).map(|started| near(started, tick));
        }
        let mut is_clock = false;
        for pause in PAUSES.into_iter().filter(|_| self.spawner.is_isolated()) {
            if differing(&sides).is_some() {
                break;
            }
            std::thread::sleep(pause);
            let has_leaping_clock = self.spawner.has_leaping_clock();
            let stalled = TwinConfig {
                has_leaping_clock,
                variation: Some(Variation::Stall),
                ..TwinConfig::PLAIN
            };
            (sides[1], is_clock) = (near(start(stalled, tick), tick), true);
        }
        let Some(traces) = differing(&sides) else {
            finding.repeats = false;
            return self.describe_captured(script, config, divergence, finding);
        };
        finding.tick = tick;
        finding.compare(traces, sides.each_ref().map(|side| side.journal.as_ref()))?;
        let controls = if config.rebuild_ticks == 1 && config.joins_at.is_none() {
            SMALL_MATCH_CONTROLS
        } else {
            CONTROLS
        };
        finding.is_by_chance = self.plain_runs_differ(script, tick, controls)?;
        if is_clock && !finding.is_by_chance {
            finding.cause = Cause::Clock;
        }
        Ok(())
    }

    fn plain_runs_differ(&self, script: &Script, tick: Tick, count: usize) -> Result<bool, Error> {
        let last = open(&script.replay)?.last_tick().min(tick + CONTROL_TICKS);
        let job = Job::Sample { script: script.clone(), config: TwinConfig::PLAIN, tick, last };
        let mut hashes = BTreeSet::new();
        for started in self.ahead((0..count).map(|_| self.start(Program::Live, &job))) {
            hashes.extend(started.and_then(|mut started| started.answer::<StateHash>()));
            if hashes.len() > 1 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Makes the most of the twin's state that was caught, and of the script's keyframes.
    pub(crate) fn describe_captured(
        &self,
        script: &Script,
        config: TwinConfig,
        divergence: &Divergence,
        finding: &mut Finding,
    ) -> Result<(), Error> {
        let (mut replay, tick) = (open(&script.replay)?, finding.tick);
        let probes =
            [TwinConfig::PLAIN, config].map(|config| self.probe(script, config, tick, true).ok());
        let again = probes
            .iter()
            .flatten()
            .find(|probed| probed.agrees() == Some(true))
            .and_then(Probe::trace);
        let next = replay.keyframes().find(|&other| other >= tick);
        let (left, right) = match (again, next.zip(divergence.at_keyframe.as_ref())) {
            (Some(trace), _) => (Some(trace.last_state()?), divergence.state.as_ref()),
            (None, Some((next, state))) => (replay.keyframe(next)?, Some(state)),
            (None, None) => (None, divergence.state.as_ref()),
        };
        let right = right.map(|packed| unpack_snapshot(packed)).transpose()?;
        for (side, state) in [&left, &right].into_iter().enumerate() {
            state.iter().for_each(|state| finding.capture(side, state.clone()));
        }
        finding.states = left.zip(right).map(<[_; 2]>::from);
        let trace = again.or(probes.iter().flatten().find_map(Probe::trace));
        if let (Some(trace), Some(states), true) =
            (trace, &finding.states, finding.evidence.is_first_tick)
        {
            finding.suspect = trace.likeliest_writer(states.each_ref())?.ok().map(str::to_owned);
        }
        Ok(())
    }
}
