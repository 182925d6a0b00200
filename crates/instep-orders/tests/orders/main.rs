//! MoveTo, ChaseAttack and walls, from single agents to crowds.

mod bout;
mod chases;
mod crowds;
mod fights;
mod fog;
mod game;
mod locomotion;
mod marches;
mod movement;
mod outside_ticks;
mod stances;
