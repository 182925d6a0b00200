//! Who is on which task. Every change to that goes through here.

use instep_core::{Emit, Id, Leaving, Name, Now, Query, SingleMut};

use crate::agenda::{Agenda, Conclude};

use crate::request::{Mode, Request, Requests};
use crate::{MAX_QUEUED, Orders, Queues, Reason, Task};

/// A task has begun.
#[instep_core::event("tasks.started")]
pub(crate) struct Started {
    pub(crate) template: Name,
    pub(crate) kind: Name,
}

#[instep_core::params]
pub(crate) struct Roster<'a> {
    pub(crate) tasks: Query<'a, (Id, &'static mut Task)>,
    agents: Query<'a, &'static mut Orders>,
    queues: SingleMut<'a, Queues>,
    now: Now,
}

impl Roster<'_> {
    pub(crate) fn apply(&mut self, request: Request) {
        match request {
            Request::Start { task, mode } => self.start(task, mode),
            Request::End { task, reason } => self.end(task, reason),
            Request::Release { task, agent, reason } => self.release(task, agent, reason),
        }
    }

    fn running(&mut self, task: Id) -> Option<&mut Task> {
        self.tasks.get_mut(task).map(|(_, task)| task).filter(|task| task.ended.is_none())
    }

    fn start(&mut self, id: Id, mode: Mode) {
        let Some(mut given) = self.running(id).map(|task| std::mem::take(&mut task.given)) else {
            return;
        };
        given.retain(|&agent| self.enlist(id, agent, mode));
        let Some(task) = self.running(id) else { return };
        let reason = if task.is_own { Reason::Cancelled } else { Reason::NoAgentsLeft };
        (task.remaining, task.ended) = (given.len() as u32, given.is_empty().then_some(reason));
        task.given = given;
    }

    fn enlist(&mut self, task: Id, agent: Id, mode: Mode) -> bool {
        let Some(orders) = self.agents.get_mut(agent) else { return false };
        match (mode, orders.ordered) {
            (Mode::Own(charge), _) if orders.duty().leaf() == Some(charge) => {
                orders.own = Some(task);
                self.take_up(task);
            }
            (Mode::Own(_), _) => return false,
            (Mode::Queue, Some(_)) if self.queues.of(agent).len() >= MAX_QUEUED => return false,
            (Mode::Queue, Some(_)) => self.queues.0.entry(agent).or_default().push(task),
            (Mode::Queue | Mode::Replace, earlier) => {
                orders.ordered = Some(task);
                let queued = self.queues.0.remove(&agent).unwrap_or_default();
                earlier
                    .into_iter()
                    .chain(queued)
                    .for_each(|earlier| self.lose_agent(earlier, Reason::Superseded));
                self.take_up(task);
            }
        }
        true
    }

    fn take_up(&mut self, task: Id) {
        let now = *self.now;
        self.running(task).into_iter().for_each(|task| _ = task.taken_up.get_or_insert(now));
    }

    /// Takes a task out of an agent's orders, and says whether it was in them.
    fn dismiss(&mut self, task: Id, agent: Id, reason: Reason) -> bool {
        match self.agents.get_mut(agent) {
            Some(orders) if orders.own == Some(task) => orders.dismiss_leaf(reason),
            Some(orders) if orders.ordered == Some(task) => {
                orders.ordered = self.queues.take(agent, |_| true);
                orders.ordered.into_iter().for_each(|next| self.take_up(next));
            }
            _ => return self.queues.take(agent, |queued| queued == task).is_some(),
        }
        true
    }

    fn release(&mut self, task: Id, agent: Id, reason: Reason) {
        if self.dismiss(task, agent, reason) {
            self.lose_agent(task, reason);
        }
    }

    fn lose_agent(&mut self, task: Id, reason: Reason) {
        let Some(task) = self.running(task) else { return };
        task.remaining = task.remaining.saturating_sub(1);
        task.finished = task.finished.saturating_add((reason == Reason::Done).into());
        // A group has got there even if its last straggler dies on the way.
        let reason =
            if reason == Reason::NoAgentsLeft && task.finished > 0 { Reason::Done } else { reason };
        task.ended = (task.remaining == 0).then_some(reason);
    }

    fn end(&mut self, id: Id, reason: Reason) {
        let Some(task) = self.running(id) else { return };
        (task.ended, task.remaining) = (Some(reason), 0);
        for agent in task.given.clone() {
            self.dismiss(id, agent, reason);
        }
    }

    /// The tasks that end of themselves: those out of time, and those whose leaf has let go.
    fn lapsed(&mut self) -> Vec<Request> {
        let lapse = |(id, task): (Id, &mut Task)| {
            let own =
                task.given.first().filter(|_| task.is_own).map(|&agent| {
                    self.agents.get_mut(agent).map(|orders| (orders.is_led, orders.own))
                });
            let reason = match own {
                _ if task.ended.is_some() => return None,
                Some(None) => Reason::NoAgentsLeft,
                Some(Some((false, _))) => Reason::Cancelled,
                Some(own) if own != Some((true, Some(id))) => Reason::Superseded,
                _ if task.deadline.is_some_and(|deadline| deadline <= *self.now) => {
                    Reason::TimedOut
                }
                _ => return None,
            };
            Some(Request::End { task: id, reason })
        };
        self.tasks.iter_mut().filter_map(lapse).collect()
    }
}

/// The one point at which starts and cancels take effect.
pub(crate) fn admit(
    mut roster: Roster<'_>,
    mut requests: SingleMut<'_, Requests>,
    (mut started, mut conclude): (Emit<'_, Started>, Emit<'_, Conclude>),
) {
    for request in requests.0.drain(..) {
        if let Request::Start { task, .. } = request
            && let Some((_, task)) = roster.tasks.get_mut(task)
        {
            started.send(Started { template: task.template, kind: task.kind });
        }
        roster.apply(request);
    }
    roster.lapsed().into_iter().for_each(|request| roster.apply(request));
    conclude.send(Conclude);
}

/// Takes agents that are about to be despawned off their tasks, and frees the agents of a task
/// that the game despawns.
pub(crate) fn strike_off(
    leaving: Leaving<'_>,
    mut roster: Roster<'_>,
    mut agenda: SingleMut<'_, Agenda>,
) {
    for id in leaving.iter() {
        if let Some(&mut Orders { ordered, own, .. }) = roster.agents.get_mut(id) {
            let queued = roster.queues.0.remove(&id).unwrap_or_default();
            ordered
                .into_iter()
                .chain(own)
                .chain(queued)
                .for_each(|task| roster.lose_agent(task, Reason::NoAgentsLeft));
        }
        roster.end(id, Reason::Cancelled);
        if let Some((_, task)) = roster.tasks.get_mut(id) {
            agenda.orphan(id, task);
        }
    }
}
