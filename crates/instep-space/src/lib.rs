//! Where things are and how they move: terrain, footprints, routes, spatial queries and crowds.
//!
//! It needs neither tasks nor trees. Use it through the `instep` crate; `docs/space.md` is the
//! manual. A cell is 1 m across, and (0, 0) is the map's top left corner.

mod block;
mod body;
mod cell;
mod clearance;
mod crowd;
mod footprint;
mod ground;
mod look;
mod module;
mod point;
mod route;
mod shortest;
mod sight;
mod slide;
mod steer;
mod stride;
mod terrain;

pub use body::{Body, Lookout, MAX_RADIUS, MAX_SIGHT, MAX_SPEED, Mover};
pub use cell::Cell;
pub use crowd::{Crowd, Neighbour};
pub use footprint::{Footprint, Plots};
pub use ground::Ground;
pub use module::Space;
pub use terrain::{MAX_MAP_SIDE, Terrain};
