//! MoveTo, and what stands in its way.

use instep_breakable::Unit;
use instep_core::{Vec2, fx};
use instep_orders::{ChaseAttack, Errand, MoveEvent};
use instep_space::{Body, Cell, Footprint, Terrain};
use instep_task::Reason::{Done, NoAgentsLeft, Unreachable};

use crate::game::{Command, Fence, Field, at, ids, walker};

/// A wall down the middle, with a gap from row 10.
fn divided(gap: i16) -> Terrain {
    Terrain::from_fn(60, 40, |cell| cell.x != 30 || (10..10 + gap).contains(&cell.y))
}

#[test]
fn a_lone_agent_goes_round_and_stops_on_the_goal() {
    let mut field = Field::new(&divided(1));
    field.step([walker(20, 30)]);
    let goal = Vec2::new(fx!(40.3), fx!(30.9));
    assert_eq!(field.carry_out([Command::Move(ids([1]), goal)], 260), [Done]);
    assert!(field.place(1).is_within(goal, fx!(0.125)));
}

#[test]
fn each_arrival_is_reported_and_then_the_last() {
    let mut field = Field::new(&divided(2));
    field.step([walker(5, 5), walker(20, 5)]);
    assert_eq!(field.carry_out([Command::Move(ids([1, 2]), at(25, 5))], 200), [Done]);
    let [first, second] = ids([1, 2])[..] else { unreachable!() };
    assert_eq!(
        field.log().moves,
        [
            (Some(second), MoveEvent::Arrived),
            (Some(first), MoveEvent::Arrived),
            (None, MoveEvent::AllArrived)
        ]
    );
}

#[test]
fn all_have_arrived_when_the_last_straggler_dies_or_can_no_longer_walk() {
    let [straggler, first] = ids([1, 2])[..] else { unreachable!() };
    for fate in [Command::Despawn(straggler), Command::Strip(straggler, 1)] {
        let mut field = Field::new(&divided(2));
        field.step([walker(5, 35), walker(23, 5), Command::Move(ids([1, 2]), at(25, 5))]);
        (0..40).for_each(|_| field.step([]));
        assert_eq!(field.log().moves, [(Some(first), MoveEvent::Arrived)]);
        assert_eq!(field.carry_out([fate], 1), [Done]);
        field.step([Command::Despawn(first)]);
        assert_eq!(field.log().moves[1..], [(None, MoveEvent::AllArrived)]);
    }
}

#[test]
fn an_agent_that_lacks_a_part_is_left_out() {
    for part in 0..3 {
        let mut field = Field::new(&divided(2));
        let [unfit, fit] = ids([1, 2])[..] else { unreachable!() };
        field.step([walker(5, 5), walker(20, 5), Command::Strip(unfit, part)]);
        for order in
            [Command::Move(ids([1]), at(9, 9)), Command::Chase(ids([1]), ChaseAttack::new(fit))]
        {
            assert_eq!(field.carry_out([order], 0), [NoAgentsLeft]);
        }
        assert_eq!(field.carry_out([Command::Move(ids([1, 2]), at(25, 5))], 60), [Done]);
        assert_eq!(
            field.log().moves,
            [(Some(fit), MoveEvent::Arrived), (None, MoveEvent::AllArrived)]
        );
    }
}

#[test]
fn a_walled_off_goal_is_unreachable_until_the_wall_is_broken_and_again_once_it_is_rebuilt() {
    let mut field = Field::new(&divided(3));
    let (fence, fence_id) = (Fence(Cell::new(30, 10), 3), ids([2])[0]);
    field.step([walker(20, 20), Command::Fence(fence)]);
    let march = || [Command::Move(ids([1]), at(40, 20))];
    assert_eq!(field.carry_out(march(), 10), [Unreachable]);
    let chop =
        |unit| [Command::Chase(ids([1]), ChaseAttack::unit(fence_id, &fence, Unit(unit)).unwrap())];
    assert_eq!(field.carry_out(chop(2), 200), [Done]);
    assert_eq!(field.carry_out(march(), 10), [Unreachable], "the unit above still blocks");
    assert_eq!(field.carry_out(chop(3), 50), [Done]);
    assert_eq!(field.carry_out(march(), 200), [Done]);

    field.step([Command::Rebuild(fence_id)]);
    let mut joiner = Field(field.0.restore(&field.0.snapshot()).unwrap());
    for field in [&mut field, &mut joiner] {
        assert_eq!(field.carry_out([Command::Move(ids([1]), at(20, 20))], 10), [Unreachable]);
    }
}

#[test]
fn a_building_across_the_only_way_ends_the_march_and_its_agents_take_new_orders() {
    let mut field = Field::new(&divided(3));
    field.step(
        (0..20)
            .map(|index| walker(2 + index % 4, 20 + index / 4))
            .chain([Command::Move(ids(1..=20), at(50, 20))]),
    );
    (0..40).for_each(|_| field.step([]));
    // An agent asks for its route again within 32 ticks, and the task ends in the next.
    assert_eq!(
        field.carry_out([Command::Build(Footprint::new(Cell::new(29, 9), 3, 5))], 34),
        [Unreachable]
    );
    assert_eq!(field.carry_out([Command::Move(ids(1..=20), at(5, 5))], 300), [Done]);
}

