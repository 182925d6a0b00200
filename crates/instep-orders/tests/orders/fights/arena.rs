//! A game to fight in, under either version of the rules.

use std::fmt::Debug;

use instep_behavior::{Forest, In, Leaf, Nodes, Trees, ports};
use instep_core::{
    Asset, Builder, Effects, Error, Fx, Game, Id, Inputs, Module, Now, Phase, Player, Query,
    RulesVersion, Setup, Sim, SingleMut, Spawner, Text, Vec2, fx,
};
use instep_orders::{
    ChaseAttack, Errand, Errands, MoveTo, Strike, Untargetable, Weapon, combat_leaves, task_leaves,
    task_module,
};
use instep_space::{Body, Footprint, Lookout, Mover, Space, Terrain};
use instep_task::{NoPayload, Order, Orders, Reason, Tasks};

use crate::game::Log;

/// 3.2 m a second.
pub(super) const SPEED: Fx = fx!(0.16);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Rules {
    First,
    Newest,
}

#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Brain {
    Obedient,
    /// It fights by `Engage`.
    Soldier,
    /// It sets the `ChaseAttack` leaf on the nearest rival.
    Hunter,
}

#[instep_core::state]
#[derive(Clone, Copy, Debug)]
pub(super) struct Fighter {
    pub(super) at: Vec2,
    pub(super) team: u8,
    pub(super) radius: Fx,
    pub(super) speed: Fx,
    pub(super) weapon: Weapon,
    pub(super) brain: Brain,
}

pub(super) fn fighter(x: Fx, y: Fx, team: u8) -> Fighter {
    let (at, weapon) = (Vec2::new(x, y), Weapon::new(fx!(0.6), 6, 18));
    Fighter { at, team, radius: fx!(0.4), speed: SPEED, weapon, brain: Brain::Obedient }
}

#[instep_core::command("deed")]
#[derive(Clone)]
pub(super) enum Deed {
    Spawn(Fighter),
    /// A body that cannot be pushed.
    Plant(Body),
    Build(Footprint),
    Despawn(Id),
    Hide(Id),
    Move(Vec<Id>, Vec2),
    MoveLater(Vec<Id>, Vec2),
    Chase(Id, ChaseAttack),
    RemoveOrders(Id),
    InsertOrders(Id),
    OverwriteOrders(Id),
    /// New `Orders` and a march, given after the trees have run.
    Convert(Id, Vec2),
}

pub(super) fn id(number: u64) -> Id {
    Id::new(number).unwrap()
}

pub(super) fn chase(agent: u64, target: u64) -> Deed {
    Deed::Chase(id(agent), ChaseAttack::new(id(target)))
}

pub(super) fn march(agent: u64, x: Fx, y: Fx) -> Deed {
    Deed::Move(vec![id(agent)], Vec2::new(x, y))
}

#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Blow {
    pub(super) tick: u32,
    pub(super) target: Id,
    pub(super) from: Vec2,
    pub(super) at: Vec2,
}

/// Those of the first entity.
#[instep_core::singleton("blows")]
#[derive(Default)]
struct Blows(Vec<Blow>);

fn obey(
    deeds: Inputs<Deed>,
    (mut spawner, mut tasks): (Spawner, Tasks),
    forest: Asset<Forest>,
    mut orders: Query<&mut Orders>,
) {
    for (_, deed) in deeds.iter() {
        match deed.clone() {
            Deed::Spawn(Fighter { at, team, radius, speed, weapon, brain }) => {
                let parts = (Body::new(at, radius, team), Mover::new(speed), Errand::default());
                let agent = spawner.spawn((parts, weapon, Lookout::new(8), Orders::obedient()));
                if brain != Brain::Obedient {
                    let mind = forest.mind(forest.tree(&format!("{brain:?}")).unwrap());
                    spawner.insert(agent, (mind, Orders::with_tree()));
                }
            }
            Deed::Plant(body) => _ = spawner.spawn(body),
            Deed::Build(footprint) => _ = spawner.spawn(footprint),
            Deed::Despawn(id) => spawner.despawn(id),
            Deed::Hide(id) => spawner.insert(id, Untargetable),
            Deed::Move(agents, goal) => {
                tasks.start::<Log, _>(Order::new(MoveTo::new(goal), agents), NoPayload);
            }
            Deed::MoveLater(agents, goal) => {
                tasks.start::<Log, _>(Order::new(MoveTo::new(goal), agents).queued(), NoPayload);
            }
            Deed::Chase(id, chase) => _ = tasks.start::<Log, _>(Order::new(chase, [id]), NoPayload),
            Deed::RemoveOrders(id) => spawner.remove::<Orders>(id),
            Deed::InsertOrders(id) => spawner.insert(id, Orders::obedient()),
            Deed::OverwriteOrders(id) => *orders.get_mut(id).unwrap() = Orders::obedient(),
            Deed::Convert(..) => {}
        }
    }
}

fn convert(deeds: Inputs<Deed>, mut tasks: Tasks, mut orders: Query<&mut Orders>) {
    for (_, deed) in deeds.iter() {
        if let &Deed::Convert(id, goal) = deed {
            *orders.get_mut(id).unwrap() = Orders::with_tree();
            tasks.start::<Log, _>(Order::new(MoveTo::new(goal), [id]), NoPayload);
        }
    }
}

