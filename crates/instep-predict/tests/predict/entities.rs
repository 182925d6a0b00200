//! Nobody takes one predicted entity for another.

use instep_core::Id;

use crate::game::News::{Gathered, Poked};
use crate::game::Order::{Fire, Gather, Poke, Scatter, Shout, Spawn};
use crate::game::{News, Order};
use crate::rig::Rig;

pub(crate) fn id(number: u64) -> Id {
    Id::new(number).unwrap()
}

pub(crate) fn renames(rig: &mut Rig) -> Vec<(u64, Option<u64>)> {
    rig.predictor.take_renames().iter().map(|(was, now)| (was.get(), now.map(Id::get))).collect()
}

/// Runs the commands that are ready in a verified tick, and gives its events.
pub(crate) fn run_commands(rig: &mut Rig) -> Vec<News> {
    let inputs = Vec::from_iter(std::iter::from_fn(|| rig.predictor.poll_command()));
    rig.verify_inputs(&inputs);
    rig.verified.events().cloned().collect()
}

#[test]
fn a_front_end_is_told_which_ids_are_predicted_and_what_becomes_of_them() {
    let mut rig = Rig::new();
    rig.verify(&[(0, Spawn(0))]);
    rig.predict(&[&[(0, Spawn(1)), (0, Spawn(2)), (0, Spawn(3))]]);
    assert_eq!([1, 2, 4].map(|it| rig.predictor.is_predicted(id(it))), [false, true, true]);
    assert_eq!(renames(&mut rig), []);

    rig.predict(&[&[(0, Spawn(2)), (0, Spawn(1)), (1, Spawn(9))]]);
    assert_eq!(renames(&mut rig), [(2, Some(3)), (3, Some(2)), (4, None)]);
    rig.verify(&[(0, Spawn(2)), (0, Spawn(1)), (1, Spawn(9))]);
    assert_eq!(renames(&mut rig), []);
    assert!(!rig.predictor.is_predicted(id(4)));
}

#[test]
fn a_spawn_that_comes_late_with_other_values_is_known_by_its_marked_fields() {
    let mut rig = Rig::new();
    rig.predict(&[&[(0, Fire(1))], &[]]);
    rig.verify(&[(1, Fire(2))]);
    rig.predict(&[&[(0, Fire(1))]]);
    assert_eq!(renames(&mut rig), [(1, Some(2))]);
}

#[test]
fn another_players_spawn_with_the_same_marked_fields_is_another_entity() {
    let mut rig = Rig::new();
    rig.predict(&[&[(0, Fire(1))], &[]]);
    rig.verify(&[(1, Fire(1))]);
    rig.predict(&[&[(0, Fire(1))]]);
    assert_eq!(renames(&mut rig), [(1, Some(2))]);
}

#[test]
fn entities_that_are_alike_are_matched_only_where_there_is_no_doubt() {
    let after = |truth: &[(u8, Order)]| {
        let mut rig = Rig::new();
        rig.predict(&[&[(1, Scatter(2))]]);
        rig.predict(&[truth]);
        renames(&mut rig)
    };
    assert_eq!(after(&[(0, Scatter(2)), (1, Scatter(2))]), [(1, Some(3)), (2, Some(4))]);
    assert_eq!(after(&[(0, Scatter(2))]), [(1, None), (2, None)], "they are another player's");
    assert_eq!(after(&[(1, Scatter(3))]), [(1, None), (2, None)], "any one may be the new one");
}

#[test]
fn a_command_waits_for_its_entity_and_then_names_its_true_id() {
    let mut rig = Rig::new();
    rig.predict(&[&[(0, Spawn(1)), (0, Spawn(2))]]);
    for order in [Shout(1), Poke(id(1), 1), Gather([id(1), id(2)].into()), Shout(2)] {
        rig.submit(&order).unwrap();
    }
    assert_eq!(rig.predictor.poll_command(), Some(rig.encode(0, &Shout(1))));
    assert_eq!((rig.predictor.poll_command(), rig.predictor.stats().held_commands), (None, 3));
    rig.verify(&[(0, Spawn(2)), (0, Spawn(1))]);
    let poked = Poked { meant: 1, found: Some(1) };
    assert_eq!(run_commands(&mut rig), [poked, Gathered(vec![Some(2), Some(1)]), News::Shouted(2)]);
}

#[test]
fn a_command_whose_entity_is_undone_or_was_never_spawned_acts_on_none() {
    let mut rig = Rig::new();
    rig.predict(&[&[(0, Spawn(1))]]);
    rig.submit(&Gather([id(1), id(2)].into())).unwrap();
    rig.verify(&[(1, Spawn(8)), (1, Spawn(9))]);
    rig.idle(4);
    assert_eq!(run_commands(&mut rig), [Gathered(vec![None, None])]);
}

