//! The battle uses every optional part, plays alike everywhere, and favours neither side.

use std::num::{NonZeroU32, NonZeroUsize};

use instep::cli::App;
use instep::physics::{Flight, Occupants, Projectile};
use instep::prelude::*;
use instep::space::{Body, Cell, Facing, Footprint, Terrain};
use instep::vision::Fog;
use instep::{Rejected, RunOptions, StateHash, VectorLevel};
use skirmish::{Command, Deed, Health, MAX_SOLDIERS, Options, Skirmish, Squad, Tally};

use crate::program::{Folder, repository};

const SMALL: u32 = 240;

fn start(agents: u32, seed: u64, options: RunOptions) -> Sim<Command> {
    let (file, agents) = (repository().join("assets/battle.toml"), Some(agents));
    let setup = skirmish::setup(Some(&file), Some(seed), &Options { agents, map: None });
    let game = skirmish::game().unwrap().with_options(options);
    setup.and_then(|setup| game.start(setup)).unwrap_or_else(|error| panic!("{error}"))
}

fn step(sim: &mut Sim<Command>) -> StateHash {
    let bot = |seat| Skirmish::bot(sim, seat).into_iter().map(move |command| (seat, command));
    let commands = Vec::from_iter([0, 1].map(Player::new).into_iter().flat_map(bot));
    sim.step(&commands).unwrap_or_else(|error| panic!("{error}")).hash
}

#[test]
fn each_half_of_each_field_is_the_other_turned_half_round() {
    let sim = start(2400, 1, RunOptions::default());
    let terrain = sim.asset::<Terrain>();
    let text = terrain.to_string();
    let cells = String::from_iter(text.lines().skip(4));
    assert!(cells.chars().rev().eq(cells.chars()));

    // With two fields, the whole map is its own image too.
    let far = Cell::new(terrain.width().into(), terrain.height().into()).corner();
    let turned = |team: u8, at: Vec2| if team == 0 { at } else { far - at };
    let units = |team| {
        Vec::from_iter(sim.iter::<(&Body, Option<&Health>)>().filter(|it| it.0.team == team))
    };
    let (ours, theirs) = (units(0), units(1));
    assert_eq!((ours.len(), theirs.len()), (1204, 1204));
    for (body, health) in ours {
        let is_image = |(other, its): &(&Body, Option<&Health>)| {
            turned(1, other.at()).is_within(body.at(), fx!(0.001))
                && its.map(|it| it.full) == health.map(|it| it.full)
        };
        assert!(theirs.iter().any(is_image), "{body:?}");
    }
    let walls = Vec::from_iter(sim.iter::<&Footprint>().map(Footprint::centre));
    assert!(walls.len() == 40 && walls.iter().all(|&at| walls.contains(&turned(1, at))));
}

#[test]
fn it_has_every_kind_of_shot_turning_riders_fog_prizes_and_a_breach() {
    let mut sim = start(SMALL, 1, RunOptions::default());
    let (mut flights, mut has_turned, mut has_hidden, mut has_entered) =
        ([false; 3], false, false, false);
    while sim.outcome().is_none() && sim.single::<Tally>().units_broken == 0 {
        step(&mut sim);
        for shot in sim.iter::<&Projectile>() {
            flights[match shot.ammo().flight {
                Flight::Straight => 0,
                Flight::Lobbed => 1,
                _ => 2,
            }] = true;
        }
        let fog = sim.derived::<Fog>().unwrap();
        has_hidden |= sim.iter::<&Body>().any(|body| !fog.sees_body(0, body));
        has_turned |= sim.iter::<&Facing>().any(|it| it.direction().y.abs() > fx!(0.9));
        has_entered |= sim.iter::<&Occupants>().any(|it| !it.ids().is_empty());
    }
    assert_eq!((flights, has_turned, has_hidden, has_entered), ([true; 3], true, true, true));
    let tally = sim.single::<Tally>();
    assert!(tally.units_broken > 0 && tally.died.iter().all(|&died| died > 20), "{tally:?}");
}

#[test]
fn threads_vectors_restores_and_dropped_caches_change_no_hash() {
    let hashes = |options: RunOptions, restore_every: u32| {
        let mut sim = start(SMALL, 3, options);
        Vec::from_iter((1..=500u32).map(|tick| {
            if tick.is_multiple_of(restore_every) {
                sim = sim.restore(&sim.snapshot()).unwrap();
            }
            step(&mut sim)
        }))
    };
    let (plain, expected) = (RunOptions::default, hashes(RunOptions::default(), u32::MAX));
    let threads = plain().with_chunk_rows(NonZeroUsize::new(37).unwrap()).with_threads(3).unwrap();
    for (name, options, restore_every) in [
        ("threads", threads.with_scrambled_rows(4), 13),
        ("scalar", plain().with_vector(VectorLevel::Scalar), u32::MAX),
        ("caches", plain().with_derived_dropped_every(NonZeroU32::new(17).unwrap()), u32::MAX),
    ] {
        let first = hashes(options, restore_every).iter().zip(&expected).position(|(a, b)| a != b);
        assert_eq!(first, None, "{name}");
    }
}

