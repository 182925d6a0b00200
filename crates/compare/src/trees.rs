//! A soldier who flees, fights or wanders: on instep, on bonsai-bt and as a plain state machine.
//!
//! bonsai-bt does more work than its leaves need: each agent has a copy of the tree, and entering
//! a node clones it. Its memory is in no hash and no snapshot. instep's hash is not timed here.

#[path = "../../instep-behavior/tests/trees/workload.rs"]
mod workload;

use bonsai_bt::{
    Action, ActionArgs, BT, Behavior, Event, Race, Select, Sequence, Status, UpdateArgs,
};
use workload::{
    APPROACH, ATTACK, CALLS, FLEE, Machines, PICK_POINT, REST, Soldier, WALK, soldiers, with_trees,
    work,
};

use crate::race::{AGENTS, Row, Target, race, tick, timed};

/// The work that all agents have done after so many ticks.
const EXPECTED: (u32, u64) = (50, 21_988_544);

#[derive(Clone, Copy)]
enum Leaf {
    /// Runs while the branch that starts with this action is the one to take, and then fails.
    While(u8),
    Act(u8),
}

struct Blackboard {
    me: Soldier,
    /// Of the running action.
    calls: u8,
}

struct Bonsai {
    trees: Vec<BT<Leaf, Blackboard>>,
    tick: u32,
}

impl Bonsai {
    /// bonsai-bt's memoryless nodes start their children afresh in every tick, so the literal tree
    /// does other work. Here each branch races a guard instead.
    fn new() -> Bonsai {
        let branch = |actions: &[u8]| -> Behavior<Leaf> {
            let body = match actions {
                &[action] => Action(Leaf::Act(action)),
                _ => Sequence(actions.iter().map(|&action| Action(Leaf::Act(action))).collect()),
            };
            Race(vec![Action(Leaf::While(actions[0])), body])
        };
        let branches = [&[FLEE][..], &[APPROACH, ATTACK], &[PICK_POINT, WALK, REST]];
        let tree = Select(branches.map(branch).into());
        let plant = |me| BT::new(tree.clone(), Blackboard { me, calls: 0 });
        Bonsai { trees: soldiers(AGENTS).map(plant).collect(), tick: 0 }
    }

    fn step(&mut self) {
        let (event, tick): (Event, u32) = (UpdateArgs { dt: 1.0 }.into(), self.tick);
        let mut call = |args: ActionArgs<Event, Leaf>, board: &mut Blackboard| {
            let status = board.call(*args.action, tick);
            if status != Status::Running {
                board.calls = 0;
            }
            (status, args.dt)
        };
        for tree in &mut self.trees {
            // After a failure a higher priority wants to run, and does so in this tick.
            while let Some((ended @ (Status::Success | Status::Failure), _)) =
                tree.tick(&event, &mut call)
            {
                tree.reset_bt();
                if ended == Status::Success {
                    break;
                }
            }
        }
        self.tick += 1;
    }

    fn work(&self) -> u64 {
        work(self.trees.iter().map(|tree| &tree.blackboard().me))
    }
}

impl Blackboard {
    fn call(&mut self, leaf: Leaf, tick: u32) -> Status {
        match leaf {
            Leaf::While(first) => {
                let holds = match first {
                    FLEE => self.me.has_low_health(tick),
                    _ => {
                        !self.me.has_low_health(tick)
                            && self.me.sees_enemy(tick) == (first == APPROACH)
                    }
                };
                if holds { Status::Running } else { Status::Failure }
            }
            Leaf::Act(action) => {
                self.me.work += u32::from(action);
                self.calls += 1;
                if self.calls == CALLS[usize::from(action)] {
                    Status::Success
                } else {
                    Status::Running
                }
            }
        }
    }
}

pub fn compare() -> Vec<Row> {
    let (mut sim, mut bonsai, mut machines) =
        (with_trees::<AGENTS>(), Bonsai::new(), Machines::new(AGENTS));
    let (mut now, expected) = EXPECTED;
    for step in 0..now {
        tick(&mut sim);
        bonsai.step();
        machines.step(step);
    }
    assert_eq!([work(sim.iter::<&Soldier>()), bonsai.work(), machines.work()], [expected; 3]);

    let mut machine = || {
        now += 1;
        timed(|| machines.step(now - 1))
    };
    let [ours, plain, theirs] =
        race(25, [&mut || tick(&mut sim).0, &mut machine, &mut || timed(|| bonsai.step())]);
    assert_eq!([work(sim.iter::<&Soldier>()), bonsai.work()], [machines.work(); 2]);
    let row = |against, theirs, target| Row { what: "Trees", against, ours, theirs, target };
    vec![
        row("bonsai-bt", theirs, Target::Faster(30.0)),
        row("a plain state machine", plain, Target::Within(1.5)),
    ]
}
