//! The module, and the table that binds tasks to templates by key.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;

use instep_core::{Builder, EmitAny, Error, Module, Name, Phase, RulesVersion, Setup, View};

use crate::admit::{admit, strike_off};
use crate::agenda::{Agenda, News, Notice, call_next, conclude};
use crate::progress::Reports;
use crate::request::Requests;
use crate::task::kind_name;
use crate::template::{Bound, Described};
use crate::{Bindings, Orders, Queues, Task, TaskKind, TaskWarnings, Template};

/// A game's templates, by key. It is an asset.
#[derive(Clone, Default)]
pub struct Templates {
    pub(crate) templates: BTreeMap<Name, Described>,
    pub(crate) kinds: BTreeSet<Name>,
    payloads: BTreeSet<TypeId>,
}

impl Templates {
    /// The templates' keys.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.templates.keys().map(Name::as_str)
    }

    /// The keys of the kinds that a template binds; none if there is no such template.
    pub fn kinds(&self, template: &str) -> Option<impl Iterator<Item = &str>> {
        Some(self.templates.get(&template.parse().ok()?)?.kinds.keys().map(Name::as_str))
    }

    /// Whether a template has a recovery hook.
    pub fn has_recovery_hook(&self, template: &str) -> bool {
        template.parse().is_ok_and(|key| {
            self.templates.get(&key).is_some_and(|template| template.has_recovery_hook)
        })
    }

    pub(crate) fn bound(&self, template: Name, kind: Name) -> Option<&Bound> {
        self.templates.get(&template)?.kinds.get(&kind)
    }

    pub(crate) fn hears_ticks(&self, task: &Task) -> bool {
        self.bound(task.template, task.kind).is_some_and(|bound| bound.ticks)
    }

    pub(crate) fn has_local_part(&self, template: Name) -> bool {
        self.templates.get(&template).is_some_and(|template| template.has_local_part)
    }

    /// Sends a notice to its handler, and says whether it has one.
    pub(crate) fn call(&self, notice: &Notice, emit: &mut EmitAny<'_>) -> bool {
        let bound = self.bound(notice.template, notice.kind).filter(|bound| match notice.news {
            News::Tick => bound.ticks,
            News::Event { .. } => bound.events,
            News::End(_) => bound.ends,
        });
        bound.map(|bound| (bound.send)(notice, emit)).is_some()
    }
}

type Register = fn(&mut Builder, &mut Templates);

/// The module that runs tasks. Put it before the modules that have its kinds' systems.
#[derive(Default)]
pub struct TaskModule {
    parts: Vec<Register>,
    keys: Vec<&'static str>,
}

impl TaskModule {
    /// Adds a kind of task, and registers its component.
    #[must_use]
    pub fn kind<K: TaskKind>(mut self) -> TaskModule {
        self.parts.push(|builder, templates| {
            builder.component::<K>();
            templates.kinds.insert(kind_name::<K>());
        });
        self
    }

    /// Adds a template. Two with one key fail the build.
    #[must_use]
    pub fn template<T: Template>(mut self) -> TaskModule {
        self.keys.push(T::KEY);
        self.parts.push(|builder, templates| {
            let key = const { Name::new(T::KEY) };

            if templates.payloads.insert(TypeId::of::<T::Payload>()) {
                builder.component::<T::Payload>();
            }
            let mut bindings =
                Bindings { builder, described: Described::default(), template: PhantomData };
            T::bind(&mut bindings);
            templates.templates.insert(key, bindings.described);
        });
        self
    }
}

impl Module for TaskModule {
    fn key(&self) -> &str {
        "tasks"
    }

    fn check(&self) -> Result<(), Error> {
        let mut seen = BTreeSet::new();
        let repeated = self.keys.iter().find(|key| !seen.insert(**key));
        repeated
            .map_or(Ok(()), |key| Err(Error::Build(format!("two templates have the key `{key}`"))))
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        builder.component::<Task>().component::<Orders>();
        builder
            .singleton::<Queues>()
            .singleton::<Requests>()
            .singleton::<Reports>()
            .singleton::<Agenda>();
        builder
            .system(Phase::Tasks, admit)
            .handler(Phase::Tasks, conclude)
            .handler(Phase::Tasks, call_next);
        builder.before_despawn(strike_off).check_restored(bind_all).scene(crate::scene::paint);
        let mut templates = Templates::default();
        builder.under_game_version(|builder| {
            self.parts.iter().for_each(|register| register(builder, &mut templates))
        });
        let for_warnings = templates.clone();
        builder.asset(templates).watcher(move || TaskWarnings::new(&for_warnings));
        Ok(())
    }
}

/// Finds every restored task's template and kind, or names all the keys that the game lacks.
fn bind_all(view: &View) -> Result<(), Error> {
    let (known, mut missing) = (view.asset::<Templates>(), BTreeSet::new());
    for task in view.iter::<&Task>() {
        missing.extend(
            (!known.templates.contains_key(&task.template))
                .then(|| format!("the template `{}`", task.template)),
        );
        missing.extend(
            (!known.kinds.contains(&task.kind)).then(|| format!("the kind `{}`", task.kind)),
        );
    }
    if missing.is_empty() {
        return Ok(());
    }
    Err(Error::Incompatible(format!(
        "the snapshot has tasks that this game cannot bind: it lacks {}",
        Vec::from_iter(missing).join(", ")
    )))
}
