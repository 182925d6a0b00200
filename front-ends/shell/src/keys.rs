//! The keys of every game: help, pause, speed, seeking, the desync, and quitting.

use std::time::Duration;

use bevy::prelude::*;
use bevy::ui::UiGlobalTransform;
use instep::Tick;
use instep::cli::App as Rules;
use instep::front::{MatchStats, Status};
use instep_bevy::{CurrentMatch, MatchState};

use crate::arguments::Mode;
use crate::card::Help;
use crate::gestures::{Act, Gesture};
use crate::lines::Timeline;
use crate::notices::Notices;
use crate::widgets::area_of;

const SKIP_MILLISECONDS: u32 = 10_000;
const SLOWEST: f64 = 0.25;
const FASTEST: f64 = 16.0;
/// A server repairs a peer that keeps desyncing ever later, and one with other players drops it.
const QUICK_DRILLS: u32 = 2;
const DRILL_GAP: Duration = Duration::from_secs(20);
const MOST_DRILLS: u32 = 4;

pub(crate) fn plugin<R: Rules>(app: &mut App) {
    let systems = (toggle_help, wait_for_reader::<R>, steer::<R>).chain();
    app.add_systems(Update, (systems, scrub::<R>, quit));
}

fn toggle_help(
    mut gestures: MessageReader<Gesture>,
    (state, mode): (Res<State<MatchState>>, Res<Mode>),
    mut help: ResMut<Help>,
) {
    for gesture in gestures.read() {
        match gesture.act {
            Act::Key(KeyCode::F1) if *help == Help::Closed => *help = Help::Open,
            Act::Key(_) | Act::Press(_) => _ = help.set_if_neq(Help::Closed),
            Act::Release(_) => {}
        }
    }
    // Those who wait have the keys before them, and the match must not start behind a card.
    if *state.get() == MatchState::Waiting && *mode != Mode::Alone {
        help.set_if_neq(Help::Closed);
    }
}

/// A match that nobody else plays stands still while the help is up.
fn wait_for_reader<R: Rules>(
    running: Res<CurrentMatch<R::Command>>,
    (help, mode): (Res<Help>, Res<Mode>),
    mut was_paused: Local<bool>,
) {
    if help.is_changed() && matches!(*mode, Mode::Alone | Mode::Replay) {
        if *help == Help::Open {
            *was_paused = running.stats().is_paused;
        }
        // A match that is over needs no pause.
        let _ = running.set_paused(*help == Help::Open || *was_paused);
    }
}

fn steer<R: Rules>(
    mut gestures: MessageReader<Gesture>,
    running: Res<CurrentMatch<R::Command>>,
    (mode, time): (Res<Mode>, Res<Time<Real>>),
    mut notices: ResMut<Notices>,
    mut drilled: Local<Duration>,
) {
    let stats = running.stats();
    let (mut is_paused, mut speed, mut tick) = (stats.is_paused, stats.speed, stats.tick.get());
    let skip = || running.state().map_or(0, |view| view.setup().ticks_in(SKIP_MILLISECONDS));
    for gesture in gestures.read() {
        let Act::Key(key) = gesture.act else { continue };
        let done = match key {
            KeyCode::F9 => {
                match why_not_drill(&running.status(), &stats, *mode, time.elapsed() - *drilled) {
                    Some(why) => {
                        notices.post(why);
                        Ok(())
                    }
                    None => running.drill(R::drill).inspect(|()| *drilled = time.elapsed()),
                }
            }
            KeyCode::KeyP => {
                is_paused = !is_paused;
                running.set_paused(is_paused)
            }
            KeyCode::Minus | KeyCode::Equal => {
                speed =
                    (speed * if key == KeyCode::Minus { 0.5 } else { 2.0 }).clamp(SLOWEST, FASTEST);
                running.set_speed(speed)
            }
            KeyCode::Home | KeyCode::Comma | KeyCode::Period if *mode == Mode::Replay => {
                tick = match key {
                    KeyCode::Comma => tick.saturating_sub(skip()),
                    KeyCode::Period => tick.saturating_add(skip()),
                    _ => 0,
                };
                running.seek(Tick::new(tick))
            }
            _ => Ok(()),
        };
        if let Err(refusal) = done {
            notices.post(refusal.to_string());
        }
    }
}

fn why_not_drill(
    status: &Status,
    stats: &MatchStats,
    mode: Mode,
    since_last: Duration,
) -> Option<&'static str> {
    match stats.client.resyncs {
        _ if *status != Status::Playing || stats.is_paused => Some("F9 works while the match runs"),
        MOST_DRILLS.. if mode != Mode::Alone => {
            Some("The server would drop a player who desyncs more often")
        }
        QUICK_DRILLS.. if since_last < DRILL_GAP => {
            Some("Wait a little: the server repairs a player only so often")
        }
        _ => None,
    }
}

fn scrub<R: Rules>(
    mut gestures: MessageReader<Gesture>,
    running: Res<CurrentMatch<R::Command>>,
    window: Single<&Window>,
    bar: Single<(&ComputedNode, &UiGlobalTransform), With<Timeline>>,
    mut notices: ResMut<Notices>,
) {
    let (area, stats) = (area_of(*bar, &window), running.stats());
    for Gesture { act, pointer } in gestures.read() {
        if *act == Act::Press(MouseButton::Left) && area.inflate(4.0).contains(pointer.at) {
            let length = stats.last_tick.map_or(0, |last| last.since(stats.first_tick));
            let ticks = (pointer.at.x - area.min.x) / area.width() * length as f32;
            if let Err(refusal) = running.seek(stats.first_tick + ticks as u32) {
                notices.post(refusal.to_string());
            }
        }
    }
}

fn quit(
    mut gestures: MessageReader<Gesture>,
    state: Res<State<MatchState>>,
    mut exit: MessageWriter<AppExit>,
) {
    use MatchState::{Connecting, Failed, Over};
    let is_idle = matches!(state.get(), Connecting | Over | Failed);
    for Gesture { act, pointer } in gestures.read() {
        if (*act == Act::Key(KeyCode::KeyQ) && pointer.ctrl)
            || (*act == Act::Key(KeyCode::Escape) && is_idle)
        {
            exit.write(AppExit::Success);
        }
    }
}
