//! What a query can fetch, and filter by.

use std::marker::PhantomData;
use std::ops::Range;

use bevy_ecs::change_detection::ContiguousMut;
use bevy_ecs::query::{
    self as raw, ArchetypeFilter, ContiguousQueryData, QueryData, ReadOnlyQueryData,
};
use bytemuck::TransparentWrapper;

use super::access::QueryAccess;
use crate::observer::ShowRow;
use crate::prefetch::{prefetch, prefetch_run};
use crate::store::stored::{Identity, Stored};
use crate::tuples::up_to_twelve;
use crate::{Component, Id};

/// What a query fetches from each entity: [`Id`], `&T` or `&mut T` for a component `T`, an
/// `Option` of those, a tuple, or a struct marked [`#[instep::row]`](macro@crate::row).
#[diagnostic::on_unimplemented(
    message = "a query cannot fetch `{Self}`",
    note = "it fetches `Id`, `&T` or `&mut T` for a component `T`, an `Option` of those, or a tuple"
)]
pub trait Fetch {
    #[doc(hidden)]
    type Raw: ContiguousQueryData + 'static;

    /// What one entity gives.
    type Item<'a>;

    /// What a [`Chunk`](crate::Chunk) gives: a slice in place of each `Id` and each reference.
    type Rows<'a>: Send;

    #[doc(hidden)]
    fn declare(access: &mut QueryAccess);

    #[doc(hidden)]
    fn one<'a>(raw: RawItem<'a, '_, Self>) -> Self::Item<'a>;

    #[doc(hidden)]
    fn rows<'a>(raw: RawRows<'a, '_, Self>) -> Self::Rows<'a>;

    /// One entity's columns.
    #[doc(hidden)]
    fn lone<'a>(raw: RawItem<'a, '_, Self>) -> Self::Rows<'a>;

    /// Some of the rows. All their columns then have one length, so one bounds check serves.
    #[doc(hidden)]
    fn window<'a>(rows: &'a mut Self::Rows<'_>, range: Range<usize>) -> Self::Rows<'a>;

    /// Asks for `count` rows from `index` on.
    #[doc(hidden)]
    fn prefetch_run(rows: &Self::Rows<'_>, index: usize, count: usize);

    /// Shows an observer what can be written in a row.
    #[doc(hidden)]
    fn show(_: &Self::Rows<'_>, _: usize, _: &mut ShowRow<'_>) {}

    /// Takes the first `count` rows.
    #[doc(hidden)]
    fn split_off<'a>(rows: &mut Self::Rows<'a>, count: usize) -> Self::Rows<'a>;

    #[doc(hidden)]
    fn at<'a>(rows: &'a mut Self::Rows<'_>, index: usize) -> Self::Item<'a>;

    #[doc(hidden)]
    fn prefetch(rows: &Self::Rows<'_>, index: usize);

    /// Takes the first row.
    #[doc(hidden)]
    fn next<'a>(rows: &mut Self::Rows<'a>) -> Self::Item<'a>;
}

/// What the storage hands over for one entity.
pub type RawItem<'w, 's, D> = <<D as Fetch>::Raw as QueryData>::Item<'w, 's>;

/// What the storage hands over for one table.
pub type RawRows<'w, 's, D> = <<D as Fetch>::Raw as ContiguousQueryData>::Contiguous<'w, 's>;

/// Keeps the storage's own name for this out of the public bounds.
pub trait Shared: ReadOnlyQueryData {}

impl<D: ReadOnlyQueryData> Shared for D {}

/// A [`Fetch`] with no `&mut` in it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` writes, and here state can only be read",
    note = "outside a tick nothing can write state: send a command, and let a system make the change",
    note = "inside a system, a query that writes has `iter_mut` and `get_mut`"
)]
pub trait ReadOnly: Fetch<Raw: Shared> {}

#[diagnostic::do_not_recommend]
impl<D: Fetch<Raw: Shared>> ReadOnly for D {}

