//! What a scene says about its subject's tasks, or about a subject that is a task.

use instep_core::{Id, Scene, View};

use crate::{Orders, Queues, Task};

pub(crate) fn paint(view: &View, scene: &mut Scene) {
    let Some(subject) = scene.subject() else { return };
    if let Some(task) = view.get::<Task>(subject) {
        describe(view, scene, "Task", subject, None);
        let is_on_it = |&agent: &Id| {
            let orders = view.get::<Orders>(agent);
            orders.is_some_and(|orders| [orders.ordered, orders.own].contains(&Some(subject)))
        };
        scene.relate(task.given.iter().copied().filter(is_on_it));
    }
    let Some(orders) = view.get::<Orders>(subject) else { return };
    let queue = view.single::<Queues>().of(subject);
    if !queue.is_empty() {
        let panel = scene.panel("Queued tasks");
        for &id in queue {
            let known = view.get::<Task>(id);
            panel.fact(known.map_or("", Task::template), id);
        }
    }
    let state = |task| if orders.duty().task() == Some(task) { "followed" } else { "suspended" };
    match orders.ordered {
        Some(task) => describe(view, scene, "Task", task, Some(state(task))),
        None => _ = scene.panel("Task").fact("task", "none"),
    }
    if let Some(task) = orders.own {
        describe(view, scene, "Its tree's own task", task, Some(state(task)));
    }
}

fn describe(view: &View, scene: &mut Scene, title: &str, id: Id, state: Option<&str>) {
    let panel = scene.panel(title);
    match state {
        Some(state) => panel.fact("task", format_args!("{id}, {state}")),
        None => panel.fact("task", id),
    };
    let Some(task) = view.get::<Task>(id) else { return };
    panel.fact("template", task.template).fact("kind", task.kind);
    panel.fact("started", format_args!("tick {}", task.started));
    if let Some(deadline) = task.deadline {
        panel.fact("deadline", format_args!("tick {deadline}"));
    }
    let (given, Task { remaining, finished, .. }) = (task.given.len(), task);
    panel.fact("agents", format_args!("{remaining} of {given} left, {finished} finished"));
}
