//! `--export` and `--compare`: comparing with a build that is on someone else's machine.

use instep_core::engine::encode;
use instep_core::{Error, StateHash, Tick};
use instep_replay::wire::{hashes_file, read_hashes_file};

use crate::cause::diagnose;
use crate::exported_hashes::Export;
use crate::job::{Job, Program};
use crate::script::{Script, open};
use crate::search::Search;
use crate::source::Source;
use crate::trace::pair_up;
use crate::variation::TwinConfig;
use crate::{Finding, Report, Variation};

const HASHES_FORMAT: u32 = 1;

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
            self.start(Program::Live, &Job::Export { script: script.clone() })?.answer()?;
        if let (None, Some((tick, _))) =
            (&export.divergence, first_other(&script.replay, export.tick_hashes())?)
        {
            export.divergence = self
                .probe(&script, TwinConfig::PLAIN, tick, false)?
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
        let script = self
            .reference(&Job::Copy {
                script,
                last: Some(last),
                left_out: Vec::new(),
                keyframes: None,
            })?
            .script;
        let Some((tick, hash)) = first_other(&script.replay, export.tick_hashes())? else {
            return Ok(Report { runs: 1, ..Report::default() });
        };
        let mut finding = Finding::at(Some(tick), Variation::Build, &script, export.build.clone())?;
        finding.evidence.sides[1].hash = hash;
        let probe = self.probe(&script, TwinConfig::PLAIN, tick, false)?;
        match (probe.trace(), &export.divergence) {
            (Some(trace), Some((theirs, other))) if *theirs == tick => {
                finding.compare([trace, other], [probe.journal.as_ref(), None])?
            }
            (Some(trace), _) => {
                let hashes = export
                    .hashes
                    .iter()
                    .skip(tick.since(first + 1) as usize * export.systems.len());
                let theirs: Vec<_> =
                    export.systems.iter().map(String::as_str).zip(hashes.copied()).collect();
                // A trace has one step before its systems, and the start is no more than that.
                let ours: Vec<_> = trace.hashes().skip(usize::from(tick > first)).collect();
                let first_difference = pair_up(&ours, &theirs)
                    .into_iter()
                    .find(|&(left, right)| ours[left].1 != theirs[right].1);
                finding.system = ours
                    .get(first_difference.map_or(0, |(left, _)| left))
                    .map(|(name, _)| (*name).to_owned());
                finding.capture(0, trace.last_state()?);
            }
            (None, _) => finding.repeats = false,
        }
        self.try_causes(&script, TwinConfig::PLAIN, &mut finding);
        finding.finish(&script)?;
        let mut findings = vec![finding];
        diagnose(&mut findings, &[]);
        Ok(Report { runs: 1, findings, ..Report::default() })
    }
}
