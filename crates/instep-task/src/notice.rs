//! What happens to tasks, as handlers and watchers are told of it.

use instep_core::{Id, Name};

use crate::{Reason, Task};

/// The sender, a task, has begun.
#[instep_core::event("tasks.started", unlisted)]
pub(crate) struct Started {
    pub(crate) template: Name,
    pub(crate) kind: Name,
}

#[instep_core::state]
#[derive(Clone, Debug)]
pub(crate) enum NoticeKind {
    Tick,
    Event { agent: Option<Id>, event: Vec<u8> },
    End(Reason),
}

/// One call of a template's handler. Watchers get the same, as an event.
#[instep_core::event("tasks.notice", unlisted)]
#[derive(Clone, Debug)]
pub(crate) struct Notice {
    pub(crate) task: Id,
    pub(crate) template: Name,
    pub(crate) kind: Name,
    pub(crate) news: NoticeKind,
}

impl Notice {
    pub(crate) fn new(id: Id, task: &Task, news: NoticeKind) -> Notice {
        Notice { task: id, template: task.template, kind: task.kind, news }
    }

    pub(crate) fn order(&self) -> (Id, u8, bool, Option<Id>) {
        match self.news {
            NoticeKind::Tick => (self.task, 0, false, None),
            NoticeKind::Event { agent, .. } => (self.task, 1, agent.is_none(), agent),
            NoticeKind::End(_) => (self.task, 2, false, None),
        }
    }
}
