//! Warnings about templates that are probably incomplete.

use std::collections::BTreeSet;

use instep_core::{Name, Resync, View, Watcher};

use crate::notice::Started;
use crate::{Task, Templates};

/// A watcher, on every peer, that collects likely mistakes in templates. Each warning comes once.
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
                "the template `{key}` has a local part and no recovery hook, so the part will be out of date after a resync"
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
                "the template `{template}` binds no handler for `{kind}`, so nothing hears of such tasks: bind one, or call `Bindings::ignore`"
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
