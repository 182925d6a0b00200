//! Other senders' commands, which the server has passed on ahead of their ticks.

use std::collections::BTreeMap;

use instep_core::{Input, Player, Tick};

use crate::protocol::Preview;
use crate::tick_log::tick_weight;

/// The memory that they can take. Further ones are ignored, which costs only a rollback.
const MAX_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Previews {
    /// By tick, sender and place, so one that comes again changes nothing.
    inputs: BTreeMap<(Tick, Player, u32), Input>,
    bytes: usize,
}

fn memory(input: &Input) -> usize {
    tick_weight(std::slice::from_ref(input))
}

impl Previews {
    pub(super) fn push(&mut self, Preview { tick, place, input }: Preview) {
        if self.bytes + memory(&input) <= MAX_BYTES {
            self.bytes += memory(&input);
            let replaced = self.inputs.insert((tick, input.sender(), place), input);
            self.bytes -= replaced.as_ref().map_or(0, memory);
        }
    }

    /// Forgets those of the ticks up to this one, whose true inputs have run.
    pub(super) fn pass(&mut self, tick: Tick) {
        while let Some(first) = self.inputs.first_entry().filter(|first| first.key().0 <= tick) {
            self.bytes -= memory(&first.remove());
        }
    }

    pub(super) fn of(&self, tick: Tick) -> impl Iterator<Item = &Input> {
        let all = (tick, Player::new(0), 0)..=(tick, Player::HOST, u32::MAX);
        self.inputs.range(all).map(|(_, input)| input)
    }
}
