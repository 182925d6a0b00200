//! Speeds that are scaled for a while.

use instep_core::{Fx, Id, fx};
use instep_space::{MAX_SPEED, Mover, Pace};

use super::country::{Command, Country, SPEED, at, field};

/// A walker that is under way along a road.
fn on_the_road(pace: Pace) -> (Country, Id) {
    let mut country = Country::new(&field(200, 5).with_letter('=', |_| true));
    let agent = country.agent("walker", at(2, 2));
    country.tell([Command::Pace(agent, pace), Command::March(vec![agent], at(100, 2))]);
    country.run(3);
    (country, agent)
}

#[test]
fn causes_multiply_a_repeat_replaces_and_the_base_comes_back() {
    let (mut country, agent) = on_the_road(Pace::default());
    let now = country.0.tick().get() + 1;
    let scale = |cause, factor, ticks| Command::Scale(agent, cause, factor, now + ticks);
    let mut commands = vec![scale(1, fx!(0.1), 99), scale(1, fx!(0.5), 4), scale(0, fx!(4), 2)];
    for factor in [fx!(2), fx!(2), fx!(0.5), fx!(0.5), fx!(1), fx!(1)] {
        let before = country.place(agent).x;
        country.tell(commands.drain(..));
        let step = country.place(agent).x - before;
        assert!((step - SPEED * fx!(1.5) * factor).abs() < fx!(0.001), "{step} at {factor}");
        assert_eq!(country.0.get::<Pace>(agent).unwrap().factor(), factor);
        assert_eq!(country.0.get::<Mover>(agent).unwrap().speed, SPEED);
    }
}

#[test]
fn a_limit_holds_on_any_ground() {
    let mut pace = Pace::default();
    pace.set_limit(Some(fx!(0.125)));
    let (mut country, agent) = on_the_road(pace);
    let before = country.place(agent).x;
    country.tell([Command::Scale(agent, 0, fx!(3), 999)]);
    assert_eq!(country.place(agent).x - before, fx!(0.125));
}

#[test]
fn no_scale_raises_a_speed_above_the_highest() {
    let (mut country, agent) = on_the_road(Pace::default());
    country.tell([Command::Scale(agent, 0, fx!(1000), 999)]);
    assert_eq!(country.0.get::<Pace>(agent).unwrap().speed(), MAX_SPEED);
}

#[test]
fn who_is_held_or_crawls_for_long_keeps_its_order() {
    for factor in [fx!(-1), Fx::ZERO, fx!(0.001), fx!(0.01)] {
        let (mut country, agent) = on_the_road(Pace::default());
        // It ends just before the mover next asks how it is getting on, in one case or another.
        for end in (0..4).map(|round| 700 * (round + 1) + 8 * round) {
            country.tell([Command::Scale(agent, 0, factor, end)]);
            country.run(end + 3 - country.0.tick().get());
        }
        assert!(country.place(agent).x < fx!(20));
        country.arrive(&[agent], 450, |_| {});
    }
}
