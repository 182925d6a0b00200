//! Which verified ticks can still be taken back: by a relay's vote, or by a power cut at the server.

use std::collections::VecDeque;

use instep_core::{Id, Tick};

pub(crate) const END_OF_TIME: Tick = Tick::new(u32::MAX);
/// Past this many ticks in doubt, the newest count as one.
const MAX_DOUBTED_TICKS: usize = 1 << 16;

/// A verified tick, and the last `Id` that was issued by its end.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    pub(crate) tick: Tick,
    pub(crate) ids_issued: u64,
}

pub(crate) struct Certainty {
    agreed: Tick,
    durable: Tick,
    /// The newest tick that was both. It never goes back.
    certain: Mark,
    /// The verified ticks after it.
    doubted: VecDeque<Mark>,
}

impl Certainty {
    /// Until it is told otherwise, every tick is certain.
    pub(crate) fn new(first: Mark) -> Certainty {
        let (agreed, durable) = (END_OF_TIME, END_OF_TIME);
        Certainty { agreed, durable, certain: Mark::default(), doubted: [first].into() }
    }

    /// The newest verified tick that cannot be taken back.
    pub(crate) fn certain(&self) -> Tick {
        self.certain.tick
    }

    pub(crate) fn set(&mut self, agreed: Tick, durable: Tick) {
        (self.agreed, self.durable) = (agreed, durable);
        self.advance();
    }

    /// Takes the verified state, after a tick or a resync.
    pub(crate) fn note(&mut self, mark: Mark) {
        while self.doubted.pop_back_if(|last| last.tick >= mark.tick).is_some() {}
        self.doubted.truncate(MAX_DOUBTED_TICKS);
        self.doubted.push_back(mark);
        self.advance();
    }

    fn advance(&mut self) {
        let last = self.agreed.min(self.durable).max(self.certain.tick);
        while let Some(Mark { tick, ids_issued }) = self.doubted.pop_front_if(|it| it.tick <= last)
        {
            self.certain.tick = self.certain.tick.max(tick);
            self.certain.ids_issued = self.certain.ids_issued.max(ids_issued);
        }
    }

    fn last_agreed(&self) -> Mark {
        let count = self.doubted.partition_point(|it| it.tick <= self.agreed);
        count.checked_sub(1).map_or(self.certain, |place| self.doubted[place])
    }

    /// Whether an `Id` comes from a verified tick that may yet be found wrong.
    pub(crate) fn doubts(&self, id: Id) -> bool {
        self.doubted.back().is_some_and(|newest| id.get() <= newest.ids_issued)
            && id.get() > self.last_agreed().ids_issued
    }

    /// Forgets the ticks that are not agreed or are after `kept`, and gives the last that stands.
    pub(crate) fn take_back(&mut self, kept: Tick) -> Mark {
        self.advance();
        self.doubted.retain(|it| it.tick <= self.agreed.min(kept));
        self.last_agreed()
    }
}
