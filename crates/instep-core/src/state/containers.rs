//! Options, tuples, lists and maps as state.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use smallvec::SmallVec;

use super::reader::{Malformed, Reader};
use super::shape::{Kind, Shape, Shaper};
use super::traits::Sink;
use crate::State;
use crate::prefetch::prefetch_run;
use crate::versions::Versions;

#[diagnostic::do_not_recommend]
impl<T: State> State for Option<T> {
    #[inline(always)]
    fn size(version: Versions) -> Option<usize> {
        Some(usize::from(T::NUMBER.is_none()) + T::size(version)?)
    }

    fn shape(shaper: Shaper<'_>) -> Shape {
        Shape::new(match T::NUMBER {
            Some(_) => Kind::MaybeId,
            None => Kind::Option(Box::new(T::shape(shaper))),
        })
    }

    #[inline(always)]
    fn encode(&self, out: &mut impl Sink) {
        if let Some(number) = T::NUMBER {
            return out.put_id(self.as_ref().map_or(0, number));
        }
        self.is_some().encode(out);
        match self {
            Some(value) => {
                value.encode(out);
                out.end_variant(0);
            }
            None => out.end_variant(T::size(out.version()).unwrap_or(0)),
        }
    }

    #[inline(always)]
    fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
        if T::NUMBER.is_some() {
            // Only 0 fails to decode.
            Ok(T::decode(&mut Reader::new(from.take(size_of::<u64>())?, from.version())).ok())
        } else if bool::decode(from)? {
            T::decode(from).map(Some)
        } else {
            from.zeros(T::size(from.version()).unwrap_or(0)).map(|()| None)
        }
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        #[diagnostic::do_not_recommend]
        #[allow(unused_variables, reason = "the empty tuple")]
        impl<$($part: State),*> State for ($($part,)*) {
            #[inline(always)]
            fn size(version: Versions) -> Option<usize> {
                Some(0 $(+ $part::size(version)?)*)
            }

            fn shape(shaper: Shaper<'_>) -> Shape {
                let parts: Vec<(&str, Shape)> = vec![$((stringify!($index), $part::shape(shaper))),*];
                Shape::record(parts)
            }

            #[inline(always)]
            fn encode(&self, out: &mut impl Sink) {
                $(self.$index.encode(out);)*
            }

            #[inline(always)]
            fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
                Ok(($($part::decode(from)?,)*))
            }
        }
    )*};
}

tuples!(() (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

#[diagnostic::do_not_recommend]
impl<T: State, const N: usize> State for [T; N] {
    #[inline(always)]
    fn size(version: Versions) -> Option<usize> {
        if N == 0 { Some(0) } else { Some(N * T::size(version)?) }
    }

    fn shape(shaper: Shaper<'_>) -> Shape {
        Shape::new(Kind::Array(Box::new(T::shape(shaper)), u32::try_from(N).unwrap_or(u32::MAX)))
    }

    #[inline(always)]
    fn encode(&self, out: &mut impl Sink) {
        T::encode_all(self, out);
    }

    #[inline]
    fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
        let mut items = SmallVec::<[T; N]>::new();
        for _ in 0..N {
            items.push(T::decode(from)?);
        }
        items.into_inner().map_err(|_| Malformed::Short)
    }
}

/// Of a longer list, the processor's own prefetcher fetches the rest.
const PREFETCHED_BYTES: usize = 1024;

#[inline]
fn encode_items<T: State>(runs: [&[T]; 2], out: &mut impl Sink) {
    out.count(runs[0].len() + runs[1].len());
    runs.into_iter().for_each(|run| T::encode_all(run, out));
}

macro_rules! lists {
    ($($(#[$attribute:meta])* [$($generics:tt)*] $list:ty, $runs:expr;)*) => {$(
        $(#[$attribute])*
        #[diagnostic::do_not_recommend]
        impl<T: State, $($generics)*> State for $list {
            #[inline(always)]
            fn size(_: Versions) -> Option<usize> {
                None
            }

            fn shape(shaper: Shaper<'_>) -> Shape {
                Shape::new(Kind::List(Box::new(T::shape(shaper))))
            }

            #[inline]
            fn encode(&self, out: &mut impl Sink) {
                let runs: fn(&Self) -> [&[T]; 2] = $runs;
                encode_items(runs(self), out);
            }

            #[inline]
            fn prefetch(&self) {
                let runs: fn(&Self) -> [&[T]; 2] = $runs;
                let [first, _] = runs(self);
                prefetch_run(first, 0, first.len().min(PREFETCHED_BYTES / size_of::<T>().max(1)));
            }

            // The list grows as items are read, so a false length reserves nothing.
            fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
                (0..from.count()?).map(|_| T::decode(from)).collect()
            }
        }
    )*};
}

lists! {
    [] Vec<T>, |list| [list, &[]];
    [] VecDeque<T>, |queue| queue.as_slices().into();
    #[doc(hidden)]
    [const N: usize] SmallVec<[T; N]>, |list| [list, &[]];
}

fn decode_entries<K: State + Ord, V: State>(
    from: &mut Reader<'_>,
) -> Result<Vec<(K, V)>, Malformed> {
    let count = from.count()?;
    if count > from.max_entries as usize {
        return Err(Malformed::Crowded);
    }
    let entries: Vec<(K, V)> = (0..count).map(|_| State::decode(from)).collect::<Result<_, _>>()?;
    let is_renumbered = from.rows.is_some_and(|rows| rows.is_renumbered);
    if is_renumbered || entries.is_sorted_by(|a, b| a.0 < b.0) {
        Ok(entries)
    } else {
        Err(Malformed::Order)
    }
}

#[diagnostic::do_not_recommend]
impl<K: State + Ord, V: State> State for BTreeMap<K, V> {
    #[inline(always)]
    fn size(_: Versions) -> Option<usize> {
        None
    }

    fn shape(shaper: Shaper<'_>) -> Shape {
        Shape::new(Kind::Map(Box::new([K::shape(shaper), V::shape(shaper)])))
    }

    fn encode(&self, out: &mut impl Sink) {
        out.count(self.len());
        for (key, value) in self {
            key.encode(out);
            value.encode(out);
        }
    }

    fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
        decode_entries(from).map(BTreeMap::from_iter)
    }
}

#[diagnostic::do_not_recommend]
impl<K: State + Ord> State for BTreeSet<K> {
    #[inline(always)]
    fn size(_: Versions) -> Option<usize> {
        None
    }

    fn shape(shaper: Shaper<'_>) -> Shape {
        BTreeMap::<K, ()>::shape(shaper)
    }

    fn encode(&self, out: &mut impl Sink) {
        out.count(self.len());
        self.iter().for_each(|key| key.encode(out));
    }

    fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
        Ok(decode_entries::<K, ()>(from)?.into_iter().map(|(key, ())| key).collect())
    }
}
