//! The ring buffer of a breakable's latest raises.

use std::collections::VecDeque;

use instep_core::Tick;

use crate::response_table::{RaiseRequest, ResponseTable};
use crate::{Hit, Level, Response, Unit};

/// A record that a unit rose to a higher level. A breakable keeps its latest records in a ring buffer.
/// Units that were gathered have no record of their own.
#[doc(alias = "BreakRecord")]
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Raise {
    /// When it was confirmed.
    pub tick: Tick,
    /// The unit that was raised.
    pub unit: Unit,
    /// The level that it reached.
    pub level: Level,
    /// What caused it.
    pub impact: Hit,
    /// The row that was chosen, if any.
    pub response: Option<Response>,
}

/// Raises, oldest first.
#[instep_core::state]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ring(VecDeque<Raise>);

impl Ring {
    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = &Raise> + ExactSizeIterator {
        self.0.iter()
    }

    pub(crate) fn push(&mut self, raise: Raise, room: u8) {
        if self.0.len() >= usize::from(room) {
            self.0.pop_front();
        }
        self.0.push_back(raise);
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// Keeps the raises that the new table has room for, and finds their responses there by name.
    pub(crate) fn upgrade(&mut self, old: &ResponseTable, new: &ResponseTable) {
        self.0.drain(..self.0.len().saturating_sub(new.ring.into()));
        for raise in &mut self.0 {
            raise.response = raise.response.and_then(|row| new.response(old.response_name(row)?));
        }
    }

    /// Checks a ring that came from outside.
    pub(crate) fn check(
        &self,
        table: &ResponseTable,
        count: usize,
        now: Tick,
    ) -> Result<(), String> {
        let (length, room) = (self.0.len(), table.ring);
        if length > usize::from(room) {
            return Err(format!("its ring holds {length} raises, and has room for {room}"));
        }
        let mut latest = Tick::default();
        self.iter().try_for_each(|&Raise { tick, unit, level, response, .. }| {
            if !(latest..=now).contains(&tick) {
                return Err(format!("in its ring, tick {tick} is out of order"));
            }
            latest = tick;
            let checked = table.check(count, RaiseRequest { unit, level, response });
            checked.map_err(|cause| format!("in its ring, {cause}"))
        })
    }
}
