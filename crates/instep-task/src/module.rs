//! The module: registers kinds and templates, and the systems that run tasks.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::ops::RangeInclusive;

use instep_core::{Builder, Error, Module, Name, Phase, RulesVersion, Setup, View};

use crate::dispatch::{CallQueue, call_next, queue_calls};
use crate::events::{TaskEnded, TaskStarted};
use crate::lifecycle::{apply_requests, release_despawned, release_unordered};
use crate::local::LocalParts;
use crate::progress::{Reports, upgrade_events};
use crate::registry::TemplateInfo;
use crate::request::Requests;
use crate::task::kind_name;
use crate::{Bindings, Orders, Queues, Task, TaskKind, TaskWarnings, Template, Templates, v1};

type Register = fn(&mut Builder, &mut Templates, &mut LocalParts);

/// The module that runs tasks. It comes before the modules that hold the kinds' systems.
#[derive(Default)]
pub struct TaskModule {
    parts: Vec<Register>,
    /// Kinds that a match has only with some other module.
    optional: Vec<(&'static str, Name, Register)>,
    keys: Vec<&'static str>,
}

impl TaskModule {
    /// Adds a kind of task, and registers its component.
    #[must_use]
    pub fn kind<K: TaskKind>(mut self) -> TaskModule {
        self.parts.push(register_kind::<K>);
        self
    }

    /// Adds a kind of task to the matches that have the module with this key.
    #[doc(hidden)]
    #[must_use]
    pub fn kind_of_module<K: TaskKind>(mut self, key: &'static str) -> TaskModule {
        self.optional.push((key, kind_name::<K>(), register_kind::<K>));
        self
    }

    /// Adds a template. Building the game fails if two templates have one key.
    #[must_use]
    pub fn template<T: Template>(mut self) -> TaskModule {
        self.keys.push(T::KEY);
        self.parts.push(|builder, templates, local_parts| {
            let key = const { Name::new(T::KEY) };
            if templates.payloads.insert(TypeId::of::<T::Payload>()) {
                builder.component::<T::Payload>();
            }
            let mut bindings = Bindings {
                builder,
                local_parts,
                info: TemplateInfo::default(),
                template: PhantomData,
            };
            T::bind(&mut bindings);
            templates.templates.insert(key, bindings.info);
        });
        self
    }
}

fn register_kind<K: TaskKind>(
    builder: &mut Builder,
    templates: &mut Templates,
    _: &mut LocalParts,
) {
    builder.component::<K>().on_upgrade(upgrade_events::<K>);
    templates.kinds.insert(kind_name::<K>());
}

impl Module for TaskModule {
    fn key(&self) -> &str {
        "tasks"
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::FIRST..=RulesVersion::new(2)
    }

    fn check(&self) -> Result<(), Error> {
        let mut seen = BTreeSet::new();
        let repeated = self.keys.iter().find(|key| !seen.insert(**key));
        repeated
            .map_or(Ok(()), |key| Err(Error::Build(format!("two templates have the key `{key}`"))))
    }

    fn build(
        &self,
        builder: &mut Builder,
        version: RulesVersion,
        setup: &Setup,
    ) -> Result<(), Error> {
        builder
            .component::<Task>()
            .component::<Orders>()
            .written_as(crate::orders::OrdersForm::read);
        builder
            .singleton::<Queues>()
            .singleton::<Requests>()
            .singleton::<Reports>()
            .singleton::<CallQueue>();
        if version > RulesVersion::FIRST {
            builder.system(Phase::Tasks, release_unordered);
        }
        builder
            .system(Phase::Tasks, apply_requests)
            .handler(Phase::Tasks, queue_calls)
            .handler(Phase::Tasks, call_next);
        builder
            .before_despawn(release_despawned)
            .check_restored(bind_all)
            .scene(crate::scene::paint);
        builder.report(TaskStarted::report).report(TaskEnded::report);
        let (mut templates, mut local_parts) = (Templates::default(), LocalParts::default());
        builder.under_game_version(|builder| {
            templates.event_versions = v1::event_versions(builder.versions());
            for &(module, kind, register) in &self.optional {
                if setup.version(module).is_some_and(|version| version > RulesVersion::ABSENT) {
                    register(builder, &mut templates, &mut local_parts);
                } else {
                    templates.absent_kinds.insert(kind, module);
                }
            }
            self.parts
                .iter()
                .for_each(|register| register(builder, &mut templates, &mut local_parts))
        });
        local_parts.add_watchers(builder);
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
