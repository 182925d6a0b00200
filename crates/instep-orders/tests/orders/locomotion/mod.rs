//! Surfaces, classes of mover, headings and paces.

mod classes;
mod country;
mod facing;
mod files;
mod paces;
mod routes;
