//! Implements a trait for tuples of every length that the engine takes.

/// Calls a macro for every prefix of twelve type and value names.
macro_rules! up_to_twelve {
    ($each:ident) => {
        $crate::tuples::up_to_twelve!($each [] P0 p0, P1 p1, P2 p2, P3 p3, P4 p4, P5 p5, P6 p6, P7 p7, P8 p8, P9 p9, P10 p10, P11 p11,);
    };
    ($each:ident [$($ty:ident $value:ident),*] $($next_ty:ident $next_value:ident, $($rest:tt)*)?) => {
        $each!($($ty $value),*);
        $crate::tuples::up_to_twelve!(@next $each [$($ty $value),*] $($next_ty $next_value, $($rest)*)?);
    };
    (@next $each:ident [$($ty:ident $value:ident),*]) => {};
    (@next $each:ident [$($ty:ident $value:ident),*] $next_ty:ident $next_value:ident, $($rest:tt)*) => {
        $crate::tuples::up_to_twelve!($each [$($ty $value,)* $next_ty $next_value] $($rest)*);
    };
}
pub(crate) use up_to_twelve;
