//! Each seat's commands, from their arrival to their tick.

use std::collections::VecDeque;

use instep_core::{Input, MAX_COMMAND_BYTES, Player, Presence, Tick};

use super::Link;
use super::member::Strikes;
use crate::limits::{Allowance, FULL_FRAME_BYTES};
use crate::log::weight;
use crate::{Farewell, Limits};

#[derive(Default)]
pub(super) struct Seat {
    pub(super) link: Option<Link>,
    /// Whether the game has been told, or will be, that the player is there.
    pub(super) is_present: bool,
    /// The number of the next command to come.
    pub(super) accepted: u32,
    /// The number of the next command to get a tick.
    pub(super) recorded: u32,
    pub(super) strikes: Strikes,
    pub(super) joins: Allowance,
    pub(super) evidence_files: u32,
    /// How often its player gave no sound snapshot or digest. A new link does not clear it.
    pub(super) let_downs: u32,
    /// The player's commands, with word of their coming and going in its place among them.
    queue: VecDeque<Input>,
    queued_bytes: usize,
    /// The bytes that it has taken beyond its share of the ticks so far.
    debt: usize,
}

impl Seat {
    pub(super) fn new(first_number: u32) -> Seat {
        Seat { accepted: first_number, recorded: first_number, ..Seat::default() }
    }

    pub(super) fn queued_bytes(&self) -> usize {
        self.queued_bytes
    }

    pub(super) fn accept(
        &mut self,
        number: u32,
        input: Input,
        limits: &Limits,
    ) -> Result<(), Farewell> {
        let Limits { queued_commands, queued_command_bytes, .. } = *limits;
        if number != self.accepted {
            let next = self.accepted;
            return Err(Farewell::protocol(format!("command {number} came in place of {next}")));
        }
        if input.bytes().len() > MAX_COMMAND_BYTES {
            return Err(Farewell::limit(format!("a command is past {MAX_COMMAND_BYTES} bytes")));
        }
        let waiting = self.accepted.wrapping_sub(self.recorded);
        let is_full = waiting >= queued_commands
            || self.queued_bytes + weight(&input) > queued_command_bytes as usize;
        // A client always may have one command out, whatever its size.
        if is_full && waiting > 0 {
            // Nothing is owed to a flood, so the others are not made to sit through it.
            self.queue.retain(|input| input.sender() == Player::HOST);
            self.queued_bytes = self.queue.iter().map(weight).sum();
            self.accepted = self.recorded;
            return Err(Farewell::limit(format!(
                "it had more than {queued_commands} commands, or {queued_command_bytes} bytes of them, waiting"
            )));
        }
        self.accepted = self.accepted.wrapping_add(1);
        self.push(input);
        Ok(())
    }

    pub(super) fn arrive(&mut self, seat: u8) {
        if !std::mem::replace(&mut self.is_present, true) {
            self.push(Input::presence(seat, Presence::Joined));
        }
    }

    pub(super) fn depart(&mut self, seat: u8, how: Presence) {
        if std::mem::take(&mut self.is_present) {
            // A visit that no tick has seen leaves no trace, so a pause cannot pile them up.
            let joined = Input::presence(seat, Presence::Joined);
            match self.queue.pop_back_if(|last| *last == joined) {
                Some(joined) => self.queued_bytes -= weight(&joined),
                None => self.push(Input::presence(seat, how)),
            }
        }
    }

    fn push(&mut self, input: Input) {
        self.queued_bytes += weight(&input);
        self.queue.push_back(input);
    }

    fn give(&mut self, frame: &mut Gathered, limits: &Limits) {
        let share = limits.command_bytes_per_tick as usize;
        self.debt = self.debt.saturating_sub(share);
        for _ in 0..limits.commands_per_tick {
            let has_room = self.debt < share && frame.has_room();
            let Some(input) = self.queue.pop_front_if(|_| has_room) else { break };
            self.queued_bytes -= weight(&input);
            self.debt += weight(&input);
            self.recorded = self.recorded.wrapping_add(u32::from(input.sender() != Player::HOST));
            frame.push(input);
        }
    }
}

#[derive(Default)]
struct Gathered {
    inputs: Vec<Input>,
    bytes: usize,
}

impl Gathered {
    fn has_room(&self) -> bool {
        self.bytes < FULL_FRAME_BYTES
    }

    fn push(&mut self, input: Input) {
        self.bytes += weight(&input);
        self.inputs.push(input);
    }
}

/// A tick's inputs: the host's, and then each seat's. The seats take turns at going first.
pub(super) fn gather(
    tick: Tick,
    host: &mut VecDeque<Input>,
    seats: &mut [Seat],
    limits: &Limits,
) -> Vec<Input> {
    let mut frame = Gathered::default();
    while let Some(input) = host.pop_front_if(|_| frame.has_room()) {
        frame.push(input);
    }
    let (later, first) = seats.split_at_mut(tick.get() as usize % seats.len());
    first.iter_mut().chain(later).for_each(|seat| seat.give(&mut frame, limits));
    frame.inputs
}
