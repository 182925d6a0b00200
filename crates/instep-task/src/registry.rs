//! The table that finds a task's handlers by the keys of its template and its kind.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};

use instep_core::engine::Versions;
use instep_core::{EmitAny, Name};

use crate::Task;
use crate::notice::{Notice, NoticeKind};

/// The handlers that a template has for one kind.
#[derive(Clone, Copy)]
pub(crate) struct Handlers {
    pub(crate) ticks: bool,
    pub(crate) events: bool,
    pub(crate) ends: bool,
    pub(crate) send: fn(&Notice, Versions, &mut EmitAny<'_>),
}

#[derive(Clone, Default)]
pub(crate) struct TemplateInfo {
    pub(crate) kinds: BTreeMap<Name, Handlers>,
    pub(crate) has_local_part: bool,
    pub(crate) has_recovery_hook: bool,
}

/// An asset that lists a game's templates, by key.
#[derive(Clone)]
pub struct Templates {
    pub(crate) templates: BTreeMap<Name, TemplateInfo>,
    pub(crate) kinds: BTreeSet<Name>,
    /// The kinds that are left out, each with the key of the module that the match lacks.
    pub(crate) absent_kinds: BTreeMap<Name, &'static str>,
    pub(crate) payloads: BTreeSet<TypeId>,
    /// What the kinds' events are encoded under.
    pub(crate) event_versions: Versions,
}

impl Default for Templates {
    fn default() -> Templates {
        let (templates, kinds, absent_kinds, payloads) = Default::default();
        Templates { templates, kinds, absent_kinds, payloads, event_versions: Versions::FIRST }
    }
}

impl Templates {
    /// The templates' keys.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.templates.keys().map(Name::as_str)
    }

    /// The keys of the kinds that a template binds. `None` if there is no such template.
    pub fn kinds(&self, template: &str) -> Option<impl Iterator<Item = &str>> {
        Some(self.templates.get(&template.parse().ok()?)?.kinds.keys().map(Name::as_str))
    }

    /// Whether a template has a recovery hook.
    pub fn has_recovery_hook(&self, template: &str) -> bool {
        template.parse().is_ok_and(|key| {
            self.templates.get(&key).is_some_and(|template| template.has_recovery_hook)
        })
    }

    pub(crate) fn bound(&self, template: Name, kind: Name) -> Option<&Handlers> {
        self.templates.get(&template)?.kinds.get(&kind)
    }

    pub(crate) fn hears_ticks(&self, task: &Task) -> bool {
        self.bound(task.template, task.kind).is_some_and(|bound| bound.ticks)
    }

    /// Sends a notice to its handler, and says whether it has one.
    pub(crate) fn call(&self, notice: &Notice, emit: &mut EmitAny<'_>) -> bool {
        let bound = self.bound(notice.template, notice.kind).filter(|bound| match notice.news {
            NoticeKind::Tick => bound.ticks,
            NoticeKind::Event { .. } => bound.events,
            NoticeKind::End(_) => bound.ends,
        });
        bound.map(|bound| (bound.send)(notice, self.event_versions, emit)).is_some()
    }
}