/// A [`#[instep::row]`](macro@crate::row) with a field `&T` or `&mut T`. Code from another crate
/// uses it to ask for just the components that it needs.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no field `&{T}`",
    note = "add one to the `#[instep::row]` struct"
)]
pub trait Holds<T>: Fetch {
    /// That field.
    fn get<'a>(item: &'a Self::Item<'_>) -> &'a T;
}

/// A [`#[instep::row]`](macro@crate::row) with a field `&mut T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no field `&mut {T}`",
    note = "add one to the `#[instep::row]` struct"
)]
pub trait HoldsMut<T>: Holds<T> {
    /// That field.
    fn get_mut<'a>(item: &'a mut Self::Item<'_>) -> &'a mut T;
}

const ALL_ROWS: &str = "every column of a table has all its rows";

#[diagnostic::do_not_recommend]
impl Fetch for Id {
    type Raw = &'static Identity;
    type Item<'a> = Id;
    type Rows<'a> = &'a [Id];

    fn declare(_: &mut QueryAccess) {}

    #[inline(always)]
    fn one<'a>(raw: RawItem<'a, '_, Self>) -> Self::Item<'a> {
        raw.0
    }

    fn rows<'a>(raw: RawRows<'a, '_, Self>) -> Self::Rows<'a> {
        Identity::peel_slice(raw)
    }

    fn lone<'a>(raw: RawItem<'a, '_, Self>) -> Self::Rows<'a> {
        std::slice::from_ref(&raw.0)
    }

    #[inline(always)]
    fn window<'a>(rows: &'a mut Self::Rows<'_>, range: Range<usize>) -> Self::Rows<'a> {
        &rows[range]
    }

    #[inline(always)]
    fn prefetch_run(rows: &Self::Rows<'_>, index: usize, count: usize) {
        prefetch_run(rows, index, count);
    }

    fn split_off<'a>(rows: &mut Self::Rows<'a>, count: usize) -> Self::Rows<'a> {
        rows.split_off(..count).expect(ALL_ROWS)
    }

    #[inline(always)]
    fn at<'a>(rows: &'a mut Self::Rows<'_>, index: usize) -> Self::Item<'a> {
        rows[index]
    }

    #[inline(always)]
    fn prefetch(rows: &Self::Rows<'_>, index: usize) {
        prefetch(rows, index);
    }

    #[inline(always)]
    fn next<'a>(rows: &mut Self::Rows<'a>) -> Self::Item<'a> {
        *rows.split_off_first().expect(ALL_ROWS)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Component> Fetch for &T {
    type Raw = &'static Stored<T>;
    type Item<'a> = &'a T;
    type Rows<'a> = &'a [T];

    fn declare(access: &mut QueryAccess) {
        access.fetch::<T>(false);
    }

    #[inline(always)]
    fn one<'a>(raw: RawItem<'a, '_, Self>) -> &'a T {
        &raw.0
    }

    fn rows<'a>(raw: RawRows<'a, '_, Self>) -> Self::Rows<'a> {
        Stored::peel_slice(raw)
    }

    fn lone<'a>(raw: RawItem<'a, '_, Self>) -> Self::Rows<'a> {
        std::slice::from_ref(&raw.0)
    }

    #[inline(always)]
    fn window<'a>(rows: &'a mut Self::Rows<'_>, range: Range<usize>) -> Self::Rows<'a> {
        &rows[range]
    }

    #[inline(always)]
    fn prefetch_run(rows: &Self::Rows<'_>, index: usize, count: usize) {
        prefetch_run(rows, index, count);
    }

    fn split_off<'a>(rows: &mut Self::Rows<'a>, count: usize) -> Self::Rows<'a> {
        rows.split_off(..count).expect(ALL_ROWS)
    }

    #[inline(always)]
    fn at<'a>(rows: &'a mut Self::Rows<'_>, index: usize) -> &'a T {
        &rows[index]
    }

    #[inline(always)]
    fn prefetch(rows: &Self::Rows<'_>, index: usize) {
        prefetch(rows, index);
    }

    #[inline(always)]
    fn next<'a>(rows: &mut Self::Rows<'a>) -> &'a T {
        rows.split_off_first().expect(ALL_ROWS)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Component> Fetch for &mut T {
    type Raw = &'static mut Stored<T>;
    type Item<'a> = &'a mut T;
    type Rows<'a> = &'a mut [T];

    fn declare(access: &mut QueryAccess) {
        access.fetch::<T>(true);
    }

    #[inline(always)]
    fn one<'a>(raw: RawItem<'a, '_, Self>) -> &'a mut T {
        &mut raw.into_inner().0
    }

    fn rows<'a>(raw: RawRows<'a, '_, Self>) -> Self::Rows<'a> {
        // The query has noted that the whole table is swept, so no row needs a stamp.
        Stored::peel_slice_mut(ContiguousMut::bypass_change_detection_split(raw).0)
    }

    fn lone<'a>(raw: RawItem<'a, '_, Self>) -> Self::Rows<'a> {
        std::slice::from_mut(&mut raw.into_inner().0)
    }

    #[inline(always)]
    fn window<'a>(rows: &'a mut Self::Rows<'_>, range: Range<usize>) -> Self::Rows<'a> {
        &mut rows[range]
    }

    #[inline(always)]
    fn prefetch_run(rows: &Self::Rows<'_>, index: usize, count: usize) {
        prefetch_run(rows, index, count);
    }

    fn show(rows: &Self::Rows<'_>, index: usize, to: &mut ShowRow<'_>) {
        to(T::KEY, &|| rows[index].digest());
    }

    fn split_off<'a>(rows: &mut Self::Rows<'a>, count: usize) -> Self::Rows<'a> {
        rows.split_off_mut(..count).expect(ALL_ROWS)
    }

    #[inline(always)]
    fn at<'a>(rows: &'a mut Self::Rows<'_>, index: usize) -> &'a mut T {
        &mut rows[index]
    }

    #[inline(always)]
    fn prefetch(rows: &Self::Rows<'_>, index: usize) {
        prefetch(rows, index);
    }

    #[inline(always)]
    fn next<'a>(rows: &mut Self::Rows<'a>) -> &'a mut T {
        rows.split_off_first_mut().expect(ALL_ROWS)
    }
}

