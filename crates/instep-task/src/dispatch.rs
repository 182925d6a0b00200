//! Calls the handlers, at the end of the Tasks phase: by task `Id`, and then by agent `Id`.
//!
//! A template's handlers are ordinary effect handlers. To keep one order across all templates,
//! `call_next` sends one call, and then an effect that makes it run again for the next.

use std::collections::VecDeque;

use instep_core::{Asset, Emit, EmitAny, Id, Sent, SingleMut, Spawner};

use crate::assignment::Assignments;
use crate::notice::{Notice, NoticeKind};
use crate::progress::Reports;
use crate::{Task, Templates};

#[instep_core::singleton("tasks.agenda")]
#[derive(Default)]
pub(crate) struct CallQueue {
    /// The calls still to be made in this tick.
    calls: VecDeque<Notice>,
    /// The tasks whose ends are among them, rising.
    ending: Vec<Id>,
    /// The ends of tasks that the game despawned, to be told when handlers next run.
    orphans: Vec<Notice>,
}

impl CallQueue {
    /// A task is being despawned. Unless its end is told in this tick, it is in the next.
    pub(crate) fn orphan(&mut self, id: Id, task: &Task) {
        if let (Some(reason), Err(_)) = (task.ended, self.ending.binary_search(&id)) {
            self.orphans.push(Notice::new(id, task, NoticeKind::End(reason)));
        }
    }
}

#[instep_core::effect("tasks.conclude")]
pub(crate) struct QueueCalls;

#[instep_core::effect("tasks.next")]
pub(crate) enum Next {
    Call,
    /// The ended tasks have been despawned.
    Done,
}

pub(crate) fn queue_calls(
    _: &Sent<QueueCalls>,
    mut assignments: Assignments<'_>,
    (mut reports, mut queue): (SingleMut<'_, Reports>, SingleMut<'_, CallQueue>),
    templates: Asset<'_, Templates>,
    mut next: Emit<'_, Next>,
) {
    let mut notices = std::mem::take(&mut queue.orphans);
    for report in std::mem::take(&mut reports.events) {
        let news = NoticeKind::Event { agent: report.agent, event: report.event };
        notices.extend(
            assignments.tasks.get_mut(report.task).map(|(id, task)| Notice::new(id, task, news)),
        );
    }
    reports.requests.drain(..).for_each(|request| assignments.apply(request));
    for (id, task) in assignments.tasks.iter_mut() {
        match task.ended {
            Some(reason) => {
                notices.push(Notice::new(id, task, NoticeKind::End(reason)));
                queue.ending.push(id);
            }
            None if task.remaining > 0 && templates.hears_ticks(task) => {
                notices.push(Notice::new(id, task, NoticeKind::Tick))
            }
            None => {}
        }
    }
    notices.sort_by_key(Notice::order);
    if !notices.is_empty() {
        queue.calls = notices.into();
        next.send(Next::Call);
    }
}

pub(crate) fn call_next(
    next: &Sent<Next>,
    mut queue: SingleMut<'_, CallQueue>,
    templates: Asset<'_, Templates>,
    mut emit: EmitAny<'_>,
    mut spawner: Spawner<'_>,
) {
    if let Next::Done = **next {
        return queue.ending.clear();
    }
    while let Some(notice) = queue.calls.pop_front() {
        let is_called = templates.call(&notice, &mut emit);
        if !matches!(notice.news, NoticeKind::Tick) {
            emit.send(notice);
        }
        if is_called {
            return emit.send(Next::Call);
        }
    }
    queue.ending.iter().for_each(|&task| spawner.despawn(task));
    emit.send(Next::Done);
}
