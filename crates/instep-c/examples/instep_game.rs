//! The siege as a library, for the C programs beside this file and for the samples in C#.

instep_c::export!(skirmish::Skirmish);
