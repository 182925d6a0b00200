//! Playing alone and from a replay, on a given clock.

use std::io::Cursor;

use instep::front::{Cause, Match, MatchEvent, Status};
use instep::net::ClientEvent;
use instep::prelude::*;
use instep::replay::Replay;

use crate::dots::{Dot, Order, drill, game, id, start};
use crate::screen::{FRAME, File, Screen, options};

pub(crate) fn outcome(status: &Status) -> Option<&str> {
    match status {
        Status::Over(outcome) => outcome.as_ref().map(|it| it.text.as_str()),
        _ => None,
    }
}

pub(crate) fn cause(status: &Status) -> Option<Cause> {
    match status {
        Status::Failed(failure) => Some(failure.cause),
        _ => None,
    }
}

fn is_repair(event: &MatchEvent) -> bool {
    matches!(event, MatchEvent::Client(ClientEvent::Repaired { .. }))
}

/// A dot goes 1 m in a tick. The bot spawns another after tick 30, and wins after tick 249.
fn recorded() -> (File, Screen<Order>) {
    let (file, mut options) = (File::default(), options());
    options.record = Some(Box::new(file.clone()));
    options.bot = Some(|view, player| match (view.tick().get(), player.seat()) {
        (30, Some(1)) => vec![Order::Spawn(2, Vec2::ZERO, Vec2::ZERO)],
        (249, _) => vec![Order::Win],
        _ => Vec::new(),
    });
    let mut screen = Screen::alone(&game(), start(&[([1.0, 0.0], [1.0, 0.0])]), options);
    screen.running.set_speed(4.0).unwrap();
    screen.draw_until(|screen| outcome(&screen.running.status()).is_some());
    screen.skip(5);
    (file, screen)
}

#[test]
fn a_match_against_a_bot_ends_with_its_outcome_and_its_replay_plays_the_same() {
    let (file, live) = recorded();
    assert_eq!(live.statuses[0], Status::Connecting);
    assert!(live.statuses.contains(&Status::Playing), "{:?}", live.statuses);
    assert_eq!((live.tick(), live.frame().len(), live.running.seat()), (250, 2, Some(0)));
    assert!(live.running.submit(Order::Win).is_err() && live.running.seek(Tick::new(1)).is_err());

    let mut screen = Screen::new(Match::replay(&game(), file.open(), options()).unwrap());
    screen.running.set_speed(10.0).unwrap();
    let frames = screen.draw_until(|screen| screen.running.status() == live.running.status());
    assert!((120..135).contains(&frames), "249 ticks took {frames} frames");
    assert_eq!(screen.running.state().unwrap().hash(), live.running.state().unwrap().hash());
    assert!(matches!(&screen.events[..], [MatchEvent::Game(born)] if born.tick().get() == 31));
    assert!(screen.running.submit(Order::Win).is_err() && screen.running.drill(drill).is_err());
}

#[test]
fn a_replay_pauses_and_seeks_and_nothing_glides() {
    let (file, _) = recorded();
    let mut screen = Screen::new(Match::replay(&game(), file.open(), options()).unwrap());
    screen.draw_until(|screen| screen.tick() == 5);
    screen.running.set_paused(true).unwrap();
    screen.skip(50);
    screen.draw();
    assert_eq!((screen.tick(), screen.mirror.place(id(1))), (5, [5.0, 0.0]));
    for (asked, tick, things) in
        [(220, 220, 2), (221, 221, 2), (10, 10, 1), (0, 1, 1), (999, 250, 2)]
    {
        let before = screen.tick();
        screen.running.seek(Tick::new(asked)).unwrap();
        screen.draw_until(|screen| screen.tick() != before);
        assert_eq!((screen.tick(), screen.frame().len()), (tick, things));
        assert_eq!(screen.mirror.place(id(1)), [tick as f32, 0.0]);
        assert!(screen.mirror.has_jumped(id(1)) && screen.frame().terrain().is_whole());
    }
    let stats = screen.running.stats();
    assert_eq!((stats.first_tick.get(), stats.last_tick), (1, Some(Tick::new(250))));
    assert!(stats.is_paused && screen.events.is_empty());
    assert_eq!(outcome(&screen.running.status()), Some("won"));
    assert!(screen.running.set_speed(f64::NAN).is_err());
}

