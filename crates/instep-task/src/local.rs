//! Local parts: a template's own watcher.

use std::any::Any;
use std::ops::{Deref, DerefMut};

use instep_core::{Builder, Id, Resync, View, Watcher};

use crate::{Heard, Task};

/// A template's data on one peer, such as a count for the UI or a list of sounds to play.
///
/// It runs as an ordinary [`Watcher`], [`Local<Self>`], that gets only its template's tasks. So it is
/// never hashed or saved, a resync leaves it as it was, and no system can reach it. A watcher that
/// wants every task reads [`Heard::all`].
#[doc(alias = "TaskWatcher")]
pub trait LocalPart: Send + Sync + 'static {
    /// Called after a tick, for each event and each end of the template's tasks. Across a resync,
    /// some may be missed or repeated.
    fn hear(&mut self, heard: &Heard<'_>, view: &View);

    /// Called after a resync, for each of the template's tasks that the new state lacks.
    fn discarded(&mut self, task: Id) {
        let _ = task;
    }
}

/// The watcher that holds a [`LocalPart`], and dereferences to it.
///
/// Templates that declare the same type `L` share one part, which hears all their tasks.
pub struct Local<L> {
    part: L,
    users: Users<L>,
}

/// The key and the recovery hook of each template that declares a local part of the type `L`.
type Users<L> = Vec<(&'static str, Option<fn(&mut L, &View)>)>;

impl<L> Local<L> {
    fn serves(&self, template: &str) -> bool {
        self.users.iter().any(|(key, _)| *key == template)
    }
}

impl<L: LocalPart> Watcher for Local<L> {
    fn after_tick(&mut self, view: &View) {
        for heard in Heard::all(view) {
            if self.serves(heard.template()) {
                self.part.hear(&heard, view);
            }
        }
    }

    fn after_resync(&mut self, resync: &Resync<'_>) {
        for (id, task) in resync.abandoned().into_iter().flat_map(View::iter::<(Id, &Task)>) {
            // On the other branch the `Id` may have gone to another task.
            let is_same = |other: &Task| {
                (other.template, other.kind, other.started)
                    == (task.template, task.kind, task.started)
            };
            if self.serves(task.template()) && !resync.get(id).is_some_and(is_same) {
                self.part.discarded(id);
            }
        }
        for recover in self.users.iter().filter_map(|(_, recover)| *recover) {
            recover(&mut self.part, resync);
        }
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

/// The [`Users`] of a local part of any type.
trait AnyUsers: Any + Send + Sync {
    fn add_watcher(self: Box<Self>, builder: &mut Builder);
}

impl<L: LocalPart + Default> AnyUsers for Users<L> {
    fn add_watcher(self: Box<Self>, builder: &mut Builder) {
        builder.watcher(move || Local { part: L::default(), users: self.to_vec() });
    }
}

/// The local parts that a game's templates declare, one for each type.
#[derive(Default)]
pub(crate) struct LocalParts(Vec<Box<dyn AnyUsers>>);

impl LocalParts {
    pub(crate) fn declare<L: LocalPart + Default>(
        &mut self,
        template: &'static str,
        recover: Option<fn(&mut L, &View)>,
    ) {
        let mut parts = self.0.iter_mut().map(|users| &mut **users as &mut dyn Any);
        match parts.find_map(|users| users.downcast_mut::<Users<L>>()) {
            Some(users) => users.push((template, recover)),
            None => self.0.push(Box::new(vec![(template, recover)])),
        }
    }

    pub(crate) fn add_watchers(self, builder: &mut Builder) {
        self.0.into_iter().for_each(|users| users.add_watcher(builder));
    }
}
