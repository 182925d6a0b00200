//! From a tick whose hash differs to the system.
//!
//! Both sides are played again up to that tick, and then run it one system at a time. Playing from
//! a keyframe is quick, but loses whatever a side kept outside its state. So that is tried first,
//! and a side that then gives the wrong hash is played from the start.

use std::collections::BTreeSet;

use instep_core::{Error, StateHash, Tick};
use instep_replay::wire::unpack_snapshot;

use crate::Finding;
use crate::job::{Divergence, Job, Probed, Program, Worker};
use crate::script::{Script, open};
use crate::search::Search;
use crate::trace::{FirstDifference, Trace};
use crate::variation::{History, TwinConfig};

/// How often a difference is waited for, when chance decides whether it comes.
const ATTEMPTS: usize = 12;
/// How many plain runs are asked whether they agree among themselves, and how far past the tick
/// they go, to give chance more room.
const CONTROLS: usize = 4;
const CONTROL_TICKS: u32 = 60;

impl Probed {
    pub(crate) fn trace(&self) -> Option<&Trace> {
        if let Probed::Traced { trace, .. } = self { Some(trace) } else { None }
    }

    /// Whether it got there, and then whether it gave the script's hash.
    fn agrees(&self) -> Option<bool> {
        if let Probed::Traced { trace, wanted } = self {
            Some(trace.hash() == Some(*wanted))
        } else {
            None
        }
    }
}

fn differing(sides: &[Probed; 2]) -> Option<[&Trace; 2]> {
    let (left, right) = sides[0].trace().zip(sides[1].trace())?;
    (left.hash() != right.hash()).then_some([left, right])
}

impl<'a> Search<'a> {
    pub(crate) fn probe(
        &self,
        script: &Script,
        config: TwinConfig,
        tick: Tick,
        from_keyframe: bool,
    ) -> Result<Probed, Error> {
        probe_on(&mut *self.spawn(script, config)?, script, config, tick, from_keyframe)
    }

    pub(crate) fn locate(
        &self,
        script: &Script,
        config: TwinConfig,
        divergence: &Divergence,
        mut worker: Box<dyn Worker + 'a>,
        finding: &mut Finding,
    ) -> Result<(), Error> {
        let (configs, mut tick) = ([TwinConfig::PLAIN, config], finding.tick);
        // A side that cannot even be restored is played from the start.
        let near = |probed: Result<Probed, Error>, tick| probed.unwrap_or(Probed::Left(tick));
        let twin = match config.history {
            History::SameMatch => probe_on(&mut *worker, script, config, tick, true),
            _ => self.probe(script, config, tick, true),
        };
        drop(worker);
        let mut sides =
            [near(self.probe(script, TwinConfig::PLAIN, tick, true), tick), near(twin, tick)];

        for side in 0..2 {
            if differing(&sides).is_none() && sides[side].agrees() != Some(side == 0) {
                sides[side] = self.probe(script, configs[side], tick, false)?;
            }
        }
        for _ in 0..ATTEMPTS {
            if differing(&sides).is_some() {
                break;
            }
            let left_at = sides
                .iter()
                .filter_map(|side| if let Probed::Left(tick) = side { Some(*tick) } else { None });
            tick = left_at.fold(tick, Tick::min);
            sides = configs.map(|config| near(self.probe(script, config, tick, true), tick));
        }
        let Some(traces) = differing(&sides) else {
            finding.repeats = false;
            return self.describe_captured(script, config, divergence, finding);
        };
        finding.tick = tick;
        finding.compare(traces)?;
        finding.is_by_chance = self.plain_runs_differ(script, tick)?;
        Ok(())
    }

    fn plain_runs_differ(&self, script: &Script, tick: Tick) -> Result<bool, Error> {
        let last = open(&script.replay)?.last_tick().min(tick + CONTROL_TICKS);
        let job = Job::Sample { script: script.clone(), tick, last };
        let sample = |_| job.ask::<StateHash>(&mut *self.spawner.spawn(Program::Live).ok()?).ok();
        Ok(BTreeSet::from_iter((0..CONTROLS).filter_map(sample)).len() > 1)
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
            .and_then(Probed::trace);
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
        let trace = again.or(probes.iter().flatten().find_map(Probed::trace));
        if let (Some(trace), Some(states), true) =
            (trace, &finding.states, finding.evidence.is_first_tick)
        {
            finding.system = trace.likeliest_writer(states.each_ref())?.ok().map(str::to_owned);
        }
        Ok(())
    }
}

fn probe_on(
    worker: &mut dyn Worker,
    script: &Script,
    config: TwinConfig,
    tick: Tick,
    from_keyframe: bool,
) -> Result<Probed, Error> {
    Job::Probe { script: script.for_twin(config), config, tick, from_keyframe }.ask(worker)
}

impl Finding {
    pub(crate) fn compare(&mut self, [left, right]: [&Trace; 2]) -> Result<(), Error> {
        self.capture(0, left.last_state()?);
        self.capture(1, right.last_state()?);
        if let Some(FirstDifference { system, message, writer, states }) =
            left.first_difference(right)?
        {
            self.written_by = message.is_some().then_some(writer);
            (self.system, self.message, self.states) = (Some(system), message, Some(states));
        }
        Ok(())
    }
}
