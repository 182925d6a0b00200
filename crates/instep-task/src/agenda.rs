//! Calls the handlers, at the end of the Tasks phase: by task `Id`, and then by agent `Id`.
//!
//! A template's handlers are ordinary effect handlers. To keep one order across all templates,
//! the agenda sends one call, and then an effect that brings it back for the next.

use std::collections::VecDeque;

use instep_core::{Asset, Emit, EmitAny, Id, Name, Sent, SingleMut, Spawner};

use crate::admit::Roster;
use crate::progress::Reports;
use crate::{Reason, Task, Templates};

#[instep_core::state]
#[derive(Clone, Debug)]
pub(crate) enum News {
    Tick,
    Event { agent: Option<Id>, event: Vec<u8> },
    End(Reason),
}

/// One thing for a template to hear. Local parts hear the same, as an event.
#[instep_core::event("tasks.notice")]
#[derive(Clone, Debug)]
pub(crate) struct Notice {
    pub(crate) task: Id,
    pub(crate) template: Name,
    pub(crate) kind: Name,
    pub(crate) news: News,
}

impl Notice {
    fn new(id: Id, task: &Task, news: News) -> Notice {
        Notice { task: id, template: task.template, kind: task.kind, news }
    }

    fn order(&self) -> (Id, u8, bool, Option<Id>) {
        match self.news {
            News::Tick => (self.task, 0, false, None),
            News::Event { agent, .. } => (self.task, 1, agent.is_none(), agent),
            News::End(_) => (self.task, 2, false, None),
        }
    }
}

#[instep_core::singleton("tasks.agenda")]
#[derive(Default)]
pub(crate) struct Agenda {
    /// The calls still to be made in this tick.
    calls: VecDeque<Notice>,
    /// The tasks whose ends are among them, rising.
    ending: Vec<Id>,
    /// The ends of tasks that the game despawned, to be told when handlers next run.
    orphans: Vec<Notice>,
}

impl Agenda {
    /// A task is being despawned. Unless its end is told in this tick, it is in the next.
    pub(crate) fn orphan(&mut self, id: Id, task: &Task) {
        if let (Some(reason), Err(_)) = (task.ended, self.ending.binary_search(&id)) {
            self.orphans.push(Notice::new(id, task, News::End(reason)));
        }
    }
}

#[instep_core::effect("tasks.conclude")]
pub(crate) struct Conclude;

#[instep_core::effect("tasks.next")]
pub(crate) enum Next {
    Call,
    /// The ended tasks have been despawned.
    Done,
}

pub(crate) fn conclude(
    _: &Sent<Conclude>,
    mut roster: Roster<'_>,
    (mut reports, mut agenda): (SingleMut<'_, Reports>, SingleMut<'_, Agenda>),
    templates: Asset<'_, Templates>,
    mut next: Emit<'_, Next>,
) {
    let mut notices = std::mem::take(&mut agenda.orphans);
    for report in std::mem::take(&mut reports.events) {
        let news = News::Event { agent: report.agent, event: report.event };
        notices.extend(
            roster.tasks.get_mut(report.task).map(|(id, task)| Notice::new(id, task, news)),
        );
    }
    reports.requests.drain(..).for_each(|request| roster.apply(request));
    for (id, task) in roster.tasks.iter_mut() {
        match task.ended {
            Some(reason) => {
                notices.push(Notice::new(id, task, News::End(reason)));
                agenda.ending.push(id);
            }
            None if task.remaining > 0 && templates.hears_ticks(task) => {
                notices.push(Notice::new(id, task, News::Tick))
            }
            None => {}
        }
    }
    notices.sort_by_key(Notice::order);
    if !notices.is_empty() {
        agenda.calls = notices.into();
        next.send(Next::Call);
    }
}

pub(crate) fn call_next(
    next: &Sent<Next>,
    mut agenda: SingleMut<'_, Agenda>,
    templates: Asset<'_, Templates>,
    mut emit: EmitAny<'_>,
    mut spawner: Spawner<'_>,
) {
    if let Next::Done = **next {
        return agenda.ending.clear();
    }
    while let Some(notice) = agenda.calls.pop_front() {
        let is_called = templates.call(&notice, &mut emit);
        if !matches!(notice.news, News::Tick) && templates.has_local_part(notice.template) {
            emit.send(notice);
        }
        if is_called {
            return emit.send(Next::Call);
        }
    }
    agenda.ending.iter().for_each(|&task| spawner.despawn(task));
    emit.send(Next::Done);
}
