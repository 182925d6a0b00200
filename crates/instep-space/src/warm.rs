//! Fetches a buffer into the cache ahead of work that would otherwise wait for each line in turn.

use instep::engine::prefetch;

const LINE_BYTES: usize = 64;

#[inline(always)]
pub(crate) fn warm<T>(items: &[T]) {
    let step = (LINE_BYTES / size_of::<T>()).max(1);
    (0..items.len().div_ceil(step)).for_each(|line| prefetch(items, line * step));
}
