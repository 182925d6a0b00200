//! What a game tells the shell of itself, and the teams' colours.

use bevy::prelude::*;
use instep::View;

/// What the shell needs to know of a game, beyond its rules.
#[derive(Resource)]
pub struct About {
    /// The name of the program.
    pub program: &'static str,
    /// The name of the game, for people.
    pub title: &'static str,
    /// How to win, in a sentence or two.
    pub goal: &'static str,
    /// Keys, and what they do for anyone.
    pub view_keys: &'static [(&'static str, &'static str)],
    /// Keys, and what they do for a player.
    pub play_keys: &'static [(&'static str, &'static str)],
    /// The word before a seat's number in the game's outcome, as in `team 0 wins`.
    pub side: &'static str,
    /// The file to play where the command line names none.
    pub scenario: Option<&'static str>,
    /// The tick when the time is up.
    pub last_tick: fn(&View) -> u32,
}

/// Blue and orange come first, since they differ to every eye.
pub(crate) const TEAMS: [(&str, Color); 4] = [
    ("Blue", Color::srgb_u8(66, 150, 255)),
    ("Orange", Color::srgb_u8(255, 112, 48)),
    ("Green", Color::srgb_u8(96, 214, 130)),
    ("Violet", Color::srgb_u8(200, 130, 255)),
];

/// The colour of a team or a seat. What has no team is grey.
pub fn team_colour(team: u8) -> Color {
    TEAMS.get(usize::from(team)).map_or(Color::srgb(0.7, 0.7, 0.7), |&(_, colour)| colour)
}

/// The name of that colour.
pub fn team_name(team: u8) -> &'static str {
    TEAMS.get(usize::from(team)).map_or("Grey", |&(name, _)| name)
}
