//! What looks on at tasks from outside the Sim: templates' local parts, and warnings.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};

use instep_core::{Id, Name, Resync, View, Watcher};

use crate::admit::Started;
use crate::agenda::{News, Notice};
use crate::progress::decode;
use crate::task::kind_name;
use crate::{Reason, Task, TaskKind, Templates};

/// A template's part on one peer, such as a tally or a list of sounds to play.
///
/// It is never hashed or saved, a resync leaves it as it was, and no system can reach it. The
/// host finds it as the watcher [`Local<Self>`].
pub trait LocalPart: Send + Sync + 'static {
    /// Called after a tick, for each event and each end of the template's tasks. Across a resync
    /// some may be missed or heard again.
    fn hear(&mut self, heard: &Heard<'_>, view: &View);

    /// A resync has discarded a task, which will not be heard of again.
    fn discarded(&mut self, task: Id) {
        let _ = task;
    }
}

/// An event or the end of a task.
pub struct Heard<'a>(&'a Notice);

impl Heard<'_> {
    /// The task.
    pub fn task(&self) -> Id {
        self.0.task
    }

    /// If this is an event of a task of the kind `K`: the agent that it is about, and the event.
    pub fn event<K: TaskKind>(&self) -> Option<(Option<Id>, K::Event)> {
        match &self.0.news {
            News::Event { agent, event } if self.0.kind == kind_name::<K>() => {
                Some((*agent, decode::<K>(event)?))
            }
            _ => None,
        }
    }

    /// If this is the task's end: why.
    pub fn end(&self) -> Option<Reason> {
        if let News::End(reason) = self.0.news { Some(reason) } else { None }
    }
}

/// The watcher that holds a [`LocalPart`], and dereferences to it.
pub struct Local<L> {
    template: Name,
    part: L,
    recover: Option<fn(&mut L, &View)>,
}

impl<L> Local<L> {
    pub(crate) fn new(template: Name, part: L, recover: Option<fn(&mut L, &View)>) -> Local<L> {
        Local { template, part, recover }
    }
}

impl<L: LocalPart> Watcher for Local<L> {
    fn after_tick(&mut self, view: &View) {
        view.events::<Notice>()
            .filter(|notice| notice.template == self.template)
            .for_each(|notice| self.part.hear(&Heard(notice), view));
    }

    fn after_resync(&mut self, resync: &Resync<'_>) {
        let before = resync.abandoned().into_iter().flat_map(View::iter::<(Id, &Task)>);
        for (id, task) in before.filter(|(_, task)| task.template == self.template) {
            // On the other branch the `Id` may have gone to another task.
            let is_same = |other: &Task| {
                (other.template, other.kind, other.started)
                    == (task.template, task.kind, task.started)
            };
            if !resync.get(id).is_some_and(is_same) {
                self.part.discarded(id);
            }
        }
        self.recover.into_iter().for_each(|recover| recover(&mut self.part, resync));
    }
}

impl<L> Deref for Local<L> {
    type Target = L;

    fn deref(&self) -> &L {
        &self.part
    }
}

impl<L> DerefMut for Local<L> {
    fn deref_mut(&mut self) -> &mut L {
        &mut self.part
    }
}

/// A watcher on every peer, with the likely mistakes in templates. Each is given once.
pub struct TaskWarnings {
    waiting: Vec<String>,
    warned: BTreeSet<(Name, Name)>,
}

impl TaskWarnings {
    pub(crate) fn new(templates: &Templates) -> TaskWarnings {
        let unhooked = templates
            .templates
            .iter()
            .filter(|(_, template)| template.has_local_part && !template.has_recovery_hook);
        let warn = |(key, _)| {
            format!(
                "the template `{key}` has a local part and no recovery hook, so a resync leaves that part stale"
            )
        };
        TaskWarnings { waiting: unhooked.map(warn).collect(), warned: BTreeSet::new() }
    }

    /// The warnings since the last call.
    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.waiting)
    }

    fn check(&mut self, view: &View, template: Name, kind: Name) {
        if view.asset::<Templates>().bound(template, kind).is_none()
            && self.warned.insert((template, kind))
        {
            self.waiting.push(format!(
                "the template `{template}` binds no handler for `{kind}`, so such tasks run unbound"
            ));
        }
    }
}

impl Watcher for TaskWarnings {
    fn after_tick(&mut self, view: &View) {
        view.events::<Started>()
            .for_each(|started| self.check(view, started.template, started.kind));
    }

    fn after_resync(&mut self, resync: &Resync<'_>) {
        resync.iter::<&Task>().for_each(|task| self.check(resync, task.template, task.kind));
    }
}
