//! Components that are spawned together.

use std::any::TypeId;

use bevy_ecs::bundle::{self as raw, NoBundleEffect};
use bevy_ecs::entity::Entity;
use bevy_ecs::world::{EntityRef, World};

use super::births::Birth;
use super::column::{Decoded, typed};
use super::directory::Directory;
use super::spares::{Missing, Spares};
use super::stored::{Identity, Stored};
use crate::tuples::up_to_twelve;
use crate::{Component, Id};

/// One component, or a tuple of bundles.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a tuple of components",
    note = "declare each with `#[instep::component(\"key\")]`"
)]
pub trait Bundle: Send + 'static {
    #[doc(hidden)]
    type Raw: raw::Bundle<Effect: NoBundleEffect>;

    #[doc(hidden)]
    fn into_raw(self) -> Self::Raw;

    #[doc(hidden)]
    fn types(into: &mut Vec<TypeId>);

    /// The bytes that spawning it adds to the state.
    #[doc(hidden)]
    fn state_bytes(&self) -> u64;

    #[doc(hidden)]
    fn add_to(&self, birth: &mut Birth);

    /// Takes this bundle's columns, and gives their rows one by one.
    #[doc(hidden)]
    fn reader(columns: &mut DecodedColumns) -> impl FnMut() -> Self::Raw + use<Self>;

    /// Copies of these components of an entity in another World.
    #[doc(hidden)]
    fn copied_from(holder: EntityRef<'_>, spares: &mut Spares) -> Self::Raw;
}

/// The decoded columns of one table that are not yet in the World.
pub struct DecodedColumns(pub(crate) Vec<(TypeId, u16, Decoded)>);

#[diagnostic::do_not_recommend]
impl<C: Component> Bundle for C {
    type Raw = Stored<C>;

    #[inline(always)]
    fn into_raw(self) -> Stored<C> {
        Stored(self)
    }

    fn types(into: &mut Vec<TypeId>) {
        into.push(TypeId::of::<C>());
    }

    fn state_bytes(&self) -> u64 {
        self.encoded_len()
    }

    fn add_to(&self, birth: &mut Birth) {
        birth.add(self);
    }

    fn reader(columns: &mut DecodedColumns) -> impl FnMut() -> Stored<C> + use<C> {
        let column = columns.0.extract_if(.., |(type_id, ..)| *type_id == TypeId::of::<C>()).next();
        let mut values =
            column.map(|(.., values)| typed::<C>(values)).unwrap_or_default().into_iter();
        move || values.next().expect("the table has every column of the bundle")
    }

    fn copied_from(holder: EntityRef<'_>, spares: &mut Spares) -> Stored<C> {
        spares.duplicate(holder)
    }
}

macro_rules! tuples {
    ($($part:ident $value:ident),*) => {
        #[diagnostic::do_not_recommend]
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($part: Bundle),*> Bundle for ($($part,)*) {
            type Raw = ($($part::Raw,)*);

            #[inline(always)]
            fn into_raw(self) -> Self::Raw {
                let ($($value,)*) = self;
                ($($value.into_raw(),)*)
            }

            fn types(into: &mut Vec<TypeId>) {
                $($part::types(into);)*
            }

            fn state_bytes(&self) -> u64 {
                let ($($value,)*) = self;
                0 $(+ $value.state_bytes())*
            }

            fn add_to(&self, birth: &mut Birth) {
                let ($($value,)*) = self;
                $($value.add_to(birth);)*
            }

            fn reader(columns: &mut DecodedColumns) -> impl FnMut() -> Self::Raw + use<$($part),*> {
                $(let mut $value = $part::reader(columns);)*
                move || ($($value(),)*)
            }

            fn copied_from(holder: EntityRef<'_>, spares: &mut Spares) -> Self::Raw {
                ($($part::copied_from(holder, spares),)*)
            }
        }
    };
}

up_to_twelve!(tuples);

/// Spawns these entities, and makes room in their table for so many more.
pub(crate) type SpawnBundle = fn(&mut World, (&[Id], usize), &mut DecodedColumns) -> Vec<Entity>;

/// A bundle that a restore or a copy can spawn in one step.
pub(crate) struct BundleType {
    pub(crate) types: Vec<TypeId>,
    pub(crate) spawn: SpawnBundle,
    pub(crate) spawn_copies: fn(&mut World, &mut Directory, Missing<'_>, &mut Spares),
}

impl BundleType {
    pub(crate) fn of<B: Bundle>() -> BundleType {
        let mut types = Vec::new();
        B::types(&mut types);
        let spawn =
            |world: &mut World, (ids, more): (&[Id], usize), columns: &mut DecodedColumns| {
                let mut next = B::reader(columns);
                // bevy makes room for as many as the iterator may have.
                let none = (0..more).filter_map(|_| None);
                world
                    .spawn_batch(ids.iter().copied().chain(none).map(|id| (Identity(id), next())))
                    .collect()
            };
        BundleType { types, spawn, spawn_copies: spawn_copies::<B> }
    }
}

fn spawn_copies<B: Bundle>(
    world: &mut World,
    directory: &mut Directory,
    missing: Missing<'_>,
    spares: &mut Spares,
) {
    let rows = missing.iter().map(|(id, holder)| (Identity(id), B::copied_from(holder, spares)));
    world.spawn_batch(rows).zip(missing.ids).for_each(|(entity, &id)| directory.insert(id, entity));
}
