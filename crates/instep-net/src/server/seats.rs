//! Each seat's commands, from their arrival to their tick, and on to the disk.

use std::collections::VecDeque;

use instep_core::{Error, Input, MAX_COMMAND_BYTES, Player, Presence, Tick};

use super::simulator::MAX_VOIDS_PER_SEAT;
use crate::limits::FULL_FRAME_BYTES;
use crate::protocol::{ToClient, UNTIMED, first_seat};
use crate::tick_log::weight;
use crate::{Farewell, Limits};

/// The host's own commands that can wait for a tick.
const MAX_HOST_COMMANDS: usize = 1 << 16;
/// This many of a seat's commands can panic before its others are slowed down.
const FREE_FAULTS: u32 = 3;
/// The count starts again this long after their cost is paid.
const FAULTS_FORGOTTEN_TICKS: u32 = 1200;

#[derive(Default)]
struct Seat {
    /// Whether the game has been told, or will be, that the player is there.
    is_present: bool,
    /// The number of the next command to come.
    accepted: u32,
    /// The number of the next command to get a tick.
    scheduled: u32,
    /// The number of the first command that a power cut could lose.
    durable: u32,
    /// Those two, as its player was last told them.
    told: (u32, u32),
    /// The player's commands, with word of their coming and going in its place among them. Each has
    /// the tick that it waits for.
    queue: VecDeque<(Tick, Input)>,
    queued_bytes: usize,
    /// The bytes that it has taken beyond its share of the ticks so far.
    debt_bytes: usize,
    /// Its recent commands that panicked, and the tick by which their cost is paid.
    faults: u32,
    faults_paid_at: Tick,
}

impl Seat {
    /// Gives the earliest tick that the input can have, since it follows the others.
    fn push(&mut self, tick: Tick, input: Input) -> Tick {
        let tick = self.queue.back().map_or(tick, |(last, _)| tick.max(*last));
        self.queued_bytes += weight(&input);
        self.queue.push_back((tick, input));
        tick
    }

    fn give(&mut self, tick: Tick, frame: &mut Frame, limits: &Limits) {
        let share = limits.command_bytes_per_tick as usize;
        self.debt_bytes = self.debt_bytes.saturating_sub(share);
        if tick.since(self.faults_paid_at) > FAULTS_FORGOTTEN_TICKS {
            self.faults = 0;
        }
        let most = match self.faults > FREE_FAULTS {
            false => limits.commands_per_tick,
            true if tick < self.faults_paid_at => 0,
            true => limits.commands_per_tick.min(MAX_VOIDS_PER_SEAT),
        };
        for _ in 0..most {
            let has_room = self.debt_bytes < share && frame.has_room();
            let next = self.queue.pop_front_if(|(awaited, _)| has_room && *awaited <= tick);
            let Some((_, input)) = next else { break };
            self.queued_bytes -= weight(&input);
            self.debt_bytes += weight(&input);
            self.scheduled = self.scheduled.wrapping_add(u32::from(input.sender() != Player::HOST));
            frame.push(input);
        }
    }
}

#[derive(Default)]
struct Frame {
    inputs: Vec<Input>,
    bytes: usize,
}

impl Frame {
    fn has_room(&self) -> bool {
        self.bytes < FULL_FRAME_BYTES
    }

    fn push(&mut self, input: Input) {
        self.bytes += weight(&input);
        self.inputs.push(input);
    }
}

pub(super) struct Seats {
    seats: Vec<Seat>,
    host_commands: VecDeque<Input>,
    /// Whether the replay that it has followed shows a player joining.
    has_recorded_players: bool,
}

impl Seats {
    pub(super) fn new(count: u8, first_number: u32) -> Result<Seats, Error> {
        if count == 0 {
            return Err(Error::Invalid("a match needs at least one seat".to_owned()));
        }
        let (accepted, scheduled, durable) = (first_number, first_number, first_number);
        let seat = |_| Seat { accepted, scheduled, durable, ..Seat::default() };
        Ok(Seats {
            seats: (0..count).map(seat).collect(),
            host_commands: VecDeque::new(),
            has_recorded_players: false,
        })
    }

