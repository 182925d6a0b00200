//! The parameters that give one value: singletons, assets, derived data, time and chance.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering;

use bevy_ecs::system::{Res, ResMut};

use super::access::{Access, Source};
use super::context::Context;
use super::{Param, RawParam};
use crate::store::Slot;
use crate::{Draws, Id, Random, Singleton, Tick};

macro_rules! references {
    ($($(#[$doc:meta])* $name:ident<T: [$($bound:tt)*]> $($mutable:ident)?, $verb:ident $source:ident, $raw:ty, $get:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name<'a, T>(&'a $($mutable)? T);

        impl<T> Deref for $name<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.0
            }
        }

        $(impl<T> DerefMut for $name<'_, T> {
            #[inline(always)]
            fn deref_mut(&$mutable self) -> &mut T {
                self.0
            }
        })?

        impl<T: $($bound)*> Param for $name<'_, T> {
            type Raw = $raw;
            type Item<'a> = $name<'a, T>;

            fn declare(access: &mut Access) {
                access.$verb::<T>(Source::$source);
            }

            #[inline]
            fn wrap<'a>(raw: RawParam<'a, Self>, context: &'a Context) -> $name<'a, T> {
                let get: fn(RawParam<'a, Self>, &'a Context) -> &'a $($mutable)? T = $get;
                $name(get(raw, context))
            }
        }
    )*};
}

/// Marks the slot of a singleton.
pub enum AsSingleton {}

/// Marks the slot of derived data.
pub enum AsDerived {}

references! {
    /// Reads a singleton.
    Single<T: [Singleton]>, read Singleton, Res<'static, Slot<T, AsSingleton>>, |raw, _| &raw.into_inner().0;
    /// Writes a singleton.
    SingleMut<T: [Singleton]> mut, write Singleton, ResMut<'static, Slot<T, AsSingleton>>, |raw, _| &mut raw.into_inner().0;
    /// Reads derived data. The system must come after that data's refresh.
    Derived<T: [Send + Sync + 'static]>, read Derived, Res<'static, Slot<T, AsDerived>>, |raw, _| &raw.into_inner().0;
    /// Writes derived data. Only that data's own refresh system can take it.
    Refresh<T: [Send + Sync + 'static]> mut, write Derived, ResMut<'static, Slot<T, AsDerived>>, |raw, _| &mut raw.into_inner().0;
    /// Reads an asset, as a module parsed it.
    Asset<T: [Send + Sync + 'static]>, read Asset, (),
        |(), context| context.rules.assets.get().expect("assets were checked when the game was built");
}

/// The tick that is being computed. It dereferences to a [`Tick`].
#[derive(Clone, Copy)]
pub struct Now(Tick);

impl Deref for Now {
    type Target = Tick;

    #[inline(always)]
    fn deref(&self) -> &Tick {
        &self.0
    }
}

impl Param for Now {
    type Raw = ();
    type Item<'a> = Now;

    fn declare(_: &mut Access) {}

    fn wrap<'a>((): RawParam<'a, Self>, context: &'a Context) -> Now {
        Now(context.now)
    }
}

/// Random numbers, keyed by the seed, the salt and the tick.
///
/// Drawing from it directly takes the next number of a stream that the tick's systems share.
/// [`Rng::of`] gives an entity a stream of its own, which no other draw can shift.
pub struct Rng<'a>(&'a Context);

impl Rng<'_> {
    /// This tick's stream for one entity and one purpose. Asking again starts it again.
    #[inline]
    pub fn of(&self, id: Id, purpose: &str) -> Draws {
        self.0.draws.keyed(id.get()).purpose(purpose)
    }
}

impl Random for Rng<'_> {
    fn bits(&mut self) -> u64 {
        // No entity has the number 0.
        self.0.draws.keyed(0).keyed(self.0.drawn.fetch_add(1, Ordering::Relaxed)).bits()
    }
}

impl Param for Rng<'_> {
    type Raw = ();
    type Item<'a> = Rng<'a>;

    fn declare(access: &mut Access) {
        access.draws = true;
    }

    fn wrap<'a>((): RawParam<'a, Self>, context: &'a Context) -> Rng<'a> {
        Rng(context)
    }
}
