//! Systems: plain functions whose parameters all come from a closed list.

pub(crate) mod access;
pub(crate) mod context;
pub(crate) mod fetch;
pub(crate) mod inputs;
pub(crate) mod mail;
pub(crate) mod messages;
pub(crate) mod params;
pub(crate) mod query;
pub(crate) mod spawner;

use std::any::{TypeId, type_name};

use bevy_ecs::system::{SystemParam, SystemState};
use bevy_ecs::world::World;

use crate::Effect;
use access::{Access, Source};
use context::Context;
use mail::Sent;

/// Something that a system can take as a parameter.
///
/// The list is closed, so that no system can keep a secret between ticks or see storage order:
/// [`Query`](crate::Query), [`Single`](crate::Single), [`SingleMut`](crate::SingleMut),
/// [`Asset`](crate::Asset), [`Derived`](crate::Derived), [`Refresh`](crate::Refresh),
/// [`Inputs`](crate::Inputs), [`Now`](crate::Now), [`Rng`](crate::Rng),
/// [`Spawner`](crate::Spawner), [`Emit`](crate::Emit), [`Effects`](crate::Effects),
/// [`Leaving`](crate::Leaving), and bundles of them, as tuples or by
/// [`#[instep::params]`](macro@crate::params).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a system parameter",
    note = "a system takes only instep's own parameters, such as `Query`, `Single`, `Asset`, `Rng`, `Spawner` and `Emit`",
    note = "what it must remember between ticks belongs in a component or a singleton, where it is hashed and saved"
)]
pub trait Param {
    #[doc(hidden)]
    type Raw: SystemParam + 'static;

    /// The parameter, borrowed for `'a`.
    type Item<'a>;

    #[doc(hidden)]
    fn declare(access: &mut Access);

    #[doc(hidden)]
    fn wrap<'a>(raw: RawParam<'a, Self>, context: &'a Context) -> Self::Item<'a>;
}

/// What the storage hands over for a parameter.
pub type RawParam<'a, P> = <<P as Param>::Raw as SystemParam>::Item<'a, 'a>;

/// A function that can be a system.
#[diagnostic::on_unimplemented(
    message = "this function cannot be a system",
    label = "one of its parameters is not instep's, or it returns something",
    note = "a system takes only instep's own parameters, such as `Query`, `Single`, `Asset`, `Rng`, `Spawner` and `Emit`",
    note = "what it must remember between ticks belongs in a component or a singleton, where it is hashed and saved"
)]
pub trait System<Marker>: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    type Params: Param;

    #[doc(hidden)]
    fn call(&self, params: <Self::Params as Param>::Item<'_>);
}

/// A function that can handle effects: a system whose first parameter is `&Sent<E>`.
#[diagnostic::on_unimplemented(
    message = "this function cannot be a handler",
    note = "a handler takes `&Sent<E>` for an effect `E`, and then any of instep's system parameters"
)]
pub trait Handler<E, Marker>: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    type Params: Param;

    #[doc(hidden)]
    fn call(&self, sent: &Sent<E>, params: <Self::Params as Param>::Item<'_>);
}

