//! A value's encoding with its `Id`s set apart, so that they can be replaced.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::codec::read;
use super::reader::Reader;
use super::row_names::RowNumbers;
use super::traits::{Sink, State};
use crate::Id;
use crate::versions::Versions;

/// The encoding of a value, with every field that it has. A small one allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Marked {
    /// With 1 in the place of each `Id`, which tells it from none.
    bytes: SmallVec<[u8; 48]>,
    /// Each `Id`, and where it goes.
    ids: SmallVec<[(usize, Id); 2]>,
}

impl Marked {
    /// Encodes a value.
    pub fn of<T: State>(value: &T) -> Marked {
        let mut marked = Marked::default();
        value.encode(&mut marked);
        marked
    }

    /// Its `Id`s, in order.
    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.ids.iter().map(|&(_, id)| id)
    }

    /// Replaces each `Id`.
    pub fn rename(&mut self, mut rename: impl FnMut(Id) -> Id) {
        self.ids.iter_mut().for_each(|(_, id)| *id = rename(*id));
    }

    /// A hash of all but the `Id`s.
    pub fn digest(&self, seed: u64) -> u64 {
        xxh3_64_with_seed(&self.bytes, seed)
    }

    /// The memory that it takes.
    pub fn weight(&self) -> usize {
        size_of::<Marked>() + self.bytes.len() + self.ids.len() * size_of::<(usize, Id)>()
    }

    /// The plain encoding, with the `Id`s that it has now.
    pub(crate) fn to_bytes(&self) -> SmallVec<[u8; 48]> {
        let mut bytes = self.bytes.clone();
        for &(place, id) in &self.ids {
            bytes[place..][..size_of::<u64>()].copy_from_slice(&id.get().to_le_bytes());
        }
        bytes
    }

    /// The value, with the `Id`s that it has now.
    pub fn decode<T: State>(&self) -> Option<T> {
        // A map whose keys were renamed is out of order.
        let rows = RowNumbers { tables: Vec::new(), is_renumbered: true };
        read(Reader::new(&self.to_bytes(), Versions::ALL).with_rows(&rows)).ok()
    }
}

// Its writes are not inlined: each field of each command and event would compile a growing list.
impl Sink for Marked {
    #[inline]
    fn version(&self) -> Versions {
        Versions::ALL
    }

    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn put_id(&mut self, number: u64) {
        self.ids.extend(Id::new(number).map(|id| (self.bytes.len(), id)));
        self.put(&number.min(1).to_le_bytes());
    }

    fn zeros(&mut self, count: usize) {
        self.bytes.resize(self.bytes.len() + count, 0);
    }

    fn too_new(&mut self, _: &'static str) {}
}
