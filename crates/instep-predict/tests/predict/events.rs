//! Each event is told once as predicted, and settled once.

use instep_core::Tick;
use instep_predict::EventStatus::{Cancelled, Confirmed, Predicted};
use instep_predict::PredictorOptions;

use crate::game::News::{Shouted, Spawned, Stamped};
use crate::game::Order::{Scatter, Shout, Spawn, Stamp, Steer, Win};
use crate::game::{News, Won, game};
use crate::rig::Rig;

#[test]
fn an_event_is_told_once_however_often_its_tick_runs() {
    let mut rig = Rig::new();
    for way in 0..5 {
        rig.predict(&[&[(1, Steer(way))], &[(0, Shout(1)), (0, Shout(1))]]);
    }
    let predicted = rig.events();
    rig.verify(&[]);
    rig.verify(&[(0, Shout(1)), (0, Shout(1)), (1, Shout(2))]);
    rig.idle(9);
    let confirmed = rig.events();
    let told = predicted.iter().chain(&confirmed);
    assert_eq!(
        Vec::from_iter(told.map(|it| (it.id().get(), it.status(), it.is_new()))),
        [
            (1, Predicted, true),
            (2, Predicted, true),
            (1, Confirmed, false),
            (2, Confirmed, false),
            (3, Confirmed, true)
        ]
    );
}

#[test]
fn an_event_is_the_same_within_the_tolerance_and_another_beyond_it() {
    for late in 0..7 {
        let mut rig = Rig::new();
        rig.predict(&[&[(0, Shout(1))]]);
        rig.idle(late);
        rig.verify(&[(0, Shout(1))]);
        let told = Vec::from_iter(rig.news().into_iter().map(|(status, new, _)| (status, new)));
        match late {
            ..=4 => assert_eq!(told, [(Predicted, true), (Confirmed, false)]),
            _ => assert_eq!(told, [(Predicted, true), (Cancelled, false), (Confirmed, true)]),
        }
    }
}

#[test]
fn an_event_that_a_rollback_undoes_and_another_brings_back_is_not_told_again() {
    let mut rig = Rig::new();
    let mut ticks = [&[][..]; 9];
    let shout = [(1, Shout(1))];
    for is_there in [true, false, true] {
        ticks[0] = if is_there { &shout } else { &[] };
        rig.predict(&ticks);
    }
    assert_eq!(rig.news(), [(Predicted, true, Shouted(1))]);
}

#[test]
fn only_the_marked_fields_count_and_the_confirmation_has_the_true_values() {
    let mut rig = Rig::new();
    rig.predict(&[&[(0, Stamp(1)), (0, Stamp(2))]]);
    rig.events();
    rig.verify(&[]);
    rig.verify(&[(0, Stamp(2))]);
    rig.idle(3);
    let at = Tick::new;
    assert_eq!(
        rig.news(),
        [(Confirmed, false, Stamped(2, at(2))), (Cancelled, false, Stamped(1, at(1)))]
    );
}

#[test]
fn an_event_follows_its_entity_to_another_id_and_never_names_a_stranger() {
    let mut rig = Rig::new();
    rig.predict(&[&[(0, Spawn(1)), (0, Spawn(2))]]);
    rig.events();
    rig.verify(&[(1, Scatter(3))]);
    rig.verify(&[(0, Spawn(2))]);
    rig.idle(3);
    let [confirmed, (Cancelled, _, Spawned(Some(undone), 1))] = &rig.news()[..] else { panic!() };
    assert_eq!(*confirmed, (Confirmed, false, Spawned(Some(rig.unit(2)), 2)));
    assert!(!rig.view().contains(*undone));
}

#[test]
fn a_host_or_a_type_can_ask_for_confirmed_events_only() {
    let mut options = PredictorOptions::default();
    options.confirmed_only = true;
    let mut rig = Rig::of(&game(), options);
    rig.predict(&[&[(0, Shout(1))], &[(0, Shout(2))]]);
    rig.verify(&[(0, Shout(1))]);
    rig.idle(9);
    assert_eq!(rig.news(), [(Confirmed, true, Shouted(1))]);

    let mut rig = Rig::new();
    rig.predict(&[&[(0, Win)]]);
    assert!(rig.events().is_empty());
    rig.verify(&[(0, Win)]);
    let [won] = &rig.events()[..] else { panic!() };
    assert!(won.get::<Won>().is_some() && won.get::<News>().is_none());
    assert_eq!((won.key(), won.status(), won.is_new()), ("won", Confirmed, true));
}

#[test]
fn ticks_that_run_again_after_a_resync_tell_nothing_twice() {
    let mut rig = Rig::new();
    let start = rig.verified.snapshot();
    rig.verify(&[(0, Shout(1))]);
    rig.predict(&[&[(0, Shout(2))]]);
    rig.events();
    rig.resync(&start);
    rig.predict(&[&[(0, Shout(1))], &[(0, Shout(2))]]);
    rig.verify(&[(0, Shout(1))]);
    rig.verify(&[(0, Shout(2))]);
    assert_eq!(rig.news(), [(Confirmed, false, Shouted(2))]);
}

#[test]
fn the_end_of_the_match_cancels_what_is_only_predicted() {
    let mut rig = Rig::new();
    rig.predict(&[&[], &[(0, Shout(1))]]);
    rig.predictor.end(&rig.verified);
    assert_eq!(rig.news(), [(Predicted, true, Shouted(1)), (Cancelled, false, Shouted(1))]);
    assert!(rig.predictor.view().is_none());
}

#[test]
fn events_pile_up_only_so_far_for_a_host_that_never_polls() {
    let mut rig = Rig::new();
    let shouts = vec![(1, Shout(1)); 200];
    rig.predict(&[&[(0, Shout(0))]]);
    (0..600).for_each(|_| rig.verify(&shouts));
    rig.predict(&[]);
    let (stats, events) = (rig.predictor.stats(), rig.events());
    assert!(events.len() < 70_000, "{}", events.len());
    assert_eq!(stats.confirmed_events + stats.lost_events, 120_000);
    assert_eq!((stats.predicted_events, stats.cancelled_events), (1, 1));
}
