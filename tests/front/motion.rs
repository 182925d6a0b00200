//! Interpolation, jumps, and the smoothing of errors.

use std::f32::consts::{FRAC_PI_2, PI};
use std::time::Duration;

use instep::front::{Bot, to_angle, to_vec2};
use instep::prelude::*;

use crate::dots::{Order, game, id, start};
use crate::screen::{Screen, options};

const STILL: [f32; 2] = [0.0; 2];

fn play(dots: &[([f32; 2], [f32; 2])]) -> Screen<Order> {
    Screen::alone(&game(), start(dots), options())
}

pub(crate) fn play_from_afar(dots: &[([f32; 2], [f32; 2])], bot: Bot<Order>) -> Screen<Order> {
    let mut options = options();
    (options.bot, options.added_round_trip) = (Some(bot), Duration::from_millis(200));
    Screen::alone(&game(), start(dots), options)
}

#[test]
fn a_frame_has_each_things_numbers() {
    let mut screen = play(&[([3.0, -4.5], STILL)]);
    screen.give(Order::Turn(id(1), Angle::QUARTER_TURN));
    screen.skip(30);
    screen.draw();
    let frame = screen.frame();
    assert_eq!((frame.ids(), frame.looks(), frame.teams()), (&[id(1)][..], &[7][..], &[1][..]));
    assert_eq!((frame.places(), frame.sizes()), (&[[3.0, -4.5]][..], &[[1.0, 1.0]][..]));
    assert_eq!(
        (frame.facings(), frame.values()),
        (&[FRAC_PI_2][..], &[[1.0, -0.25, 0.0, 0.0]][..])
    );
}

#[test]
fn a_thing_moves_evenly_between_ticks() {
    // The second is faster than a jump, but keeps its speed.
    let mut screen = play(&[(STILL, [1.0, 0.0]), (STILL, [0.0, 10.0])]);
    screen.skip(100);
    screen.draw();
    for _ in 0..100 {
        let before = [screen.mirror.place(id(1))[0], screen.mirror.place(id(2))[1]];
        screen.draw();
        let now = [screen.mirror.place(id(1))[0], screen.mirror.place(id(2))[1]];
        let steps = [now[0] - before[0], (now[1] - before[1]) / 10.0];
        assert!(steps.iter().all(|step| (0.13..0.3).contains(step)), "{steps:?} for 0.2");
        let tick = screen.tick() as f32 - 1.0;
        assert!((tick - 1.5..=tick).contains(&now[0]), "{} at tick {tick}", now[0]);
        assert!(screen.frame().jumped().is_empty());
    }
}

#[test]
fn a_turn_goes_the_short_way_round() {
    let mut screen = play(&[(STILL, STILL)]);
    screen.give(Order::Turn(id(1), to_angle(3.0)));
    screen.skip(30);
    screen.give(Order::Turn(id(1), to_angle(-3.0)));
    let mut between = 0;
    for _ in 0..30 {
        screen.draw();
        let off = (screen.frame().facings()[0].abs() - PI).abs();
        assert!(off < 0.15, "it faces {}", screen.frame().facings()[0]);
        between += u32::from(off < 0.1);
    }
    assert!(between > 0 && (screen.frame().facings()[0] + 3.0).abs() < 1e-5);
}

#[test]
fn nothing_glides_after_a_spawn_or_a_teleport() {
    let mut screen = play(&[([1.0, 1.0], STILL)]);
    screen.give(Order::Shift(id(1), to_vec2([30.0, 0.0])));
    screen.give(Order::Spawn(2, to_vec2([90.0, 9.0]), Vec2::ZERO));
    let mut jumps = 0;
    for _ in 0..40 {
        screen.draw();
        jumps += u32::from(screen.mirror.has_jumped(id(1)));
        assert_eq!(screen.mirror.place(id(1)), [if jumps > 0 { 31.0 } else { 1.0 }, 1.0]);
        assert!(screen.mirror.row(id(2)).is_none() || screen.mirror.place(id(2)) == [90.0, 9.0]);
    }
    assert_eq!((jumps, screen.frame().len()), (1, 2));
}

