//! The predicted Sim, and the inputs that it has run since the verified tick.

use std::collections::VecDeque;

use instep_core::engine::{ids_issued, note_births};
use instep_core::{AnySim, Error, Input, Tick, View};

use crate::guesses::Guesses;

/// Puts a tick's inputs in the order that the server gives them.
pub(crate) type Order = Box<dyn Fn(Tick, &mut [Input]) + Send + Sync>;

/// A predicted tick.
struct Ran {
    inputs: Vec<Input>,
    /// Those of them that the game guessed.
    guessed: Vec<Input>,
    ids_issued: u64,
}

pub(crate) struct Timeline {
    /// It is kept between predictions, for its memory.
    sim: Option<AnySim>,
    /// Whether the Sim holds the verified state with `ran` on top.
    is_current: bool,
    verified: Tick,
    ran: VecDeque<Ran>,
    order: Order,
}

impl Timeline {
    pub(crate) fn new(verified: Tick, order: Order) -> Timeline {
        Timeline { sim: None, is_current: false, verified, ran: VecDeque::new(), order }
    }

    pub(crate) fn ticks_ahead(&self) -> usize {
        self.ran.len()
    }

    pub(crate) fn tick(&self) -> Tick {
        self.verified + self.ran.len() as u32
    }

    /// The Sim, as the last predicted tick left it.
    pub(crate) fn sim(&self) -> Option<&AnySim> {
        self.sim.as_ref()
    }

    /// Keeps the rest of the prediction, if its first tick is the one that was just verified.
    pub(crate) fn keep(&mut self, verified: &View, inputs: &[Input]) -> bool {
        let is_next = verified.tick() == self.verified + 1;
        let is_right = |ran: &mut Ran| {
            is_next && ran.inputs == inputs && ran.ids_issued == ids_issued(verified)
        };
        let is_kept = self.ran.pop_front_if(is_right).is_some();
        self.verified = if is_kept { verified.tick() } else { self.verified };
        is_kept
    }

    /// Throws the prediction away. The next starts from this verified tick.
    pub(crate) fn abandon(&mut self, verified: Tick) {
        self.ran.clear();
        (self.verified, self.is_current) = (verified, false);
    }

    /// Whether each tick that it ran still stands, by what is known now.
    pub(crate) fn agrees_with(&self, known: &[Vec<Input>]) -> bool {
        let agrees = |(ahead, (ran, known)): (u32, (&Ran, &Vec<Input>))| {
            if ran.guessed.is_empty() {
                return ran.inputs == *known;
            }
            ran.inputs == self.merge(self.verified + ahead, known, &ran.guessed)
        };
        self.ran.len() <= known.len() && (1..).zip(self.ran.iter().zip(known)).all(agrees)
    }

    /// A tick's known inputs, and the guesses for the players who have none among them.
    fn merge(&self, tick: Tick, known: &[Input], guessed: &[Input]) -> Vec<Input> {
        let is_open = |guess: &&Input| known.iter().all(|input| input.sender() != guess.sender());
        let mut inputs: Vec<Input> =
            known.iter().chain(guessed.iter().filter(is_open)).cloned().collect();
        if inputs.len() > known.len() {
            (self.order)(tick, &mut inputs);
        }
        inputs
    }

    /// Runs one more tick. After an error, the prediction must be abandoned.
    pub(crate) fn step(
        &mut self,
        verified: &AnySim,
        known: &[Input],
        guesses: &Guesses,
    ) -> Result<&View, Error> {
        let sim = match self.sim.take() {
            Some(sim) if self.is_current => sim,
            Some(mut sim) => sim.copy_from(verified).map(|()| sim)?,
            None => verified.fork()?,
        };
        self.is_current = true;
        let guessed = guesses.guess(self.sim.insert(sim))?;
        let inputs = self.merge(self.tick() + 1, known, &guessed);
        let sim = self.sim.as_mut().expect("it was just put there");
        note_births(sim);
        sim.step_unhashed(&inputs)?;
        self.ran.push_back(Ran { inputs, guessed, ids_issued: ids_issued(sim) });
        Ok(sim)
    }
}
