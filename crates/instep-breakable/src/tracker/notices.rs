//! What a tracker tells its front end.

use std::collections::{BTreeMap, VecDeque};

use crate::{Hit, Level, MAX_WAITING_NOTICES, Response, Risen, Unit};

/// Something for a front end to draw or play.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// [`Trackers`](crate::Trackers) has begun to track a breakable. Its units start out intact.
    Added,
    /// A shown level changed, up or down. These alone are enough to draw from.
    LevelChanged {
        /// The unit.
        unit: Unit,
        /// What it is shown at after this change.
        level: Level,
        /// What it was shown at.
        previous: Level,
    },
    /// A sound or some debris is due. It follows the level changes that it belongs to.
    OneShot(OneShot),
    /// The breakable is no longer in the match, and [`Trackers`](crate::Trackers) has dropped it.
    Removed,
}

/// A raise whose sound and debris should be played, once.
#[doc(alias("VFX", "SFX"))]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OneShot {
    /// The unit that was raised.
    pub unit: Unit,
    /// The level that it reached.
    pub level: Level,
    /// What caused it.
    pub impact: Hit,
    /// The row that was chosen, if any.
    pub response: Option<Response>,
    /// That unit, and then those that rose with it.
    pub risen: Risen,
}

/// A queue that stays bounded even if nobody reads it.
pub(super) struct Notices {
    waiting: VecDeque<Notice>,
    limit: usize,
}

impl Notices {
    pub(super) fn new(units: usize) -> Notices {
        Notices { waiting: VecDeque::new(), limit: MAX_WAITING_NOTICES + 2 * units }
    }

    pub(super) fn push(&mut self, notice: Notice) {
        if self.waiting.len() >= self.limit {
            self.merge();
        }
        self.waiting.push_back(notice);
    }

    pub(super) fn pop(&mut self) -> Option<Notice> {
        self.waiting.pop_front()
    }

    pub(super) fn into_waiting(self) -> VecDeque<Notice> {
        self.waiting
    }

    fn merge(&mut self) {
        let mut net = BTreeMap::new();
        self.waiting.retain(|notice| {
            if let Notice::LevelChanged { unit, level, previous } = *notice {
                net.entry(unit).or_insert((previous, level)).1 = level;
            }
            *notice == Notice::Added
        });
        for (unit, (previous, level)) in net {
            if level != previous {
                self.waiting.push_back(Notice::LevelChanged { unit, level, previous });
            }
        }
    }
}
