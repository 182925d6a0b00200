//! The hunt itself: a reference, and then its twins, one after another.

use std::num::NonZeroU32;

use instep_core::{Error, Tick};

use crate::job::{Followed, Job, Lab, Place, Reference, Script, Worker};
use crate::source::Source;
use crate::stage::open;
use crate::variation::{Past, Twist};
use crate::{Case, Finding, Report, Variation};

/// The most seats whose view is tried in one match.
const MAX_VIEWS: u8 = 4;
/// The most keyframes at which a joiner is tried, of those that a sweep suspects.
const MAX_JOINERS: usize = 4;
/// How much of another match a process plays first.
const OTHER_MATCH_TICKS: u32 = 100;

/// How to hunt.
pub struct Search<'a> {
    /// Where matches are played.
    pub lab: &'a dyn Lab,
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
pub(crate) struct Ran<'a> {
    pub(crate) followed: Followed,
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
            for twist in self.twists(variation, &played)? {
                report.runs += 1;
                let recorded = recorded.as_ref().filter(|_| variation == Variation::Replay);
                let ran = match recorded {
                    Some(script) => self.follow(script, twist, None)?,
                    None => self.twin(&mut played, twist)?,
                };
                if let Some(finding) = self.examine(
                    recorded.unwrap_or(&played.script),
                    twist,
                    ran,
                    recorded.is_none(),
                )? {
                    report.findings.push(finding);
                    break;
                }
            }
            match (variation, self.lab.is_isolated(), report.findings.is_empty()) {
                // Twins that share its statics would all say the same.
                (Variation::Process, false, false) => break,
                (Variation::Process, true, true) => {
                    report.runs += 1;
                    if let Some((twist, ran)) = self.joiner(&played.script)? {
                        report.findings.extend(self.examine(&played.script, twist, ran, true)?);
                    }
                }
                _ => {}
            }
        }
        Ok(report)
    }

    pub(crate) fn reference(&self, job: &Job) -> Result<Played<'a>, Error> {
        let is_live = !matches!(job, Job::Copy { script: Script { is_live: false, .. }, .. });
        let mut worker = self.lab.hire(Place::Live)?;
        let Reference { replay, entities, players } = job.ask(&mut *worker)?;
        Ok(Played { script: Script { replay, is_live }, entities, players, worker: Some(worker) })
    }

    /// The twins of one variation, but for those that join late.
    fn twists(&self, variation: Variation, played: &Played<'_>) -> Result<Vec<Twist>, Error> {
        let twist = Twist {
            variation: Some(variation),
            rebuild_ticks: self
                .rebuild_ticks
                .map_or(Twist::rebuild_ticks(played.entities), NonZeroU32::get),
            chunk_rows: Twist::chunk_rows(played.entities),
            ..Twist::PLAIN
        };
        let (seed, players) = (open(&played.script.replay)?.header().seed(), played.players.max(1));
        Ok(match variation {
            Variation::Process => {
                let other =
                    (self.lab.is_isolated() && played.script.is_live).then_some(Past::OtherSeed);
                [Past::SameMatch]
                    .into_iter()
                    .chain(other)
                    .map(|past| Twist { past, ..twist })
                    .collect()
            }
            // Where there are more seats than views, seeds go round them all.
            Variation::View => {
                let seats = (0..players).cycle().skip((seed % u64::from(players)) as usize);
                seats
                    .take(players.min(MAX_VIEWS).into())
                    .map(|seat| Twist { seat, ..twist })
                    .collect()
            }
            _ => vec![twist],
        })
    }

    /// A twin that joins late in a fresh process and goes wrong, though a restore alone does not.
    fn joiner(&self, script: &Script) -> Result<Option<(Twist, Ran<'a>)>, Error> {
        let suspects = Job::Sweep { script: script.clone() }
            .ask::<Vec<Tick>>(&mut *self.lab.hire(Place::Live)?);
        for tick in suspects.unwrap_or_default().into_iter().rev().take(MAX_JOINERS) {
            let twist = Twist {
                variation: Some(Variation::Process),
                past: Past::Joins(tick),
                ..Twist::PLAIN
            };
            let ran = self.follow(script, twist, None)?;
            if ran.followed.departure.is_some() {
                let restored = Twist {
                    variation: Some(Variation::Restore),
                    rebuild_ticks: tick.get(),
                    ..Twist::PLAIN
                };
                return Ok(self
                    .follow(script, restored, None)?
                    .followed
                    .departure
                    .is_none()
                    .then_some((twist, ran)));
            }
        }
        Ok(None)
    }

    pub(crate) fn twin(&self, played: &mut Played<'a>, twist: Twist) -> Result<Ran<'a>, Error> {
        let used = played.worker.take().filter(|_| twist.past == Past::SameMatch);
        self.follow(&played.script, twist, used)
    }

    fn follow(
        &self,
        script: &Script,
        twist: Twist,
        worker: Option<Box<dyn Worker + 'a>>,
    ) -> Result<Ran<'a>, Error> {
        let mut worker = worker.map_or_else(|| self.hire(script, twist), Ok)?;
        let followed = Job::Follow { script: script.for_twin(twist), twist }.ask(&mut *worker);
        let followed = match followed {
            // The reference started and did not crash, so it is a finding if this twin does.
            Err(error) if twist.variation != Some(Variation::Build) => Followed::lost(error),
            other => other?,
        };
        Ok(Ran { followed, worker })
    }

    /// A worker as this twin needs it.
    pub(crate) fn hire(
        &self,
        script: &Script,
        twist: Twist,
    ) -> Result<Box<dyn Worker + 'a>, Error> {
        let mut worker = self.lab.hire(match twist.variation {
            Some(Variation::Replay) => Place::Bare,
            Some(Variation::Build) => Place::Other,
            _ => Place::Live,
        })?;
        match twist.past {
            Past::SameMatch if self.lab.is_isolated() => {
                Job::Follow { script: script.clone(), twist: Twist::PLAIN }
                    .ask::<Followed>(&mut *worker)?;
            }
            Past::OtherSeed => {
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
        twist: Twist,
        ran: Ran<'a>,
        is_ours: bool,
    ) -> Result<Option<Finding>, Error> {
        let Ran { followed: Followed { build, departure }, worker } = ran;
        let (Some(departure), Some(variation)) = (departure, twist.variation) else {
            return Ok(None);
        };
        let mut finding = Finding::at(departure.tick, variation, script, build)?;
        finding.rebuild_ticks = twist.rebuild_ticks;
        match &departure.trouble {
            Some(trouble) => finding.note_trouble(trouble),
            None if is_ours => self.locate(script, twist, &departure, worker, &mut finding)?,
            None => self.describe_caught(script, twist, &departure, &mut finding)?,
        }
        finding.finish(script)?;
        if is_ours && finding.repeats && self.shrinks {
            finding.case = self.shrink(script, twist, &finding)?;
        } else if !finding.repeats || finding.needs_later_ticks() {
            finding.case = Case::of(&script.replay, None)?;
        }
        Ok(Some(finding))
    }
}