macro_rules! tuples {
    ($($param:ident $value:ident),*) => {
        #[diagnostic::do_not_recommend]
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($param: Param),*> Param for ($($param,)*) {
            type Raw = ($($param::Raw,)*);
            type Item<'a> = ($($param::Item<'a>,)*);

            fn declare(access: &mut Access) {
                $($param::declare(access);)*
            }

            #[inline]
            fn wrap<'a>(($($value,)*): RawParam<'a, Self>, context: &'a Context) -> Self::Item<'a> {
                ($($param::wrap($value, context),)*)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<F, $($param: Param),*> System<fn($($param),*)> for F
        where
            F: Copy + Send + Sync + 'static,
            for<'f> &'f F: Fn($($param),*) + Fn($($param::Item<'_>),*),
        {
            type Params = ($($param,)*);

            fn call(&self, ($($value,)*): ($($param::Item<'_>,)*)) {
                // Picks the second of the two `Fn` bounds, which the compiler cannot do alone.
                fn pick<$($param),*>(function: impl Fn($($param),*)) -> impl Fn($($param),*) {
                    function
                }
                pick::<$($param::Item<'_>),*>(self)($($value),*)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<F, E, $($param: Param),*> Handler<E, fn($($param),*)> for F
        where
            F: Copy + Send + Sync + 'static,
            for<'f> &'f F: Fn(&Sent<E>, $($param),*) + Fn(&Sent<E>, $($param::Item<'_>),*),
        {
            type Params = ($($param,)*);

            fn call(&self, sent: &Sent<E>, ($($value,)*): ($($param::Item<'_>,)*)) {
                fn pick<E, $($param),*>(function: impl Fn(&Sent<E>, $($param),*)) -> impl Fn(&Sent<E>, $($param),*) {
                    function
                }
                pick::<E, $($param::Item<'_>),*>(self)(sent, $($value),*)
            }
        }
    };
}

/// Calls a macro for every prefix of twelve type and value names.
macro_rules! up_to_twelve {
    ($each:ident) => {
        $crate::system::up_to_twelve!($each [] P0 p0, P1 p1, P2 p2, P3 p3, P4 p4, P5 p5, P6 p6, P7 p7, P8 p8, P9 p9, P10 p10, P11 p11,);
    };
    ($each:ident [$($ty:ident $value:ident),*] $($next_ty:ident $next_value:ident, $($rest:tt)*)?) => {
        $each!($($ty $value),*);
        $crate::system::up_to_twelve!(@next $each [$($ty $value),*] $($next_ty $next_value, $($rest)*)?);
    };
    (@next $each:ident [$($ty:ident $value:ident),*]) => {};
    (@next $each:ident [$($ty:ident $value:ident),*] $next_ty:ident $next_value:ident, $($rest:tt)*) => {
        $crate::system::up_to_twelve!($each [$($ty $value,)* $next_ty $next_value] $($rest)*);
    };
}
pub(crate) use up_to_twelve;

up_to_twelve!(tuples);

/// A system bound to one World. A handler is given the place of its effect in the tick's log.
pub(crate) type Bound = Box<dyn FnMut(&mut World, &Context, usize) + Send + Sync>;

/// A system as declared. Every Sim binds a fresh one, so nothing can carry over a restore.
pub(crate) struct Declared {
    pub(crate) name: String,
    pub(crate) access: Access,
    pub(crate) handles: Option<TypeId>,
    pub(crate) bind: Box<dyn Fn(&mut World) -> Bound + Send + Sync>,
}

impl Declared {
    pub(crate) fn system<M, F: System<M>>(system: F) -> Declared {
        Declared::new::<F, F::Params>(move |params, _, _| system.call(params))
    }

    pub(crate) fn handler<E: Effect, M, F: Handler<E, M>>(handler: F) -> Declared {
        let mut declared = Declared::new::<F, F::Params>(move |params, context, place| {
            handler.call(&context.log.of()[place], params)
        });
        declared.access.read::<E>(Source::Message);
        Declared { handles: Some(TypeId::of::<E>()), ..declared }
    }

    fn new<F, P: Param>(
        call: impl Fn(P::Item<'_>, &Context, usize) + Copy + Send + Sync + 'static,
    ) -> Declared {
        const {
            assert!(
                size_of::<F>() == 0,
                "a system may not capture anything, since a restore would lose it: keep state in a singleton and constants in an asset"
            );
        }
        let mut access = Access::default();
        P::declare(&mut access);
        let bind = move |world: &mut World| -> Bound {
            let mut state = SystemState::<P::Raw>::new(world);
            Box::new(move |world, context, place| {
                let raw = state
                    .get_mut(world)
                    .expect("every parameter was checked when the game was built");
                call(P::wrap(raw, context), context, place);
            })
        };
        Declared { name: short_name(type_name::<F>()), access, handles: None, bind: Box::new(bind) }
    }
}

/// A type's name without its module paths. It is for people, and never reaches a hash or a file.
pub(crate) fn short_name(full: &str) -> String {
    let full = full.replace("::{{closure}}", "");
    let is_boundary = |c: char| !(c.is_alphanumeric() || c == '_' || c == ':');
    let short: String =
        full.split_inclusive(is_boundary).filter_map(|path| path.rsplit("::").next()).collect();
    short.replace("<'_>", "")
}
