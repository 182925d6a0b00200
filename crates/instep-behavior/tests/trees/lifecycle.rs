//! An agent that lacks part of its row, and one whose tree a removal or an upgrade halts.

use instep_behavior::{Forest, Leaf, Mind, Nodes, Status, Trees};
use instep_core::{
    Asset, Effects, Game, Id, Inputs, Phase, Player, RulesVersion, Setup, Sim, SingleMut, Snapshot,
    Spawner, Text,
};

use crate::{assert_says, file};

#[instep_core::component("spade")]
struct Spade;

#[instep_core::component("hat")]
struct Hat;

#[instep_core::row]
struct Digger<'a> {
    _spade: &'a mut Spade,
    _hat: Option<&'a Hat>,
}

#[instep_core::effect("gave_up")]
struct GaveUp;

#[instep_core::singleton("quitters")]
#[derive(Default)]
struct Quitters(Vec<Option<Id>>);

#[instep_core::command("order")]
enum Order {
    Hire,
    HireWithoutSpade,
    TakeSpade(Id),
    Retire(Id),
}

fn obey(orders: Inputs<'_, Order>, forest: Asset<'_, Forest>, mut spawner: Spawner<'_>) {
    let mind = || forest.mind(forest.main().unwrap());
    for (_, order) in orders.iter() {
        match order {
            Order::Hire => _ = spawner.spawn((mind(), Spade)),
            Order::HireWithoutSpade => _ = spawner.spawn((mind(), Hat)),
            Order::TakeSpade(id) => spawner.remove::<Spade>(*id),
            Order::Retire(id) => {
                spawner.remove::<Spade>(*id);
                spawner.remove::<Mind>(*id);
            }
        }
    }
}

fn note(effects: Effects<'_, GaveUp>, mut quitters: SingleMut<'_, Quitters>) {
    quitters.0.extend(effects.iter().map(|sent| sent.sender()));
}

fn game() -> Game<Order> {
    let nodes = Nodes::<Digger<'static>, ()>::default().action_with_halt(
        "Dig",
        |_, _, _: &mut Leaf<'_>| Status::Running,
        |_, _, leaf| leaf.emit(GaveUp),
    );
    let game = Game::builder("test").module(Trees::new(nodes).file("main"));
    let game = game.component::<Spade>().component::<Hat>().singleton::<Quitters>();
    game.system(Phase::Input, obey).system(Phase::Resolve, note).build().unwrap()
}

fn setup(body: &str) -> Setup {
    Setup::seeded(0).with_text("main", &Text::new("main", file(body)).unwrap())
}

/// As instep 0.1 played.
fn released(body: &str) -> Setup {
    setup(body)
        .with_version("instep", RulesVersion::FIRST)
        .with_version("trees", RulesVersion::FIRST)
}

fn with_digger(setup: Setup) -> Sim<Order> {
    let mut sim = game().start(setup).unwrap();
    sim.step(&[(Player::HOST, Order::Hire)]).unwrap();
    sim
}

#[test]
fn a_mind_without_its_row_is_named_in_the_tick_that_makes_it() {
    for (order, entity) in
        [(Order::HireWithoutSpade, "#2"), (Order::TakeSpade(Id::new(1).unwrap()), "#1")]
    {
        let orders = [(Player::HOST, order)];
        let phrases = ["tick 2", "obey", entity, "`Mind` but not `Spade`"];
        assert_says(with_digger(setup("<Dig/>")).step(&orders), &phrases);
        with_digger(released("<Dig/>")).step(&orders).unwrap();
    }
}

#[test]
fn the_effects_of_a_halt_in_an_upgrade_arrive_once_in_the_next_tick() {
    for old in [released("<Dig/>"), setup("<Dig/>")] {
        let save = with_digger(old).snapshot();
        for (body, wanted) in [("<Dig/>", vec![]), ("<AlwaysSuccess/>", vec![Id::new(1)])] {
            let bytes = game().upgrade(&save, setup(body)).unwrap().snapshot().to_bytes();
            let mut sim = game().restore(&Snapshot::from_bytes(&bytes).unwrap()).unwrap();
            for _ in 0..2 {
                sim.step(&[]).unwrap();
                assert_eq!(sim.single::<Quitters>().0, wanted);
            }
        }
    }
}

#[test]
fn removing_a_mind_halts_its_leaves_once() {
    let digger = Id::new(1).unwrap();
    for (setup, wanted) in [(setup("<Dig/>"), vec![Some(digger)]), (released("<Dig/>"), vec![])] {
        let mut sim = with_digger(setup);
        for _ in 0..2 {
            sim.step(&[0; 2].map(|_| (Player::HOST, Order::Retire(digger)))).unwrap();
            assert_eq!(sim.single::<Quitters>().0, wanted);
            assert!(sim.get::<Mind>(digger).is_none());
        }
    }
}
