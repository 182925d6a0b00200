//! ChaseAttack.

use instep_breakable::Unit;
use instep_core::{Id, fx};
use instep_orders::{ChaseAttack, ChaseEvent};
use instep_space::{Body, Cell, Footprint, Terrain};
use instep_task::Reason::{Done, Superseded, TargetLost, Unreachable};

use crate::game::{COOLDOWN, Command, Fence, Field, WINDUP, at, ids, walker};

fn chase(agent: u64, target: u64) -> Command {
    Command::Chase(ids([agent]), ChaseAttack::new(Id::new(target).unwrap()))
}

fn open() -> Field {
    Field::new(&Terrain::from_fn(120, 30, |cell| cell.x != 100))
}

fn deadly(field: &mut Field) {
    let mut snapshot = field.0.snapshot();
    snapshot.set(None, "log.is_deadly", "true").unwrap();
    field.0 = field.0.restore(&snapshot).unwrap();
}

#[test]
fn strikes_come_after_a_windup_and_then_by_the_cooldown_from_the_targets_edge() {
    let mut field = open();
    field.step([
        Command::Spawn(Body::new(at(5, 5), fx!(1.5), 1), fx!(0)),
        Command::Spawn(Body::new(at(7, 6), fx!(0.4), 0), fx!(0)),
    ]);
    field.step([chase(2, 1)]);
    (0..20).for_each(|_| field.step([]));
    let (first, period) = (2 + u32::from(WINDUP), u32::from(WINDUP + COOLDOWN));
    assert!(field.log().chases.iter().map(|(tick, ..)| *tick).eq([
        first,
        first + period,
        first + 2 * period
    ]));
}

#[test]
fn a_new_order_does_not_cut_the_cooldown_short() {
    let mut field = open();
    field.step([walker(5, 5), walker(6, 5)]);
    for tick in 0..24 {
        field.step((tick % 4 == 0).then(|| chase(1, 2)));
    }
    assert!(
        field.log().chases.len() >= 2
            && field
                .log()
                .chases
                .windows(2)
                .all(|pair| pair[1].0 - pair[0].0 >= u32::from(WINDUP + COOLDOWN))
    );
}

#[test]
fn a_pursuer_sets_off_for_a_new_target_during_its_cooldown() {
    let mut field = open();
    field.step([walker(5, 5), walker(6, 5), walker(5, 25)]);
    field.step([chase(1, 2)]);
    while field.log().chases.is_empty() {
        field.step([]);
    }
    let before = field.place(1);
    field.step([chase(1, 3)]);
    assert!(field.place(1).y > before.y + fx!(0.1));
}

#[test]
fn a_fast_pursuer_stops_within_a_step_of_its_range() {
    for (speed, start) in
        [fx!(0.3), fx!(0.5), fx!(1)].into_iter().flat_map(|speed| (5..13).map(move |x| (speed, x)))
    {
        let mut field = open();
        field.step([
            Command::Spawn(Body::new(at(start, 5), fx!(0.4), 0), speed),
            Command::Spawn(Body::new(at(40, 5), fx!(0.4), 1), fx!(0)),
        ]);
        field.step([chase(1, 2)]);
        while field.log().chases.is_empty() {
            // It reaches 1.3 m from centre to centre.
            assert!(
                field.place(1).x <= at(40, 5).x - fx!(1.3) + speed.max(fx!(0.75)),
                "{speed} from {start}"
            );
            field.step([]);
        }
    }
}

#[test]
fn a_moving_target_is_caught_and_its_end_is_reported() {
    let mut field = open();
    deadly(&mut field);
    field.step([
        walker(5, 5),
        Command::Spawn(Body::new(at(15, 20), fx!(0.4), 1), fx!(0.08)),
        Command::Move(ids([2]), at(90, 20)),
    ]);
    field.step([chase(1, 2)]);
    assert!(field.wait_for_ends(2, 400).contains(&Done));
    assert!(
        field
            .log()
            .chases
            .iter()
            .map(|(.., event)| *event)
            .eq([ChaseEvent::Struck, ChaseEvent::TargetGone])
    );
}

