//! Fog of war: what each team sees now, what it has ever seen, and the buildings that it remembers.
//!
//! Add [`Vision`] to a game, give agents a [`Sight`], and read [`Fog`] and [`Explored`]. Use it through
//! the `instep` crate; `docs/vision.md` is the manual.

// From the bottom up. A file imports only from the lines above its own.
//
//   sight, alliances               what a game sets
//   forms                          the same, as prototypes write it
//   eye, bitmap                    a place that is looked from; a bit for each cell
//   shadowcast, obstacles          what one eye sees; which cells hide things now
//   roster, census                 the eyes that came and went; how many entities have each
//   team_sight                     what one team's eyes see
//   explored                       state: what each team has seen
//   fog                            derived data: what each team sees now
//   exploration, lookouts, scene   its readers
//   module                         registers all of the above

mod alliances;
mod bitmap;
mod census;
mod exploration;
mod explored;
mod eye;
mod fog;
mod forms;
mod lookouts;
mod module;
mod obstacles;
mod roster;
mod scene;
mod shadowcast;
mod sight;
mod team_sight;

pub use alliances::Alliances;
pub use explored::{Appearance, Explored, LastSeen};
pub use fog::Fog;
pub use module::Vision;
pub use sight::{FixedSight, MAX_SIGHT_RANGE, Sight};
