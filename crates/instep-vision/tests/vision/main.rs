//! Fog of war, against a brute-force oracle and case by case.

mod cases;
mod game;
mod oracle;