#[diagnostic::do_not_recommend]
impl<D: Fetch> Fetch for Option<D> {
    type Raw = Option<D::Raw>;
    type Item<'a> = Option<D::Item<'a>>;
    type Rows<'a> = Option<D::Rows<'a>>;

    fn declare(access: &mut QueryAccess) {
        access.optionally(D::declare);
    }

    #[inline(always)]
    fn one<'a>(raw: RawItem<'a, '_, Self>) -> Self::Item<'a> {
        raw.map(D::one)
    }

    fn rows<'a>(raw: RawRows<'a, '_, Self>) -> Self::Rows<'a> {
        raw.map(D::rows)
    }

    fn lone<'a>(raw: RawItem<'a, '_, Self>) -> Self::Rows<'a> {
        raw.map(D::lone)
    }

    #[inline(always)]
    fn window<'a>(rows: &'a mut Self::Rows<'_>, range: Range<usize>) -> Self::Rows<'a> {
        rows.as_mut().map(|rows| D::window(rows, range))
    }

    #[inline(always)]
    fn prefetch_run(rows: &Self::Rows<'_>, index: usize, count: usize) {
        rows.iter().for_each(|rows| D::prefetch_run(rows, index, count));
    }

    fn show(rows: &Self::Rows<'_>, index: usize, to: &mut ShowRow<'_>) {
        if let Some(rows) = rows {
            D::show(rows, index, to);
        }
    }

    fn split_off<'a>(rows: &mut Self::Rows<'a>, count: usize) -> Self::Rows<'a> {
        rows.as_mut().map(|rows| D::split_off(rows, count))
    }

    #[inline(always)]
    fn at<'a>(rows: &'a mut Self::Rows<'_>, index: usize) -> Self::Item<'a> {
        rows.as_mut().map(|rows| D::at(rows, index))
    }

    #[inline(always)]
    fn prefetch(rows: &Self::Rows<'_>, index: usize) {
        rows.iter().for_each(|rows| D::prefetch(rows, index));
    }

    #[inline(always)]
    fn next<'a>(rows: &mut Self::Rows<'a>) -> Self::Item<'a> {
        rows.as_mut().map(D::next)
    }
}

