//! The player's commands, kept until the server has recorded them.

use std::collections::VecDeque;

use instep_core::{Error, Input, MAX_COMMAND_BYTES};

use crate::log::weight;
use crate::outbox::Outbox;
use crate::protocol::ToServer;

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
            Ok(arrived) if arrived <= self.sent => self.sent = arrived,
            // Someone else has had the seat. What was sent may have run, and must not run twice.
            Ok(_) => {
                self.forget(self.sent);
                self.first = next;
            }
            // The server has lost the end of its replay, and never had these.
            Err(_) => (self.first, self.sent) = (next, 0),
        }
        self.sent_bytes = self.kept.iter().take(self.sent).map(weight).sum();
        self.window = Some(window);
    }

    /// Takes note that all before this number are recorded.
    pub(super) fn confirm(&mut self, number: u32) {
        // Any other number is about the commands of an earlier holder of the seat.
        let count = number.wrapping_sub(self.first) as usize;
        if count <= self.sent {
            self.forget(count);
            self.first = number;
        }
    }

    fn forget(&mut self, count: usize) {
        let bytes: usize = self.kept.drain(..count).map(|input| weight(&input)).sum();
        self.kept_bytes -= bytes;
        (self.sent, self.sent_bytes) = (self.sent - count, self.sent_bytes - bytes);
    }

    pub(super) fn send(&mut self, outbox: &mut Outbox) {
        let Some((most, most_bytes)) = self.window else { return };
        for input in self.kept.range(self.sent..) {
            let bytes = self.sent_bytes + weight(input);
            if self.sent > 0 && (self.sent >= most as usize || bytes > most_bytes as usize) {
                break;
            }
            let number = self.first.wrapping_add(self.sent as u32);
            outbox.push(&ToServer::Command { number, bytes: input.bytes().to_vec() });
            (self.sent, self.sent_bytes) = (self.sent + 1, bytes);
        }
    }
}
