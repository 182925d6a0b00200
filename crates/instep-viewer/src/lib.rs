//! instep's page for replays, snapshots and evidence, and its loopback server.
//!
//! It knows no game: it draws a [`Scene`](instep_core::Scene), and reads state by its schema. Use
//! it through the `instep` crate. `docs/viewer.md` is the manual.

// From the bottom up. A file imports only from the groups above its own, and from files before it
// in its group.
//   Drawing:    palette, picture, svg
//   One state:  state, search, fields, comparison, event_log, frame
//   A replay:   replay_reader, cursor, replay_frames, lives, plot, index
//   A file:     file_info, report, viewer
//   Serving it: page, server

mod comparison;
mod cursor;
mod event_log;
mod fields;
mod file_info;
mod frame;
mod index;
mod lives;
mod page;
mod palette;
mod picture;
mod plot;
mod replay_frames;
mod replay_reader;
mod report;
mod search;
mod server;
mod state;
mod svg;
mod viewer;

pub use report::report;
pub use server::Server;
pub use svg::svg;
pub use viewer::Viewer;
