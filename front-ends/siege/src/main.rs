//! The siege and the battle, for a person to play. Armies are drawn from the frame's arrays, in
//! batches.

// From the bottom up. A file imports only from the lines above its own.
//
//   painter, lens              drawing a sprite; the camera
//   sprites, headings          our pictures; which way soldiers face
//   batch, ground              many shapes in one draw; terrain and fog
//   selection, minimap         whom the player has chosen; the whole map
//   effects, orders            what passes; from clicks to commands
//   field, markers             trees, walls, soldiers and shots; rings, bars and routes

mod batch;
mod effects;
mod field;
mod ground;
mod headings;
mod lens;
mod markers;
mod minimap;
mod orders;
mod painter;
mod selection;
mod sprites;

use std::process::ExitCode;

use bevy::prelude::*;
use play_shell::About;
use skirmish::Skirmish;

type Siege = instep_bevy::CurrentMatch<skirmish::Command>;

const ABOUT: About = About {
    program: "play-siege",
    title: "The siege",
    goal: "Have more points when the clock runs out. Each kill scores, and so do soldiers in the \
           enemy's keep, or on ground that is marked in the enemy's colour.",
    play_keys: &[
        ("Click, drag", "Select a company, or all in a box. Shift adds."),
        ("Right-click", "Move there, or attack that. Shift queues."),
        ("A, then click", "Attack-move: fight whoever is on the way"),
        ("S, H, E", "Stop, hold, and select everyone"),
        ("Ctrl+1, 1", "Make group 1 to 9, and select it"),
    ],
    view_keys: &[
        ("Arrows, wheel", "Pan and zoom. Middle-drag and the minimap pan too."),
        ("Space, V", "Look at the selection; as a spectator, change sight"),
    ],
    side: "team",
    scenario: Some(concat!(env!("CARGO_MANIFEST_DIR"), "/battle.toml")),
    last_tick: |view| view.setup().setting("ticks").ok().flatten().unwrap_or(0),
};

fn main() -> ExitCode {
    play_shell::run::<Skirmish>(ABOUT, picture)
}

fn picture(app: &mut App) {
    app.add_plugins((lens::plugin, batch::plugin, ground::plugin, minimap::plugin))
        .add_plugins((selection::plugin, effects::plugin));
    let input = (lens::find_army, lens::steer, orders::obey_gestures, selection::describe);
    // Each draws over those before it.
    let drawing = (
        (field::draw_prizes, effects::draw_on_ground, field::draw_trees, field::draw_walls).chain(),
        (markers::draw_under, field::draw_things, effects::draw_in_air, markers::draw_over).chain(),
    );
    app.add_systems(Update, (input.chain(), lens::aim, drawing.chain(), batch::upload).chain());
}
