//! `diff`: what differs between two states, or where two replays diverge.

use std::path::PathBuf;

use clap::Args;
use instep_core::{Difference, Error, Input, Snapshot, StateHash, Tick};
use instep_replay::Summary;
use serde::Serialize;

use crate::differences::show_summary;
use crate::files::{Opened, ReplayFile};
use crate::match_options::setup_differences;
use crate::read_options::{ReadOptions, complain_of, flaw};
use crate::{App, Console, Exit, Failure};

#[derive(Args)]
pub(crate) struct Diff {
    #[arg(value_name = "A")]
    left: PathBuf,
    #[arg(value_name = "B")]
    right: PathBuf,
    /// The tick to compare [default: the first at which two replays differ, or a snapshot's]
    #[arg(long, value_name = "N")]
    tick: Option<u32>,
    /// List at most this many differences. All are counted
    #[arg(long, value_name = "N", default_value = "50")]
    limit: usize,
    #[command(flatten)]
    reading: ReadOptions,
}

/// Where two replays first differ.
#[derive(Default, Serialize)]
struct FirstDifference {
    #[serde(skip_serializing_if = "Option::is_none")]
    first_different_hash: Option<Tick>,
    #[serde(skip_serializing_if = "Option::is_none")]
    first_different_commands: Option<Tick>,
    /// The first tick from there that both have a keyframe of.
    #[serde(skip)]
    keyframe: Option<Tick>,
}

#[derive(Serialize)]
struct Report<'a> {
    tick: Tick,
    total: u64,
    differences: &'a [Difference<'a>],
    setup: &'a [String],
    #[serde(flatten)]
    first_difference: &'a FirstDifference,
}

impl Diff {
    pub(crate) fn execute<A: App>(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let paths = [&self.left, &self.right];
        let mut files = match paths.map(|path| self.reading.open(path)) {
            [Ok(left), Ok(right)] => [left, right],
            files => return Ok(complain_of(files.map(Result::err), console)),
        };
        let flaws = [0, 1].map(|side| flaw(&files[side], paths[side]));
        let (tick, first_difference) = match (self.tick.map(Tick::new), &mut files) {
            (Some(tick), _) => (Some(tick), FirstDifference::default()),
            (None, [Opened::Replay(left), Opened::Replay(right)]) => {
                self.compare_ticks(left, right)?
            }
            (None, [Opened::Replay(_), other] | [other, Opened::Replay(_)]) => {
                (own_tick(other), FirstDifference::default())
            }
            _ => (None, FirstDifference::default()),
        };
        first_difference
            .first_different_commands
            .iter()
            .for_each(|tick| console.say(format!("the commands first differ at tick {tick}")));
        first_difference
            .first_different_hash
            .iter()
            .for_each(|tick| console.say(format!("the hashes first differ at tick {tick}")));
        let [left, right] = match self.states::<A>(files, tick) {
            // Another build recorded one of them, so only what both store can be compared.
            Err(Failure { exit: Exit::Finding | Exit::Incompatible, .. })
                if first_difference.keyframe.is_some() =>
            {
                self.states::<A>(
                    [self.reading.open(&self.left)?, self.reading.open(&self.right)?],
                    first_difference.keyframe,
                )?
            }
            states => states?,
        };

        let setup = setups(&left, &right);
        let summary = Summary::of(&left, &right, self.limit)
            .map_err(|error| Failure::in_file(&self.right, error))?;
        console.json(&Report {
            tick: left.tick(),
            total: summary.total,
            differences: &summary.first,
            setup: &setup,
            first_difference: &first_difference,
        });
        setup.iter().for_each(|difference| console.say(format!("in the Setup, {difference}")));
        if summary.total == 0 {
            console.say(format!(
                "the state is the same: tick {}, hash {}",
                left.tick(),
                left.hash()
            ));
        } else {
            tick.iter().for_each(|_| console.say(format!("at tick {}:", left.tick())));
            show_summary(&summary, paths.map(|path| path.display().to_string()), console);
            if summary.total > summary.first.len() as u64 {
                console.say(format!(
                    "{} of {} differences are shown: raise `--limit` for more",
                    summary.first.len(),
                    summary.total
                ));
            }
        }
        let is_same = summary.total == 0
            && setup.is_empty()
            && first_difference.first_different_hash.is_none();
        Ok(complain_of(flaws, console).max(if is_same { Exit::Ok } else { Exit::Finding }))
    }

    fn states<A: App>(
        &self,
        [left, right]: [Opened; 2],
        tick: Option<Tick>,
    ) -> Result<[Snapshot; 2], Failure> {
        let state = |opened, side, path: &PathBuf| {
            self.reading
                .state::<A>(opened, tick, side)
                .map_err(|error| Failure::in_file(path, error))
        };
        Ok([state(left, 0, &self.left)?, state(right, 1, &self.right)?])
    }

    /// The tick to compare: the first whose hashes differ, or else the last that both have.
    fn compare_ticks(
        &self,
        left: &mut ReplayFile,
        right: &mut ReplayFile,
    ) -> Result<(Option<Tick>, FirstDifference), Failure> {
        let (first, last) =
            (left.first_tick().max(right.first_tick()), left.last_tick().min(right.last_tick()));
        if first > last {
            let (left, right) = (self.left.display(), self.right.display());
            return Err(Failure::usage(format!("{left} and {right} have no tick in common")));
        }
        let mut first_difference = FirstDifference::default();
        let ours = timeline(left, first)
            .map(|tick| tick.map_err(|error| Failure::in_file(&self.left, error)));
        let theirs = timeline(right, first)
            .map(|tick| tick.map_err(|error| Failure::in_file(&self.right, error)));
        for (tick, (ours, theirs)) in
            (first.get()..=last.get()).map(Tick::new).zip(ours.zip(theirs))
        {
            let ((our_hash, our_inputs), (their_hash, their_inputs)) = (ours?, theirs?);
            if tick > first && our_inputs != their_inputs {
                first_difference.first_different_commands.get_or_insert(tick);
            }
            if our_hash != their_hash {
                first_difference.first_different_hash = Some(tick);
                break;
            }
        }
        let (tick, theirs): (_, Vec<Tick>) =
            (first_difference.first_different_hash.unwrap_or(last), right.keyframes().collect());
        first_difference.keyframe =
            left.keyframes().find(|other| *other >= tick && theirs.binary_search(other).is_ok());
        Ok((Some(tick), first_difference))
    }
}

/// Each tick's hash and commands, from a tick on.
fn timeline(
    replay: &mut ReplayFile,
    from: Tick,
) -> impl Iterator<Item = Result<(StateHash, Vec<Input>), Error>> {
    let first =
        (from == replay.first_tick()).then(|| Ok((replay.header().first_hash(), Vec::new())));
    first
        .into_iter()
        .chain(replay.frames_from(from).map(|frame| frame.map(|frame| (frame.hash, frame.inputs))))
}

fn own_tick(opened: &Opened) -> Option<Tick> {
    match opened {
        Opened::Snapshot(snapshot) => Some(snapshot.tick()),
        Opened::Evidence(evidence) => Some(evidence.tick),
        Opened::Replay(_) => None,
    }
}

fn setups(left: &Snapshot, right: &Snapshot) -> Vec<String> {
    match (left.setup(), right.setup(), [left.setup_fingerprint(), right.setup_fingerprint()]) {
        (Some(left), Some(right), _) => setup_differences(left, right),
        (.., [left, right]) => {
            Vec::from_iter((left != right).then(|| format!("the Setup is {left} against {right}")))
        }
    }
}
