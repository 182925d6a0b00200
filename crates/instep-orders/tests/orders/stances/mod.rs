//! The usual orders, idle agents' stances, and formations.

mod army;
mod escorts;
mod fighting;
mod formations;
mod ranges;
mod restores;
mod waypoints;
