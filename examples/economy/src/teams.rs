//! The two teams.

use instep::prelude::*;
use instep::space::Cell;

pub const TEAMS: u8 = 2;

/// The top left cell of each team's first factory.
pub const HOMES: [Cell; 2] = [Cell::new(4, 9), Cell::new(41, 9)];

/// The team that a player plays. The host has none.
pub fn team(player: Player) -> Option<u8> {
    player.seat().filter(|&seat| seat < TEAMS)
}
