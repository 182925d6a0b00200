//! A game to fight in, under either version of the rules.

use std::fmt::Debug;

use instep_behavior::Forest;
use instep_core::{
    Asset, Builder, Effects, Error, Fx, Game, Id, Inputs, Module, Now, Phase, Query, RulesVersion,
    Setup, SingleMut, Spawner, Vec2, fx,
};
use instep_orders::{
    ChaseAttack, Errand, Errands, MoveTo, Strike, Untargetable, Weapon, task_module,
};
use instep_space::{Body, Footprint, Lookout, Mover, Space, Terrain};
use instep_task::{NoPayload, Order, Orders, Reason, Tasks};

use crate::bout::{Bout, Verdict, setup, trees, try_all};
pub(super) use crate::bout::{Brain, SPEED, grid, id, require};
use crate::game::Log;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Rules {
    First,
    Newest,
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
                brain.give_to(agent, &forest, &mut spawner);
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

fn game() -> Game<Deed> {
    Game::builder("arena")
        .module(Space::new("map"))
        .module(trees())
        .module(task_module().template::<Log>())
        .module(Errands)
        .module(Referee)
        .build()
        .unwrap()
}

pub(super) type Arena = Bout<Deed>;

impl Arena {
    /// The first deeds make the entities 1, 2 and so on.
    pub(super) fn new(rules: Rules, map: &Terrain, deeds: impl IntoIterator<Item = Deed>) -> Arena {
        let game = game();
        let mut setup = setup(map);
        for (key, _) in game.versions().filter(|_| rules == Rules::First) {
            setup = setup.with_version(key, RulesVersion::FIRST);
        }
        let mut arena = Bout(game.start(setup).unwrap());
        arena.step(deeds);
        arena
    }

    pub(super) fn upgrade(&mut self) {
        let newest = self.0.setup().clone().with_newest_rules();
        self.0 = game().upgrade(&self.0.snapshot(), newest).unwrap();
    }

    pub(super) fn blows(&self) -> &[Blow] {
        &self.0.single::<Blows>().0
    }

    pub(super) fn ends(&self) -> &[Reason] {
        &self.0.single::<Log>().ends
    }
}

/// Every case passes under the newest rules, and some case fails under the first.
#[track_caller]
pub(super) fn sweep<C: Copy + Debug>(cases: &[C], check: impl Fn(Rules, C) -> Verdict) {
    try_all(cases, |case| check(Rules::Newest, case));
    assert!(cases.iter().any(|&case| check(Rules::First, case).is_err()), "version 1 passes");
}
