//! Starting and cancelling tasks.

use std::collections::VecDeque;

use instep_core::{Asset, Id, Name, Now, SingleMut, Spawner};

use crate::task::kind_name;
use crate::{Charge, Reason, Task, TaskKind, Template, Templates};

#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Replace,
    Queue,
    Own(Charge),
}

/// Who a task is for, and what it is.
#[derive(Clone, Debug)]
pub struct Order<K> {
    kind: K,
    agents: Vec<Id>,
    mode: Mode,
    timeout_ticks: Option<u32>,
}

impl<K: TaskKind> Order<K> {
    /// An order that replaces its agents' present ones, and empties their queues.
    ///
    /// A repeated `Id` counts once. One that is gone, or has no [`Orders`](crate::Orders), is left
    /// out. With none left the task ends at once, as [`Reason::NoAgentsLeft`].
    pub fn new(kind: K, agents: impl IntoIterator<Item = Id>) -> Order<K> {
        let mut agents: Vec<Id> = agents.into_iter().collect();
        agents.sort_unstable();
        agents.dedup();
        Order { kind, agents, mode: Mode::Replace, timeout_ticks: None }
    }

    /// A leaf's task for its own agent, by the charge from
    /// [`Orders::take_charge`](crate::Orders::take_charge).
    pub fn own(kind: K, agent: Id, charge: Charge) -> Order<K> {
        Order { kind, agents: vec![agent], mode: Mode::Own(charge), timeout_ticks: None }
    }

    /// Puts it behind each agent's other orders.
    #[must_use]
    pub fn queued(self) -> Order<K> {
        Order { mode: if self.mode == Mode::Replace { Mode::Queue } else { self.mode }, ..self }
    }

    /// Ends it as [`Reason::TimedOut`] this many ticks after it is started.
    #[must_use]
    pub fn timeout(self, ticks: u32) -> Order<K> {
        Order { timeout_ticks: Some(ticks), ..self }
    }
}

#[instep_core::state]
#[derive(Clone, Copy, Debug)]
pub(crate) enum Request {
    Start { task: Id, mode: Mode },
    End { task: Id, reason: Reason },
    Release { task: Id, agent: Id, reason: Reason },
}

/// What has been asked for, and waits for the next Tasks phase. It is state, like all work in flight.
#[instep_core::singleton("tasks.requests")]
#[derive(Default)]
pub struct Requests(pub(crate) VecDeque<Request>);

/// Starts and cancels tasks, as a system parameter.
///
/// What is asked takes effect at one point: when the Tasks phase next begins, in the order asked.
/// So what a handler asks for waits for the next tick, and no chain of handlers can spin.
#[instep_core::params]
pub struct Tasks<'a> {
    requests: SingleMut<'a, Requests>,
    templates: Asset<'a, Templates>,
    spawner: Spawner<'a>,
    now: Now,
}

impl Tasks<'_> {
    /// Creates a task, records the key of the template `T` in it, and gives its `Id`.
    ///
    /// # Panics
    /// If the template or the kind is not registered.
    pub fn start<T: Template, K: TaskKind>(&mut self, order: Order<K>, payload: T::Payload) -> Id {
        let (template, kind) = (const { Name::new(T::KEY) }, kind_name::<K>());
        assert!(
            self.templates.templates.contains_key(&template),
            "the template `{template}` is not registered"
        );
        assert!(
            self.templates.kinds.contains(&kind),
            "the kind of task `{kind}` is not registered"
        );
        let task = Task {
            template,
            kind,
            given: order.agents,
            remaining: 0,
            finished: 0,
            started: *self.now,
            taken_up: None,
            deadline: order.timeout_ticks.map(|ticks| *self.now + ticks),
            is_own: matches!(order.mode, Mode::Own(_)),
            ended: None,
        };
        let task = self.spawner.spawn((task, order.kind, payload));
        self.requests.0.push_back(Request::Start { task, mode: order.mode });
        task
    }

    /// Ends a task as [`Reason::Cancelled`], unless it has ended.
    pub fn cancel(&mut self, task: Id) {
        self.end(task, Reason::Cancelled);
    }

    /// Ends a task, unless it has ended.
    pub fn end(&mut self, task: Id, reason: Reason) {
        self.requests.0.push_back(Request::End { task, reason });
    }

    /// Lets one agent go, if the task has it. The agent starts its next order.
    pub fn release(&mut self, task: Id, agent: Id, reason: Reason) {
        self.requests.0.push_back(Request::Release { task, agent, reason });
    }
}
