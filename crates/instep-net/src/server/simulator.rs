//! The server's own Sim, which outlives a command that panics.
//!
//! A panic leaves half a tick behind. So the state before the tick is rebuilt from a keyframe, and
//! the tick is tried with fewer and fewer of the players' commands until the culprit is found.

use std::fmt;
use std::sync::Arc;

use instep_core::{AnyGame, AnySim, Error, Input, Snapshot, StateHash, Tick, View};

use crate::sim_factory::SimFactory;
use crate::tick_log::{Entry, Keyframe, LeadUp};

/// The most culprits that are searched for among one seat's commands in one tick.
pub(super) const MAX_VOIDS_PER_SEAT: u32 = 4;
/// A log's line and a replay's mark show this much of a culprit.
const SHOWN_BYTES: usize = 256;
/// A trial is charged one tick, and one more for each this many bytes of state that it restores.
const RESTORED_BYTES_PER_TICK: u64 = 256 << 10;

/// What becomes of a seat's further commands in a tick, after [`MAX_VOIDS_PER_SEAT`] culprits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Untried {
    /// They go back to wait for a later tick.
    Defer,
    /// The tick is in the replay already, so they cannot leave it.
    Void,
}

/// A command that panicked.
pub(super) struct Culprit {
    pub(super) seat: u8,
    pub(super) tick: Tick,
    pub(super) command: Input,
    pub(super) fault: Error,
    /// Inputs on which the tick panics. The command is the last that is not void.
    pub(super) inputs: Vec<Input>,
    /// The work that it took to find.
    pub(super) cost_ticks: u32,
}

impl fmt::Display for Culprit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shown, rest) =
            self.command.bytes().split_at(self.command.bytes().len().min(SHOWN_BYTES));
        write!(f, "a command of seat {} is void: {}. Its bytes: ", self.seat, self.fault)?;
        shown.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        if rest.is_empty() { Ok(()) } else { write!(f, ", and {} more", rest.len()) }
    }
}

/// A tick that has run.
pub(super) struct Ran {
    /// The inputs that it ran on, with each culprit void.
    pub(super) inputs: Arc<[Input]>,
    pub(super) hash: StateHash,
    pub(super) culprits: Vec<Culprit>,
    pub(super) deferred: Vec<Input>,
}

pub(super) struct Simulator {
    sim: AnySim,
    /// How to get the present state again.
    lead_up: LeadUp,
    factory: SimFactory,
}

impl Simulator {
    pub(super) fn new(game: AnyGame, sim: AnySim) -> Simulator {
        let lead_up = LeadUp { keyframe: Keyframe::of(&sim.snapshot()), entries: Vec::new() };
        Simulator { factory: SimFactory::new(game, sim.setup().clone()), sim, lead_up }
    }

    pub(super) fn at(keyframe: Keyframe, factory: SimFactory) -> Result<Simulator, Error> {
        let lead_up = LeadUp { keyframe, entries: Vec::new() };
        Ok(Simulator { sim: lead_up.sim(&factory)?, lead_up, factory })
    }

    pub(super) fn sim(&self) -> &AnySim {
        &self.sim
    }

    pub(super) fn view(&self) -> &View {
        &self.sim
    }

    pub(super) fn factory(&self) -> &SimFactory {
        &self.factory
    }

    /// The keyframe that it would go back to.
    pub(super) fn keyframe(&self) -> &Keyframe {
        &self.lead_up.keyframe
    }

    /// Takes a keyframe of a state that it has passed through.
    pub(super) fn rebase(&mut self, keyframe: Keyframe) {
        if keyframe.tick > self.lead_up.keyframe.tick {
            self.lead_up.entries.drain(..keyframe.tick.since(self.lead_up.keyframe.tick) as usize);
            self.lead_up.keyframe = keyframe;
        }
    }

    /// Runs a tick on just these inputs.
    pub(super) fn run_exactly(&mut self, inputs: &Arc<[Input]>) -> Result<StateHash, Error> {
        let hash = self.sim.step_inputs(inputs)?.hash;
        self.lead_up.entries.push(Entry::undated(Arc::clone(inputs), Some(hash)));
        Ok(hash)
    }

