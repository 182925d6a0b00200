//! The hunt itself: a reference, and then its twins, one after another.

use std::num::NonZeroU32;

use instep_core::{Error, Tick};

use crate::job::{Job, Program, Reference, TwinResult, Worker, WorkerSpawner};
use crate::script::{Script, open};
use crate::source::Source;
use crate::variation::{History, TwinConfig};
use crate::{Case, Finding, Report, Variation};

/// The most seats whose view is tried in one match.
const MAX_VIEWS: u8 = 4;
/// The most keyframes at which a joiner is tried, of those that a sweep suspects.
const MAX_JOINERS: usize = 4;
/// How much of another match a process plays first.
const OTHER_MATCH_TICKS: u32 = 100;

/// How to hunt.
pub struct Search<'a> {
    /// Starts the workers that play the matches.
    pub spawner: &'a dyn WorkerSpawner,
    /// The twins to try.
    pub variations: &'a [Variation],
    /// The ticks between a twin's rebuilds; without it, by the match's size.
    pub rebuild_ticks: Option<NonZeroU32>,
    /// Whether to look for a smaller case of each finding.
    pub shrinks: bool,
}

/// A reference that has been played, and the worker that played it.
pub(crate) struct Played<'a> {
    pub(crate) script: Script,
    entities: u32,
    players: u8,
    /// The first `process` twin takes it.
    worker: Option<Box<dyn Worker + 'a>>,
}

/// A twin that has been run, and its worker.
pub(crate) struct FinishedTwin<'a> {
    pub(crate) result: TwinResult,
    pub(crate) worker: Box<dyn Worker + 'a>,
}

impl<'a> Search<'a> {
    /// Plays the match and its twins. `progress` hears of each twin before it runs.
    pub fn run(
        &self,
        source: Source,
        progress: &mut dyn FnMut(Variation),
    ) -> Result<Report, Error> {
        let (job, recorded) = source.into_job();
        let (mut played, mut report) = (self.reference(&job)?, Report::default());
        for &variation in self.variations {
            progress(variation);
            for config in self.configs(variation, &played)? {
                report.runs += 1;
                let recorded = recorded.as_ref().filter(|_| variation == Variation::Replay);
                let ran = match recorded {
                    Some(script) => self.follow(script, config, None)?,
                    None => self.twin(&mut played, config)?,
                };
                if let Some(finding) = self.examine(
                    recorded.unwrap_or(&played.script),
                    config,
                    ran,
                    recorded.is_none(),
                )? {
                    report.findings.push(finding);
                    break;
                }
            }
            match (variation, self.spawner.is_isolated(), report.findings.is_empty()) {
                // Twins that share its statics would all say the same.
                (Variation::Process, false, false) => break,
                (Variation::Process, true, true) => {
                    report.runs += 1;
                    if let Some((config, ran)) = self.joiner(&played.script)? {
                        report.findings.extend(self.examine(&played.script, config, ran, true)?);
                    }
                }
                _ => {}
            }
        }
        Ok(report)
    }

