//! The player's commands, kept until they are safe on the server's disk.

use std::collections::VecDeque;

use instep_core::{Error, Input, MAX_COMMAND_BYTES};

use crate::outbox::Outbox;
use crate::protocol::ToServer;
use crate::tick_log::weight;

/// The most bytes of commands that can wait for the server.
const MAX_KEPT_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Commands {
    kept: VecDeque<Input>,
    kept_bytes: usize,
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
    pub(super) fn len(&self) -> usize {
        self.kept.len()
    }

    pub(super) fn push(&mut self, input: Input) -> Result<(), Error> {
        if input.bytes().len() > MAX_COMMAND_BYTES {
            return Err(Error::Invalid(format!("the command is past {MAX_COMMAND_BYTES} bytes")));
        }
        if self.kept_bytes + weight(&input) > MAX_KEPT_BYTES {
            let refusal = format!("{MAX_KEPT_BYTES} bytes of commands are waiting for the server");
            return Err(Error::Invalid(refusal));
        }
        self.kept_bytes += weight(&input);
        self.kept.push_back(input);
        Ok(())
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
        self.sent_bytes = self.kept.iter().take(self.sent).map(weight).sum();
        (self.scheduled, self.window) = (0, Some(window));
    }

    /// Takes the numbers of the first command that has no tick, and of the first that is not durable.
    pub(super) fn confirm(&mut self, scheduled: u32, durable: u32) {
        // A number out of range is about the commands of an earlier holder of the seat.
        let count = scheduled.wrapping_sub(self.first) as usize;
        if (self.scheduled..=self.sent).contains(&count) {
            self.sent_bytes -= self.kept.range(self.scheduled..count).map(weight).sum::<usize>();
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
        self.kept_bytes -= self.kept.drain(..count).map(|input| weight(&input)).sum::<usize>();
        self.sent -= count;
    }

    pub(super) fn send(&mut self, outbox: &mut Outbox) {
        let Some((most, most_bytes)) = self.window else { return };
        for input in self.kept.range(self.sent..) {
            let (waiting, bytes) = (self.sent - self.scheduled, self.sent_bytes + weight(input));
            if waiting > 0 && (waiting >= most as usize || bytes > most_bytes as usize) {
                break;
            }
            let number = self.first.wrapping_add(self.sent as u32);
            outbox.push(&ToServer::Command { number, bytes: input.bytes().to_vec() });
            (self.sent, self.sent_bytes) = (self.sent + 1, bytes);
        }
    }
}
