//! Where things are and how they move: terrain, footprints, pathfinding, spatial queries and crowds.
//!
//! It needs neither tasks nor trees. Use it through the `instep` crate; `docs/space.md` is the
//! manual. A cell is 1 m across, and (0, 0) is the map's top left corner.

// From the bottom up. A file imports only from the lines above its own.
//
//   cell, point, terrain, shortest_path    coordinates and the map
//   surfaces, weights, patch               kinds of ground and classes of mover; costs; changes to the map
//   clearance, sight                       the distance from each cell to a wall; what hides things
//   body, mover, lookout, footprint        the components
//   facing, pace                           a heading; a scaled speed
//   placement, pathfinding/                claiming cells for a building; routes
//   firm                                   the bodies that routes go round
//   ground, crowd/                         derived data: what is walkable; the spatial index
//   class_ground                           the same for each class of mover
//   guide, destination                     routes round walls and firm bodies; where an order ends
//   standing                               where one body can stand and walk
//   separation/, target_acquisition/       pushes between bodies; each lookout's nearest enemy
//   steering/                              each mover's step
//   forms                                  the components as prototypes write them
//   v1/                                    the rules of version 1
//   looks, scene                           what front ends and the viewer draw
//   locomotion, module                     register all of the above

mod body;
mod cell;
mod class_ground;
mod clearance;
mod crowd;
mod destination;
mod facing;
mod firm;
mod footprint;
mod forms;
mod ground;
mod guide;
mod locomotion;
mod lookout;
mod looks;
mod module;
mod mover;
mod pace;
mod patch;
mod pathfinding;
mod placement;
mod point;
mod scene;
mod separation;
mod shortest_path;
mod sight;
mod standing;
mod steering;
mod surfaces;
mod target_acquisition;
mod terrain;
#[cfg(test)]
mod tests;
mod v1;
mod weights;

pub use body::{Body, MAX_RADIUS};
pub use cell::Cell;
pub use class_ground::Grounds;
pub use crowd::{Crowd, Neighbour};
#[doc(hidden)]
pub use destination::Site;
pub use facing::Facing;
pub use footprint::Footprint;
pub use ground::Ground;
pub use locomotion::Locomotion;
pub use lookout::{Lookout, MAX_SIGHT};
pub use module::Space;
pub use mover::{MAX_SPEED, Mover};
#[doc(hidden)]
pub use pace::Drill;
pub use pace::Pace;
pub use patch::Patch;
pub use placement::Plots;
pub use surfaces::{Class, MAX_CLASSES, MAX_SPEED_RATIO, MoverClass, Surface, Surfaces};
pub use terrain::{MAX_MAP_SIDE, Terrain};
