//! Copying a value from one Sim into another, without encoding it.
//!
//! `Clone` cannot serve: state need not have it, a derived `clone_from` reuses no memory, and a
//! hand-written one could leave a field out.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use smallvec::SmallVec;

use crate::{Angle, Fingerprint, Fx, Id, Player, RulesVersion, StateHash, Tick, Vec2, Vec3};

/// A value that can be copied so that the copy has the same encoding, and shares nothing with it.
///
/// No function takes `self`, so that none can clash with a game's own methods.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be state",
    note = "for a struct or enum of your own, add `#[instep::state]`"
)]
pub trait Duplicate: Sized {
    /// A new copy.
    fn duplicate(original: &Self) -> Self;

    /// Makes a value into a copy, in the memory that it already holds.
    #[inline(always)]
    fn overwrite(copy: &mut Self, original: &Self) {
        *copy = Self::duplicate(original);
    }

    /// Overwrites each value with the one in the same place. The two lengths are equal.
    #[inline]
    fn overwrite_all(copies: &mut [Self], originals: &[Self]) {
        for (copy, original) in copies.iter_mut().zip(originals) {
            Self::overwrite(copy, original);
        }
    }

    /// Whether two values have one encoding. A game's own `Ord` may not tell a map's keys apart.
    fn is_same(copy: &Self, original: &Self) -> bool;
}

/// The copying functions of a type that is `Copy`.
#[doc(hidden)]
#[macro_export]
macro_rules! duplicate_bits {
    () => {
        #[inline(always)]
        fn duplicate(original: &Self) -> Self {
            *original
        }

        #[inline]
        fn overwrite_all(copies: &mut [Self], originals: &[Self]) {
            copies.copy_from_slice(originals);
        }
    };
}

/// Implements [`Duplicate`] for types that are `Copy`, and whose `==` compares all of a value.
macro_rules! plain {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::state::duplicate::Duplicate for $ty {
            $crate::duplicate_bits!();

            #[inline(always)]
            fn is_same(copy: &Self, original: &Self) -> bool {
                copy == original
            }
        }
    )*};
    ($($ty:ty),*) => { $crate::state::duplicate::plain!($([] $ty),*); };
}
pub(super) use plain;

plain!(u8, u16, u32, u64, i8, i16, i32, i64, i128, bool, ());
plain!(Fx, Angle, Vec2, Vec3, Id, Player, RulesVersion, StateHash, Tick, Fingerprint);

#[diagnostic::do_not_recommend]
impl Duplicate for String {
    fn duplicate(original: &String) -> String {
        original.clone()
    }

    fn overwrite(copy: &mut String, original: &String) {
        copy.clone_from(original);
    }

    fn is_same(copy: &String, original: &String) -> bool {
        copy == original
    }
}

#[diagnostic::do_not_recommend]
impl<T: Duplicate> Duplicate for Option<T> {
    #[inline(always)]
    fn duplicate(original: &Self) -> Self {
        original.as_ref().map(T::duplicate)
    }

    #[inline(always)]
    fn overwrite(copy: &mut Self, original: &Self) {
        match (copy, original) {
            (Some(copy), Some(original)) if std::mem::needs_drop::<T>() => {
                T::overwrite(copy, original);
            }
            (copy, _) => *copy = Self::duplicate(original),
        }
    }

    fn is_same(copy: &Self, original: &Self) -> bool {
        are_same(copy.iter(), original.iter())
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($part: Duplicate),*> Duplicate for ($($part,)*) {
            #[inline(always)]
            fn duplicate(original: &Self) -> Self {
                ($($part::duplicate(&original.$index),)*)
            }

            #[inline(always)]
            fn overwrite(copy: &mut Self, original: &Self) {
                $($part::overwrite(&mut copy.$index, &original.$index);)*
            }

            fn is_same(copy: &Self, original: &Self) -> bool {
                $($part::is_same(&copy.$index, &original.$index))&&*
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

fn are_same<'a, T: Duplicate + 'a>(
    copies: impl ExactSizeIterator<Item = &'a T>,
    originals: impl ExactSizeIterator<Item = &'a T>,
) -> bool {
    copies.len() == originals.len()
        && copies.zip(originals).all(|(copy, original)| T::is_same(copy, original))
}

#[diagnostic::do_not_recommend]
impl<T: Duplicate, const N: usize> Duplicate for [T; N] {
    #[inline]
    fn duplicate(original: &Self) -> Self {
        original.each_ref().map(T::duplicate)
    }

    #[inline]
    fn overwrite(copy: &mut Self, original: &Self) {
        T::overwrite_all(copy, original);
    }

    fn is_same(copy: &Self, original: &Self) -> bool {
        are_same(copy.iter(), original.iter())
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty, $overwrite_start:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Duplicate, $($generics)*> Duplicate for $list {
            fn duplicate(original: &Self) -> Self {
                original.iter().map(T::duplicate).collect()
            }

            #[inline]
            fn overwrite(copy: &mut Self, original: &Self) {
                // Most agents' lists are empty.
                if copy.is_empty() && original.is_empty() {
                    return;
                }
                let overwrite_start: fn(&mut Self, &Self) = $overwrite_start;
                copy.truncate(original.len());
                overwrite_start(copy, original);
                copy.extend(original.iter().skip(copy.len()).map(T::duplicate));
            }

            fn is_same(copy: &Self, original: &Self) -> bool {
                are_same(copy.iter(), original.iter())
            }
        }
    )*};
}

#[inline]
fn overwrite_start<T: Duplicate>(copies: &mut [T], originals: &[T]) {
    T::overwrite_all(copies, &originals[..copies.len()]);
}

lists! {
    [] Vec<T>, |copy, original| overwrite_start(copy, original);
    [const N: usize] SmallVec<[T; N]>, |copy, original| overwrite_start(copy, original);
    [] VecDeque<T>, |copy, original| copy.iter_mut().zip(original).for_each(|(copy, original)| T::overwrite(copy, original));
}

#[diagnostic::do_not_recommend]
impl<K: Duplicate + Ord, V: Duplicate> Duplicate for BTreeMap<K, V> {
    fn duplicate(original: &Self) -> Self {
        original.iter().map(|(key, value)| (K::duplicate(key), V::duplicate(value))).collect()
    }

    fn overwrite(copy: &mut Self, original: &Self) {
        if !are_same(copy.keys(), original.keys()) {
            copy.retain(|key, _| {
                original.get_key_value(key).is_some_and(|(other, _)| K::is_same(key, other))
            });
            for (key, value) in original {
                if !copy.contains_key(key) {
                    copy.insert(K::duplicate(key), V::duplicate(value));
                }
            }
        }
        for (copy, original) in copy.values_mut().zip(original.values()) {
            V::overwrite(copy, original);
        }
    }

    fn is_same(copy: &Self, original: &Self) -> bool {
        are_same(copy.keys(), original.keys()) && are_same(copy.values(), original.values())
    }
}

#[diagnostic::do_not_recommend]
impl<K: Duplicate + Ord> Duplicate for BTreeSet<K> {
    fn duplicate(original: &Self) -> Self {
        original.iter().map(K::duplicate).collect()
    }

    fn overwrite(copy: &mut Self, original: &Self) {
        if !Self::is_same(copy, original) {
            copy.retain(|key| original.get(key).is_some_and(|other| K::is_same(key, other)));
            for key in original {
                if !copy.contains(key) {
                    copy.insert(K::duplicate(key));
                }
            }
        }
    }

    fn is_same(copy: &Self, original: &Self) -> bool {
        are_same(copy.iter(), original.iter())
    }
}