#[test]
fn two_agents_kill_each_other_in_one_tick() {
    let mut field = open();
    deadly(&mut field);
    field.step([walker(5, 5), walker(12, 9)]);
    field.carry_out([chase(1, 2), chase(2, 1)], 60);
    assert_eq!(field.0.count::<Body>(), 0);
}

#[test]
fn a_target_is_lost_by_the_leash_by_the_games_word_or_behind_a_wall() {
    let mut field = open();
    field.step([walker(5, 5), walker(60, 5), walker(110, 5)]);
    assert_eq!(
        field.carry_out([Command::Chase(ids([1]), ChaseAttack::new(ids([2])[0]).leash(10))], 70),
        [TargetLost]
    );
    assert!((fx!(15.5)..fx!(16.5)).contains(&field.place(1).x));
    assert_eq!(field.carry_out([chase(1, 3)], 12), [Unreachable]);
    field.step([chase(1, 2)]);
    assert_eq!(field.carry_out([Command::Hide(ids([2])[0])], 1), [TargetLost]);
}

#[test]
fn a_building_is_struck_from_its_nearest_side() {
    let mut field = open();
    field.step([
        walker(60, 12),
        Command::Build(Footprint::new(Cell::new(20, 8), 10, 10)),
        chase(1, 2),
    ]);
    (0..200).for_each(|_| field.step([]));
    let body = *field.0.get::<Body>(ids([1])[0]).unwrap();
    assert!(!field.log().chases.is_empty());
    assert!((fx!(30) + body.radius()..fx!(31)).contains(&body.at().x), "{}", body.at().x);
}

#[test]
fn a_body_of_any_size_can_reach_a_building_from_a_corner() {
    for radius in [fx!(0.1), fx!(0.5), fx!(0.52), fx!(1.5)] {
        let mut field = open();
        field.step([
            Command::Spawn(Body::new(at(40, 28), radius, 0), fx!(0.2)),
            Command::Build(Footprint::new(Cell::new(20, 8), 10, 10)),
            chase(1, 2),
        ]);
        (0..150).for_each(|_| field.step([]));
        assert!(!field.log().chases.is_empty(), "{radius}");
    }
}

fn events(field: &Field) -> Vec<ChaseEvent> {
    field.log().chases.iter().map(|(.., event)| *event).collect()
}

#[test]
fn a_building_is_struck_though_a_wall_covers_its_near_side_or_it_has_a_body() {
    let building = || Footprint::new(Cell::new(20, 8), 10, 10);
    for (wall, building) in
        [(5..21, Command::Build(building())), (0..0, Command::Tower(building(), at(25, 13)))]
    {
        let terrain = Terrain::from_fn(40, 30, |cell| cell.x != 19 || !wall.contains(&cell.y));
        let mut field = Field::new(&terrain);
        field.step([walker(10, 12), building, chase(1, 2)]);
        (0..200).for_each(|_| field.step([]));
        assert_eq!(events(&field).first(), Some(&ChaseEvent::Struck), "{wall:?}");
    }
}

#[test]
fn those_who_can_get_near_a_target_but_never_within_reach_give_up() {
    // A moat of wall round a building, and a corridor that a large body does not fit.
    let is_moat = |cell: Cell| (19..31).contains(&cell.x) && (7..19).contains(&cell.y);
    let is_corridor_wall = |cell: Cell| cell.x >= 50 && cell.y != 12;
    let mut field =
        Field::new(&Terrain::from_fn(60, 30, |cell| !is_moat(cell) && !is_corridor_wall(cell)));
    field.step([
        Command::Build(Footprint::new(Cell::new(20, 8), 10, 10)),
        walker(53, 12),
        Command::Spawn(Body::new(at(40, 12), fx!(0.6), 0), fx!(0.2)),
    ]);
    field.step((0..12).map(|row| walker(10, 8 + row)));
    let crowd = Command::Chase(ids(4..16), ChaseAttack::new(ids([1])[0]));
    assert_eq!(field.carry_out([chase(3, 2), crowd], 600), [Unreachable; 2]);
    assert_eq!(events(&field), [ChaseEvent::TargetLost; 13]);
}