/// Which entities a query leaves out: [`With`], [`Without`], or a tuple of those.
#[diagnostic::on_unimplemented(
    message = "a query cannot filter by `{Self}`",
    note = "it filters by `With<T>` and `Without<T>`. What changed since last tick is not state: record it in a component"
)]
pub trait Filter: 'static {
    #[doc(hidden)]
    type Raw: ArchetypeFilter + 'static;

    #[doc(hidden)]
    fn declare(access: &mut QueryAccess);
}

/// Keeps the entities that have a component.
pub struct With<T>(PhantomData<T>);

/// Keeps the entities that lack a component.
pub struct Without<T>(PhantomData<T>);

impl<T: Component> Filter for With<T> {
    type Raw = raw::With<Stored<T>>;

    fn declare(access: &mut QueryAccess) {
        access.require::<T>();
    }
}

impl<T: Component> Filter for Without<T> {
    type Raw = raw::Without<Stored<T>>;

    fn declare(access: &mut QueryAccess) {
        access.exclude::<T>();
    }
}

macro_rules! tuples {
    ($($part:ident $value:ident),*) => {
        #[diagnostic::do_not_recommend]
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($part: Fetch),*> Fetch for ($($part,)*) {
            type Raw = ($($part::Raw,)*);
            type Item<'a> = ($($part::Item<'a>,)*);
            type Rows<'a> = ($($part::Rows<'a>,)*);

            fn declare(access: &mut QueryAccess) {
                $($part::declare(access);)*
            }

            #[inline(always)]
            fn one<'a>(($($value,)*): RawItem<'a, '_, Self>) -> Self::Item<'a> {
                ($($part::one($value),)*)
            }

            fn rows<'a>(($($value,)*): RawRows<'a, '_, Self>) -> Self::Rows<'a> {
                ($($part::rows($value),)*)
            }

            fn lone<'a>(($($value,)*): RawItem<'a, '_, Self>) -> Self::Rows<'a> {
                ($($part::lone($value),)*)
            }

            #[inline(always)]
            fn window<'a>(($($value,)*): &'a mut Self::Rows<'_>, range: Range<usize>) -> Self::Rows<'a> {
                ($($part::window($value, range.clone()),)*)
            }

            #[inline(always)]
            fn prefetch_run(($($value,)*): &Self::Rows<'_>, index: usize, count: usize) {
                $($part::prefetch_run($value, index, count);)*
            }

            fn show(($($value,)*): &Self::Rows<'_>, index: usize, to: &mut ShowRow<'_>) {
                $($part::show($value, index, to);)*
            }

            fn split_off<'a>(($($value,)*): &mut Self::Rows<'a>, count: usize) -> Self::Rows<'a> {
                ($($part::split_off($value, count),)*)
            }

            #[inline(always)]
            fn at<'a>(($($value,)*): &'a mut Self::Rows<'_>, index: usize) -> Self::Item<'a> {
                ($($part::at($value, index),)*)
            }

            #[inline(always)]
            fn prefetch(($($value,)*): &Self::Rows<'_>, index: usize) {
                $($part::prefetch($value, index);)*
            }

            #[inline(always)]
            fn next<'a>(($($value,)*): &mut Self::Rows<'a>) -> Self::Item<'a> {
                ($($part::next($value),)*)
            }
        }

        #[diagnostic::do_not_recommend]
        #[allow(unused_variables, reason = "the empty tuple")]
        impl<$($part: Filter),*> Filter for ($($part,)*) {
            type Raw = ($($part::Raw,)*);

            fn declare(access: &mut QueryAccess) {
                $($part::declare(access);)*
            }
        }
    };
}

up_to_twelve!(tuples);
