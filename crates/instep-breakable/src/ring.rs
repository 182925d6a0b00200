//! The latest raises of a breakable.

use std::collections::VecDeque;

use instep::engine::{Malformed, Reader, Shape, Shaper, Sink, Writer};
use instep::{RulesVersion, State, Tick};

use crate::rules::Rise;
use crate::{Definition, Hit, Level, Response, Unit};

/// One entry of a breakable's ring. The units that it gathered have none of their own.
#[instep::state]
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

/// Raises, oldest first. As state it is a plain list.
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

/// Room to encode a ring of the default length in one go.
const STAGING_BYTES: usize = 576;

impl State for Ring {
    fn size(_: RulesVersion) -> Option<usize> {
        None
    }

    fn shape(shaper: Shaper<'_>) -> Shape {
        VecDeque::<Raise>::shape(shaper)
    }

    // Every ring is hashed in every tick. Written into a slice, a raise is plain stores; written
    // to `out`, each of its fields would check for room.
    #[inline]
    fn encode(&self, out: &mut impl Sink) {
        let version = out.version();
        let Some(size) = Raise::size(version).filter(|_| !self.0.is_empty()) else {
            return self.0.encode(out);
        };
        out.count(self.0.len());
        let (mut staged, (front, back)) = ([0; STAGING_BYTES], self.0.as_slices());
        for run in front.chunks(STAGING_BYTES / size).chain(back.chunks(STAGING_BYTES / size)) {
            for (raise, slot) in run.iter().zip(staged.chunks_exact_mut(size)) {
                raise.encode(&mut Writer::new(slot, version));
            }
            out.put(&staged[..run.len() * size]);
        }
    }

    fn decode(from: &mut Reader<'_>) -> Result<Ring, Malformed> {
        VecDeque::decode(from).map(Ring)
    }
}
