//! What can be a system, and what can be its parameter.

use bevy_ecs::system::SystemParam;

use super::access::Access;
use super::context::Context;
use super::queues::Sent;
use crate::tuples::up_to_twelve;

/// Something that a system can take as a parameter.
///
/// The list is closed, so that no system can keep data outside the state:
/// [`Query`](crate::Query), [`Single`](crate::Single), [`SingleMut`](crate::SingleMut),
/// [`Asset`](crate::Asset), [`Derived`](crate::Derived), [`Refresh`](crate::Refresh),
/// [`Inputs`](crate::Inputs), [`Now`](crate::Now), [`Rng`](crate::Rng),
/// [`Spawner`](crate::Spawner), [`Emit`](crate::Emit), [`Effects`](crate::Effects),
/// [`Leaving`](crate::Leaving), [`Workers`](crate::Workers), [`Meter`](crate::Meter), and bundles of them, as tuples or by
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

up_to_twelve!(tuples);
