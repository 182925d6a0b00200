//! Sets of agents as bit masks. Each agent of a batch has a lane, which is its bit.

use crate::Status;

pub(crate) const LANES: usize = 64;

/// Agents of a batch, a bit each.
pub(crate) type Set = u64;

/// The agents in a set, by lane.
#[inline(always)]
pub(crate) fn lanes(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lane
    })
}

/// The same, each with its bit. Without recent instructions that is cheaper than a shift.
#[inline(always)]
pub(crate) fn lanes_and_bits(mut set: Set) -> impl Iterator<Item = (usize, Set)> {
    std::iter::from_fn(move || {
        let rest = set & set.wrapping_sub(1);
        let next = (set != 0).then(|| (set.trailing_zeros() as usize, set ^ rest));
        set = rest;
        next
    })
}

/// What a node returned to each agent of a set. Those in none of the three were skipped.
#[derive(Clone, Copy, Default)]
pub(crate) struct Statuses {
    pub(crate) running: Set,
    pub(crate) success: Set,
    pub(crate) failure: Set,
}

impl Statuses {
    #[inline(always)]
    pub(crate) fn of(status: Status, set: Set) -> Statuses {
        // Without a branch: what a leaf returns is as good as random.
        let when = |wanted| set & Set::from(status == wanted).wrapping_neg();
        Statuses {
            running: when(Status::Running),
            success: when(Status::Success),
            failure: when(Status::Failure),
        }
    }

    /// A success for `yes`, and a failure for the rest of `set`.
    pub(crate) fn test(set: Set, yes: Set) -> Statuses {
        Statuses { running: 0, success: set & yes, failure: set & !yes }
    }

    pub(crate) fn completed(self) -> Set {
        self.success | self.failure
    }

    pub(crate) fn skipped(self, set: Set) -> Set {
        set & !(self.running | self.completed())
    }

    /// Those with the result `pass`, a success or a failure.
    pub(crate) fn passed(self, pass: Status) -> Set {
        if pass == Status::Success { self.success } else { self.failure }
    }

    pub(crate) fn only(self, set: Set) -> Statuses {
        Statuses {
            running: self.running & set,
            success: self.success & set,
            failure: self.failure & set,
        }
    }

    /// The result of the one agent that was ticked.
    pub(crate) fn status(self) -> Status {
        let results = [
            (self.running, Status::Running),
            (self.success, Status::Success),
            (self.failure, Status::Failure),
        ];
        results.into_iter().find(|(set, _)| *set != 0).map_or(Status::Skipped, |(_, status)| status)
    }
}

impl std::ops::BitOr for Statuses {
    type Output = Statuses;

    #[inline(always)]
    fn bitor(self, other: Statuses) -> Statuses {
        Statuses {
            running: self.running | other.running,
            success: self.success | other.success,
            failure: self.failure | other.failure,
        }
    }
}

impl std::ops::BitOrAssign for Statuses {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Statuses) {
        *self = *self | other;
    }
}
