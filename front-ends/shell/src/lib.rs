//! What the sample games share: a command line, a window, and the lines about the match.
//!
//! A game calls [`run`], and adds only its own picture and controls.

// From the bottom up. A file imports only from the lines above its own.
//
//   about, gestures, widgets    what a game says of itself; input in order; texts and panels
//   arguments, window           from the command line to a match; opening the window
//   notices, transcript         passing news; the screen's texts in a file
//   card, lines, keys           the status and the help; score, network and timeline; common keys

mod about;
mod arguments;
mod card;
mod gestures;
mod keys;
mod lines;
mod notices;
mod transcript;
mod widgets;
mod window;

use std::process::ExitCode;

use bevy::prelude::*;
use bevy::window::ExitSystems;
use instep::cli::{App as Rules, Exit, Failure};
use instep::front::Status;
use instep_bevy::{CurrentMatch, MatchPlugin, MatchState};

pub use about::{About, team_colour, team_name};
use arguments::Arguments;
pub use gestures::{Act, Gesture, Pointer};
pub use notices::Notices;
pub use widgets::{FAINT, INK, area_of, label, panel, set_text, set_visible};

/// Reads the command line, starts the match that it asks for, and shows it with `picture`.
pub fn run<R: Rules>(about: About, picture: impl Plugin) -> ExitCode {
    match play::<R>(about, picture) {
        Ok(AppExit::Success) => ExitCode::SUCCESS,
        Ok(AppExit::Error(code)) => code.get().into(),
        Err(failure) => {
            eprintln!("error: {failure}");
            Exit::Usage.into()
        }
    }
}

fn play<R: Rules>(about: About, picture: impl Plugin) -> Result<AppExit, Failure> {
    let arguments = Arguments::<R::Options>::read(&about);
    // A mistake in the arguments is told first, and nothing is written unless there is a window.
    let plan = arguments.plan::<R>(&about)?;
    let mut app = window::open(about.title, &arguments.screen)?;
    let running = plan()?;
    if let Some(path) = &arguments.screen.transcript {
        app.add_plugins(transcript::Transcript::create(path)?);
    }
    app.add_plugins(MatchPlugin::<R::Command>::default())
        .insert_resource(CurrentMatch::new(running))
        .add_plugins((gestures::plugin, notices::plugin))
        .add_plugins((card::plugin::<R>, lines::plugin::<R>, keys::plugin::<R>, picture))
        .insert_resource(about)
        .insert_resource(arguments.mode())
        .add_systems(OnEnter(MatchState::Failed), report_failure::<R>)
        .add_systems(Last, exit_as_failed.after(ExitSystems).run_if(in_state(MatchState::Failed)));
    Ok(app.run())
}

/// The window shows it too, but the terminal keeps it.
fn report_failure<R: Rules>(running: Res<CurrentMatch<R::Command>>) {
    if let Status::Failed(failure) = running.status() {
        eprintln!("error: {failure}");
    }
}

/// Of several exits in one frame, Bevy takes an error.
fn exit_as_failed(mut exits: ResMut<Messages<AppExit>>) {
    if !exits.is_empty() {
        exits.write(AppExit::from_code(Exit::Usage as u8));
    }
}
