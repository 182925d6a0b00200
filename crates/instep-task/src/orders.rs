//! What one agent has been told to do.

use std::collections::BTreeMap;
use std::hint::select_unpredictable;

use instep_core::{FieldError, Id, Reading};

use crate::Reason;

/// The most tasks that can be queued behind an agent's current task. With a full queue, the agent
/// is left out of further queued orders.
pub const MAX_QUEUED: usize = 16;

/// A token that says which leaf of a tree controls its agent. See [`Orders::take_charge`].
#[doc(alias = "ControlToken")]
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Charge(u16);

/// What an agent should be doing now: a task, what a leaf says, or nothing (the default).
#[doc(alias("CurrentTask", "ActiveTask"))]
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

/// The component that lets an agent be given tasks. It holds the agent's current task.
///
/// To start a task, pass an [`Order`](crate::Order) to [`Tasks::start`](crate::Tasks::start). The
/// built-in kinds of task are in the module `instep::orders`.
#[doc(alias("OrderQueue", "TaskSlot", "Commandable"))]
// Its fields are flat, with no payloads, so that loops over many agents need no branches.
#[instep_core::component("orders")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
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

    /// The agent's ordered task, whether or not the agent is following it now.
    #[inline]
    pub fn ordered(&self) -> Option<Id> {
        self.ordered
    }

    /// What the agent should be doing now. A leaf that is in charge, or that leaf's own task,
    /// suspends the ordered task.
    #[inline]
    pub fn duty(&self) -> Duty {
        let followed = select_unpredictable(self.followers > 0, self.ordered, None);
        let task = select_unpredictable(self.is_led, self.own, followed);
        Duty { task, charge: Charge(self.charge.0 * u16::from(self.is_led)) }
    }

    /// Whether the agent is obedient, or some leaf wants its ordered task followed.
    #[inline]
    #[doc(hidden)]
    pub fn is_followed(&self) -> bool {
        self.followers > 0
    }

    /// Call this when a leaf starts to follow the ordered task. Pair it with [`Orders::unfollow`].
    #[inline]
    pub fn follow(&mut self) {
        self.followers = self.followers.saturating_add(1);
    }

    /// Call this when a leaf that called [`Orders::follow`] ends or is halted. The agent goes on
    /// following if another such leaf is running.
    #[inline]
    pub fn unfollow(&mut self) {
        self.followers = self.followers.saturating_sub(1);
    }

    /// Gives a leaf control of the agent: to steer it, or to start a task of its own with
    /// [`Order::own`](crate::Order::own). An earlier leaf's task ends as superseded.
    #[inline]
    pub fn take_charge(&mut self) -> Charge {
        // Never 0, which is a leaf's memory before it starts.
        (self.is_led, self.own, self.charge) =
            (true, None, Charge(self.charge.0.wrapping_add(1).max(1)));
        self.charge
    }

    /// Call this when a leaf that took charge ends or is halted. It cancels the leaf's task. If a
    /// later leaf has taken charge since, nothing happens.
    #[inline]
    pub fn hand_back(&mut self, charge: Charge) {
        if charge == self.charge {
            self.dismiss_leaf(Reason::Cancelled);
        }
    }

    /// Why the leaf with this charge has lost control. `None` while it is still in charge.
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

/// A singleton with the tasks that are queued behind each agent's current task.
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

/// How a prototype writes [`Orders`].
#[instep_core::state]
pub(crate) struct OrdersForm {
    /// Without it, an agent is obedient unless it has a tree.
    obedient: Option<bool>,
}

impl OrdersForm {
    pub(crate) fn read(self, reading: &Reading<'_>) -> Result<Orders, FieldError> {
        let is_obedient = self.obedient.unwrap_or(!reading.has("mind"));
        Ok(if is_obedient { Orders::obedient() } else { Orders::with_tree() })
    }
}