    pub(crate) fn reference(&self, job: &Job) -> Result<Played<'a>, Error> {
        let is_live = !matches!(job, Job::Copy { script: Script { is_live: false, .. }, .. });
        let mut worker = self.spawner.spawn(Program::Live)?;
        let Reference { replay, entities, players } = job.ask(&mut *worker)?;
        Ok(Played { script: Script { replay, is_live }, entities, players, worker: Some(worker) })
    }

    /// The twins of one variation, but for those that join late.
    fn configs(&self, variation: Variation, played: &Played<'_>) -> Result<Vec<TwinConfig>, Error> {
        let config = TwinConfig {
            variation: Some(variation),
            rebuild_ticks: self
                .rebuild_ticks
                .map_or(TwinConfig::rebuild_ticks(played.entities), NonZeroU32::get),
            chunk_rows: TwinConfig::chunk_rows(played.entities),
            ..TwinConfig::PLAIN
        };
        let (seed, players) = (open(&played.script.replay)?.header().seed(), played.players.max(1));
        Ok(match variation {
            Variation::Process => {
                let other = (self.spawner.is_isolated() && played.script.is_live)
                    .then_some(History::OtherSeed);
                [History::SameMatch]
                    .into_iter()
                    .chain(other)
                    .map(|history| TwinConfig { history, ..config })
                    .collect()
            }
            // Where there are more seats than views, seeds go round them all.
            Variation::View => {
                let seats = (0..players).cycle().skip((seed % u64::from(players)) as usize);
                seats
                    .take(players.min(MAX_VIEWS).into())
                    .map(|seat| TwinConfig { seat, ..config })
                    .collect()
            }
            _ => vec![config],
        })
    }

    /// A twin that joins late in a fresh process and goes wrong, though a restore alone does not.
    fn joiner(&self, script: &Script) -> Result<Option<(TwinConfig, FinishedTwin<'a>)>, Error> {
        let suspects = Job::Sweep { script: script.clone() }
            .ask::<Vec<Tick>>(&mut *self.spawner.spawn(Program::Live)?);
        for tick in suspects.unwrap_or_default().into_iter().rev().take(MAX_JOINERS) {
            let config = TwinConfig {
                variation: Some(Variation::Process),
                history: History::Joins(tick),
                ..TwinConfig::PLAIN
            };
            let ran = self.follow(script, config, None)?;
            if ran.result.divergence.is_some() {
                let restored = TwinConfig {
                    variation: Some(Variation::Restore),
                    rebuild_ticks: tick.get(),
                    ..TwinConfig::PLAIN
                };
                return Ok(self
                    .follow(script, restored, None)?
                    .result
                    .divergence
                    .is_none()
                    .then_some((config, ran)));
            }
        }
        Ok(None)
    }

    pub(crate) fn twin(
        &self,
        played: &mut Played<'a>,
        config: TwinConfig,
    ) -> Result<FinishedTwin<'a>, Error> {
        let used = played.worker.take().filter(|_| config.history == History::SameMatch);
        self.follow(&played.script, config, used)
    }

    fn follow(
        &self,
        script: &Script,
        config: TwinConfig,
        worker: Option<Box<dyn Worker + 'a>>,
    ) -> Result<FinishedTwin<'a>, Error> {
        let mut worker = worker.map_or_else(|| self.spawn(script, config), Ok)?;
        let result = Job::Follow { script: script.for_twin(config), config }.ask(&mut *worker);
        let result = match result {
            // The reference started and did not crash, so it is a finding if this twin does.
            Err(error) if config.variation != Some(Variation::Build) => TwinResult::lost(error),
            Err(Error::Incompatible(cause)) => {
                return Err(Error::Incompatible(format!(
                    "the other build cannot play this match. If it is older, hunt in a replay that it recorded. It says: {cause}"
                )));
            }
            other => other?,
        };
        Ok(FinishedTwin { result, worker })
    }

    /// A worker as this twin needs it.
    pub(crate) fn spawn(
        &self,
        script: &Script,
        config: TwinConfig,
    ) -> Result<Box<dyn Worker + 'a>, Error> {
        let mut worker = self.spawner.spawn(match config.variation {
            Some(Variation::Replay) => Program::Bare,
            Some(Variation::Build) => Program::Other,
            _ => Program::Live,
        })?;
        match config.history {
            History::SameMatch if self.spawner.is_isolated() => {
                Job::Follow { script: script.clone(), config: TwinConfig::PLAIN }
                    .ask::<TwinResult>(&mut *worker)?;
            }
            History::OtherSeed => {
                let seed = open(&script.replay)?.header().seed().wrapping_add(1);
                // Whether that match goes well is for its own hunt to say.
                let _ = Job::Play { seed: Some(seed), ticks: Some(OTHER_MATCH_TICKS) }
                    .ask::<Reference>(&mut *worker);
            }
            _ => {}
        }
        Ok(worker)
    }

    /// `is_ours` says whether this build made the script, and so can play its side again.
    fn examine(
        &self,
        script: &Script,
        config: TwinConfig,
        ran: FinishedTwin<'a>,
        is_ours: bool,
    ) -> Result<Option<Finding>, Error> {
        let FinishedTwin { result: TwinResult { build, divergence }, worker } = ran;
        let (Some(divergence), Some(variation)) = (divergence, config.variation) else {
            return Ok(None);
        };
        let mut finding = Finding::at(divergence.tick, variation, script, build)?;
        finding.rebuild_ticks = config.rebuild_ticks;
        match &divergence.failure {
            Some(failure) => finding.note_failure(failure),
            None if is_ours => self.locate(script, config, &divergence, worker, &mut finding)?,
            None => self.describe_captured(script, config, &divergence, &mut finding)?,
        }
        finding.finish(script)?;
        if is_ours && finding.repeats && self.shrinks {
            finding.case = self.shrink(script, config, &finding)?;
        } else if !finding.repeats || finding.needs_later_ticks() {
            finding.case = Case::of(&script.replay, None)?;
        }
        Ok(Some(finding))
    }
}
