//! Trackers that follow a Sim: level changes, one-shots, joins and resyncs.

use instep_breakable::{Generation, Level, MAX_WAITING_NOTICES, Notice, Trackers, Unit};

use crate::walls::*;

#[test]
fn level_changes_go_up_and_down_and_a_raise_plays_once_with_what_it_gathered() {
    let mut site = Site::new();
    site.step([raise(2, 3)]);
    let (changes, one_shots) = notices(site.tracker());
    assert_eq!(changes, [(2, 0, 3), (5, 0, 3)]);
    let played: Vec<_> = one_shots.iter().map(|shot| (shot.impact, indexes(&shot.risen))).collect();
    assert_eq!(played, [(blow(1), vec![2, 5])]);
    site.step([raise(0, 1)]);
    assert_eq!(site.told(), (vec![(0, 0, 1)], 1));
    site.step([apply(1)]);
    assert_eq!(site.told(), (vec![(0, 1, 0), (2, 3, 0), (5, 3, 0)], 0));
}

#[test]
fn the_same_raise_in_a_new_generation_plays_anew() {
    let mut site = Site::new();
    site.predict(0, 1);
    site.step([raise(0, 1)]);
    site.told();
    site.step([apply(1), raise(0, 1)]);
    assert_eq!(site.told(), (vec![], 1));
}

#[test]
fn a_late_joiner_hears_once_of_each_raised_unit_and_plays_nothing() {
    let mut site = Site::new();
    site.step([apply(100), raise(0, 1), raise(0, 2), raise(1, 3)]);
    let mut joiner = site.joiner();
    joiner.step([]);
    assert_eq!(joiner.told(), (vec![(0, 0, 2), (1, 0, 3), (4, 0, 3)], 0));
    joiner.step([raise(2, 1)]);
    assert_eq!(joiner.told(), (vec![(2, 0, 1)], 1));
}

#[test]
fn a_confirmation_after_the_time_out_is_silent_but_another_blow_plays() {
    let mut site = Site::new();
    site.predict(0, 1);
    site.predict(1, 1);
    site.trackers().expire(LATER);
    site.told();
    site.step([raise(0, 1)]);
    assert_eq!(site.told(), (vec![(0, 0, 1)], 0));
    site.step([Order::Hit(wall(), Unit(1), blow(2))]);
    assert_eq!(site.told(), (vec![(1, 0, 1)], 1));
}

#[test]
fn a_tracker_further_behind_than_the_ring_ends_on_the_right_levels() {
    let mut site = Site::new();
    site.step((0..6).map(|unit| raise(unit, 2)));
    assert_eq!(site.told(), ((0..6).map(|unit| (unit, 0, 2)).collect(), 4));
}

#[test]
fn a_resync_imposes_lower_levels_and_an_older_generation_and_nothing_plays_again() {
    let mut site = Site::new();
    site.step([raise(0, 1)]);
    let (earlier, orders) = (site.0.snapshot(), [apply(1), raise(1, 2)]);
    site.step(orders.clone());
    site.told();
    site.0.resync(&earlier).unwrap();
    assert_eq!(site.told(), (vec![(0, 0, 1), (1, 2, 0)], 0));
    assert_eq!(site.tracker().generation(), Some(Generation(0)));
    site.step(orders);
    assert_eq!(site.told(), (vec![(0, 1, 0), (1, 0, 2)], 0));
    site.step([raise(2, 1)]);
    assert_eq!(site.told(), (vec![(2, 0, 1)], 1));
}

#[test]
fn a_raise_that_a_resync_undid_is_silent_when_it_comes_at_a_later_tick() {
    let (mut site, mut truth) = (Site::new(), Site::new());
    site.step([raise(0, 1)]);
    truth.step([raise(1, 1)]);
    site.told();
    site.0.resync(&truth.0.snapshot()).unwrap();
    site.step([raise(0, 1)]);
    assert_eq!(site.told(), (vec![(0, 1, 0), (1, 0, 1), (0, 0, 1)], 0));
}

#[test]
fn a_viewer_that_seeks_back_can_ask_to_hear_it_all_again() {
    let mut site = Site::new();
    let start = site.0.snapshot();
    site.step([raise(0, 1)]);
    site.0.resync(&start).unwrap();
    site.told();
    let (trackers, view) = site.0.watcher_mut::<Trackers<Wall>>().unwrap();
    trackers.play_again_from(view);
    site.step([raise(0, 1)]);
    assert_eq!(site.told(), (vec![(0, 0, 1)], 1));
}