fn note_blows(strikes: Effects<Strike>, mut blows: SingleMut<Blows>, now: Now) {
    for strike in strikes.iter().filter(|strike| strike.sender() == Some(id(1))) {
        let Strike { target, from, at, .. } = **strike;
        blows.0.push(Blow { tick: now.get(), target, from, at });
    }
}

struct Referee;

impl Module for Referee {
    fn key(&self) -> &str {
        "arena"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        builder.singleton::<Blows>().system(Phase::Input, obey).system(Phase::Resolve, note_blows);
        builder.system(Phase::Think, convert);
        Ok(())
    }
}

#[instep_core::row]
pub(crate) struct Me<'a> {
    body: &'a Body,
    mover: &'a mut Mover,
    lookout: &'a mut Lookout,
    orders: &'a mut Orders,
    errand: &'a mut Errand,
}

ports! {
    struct Found {
        rival: instep_behavior::Out<Id>,
        distance: In<Fx> = "8",
    }
}

const TREES: &str = r#"<root BTCPP_format="4" main_tree_to_execute="Soldier">
<BehaviorTree ID="Soldier"><ReactiveFallback>
  <ReactiveSequence><RivalNear/><Engage leash="12"/></ReactiveSequence><FollowTask/>
</ReactiveFallback></BehaviorTree>
<BehaviorTree ID="Hunter"><ReactiveFallback>
  <Sequence><Spot rival="{rival}"/><ChaseAttack target="{rival}" leash="12"/></Sequence><FollowTask/>
</ReactiveFallback></BehaviorTree>
</root>"#;

fn spot(me: &mut Me, (): &(), leaf: &mut Leaf<'_, (), Found>) -> instep_behavior::Status {
    let ports = leaf.ports;
    let rival =
        me.lookout.rival().filter(|_| me.lookout.has_rival_within(leaf.get(&ports.distance)));
    rival.inspect(|&rival| leaf.set(&ports.rival, rival)).is_some().into()
}

pub(crate) fn nodes() -> Nodes<Me<'static>, ()> {
    combat_leaves(task_leaves(Nodes::<Me, ()>::default())).action("Spot", spot)
}

fn game() -> Game<Deed> {
    Game::builder("arena")
        .module(Space::new("map"))
        .module(Trees::new(nodes()).file("trees"))
        .module(task_module().template::<Log>())
        .module(Errands)
        .module(Referee)
        .build()
        .unwrap()
}

pub(super) struct Arena(pub(super) Sim<Deed>);

impl Arena {
    /// The first deeds make the entities 1, 2 and so on.
    pub(super) fn new(rules: Rules, map: &Terrain, deeds: impl IntoIterator<Item = Deed>) -> Arena {
        let game = game();
        let mut setup = Setup::seeded(1)
            .with_text("map", &Text::new("map", map.to_string()).unwrap())
            .with_text("trees", &Text::new("trees", TREES).unwrap());
        for (key, _) in game.versions().filter(|_| rules == Rules::First) {
            setup = setup.with_version(key, RulesVersion::FIRST);
        }
        let mut arena = Arena(game.start(setup).unwrap());
        arena.step(deeds);
        arena
    }

    pub(super) fn step(&mut self, deeds: impl IntoIterator<Item = Deed>) {
        self.0.step(&Vec::from_iter(deeds.into_iter().map(|deed| (Player::HOST, deed)))).unwrap();
    }

    pub(super) fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.step([]));
    }

    /// Runs until something holds, and says whether it came to.
    pub(super) fn run_until(&mut self, ticks: u32, holds: impl Fn(&Arena) -> bool) -> bool {
        (0..ticks).any(|_| {
            self.step([]);
            holds(self)
        })
    }

    pub(super) fn upgrade(&mut self) {
        let newest = self.0.setup().clone().with_newest_rules();
        self.0 = game().upgrade(&self.0.snapshot(), newest).unwrap();
    }

    pub(super) fn place(&self, agent: u64) -> Vec2 {
        self.0.get::<Body>(id(agent)).unwrap().at()
    }

    pub(super) fn blows(&self) -> &[Blow] {
        &self.0.single::<Blows>().0
    }

    pub(super) fn ends(&self) -> &[Reason] {
        &self.0.single::<Log>().ends
    }
}

pub(crate) type Verdict = Result<(), String>;

pub(crate) fn require(holds: bool, otherwise: impl Debug) -> Verdict {
    if holds { Ok(()) } else { Err(format!("{otherwise:?}")) }
}

/// Every case passes under the newest rules, and some case fails under the first.
#[track_caller]
pub(super) fn sweep<C: Copy + Debug>(cases: &[C], check: impl Fn(Rules, C) -> Verdict) {
    let failure = |&case: &C| Some(format!("{case:?}: {}", check(Rules::Newest, case).err()?));
    let failures: Vec<String> = cases.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} of {}:\n{}", failures.len(), cases.len(), failures.join("\n"));
    assert!(cases.iter().any(|&case| check(Rules::First, case).is_err()), "version 1 passes");
}

/// Every way to pick one from each list.
pub(crate) fn grid<A: Copy, B: Copy, C: Copy>(a: &[A], b: &[B], c: &[C]) -> Vec<(A, B, C)> {
    let pairs = a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b)));
    pairs.flat_map(|(a, b)| c.iter().map(move |&c| (a, b, c))).collect()
}
