//! What the module reports to the viewer and to `events`: each task's start and end.

use instep_core::engine::sent;
use instep_core::{Id, Name, Sent, View};

use crate::notice::{Notice, NoticeKind, Started};
use crate::{Reason, Task};

#[instep_core::event("instep.task_started", sentence = TaskStarted::sentence)]
pub(crate) struct TaskStarted {
    task: Id,
    template: Name,
    kind: Name,
    /// Empty if the task ended in the same tick.
    agents: Vec<Id>,
}

impl TaskStarted {
    pub(crate) fn report(view: &View) -> Vec<TaskStarted> {
        let report = |started: &Sent<Started>| {
            let (task, Started { template, kind }) = (started.sender()?, &**started);
            let agents = view.get::<Task>(task).map_or_else(Vec::new, |task| task.given.clone());
            Some(TaskStarted { task, template: *template, kind: *kind, agents })
        };
        sent(view).iter().filter_map(report).collect()
    }

    fn sentence(&self) -> String {
        let agents = match &self.agents[..] {
            [] => String::new(),
            [one] => format!(", for {one}"),
            many => format!(", for {} agents", many.len()),
        };
        format!("task {} ({}, {}) started{agents}", self.task, self.template, self.kind)
    }
}

#[instep_core::event(
    "instep.task_ended",
    sentence = "task {task} ({template}, {kind}) ended: {reason}"
)]
pub(crate) struct TaskEnded {
    task: Id,
    template: Name,
    kind: Name,
    reason: Reason,
}

impl TaskEnded {
    pub(crate) fn report(view: &View) -> Vec<TaskEnded> {
        let report = |&Notice { task, template, kind, ref news }: &Notice| match *news {
            NoticeKind::End(reason) => Some(TaskEnded { task, template, kind, reason }),
            _ => None,
        };
        view.events().filter_map(report).collect()
    }
}
