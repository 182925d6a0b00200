//! Predictions: how they begin and end.

use std::time::Duration;

use instep_breakable::{Generation, Hit, Level, MAX_PREDICTIONS, Refusal, Unit};
use instep_core::{Fx, Vec3, fx};

use crate::walls::*;

#[test]
fn a_tracker_gives_confirmed_and_shown_levels() {
    let mut site = Site::new();
    site.step([raise(0, 1)]);
    site.predict(0, 2);
    site.predict(1, 1);
    let tracker = site.tracker();
    assert_eq!((tracker.count(), tracker.highest()), (6, GONE));
    assert_eq!(
        (tracker.confirmed(Unit(0)), tracker.shown(Unit(0))),
        (Some(Level(1)), Some(Level(2)))
    );
    assert_eq!((tracker.confirmed(Unit(6)), tracker.shown(Unit(6))), (None, None));
    assert_eq!([0, 1, 2, 6].map(|unit| tracker.is_intact(Unit(unit))), [false, false, true, false]);
}

#[test]
fn a_predicted_hit_shows_at_once_with_what_it_gathers_its_impact_and_its_response() {
    let (mut site, hit) = (Site::new(), Hit { kind: HEAVY, ..blow(3) });
    let tracker = site.tracker();
    assert!(!tracker.predict_hit(Unit(1), blow(0), LATER).unwrap().any());
    let risen = tracker.predict_hit(Unit(1), hit, LATER).unwrap();
    let (changes, one_shots) = notices(tracker);
    assert_eq!((indexes(&risen), changes), (vec![1, 4], vec![(1, 0, 3), (4, 0, 3)]));
    let [played] = &one_shots[..] else { panic!("{one_shots:?}") };
    let smash = tracker.definition().response("smash");
    assert_eq!((played.impact, played.response, &played.risen), (hit, smash, &risen));
    assert_eq!(site.levels(), [0; 6]);
}

#[test]
fn a_predicted_trace_runs_the_games_hit_rule_as_the_sim_does() {
    let mut site = Site::of(rules(), build("glass", 5, 5));
    let [from, to] = [fx!(-1), fx!(1)].map(|y| Vec3::new(fx!(1.5), y, fx!(2.5)));
    let (trace, strength) = (site.tracker().cast(from, to).unwrap(), Fx::from_int(3));
    let risen = site.tracker().predict_trace(&trace, strength, BLOW, LATER).unwrap();
    let (predicted, _) = site.told();
    assert_eq!(site.step([Order::Trace(wall(), trace, strength)]), [Answer::Rose(indexes(&risen))]);
    assert!(predicted.len() > 9);
    assert_eq!((site.changes(), site.told()), (predicted, (vec![], 0)));
}

#[test]
fn a_prediction_is_refused_for_a_bad_index_or_level_or_a_unit_shown_there() {
    let mut site = Site::new();
    site.predict(0, 2);
    site.told();
    let tracker = site.tracker();
    let mut refusal = |unit, level| tracker.predict(Unit(unit), Level(level), blow(1), None, LATER);
    assert_eq!(refusal(6, 1), Err(Refusal::BadUnit(Unit(6))));
    assert_eq!(refusal(1, 0), Err(Refusal::BadLevel(Level(0))));
    assert_eq!(refusal(1, 4), Err(Refusal::BadLevel(Level(4))));
    assert_eq!(refusal(0, 2), Err(Refusal::AlreadyAt(Level(2))));
    assert_eq!(refusal(0, 1), Err(Refusal::AlreadyAt(Level(2))));
    assert_eq!(tracker.predict_hit(Unit(6), blow(1), LATER), Err(Refusal::BadUnit(Unit(6))));
    assert_eq!(site.told(), (vec![], 0));
}

#[test]
fn too_many_predictions_are_refused_until_one_ends() {
    let most = MAX_PREDICTIONS as u32;
    let mut site = Site::of(rules(), build("stone", most + 1, 1));
    (0..most).for_each(|unit| site.predict(unit, 1));
    let extra = |site: &mut Site| site.tracker().predict_hit(Unit(most), blow(1), LATER);
    assert_eq!(extra(&mut site), Err(Refusal::TooManyPredictions));
    site.step([raise(0, 1)]);
    assert!(extra(&mut site).unwrap().any());
}