#[test]
fn a_frame_tells_of_the_ticks_that_it_skipped() {
    let mut screen = play(&[(STILL, STILL), (STILL, STILL), (STILL, STILL), (STILL, [1.0, 0.0])]);
    let away = to_vec2([30.0, 0.0]);
    let there = [Order::Shift(id(1), away), Order::Hide(id(2), true), Order::Spawn(5, away, away)];
    let back = [Order::Shift(id(1), -away), Order::Hide(id(2), false), Order::Remove(id(5))];
    let last = [Order::Remove(id(3)), Order::Spawn(6, away, Vec2::ZERO), Order::Decorate(id(4))];
    for orders in [there, back, last] {
        orders.into_iter().for_each(|order| screen.give(order));
        screen.skip(30);
    }
    screen.draw();
    let frame = screen.frame();
    let ids =
        |rows: &[u32]| Vec::from_iter(rows.iter().map(|&row| frame.ids()[row as usize].get()));
    let mut jumped = ids(frame.jumped());
    jumped.sort_unstable();
    assert_eq!(
        (jumped, ids(frame.appeared()), frame.vanished()),
        (vec![1, 2], vec![6], &[id(3)][..])
    );
    screen.draw();
    assert!(screen.frame().jumped().is_empty() && screen.frame().appeared().is_empty());
}

#[test]
fn after_a_rollback_a_small_error_is_smoothed_and_a_large_one_snaps() {
    // Within one tick, either shift would glide.
    let bot = |view: &View, _| match view.tick().get() {
        60 => {
            vec![Order::Shift(id(1), to_vec2([1.0, 0.0])), Order::Shift(id(2), to_vec2([3.0, 0.0]))]
        }
        _ => Vec::new(),
    };
    let mut screen = play_from_afar(&[(STILL, STILL), (STILL, STILL)], bot);
    screen.draw_until(|screen| screen.tick() >= 55);
    let (rollbacks, mut way, mut jumps) = (screen.running.stats().client.rollbacks, vec![0.0], 0);
    while screen.tick() < 80 {
        screen.draw();
        way.push(screen.mirror.place(id(1))[0]);
        jumps += u32::from(screen.mirror.has_jumped(id(2)));
        assert_eq!(screen.mirror.place(id(2))[0], if jumps > 0 { 3.0 } else { 0.0 });
        assert!(!screen.mirror.has_jumped(id(1)));
    }
    way.dedup();
    assert!(screen.running.stats().client.rollbacks > rollbacks && jumps == 1);
    assert!(way.len() > 15 && way.last() == Some(&1.0), "{way:?}");
    assert!(way.windows(2).all(|pair| (0.0..0.2).contains(&(pair[1] - pair[0]))), "{way:?}");
}

#[test]
fn after_a_repair_things_make_up_the_lost_time_in_the_same_way() {
    let mut screen = play_from_afar(&[(STILL, [0.1, 0.0]), (STILL, [3.0, 0.0])], |_, _| Vec::new());
    screen.running.drill(crate::dots::drill).unwrap();
    let (mut jumps, mut wholes) = (0, 0);
    for _ in 0..200 {
        let before = screen.mirror.place(id(1))[0];
        screen.draw();
        let step = screen.mirror.place(id(1))[0] - before;
        assert!((-0.01..0.15).contains(&step) && !screen.mirror.has_jumped(id(1)), "{step}");
        jumps += u32::from(screen.mirror.has_jumped(id(2)));
        wholes += u32::from(screen.frame().terrain().is_whole());
    }
    let stats = screen.running.stats();
    assert_eq!((stats.client.resyncs, wholes), (1, 1), "{:?}", screen.statuses);
    assert!(jumps > 0 && (screen.mirror.place(id(1))[0] - 0.1 * screen.tick() as f32).abs() < 0.3);
}
