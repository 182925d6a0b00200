//! What is always on the screen: the score and the clock, the network line, and a replay's bar.

use bevy::prelude::*;
use instep::cli::App as Rules;
use instep::front::{MatchStats, Status};
use instep_bevy::CurrentMatch;

use crate::about::{About, TEAMS, team_colour, team_name};
use crate::arguments::Mode;
use crate::widgets::{FAINT, GOLD, INK, label, panel, set_text, set_visible, strip};

/// Figures that change in every frame cannot be read.
const REFRESH_SECONDS: f32 = 0.2;

#[derive(Component, Clone, Copy)]
enum Line {
    Score(u8),
    Clock,
    Pace,
    Network,
}

/// A replay's bar. A click on it seeks.
#[derive(Component)]
pub(crate) struct Timeline;

#[derive(Component)]
struct Played;

pub(crate) fn plugin<R: Rules>(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, (write::<R>, fill_timeline::<R>));
}

fn spawn(mode: Res<Mode>, mut commands: Commands) {
    let row = || Node { column_gap: px(26), align_items: AlignItems::Center, ..default() };
    let top = commands.spawn(strip(Node { top: px(10), ..default() })).id();
    commands.spawn((panel(row()), ChildOf(top))).with_children(|board| {
        for team in 0..TEAMS.len() as u8 {
            board.spawn((Line::Score(team), label(team_name(team), 22.0, team_colour(team))));
            if team == 0 {
                board.spawn((Line::Clock, label("clock", 22.0, INK)));
            }
        }
        board.spawn((Line::Pace, label("pace", 16.0, GOLD)));
    });
    let corner =
        Node { position_type: PositionType::Absolute, right: px(10), bottom: px(10), ..row() };
    commands.spawn((panel(corner), children![(Line::Network, label("network", 13.0, FAINT))]));
    if *mode == Mode::Replay {
        let played = (Played, Node { height: percent(100), ..default() }, BackgroundColor(GOLD));
        let bar =
            Node { width: percent(50), height: px(18), padding: UiRect::all(px(5)), ..default() };
        let bar = (Timeline, panel(bar), children![played]);
        commands.spawn((strip(Node { bottom: px(50), ..default() }), children![bar]));
    }
}

fn write<R: Rules>(
    running: Res<CurrentMatch<R::Command>>,
    (about, mode, time): (Res<About>, Res<Mode>, Res<Time<Real>>),
    mut lines: Query<(&Line, &mut Text, &mut Node)>,
    mut wait_seconds: Local<f32>,
) {
    *wait_seconds -= time.delta_secs();
    if *wait_seconds > 0.0 {
        return;
    }
    *wait_seconds = REFRESH_SECONDS;
    let (state, stats) = (running.state(), running.stats());
    let score = state.as_ref().and_then(|view| view.score());
    let points = score.as_ref().and_then(|score| score.rows.first()).map_or(&[][..], |row| &row.1);
    for (line, mut text, mut node) in &mut lines {
        let words = match *line {
            Line::Score(team) => points.get(usize::from(team)).map_or(String::new(), |points| {
                let you = if running.seat() == Some(team) { " (you)" } else { "" };
                format!("{}{you} {points}", team_name(team))
            }),
            Line::Clock => state.as_ref().map_or("-:--".to_owned(), |view| {
                let left = (about.last_tick)(view).saturating_sub(view.tick().get());
                let seconds = left.div_ceil(view.setup().tick_rate().get().into());
                format!("{}:{:02}", seconds / 60, seconds % 60)
            }),
            Line::Pace => pace(&running.status(), &stats),
            Line::Network if *mode == Mode::Replay => {
                format!("replay | tick {} | F1 help", stats.tick.get())
            }
            Line::Network => format!(
                "round trip {} ms | rollbacks {} | repairs {} | F9 desync | F1 help",
                stats.client.round_trip.as_millis(),
                stats.client.rollbacks,
                stats.client.resyncs
            ),
        };
        set_text(&mut text, &words);
        set_visible(&mut node, !words.is_empty());
    }
}

fn pace(status: &Status, stats: &MatchStats) -> String {
    match status {
        Status::Repairing => "Repairing".to_owned(),
        Status::CatchingUp => "Catching up".to_owned(),
        Status::Playing if stats.is_paused => "Paused".to_owned(),
        Status::Playing if stats.speed != 1.0 => format!("Speed x{}", stats.speed),
        _ => String::new(),
    }
}

fn fill_timeline<R: Rules>(
    running: Res<CurrentMatch<R::Command>>,
    mut played: Single<&mut Node, With<Played>>,
) {
    let MatchStats { first_tick, tick, last_tick, .. } = running.stats();
    let length = last_tick.map_or(0, |last| last.since(first_tick)).max(1);
    played.width = percent(100.0 * tick.since(first_tick) as f32 / length as f32);
}
