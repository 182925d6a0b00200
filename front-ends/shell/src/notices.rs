//! Passing news, under the score.

use std::collections::VecDeque;

use bevy::prelude::*;
use instep::front::MatchEvent;
use instep::net::{ClientEvent, Reason, Role, ServerEvent};
use instep_bevy::MatchMessage;

use crate::about::team_name;
use crate::widgets::{GOLD, label, panel, set_text, set_visible, strip};

const SECONDS_SHOWN: f32 = 6.0;
const MOST_SHOWN: usize = 4;

/// The news on the screen, each with its age in seconds.
#[derive(Resource, Default)]
pub struct Notices(VecDeque<(String, f32)>);

impl Notices {
    /// Shows a line for some seconds.
    pub fn post(&mut self, line: impl Into<String>) {
        let line = line.into();
        self.0.retain(|(shown, _)| *shown != line);
        if self.0.len() == MOST_SHOWN {
            self.0.pop_front();
        }
        self.0.push_back((line, 0.0));
    }
}

#[derive(Component)]
struct Board;

#[derive(Component)]
struct Lines;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Notices>()
        .add_systems(Startup, spawn)
        .add_systems(Update, (hear, show).chain());
}

fn spawn(mut commands: Commands) {
    let lines = (Lines, label("notices", 15.0, GOLD), TextLayout::justify(Justify::Center));
    let board = (Board, panel(Node::default()), children![lines]);
    commands.spawn((strip(Node { top: px(62), ..default() }), children![board]));
}

fn hear(mut messages: MessageReader<MatchMessage>, mut notices: ResMut<Notices>) {
    let who = |role: &Role| role.seat().map_or("A spectator", team_name);
    for MatchMessage(event) in messages.read() {
        notices.post(match event {
            MatchEvent::Client(ClientEvent::Drilled { damage: Ok(field), .. }) => {
                format!("Damaged {} in this window's state", field.path)
            }
            MatchEvent::Client(ClientEvent::Drilled { damage: Err(error), .. }) => {
                error.to_string()
            }
            MatchEvent::Client(ClientEvent::Desync { tick, .. }) => {
                format!("Desync found at tick {}", tick.get())
            }
            MatchEvent::Client(ClientEvent::Repaired { tick, .. }) => {
                format!("Repaired at tick {}, while the match went on", tick.get())
            }
            MatchEvent::Server(ServerEvent::Joined { role, .. }) if role.seat() != Some(0) => {
                format!("{} has joined", who(role))
            }
            MatchEvent::Server(ServerEvent::Left { role: Some(role), farewell, .. })
                if farewell.reason != Reason::Finished =>
            {
                format!("{} has left", who(role))
            }
            MatchEvent::CommandRefused(error) => error.to_string(),
            MatchEvent::Server(ServerEvent::RecordingFailed(error)) => {
                eprintln!("error: the recording has stopped: {error}");
                format!("The recording has stopped: {error}")
            }
            _ => continue,
        });
    }
}

fn show(
    time: Res<Time<Real>>,
    mut notices: ResMut<Notices>,
    mut board: Single<&mut Node, With<Board>>,
    mut text: Single<&mut Text, With<Lines>>,
) {
    set_visible(&mut board, !notices.0.is_empty());
    set_text(
        &mut text,
        &Vec::from_iter(notices.0.iter().map(|(line, _)| line.as_str())).join("\n"),
    );
    notices.0.retain_mut(|(_, age)| {
        *age += time.delta_secs();
        *age < SECONDS_SHOWN
    });
}