#[test]
fn a_copy_that_has_run_ahead_wrongly_catches_up_in_place() {
    let mut original = start(SMALL, 5, RunOptions::default());
    let mut copy = original.fork().unwrap();
    for _ in 0..25 {
        // The copy misses the bots' commands, as a prediction does.
        for _ in 0..12 {
            copy.step(&[]).unwrap();
            step(&mut original);
        }
        copy.copy_from(&original).unwrap();
        for _ in 0..8 {
            assert_eq!(step(&mut copy), step(&mut original), "{}", original.tick());
        }
    }
}

/// `INSTEP_SEEDS` says how many battles to play. From 200 on, the bounds are 40% and 60%.
#[test]
fn each_side_wins_about_half() {
    let seeds: u64 = std::env::var("INSTEP_SEEDS").map_or(3, |seeds| seeds.parse().unwrap());
    let (mut wins, mut died) = ([0u64; 2], [0; 2]);
    for seed in 0..seeds {
        let mut sim = start(SMALL, seed, RunOptions::default());
        while sim.outcome().is_none() {
            step(&mut sim);
        }
        for team in 0..2 {
            wins[team] +=
                u64::from(sim.outcome().unwrap().text.starts_with(&format!("team {team}")));
            died[team] += sim.single::<Tally>().died[team];
        }
    }
    println!("wins {wins:?}, deaths {died:?}");
    let is_even = |[one, other]: [u64; 2], percent| one.min(other) * 100 >= (one + other) * percent;
    assert!(wins[0] + wins[1] > seeds / 2 && is_even(died, 40), "wins {wins:?}, deaths {died:?}");
    assert!(seeds < 200 || is_even(wins, 40), "wins {wins:?}");
}

