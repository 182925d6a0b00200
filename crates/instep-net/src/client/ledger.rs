//! The player's commands, from their being given until it is certain what became of them.

use std::collections::VecDeque;
use std::time::Duration;

use instep_core::{Input, Player, Rejected, Tick, View};

use super::commands::Commands;
use super::{ClientEvent, CommandHandle, ResponseTimes};
use crate::Fate;
use crate::limits::EventQueue;
use crate::protocol::PastCommands;

struct Entry {
    is_tracked: bool,
    /// None once a tick that has it has been simulated.
    given_at: Option<Duration>,
    /// The tick that it names, and its bytes for the ticks that are predicted.
    timed: Option<(Tick, Input)>,
    /// As the verified state has it. A repair or a power cut can still change it.
    fate: Option<Fate>,
}

impl Entry {
    fn show(&mut self, now: Duration, responses: &mut ResponseTimes) {
        self.given_at
            .take()
            .into_iter()
            .for_each(|given| responses.push(now.saturating_sub(given)));
    }

    /// The tick in which it should run, if it has not run by `verified`.
    fn expected(&self, verified: Tick) -> Option<(Tick, &Input)> {
        let (named, input) = self.timed.as_ref().filter(|_| self.fate.is_none())?;
        Some(((*named).max(verified + 1), input))
    }
}

/// A command's serial number is its place among all that this client was given.
#[derive(Default)]
pub(super) struct Ledger {
    entries: VecDeque<Entry>,
    /// The serial number of the first entry.
    first: u64,
    /// The server's number for the seat's next command in the verified ticks.
    next: u32,
    pub(super) late_commands: u64,
    pub(super) responses: ResponseTimes,
}

impl Ledger {
    /// How many commands have been given.
    pub(super) fn given(&self) -> u64 {
        self.first + self.entries.len() as u64
    }

    pub(super) fn open(&mut self, now: Duration, is_tracked: bool) -> CommandHandle {
        self.entries.push_back(Entry { is_tracked, given_at: Some(now), timed: None, fate: None });
        CommandHandle(self.given() - 1)
    }

    /// Notes the tick that a command is to name, which is not before that of the one it follows.
    pub(super) fn time(&mut self, serial: u64, tick: Tick, input: &Input) -> Tick {
        let place = serial.saturating_sub(self.first) as usize;
        let before = self.entries.get(place.wrapping_sub(1)).filter(|it| it.fate.is_none());
        let tick = before.and_then(|it| it.timed.as_ref()).map_or(tick, |it| tick.max(it.0));
        self.entries
            .get_mut(place)
            .into_iter()
            .for_each(|it| it.timed = Some((tick, input.clone())));
        tick
    }

    /// Notes a command's new bytes.
    pub(super) fn amend(&mut self, serial: u64, input: &Input) {
        let entry = self.entries.get_mut(serial.saturating_sub(self.first) as usize);
        entry.and_then(|it| it.timed.as_mut()).into_iter().for_each(|it| it.1.clone_from(input));
    }

    /// The commands that should run in a tick after `verified`.
    pub(super) fn expected_in(&self, tick: Tick, verified: Tick) -> impl Iterator<Item = &Input> {
        let expected = self.entries.iter().filter_map(move |entry| entry.expected(verified));
        expected.filter(move |(its, _)| *its == tick).map(|(_, input)| input)
    }

    /// The ticks after `verified` have been predicted up to `last`.
    pub(super) fn note_predicted(&mut self, now: Duration, verified: Tick, last: Tick) {
        for entry in &mut self.entries {
            if entry.expected(verified).is_some_and(|(tick, _)| tick <= last) {
                entry.show(now, &mut self.responses);
            }
        }
    }

    /// Follows a verified tick, which has led to `view`.
    pub(super) fn note_verified(
        &mut self,
        now: Duration,
        (view, inputs): (&View, &[Input]),
        seat: u8,
        commands: &Commands,
    ) {
        let (tick, mut rejected) = (view.tick(), view.events::<Rejected>().peekable());
        for (index, _) in (0..).zip(inputs).filter(|(_, input)| input.sender() == Player::new(seat))
        {
            while rejected.next_if(|it| it.index < index).is_some() {}
            let place = self.next.wrapping_sub(commands.number_of(self.first)) as usize;
            self.next = self.next.wrapping_add(1);
            // There is none for a command of an earlier holder of the seat.
            let Some(entry) = self.entries.get_mut(place) else { continue };
            entry.show(now, &mut self.responses);
            entry.fate = Some(match rejected.next_if(|it| it.index == index) {
                Some(it) => Fate::Refused { tick, reason: it.reason.clone() },
                None => Fate::Ran { tick },
            });
        }
    }

    /// Follows a restore. The state that it replaced was right up to `settled`.
    pub(super) fn note_restored(
        &mut self,
        now: Duration,
        PastCommands { next, fates }: PastCommands,
        settled: Tick,
        commands: &Commands,
    ) {
        self.next = next;
        let skipped = next.wrapping_sub(commands.number_of(self.first)).cast_signed();
        let skipped = usize::try_from(skipped).unwrap_or(0);
        for (place, entry) in self.entries.iter_mut().enumerate() {
            let own = entry.fate.take().filter(|own| own.tick() <= Some(settled));
            if place >= skipped {
                continue;
            }
            entry.show(now, &mut self.responses);
            let told = fates.len().checked_sub(skipped - place).map(|place| &fates[place]);
            let own = own.filter(|own| told.is_none_or(|told| told.tick() == own.tick()));
            entry.fate = Some(own.or_else(|| told.cloned()).unwrap_or(Fate::Unknown));
        }
    }

    /// Closes the entries whose fate can no longer change: their ticks are on the server's disk, and
    /// right up to `settled`.
    pub(super) fn settle(
        &mut self,
        commands: &Commands,
        settled: Tick,
        events: &mut EventQueue<ClientEvent>,
    ) {
        let is_sure =
            |entry: &Entry| entry.fate.as_ref().is_some_and(|it| it.tick() <= Some(settled));
        let count = self.entries.iter().take_while(|entry| is_sure(entry)).count() as u64;
        self.close(commands.forgotten().min(self.first + count), &Fate::Unknown, events);
    }

    /// Forgets the fates from a serial number on, since the server has lost those commands.
    pub(super) fn reopen(&mut self, serial: u64) {
        let kept = serial.saturating_sub(self.first) as usize;
        self.entries.iter_mut().skip(kept).for_each(|entry| entry.fate = None);
    }

    /// Forgets the fates in ticks after this one, which may have been wrong.
    pub(super) fn doubt_after(&mut self, settled: Tick) {
        self.entries.iter_mut().for_each(|it| _ = it.fate.take_if(|it| it.tick() > Some(settled)));
    }

    /// Closes the entries before a serial number. Those that have no fate get `otherwise`.
    pub(super) fn close(
        &mut self,
        end: u64,
        otherwise: &Fate,
        events: &mut EventQueue<ClientEvent>,
    ) {
        while let Some(entry) = self.entries.pop_front_if(|_| self.first < end) {
            let fate = entry.fate.unwrap_or_else(|| otherwise.clone());
            let is_late = entry.timed.is_some_and(|(named, _)| fate.tick() > Some(named));
            self.late_commands += u64::from(is_late);
            if entry.is_tracked {
                events
                    .push(ClientEvent::CommandSettled { command: CommandHandle(self.first), fate });
            }
            self.first += 1;
        }
    }
}
