//! What a frame has, what it says has changed, and what else a front end can ask.

use std::collections::BTreeSet;

use instep::front::{MatchEvent, NO_TEAM, Rect, to_angle, to_fx, to_vec2};
use instep::predict::EventStatus;
use instep::prelude::*;
use instep::{Draws, Tone};

use crate::dots::{Born, Dot, Order, WIDTH, game, id, start};
use crate::motion::play_from_afar;
use crate::screen::{Mirror, Screen, options};

fn row_of_dots() -> Screen<Order> {
    let dots = [0.0, 10.0, 10.6, 30.0].map(|x| ([x, 5.0], [0.0; 2]));
    Screen::alone(&game(), start(&dots), options())
}

fn news_of(screen: &Screen<Order>, tag: u16) -> Vec<EventStatus> {
    let status = |event: &MatchEvent| match event {
        MatchEvent::Game(it) => it.get::<Born>().filter(|born| born.0 == tag).map(|_| it.status()),
        _ => None,
    };
    screen.events.iter().filter_map(status).collect()
}

#[test]
fn a_command_shows_before_the_server_answers_and_may_be_undone() {
    let bot = |view: &View, _| match view.tick().get() {
        80 => vec![Order::Shift(id(1), to_vec2([0.0, 60.0]))],
        _ => Vec::new(),
    };
    let mut screen = play_from_afar(&[([0.0; 2], [0.0; 2])], bot);
    screen.draw_until(|screen| screen.tick() >= 60);
    screen.give(Order::SpawnIfCalm(2));
    let frames = screen.draw_until(|screen| screen.frame().len() == 2);
    assert!(frames <= 6, "it took {frames} frames, and the round trip takes 20");

    screen.draw_until(|screen| screen.tick() >= 81);
    screen.give(Order::SpawnIfCalm(3));
    screen.draw_until(|screen| screen.frame().len() == 3);
    screen.draw_until(|screen| screen.tick() >= 110);
    assert_eq!(screen.frame().len(), 2);
    assert_eq!(news_of(&screen, 2), [EventStatus::Predicted, EventStatus::Confirmed]);
    assert_eq!(news_of(&screen, 3), [EventStatus::Predicted, EventStatus::Cancelled]);
    assert!((150..260).contains(&screen.running.stats().client.round_trip.as_millis()));
}

#[test]
fn a_command_finds_its_entity_though_a_rollback_has_renamed_that_since_the_frame() {
    let bot = |view: &View, _| match view.tick().get() {
        60 => vec![Order::Spawn(2, Vec2::ZERO, Vec2::ZERO)],
        _ => Vec::new(),
    };
    let mut screen = play_from_afar(&[], bot);
    screen.draw_until(|screen| screen.tick() >= 61);
    screen.give(Order::Spawn(1, Vec2::ZERO, Vec2::ZERO));
    screen.draw_until(|screen| !screen.frame().is_empty());
    assert_eq!((screen.frame().ids(), screen.frame().values()[0][0]), (&[id(1)][..], 1.0));
    screen.skip(60);
    assert_eq!(screen.running.state().unwrap().get::<Dot>(id(1)).map(|dot| dot.tag), Some(1));
    screen.give(Order::Shift(id(1), to_vec2([20.0, 0.0])));
    screen.skip(60);
    screen.draw();
    assert_eq!(screen.frame().renamed(), [(id(1), id(2))]);
    assert_eq!([id(1), id(2)].map(|id| screen.mirror.place(id)[0]), [0.0, 20.0]);
}

fn any_order(draws: &mut Draws, tag: u16, ids: &[Id]) -> Order {
    let mut point = |reach: f32| [0; 2].map(|_| (draws.below(200) as f32 / 100.0 - 1.0) * reach);
    let (at, velocity) = (to_vec2(point(20.0)), to_vec2(point(0.3)));
    match (ids.get(draws.below(ids.len() as u32 + 1) as usize), draws.below(9)) {
        (Some(&id), 0) => Order::Shift(id, at),
        (Some(&id), 1 | 2) => Order::Hide(id, draws.below(2) == 0),
        (Some(&id), 3) => Order::Decorate(id),
        (Some(&id), 4) => Order::Remove(id),
        (_, 5) => Order::Dig(draws.below(64) as u8),
        _ => Order::Spawn(tag, at, velocity),
    }
}

