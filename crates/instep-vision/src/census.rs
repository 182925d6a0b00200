//! How many entities have each eye.
//!
//! It is a hash table with linear probing. An army's eyes do not fit in the cache, and the standard
//! table cannot be asked for a bucket ahead of time.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use instep_core::prefetch;

use crate::eye::Eye;

const MIN_BUCKETS: usize = 16;

/// It is empty if it has no holders.
#[derive(Clone, Copy, Default)]
struct Bucket {
    key: u64,
    holders: u32,
    /// Where the eye's viewshed is kept.
    slot: u32,
}

/// Its order never reaches a result.
#[derive(Default)]
pub(crate) struct Census {
    /// None, or a power of two. At most half are in use.
    buckets: Vec<Bucket>,
    used: usize,
    hasher: RandomState,
}

instep_core::clone_fields!(Census { buckets, used, hasher });

impl Census {
    pub(crate) fn is_empty(&self) -> bool {
        self.used == 0
    }

    #[inline(always)]
    fn wrap(&self, place: usize) -> usize {
        place & self.buckets.len().wrapping_sub(1)
    }

    #[inline(always)]
    fn home(&self, key: u64) -> usize {
        self.wrap(self.hasher.hash_one(key) as usize)
    }

    /// A key's bucket, or the empty one that it would get.
    #[inline(always)]
    fn find(&self, key: u64) -> usize {
        let mut place = self.home(key);
        while (self.buckets[place].holders > 0) & (self.buckets[place].key != key) {
            place = self.wrap(place + 1);
        }
        place
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, eye: Eye) {
        let home = self.home(eye.key());
        prefetch(&self.buckets, home);
        prefetch(&self.buckets, home + 2);
    }

    /// Counts one more holder. For the first, `admit` gives the eye a slot.
    #[inline(always)]
    pub(crate) fn add(&mut self, eye: Eye, admit: impl FnOnce() -> u32) {
        if 2 * self.used >= self.buckets.len() {
            self.grow();
        }
        let (key, place) = (eye.key(), self.find(eye.key()));
        let bucket = &mut self.buckets[place];
        if bucket.holders == 0 {
            (bucket.key, bucket.slot) = (key, admit());
            self.used += 1;
        }
        bucket.holders += 1;
    }

    /// Counts one holder fewer. If that was the last, it gives the eye's slot.
    #[inline(always)]
    pub(crate) fn remove(&mut self, eye: Eye) -> Option<u32> {
        let mut hole = self.find(eye.key());
        let Bucket { holders, slot, .. } = &mut self.buckets[hole];
        *holders = holders.checked_sub(1).expect("an eye is lost only after it was gained");
        let slot = Some(*slot).filter(|_| *holders == 0)?;
        self.used -= 1;
        // Each later key that was probed for across the hole moves into it.
        let mut place = self.wrap(hole + 1);
        while self.buckets[place].holders > 0 {
            let home = self.home(self.buckets[place].key);
            if self.wrap(place.wrapping_sub(home)) >= self.wrap(place.wrapping_sub(hole)) {
                self.buckets.swap(hole, place);
                hole = place;
            }
            place = self.wrap(place + 1);
        }
        Some(slot)
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Bucket::default(); (2 * self.buckets.len()).max(MIN_BUCKETS)];
        for bucket in std::mem::replace(&mut self.buckets, larger) {
            if bucket.holders > 0 {
                let place = self.find(bucket.key);
                self.buckets[place] = bucket;
            }
        }
    }
}