#[test]
fn the_program_records_and_verifies_it_and_places_its_mistakes() {
    let folder = Folder::new();
    for entry in std::fs::read_dir(repository().join("assets/battle")).unwrap().map(Result::unwrap)
    {
        folder.write(
            &format!("battle/{}", entry.file_name().display()),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    folder.write("battle.toml", include_str!("../../assets/battle.toml"));
    folder.json("run battle.toml --agents 100 --ticks 100 --record battle.replay");
    folder.run("verify battle.replay").expect(0, &[]);
    folder.run("tree check battle/troops.xml battle/towers.xml").expect(0, &["0 errors"]);
    folder.run("tree model").expect(0, &["ID=\"StepBack\"", "ID=\"Repair\"", "ID=\"Flee\""]);
    // No kind of agent has both leaves.
    folder.write(
        "mixed.xml",
        folder.text("battle/troops.xml").replace("<FollowTask", "<Repair amount='1'/><FollowTask"),
    );
    folder.run("tree check mixed.xml").expect(1, &["`Repair`", "1 error"]);
    folder
        .run("run battle.toml --agents 2000000")
        .expect(2, &["battle.toml:15", "over 4096 cells"]);
    folder.run("run battle.toml --plant order-tie").expect(2, &["only in a siege"]);
    let units = folder.text("battle/units.toml");
    folder.write("battle/units.toml", units.replace("body = { radius = 1.2 }", ""));
    folder.run("run battle.toml").expect(2, &["units.toml:", "a `stance` needs a `body`"]);
    folder.write("battle/units.toml", units.replace("turn_rate = 140", "turn_rat = 140"));
    folder.run("run battle.toml").expect(2, &["units.toml:", "did you mean `turn_rate`?"]);
    folder.write("battle/field.toml", "");
    folder.run("run battle.toml").expect(2, &["field.toml:1:", "is empty"]);
}

#[test]
fn a_siege_has_none_of_the_battles_modules() {
    let setup = skirmish::setup(None, None, &Options { agents: Some(2), map: None }).unwrap();
    let siege = skirmish::game().unwrap().start(setup).unwrap();
    let optional = |sim: &Sim<Command>| {
        sim.setup().versions().filter(|it| it.0.starts_with("instep.")).count()
    };
    assert_eq!((optional(&siege), optional(&start(2, 1, RunOptions::default()))), (0, 7));
}

/// The soldiers of a team's squad whose rally point is nearest to a place.
fn squad_near(view: &View, team: u8, place: Vec2) -> Vec<Id> {
    let squads = view.iter::<&Squad>().filter(|it| it.team == team && it.members.len() > 3);
    squads.min_by_key(|it| it.rally.distance(place)).unwrap().members.clone()
}

/// Gives an order as seat 0, and says why it was refused.
fn order(sim: &mut Sim<Command>, soldiers: &[Id], deed: Deed, is_queued: bool) -> Option<String> {
    let command = Command::Order { soldiers: soldiers.to_vec(), deed, is_queued };
    sim.step(&[(Player::new(0), command)]).unwrap();
    sim.events::<Rejected>().next().map(|it| it.reason.to_string())
}

fn place_of(view: &View, id: Id) -> Vec2 {
    view.get::<Body>(id).unwrap().at()
}

#[test]
fn part_of_a_squad_follows_queued_orders_and_stops_when_told() {
    let mut sim = start(SMALL, 1, RunOptions::default());
    let [first, second, far] = [(58, 58), (48, 58), (10, 70)].map(|(x, y)| Vec2::from_ints(x, y));
    let squad = squad_near(&sim, 0, Vec2::from_ints(58, 48));
    let (sent, left) = (&squad[..3], squad[3]);
    let (home, dead) = (place_of(&sim, left), Id::new(1 << 40).unwrap());
    assert_eq!(order(&mut sim, &[sent, &[dead]].concat(), Deed::Move(first), false), None);
    assert_eq!(order(&mut sim, sent, Deed::AttackMove(second), true), None);
    for goal in [first, second] {
        let is_there = |_| {
            sim.step(&[]).unwrap();
            sent.iter().all(|&id| place_of(&sim, id).is_within(goal, fx!(2)))
        };
        assert!((0..200).any(is_there), "{goal:?}");
    }
    assert!(place_of(&sim, left).is_within(home, fx!(2)));

    for halt in [Deed::Stop, Deed::Hold] {
        for (deed, is_queued) in
            [(Deed::Move(far), false), (Deed::Move(first), true), (halt, false)]
        {
            assert_eq!(order(&mut sim, sent, deed, is_queued), None);
        }
        (0..60).for_each(|_| _ = sim.step(&[]).unwrap());
        assert!(place_of(&sim, sent[0]).is_within(second, fx!(3)), "{halt:?}");
    }
}

#[test]
fn squads_that_are_sent_to_one_point_keep_their_sides() {
    let mut sim = start(SMALL, 1, RunOptions::default());
    let [east, west] = [58, 36].map(|x| squad_near(&sim, 0, Vec2::from_ints(x, 48)));
    order(&mut sim, &[&east[..], &west].concat(), Deed::Move(Vec2::from_ints(47, 60)), false);
    (0..200).for_each(|_| _ = sim.step(&[]).unwrap());
    assert!(east.iter().all(|&id| place_of(&sim, id).is_within(Vec2::from_ints(52, 60), fx!(4))));
    assert!(west.iter().all(|&id| place_of(&sim, id).is_within(Vec2::from_ints(42, 60), fx!(4))));
}

#[test]
fn in_both_modes_an_order_is_obeyed_only_by_the_senders_soldiers() {
    let setup = skirmish::setup(None, None, &Options { agents: Some(60), map: None }).unwrap();
    let siege = skirmish::game().unwrap().start(setup).unwrap();
    for mut sim in [siege, start(SMALL, 1, RunOptions::default())] {
        let [ours, theirs] = [0, 1].map(|team| squad_near(&sim, team, Vec2::ZERO)[0]);
        let wall = sim.iter::<(Id, &Footprint)>().next().unwrap().0;
        for (soldiers, deed, reason) in [
            (vec![ours, theirs], Deed::Stop, "not the sender's"),
            (vec![wall], Deed::Stop, "not the sender's"),
            (vec![ours; MAX_SOLDIERS + 1], Deed::Stop, "too many"),
            (vec![ours], Deed::Move(Vec2::from_ints(-1, 5)), "off the map"),
            (vec![ours], Deed::AttackMove(Vec2::from_ints(5, 5000)), "off the map"),
            (vec![ours], Deed::Attack { target: ours, at: Vec2::ZERO }, "not the other team's"),
        ] {
            let refusal = order(&mut sim, &soldiers, deed, false);
            assert!(refusal.is_some_and(|it| it.contains(reason)), "{deed:?}: {reason}");
        }
        assert_eq!(order(&mut sim, &[], Deed::Hold, true), None);
        let goal = place_of(&sim, ours) + Vec2::from_ints(0, 3);
        // They go to where a target that is gone was seen.
        for target in [theirs, Id::new(1 << 40).unwrap()] {
            let deed = Deed::Attack { target, at: goal };
            assert_eq!(order(&mut sim, &[ours; MAX_SOLDIERS], deed, false), None);
        }
        (0..60).for_each(|_| _ = sim.step(&[]).unwrap());
        assert!(place_of(&sim, ours).is_within(goal, fx!(1.5)));
    }
}

#[test]
fn a_patrol_takes_nobody_off_a_players_order() {
    let mut sim = start(1200, 1, RunOptions::default());
    let hawks = squad_near(&sim, 0, Vec2::from_ints(30, 66));
    order(&mut sim, &hawks[..1], Deed::Hold, false);
    order(&mut sim, &hawks[1..], Deed::Stop, false);
    (0..100).for_each(|_| _ = sim.step(&[]).unwrap());
    let is_home = |id| place_of(&sim, id).is_within(Vec2::from_ints(30, 66), fx!(4));
    assert!(is_home(hawks[0]) && !is_home(hawks[1]));
}
