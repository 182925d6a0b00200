//! Integer square roots, rounded down.
//!
//! A float gives the first guess and integers correct it, so the result is exact however the
//! platform rounds.

/// For `n` below 2^63.
#[inline]
pub(crate) fn narrow(n: u64) -> u64 {
    let mut root = (n as i64 as f64).sqrt() as i64 as u64;
    while root * root > n {
        root -= 1;
    }
    while (root + 1) * (root + 1) <= n {
        root += 1;
    }
    root
}

#[inline]
pub(crate) fn wide(n: u128) -> u64 {
    // Past this a float's guess is too many steps from the answer.
    if n >> 100 != 0 {
        return n.isqrt() as u64;
    }
    // Two halves, because converting a u128 is a slow library call.
    let guess =
        ((n >> 50) as i64 as f64) * (1u64 << 50) as f64 + (n as i64 & ((1 << 50) - 1)) as f64;
    let square = |root: u64| u128::from(root) * u128::from(root);
    let mut root = guess.sqrt() as i64 as u64;
    while square(root) > n {
        root -= 1;
    }
    while square(root + 1) <= n {
        root += 1;
    }
    root
}
