//! Hierarchical pathfinding, with routes that groups share.
//!
//! All of this is a cache. An answer is a pure function of the ground, the goal and the start cell,
//! and is worked out when it is first asked for.
//!
//! From the bottom up: `cost_table`, `sector`, `flow_field`, `portals`, `region`, `layout`,
//! `cost_model`, `tile`, `tile_costs`, `goal_costs`, `sector_costs`, `costs`, `short_route`, `near_costs`,
//! `search`, `cache`.

mod cache;
mod cost_model;
mod cost_table;
mod costs;
mod flow_field;
mod goal_costs;
mod layout;
mod near_costs;
mod portals;
mod region;
mod search;
mod sector;
mod sector_costs;
mod short_route;
#[cfg(test)]
mod tests;
mod tile;
mod tile_costs;

pub(crate) use cache::{Pathfinder, Routes};
pub(crate) use search::NextLeg;
pub(crate) use tile::BakedMap;