#[test]
fn a_prediction_that_was_wrong_is_shown_with_its_own_ids_until_the_next() {
    let mut rig = Rig::new();
    rig.predict(&[&[(0, Spawn(1))]]);
    rig.verify(&[(1, Spawn(9)), (0, Spawn(1))]);
    assert_eq!((rig.unit(1), rig.predictor.is_predicted(id(1))), (id(1), true));
    assert_eq!((renames(&mut rig), rig.news()), (vec![], vec![]));
    rig.submit(&Poke(id(1), 1)).unwrap();
    assert_eq!(run_commands(&mut rig), [Poked { meant: 1, found: Some(1) }]);
    rig.predict(&[]);
    assert_eq!(renames(&mut rig), [(1, Some(2))]);
}

#[test]
fn the_renames_of_the_view_can_be_taken_while_it_is_wrong() {
    let mut rig = Rig::new();
    rig.predict(&[&[(0, Spawn(1))]]);
    rig.predict(&[&[(1, Spawn(9)), (0, Spawn(1))]]);
    rig.verify(&[(1, Scatter(5)), (0, Spawn(1))]);
    assert_eq!((renames(&mut rig), rig.unit(1)), (vec![(1, Some(2))], id(2)));
    rig.predict(&[]);
    assert_eq!(renames(&mut rig), [(1, None), (2, Some(6))]);
}

#[test]
fn a_host_that_ignores_renames_cannot_command_the_wrong_entity() {
    let mut rig = Rig::new();
    rig.predict(&[&[(0, Spawn(1))]]);
    let selected = rig.unit(1);
    rig.verify(&[(1, Spawn(9)), (0, Spawn(1))]);
    rig.idle(100);
    let refusal = rig.submit(&Poke(selected, 1)).unwrap_err().to_string();
    assert!(refusal.contains("#1") && refusal.contains("take_renames"), "{refusal}");

    let selected = rig.predictor.take_renames().get(selected).unwrap();
    rig.submit(&Poke(selected, 1)).unwrap();
    assert_eq!(run_commands(&mut rig), [Poked { meant: 1, found: Some(1) }]);
}

#[test]
fn renames_that_pile_up_all_count_as_undone() {
    let mut rig = Rig::new();
    rig.verify(&[(0, Spawn(1))]);
    rig.predict(&[&[(0, Scatter(70_000))]]);
    rig.predict(&[&[(0, Spawn(2)), (0, Scatter(70_000))]]);
    rig.predict(&[&[(0, Spawn(2)), (0, Scatter(70_000))]]);
    assert!(rig.submit(&Poke(id(500), 0)).is_err());
    let renames = rig.predictor.take_renames();
    assert_eq!([1, 2, 70_001].map(|it| renames.get(id(it))), [Some(id(1)), None, None]);
    assert_eq!(renames.iter().count(), 70_000);
}

#[test]
fn a_resync_that_goes_back_takes_back_the_ids_after_it() {
    let mut rig = Rig::new();
    rig.verify(&[(0, Spawn(1))]);
    let earlier = rig.verified.snapshot();
    rig.verify(&[(1, Spawn(2))]);
    rig.resync(&earlier);
    rig.predict(&[&[(0, Spawn(3))]]);
    assert_eq!(renames(&mut rig), [(2, None)]);
}

#[test]
fn a_later_spawn_does_not_pass_for_one_of_a_group_whose_size_changed() {
    for (predicted, spawned) in [(1, 2), (2, 1), (3, 2)] {
        let (mut rig, group) = (Rig::new(), |size: usize| vec![(0, Spawn(1)); size]);
        rig.predict(&[&group(predicted)]);
        rig.submit(&Gather((1..=predicted as u64).map(id).collect())).unwrap();
        rig.verify(&group(spawned));
        rig.verify(&group(predicted));
        rig.idle(4);
        assert_eq!(renames(&mut rig), Vec::from_iter((1..=predicted as u64).map(|it| (it, None))));
        assert_eq!(run_commands(&mut rig), [Gathered(vec![None; predicted])]);
    }
}

#[test]
fn a_later_spawn_does_not_pass_for_one_whose_tick_a_resync_skipped() {
    let (mut rig, mut server) = (Rig::new(), Rig::new());
    rig.predict(&[&[(0, Spawn(1))]]);
    rig.submit(&Poke(id(1), 1)).unwrap();
    server.verify(&[(0, Spawn(1))]);
    rig.resync(&server.verified.snapshot());
    rig.verify(&[(0, Spawn(1))]);
    assert_eq!(run_commands(&mut rig), [Poked { meant: 1, found: None }]);
    assert_eq!(renames(&mut rig), [(1, None)]);
}
