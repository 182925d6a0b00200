//! The hunt itself: a reference, and then its twins, one after another.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use instep::{Error, Snapshot, Tick};
use instep_replay::{Build, Evidence, Side};

use crate::job::{Followed, Job, Lab, Place, Reference, Script, Trouble, Worker};
use crate::stage::open;
use crate::variation::{Past, Twist};
use crate::{Case, Finding, Report, Variation};

/// The most seats whose view is tried in one match.
const MAX_VIEWS: u8 = 4;
/// The most keyframes at which a joiner is tried, of those that a sweep suspects.
const MAX_JOINERS: usize = 4;
/// How much of another match a process plays first.
const OTHER_MATCH_TICKS: u32 = 100;

/// Where a match's commands come from.
#[derive(Clone)]
pub enum Source {
    /// Bots play it.
    Bots {
        /// The seed; without it, the scenario's.
        seed: Option<u64>,
        /// The tick to stop at; without it, the match's end.
        ticks: Option<u32>,
    },
    /// A replay has them.
    Replay {
        /// The file, with its assets.
        bytes: Vec<u8>,

        /// Whether the options describe its match, so that it can be played as it was live. If not,
        /// the file's own hashes are what the `replay` twin must give.
        is_live: bool,
    },
}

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
            Err(error) if twist.variation != Some(Variation::Build) => {
                Followed::at_once(open(&script.replay)?.first_tick(), error)
            }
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

impl Source {
    /// The seed that bots are to play with, if it is set.
    pub fn seed(&self) -> Option<u64> {
        if let Source::Bots { seed, .. } = self { *seed } else { None }
    }

    /// The same with a later seed, if bots play it.
    #[must_use]
    pub fn with_seed_raised(self, steps: u64) -> Source {
        match self {
            Source::Bots { seed, ticks } => {
                Source::Bots { seed: seed.map(|seed| seed.wrapping_add(steps)), ticks }
            }
            replay => replay,
        }
    }

    /// The job that plays the reference; and the file, if its hashes are to be checked too.
    pub(crate) fn into_job(self) -> (Job, Option<Script>) {
        match self {
            Source::Bots { seed, ticks } => (Job::Play { seed, ticks }, None),
            Source::Replay { bytes, is_live } => {
                let script = Script { replay: bytes, is_live };
                (
                    Job::Copy { script: script.clone(), last: None, left_out: Vec::new() },
                    (!is_live).then_some(script),
                )
            }
        }
    }
}

impl Script {
    pub(crate) fn for_twin(&self, twist: Twist) -> Script {
        let has_file_alone = matches!(twist.variation, Some(Variation::Replay | Variation::Build));
        Script { replay: self.replay.clone(), is_live: self.is_live && !has_file_alone }
    }
}

impl Followed {
    fn at_once(tick: Tick, error: Error) -> Followed {
        let departure = crate::job::Departure {
            tick,
            trouble: Some(error.into()),
            state: None,
            at_keyframe: None,
        };
        Followed { build: Build::default(), departure: Some(departure) }
    }
}

impl Case {
    /// A replay up to a tick, or else to its end.
    pub(crate) fn of(replay: &[u8], last: Option<Tick>) -> Result<Case, Error> {
        let mut whole = open(replay)?;
        let (first, last) = (whole.first_tick(), last.unwrap_or(whole.last_tick()));
        let replay = whole.copy_until(last, false, Vec::new())?;
        let commands = open(&replay)?.survey()?.commands as u32;
        Ok(Case { replay, ticks: last.since(first), commands })
    }
}

impl Finding {
    /// A finding of which only the tick is known so far.
    pub(crate) fn at(
        tick: Tick,
        variation: Variation,
        script: &Script,
        build: Build,
    ) -> Result<Finding, Error> {
        let mut replay = open(&script.replay)?;
        let hash = replay.frame(tick)?.hash;
        let side = |name: &str, build| Side { name: name.to_owned(), build, hash, snapshot: None };
        let sides = [side("reference", replay.header().build().clone()), side("twin", build)];
        Ok(Finding {
            variation,
            seed: replay.header().seed(),
            tick,
            system: None,
            message: None,
            written_by: None,
            states: None,
            failure: None,
            repeats: true,
            is_by_chance: false,
            rebuild_ticks: 1,
            evidence: Evidence {
                tick,
                is_first_tick: true,
                sides,
                notes: BTreeMap::new(),
                replay: Vec::new(),
            },
            case: Case { replay: Vec::new(), ticks: 0, commands: 0 },
        })
    }

    /// Whether a case that ends at its tick may fail to show it: chance needs room, a process can
    /// be marked by a later tick, and a twin that crashed told of no tick.
    pub(crate) fn needs_later_ticks(&self) -> bool {
        self.is_by_chance
            || self.variation == Variation::Process
            || self.failure.is_some() && self.case.ticks <= 1
    }

    fn note_trouble(&mut self, trouble: &Trouble) {
        if let Trouble::Fault { system, .. } = trouble {
            self.system = Some(system.clone());
        }
        self.failure = Some(Error::from(trouble.clone()).to_string());
    }

    /// Puts a side's state at the end of a tick in the evidence.
    pub(crate) fn catch(&mut self, side: usize, state: Snapshot) {
        (self.evidence.tick, self.evidence.is_first_tick) =
            (state.tick(), state.tick() == self.tick);
        let side = &mut self.evidence.sides[side];
        (side.hash, side.snapshot) = (state.hash(), Some(state));
    }

    /// Writes what is known into the evidence, and cuts the script down to a case.
    pub(crate) fn finish(&mut self, script: &Script) -> Result<(), Error> {
        let notes = [
            ("variation", Some(self.variation.name().to_owned())),
            ("system", self.system.clone().filter(|_| self.repeats)),
            ("failure", self.failure.clone()),
            ("meaning", Some(self.meaning().to_owned())),
        ];
        self.evidence
            .notes
            .extend(notes.into_iter().filter_map(|(name, text)| Some((name.to_owned(), text?))));
        self.evidence.replay = Case::of(&script.replay, Some(self.evidence.tick))?.replay;
        // A restore that fails does so on the way to the next tick.
        let last =
            (self.tick + u32::from(self.failure.is_some())).min(open(&script.replay)?.last_tick());
        self.case = Case::of(&script.replay, Some(last))?;
        Ok(())
    }
}