    /// Runs a tick, without any player's command that panics. It fails, with the first fault, if the
    /// tick panics with none of them.
    pub(super) fn run(&mut self, inputs: Arc<[Input]>, untried: Untried) -> Result<Ran, Error> {
        let fault = match self.run_exactly(&inputs) {
            Ok(hash) => {
                return Ok(Ran { inputs, hash, culprits: Vec::new(), deferred: Vec::new() });
            }
            Err(fault) => fault,
        };
        let before = inputs.iter().any(is_suspect).then(|| self.rebuild()).flatten();
        let Some(before) = before else { return Err(fault) };
        let search = Search { sim: &self.sim, before: &before, trials: 0 };
        let (sim, ran) = search.run(inputs.to_vec(), fault.clone(), untried).ok_or(fault)?;
        // The next panic then costs no more than the ticks since this one.
        let entries = vec![Entry::undated(Arc::clone(&ran.inputs), Some(ran.hash))];
        (self.sim, self.lead_up) = (sim, LeadUp { keyframe: Keyframe::of(&before), entries });
        Ok(ran)
    }

    /// The state after the last whole tick. None if the game does not repeat its own hashes.
    fn rebuild(&self) -> Option<Snapshot> {
        let mut sim = self.lead_up.sim(&self.factory).ok()?;
        let mut entries = self.lead_up.entries.iter();
        entries.all(|entry| entry.repeats_on(&mut sim)).then(|| sim.snapshot())
    }
}

fn is_suspect(input: &Input) -> bool {
    input.sender().seat().is_some() && !input.is_void()
}

/// The inputs, with every player's command after the first `count` inputs void.
fn first(inputs: &[Input], count: usize) -> Vec<Input> {
    let rest = inputs[count..].iter();
    let rest = rest.map(|input| if is_suspect(input) { input.voided() } else { input.clone() });
    inputs[..count].iter().cloned().chain(rest).collect()
}

struct Search<'a> {
    sim: &'a AnySim,
    before: &'a Snapshot,
    trials: u32,
}

impl Search<'_> {
    fn trial(&mut self, inputs: &[Input]) -> Result<(AnySim, StateHash), Error> {
        self.trials += 1;
        let mut sim = self.sim.restore(self.before)?;
        sim.step_inputs(inputs).map(|stepped| (sim, stepped.hash))
    }

    /// `inputs` are known to give `fault`.
    fn run(
        mut self,
        mut inputs: Vec<Input>,
        mut fault: Error,
        untried: Untried,
    ) -> Option<(AnySim, Ran)> {
        self.trial(&first(&inputs, 0)).ok()?;
        let trial_ticks = 1 + (self.before.state_bytes() / RESTORED_BYTES_PER_TICK) as u32;
        let (mut culprits, mut deferred, mut cleared) = (Vec::<Culprit>::new(), Vec::new(), 0);
        loop {
            let place = self.bisect(&inputs, cleared, &mut fault)?;
            let (command, faulting) = (inputs[place].clone(), first(&inputs, place + 1));
            let seat = command.sender().seat()?;
            // A repeat of it would meet just what it met.
            let repeats = inputs[place..].iter_mut().take_while(|input| **input == command);
            repeats.for_each(|input| *input = input.voided());
            cleared = place + 1;

            let found = 1 + culprits.iter().filter(|culprit| culprit.seat == seat).count();
            let is_its = |input: &&mut Input| input.sender() == command.sender();
            if found == MAX_VOIDS_PER_SEAT as usize && untried == Untried::Defer {
                let place =
                    place + inputs[place..].iter().take_while(|next| next.is_void()).count();
                deferred.extend(inputs.extract_if(place.., |input| is_its(&input)));
            } else if found == MAX_VOIDS_PER_SEAT as usize {
                inputs[place..].iter_mut().filter(is_its).for_each(|input| *input = input.voided());
            }

            let rest = self.trial(&inputs);
            let cost_ticks = std::mem::take(&mut self.trials).saturating_mul(trial_ticks);
            let tick = self.before.tick() + 1;
            culprits.push(Culprit { seat, tick, command, fault, inputs: faulting, cost_ticks });
            match rest {
                Ok((sim, hash)) => {
                    return Some((sim, Ran { inputs: inputs.into(), hash, culprits, deferred }));
                }
                Err(next) => fault = next,
            }
        }
    }

    /// The place of a command that turns a sound tick into one that panics. The tick is sound with
    /// the first `cleared` inputs, and gives `fault` with all.
    fn bisect(&mut self, inputs: &[Input], cleared: usize, fault: &mut Error) -> Option<usize> {
        let suspects: Vec<usize> =
            (cleared..inputs.len()).filter(|&place| is_suspect(&inputs[place])).collect();
        let (mut low, mut high) = (0, suspects.len().checked_sub(1)?);
        while low < high {
            let middle = low.midpoint(high);
            match self.trial(&first(inputs, suspects[middle] + 1)) {
                Ok(_) => low = middle + 1,
                Err(earlier) => (high, *fault) = (middle, earlier),
            }
        }
        Some(suspects[high])
    }
}