#[test]
fn changes_alone_keep_a_mirror_right_through_rollbacks_skips_and_pans() {
    let bot = |view: &View, _| {
        let (tick, ids) = (view.tick().get(), Vec::from_iter(view.iter::<Id>()));
        vec![any_order(&mut Draws::seeded(tick.into()), 30_000 + tick as u16, &ids)]
    };
    let seeds = std::env::var("INSTEP_SEEDS").map_or(2, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut screen = play_from_afar(&[([0.0; 2], [0.0; 2]); 150], bot);
        let (mut draws, mut camera, mut renames) = (Draws::seeded(seed), Mirror::default(), 0);
        for tag in 1000..1600 {
            if draws.below(3) == 0 {
                screen.give(any_order(&mut draws, tag, screen.frame().ids()));
            }
            screen.draw();
            renames += screen.frame().renamed().len();
            let state = screen.running.state().unwrap();
            let shown = state.iter::<(Id, &Dot)>().filter(|(_, dot)| !dot.is_hidden);
            let tags = shown.map(|(id, dot)| (id, f32::from(dot.tag)));
            assert!(tags.eq(screen.mirror.sprites.clone()), "seed {seed}, tick {}", state.tick());
            if draws.below(8) > 0 {
                continue;
            }
            let left = draws.below(30) as f32 - 20.0;
            let area = Rect::between([left, -9.0], [left + 15.0, 9.0]);
            camera.frame.set_area(Some(area).filter(|_| draws.below(5) > 0));
            camera.take(&screen.running);
            for (&id, tag) in &camera.sprites {
                let (here, there) = (camera.place(id), screen.mirror.place(id));
                assert_eq!((tag, here), (&screen.mirror.sprites[&id], there), "seed {seed}");
            }
        }
        assert!(renames > 10, "only {renames} renames");
    }
}

#[test]
fn an_area_limits_a_frame_and_not_its_minimap() {
    let mut screen = row_of_dots();
    screen.mirror.frame.set_area(Some(Rect::between([20.0, 9.0], [0.4, 0.0])));
    screen.draw();
    assert_eq!((screen.frame().len(), screen.frame().vanished()), (3, &[id(4)][..]));
    screen.mirror.frame.set_area(Some(Rect::between([25.0, 0.0], [35.0, 9.0])));
    screen.draw();
    assert_eq!((screen.frame().ids(), screen.frame().appeared()), (&[id(4)][..], &[0][..]));
    let mut pixels = [0; 8];
    screen.frame().minimap(Rect::between([0.0; 2], [41.0, 8.0]), 4, &mut pixels);
    assert_eq!(pixels, [NO_TEAM, NO_TEAM, NO_TEAM, NO_TEAM, 0, 1, 0, NO_TEAM]);
}

#[test]
fn terrain_comes_as_changes() {
    let mut screen = row_of_dots();
    screen.give(Order::Dig(9));
    screen.skip(20);
    screen.give(Order::Dig(40));
    screen.skip(20);
    screen.draw();
    let terrain = screen.frame().terrain();
    assert_eq!((terrain.is_whole(), terrain.changed()), (false, &[9, 40][..]));
    assert_eq!((terrain.width(), terrain.height()), (WIDTH, 8));
    assert_eq!(Tone::from_code(terrain.cells()[9]), Some(Tone::Water));
    assert!((0..10).all(|code| Tone::from_code(code).map(Tone::code) == Some(code)));
}

#[test]
fn things_are_found_under_a_point_and_in_a_box() {
    let screen = row_of_dots();
    let (frame, number) = (screen.frame(), |row: usize| screen.frame().ids()[row].get());
    let at = |x, slack| frame.at([x, 5.0], slack).map(number);
    let found = [at(10.2, 0.0), at(10.4, 0.0), at(12.0, 0.0), at(12.0, 1.0), at(f32::NAN, 1.0)];
    assert_eq!(found, [Some(2), Some(3), None, Some(3), None]);
    let boxed = frame.within(Rect::between([29.6, 9.0], [10.55, 0.0])).map(number);
    assert_eq!(BTreeSet::from_iter(boxed), BTreeSet::from([3, 4]));
}

#[test]
fn a_copy_of_the_state_stays_as_it_is_while_the_match_goes_on() {
    let mut screen = Screen::alone(&game(), start(&[([0.0; 2], [1.0, 0.0])]), options());
    let mut copies = Vec::new();
    for _ in 0..6 {
        copies.push((screen.tick(), screen.running.state().unwrap()));
        screen.skip(9);
        screen.draw();
    }
    assert!(screen.tick() >= copies[0].0 + 11);
    for (tick, copy) in copies {
        let at = copy.get::<Dot>(id(1)).unwrap().at.x;
        assert_eq!((copy.tick().get(), at), (tick, Fx::from_int(tick as i32 - 1)));
    }
}

#[test]
fn any_float_becomes_a_number() {
    let floats = [-1.25, 1e-12, 1e30, f32::NEG_INFINITY, f32::NAN];
    assert_eq!(floats.map(to_fx), [fx!(-1.25), Fx::ZERO, Fx::MAX, -Fx::MAX, Fx::ZERO]);
    assert_eq!(to_fx(0.1).to_f64() as f32, 0.1);
    let degrees = |radians| to_angle(radians).to_degrees().round().rem_euclid(360);
    assert_eq!([0.52, -1.57, 64.4, f32::INFINITY].map(degrees), [30, 270, 90, 0]);
}
