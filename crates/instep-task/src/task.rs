//! A task is an entity: this component, its kind's, and its template's payload.

use instep_core::{Component, Id, Name, State, Tick};

/// A kind of task, such as MoveTo. The type is the component that holds the task's own data.
///
/// The kind's systems run in the Tasks phase. They act on the agents whose
/// [`Orders::duty`](crate::Orders::duty) is such a task, and report through
/// [`Progress`](crate::Progress).
pub trait TaskKind: Component + State {
    /// What a task of this kind reports while it runs.
    type Event: State;
}

pub(crate) const fn kind_name<K: TaskKind>() -> Name {
    const { Name::new(K::KEY) }
}

/// Why a task ended, or let an agent go.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reason {
    /// The task was completed.
    Done,
    /// The task was cancelled.
    Cancelled,
    /// A newer order took its agents.
    Superseded,
    /// Its agents are gone, or it never had any.
    NoAgentsLeft,
    /// No route leads to the goal.
    Unreachable,
    /// The target got away.
    TargetLost,
    /// The task's timeout passed.
    TimedOut,
}

/// A long-running order to a group of agents, as a component of the task's own entity.
#[doc(alias("job", "activity"))]
#[instep_core::component("task")]
#[derive(Clone, Debug)]
pub struct Task {
    pub(crate) template: Name,
    pub(crate) kind: Name,
    /// All that it was given, rising. Whether one is still on it, that agent's orders say.
    pub(crate) given: Vec<Id>,
    pub(crate) remaining: u32,
    pub(crate) finished: u32,
    pub(crate) started: Tick,
    pub(crate) taken_up: Option<Tick>,
    pub(crate) deadline: Option<Tick>,
    /// Whether a leaf started it, for its own agent.
    pub(crate) is_own: bool,
    /// It stays until its handlers have heard of this.
    pub(crate) ended: Option<Reason>,
}

impl Task {
    /// Its template's key.
    pub fn template(&self) -> &str {
        self.template.as_str()
    }

    /// Its kind's key.
    pub fn kind(&self) -> &str {
        self.kind.as_str()
    }

    /// The agents that the task was given, in `Id` order. Some may have been released, or be gone.
    pub fn given(&self) -> &[Id] {
        &self.given
    }

    /// How many agents are still on the task, including agents that have it queued.
    pub fn remaining(&self) -> u32 {
        self.remaining
    }

    /// How many agents were released as [`Reason::Done`].
    pub fn finished(&self) -> u32 {
        self.finished
    }

    /// Why the task ended, if it has. An ended task is despawned after its handlers have run.
    pub fn ended(&self) -> Option<Reason> {
        self.ended
    }

    /// The tick in which it was started.
    pub fn started(&self) -> Tick {
        self.started
    }

    /// The first tick in which this was some agent's current task. `None` while all have it queued.
    pub fn taken_up(&self) -> Option<Tick> {
        self.taken_up
    }

    pub(crate) fn lose_agent(&mut self, reason: Reason) {
        self.remaining = self.remaining.saturating_sub(1);
        self.finished = self.finished.saturating_add((reason == Reason::Done).into());
        // A group has got there even if its last straggler dies on the way.
        let reason =
            if reason == Reason::NoAgentsLeft && self.finished > 0 { Reason::Done } else { reason };
        self.ended = (self.remaining == 0).then_some(reason);
    }
}
