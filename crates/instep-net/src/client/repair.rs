//! A client's part in its own repair: its sums, the difference that answers them, and its side of
//! the evidence.

use instep_core::{Error, Snapshot, Tick};
use instep_replay::wire::{pack_snapshot, unpack_snapshot};

use super::evidence::OwnSide;
use crate::difference::{self, Difference};
use crate::outbox::Outbox;
use crate::protocol::{Parcel, ToServer};
use crate::tick_log::Keyframe;

/// What the client owes the server.
#[derive(Default)]
pub(super) struct Repair {
    /// The sums of its wrong state at this tick.
    sums: Option<Tick>,
    /// Its side of the evidence under this request, once a difference has shown which parts to send.
    difference: Option<u32>,
    /// Its whole sides, each with the request and the first wrong tick.
    whole_sides: Vec<(u32, Tick)>,
}

impl Repair {
    pub(super) fn len(&self) -> usize {
        self.whole_sides.len()
    }

    pub(super) fn owe_sums(&mut self, tick: Tick) {
        self.sums = Some(tick);
    }

    pub(super) fn owe_difference(&mut self, ask: Option<u32>) {
        self.difference = ask;
    }

    pub(super) fn owe_whole_side(&mut self, ask: u32, tick: Tick) {
        self.difference.take_if(|own| *own == ask);
        self.whole_sides.push((ask, tick));
    }

    /// Sends the sums and the whole sides that it owes.
    pub(super) fn send(&mut self, own: Option<&OwnSide>, outbox: &mut Outbox) {
        if let Some(tick) = self.sums.take() {
            let sums = state_at(own, tick).map(difference::sums).unwrap_or_default();
            outbox.push(&ToServer::Sums { tick, sums });
        }
        for (ask, tick) in self.whole_sides.drain(..) {
            let state = own.filter(|own| own.first_tick() == tick).and_then(OwnSide::state);
            answer(ask, state.map(pack_snapshot), outbox);
        }
    }

    /// The state that a parcel gives. None if it is a difference that does not give the right one.
    pub(super) fn open(
        &mut self,
        (tick, packed): (Tick, Vec<u8>),
        own: Option<&OwnSide>,
        outbox: &mut Outbox,
    ) -> Result<Option<Keyframe>, Error> {
        if !Difference::is_in(&packed) {
            return Ok(Some(Keyframe::unpacked(unpack_snapshot(&packed)?)));
        }
        let both = Difference::unpack(&packed).zip(state_at(own, tick));
        let Some((difference, wrong)) = both else { return Ok(None) };
        let Some(right) = difference.mend(wrong) else { return Ok(None) };
        // The digest has shown that all the other parts are equal.
        if let Some(ask) = self.difference.take() {
            answer(ask, difference.reverse(wrong).map(|it| it.pack()), outbox);
        }
        Ok(Some(Keyframe::unpacked(right)))
    }
}

fn state_at(own: Option<&OwnSide>, tick: Tick) -> Option<&Snapshot> {
    own?.state().filter(|state| state.tick() == tick)
}

/// Sends a parcel that was asked for, or says that there is none.
pub(super) fn answer(ask: u32, packed: Option<Vec<u8>>, outbox: &mut Outbox) {
    match packed {
        Some(packed) => outbox.push_parcel(Parcel::Answer { ask }, packed.into()),
        None => outbox.push(&ToServer::Lack { ask }),
    }
}