    fn seat(&mut self, seat: u8) -> &mut Seat {
        &mut self.seats[usize::from(seat)]
    }

    /// The seats whose players the game takes to be there.
    pub(super) fn present(&self) -> impl Iterator<Item = u8> {
        (0..=u8::MAX).zip(&self.seats).filter(|(_, seat)| seat.is_present).map(|(number, _)| number)
    }

    pub(super) fn has_recorded_players(&self) -> bool {
        self.has_recorded_players
    }

    pub(super) fn next_command(&self, seat: u8) -> u32 {
        self.seats[usize::from(seat)].accepted
    }

    /// The number of a seat's first command that has no tick.
    pub(super) fn first_unscheduled(&self, seat: u8) -> u32 {
        self.seats[usize::from(seat)].scheduled
    }

    pub(super) fn queued_bytes(&self, seat: u8) -> usize {
        self.seats[usize::from(seat)].queued_bytes
    }

    pub(super) fn accept_from_host(&mut self, input: Input) -> Result<(), Error> {
        let refusal = match () {
            () if input.sender() != Player::HOST => "the host cannot give a command for a seat",
            () if input.bytes().len() > MAX_COMMAND_BYTES => "the command is too long",
            () if self.host_commands.len() >= MAX_HOST_COMMANDS => "too many commands are waiting",
            () => {
                self.host_commands.push_back(input);
                return Ok(());
            }
        };
        Err(Error::Invalid(refusal.to_owned()))
    }

    /// Queues a seat's next command for `tick` or later, and gives the earliest tick that it can have.
    pub(super) fn accept(
        &mut self,
        seat: u8,
        tick: Tick,
        input: Input,
        limits: &Limits,
    ) -> Result<Tick, Farewell> {
        let (Limits { queued_commands, queued_command_bytes, .. }, seat) =
            (limits, self.seat(seat));
        if input.bytes().len() > MAX_COMMAND_BYTES {
            return Err(Farewell::limit(format!("a command is past {MAX_COMMAND_BYTES} bytes")));
        }
        let waiting = seat.accepted.wrapping_sub(seat.scheduled);
        let is_full = waiting >= *queued_commands
            || seat.queued_bytes + weight(&input) > *queued_command_bytes as usize;
        // A client always may have one command out, whatever its size.
        if is_full && waiting > 0 {
            // Nothing is owed to a flood, so the others are not made to sit through it.
            seat.queue.retain(|(_, input)| input.sender() == Player::HOST);
            seat.queued_bytes = seat.queue.iter().map(|(_, input)| weight(input)).sum();
            seat.accepted = seat.scheduled;
            return Err(Farewell::limit(format!(
                "it had more than {queued_commands} commands, or {queued_command_bytes} bytes of them, waiting"
            )));
        }
        seat.accepted = seat.accepted.wrapping_add(1);
        Ok(seat.push(tick, input))
    }

    pub(super) fn arrive(&mut self, number: u8) {
        let seat = self.seat(number);
        if !std::mem::replace(&mut seat.is_present, true) {
            seat.push(UNTIMED, Input::presence(number, Presence::Joined));
        }
    }

    pub(super) fn depart(&mut self, number: u8, how: Presence) {
        let (seat, joined) = (self.seat(number), Input::presence(number, Presence::Joined));
        if std::mem::take(&mut seat.is_present) {
            // A visit that no tick has seen leaves no trace, so a pause cannot pile them up.
            match seat.queue.pop_back_if(|(_, last)| *last == joined) {
                Some(_) => seat.queued_bytes -= weight(&joined),
                None => _ = seat.push(UNTIMED, Input::presence(number, how)),
            }
        }
    }

