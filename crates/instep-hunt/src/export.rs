//! One build's hashes after each system, as a file: for a build that is on someone else's machine.

use instep_core::engine::encode;
use instep_core::{Command, Error, Sim, StateHash, Tick};
use instep_replay::Build;
use instep_replay::wire::{hashes_file, read_hashes_file};

use crate::job::{Job, Place, Probed, Script};
use crate::search::Search;
use crate::source::Source;
use crate::stage::{InMemory, open};
use crate::trace::{Trace, pair_up};
use crate::variation::Twist;
use crate::{Finding, Report, Variation};

const HASHES_FORMAT: u32 = 1;

#[instep_core::state]
pub(crate) struct Export {
    build: Build,
    /// The match, without keyframes.
    replay: Vec<u8>,
    first_hash: StateHash,
    systems: Vec<String>,
    /// For each tick, one after each system.
    hashes: Vec<StateHash>,
    /// The first tick whose hash is not the replay's, in full. The hashes end with it.
    departure: Option<(Tick, Trace)>,
}

impl Export {
    pub(crate) fn of<C: Command>(
        build: Build,
        sim: &mut Sim<C>,
        replay: &mut InMemory<'_>,
    ) -> Result<Export, Error> {
        let is_astray = sim.hash() != replay.header().first_hash();
        let mut export = Export {
            build,
            replay: replay.copy_until(replay.last_tick(), false, Vec::new())?,
            first_hash: sim.hash(),
            systems: sim.systems().map(|system| system.name.to_owned()).collect(),
            hashes: Vec::new(),
            departure: is_astray.then(|| (sim.tick(), Trace::of_start(sim))),
        };
        let ticks = if is_astray { 0 } else { replay.last_tick().since(sim.tick()) };
        for frame in replay.frames_from(sim.tick()).take(ticks as usize) {
            let frame = frame?;
            let mut stepper = sim.begin(&frame.inputs)?;
            while stepper.run_next()?.is_some() {
                export.hashes.push(stepper.hash_so_far()?);
            }
            if stepper.finish()?.hash != frame.hash {
                break;
            }
        }
        Ok(export)
    }

    /// The ticks' own hashes, from the first on.
    fn tick_hashes(&self) -> impl Iterator<Item = StateHash> {
        let last_of_each = self
            .hashes
            .chunks_exact(self.systems.len().max(1))
            .filter_map(|tick| tick.last().copied());
        std::iter::once(self.first_hash).chain(last_of_each)
    }
}

/// The first tick at which a replay has other hashes than these, and the hash that is not its own.
fn first_other(
    replay: &[u8],
    hashes: impl Iterator<Item = StateHash>,
) -> Result<Option<(Tick, StateHash)>, Error> {
    let mut replay = open(replay)?;
    let (first, first_hash) = (replay.first_tick(), replay.header().first_hash());
    let own = replay.frames_from(first).map(|frame| frame.map(|frame| (frame.tick, frame.hash)));
    for (own, other) in std::iter::once(Ok((first, first_hash))).chain(own).zip(hashes) {
        let (tick, own) = own?;
        if own != other {
            return Ok(Some((tick, other)));
        }
    }
    Ok(None)
}

impl Search<'_> {
    /// Plays a match, and gives the file of its hashes. Where a replay has other hashes, the file
    /// has that tick's state after each system too.
    pub fn export(&self, source: Source) -> Result<Vec<u8>, Error> {
        let script = match source {
            Source::Replay { bytes, is_live } => Script { replay: bytes, is_live },
            bots => self.reference(&bots.into_job().0)?.script,
        };
        let mut export: Export =
            Job::Export { script: script.clone() }.ask(&mut *self.lab.hire(Place::Live)?)?;
        if let (None, Some((tick, _))) =
            (&export.departure, first_other(&script.replay, export.tick_hashes())?)
        {
            export.departure = self
                .probe(&script, Twist::PLAIN, tick, false)?
                .trace()
                .map(|trace| (tick, trace.clone()));
        }
        hashes_file(HASHES_FORMAT, &encode(&export))
    }

    /// Plays the match in such a file, and compares.
    pub fn compare(&self, file: &[u8]) -> Result<Report, Error> {
        let export: Export = read_hashes_file(HASHES_FORMAT, file)?;
        let first = open(&export.replay)?.first_tick();
        let (script, last) = (
            Script { replay: export.replay.clone(), is_live: false },
            first + (export.tick_hashes().count() as u32 - 1),
        );
        let script =
            self.reference(&Job::Copy { script, last: Some(last), left_out: Vec::new() })?.script;
        let Some((tick, hash)) = first_other(&script.replay, export.tick_hashes())? else {
            return Ok(Report { runs: 1, findings: Vec::new() });
        };
        let mut finding = Finding::at(Some(tick), Variation::Build, &script, export.build.clone())?;
        finding.evidence.sides[1].hash = hash;
        match (self.probe(&script, Twist::PLAIN, tick, false)?, &export.departure) {
            (Probed::Traced { trace, .. }, Some((theirs, other))) if *theirs == tick => {
                finding.compare([&trace, other])?
            }
            (Probed::Traced { trace, .. }, _) => {
                let hashes = export
                    .hashes
                    .iter()
                    .skip(tick.since(first + 1) as usize * export.systems.len());
                let theirs: Vec<_> =
                    export.systems.iter().map(String::as_str).zip(hashes.copied()).collect();
                // A trace has one step before its systems, and the start is no more than that.
                let ours: Vec<_> = trace.hashes().skip(usize::from(tick > first)).collect();
                let parting = pair_up(&ours, &theirs)
                    .into_iter()
                    .find(|&(left, right)| ours[left].1 != theirs[right].1);
                finding.system = ours
                    .get(parting.map_or(0, |(left, _)| left))
                    .map(|(name, _)| (*name).to_owned());
                finding.catch(0, trace.last_state()?);
            }
            (Probed::Left(_), _) => finding.repeats = false,
        }
        finding.finish(&script)?;
        Ok(Report { runs: 1, findings: vec![finding] })
    }
}
