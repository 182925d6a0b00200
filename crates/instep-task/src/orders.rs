//! What one agent has been told to do.

use std::collections::BTreeMap;
use std::hint::select_unpredictable;

use instep_core::Id;

use crate::Reason;

/// The most orders that can wait behind an agent's present one. It takes no part in more.
pub const MAX_QUEUED: usize = 16;

/// Proof that a leaf took charge of its agent. A later leaf's replaces it.
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Charge(u16);

/// What an agent is to do now: a task, what a leaf says, or by default nothing.
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, Eq)]
pub struct Duty {
    task: Option<Id>,
    /// 0 unless a leaf is in charge.
    charge: Charge,
}

impl Duty {
    /// The task to carry out, if there is one.
    #[inline(always)]
    pub fn task(self) -> Option<Id> {
        self.task
    }

    /// The charge of the leaf that steers the agent itself, if one does.
    #[inline(always)]
    pub fn leaf(self) -> Option<Charge> {
        (self.task.is_none() & (self.charge.0 != 0)).then_some(self.charge)
    }
}

/// Without a branch, since it is asked of every agent in every tick.
impl PartialEq for Duty {
    #[inline(always)]
    fn eq(&self, other: &Duty) -> bool {
        (self.task == other.task) & (self.charge == other.charge)
    }
}

/// Lets an entity be given tasks.
// Its fields are flat, with no payloads, so that loops over many agents need no branches.
#[instep_core::component("orders")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orders {
    pub(crate) ordered: Option<Id>,
    /// The task of the leaf that has `charge`.
    pub(crate) own: Option<Id>,
    pub(crate) charge: Charge,
    /// How many running leaves want the ordered task followed.
    followers: u8,
    /// Whether that leaf is in charge, and if not how its task ended.
    pub(crate) is_led: bool,
    pub(crate) outcome: Reason,
}

impl Orders {
    /// For an agent whose tree says when to follow its task, by the `FollowTask` leaf.
    pub fn with_tree() -> Orders {
        Orders {
            ordered: None,
            followers: 0,
            is_led: false,
            charge: Charge::default(),
            own: None,
            outcome: Reason::Cancelled,
        }
    }

    /// For an agent that always follows its task.
    pub fn obedient() -> Orders {
        Orders { followers: 1, ..Orders::with_tree() }
    }

    /// The task that it was ordered to, whether or not it is following that now.
    #[inline]
    pub fn ordered(&self) -> Option<Id> {
        self.ordered
    }

    /// What it is to do now. A leaf in charge, or that leaf's task, suspends the ordered one.
    #[inline]
    pub fn duty(&self) -> Duty {
        let followed = select_unpredictable(self.followers > 0, self.ordered, None);
        let task = select_unpredictable(self.is_led, self.own, followed);
        Duty { task, charge: Charge(self.charge.0 * u16::from(self.is_led)) }
    }

    /// A leaf starts to follow the ordered task. Pair it with [`Orders::unfollow`].
    #[inline]
    pub fn follow(&mut self) {
        self.followers = self.followers.saturating_add(1);
    }

    /// That leaf has ended or was halted. Another that has started meanwhile still follows.
    #[inline]
    pub fn unfollow(&mut self) {
        self.followers = self.followers.saturating_sub(1);
    }

    /// A leaf takes charge of the agent: to steer it, or to start a task of its own with
    /// [`Order::own`](crate::Order::own). An earlier leaf's task ends as superseded.
    #[inline]
    pub fn take_charge(&mut self) -> Charge {
        // Never 0, which is a leaf's memory before it starts.
        (self.is_led, self.own, self.charge) =
            (true, None, Charge(self.charge.0.wrapping_add(1).max(1)));
        self.charge
    }

    /// That leaf has ended or was halted, so its task is cancelled. With a charge that has been
    /// replaced, nothing happens.
    #[inline]
    pub fn hand_back(&mut self, charge: Charge) {
        if charge == self.charge {
            self.dismiss_leaf(Reason::Cancelled);
        }
    }

    /// Why a leaf is no longer in charge; none while it is.
    #[inline]
    pub fn outcome(&self, charge: Charge) -> Option<Reason> {
        if charge == self.charge {
            (!self.is_led).then_some(self.outcome)
        } else {
            Some(Reason::Superseded)
        }
    }

    #[inline]
    pub(crate) fn dismiss_leaf(&mut self, outcome: Reason) {
        (self.is_led, self.own, self.outcome) = (false, None, outcome);
    }
}

/// The orders that wait behind each agent's present one. Few agents have any.
#[instep_core::singleton("tasks.queues")]
#[derive(Debug, Default)]
pub struct Queues(pub(crate) BTreeMap<Id, Vec<Id>>);

impl Queues {
    /// An agent's waiting tasks, the next one first.
    pub fn of(&self, agent: Id) -> &[Id] {
        self.0.get(&agent).map_or(&[], Vec::as_slice)
    }

    /// Takes out the first of an agent's waiting tasks that passes a test.
    pub(crate) fn take(&mut self, agent: Id, test: impl Fn(Id) -> bool) -> Option<Id> {
        let queue = self.0.get_mut(&agent)?;
        let task = queue.remove(queue.iter().position(|&task| test(task))?);
        if queue.is_empty() {
            self.0.remove(&agent);
        }
        Some(task)
    }
}
