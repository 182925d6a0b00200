//! Making a finding's case small: first fewer ticks, then fewer commands.

use instep_core::{Error, Tick};

use crate::job::{Job, Program};
use crate::script::{Script, open};
use crate::search::Search;
use crate::variation::TwinConfig;
use crate::{Case, Finding};

/// The most cases that are tried, and the most ticks in them together, as a multiple of those in
/// the first.
const MAX_TRIALS: u32 = 60;
const MAX_LENGTHS: u64 = 12;
/// A twin that is held up is slow on any case.
const MAX_STALLED_TRIALS: u32 = 4;
/// So that a short case is not cut off early.
const FREE_TICKS: u64 = 4000;
/// Where chance decides, a case must show the bug this many times in a row.
const TIMES_BY_CHANCE: u32 = 6;

struct Shrinker<'s, 'a> {
    search: &'s Search<'a>,
    config: TwinConfig,
    is_live: bool,
    times: u32,
    /// Whether a case is cut at the tick where it shows.
    cuts: bool,
    trials_left: u32,
    ticks_left: u64,
}

impl Shrinker<'_, '_> {
    /// The case that is left of a replay, if the bug shows on it. It is played just as the command
    /// that reproduces it will play it.
    fn attempt(&mut self, replay: &[u8], left_out: Vec<u32>) -> Option<Case> {
        let (first, last) =
            open(replay).map(|replay| (replay.first_tick(), replay.last_tick())).ok()?;
        self.trials_left = self.trials_left.checked_sub(1)?;
        self.ticks_left = self.ticks_left.checked_sub(last.since(first).into())?;
        let job = Job::Copy {
            script: Script { replay: replay.to_vec(), is_live: self.is_live },
            last: None,
            left_out,
            keyframes: None,
        };
        let (mut case, mut needed) = (None, first);
        for _ in 0..self.times {
            let mut played = self.search.reference(&job).ok()?;
            let worker = played.worker_for(self.config);
            let twin = self.search.start_twin(&played.script, self.config, worker).ok()?;
            let divergence = self.search.finish_twin(twin).ok()?.followed.result.divergence?;
            let shown_by =
                divergence.tick.map(|tick| tick + u32::from(divergence.failure.is_some()));
            needed = needed.max(shown_by.unwrap_or(last));
            case = Some(played.script.replay);
        }
        Case::of(&case?, Some(if self.cuts { needed.min(last) } else { last })).ok()
    }

    /// Starts from a save, ever further back from the end. Where chance decides, it goes on for
    /// as long again, to give the bug more room.
    fn fewer_ticks(&mut self, script: &Script, case: &Case) -> Option<Case> {
        let last_of = |replay| open(replay).ok().map(|replay| replay.last_tick());
        let (end, most) = (last_of(&case.replay)?, last_of(&script.replay)?);
        let lengths = std::iter::successors(Some(1u32), |length| length.checked_mul(4));
        lengths.take_while(|&length| length < case.ticks).find_map(|length| {
            let last = if self.times > 1 { most.min(end + length) } else { end };
            let cut =
                Job::Cut { script: script.clone(), first: Tick::new(end.get() - length), last };
            let replay: Vec<u8> = self.search.start(Program::Live, &cut).ok()?.answer().ok()?;
            self.attempt(&replay, Vec::new())
        })
    }

    /// Leaves out all commands, then halves, then quarters.
    fn fewer_commands(&mut self, mut case: Case) -> Case {
        let mut run = case.commands;
        while run > 0 && self.trials_left > 0 {
            let mut start = 0;
            while start < case.commands && self.trials_left > 0 {
                match self.attempt(&case.replay, (start..start + run).collect()) {
                    Some(smaller) => case = smaller,
                    None => start += run,
                }
            }
            run = if run == 1 { 0 } else { run.div_ceil(2).min(case.commands) };
        }
        case
    }
}

impl Search<'_> {
    pub(crate) fn shrink(
        &self,
        script: &Script,
        config: TwinConfig,
        finding: &Finding,
    ) -> Result<Case, Error> {
        let mut shrinker = Shrinker {
            search: self,
            config,
            is_live: script.is_live,
            times: if finding.is_by_chance { TIMES_BY_CHANCE } else { 1 },
            cuts: !finding.needs_later_ticks(),
            trials_left: if config.is_held_up() { MAX_STALLED_TRIALS } else { MAX_TRIALS },
            ticks_left: FREE_TICKS + MAX_LENGTHS * u64::from(finding.case.ticks),
        };
        let case = match shrinker.fewer_ticks(script, &finding.case) {
            Some(shorter) => shorter,
            None if shrinker.cuts => finding.case.clone(),
            None => match shrinker.attempt(&finding.case.replay, Vec::new()) {
                Some(cut) => cut,
                None => Case::of(&script.replay, None)?,
            },
        };
        Ok(shrinker.fewer_commands(case))
    }
}
