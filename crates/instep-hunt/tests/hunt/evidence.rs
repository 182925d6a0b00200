//! Explaining evidence from a live match, where only the states at the end of a tick are known.

use instep_core::{Derived, Game, Id, Now, Phase, Query, Setup, Sim, Snapshot};
use instep_replay::{Build, Evidence, Recorder, Recording, Side};

use crate::farm::{Age, Order, Sheep, age, bots, game, hunt};

/// The server plays to tick 20. The client is rebuilt from an edited snapshot one tick before.
fn evidence(game: &Game<Order>, edit: impl FnOnce(&mut Snapshot)) -> Evidence {
    let mut server = game.start(Setup::seeded(1)).unwrap();
    let mut recorder =
        Recorder::start(Vec::new(), &server, Recording::new(Build::default())).unwrap();
    let mut step = |server: &mut Sim<Order>| {
        let inputs = server.encode_all(&bots(server)).unwrap();
        server
            .step_inputs(&inputs)
            .and_then(|_| recorder.record(&inputs, server))
            .map(|()| inputs)
            .unwrap()
    };
    (0..19).for_each(|_| drop(step(&mut server)));
    let mut state = server.snapshot();
    edit(&mut state);
    let mut client = game.restore(&state).unwrap();
    client.step_inputs(&step(&mut server)).unwrap();
    let sides = [("server", &server), ("client", &client)]
        .map(|(name, sim)| Side::caught(name, Build::default(), sim.snapshot()));
    Evidence::new(server.tick(), sides, recorder.finish().unwrap())
}

#[test]
fn a_bug_of_the_game_is_found_again_by_its_system_and_variation() {
    fn stamp(age: Derived<Age>, now: Now, mut flock: Query<&mut Sheep>) {
        flock.for_each(|sheep| sheep.brand = u32::from(now.get() > 10 && age.0 < 5));
    }
    fn bug(builder: &mut instep_core::Builder) -> &mut instep_core::Builder {
        builder.derived::<Age, _>(Phase::Sense, age).system(Phase::Think, stamp)
    }
    let mut evidence = evidence(&game(bug), |_| {});
    let caught = evidence.sides.each_mut().map(|side| side.snapshot.take().unwrap().to_bytes());
    let explanation = hunt(bug).explain(&evidence).unwrap();
    explanation.complete(&mut evidence);
    let setup = game(bug).start(Setup::seeded(1)).unwrap().setup().clone();
    assert_eq!(
        evidence.sides.clone().map(|side| side
            .snapshot
            .unwrap()
            .with_setup(setup.clone())
            .unwrap()
            .to_bytes()),
        caught
    );
    assert_eq!(
        explanation.verdict(&evidence),
        "a fresh run agrees with `server`, and not with `client`"
    );
    assert_eq!((explanation.system.as_deref(), explanation.is_certain), (Some("bug/stamp"), true));
    assert_eq!(explanation.finding.unwrap().variation.name(), "cache");
}

#[test]
fn damage_from_outside_is_laid_to_no_system_or_only_perhaps_to_one() {
    let explain = |path: &str| {
        let mut evidence =
            evidence(&game(|builder| builder), |state| state.nudge(Id::new(2), path).unwrap());
        evidence.sides.reverse();
        hunt(|builder| builder).explain(&evidence).unwrap()
    };
    let (unwritten, written) = (explain("sheep.brand"), explain("sheep.wool"));
    assert_eq!(
        (unwritten.agrees_with, unwritten.system, unwritten.unwritten.as_deref()),
        (Some(1), None, Some("sheep.brand"))
    );
    assert_eq!((written.system.as_deref(), written.is_certain), (Some("farm/grow"), false));
}
