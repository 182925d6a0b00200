//! Tasks' events and ends, for any watcher.

use instep_core::{Id, View};

use crate::notice::{Notice, NoticeKind};
use crate::progress::decode;
use crate::task::kind_name;
use crate::{Reason, TaskKind};

/// An event or the end of a task, as a [`Watcher`](instep_core::Watcher) sees it after the tick.
#[doc(alias = "TaskEvent")]
pub struct Heard<'a>(&'a Notice);

impl<'a> Heard<'a> {
    /// The events and ends of all tasks in the last tick, in the order that handlers got them.
    pub fn all(view: &'a View) -> impl Iterator<Item = Heard<'a>> {
        view.events::<Notice>().map(Heard)
    }

    /// The task's entity.
    pub fn task(&self) -> Id {
        self.0.task
    }

    /// The key of the task's template.
    pub fn template(&self) -> &'a str {
        self.0.template.as_str()
    }

    /// If this is an event of a task of the kind `K`: the agent that it is about, and the event.
    pub fn event<K: TaskKind>(&self) -> Option<(Option<Id>, K::Event)> {
        match &self.0.news {
            NoticeKind::Event { agent, event } if self.0.kind == kind_name::<K>() => {
                Some((*agent, decode::<K>(event)?))
            }
            _ => None,
        }
    }

    /// If this is the task's end: the reason.
    pub fn end(&self) -> Option<Reason> {
        if let NoticeKind::End(reason) = self.0.news { Some(reason) } else { None }
    }
}
