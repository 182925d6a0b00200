//! The latest raises of a breakable.

use std::collections::VecDeque;

use instep_core::Tick;

use crate::rules::Rise;
use crate::{Definition, Hit, Level, Response, Unit};

/// One entry of a breakable's ring. The units that it gathered have none of their own.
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

    /// Checks a ring that came from outside.
    pub(crate) fn check<L>(
        &self,
        definition: &Definition<L>,
        count: usize,
        now: Tick,
    ) -> Result<(), String> {
        let (length, room) = (self.0.len(), definition.table.ring);
        if length > usize::from(room) {
            return Err(format!("its ring holds {length} raises, and has room for {room}"));
        }
        let mut latest = Tick::default();
        self.iter().try_for_each(|&Raise { tick, unit, level, response, .. }| {
            if !(latest..=now).contains(&tick) {
                return Err(format!("in its ring, tick {tick} is out of order"));
            }
            latest = tick;
            let checked = definition.check(count, Rise { unit, level, response });
            checked.map_err(|cause| format!("in its ring, {cause}"))
        })
    }
}
