//! Templates: the game's code that reacts to tasks.

use std::marker::PhantomData;

use instep_core::__macro::{Duplicate, Malformed, Reader, Shape, Shaper, Sink, Versions};
use instep_core::{
    Builder, Component, Effect, EmitAny, Handler, Id, Keyed, Message, Phase, Singleton, State, View,
};

use crate::local::LocalParts;
use crate::notice::{Notice, NoticeKind};
use crate::progress::decode;
use crate::registry::{Handlers, TemplateInfo};
use crate::task::kind_name;
use crate::{LocalPart, Reason, TaskKind};

/// The game's code that reacts to some tasks. A template is only a type, with no data, so a
/// resync has nothing to lose. Data for one task goes in the payload, and shared data in variables.
#[doc(alias("TaskHandlers", "TaskCallbacks"))]
#[cfg_attr(not(doctest), doc = include_str!("../doc/template.md"))]
pub trait Template: Sized + 'static {
    /// A stable name of at most 32 bytes. Each task stores the key, and finds its handlers by it.
    const KEY: &'static str;

    /// The component that each of its tasks carries, or [`NoPayload`]. It is registered with the
    /// template. A handler reads it by a query, on the task's `Id`.
    type Payload: Component + State;

    /// Declares its variables, its handlers and its local part. It runs when the match is built,
    /// and can reach no state.
    fn bind(bindings: &mut Bindings<'_, Self>);
}

/// The payload of a template that needs none.
#[instep_core::component("task.no_payload")]
#[derive(Clone, Copy, Debug, Default)]
pub struct NoPayload;

/// Declares an effect that is generic over a template, which is no state itself.
macro_rules! call {
    ($(#[$doc:meta])* $name:ident $key:literal { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$doc])*
        pub struct $name<T, K: TaskKind> {
            $($(#[$field_doc])* pub $field: $ty,)*
            of: PhantomData<fn(T, K)>,
        }

        impl<T: Template, K: TaskKind> Duplicate for $name<T, K> {
            fn duplicate(original: &Self) -> Self {
                $name { $($field: Duplicate::duplicate(&original.$field),)* of: PhantomData }
            }

            fn is_same(copy: &Self, original: &Self) -> bool {
                $(Duplicate::is_same(&copy.$field, &original.$field))&&*
            }
        }

        impl<T: Template, K: TaskKind> State for $name<T, K> {
            fn size(version: Versions) -> Option<usize> {
                Some(0 $(+ <$ty>::size(version)?)*)
            }

            fn shape(shaper: Shaper<'_>) -> Shape {
                Shape::record([$((stringify!($field), <$ty>::shape(shaper))),*])
            }

            fn encode(&self, out: &mut impl Sink) {
                $(self.$field.encode(out);)*
            }

            fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
                Ok($name { $($field: State::decode(from)?,)* of: PhantomData })
            }
        }

        impl<T: Template, K: TaskKind> Keyed for $name<T, K> {
            const KEY: &'static str = $key;
        }

        impl<T: Template, K: TaskKind> Message for $name<T, K> {}
        impl<T: Template, K: TaskKind> Effect for $name<T, K> {}
    };
}

call! {
    /// A task of the template `T` and the kind `K` is running in this tick.
    OnTick "tasks.on_tick" {
        /// The task.
        task: Id,
    }
}

call! {
    /// A task of the template `T` and the kind `K` reports an event.
    OnEvent "tasks.on_event" {
        /// The task.
        task: Id,
        /// The agent that it is about, if it is about one.
        agent: Option<Id>,
        /// What happened.
        event: K::Event,
    }
}

call! {
    /// A task of the template `T` and the kind `K` has ended. Its entity is still there, unless
    /// the game despawned it.
    OnEnd "tasks.on_end" {
        /// The task.
        task: Id,
        /// Why the task ended.
        reason: Reason,
    }
}

fn send<T: Template, K: TaskKind>(
    &Notice { task, ref news, .. }: &Notice,
    versions: Versions,
    emit: &mut EmitAny<'_>,
) {
    let of = PhantomData;
    match *news {
        NoticeKind::Tick => emit.send(OnTick::<T, K> { task, of }),
        NoticeKind::Event { agent, ref event } => {
            let event = decode::<K>(event, versions).unwrap_or_else(|| {
                panic!("the task {task} is a `{}`, and reported another kind's event", K::KEY)
            });
            emit.send(OnEvent::<T, K> { task, agent, event, of });
        }
        NoticeKind::End(reason) => emit.send(OnEnd::<T, K> { task, reason, of }),
    }
}

/// What a [`Template`] declares its variables, handlers and local part with.
///
/// A handler is a system whose first parameter is `&Sent<OnEvent<T, K>>`, or `OnTick` or `OnEnd`. It can take
/// any other parameters: [`SingleMut`](instep_core::SingleMut) for variables, [`Tasks`](crate::Tasks) to
/// start and cancel, queries.
pub struct Bindings<'a, T> {
    pub(crate) builder: &'a mut Builder,
    pub(crate) local_parts: &'a mut LocalParts,
    pub(crate) info: TemplateInfo,
    pub(crate) template: PhantomData<T>,
}

impl<T: Template> Bindings<'_, T> {
    /// Registers a singleton as this template's lockstep variables.
    pub fn variables<V: Singleton>(&mut self) -> &mut Self {
        self.builder.singleton::<V>();
        self
    }

    /// Calls a handler for each running task of a kind, in every tick.
    pub fn on_tick<K: TaskKind, M>(&mut self, handler: impl Handler<OnTick<T, K>, M>) -> &mut Self {
        self.bound::<K>().ticks = true;
        self.handle(handler)
    }

    /// Calls a handler for each event that a task of a kind reports.
    pub fn on_event<K: TaskKind, M>(
        &mut self,
        handler: impl Handler<OnEvent<T, K>, M>,
    ) -> &mut Self {
        self.bound::<K>().events = true;
        self.handle(handler)
    }

    /// Calls a handler when a task of a kind ends: exactly once.
    pub fn on_end<K: TaskKind, M>(&mut self, handler: impl Handler<OnEnd<T, K>, M>) -> &mut Self {
        self.bound::<K>().ends = true;
        self.handle(handler)
    }

    /// Says that tasks of a kind are meant to run with no handler, which turns the warning off.
    pub fn ignore<K: TaskKind>(&mut self) -> &mut Self {
        self.bound::<K>();
        self
    }

    /// Gives the template a local part on every peer. It starts as `L::default()`.
    ///
    /// `recover` is the recovery hook: it runs once after each resync, join, load or seek, and
    /// sees the restored state. Without a hook, [`TaskWarnings`](crate::TaskWarnings) has a warning.
    pub fn local<L: LocalPart + Default>(
        &mut self,
        recover: Option<fn(&mut L, &View)>,
    ) -> &mut Self {
        (self.info.has_local_part, self.info.has_recovery_hook) = (true, recover.is_some());
        self.local_parts.declare(T::KEY, recover);
        self
    }

    fn bound<K: TaskKind>(&mut self) -> &mut Handlers {
        self.info.kinds.entry(kind_name::<K>()).or_insert(Handlers {
            ticks: false,
            events: false,
            ends: false,
            send: send::<T, K>,
        })
    }

    fn handle<E: Effect, M>(&mut self, handler: impl Handler<E, M>) -> &mut Self {
        self.builder.handler(Phase::Tasks, handler);
        self
    }
}
