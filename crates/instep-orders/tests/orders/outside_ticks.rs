//! Effects that are sent while a match starts or is upgraded leave no invisible wall and no orphaned
//! task.

use instep_behavior::{Forest, Leaf, Nodes, Status, Trees};
use instep_breakable::{BreakRules, Breakables, Breaker, Definitions, Generation, Hit, Unit};
use instep_core::{
    Asset, Builder, Error, Game, Id, Module, Phase, Query, RulesVersion, Sent, Setup, Sim, Spawner,
    Text, With, fx,
};
use instep_orders::{Errand, Errands, MoveTo, Walls, task_leaves, task_module};
use instep_space::{Body, Cell, Footprint, Mover, Space, Terrain};
use instep_task::{NoPayload, Order, Orders, Reason, Task, Tasks};

use crate::game::{Command, Fence, Log, at};

/// It shuts the only gap in a wall.
const FENCE: Fence = Fence(Cell::new(10, 4), 1);

#[instep_core::effect("signal")]
enum Signal {
    Begin,
    Cancel,
}

#[instep_core::row]
struct Me<'a> {
    orders: &'a mut Orders,
}

/// What a test adds to the game's own module.
struct Script(fn(&mut Builder));

impl Module for Script {
    fn key(&self) -> &str {
        "ruins"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        builder.component::<Fence>().on_start(build_fence).handler(Phase::Think, obey_signal);
        self.0(builder);
        Ok(())
    }
}

fn game(script: fn(&mut Builder)) -> Game<Command> {
    // A game's own leaf, which starts and cancels its task by effects.
    let patrol = |_: &mut Me, (): &(), leaf: &mut Leaf<'_>| {
        if leaf.is_starting() {
            leaf.emit(Signal::Begin);
        }
        Status::Running
    };
    let nodes =
        task_leaves(Nodes::<Me, ()>::default())
            .action_with_halt("Patrol", patrol, |_, _, leaf| leaf.emit(Signal::Cancel));
    Game::builder("ruins")
        .module(Space::new("map"))
        .module(Trees::new(nodes).file("tree"))
        .module(task_module().template::<Log>())
        .module(Errands)
        .module(Breakables::<Fence>::new().define("wood", "wood", BreakRules::new()))
        .module(Walls::<Fence>::default())
        .module(Script(script))
        .build()
        .unwrap()
}

fn setup(leaf: &str) -> Setup {
    let map = Terrain::from_fn(20, 9, |cell| cell.x != 10 || cell.y == 4).to_string();
    let tree = format!("<root BTCPP_format='4'><BehaviorTree ID='A'>{leaf}</BehaviorTree></root>");
    [
        ("map", map.as_str()),
        ("tree", &tree),
        ("wood", "highest = 1\n[[response]]\nname = 'chop'\nadd = 1"),
    ]
    .into_iter()
    .fold(Setup::seeded(1), |setup, (name, text)| {
        setup.with_text(name, &Text::new(name, text).unwrap())
    })
}

fn build_fence(fences: Asset<Definitions<Fence>>, mut spawner: Spawner) {
    let breakable = fences.get("wood").unwrap().lay_out(&FENCE, Generation(0)).unwrap();
    spawner.spawn((Walls::footprint(&FENCE, &breakable).unwrap(), breakable, FENCE));
}

fn walker(orders: Orders) -> (Body, Mover, Orders, Errand) {
    (Body::new(at(2, 2), fx!(0.4), 0), Mover::new(fx!(0.2)), orders, Errand::default())
}

fn break_fence_and_march(
    fences: Query<Id, With<Footprint>>,
    mut breaker: Breaker<Fence>,
    (mut spawner, mut tasks): (Spawner, Tasks),
) {
    for (fence, unit) in fences.iter().flat_map(|fence| [(fence, Unit(0)), (fence, Unit(1))]) {
        breaker.hit(fence, unit, Hit::default()).unwrap();
    }
    let agent = spawner.spawn(walker(Orders::obedient()));
    tasks.start::<Log, _>(Order::new(MoveTo::new(at(17, 2)), [agent]), NoPayload);
}

fn recruit(forest: Asset<Forest>, mut spawner: Spawner) {
    spawner.spawn((walker(Orders::with_tree()), forest.mind(forest.main().unwrap())));
}

fn obey_signal(signal: &Sent<Signal>, agents: Query<&Orders>, mut tasks: Tasks) {
    let agent = signal.sender().unwrap();
    match **signal {
        Signal::Begin => {
            tasks.start::<Log, _>(Order::new(MoveTo::new(at(8, 8)), [agent]), NoPayload);
        }
        Signal::Cancel => tasks.cancel(agents.get(agent).unwrap().ordered().unwrap()),
    }
}

fn run(sim: &mut Sim<Command>, ticks: u32) {
    (0..ticks).for_each(|_| _ = sim.step(&[]).unwrap());
}

/// The same must happen on a peer that joins before the first tick.
fn assert_marches_through(sim: Sim<Command>) {
    for mut sim in [sim.restore(&sim.snapshot()).unwrap(), sim] {
        assert_eq!(sim.iter::<&Footprint>().flat_map(Footprint::blocked).count(), 0);
        run(&mut sim, 150);
        assert_eq!(sim.single::<Log>().ends, [Reason::Done]);
    }
}

#[test]
fn a_wall_that_is_broken_at_the_start_is_open_to_the_first_order() {
    let game = game(|builder| _ = builder.on_start(break_fence_and_march));
    assert_marches_through(game.start(setup("<FollowTask/>")).unwrap());
}

#[test]
fn a_wall_that_an_upgrade_breaks_is_open_to_the_first_order() {
    let game = game(|builder| _ = builder.on_upgrade(break_fence_and_march));
    let first = |setup: Setup, module| setup.with_version(module, RulesVersion::FIRST);
    let new = setup("<FollowTask/>");
    for old in
        [["instep", "space", "orders", "walls"].into_iter().fold(new.clone(), first), new.clone()]
    {
        let mut old = game.start(old).unwrap();
        run(&mut old, 5);
        assert_marches_through(game.upgrade(&old.snapshot(), new.clone()).unwrap());
    }
}

#[test]
fn an_upgrade_that_changes_nothing_keeps_the_hash() {
    let game = game(|builder| _ = builder.on_start(break_fence_and_march));
    let mut old = game.start(setup("<FollowTask/>")).unwrap();
    run(&mut old, 5);
    assert_eq!(game.upgrade(&old.snapshot(), old.setup().clone()).unwrap().hash(), old.hash());
}

#[test]
fn a_leaf_that_an_upgrade_halts_leaves_no_task() {
    let game = game(|builder| _ = builder.on_start(recruit));
    for leaf in ["<Patrol/>", "<MoveTo goal='8;8'/>"] {
        let mut old = game.start(setup(leaf)).unwrap();
        run(&mut old, 5);
        assert_eq!(old.count::<Task>(), 1, "{leaf}");
        let mut new = game.upgrade(&old.snapshot(), setup("<AlwaysSuccess/>")).unwrap();
        run(&mut new, 1);
        assert_eq!(new.count::<Task>(), 0, "{leaf}");
        assert!(new.iter::<&Mover>().all(|mover| !mover.has_goal()), "{leaf}");
    }
}
