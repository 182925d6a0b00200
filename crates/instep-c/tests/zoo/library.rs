//! The zoo as a library.

// The macro needs no `unsafe` of its caller.
#![forbid(unsafe_code)]

mod game;

instep_c::export!(game::Zoo);
