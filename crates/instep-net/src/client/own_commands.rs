//! The way of the player's commands: through the prediction, into the ledger, and to the server.

use std::time::Duration;

use instep_core::{AnySim, Error, Input, Tick};

use super::commands::Commands;
use super::connection::Connection;
use super::ledger::Ledger;
use super::predicted::Predicted;
use super::{ClientEvent, CommandHandle};
use crate::Fate;
use crate::limits::EventQueue;
use crate::outbox::Outbox;
use crate::protocol::{UNTIMED, Welcome};

#[derive(Default)]
pub(crate) struct OwnCommands {
    pub(super) outgoing: Commands,
    pub(super) ledger: Ledger,
    /// For the simulated network: those that the prediction has released or amended, and so may have
    /// put other `Id`s in, each with its serial number.
    pub(crate) released: Option<Vec<(u64, Input)>>,
}

impl OwnCommands {
    /// How many are not yet safe in the server's replay.
    pub(super) fn unconfirmed(&self) -> usize {
        (self.ledger.given() - self.outgoing.forgotten()) as usize
    }

    /// A command that goes into a prediction waits there for [`OwnCommands::release`].
    pub(super) fn submit(
        &mut self,
        now: Duration,
        (input, is_tracked): (Input, bool),
        predicted: Option<(&mut Predicted, &AnySim)>,
    ) -> Result<CommandHandle, Error> {
        self.outgoing.check_room(&input)?;
        match predicted {
            Some((predicted, verified)) => predicted.predictor.submit(verified, input)?,
            None => self.outgoing.push(UNTIMED, input),
        }
        Ok(self.ledger.open(now, is_tracked))
    }

    /// Gives their ticks to the commands that the prediction no longer holds.
    pub(super) fn release(
        &mut self,
        now: Duration,
        predicted: &mut Predicted,
        link: Option<&Connection>,
    ) {
        while let Some(input) = predicted.predictor.poll_command() {
            let (serial, aim) =
                (self.outgoing.pushed(), link.and_then(|it| predicted.aim(it, now)));
            self.released.iter_mut().for_each(|released| released.push((serial, input.clone())));
            let tick = aim.map_or(UNTIMED, |tick| self.ledger.time(serial, tick, &input));
            self.outgoing.push(tick, input);
        }
    }

    /// Sends what the window has room for. A client that predicts waits until it knows which of its
    /// ticks the server has, since a command may name an entity from a lost one.
    pub(super) fn send(&mut self, link: &Connection, is_predicting: bool, outbox: &mut Outbox) {
        if link.shares_history || !is_predicting {
            self.outgoing.send(outbox);
        }
    }

    /// Follows a resync, which may have taken back `Id`s that the unsent commands name.
    pub(super) fn amend(&mut self, predicted: &Predicted, verified: &AnySim) {
        self.outgoing.amend_unsent(|serial, input| {
            *input = predicted.predictor.amend(verified, input.clone());
            self.ledger.amend(serial, input);
            self.released.iter_mut().for_each(|released| released.push((serial, input.clone())));
        });
    }

    pub(super) fn connect(&mut self, welcome: &Welcome, events: &mut EventQueue<ClientEvent>) {
        let before = self.outgoing.number_of(0);
        self.outgoing.connect(welcome.next_command, welcome.window);
        self.ledger.reopen(self.outgoing.sent_in_all());
        // The server's numbers no longer tell which of its commands are the earlier ones.
        if self.outgoing.number_of(0) != before {
            self.ledger.close(self.outgoing.forgotten(), &Fate::Unknown, events);
        }
    }

    /// Settles every command. Unless the match is finished, only the ticks up to `settled` are sure.
    pub(super) fn end(
        &mut self,
        is_finished: bool,
        settled: Tick,
        events: &mut EventQueue<ClientEvent>,
    ) {
        let otherwise = if is_finished {
            self.outgoing.finish();
            Fate::NeverRan
        } else {
            self.ledger.doubt_after(settled);
            Fate::Unknown
        };
        self.ledger.close(self.ledger.given(), &otherwise, events);
    }
}