    /// A tick's inputs: the salt, the host's, and then each seat's. The seats take turns at going
    /// first.
    pub(super) fn gather(&mut self, tick: Tick, salt: Option<u64>, limits: &Limits) -> Vec<Input> {
        let mut frame = Frame::default();
        salt.into_iter().for_each(|salt| frame.push(Input::renew_salt(salt)));
        while let Some(input) = self.host_commands.pop_front_if(|_| frame.has_room()) {
            frame.push(input);
        }
        let turn = first_seat(tick, self.seats.len() as u8);
        let (later, first) = self.seats.split_at_mut(turn.into());
        first.iter_mut().chain(later).for_each(|seat| seat.give(tick, &mut frame, limits));
        frame.inputs
    }

    /// Takes back commands that were the last of their seats' in the tick just gathered.
    pub(super) fn put_back(&mut self, commands: Vec<Input>) {
        for input in commands.into_iter().rev() {
            let Some(seat) = input.sender().seat().map(|seat| self.seat(seat)) else { continue };
            seat.scheduled = seat.scheduled.wrapping_sub(1);
            seat.queued_bytes += weight(&input);
            seat.debt_bytes = seat.debt_bytes.saturating_sub(weight(&input));
            seat.queue.push_front((UNTIMED, input));
        }
    }

    /// Counts a command that panicked. Past a few of them, the seat's commands wait until the work
    /// is paid for, and until `earliest`. None is lost.
    pub(super) fn charge_fault(&mut self, seat: u8, now: Tick, cost_ticks: u32, earliest: Tick) {
        let seat = self.seat(seat);
        let paid_at = seat.faults_paid_at.max(now).get().saturating_add(cost_ticks);
        seat.faults = seat.faults.saturating_add(1);
        seat.faults_paid_at = Tick::new(paid_at).max(earliest);
    }

    /// Whether any of a seat's commands has panicked lately.
    pub(super) fn has_faults(&self, seat: u8) -> bool {
        self.seats[usize::from(seat)].faults > 0
    }

    /// For each seat, the number of its first command that has no tick.
    pub(super) fn scheduled(&self) -> Vec<u32> {
        self.seats.iter().map(|seat| seat.scheduled).collect()
    }

    pub(super) fn set_durable(&mut self, numbers: &[u32]) {
        self.seats.iter_mut().zip(numbers).for_each(|(seat, &number)| seat.durable = number);
    }

    /// How far a seat's commands have come. None if it was told that already, unless `is_new_link`.
    pub(super) fn take_receipt(&mut self, seat: u8, is_new_link: bool) -> Option<ToClient> {
        let Seat { scheduled, durable, ref mut told, .. } = *self.seat(seat);
        let is_news = std::mem::replace(told, (scheduled, durable)) != (scheduled, durable);
        (is_news || is_new_link).then_some(ToClient::Recorded { scheduled, durable })
    }

    /// Follows a tick of a replay. A command's number is its place among its seat's there.
    pub(super) fn count_recorded(&mut self, inputs: &[Input]) -> Result<(), Error> {
        let count = self.seats.len();
        for input in inputs {
            if let Some(number) = input.sender().seat() {
                let seat = self.seats.get_mut(usize::from(number)).ok_or_else(|| {
                    Error::Invalid(format!(
                        "the replay has a seat {number}, and the match only {count} seats"
                    ))
                })?;
                seat.scheduled = seat.scheduled.wrapping_add(1);
                seat.accepted = seat.scheduled;
                continue;
            }
            for (number, seat) in (0..=u8::MAX).zip(&mut self.seats) {
                let says = |presence| *input == Input::presence(number, presence);
                let is_gone = says(Presence::Left) || says(Presence::Dropped);
                seat.is_present = says(Presence::Joined) || (seat.is_present && !is_gone);
                self.has_recorded_players |= seat.is_present;
            }
        }
        Ok(())
    }
}
