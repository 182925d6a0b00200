//! Who is on which task. Every change to that goes through here.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering};

use instep_core::{Id, Now, Query, SingleMut, prefetch};

use crate::request::{Mode, Request};
use crate::{MAX_QUEUED, Orders, Queues, Reason, Task};

const ORDERS_AHEAD: usize = 128;

/// The tasks, and the agents that they can be assigned to.
#[instep_core::params]
pub(crate) struct Assignments<'a> {
    pub(crate) tasks: Query<'a, (Id, &'static mut Task)>,
    agents: Query<'a, &'static mut Orders>,
    queues: SingleMut<'a, Queues>,
    now: Now,
}

impl Assignments<'_> {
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
        given.retain(|&agent| self.assign(id, agent, mode));
        let Some(task) = self.running(id) else { return };
        let reason = if task.is_own { Reason::Cancelled } else { Reason::NoAgentsLeft };
        (task.remaining, task.ended) = (given.len() as u32, given.is_empty().then_some(reason));
        task.given = given;
    }

    fn assign(&mut self, task: Id, agent: Id, mode: Mode) -> bool {
        let Some(orders) = self.agents.get_mut(agent) else { return false };
        match (mode, orders.ordered) {
            (Mode::Own(charge), _) if orders.duty().leaf() == Some(charge) => {
                orders.own = Some(task);
                self.mark_taken_up(task);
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
                self.mark_taken_up(task);
            }
        }
        true
    }

    fn mark_taken_up(&mut self, task: Id) {
        let now = *self.now;
        self.running(task).into_iter().for_each(|task| _ = task.taken_up.get_or_insert(now));
    }

    /// Takes a task out of an agent's orders, and says whether it was in them.
    fn unassign(&mut self, task: Id, agent: Id, reason: Reason) -> bool {
        match self.agents.get_mut(agent) {
            Some(orders) if orders.own == Some(task) => orders.dismiss_leaf(reason),
            Some(orders) if orders.ordered == Some(task) => {
                orders.ordered = self.queues.take(agent, |_| true);
                orders.ordered.into_iter().for_each(|next| self.mark_taken_up(next));
            }
            _ => return self.queues.take(agent, |queued| queued == task).is_some(),
        }
        true
    }

    fn release(&mut self, task: Id, agent: Id, reason: Reason) {
        if self.unassign(task, agent, reason) {
            self.lose_agent(task, reason);
        }
    }

    fn lose_agent(&mut self, task: Id, reason: Reason) {
        self.running(task).into_iter().for_each(|task| task.lose_agent(reason));
    }

    /// Takes an agent that is being despawned off all its tasks.
    pub(crate) fn remove_agent(&mut self, agent: Id) {
        let Some(&mut Orders { ordered, own, .. }) = self.agents.get_mut(agent) else { return };
        let queued = self.queues.0.remove(&agent).unwrap_or_default();
        for task in ordered.into_iter().chain(own).chain(queued) {
            self.lose_agent(task, Reason::NoAgentsLeft);
        }
    }

    /// Whether the agents' orders and the tasks' counts agree. A game can remove or overwrite an
    /// agent's `Orders` at any time, and only this sum shows it.
    pub(crate) fn is_balanced(&mut self) -> bool {
        let weight = |task: Id| i64::from(task.get() as u32 | 1 << 31);
        // No chunk's sum can overflow, so this loop is quicker than that of `Query::sum`.
        let current = AtomicI64::new(0);
        self.agents.for_each_chunk(|chunk| {
            let (_, orders) = chunk.into_columns();
            let term = |orders: &Orders| {
                let number = orders.ordered.map_or(0, Id::get);
                i64::from(number as u32 | u32::from(number != 0) << 31)
            };
            let (eights, rest) = orders.as_chunks::<8>();
            let of_eight = |eight: &[Orders; 8]| {
                (0..8).step_by(2).for_each(|row| prefetch(eight, row + ORDERS_AHEAD));
                eight.iter().map(term).sum::<i64>()
            };
            let sum = eights.iter().map(of_eight).chain(rest.iter().map(term)).sum();
            current.fetch_add(sum, Ordering::Relaxed);
        });
        let current = current.into_inner();
        let queued: i64 = self.queues.0.values().flatten().copied().map(weight).sum();
        let counted = self.tasks.sum(|(id, task)| {
            weight(id).saturating_mul(i64::from(task.remaining) * i64::from(!task.is_own))
        });
        current.saturating_add(queued) == counted
    }

    /// Takes the agents that no longer hold a task off it. `holders` are all that have `Orders`.
    #[cold]
    pub(crate) fn reconcile(&mut self, holders: impl Iterator<Item = Id>) {
        let (mut counts, mut queues) = (BTreeMap::<Id, u32>::new(), BTreeMap::new());
        for agent in holders {
            let Some(orders) = self.agents.get_mut(agent) else { continue };
            let Some(current) = orders.ordered else { continue };
            let is_given = |(_, task): (Id, &mut Task)| {
                task.remaining > 0 && !task.is_own && task.given.binary_search(&agent).is_ok()
            };
            if !self.tasks.get_mut(current).is_some_and(is_given) {
                orders.ordered = None;
                continue;
            }
            let queue = self.queues.0.remove(&agent);
            let held = queue.iter().flatten().chain([&current]);
            held.for_each(|&task| *counts.entry(task).or_default() += 1);
            queues.extend(queue.map(|queue| (agent, queue)));
        }
        self.queues.0 = queues;
        for (id, task) in self.tasks.iter_mut().filter(|(_, task)| !task.is_own) {
            let count = counts.get(&id).copied().unwrap_or(0);
            if count < task.remaining {
                task.remaining = count + 1;
                task.lose_agent(Reason::NoAgentsLeft);
            } else {
                task.remaining = count;
            }
        }
    }

    pub(crate) fn end(&mut self, id: Id, reason: Reason) {
        let Some(task) = self.running(id) else { return };
        (task.ended, task.remaining) = (Some(reason), 0);
        for agent in task.given.clone() {
            self.unassign(id, agent, reason);
        }
    }

    /// Requests to end the tasks that have timed out, and those whose leaf has stopped waiting.
    pub(crate) fn expired(&mut self) -> Vec<Request> {
        let expire = |(id, task): (Id, &mut Task)| {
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
        self.tasks.iter_mut().filter_map(expire).collect()
    }
}