#[test]
fn a_confirmed_prediction_ends_in_silence() {
    let mut site = Site::new();
    site.predict(0, 3);
    assert_eq!(site.told(), (vec![(0, 0, 3), (3, 0, 3)], 1));
    // Someone else's blow will do.
    site.step([Order::Raise(wall(), Unit(0), GONE, blow(9), None)]);
    assert_eq!(site.tracker().cancel(Unit(0)), Err(Refusal::NotPredicted(Unit(0))));
    site.trackers().expire(LATER);
    assert_eq!(site.told(), (vec![], 0));
}

#[test]
fn a_prediction_times_out_when_the_caller_says_and_falls_back_to_the_one_before() {
    let mut site = Site::new();
    site.tracker().predict(Unit(0), Level(1), blow(1), None, LATER * 2).unwrap();
    site.predict(0, 3);
    site.told();
    site.trackers().expire(LATER - Duration::from_nanos(1));
    assert_eq!(site.told(), (vec![], 0));
    site.trackers().expire(LATER);
    assert_eq!(site.told(), (vec![(0, 3, 1), (3, 3, 0)], 0));
    site.trackers().expire(LATER * 2);
    assert_eq!(site.told(), (vec![(0, 1, 0)], 0));
}

#[test]
fn cancelling_takes_the_gathered_units_back_by_either_end() {
    for unit in [0, 3] {
        let mut site = Site::new();
        site.predict(0, 3);
        site.predict(1, 1);
        site.tracker().cancel(Unit(unit)).unwrap();
        assert_eq!(shown(site.tracker()), [0, 1, 0, 0, 0, 0]);
    }
}

#[test]
fn a_unit_that_two_predictions_hold_stays_down_until_both_end() {
    for (first, left) in [(0, [0, 0, 0, 3, 0, 0]), (3, [3, 0, 0, 3, 0, 0])] {
        let mut site = Site::new();
        site.predict(3, 3);
        site.predict(0, 3);
        site.tracker().cancel(Unit(first)).unwrap();
        assert_eq!(shown(site.tracker()), left);
        site.tracker().cancel(Unit(3 - first)).unwrap();
        assert_eq!(shown(site.tracker()), [0; 6]);
    }
}

#[test]
fn cancelling_is_refused_for_a_bad_index_or_a_unit_with_no_prediction() {
    let mut site = Site::new();
    site.step([raise(0, 1)]);
    assert_eq!(site.tracker().cancel(Unit(6)), Err(Refusal::BadUnit(Unit(6))));
    assert_eq!(site.tracker().cancel(Unit(0)), Err(Refusal::NotPredicted(Unit(0))));
}

#[test]
fn a_lower_confirmation_leaves_a_higher_prediction_standing() {
    let mut site = Site::new();
    site.predict(0, 2);
    site.told();
    site.step([raise(0, 1)]);
    assert_eq!(site.told(), (vec![], 0));
    site.trackers().expire(LATER);
    assert_eq!(site.told(), (vec![(0, 2, 1)], 0));
}

#[test]
fn a_new_generation_drops_every_prediction() {
    let mut site = Site::new();
    site.predict(0, 3);
    site.step([apply(1)]);
    assert_eq!(shown(site.tracker()), [0; 6]);
    site.predict(0, 3);
    assert!(!site.tracker().apply_generation(Generation(1), LATER));
    assert_eq!(shown(site.tracker()), [3, 0, 0, 3, 0, 0]);
    assert!(site.tracker().apply_generation(Generation(2), LATER));
    assert_eq!(shown(site.tracker()), [0; 6]);
    assert_eq!(site.tracker().cancel(Unit(0)), Err(Refusal::NotPredicted(Unit(0))));
}

#[test]
fn nothing_that_a_tracker_does_changes_a_hash() {
    let (mut busy, mut idle) = (Site::new(), Site::new());
    busy.predict(0, 3);
    busy.tracker().cancel(Unit(0)).unwrap();
    busy.tracker().apply_generation(Generation(9), LATER);
    busy.predict(1, 2);
    assert_eq!(busy.step([raise(1, 1)]), idle.step([raise(1, 1)]));
    assert_eq!(busy.0.snapshot().to_bytes(), idle.0.snapshot().to_bytes());
}