#[test]
fn a_tracker_ahead_in_generations_waits_for_the_sim_or_a_resync() {
    let mut site = Site::new();
    site.tracker().apply_generation(Generation(2), LATER);
    site.predict(1, 1);
    site.step([apply(1), raise(0, 1)]);
    assert_eq!(shown(site.tracker()), [0, 1, 0, 0, 0, 0]);
    site.step([apply(2), raise(2, 1)]);
    assert_eq!(shown(site.tracker()), [0, 1, 1, 0, 0, 0]);
    site.tracker().apply_generation(Generation(3), LATER);
    site.0.resync(&site.0.snapshot()).unwrap();
    assert_eq!(shown(site.tracker()), [0, 0, 1, 0, 0, 0]);
}

#[test]
fn a_generation_that_never_comes_times_out() {
    let mut site = Site::new();
    site.step([raise(0, 1)]);
    site.tracker().apply_generation(Generation(1), LATER);
    site.step([raise(1, 1)]);
    site.told();
    site.trackers().expire(LATER);
    site.step([]);
    assert_eq!(site.told(), (vec![(0, 0, 1), (1, 0, 1)], 0));
}

#[test]
fn a_tracker_follows_a_sim_that_jumps_more_than_127_generations_in_a_tick() {
    let mut site = Site::new();
    site.step([raise(0, 1)]);
    site.step([apply(100), apply(200), raise(1, 1)]);
    assert_eq!(shown(site.tracker()), site.levels());
}

#[test]
fn an_id_issued_again_after_a_resync_starts_afresh() {
    let mut site = Site::new();
    site.predict(0, 1);
    site.0.resync(&Site::of(rules(), build("stone", 2, 3)).0.snapshot()).unwrap();
    assert_eq!((site.tracker().layout().width, shown(site.tracker())), (2, vec![0; 6]));
    site.told();
    site.0.resync(&Site::of(rules(), build("glass", 2, 1)).0.snapshot()).unwrap();
    let told: Vec<_> = std::iter::from_fn(|| site.trackers().next_notice()).collect();
    assert_eq!(told, [(wall(), Notice::Removed), (wall(), Notice::Added)]);
}

#[test]
fn a_despawned_breakable_gives_its_last_notices_and_is_dropped() {
    let mut site = Site::new();
    site.step([raise(0, 1)]);
    site.step([Order::Demolish(wall())]);
    let told: Vec<_> = std::iter::from_fn(|| Some(site.trackers().next_notice()?.1)).collect();
    assert!(matches!(
        told[..],
        [Notice::Added, Notice::LevelChanged { .. }, Notice::OneShot(_), Notice::Removed]
    ));
    assert_eq!(site.trackers().iter().len(), 0);
}

#[test]
fn notices_that_nobody_reads_stay_bounded_and_still_lead_to_the_shown_levels() {
    let mut site = Site::new();
    site.step([raise(1, 2)]);
    for _ in 0..MAX_WAITING_NOTICES {
        site.predict(0, 3);
        site.tracker().cancel(Unit(0)).unwrap();
    }
    site.tracker().predict(Unit(2), Level(1), blow(1), None, LATER).unwrap();
    let ((changes, one_shots), mut drawn) = (site.told(), [0; 6]);
    assert!(changes.len() + one_shots <= MAX_WAITING_NOTICES + 2 * drawn.len());
    for (unit, previous, level) in changes {
        assert_eq!(std::mem::replace(&mut drawn[unit as usize], level), previous);
    }
    assert_eq!(drawn, [0, 2, 1, 0, 0, 0]);
}

#[test]
fn a_raise_plays_even_if_its_breakable_is_despawned_in_that_tick() {
    let mut site = Site::new();
    site.predict(0, 1);
    site.told();
    site.step([raise(0, 1), raise(2, 3), Order::Demolish(wall())]);
    let said =
        std::iter::from_fn(|| site.trackers().next_notice()).map(|(_, notice)| match notice {
            Notice::LevelChanged { unit, level, .. } => format!("{} to {}", unit.0, level.0),
            Notice::OneShot(shot) => format!("play {:?}", indexes(&shot.risen)),
            other => format!("{other:?}"),
        });
    assert_eq!(said.collect::<Vec<_>>(), ["2 to 3", "5 to 3", "play [2, 5]", "Removed"]);
}