#[test]
fn a_replay_that_is_cut_short_plays_as_far_as_it_goes() {
    let bytes = recorded().0.bytes();
    let replay = Replay::open(Cursor::new(bytes[..bytes.len() * 3 / 4].to_vec())).unwrap();
    let mut screen = Screen::new(Match::replay(&game(), replay, options()).unwrap());
    screen.running.set_speed(50.0).unwrap();
    screen.draw_until(|screen| cause(&screen.running.status()) == Some(Cause::BadReplay));
    assert!((50..250).contains(&screen.tick()), "it came to tick {}", screen.tick());
    screen.running.seek(Tick::new(2)).unwrap();
    screen.draw_until(|screen| screen.running.status() == Status::Playing);
}

#[test]
fn a_player_alone_can_pause_and_is_repaired_however_often_it_desyncs() {
    let mut options = options();
    options.added_round_trip = FRAME * 4;
    let mut screen = Screen::alone(&game(), start(&[([0.0; 2], [0.0; 2])]), options);
    screen.running.set_paused(true).unwrap();
    screen.skip(20);
    let paused = screen.running.stats().tick;
    screen.skip(100);
    assert_eq!((screen.running.stats().tick, screen.running.status()), (paused, Status::Playing));
    screen.running.set_paused(false).unwrap();
    for repairs in 1..=7 {
        screen.running.drill(drill).unwrap();
        screen.draw_until(|screen| screen.running.status() == Status::Repairing);
        screen.give(Order::Shift(id(1), Vec2::from_ints(1, 0)));
        screen.draw_until(|screen| screen.running.status() == Status::Playing);
        assert_eq!(screen.running.stats().client.resyncs, repairs);
    }
    screen.skip(50);
    screen.draw();
    let dot = *screen.running.state().unwrap().get::<Dot>(id(1)).unwrap();
    assert_eq!((dot.spare, dot.at.x), (0, fx!(7)));
    assert_eq!(screen.events.iter().filter(|it| is_repair(it)).count(), 7);
}

#[test]
fn a_panic_in_the_looks_fails_the_match_and_wrong_seats_are_refused() {
    let mut screen = Screen::alone(&game(), start(&[]), options());
    screen.give(Order::Curse);
    screen.draw_until(|screen| cause(&screen.running.status()) == Some(Cause::Fault));
    assert!(format!("{:?}", screen.running.status()).contains("no brush"));

    let mut options = options();
    options.seat = 2;
    let refusal = Match::alone(&game(), start(&[]), options).unwrap_err();
    assert_eq!(refusal.to_string(), "there is no seat 2 among 2 seats");
}

#[test]
fn a_match_that_is_set_to_end_is_over_though_undecided() {
    let mut options = options();
    options.last_tick = Some(Tick::new(30));
    let mut screen = Screen::alone(&game(), start(&[]), options);
    screen.draw_until(|screen| screen.running.status() == Status::Over(None));
    assert_eq!((screen.tick(), screen.running.stats().last_tick), (30, Some(Tick::new(30))));
}

#[test]
fn alone_a_command_shows_in_the_next_tick_with_nothing_predicted() {
    let mut screen = Screen::alone(&game(), start(&[]), options());
    for tag in 1..=10 {
        screen.give(Order::Spawn(tag, Vec2::ZERO, Vec2::ZERO));
        let frames = screen.draw_until(|screen| screen.frame().len() == usize::from(tag));
        assert!(frames <= 6 && screen.running.stats().client.ticks_ahead == 0, "{frames} frames");
        screen.skip(tag.into());
    }
}

#[test]
fn events_that_nobody_polls_are_bounded_and_hide_no_repair() {
    let screen = Screen::alone(&game(), start(&[([0.0; 2], [0.0; 2])]), options());
    screen.give(Order::Shout(70_000));
    for frame in 0..100 {
        screen.running.advance(screen.now + FRAME * frame);
        (frame == 50).then(|| screen.running.drill(drill).unwrap());
    }
    let events = Vec::from_iter(std::iter::from_fn(|| screen.running.poll_event()));
    let games = events.iter().filter(|it| matches!(it, MatchEvent::Game(_))).count();
    assert_eq!((games, events.iter().filter(|it| is_repair(it)).count()), (1 << 16, 1));
}

#[test]
fn a_frame_can_go_on_to_another_match() {
    let first = Screen::alone(&game(), start(&[([0.0; 2], [0.0; 2]); 2]), options());
    let mut second = Screen::alone(&game(), start(&[([0.0; 2], [0.0; 2])]), options());
    second.mirror = first.mirror;
    second.draw();
    assert_eq!((second.frame().vanished().len(), second.frame().appeared()), (2, &[0][..]));
}
