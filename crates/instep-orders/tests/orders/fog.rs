//! Orders and soldiers under fog of war.

use instep_behavior::{Forest, Nodes, Trees};
use instep_core::{
    Asset, Effects, Game, Id, Inputs, Phase, Player, Setup, Sim, SingleMut, Spawner, Text, Vec2, fx,
};
use instep_orders::{
    ChaseAttack, Errand, Errands, Strike, Untargetable, Weapon, combat_leaves, task_module,
};
use instep_space::{Body, Cell, Footprint, Lookout, Mover, Space, Terrain};
use instep_task::{NoPayload, Order, Orders, Reason, Tasks};
use instep_vision::{FixedSight, Sight, Vision};

use crate::bout::{Me, id};
use crate::game::{Log, at};

#[instep_core::command("deed")]
#[derive(Clone)]
enum Deed {
    /// An agent of team 0 with this much sight, a bow of 6 m and no wind-up. A soldier has a tree.
    Archer {
        sight: u8,
        is_soldier: bool,
    },
    /// An enemy, who walks from one place to another.
    Enemy(Vec2, Vec2),
    House(Cell),
    Flare(Cell),
    Hide(Id),
    Despawn(Id),
    Attack(Id),
}

#[instep_core::singleton("struck")]
#[derive(Default)]
struct Struck(Vec<Id>);

fn obey(deeds: Inputs<Deed>, mut spawner: Spawner, mut tasks: Tasks, forest: Asset<Forest>) {
    for (_, deed) in deeds.iter() {
        match *deed {
            Deed::Archer { sight, is_soldier } => {
                let legs =
                    (Body::new(at(5, 5), fx!(0.4), 0), Mover::new(fx!(0.16)), Errand::default());
                let eyes = (Sight::new(sight), Lookout::new(8));
                let archer =
                    spawner.spawn((legs, eyes, Weapon::new(fx!(6), 0, 4), Orders::obedient()));
                if is_soldier {
                    let mind = forest.mind(forest.tree("Soldier").unwrap());
                    spawner.insert(archer, (mind, Orders::with_tree()));
                }
            }
            Deed::Enemy(from, to) => {
                let mut mover = Mover::new(fx!(0.3));
                mover.go_to(to);
                spawner.spawn((Body::new(from, fx!(0.4), 1), mover));
            }
            Deed::House(cell) => _ = spawner.spawn(Footprint::new(cell, 2, 2)),
            Deed::Flare(cell) => _ = spawner.spawn(FixedSight::new(0, cell, Sight::new(1))),
            Deed::Hide(id) => spawner.insert(id, Untargetable),
            Deed::Despawn(id) => spawner.despawn(id),
            Deed::Attack(target) => {
                tasks.start::<Log, _>(Order::new(ChaseAttack::new(target), [id(1)]), NoPayload);
            }
        }
    }
}

fn note(strikes: Effects<Strike>, mut struck: SingleMut<Struck>) {
    struck.0.extend(strikes.iter().map(|strike| strike.target));
}

const TREE: &str = r#"<root BTCPP_format="4"><BehaviorTree ID="Soldier">
<ReactiveSequence><RivalNear/><Engage leash="12"/></ReactiveSequence></BehaviorTree></root>"#;

/// Runs each group of deeds in a tick of its own, and then 200 ticks more, with a restore after each.
fn play(vision: Vision, script: &[&[Deed]]) -> Sim<Deed> {
    let game = Game::builder("fog")
        .module(Space::new("map"))
        .module(vision)
        .module(Trees::new(combat_leaves(Nodes::<Me, ()>::default())).file("tree"))
        .module(task_module().template::<Log>())
        .module(Errands);
    let game = game.singleton::<Struck>().system(Phase::Input, obey).system(Phase::Resolve, note);
    let map = Text::new("map", Terrain::from_fn(60, 12, |_| true).to_string()).unwrap();
    let setup = Setup::seeded(1)
        .with_text("map", &map)
        .with_text("tree", &Text::new("tree", TREE).unwrap());
    let mut sim = game.build().unwrap().start(setup).unwrap();
    let mut twin = sim.restore(&sim.snapshot()).unwrap();
    for &deeds in script.iter().chain(&[&[][..]; 200]) {
        let deeds = Vec::from_iter(deeds.iter().map(|deed| (Player::HOST, deed.clone())));
        assert_eq!(sim.step(&deeds).unwrap().hash, twin.step(&deeds).unwrap().hash);
        twin = twin.restore(&twin.snapshot()).unwrap();
    }
    sim
}

fn struck(sim: &Sim<Deed>) -> &[Id] {
    &sim.single::<Struck>().0
}

fn is_lost(sim: &Sim<Deed>) -> bool {
    let ends = &sim.single::<Log>().ends;
    assert!(ends.iter().all(|&reason| reason == Reason::TargetLost), "{ends:?}");
    !ends.is_empty()
}

fn standing(x: i32, y: i32) -> Deed {
    Deed::Enemy(at(x, y), at(x, y))
}

const SHORTSIGHTED: Deed = Deed::Archer { sight: 3, is_soldier: false };

#[test]
fn nobody_attacks_what_the_team_cannot_see() {
    let (field, attack) = ([SHORTSIGHTED, standing(10, 5)], [Deed::Attack(id(2))]);
    let unseen = play(Vision::new(), &[&field, &attack]);
    assert!(is_lost(&unseen) && struck(&unseen).is_empty());
    let spotted = play(Vision::new(), &[&field, &[Deed::Flare(Cell::new(10, 5))], &attack]);
    let unbound = play(Vision::new().ignored_by_orders(), &[&field, &attack]);
    for sim in [spotted, unbound] {
        assert!(!is_lost(&sim) && struck(&sim).len() > 40);
    }
}

#[test]
fn a_target_that_enters_the_fog_is_lost() {
    let field = [Deed::Archer { sight: 9, is_soldier: false }, Deed::Enemy(at(8, 5), at(58, 5))];
    let sim = play(Vision::new(), &[&field, &[Deed::Attack(id(2))]]);
    assert!(is_lost(&sim) && !struck(&sim).is_empty());
    assert!(sim.get::<Body>(id(1)).unwrap().at().x < fx!(12));
}

#[test]
fn a_building_can_be_attacked_once_it_has_been_seen() {
    let (field, attack) = ([SHORTSIGHTED, Deed::House(Cell::new(25, 5))], [Deed::Attack(id(2))]);
    assert!(is_lost(&play(Vision::new(), &[&field, &attack])));
    let glimpse = [[Deed::Flare(Cell::new(24, 5))], [Deed::Despawn(id(3))]];
    let sim = play(Vision::new(), &[&field, &glimpse[0], &glimpse[1], &attack]);
    assert!(!is_lost(&sim) && !struck(&sim).is_empty());
}

#[test]
fn a_soldier_fights_only_whom_the_team_sees() {
    let field = [
        Deed::Archer { sight: 2, is_soldier: true },
        standing(6, 5),
        standing(9, 5),
        standing(5, 10),
    ];
    let hide = [Deed::Hide(id(2))];
    let first = [&field[..], &hide].concat();
    assert_eq!(struck(&play(Vision::new(), &[&first])), []);
    let sim = play(Vision::new(), &[&first, &[Deed::Flare(Cell::new(5, 10))]]);
    assert!(struck(&sim).len() > 40 && struck(&sim).iter().all(|&target| target == id(4)));
}