#[test]
fn those_whom_only_a_crowd_keeps_from_a_building_do_not_give_up() {
    let mut field = open();
    field.step([Command::Build(Footprint::new(Cell::new(20, 12), 1, 1))]);
    field.step((0..150).map(|number| walker(5 + number % 10, 5 + number / 10)));
    field.step([Command::Chase(ids(2..152), ChaseAttack::new(ids([1])[0]))]);
    (0..500).for_each(|_| field.step([]));
    let events = events(&field);
    assert!(!events.is_empty() && events.iter().all(|event| *event == ChaseEvent::Struck));
}

#[test]
fn no_blow_lands_on_a_unit_that_has_fallen() {
    let (mut field, fence) = (open(), Fence(Cell::new(6, 4), 3));
    field.step([Command::Fence(fence), walker(5, 5), walker(7, 5)]);
    let order = ChaseAttack::unit(ids([1])[0], &fence, Unit(2)).unwrap();
    let strike = |agent| [Command::Chase(ids([agent]), order)];
    field.step(strike(2));
    (1..WINDUP + COOLDOWN + 1).for_each(|_| field.step([]));
    // Its blow would come one tick after the one that fells the unit.
    field.step(strike(3));
    assert_eq!(field.wait_for_ends(2, 20), [Done; 2]);
    let [struck, gone] = [ChaseEvent::Struck, ChaseEvent::TargetGone];
    assert_eq!(events(&field), [struck, struck, gone, gone]);
}

#[test]
fn a_task_that_has_ended_otherwise_does_not_report_its_target_gone() {
    let mut field = open();
    field.step([walker(5, 5), walker(50, 5), chase(1, 2)]);
    field.step([Command::Despawn(ids([2])[0]), Command::Move(ids([1]), at(20, 20))]);
    assert_eq!((&field.log().ends[..], events(&field)), (&[Superseded][..], vec![]));
}

#[test]
fn an_archer_lobs_over_a_wall_that_has_no_way_round() {
    let mut field = Field::new(&Terrain::from_fn(40, 30, |cell| cell.x != 19));
    let building = Command::Build(Footprint::new(Cell::new(20, 8), 10, 10));
    field.step([walker(5, 12), building]);
    let mut snapshot = field.0.snapshot();
    snapshot.set(Id::new(1), "weapon.range", "6").unwrap();
    snapshot.set(Id::new(1), "weapon.is_lobbed", "true").unwrap();
    field.0 = field.0.restore(&snapshot).unwrap();
    field.step([chase(1, 2)]);
    (0..60).for_each(|_| field.step([]));
    assert_eq!(events(&field).first(), Some(&ChaseEvent::Struck));
}

#[test]
fn the_only_side_that_can_be_reached_is_found() {
    // The west, north and south sides of the building face a closed yard.
    let is_wall = |Cell { x, y }| {
        x == 17 && (5..21).contains(&y)
            || (17..30).contains(&x) && [5, 20].contains(&y)
            || x == 29 && (5..21).contains(&y)
    };
    let mut field = Field::new(&Terrain::from_fn(40, 30, |cell| !is_wall(cell)));
    field.step([
        walker(5, 12),
        Command::Build(Footprint::new(Cell::new(20, 8), 10, 10)),
        chase(1, 2),
    ]);
    (0..400).for_each(|_| field.step([]));
    assert_eq!(events(&field).first(), Some(&ChaseEvent::Struck));
    assert!(field.place(1).x > fx!(30));
}

#[test]
fn a_unit_behind_another_wall_is_struck_from_its_far_side() {
    let fence = Fence(Cell::new(20, 8), 9);
    let terrain = Terrain::from_fn(40, 30, |cell| cell.x != 19 || !(5..21).contains(&cell.y));
    let mut field = Field::new(&terrain);
    field.step([Command::Fence(fence), walker(10, 12)]);
    let order = ChaseAttack::unit(ids([1])[0], &fence, Unit(8)).unwrap();
    assert_eq!(field.carry_out([Command::Chase(ids([2]), order)], 400), [Done]);
}
