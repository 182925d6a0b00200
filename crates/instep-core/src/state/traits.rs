//! The trait of all state, and the sink that it is encoded into.

use std::marker::PhantomData;

use super::duplicate::Duplicate;
use super::reader::{Malformed, Reader};
use super::shape::{Shape, Shaper};
use crate::versions::Versions;

/// A type that can be hashed, saved and compared field by field, the same on every processor.
///
/// It is implemented for whole numbers of a fixed width, `bool`, [`Fx`](crate::Fx), vectors,
/// angles, [`Id`](crate::Id), [`RowId`](crate::RowId), [`Name`](crate::Name), `String` and
/// [`BitSet`](crate::BitSet); for `Option`, tuples,
/// arrays, `Vec`, `VecDeque`, `BTreeMap` and `BTreeSet` of those; and by the macros.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be state",
    label = "this cannot be hashed and saved the same way on every peer",
    note = "use `Fx` for floats, `u32` or `u64` for `usize`, and `BTreeMap` for `HashMap`",
    note = "for a struct or enum of your own, add `#[instep::state]`"
)]
pub trait State: Duplicate + Send + Sync + 'static {
    /// The length of every value's encoding, if all have the same.
    #[doc(hidden)]
    fn size(version: Versions) -> Option<usize>;

    #[doc(hidden)]
    fn shape(shaper: Shaper<'_>) -> Shape;

    #[doc(hidden)]
    fn encode(&self, out: &mut impl Sink);

    /// Lets a list of bytes be one copy.
    #[doc(hidden)]
    #[inline(always)]
    fn encode_all(items: &[Self], out: &mut impl Sink) {
        out.put_each(items);
    }

    /// Asks for what the value holds on the heap, which is about to be encoded.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch(&self) {}

    /// For `Id`, which is never 0: an `Option` of it is one number, and 0 for none.
    #[doc(hidden)]
    const NUMBER: Option<fn(&Self) -> u64> = None;

    #[doc(hidden)]
    fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed>;

    /// Its `Default`, if it is a declared type that has one.
    #[doc(hidden)]
    fn default_value() -> Option<Self> {
        None
    }
}

/// `DefaultOf::<T>::get()` is the inherent function if `T` is `Default`, and else [`NoDefault`]'s.
pub struct DefaultOf<T>(PhantomData<T>);

impl<T: Default> DefaultOf<T> {
    /// The default.
    pub fn get() -> Option<T> {
        Some(T::default())
    }
}

/// What [`DefaultOf`] falls back on.
pub trait NoDefault<T> {
    /// None.
    fn get() -> Option<T> {
        None
    }
}

impl<T> NoDefault<T> for DefaultOf<T> {}

/// Where encoded bytes go.
pub trait Sink: Sized {
    /// The rules version to encode under.
    fn version(&self) -> Versions;

    /// Appends bytes.
    fn put(&mut self, bytes: &[u8]);

    /// Appends the first `length` of some bytes. Where all can be written and the rest taken back,
    /// that is quicker than a copy whose length varies.
    #[inline(always)]
    fn put_first<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        self.put(&bytes[..length]);
    }

    /// Appends each of some values.
    #[inline(always)]
    fn put_each<T: State>(&mut self, items: &[T]) {
        for item in items {
            item.encode(self);
        }
    }

    /// Appends the number of an `Id`, or 0 for none.
    #[inline(always)]
    fn put_id(&mut self, number: u64) {
        self.put(&number.to_le_bytes());
    }

    /// Appends padding.
    fn zeros(&mut self, count: usize);

    /// Ends one variant's fields with the zeros that make it as long as the others.
    #[inline(always)]
    fn end_variant(&mut self, padding: usize) {
        self.zeros(padding);
    }

    /// Notes that `place` holds something that this rules version cannot encode.
    fn too_new(&mut self, place: &'static str);

    /// Appends the length of a list.
    #[inline]
    fn count(&mut self, count: usize) {
        let count = u32::try_from(count).expect("a list in state holds fewer than 2^32 items");
        self.put(&count.to_le_bytes());
    }
}