#[test]
fn odd_orders_have_their_documented_results() {
    let mut field = Field::new(&divided(3));
    field.step([walker(5, 5), walker(6, 5), Command::Despawn(ids([2])[0])]);
    assert_eq!(field.carry_out([Command::Move(ids([]), at(9, 9))], 1), [NoAgentsLeft]);
    assert_eq!(field.carry_out([Command::Move(ids([2, 77]), at(9, 9))], 1), [NoAgentsLeft]);
    assert_eq!(field.carry_out([Command::Move(ids([1, 1, 2]), at(9, 9))], 60), [Done]);
    assert_eq!(field.carry_out([Command::Move(ids([1]), at(-1, 9))], 1), [Unreachable]);
    assert_eq!(
        field.carry_out([Command::Move(ids([1]), Vec2::new(fx!(2000000000), fx!(0)))], 1),
        [Unreachable]
    );
    assert_eq!(
        field.carry_out([Command::Move(ids([1]), Vec2::new(fx!(30.1), fx!(3.5)))], 200),
        [Done]
    );
    assert_eq!(Cell::of(field.place(1)), Cell::new(29, 3));
}

#[test]
fn a_large_agent_needs_a_gap_of_three_cells() {
    for (gap, reason) in [(2, Unreachable), (3, Done)] {
        let mut field = Field::new(&divided(gap));
        field.step([Command::Spawn(Body::new(at(20, 30), fx!(1.4), 0), fx!(0.3))]);
        assert_eq!(field.carry_out([Command::Move(ids([1]), at(59, 39))], 400), [reason]);
    }
}

#[test]
fn a_thousand_goals_in_one_tick_are_all_under_way_in_time() {
    let mut field = Field::new(&Terrain::from_fn(200, 120, |_| true));
    field.step((0..1000).map(|index| walker(index % 40, index / 40)));
    field.step((0..1000).map(|index| {
        Command::Move(ids([index as u64 + 1]), at(120 + index % 40, 60 + index / 40))
    }));
    let marching =
        |field: &Field| field.0.iter::<&Errand>().filter(|errand| errand.is_marching()).count();
    assert!(marching(&field) < 50);
    (0..38).for_each(|_| field.step([]));
    assert_eq!(marching(&field), 1000);
}

#[test]
fn a_goal_that_is_sealed_is_never_arrived_at() {
    let pocket =
        |cell: Cell| cell == Cell::new(30, 20) || cell.x.abs_diff(30).max(cell.y.abs_diff(20)) > 1;
    let mut field = Field::new(&Terrain::from_fn(60, 40, pocket));
    field.step([Command::Spawn(Body::new(at(10, 20), fx!(1), 0), fx!(0.3))]);
    assert_eq!(field.carry_out([Command::Move(ids([1]), at(30, 20))], 200), [Unreachable]);

    // Nor when the way closes on an agent that is all but there.
    let mut field = Field::new(&divided(1));
    field.step([
        Command::Spawn(Body::new(at(28, 10), fx!(0.4), 0), fx!(0.05)),
        Command::Move(ids([1]), at(31, 10)),
    ]);
    (0..6).for_each(|_| field.step([]));
    assert_eq!(
        field.carry_out([Command::Build(Footprint::new(Cell::new(30, 10), 1, 1))], 20),
        [Unreachable]
    );
}

#[test]
fn an_agent_with_no_room_anywhere_near_ends_its_task() {
    let mut field = Field::new(&Terrain::from_fn(100, 100, |_| true));
    field.step([walker(50, 50), Command::Build(Footprint::new(Cell::new(10, 10), 80, 80))]);
    assert_eq!(field.carry_out([Command::Move(ids([1]), at(2, 2))], 5), [Unreachable]);
}

#[test]
fn one_whom_the_game_stops_short_of_the_goal_walks_on() {
    for stunned_at in 1..50 {
        let mut field = Field::new(&divided(1));
        field.step([walker(5, 5), Command::Move(ids([1]), at(15, 5))]);
        (1..stunned_at).for_each(|_| field.step([]));
        field.step([Command::Stun(ids([1])[0])]);
        assert_eq!(field.wait_for_ends(1, 80), [Done]);
        assert!(field.place(1).is_within(at(15, 5), fx!(0.125)), "{stunned_at}");
    }
}

#[test]
fn a_queued_goal_is_judged_by_the_ground_when_its_turn_comes() {
    let mut field = Field::new(&Terrain::from_fn(60, 40, |_| true));
    let (building, goal) = (ids([2])[0], at(30, 20));
    field.step([
        walker(5, 20),
        Command::Build(Footprint::new(Cell::new(20, 10), 20, 20)),
        Command::Chase(ids([1]), ChaseAttack::new(building)),
        Command::MoveLater(ids([1]), goal),
    ]);
    (0..100).for_each(|_| field.step([]));
    field.step([Command::Despawn(building)]);
    assert_eq!(field.wait_for_ends(2, 100), [Done; 2]);
    assert!(field.place(1).is_within(goal, fx!(0.125)));
}
