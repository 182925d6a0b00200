//! The player's commands, kept until they are safe on the server's disk.

use std::collections::VecDeque;

use instep_core::{Error, Input, MAX_COMMAND_BYTES, Tick};

use crate::datagram::Room;
use crate::outbox::Outbox;
use crate::protocol::{ToServer, UNTIMED};
use crate::tick_log::weight;

/// The most bytes of commands that can wait for the server.
const MAX_KEPT_BYTES: usize = 16 << 20;
/// The bytes of a command's tick and length in a datagram.
const COMMAND_BYTES: usize = 8;

#[derive(Default)]
pub(super) struct Commands {
    /// Each with the tick that it names.
    kept: VecDeque<(Tick, Input)>,
    kept_bytes: usize,
    /// How many have gone before them, which is the serial number of the first.
    forgotten: u64,
    /// The serial number of the first that no datagram has acknowledged.
    acknowledged: u64,
    /// The number of the first that is kept. Numbers wrap.
    first: u32,
    /// How many of them the server has, or is being sent.
    sent: usize,
    /// How many of those have their tick. They no longer count against the window.
    scheduled: usize,
    /// The bytes of those that are sent and have no tick.
    sent_bytes: usize,
    /// None while there is no link.
    window: Option<(u32, u32)>,
}

impl Commands {
    pub(super) fn forgotten(&self) -> u64 {
        self.forgotten
    }

    pub(super) fn sent_in_all(&self) -> u64 {
        self.forgotten + self.sent as u64
    }

    pub(super) fn pushed(&self) -> u64 {
        self.forgotten + self.kept.len() as u64
    }

    /// The server's number for the command with this serial number.
    pub(super) fn number_of(&self, serial: u64) -> u32 {
        self.first.wrapping_add(serial.wrapping_sub(self.forgotten) as u32)
    }

    pub(super) fn check_room(&self, input: &Input) -> Result<(), Error> {
        if input.bytes().len() > MAX_COMMAND_BYTES {
            return Err(Error::Invalid(format!("the command is past {MAX_COMMAND_BYTES} bytes")));
        }
        if self.kept_bytes + weight(input) > MAX_KEPT_BYTES {
            let refusal = format!("{MAX_KEPT_BYTES} bytes of commands are waiting for the server");
            return Err(Error::Invalid(refusal));
        }
        Ok(())
    }

    pub(super) fn push(&mut self, tick: Tick, input: Input) {
        self.kept_bytes += weight(&input);
        self.kept.push_back((tick, input));
    }

    pub(super) fn disconnect(&mut self) {
        self.window = None;
    }

    /// Goes on from the number that the server expects next.
    pub(super) fn connect(&mut self, next: u32, window: (u32, u32)) {
        match usize::try_from(next.wrapping_sub(self.first).cast_signed()) {
            // The rest were lost on the way, or in a power cut.
            Ok(arrived) if arrived <= self.sent => self.sent = arrived,
            // Someone else has had the seat. What was sent may have run, and must not run twice.
            Ok(_) => {
                self.forget(self.sent);
                self.first = next;
            }
            // The server has lost commands of an earlier holder of the seat, and all of these.
            Err(_) => (self.first, self.sent) = (next, 0),
        }
        self.sent_bytes = self.kept.iter().take(self.sent).map(kept_weight).sum();
        self.acknowledged = self.sent_in_all();
        (self.scheduled, self.window) = (0, Some(window));
    }

    /// Takes the numbers of the first command that has no tick, and of the first that is not durable.
    pub(super) fn confirm(&mut self, scheduled: u32, durable: u32) {
        // A number out of range is about the commands of an earlier holder of the seat.
        let count = scheduled.wrapping_sub(self.first) as usize;
        if (self.scheduled..=self.sent).contains(&count) {
            self.sent_bytes -=
                self.kept.range(self.scheduled..count).map(kept_weight).sum::<usize>();
            self.scheduled = count;
        }
        let count = durable.wrapping_sub(self.first) as usize;
        if count <= self.scheduled {
            self.forget(count);
            (self.first, self.scheduled) = (durable, self.scheduled - count);
        }
    }

    /// A server says that a match is finished only once all its ticks are durable.
    pub(super) fn finish(&mut self) {
        let number = self.first.wrapping_add(self.scheduled as u32);
        self.confirm(number, number);
    }

    fn forget(&mut self, count: usize) {
        self.kept_bytes -= self.kept.drain(..count).map(|it| kept_weight(&it)).sum::<usize>();
        (self.sent, self.forgotten) = (self.sent - count, self.forgotten + count as u64);
    }

    pub(super) fn send(&mut self, outbox: &mut Outbox) {
        let Some((most, most_bytes)) = self.window else { return };
        for &(tick, ref input) in self.kept.range(self.sent..) {
            let (waiting, bytes) = (self.sent - self.scheduled, self.sent_bytes + weight(input));
            if waiting > 0 && (waiting >= most as usize || bytes > most_bytes as usize) {
                break;
            }
            let number = self.first.wrapping_add(self.sent as u32);
            outbox.push(&match input.bytes().to_vec() {
                bytes if tick == UNTIMED => ToServer::Command { number, bytes },
                bytes => ToServer::Timed { number, tick, bytes },
            });
            (self.sent, self.sent_bytes) = (self.sent + 1, bytes);
        }
    }

    /// Changes those that the server does not have. `amend` gets each with its serial number.
    pub(super) fn amend_unsent(&mut self, mut amend: impl FnMut(u64, &mut Input)) {
        for (serial, (_, input)) in (self.sent_in_all()..).zip(self.kept.range_mut(self.sent..)) {
            self.kept_bytes -= weight(input);
            amend(serial, input);
            self.kept_bytes += weight(input);
        }
    }

    /// Takes a datagram's number of the first command that has not come.
    pub(super) fn acknowledge(&mut self, accepted: u32) {
        let count = accepted.wrapping_sub(self.first) as usize;
        if count <= self.sent {
            self.acknowledged = self.acknowledged.max(self.forgotten + count as u64);
        }
    }

    /// The place of the first that the server is not known to have.
    fn first_unacknowledged(&self) -> usize {
        (self.acknowledged.saturating_sub(self.forgotten) as usize).max(self.scheduled)
    }

    pub(super) fn is_acknowledged(&self) -> bool {
        self.first_unacknowledged() >= self.sent
    }

    /// The newest of the unacknowledged commands that fit a datagram, and the first one's number. The
    /// first `skipped` of all commands are left out.
    pub(super) fn unacknowledged(&self, skipped: u64) -> (u32, Vec<(Tick, Vec<u8>)>) {
        let oldest =
            self.first_unacknowledged().max(skipped.saturating_sub(self.forgotten) as usize);
        let (mut room, open) = (Room::new(), oldest.min(self.sent)..self.sent);
        let newest = self.kept.range(open).rev();
        let fits = |(_, input): &&(Tick, Input)| room.take(COMMAND_BYTES + input.bytes().len());
        let first = self.sent - newest.take_while(fits).count();
        let commands = self.kept.range(first..self.sent);
        let commands = commands.map(|(tick, input)| (*tick, input.bytes().to_vec())).collect();
        (self.first.wrapping_add(first as u32), commands)
    }
}

fn kept_weight((_, input): &(Tick, Input)) -> usize {
    weight(input)
}
