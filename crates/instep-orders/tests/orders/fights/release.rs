//! An agent whose `Orders` are removed or replaced leaves its tasks.

use instep_core::{Id, Vec2, fx};
use instep_space::Terrain;
use instep_task::Reason::{Done, NoAgentsLeft};
use instep_task::{Queues, Task};

use super::arena::Deed::{
    Convert, Despawn, InsertOrders, Move, MoveLater, OverwriteOrders, RemoveOrders, Spawn,
};
use super::arena::{Arena, Brain, Deed, Fighter, Rules, chase, fighter, grid, id, require, sweep};

const WAYS: [fn(Id) -> Deed; 3] = [RemoveOrders, InsertOrders, OverwriteOrders];

fn pair(rules: Rules) -> Arena {
    let agents = [fx!(5), fx!(9)].map(|y| Spawn(fighter(fx!(5), y, 0)));
    Arena::new(rules, &Terrain::from_fn(40, 20, |_| true), agents)
}

#[test]
fn its_tasks_end_and_it_stops() {
    sweep(&grid(&[0, 1, 2], &[0, 1, 3], &[0, 5]), |rules, (way, queued, ticks)| {
        let (mut arena, goal) = (pair(rules), Vec2::from_ints(30, 5));
        arena.step([if ticks == 0 { chase(1, 2) } else { Move(vec![id(1)], goal) }]);
        arena.step((0..queued).map(|_| MoveLater(vec![id(1)], goal)));
        arena.run(ticks);
        arena.step([WAYS[way](id(1))]);
        require(arena.ends() == vec![NoAgentsLeft; 1 + queued], arena.ends())?;
        let place = arena.place(1);
        arena.run(10);
        require(arena.0.single::<Queues>().of(id(1)).is_empty(), "it has a queue")?;
        require(arena.0.count::<Task>() == 0 && arena.place(1) == place, "it goes on")
    });
}

#[test]
fn the_rest_of_its_group_finishes() {
    sweep(
        &grid(&[0, 1, 2], &["stays", "dies", "is ordered again"], &[1, 30]),
        |rules, (way, then, ticks)| {
            let mut arena = pair(rules);
            arena.step([Move(vec![id(1), id(2)], Vec2::from_ints(20, 7))]);
            arena.run(ticks);
            let next = match then {
                "stays" => None,
                "dies" => Some(Despawn(id(1))),
                _ => Some(Move(vec![id(1)], Vec2::from_ints(5, 15))),
            };
            arena.step([WAYS[way](id(1))].into_iter().chain(next));
            arena.run(150);
            require(
                arena.ends().last() == Some(&Done) && arena.0.count::<Task>() == 0,
                arena.ends(),
            )
        },
    );
}

#[test]
fn a_soldier_whose_orders_are_replaced_in_mid_march_follows_its_next_order() {
    sweep(
        &grid(&[Brain::Soldier, Brain::Hunter], &[2, 9], &[3, 15]),
        |rules, (brain, ticks, y)| {
            let soldier = Spawn(Fighter { brain, ..fighter(fx!(5), fx!(9), 0) });
            let mut arena = Arena::new(rules, &Terrain::from_fn(40, 20, |_| true), [soldier]);
            arena.step([Move(vec![id(1)], Vec2::from_ints(30, 9))]);
            arena.run(ticks);
            arena.step([Convert(id(1), Vec2::from_ints(5, y))]);
            arena.run(80);
            require(arena.ends() == [NoAgentsLeft, Done], arena.ends())
        },
    );
}

#[test]
fn an_upgrade_ends_the_tasks_that_version_1_left_running() {
    let mut arena = pair(Rules::First);
    arena.step([chase(1, 2)]);
    arena.step([InsertOrders(id(1))]);
    arena.run(5);
    assert_eq!(arena.ends(), []);
    arena.upgrade();
    arena.run(1);
    assert_eq!(arena.ends(), [NoAgentsLeft]);
}
