//! instep's page for replays, snapshots and evidence, and its loopback server.
//!
//! It knows no game: it draws a [`Scene`](instep_core::Scene), and reads state by its schema. Use
//! it through the `instep` crate. `docs/viewer.md` is the manual.

mod about;
mod comparison;
mod cursor;
mod fields;
mod frame;
mod page;
mod palette;
mod picture;
mod reel;
mod report;
mod server;
mod state;
mod svg;
mod tape;
mod viewer;

pub use report::report;
pub use server::Server;
pub use svg::svg;
pub use viewer::Viewer;
