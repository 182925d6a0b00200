//! Starting and cancelling tasks.

use instep_core::{Asset, Id, Meter, Name, Now, SingleMut, Spawner};

use crate::request::{Mode, Request, Requests};
use crate::task::kind_name;
use crate::{Charge, Reason, Task, TaskKind, Template, Templates};

/// The work of putting one agent on a task, and of taking it off again.
const AGENT_WORK: u64 = 8;

/// The description of one new task: its kind and its agents. Pass it to [`Tasks::start`].
///
/// Three names are alike:
///
/// | Name | What it is |
/// |---|---|
/// | `Order` | This type: the argument that starts one task. It is not state. |
/// | [`Orders`](crate::Orders) | The component that lets an agent be given tasks, and holds its current task |
/// | `instep::orders` | The module with the built-in kinds of task, `MoveTo` and `ChaseAttack` |
#[doc(alias("TaskRequest", "NewTask"))]
#[derive(Clone, Debug)]
pub struct Order<K> {
    kind: K,
    agents: Vec<Id>,
    mode: Mode,
    timeout_ticks: Option<u32>,
}

impl<K: TaskKind> Order<K> {
    /// An order that replaces each agent's current task, and empties its queue.
    ///
    /// A repeated `Id` counts once. An entity that is gone, or has no [`Orders`](crate::Orders), is
    /// left out. With no agent left, the task ends at once as [`Reason::NoAgentsLeft`].
    pub fn new(kind: K, agents: impl IntoIterator<Item = Id>) -> Order<K> {
        let mut agents: Vec<Id> = agents.into_iter().collect();
        agents.sort_unstable();
        agents.dedup();
        Order { kind, agents, mode: Mode::Replace, timeout_ticks: None }
    }

    /// A task that a tree's leaf starts for its own agent. `charge` comes from
    /// [`Orders::take_charge`](crate::Orders::take_charge).
    pub fn own(kind: K, agent: Id, charge: Charge) -> Order<K> {
        Order { kind, agents: vec![agent], mode: Mode::Own(charge), timeout_ticks: None }
    }

    /// Queues the task behind each agent's other tasks, and replaces none of them.
    #[doc(alias("enqueue", "shift_click"))]
    #[must_use]
    pub fn queued(self) -> Order<K> {
        Order { mode: if self.mode == Mode::Replace { Mode::Queue } else { self.mode }, ..self }
    }

    /// Ends the task as [`Reason::TimedOut`] this many ticks after it is started.
    #[must_use]
    pub fn timeout(self, ticks: u32) -> Order<K> {
        Order { timeout_ticks: Some(ticks), ..self }
    }
}

/// Starts and cancels tasks, as a system parameter.
///
/// Calls take effect when the Tasks phase next begins, in the order that they were made. So a
/// handler's calls wait for the next tick, and handlers cannot start each other in an endless loop.
#[instep_core::params]
pub struct Tasks<'a> {
    requests: SingleMut<'a, Requests>,
    templates: Asset<'a, Templates>,
    spawner: Spawner<'a>,
    now: Now,
    meter: Meter,
}

impl Tasks<'_> {
    /// Creates a task with the template `T`, and returns the `Id` of its entity.
    ///
    /// # Panics
    /// If the template or the kind is not registered.
    #[track_caller]
    pub fn start<T: Template, K: TaskKind>(&mut self, order: Order<K>, payload: T::Payload) -> Id {
        let (template, kind) = (const { Name::new(T::KEY) }, kind_name::<K>());
        assert!(
            self.templates.templates.contains_key(&template),
            "the template `{template}` is not registered: add it with `TaskModule::template`"
        );
        if !self.templates.kinds.contains(&kind) {
            match self.templates.absent_kinds.get(&kind) {
                Some(module) => panic!(
                    "the kind of task `{kind}` needs the module `{module}`: add it to the game"
                ),
                None => panic!(
                    "the kind of task `{kind}` is not registered: add it with `TaskModule::kind`"
                ),
            }
        }
        self.meter.charge(AGENT_WORK * order.agents.len() as u64);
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
    #[track_caller]
    pub fn cancel(&mut self, task: Id) {
        self.end(task, Reason::Cancelled);
    }

    /// Ends a task, unless it has ended.
    #[track_caller]
    pub fn end(&mut self, task: Id, reason: Reason) {
        self.requests.0.push_back(Request::End { task, reason });
    }

    /// Takes one agent off a task, if it is on it. The agent starts its next queued task.
    #[track_caller]
    pub fn release(&mut self, task: Id, agent: Id, reason: Reason) {
        self.requests.0.push_back(Request::Release { task, agent, reason });
    }
}
