//! Tasks' events and ends, for any watcher.

use instep_core::{Id, View};

use crate::notice::{Notice, NoticeKind};
use crate::progress::decode;
use crate::task::kind_name;
use crate::{Reason, TaskKind, Templates};

/// An event or the end of a task, as a [`Watcher`](instep_core::Watcher) sees it after the tick.
#[doc(alias = "TaskEvent")]
pub struct Heard<'a> {
    notice: &'a Notice,
    view: &'a View,
}

impl<'a> Heard<'a> {
    /// The events and ends of all tasks in the last tick, in the order that handlers got them.
    pub fn all(view: &'a View) -> impl Iterator<Item = Heard<'a>> {
        view.events::<Notice>().map(move |notice| Heard { notice, view })
    }

    /// The task's entity.
    pub fn task(&self) -> Id {
        self.notice.task
    }

    /// The key of the task's template.
    pub fn template(&self) -> &'a str {
        self.notice.template.as_str()
    }

    /// If this is an event of a task of the kind `K`: the agent that it is about, and the event.
    pub fn event<K: TaskKind>(&self) -> Option<(Option<Id>, K::Event)> {
        match &self.notice.news {
            NoticeKind::Event { agent, event } if self.notice.kind == kind_name::<K>() => {
                Some((*agent, decode::<K>(event, self.view.asset::<Templates>().event_versions)?))
            }
            _ => None,
        }
    }

    /// If this is the task's end: the reason.
    pub fn end(&self) -> Option<Reason> {
        if let NoticeKind::End(reason) = self.notice.news { Some(reason) } else { None }
    }
}
