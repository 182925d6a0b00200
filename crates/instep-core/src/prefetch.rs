//! Asks for memory before it is needed.
//!
//! A large match does not fit the cache, and a processor's own prefetcher starts again at every
//! page of every column. A hint changes no result, and is harmless at any address.
//!
//! A processor may drop hints beyond the two dozen or so that it can wait for at once. So give them
//! a few at a time, between other work.

/// How many rows ahead of itself a loop asks: one batch of a tree.
pub(crate) const ROWS_AHEAD: usize = 64;

const LINE_BYTES: usize = 64;

/// Tells the processor that the item at `index` will soon be read. It changes no result, and any
/// index is safe.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    if size_of::<T>() > 0 {
        hint(items.as_ptr().wrapping_add(index).cast());
    }
}

/// The same for `count` items, with one hint for each cache line.
#[inline(always)]
pub(crate) fn prefetch_run<T>(items: &[T], index: usize, count: usize) {
    let first = items.as_ptr().wrapping_add(index).cast::<i8>();
    for line in 0..(count * size_of::<T>()).div_ceil(LINE_BYTES) {
        hint(first.wrapping_add(line * LINE_BYTES));
    }
}

/// As [`prefetch`], for a whole buffer, ahead of work that would otherwise wait for each line in turn.
#[inline(always)]
pub fn prefetch_all<T>(items: &[T]) {
    prefetch_run(items, 0, items.len());
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn hint(address: *const i8) {
    fearless_simd::kernel!(
        #[inline(always)]
        fn hint(_sse2: Sse2, address: *const i8) {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
        }
    );
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        hint(sse2, address);
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn hint(_: *const i8) {}
