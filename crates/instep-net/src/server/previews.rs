//! Commands that are passed on to predicting players ahead of their ticks.

use std::collections::{BTreeMap, VecDeque};

use instep_core::{Input, Player, Tick};

use crate::Limits;
use crate::protocol::Preview;
use crate::tick_log::weight;

#[derive(Default)]
struct Sender {
    /// The tick of its last preview, and how many it has for that tick.
    planned: (Tick, u32),
    /// What it has had passed on since the last tick.
    commands: u32,
    bytes: usize,
}

/// All peers share them, as they do ticks, so a flood fills nobody's queue.
#[derive(Default)]
pub(super) struct Previews {
    /// Those whose tick is still to come, by rising serial number.
    waiting: VecDeque<(u64, Preview)>,
    /// The newest serial number. They count from 1.
    newest: u64,
    senders: BTreeMap<Player, Sender>,
}

impl Previews {
    /// Takes a command that is to run in `tick`. Between two ticks, no more of a sender's are passed
    /// on than one tick can hold.
    pub(super) fn push(&mut self, tick: Tick, input: &Input, limits: &Limits) {
        let sender = self.senders.entry(input.sender()).or_default();
        let place = if sender.planned.0 == tick { sender.planned.1 } else { 0 };
        sender.planned = (tick, place.saturating_add(1));
        sender.commands = sender.commands.saturating_add(1);
        sender.bytes = sender.bytes.saturating_add(weight(input));
        if sender.commands <= limits.commands_per_tick
            && sender.bytes <= limits.command_bytes_per_tick as usize
        {
            self.newest += 1;
            self.waiting.push_back((self.newest, Preview { tick, place, input: input.clone() }));
        }
    }

    /// Forgets those that the ticks up to `head` have made needless.
    pub(super) fn pass(&mut self, head: Tick) {
        self.waiting.retain(|(_, preview)| preview.tick > head);
        self.senders.values_mut().for_each(|sender| (sender.commands, sender.bytes) = (0, 0));
    }

    /// The serial number of the newest.
    pub(super) fn newest(&self) -> u64 {
        self.newest
    }

    /// Those for a seat's player after a serial number, each with its own.
    pub(super) fn after(
        &self,
        serial: u64,
        seat: u8,
    ) -> impl DoubleEndedIterator<Item = &(u64, Preview)> {
        let first = self.waiting.partition_point(|(its, _)| *its <= serial);
        self.waiting.range(first..).filter(move |(_, it)| it.input.sender() != Player::new(seat))
    }
}
