//! Verified ticks that can still be taken back.

use instep_predict::EventStatus::{Cancelled, Confirmed, Predicted};
use instep_predict::PredictorOptions;

use crate::entities::{id, renames, run_commands};
use crate::game::News::{Gathered, Poked, Shouted};
use crate::game::Order::{Gather, Poke, Shout, Spawn, Win};
use crate::game::game;
use crate::rig::Rig;

#[test]
fn an_event_is_confirmed_once_its_tick_is_both_agreed_and_durable() {
    let mut rig = Rig::new();
    rig.certify(0, 0);
    rig.predict(&[&[(0, Shout(1))]]);
    rig.verify(&[(0, Shout(1)), (1, Shout(2))]);
    rig.verify(&[(1, Shout(3))]);
    assert_eq!(rig.news(), [1, 2, 3].map(|word| (Predicted, true, Shouted(word))));
    rig.certify(2, 0);
    assert_eq!(rig.news(), []);
    rig.certify(1, 9);
    assert_eq!(rig.news(), [1, 2].map(|word| (Confirmed, false, Shouted(word))));
    rig.certify(9, 9);
    rig.verify(&[(1, Shout(4))]);
    assert_eq!(rig.news(), [(Confirmed, false, Shouted(3)), (Confirmed, true, Shouted(4))]);
}

#[test]
fn what_is_never_predicted_is_not_told_from_a_tick_that_is_taken_back() {
    let mut confirmed_only = PredictorOptions::default();
    confirmed_only.confirmed_only = true;
    for (options, order) in [(PredictorOptions::default(), Win), (confirmed_only, Shout(1))] {
        let mut rig = Rig::of(&game(), options);
        rig.certify(1, 1);
        rig.verify(&[]);
        let right = rig.verified.snapshot();
        rig.verify(&[(0, order.clone())]);
        rig.resync(&right);
        rig.idle(9);
        rig.verify(&[(0, order)]);
        assert!(rig.events().is_empty());
        rig.certify(11, 11);
        let [event] = &rig.events()[..] else { panic!() };
        assert_eq!((event.status(), event.is_new(), event.tick().get()), (Confirmed, true, 11));
    }
}

#[test]
fn ticks_that_were_taken_back_tell_their_true_events_and_cancel_the_false() {
    // A relay's vote, and a power cut.
    [(0, 9), (9, 0)].into_iter().for_each(|(agreed, durable)| take_back(agreed, durable));
}

fn take_back(agreed: u32, durable: u32) {
    let mut rig = Rig::new();
    let start = rig.verified.snapshot();
    rig.certify(agreed, durable);
    rig.verify(&[(1, Shout(1)), (1, Shout(2))]);
    rig.events();
    rig.resync_from(&start, 0);
    rig.certify(9, 9);
    rig.verify(&[(1, Shout(3)), (1, Shout(2))]);
    rig.idle(4);
    let (true_one, again) = ((Confirmed, true, Shouted(3)), (Confirmed, false, Shouted(2)));
    assert_eq!(rig.news(), [true_one, again, (Cancelled, false, Shouted(1))]);
}

#[test]
fn a_repair_keeps_the_agreed_events_that_wait_for_the_disk_and_the_end_cancels_them() {
    let (mut rig, mut server) = (Rig::new(), Rig::new());
    server.idle(20);
    rig.certify(2, 0);
    (1..=2).for_each(|word| rig.verify(&[(1, Shout(word))]));
    rig.events();
    rig.resync(&server.verified.snapshot());
    rig.certify(20, 1);
    rig.predictor.end(&rig.verified);
    assert_eq!(rig.news(), [(Confirmed, false, Shouted(1)), (Cancelled, false, Shouted(2))]);
}

#[test]
fn a_command_waits_until_its_entitys_spawn_is_agreed_but_not_for_the_disk() {
    let mut rig = Rig::new();
    rig.certify(0, 0);
    rig.verify(&[(1, Spawn(1))]);
    rig.submit(&Poke(id(1), 1)).unwrap();
    assert_eq!(run_commands(&mut rig), []);
    rig.certify(1, 0);
    assert_eq!(run_commands(&mut rig), [Poked { meant: 1, found: Some(1) }]);
}

#[test]
fn the_ids_of_ticks_that_are_taken_back_name_nothing_however_many_the_true_ticks_issue() {
    let (mut rig, mut server) = (Rig::new(), Rig::new());
    rig.certify(2, 0);
    [&mut rig, &mut server].into_iter().for_each(|it| it.verify(&[(1, Spawn(1))]));
    server.verify(&[(1, Spawn(7)), (1, Spawn(8)), (1, Spawn(9))]);
    rig.verify(&[(1, Spawn(2))]);
    rig.submit(&Gather([id(1), id(2)].into())).unwrap();
    let sent = rig.predictor.poll_command().unwrap();
    rig.submit(&Poke(id(2), 2)).unwrap();
    rig.verify(&[(1, Spawn(3))]);
    rig.submit(&Poke(id(3), 3)).unwrap();

    rig.resync_from(&server.verified.snapshot(), 1);
    assert_eq!(renames(&mut rig), [(2, None), (3, None)]);
    assert_eq!(run_commands(&mut rig), [2, 3].map(|meant| Poked { meant, found: None }));
    rig.verify_inputs(&[rig.predictor.amend(&rig.verified, sent)]);
    assert_eq!(rig.verified.events().next(), Some(&Gathered(vec![Some(1), None])));
}
