//! MoveTo, ChaseAttack and walls, from single agents to crowds.

extern crate instep_core as instep;

mod chases;
mod crowds;
mod field;
mod marches;
