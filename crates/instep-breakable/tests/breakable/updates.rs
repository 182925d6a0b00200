//! Trackers with no Sim.

use instep_breakable::{Generation, Tracker, Update};

use crate::assert_says;
use crate::walls::*;

pub(crate) fn spectator() -> Tracker<Wall> {
    Tracker::new(definitions().get("stone").unwrap(), Wall { width: 3, courses: 2 }).unwrap()
}

fn full(number: u64, site: &Site) -> Update {
    Update::full(number, site.0.tick(), site.breakable())
}

fn brief(number: u64, site: &Site) -> Update {
    Update::brief(number, site.0.tick(), site.breakable())
}

#[test]
fn the_first_generation_learned_is_accepted_whatever_it_is() {
    let mut tracker = spectator();
    assert_eq!(tracker.generation(), None);
    let applied =
        [200, 200, 199, 71].map(|number| tracker.apply_generation(Generation(number), LATER));
    assert_eq!(applied, [true, false, false, true]);
}

#[test]
fn the_first_update_is_silent_and_later_ones_play_each_raise_once() {
    let (mut site, mut tracker) = (Site::new(), spectator());
    site.step([raise(0, 1)]);
    assert!(tracker.receive(&full(0, &site)).unwrap());
    assert_eq!(notices(&mut tracker), (vec![(0, 0, 1)], vec![]));
    site.told();
    site.step([raise(1, 3)]);
    for update in [brief(1, &site), brief(2, &site), full(3, &site)] {
        assert!(tracker.receive(&Update::from_bytes(&update.to_bytes()).unwrap()).unwrap());
    }
    assert_eq!(notices(&mut tracker), notices(site.tracker()));
}

#[test]
fn repeated_and_overtaken_updates_are_ignored() {
    let (mut site, mut tracker) = (Site::new(), spectator());
    let overtaken = full(1, &site);
    site.step([raise(0, 1)]);
    let taken =
        [full(2, &site), full(2, &site), overtaken].map(|update| tracker.receive(&update).unwrap());
    assert_eq!((taken, shown(&tracker)), ([true, false, false], site.levels()));
}

#[test]
fn a_newer_full_update_mends_what_brief_ones_missed_even_from_an_older_generation() {
    let (mut site, mut tracker) = (Site::new(), spectator());
    site.step((0..6).map(|unit| raise(unit, 2)));
    tracker.receive(&brief(1, &site)).unwrap();
    assert_eq!(shown(&tracker), [0, 0, 2, 2, 2, 2]);
    site.step([apply(100), apply(200), raise(0, 1)]);
    assert!(!tracker.receive(&brief(2, &site)).unwrap());
    assert!(tracker.receive(&full(3, &site)).unwrap());
    assert_eq!((tracker.generation(), shown(&tracker)), (Some(Generation(200)), site.levels()));
}

#[test]
fn a_brief_update_is_small_however_many_units_there_are() {
    let mut site = Site::of(rules(), build("stone", 1, 10_000));
    site.step([raise(0, 3)]);
    assert_eq!(brief(1, &site).to_bytes().len(), 87);
}

#[test]
fn an_update_for_another_breakable_is_refused_and_uses_up_no_number() {
    let (mut other, mut tracker) = (Site::of(rules(), build("stone", 9, 1)), spectator());
    other.step([raise(8, 1)]);
    assert_says(tracker.receive(&full(9, &other)), "it has 9 units, and the layout 6");
    assert_says(tracker.receive(&brief(9, &other)), "there is no unit 8");
    assert!(tracker.receive(&full(1, &Site::new())).unwrap());
}

#[test]
fn damaged_bytes_are_refused_or_leave_every_level_in_range() {
    let mut site = Site::new();
    site.step([raise(0, 3), Order::Hit(wall(), instep_breakable::Unit(1), blow(1))]);
    let (bytes, fresh) = (full(1, &site).to_bytes(), spectator());
    assert_says(Update::from_bytes(&[&bytes[..], &[0]].concat()), "left over");
    assert_says(Update::from_bytes(&[&[2], &bytes[1..]].concat()), "format version 2");
    for place in 0..bytes.len() {
        assert_says(Update::from_bytes(&bytes[..place]), "corrupt");
        for flip in [1, 4, 0x80, 0xff] {
            let mut damaged = bytes.clone();
            damaged[place] ^= flip;
            let mut tracker = Tracker::new(fresh.definition(), fresh.layout().clone()).unwrap();
            let taken = Update::from_bytes(&damaged).and_then(|update| tracker.receive(&update));
            let most = if taken.is_ok() { GONE.0 } else { 0 };
            assert!(shown(&tracker).iter().all(|&level| level <= most));
        }
    }
}
