//! An effect that is too late for its own tick is heard in the next.

use instep_core::{
    Builder, Effects, Emit, Error, Leaving, Phase, RulesVersion, Sent, Setup, Sim, SingleMut,
    Snapshot, Spawner,
};

use crate::{Nothing, assert_says, game, start};

#[instep_core::effect("note")]
struct Note(u8);

/// Each note that was heard, and its sender's number or 0.
#[instep_core::singleton("heard")]
#[derive(Default)]
struct Heard {
    by_system: Vec<(u8, u64)>,
    by_handler: Vec<u8>,
}

#[instep_core::component("pawn")]
struct Pawn;

fn listeners(builder: &mut Builder) -> &mut Builder {
    let system = |notes: Effects<Note>, mut heard: SingleMut<Heard>| {
        let sender = |note: &Sent<Note>| note.sender().map_or(0, |id| id.get());
        heard.by_system.extend(notes.iter().map(|note| (note.0, sender(note))));
    };
    let handler = |note: &Sent<Note>, mut heard: SingleMut<Heard>| heard.by_handler.push(note.0);
    builder.singleton::<Heard>().system(Phase::Think, system).handler(Phase::Cleanup, handler)
}

fn heard(sim: &mut Sim<Nothing>) -> Vec<(u8, u64)> {
    sim.step(&[]).unwrap();
    let heard = sim.single::<Heard>();
    assert!(heard.by_system.iter().map(|(note, _)| note).eq(&heard.by_handler));
    heard.by_system.clone()
}

fn announce(mut notes: Emit<Note>) {
    notes.send(Note(2));
    notes.send(Note(1));
}

fn through_bytes(sim: &Sim<Nothing>) -> Sim<Nothing> {
    sim.restore(&Snapshot::from_bytes(&sim.snapshot().to_bytes()).unwrap()).unwrap()
}

#[test]
fn what_a_start_system_sends_is_heard_once_in_tick_1_by_a_joiner_too() {
    let mut sim = start(|b| {
        listeners(b)
            .on_start(announce)
            .system(Phase::Input, |mut notes: Emit<Note>| notes.send(Note(9)))
    });
    let mut joiner = through_bytes(&sim);
    assert_eq!(heard(&mut sim), [(2, 0), (1, 0), (9, 0)]);
    assert_eq!(heard(&mut joiner), [(2, 0), (1, 0), (9, 0)]);
    assert_eq!(heard(&mut sim), [(2, 0), (1, 0), (9, 0), (9, 0)]);
}

#[test]
fn an_upgrade_keeps_what_waited_and_adds_what_it_sends_in_order() {
    let game = game(|b| {
        listeners(b)
            .on_start(announce)
            .on_upgrade(|mut notes: Emit<Note>| notes.send(Note(4)))
            .before_upgrade(|mut notes: Emit<Note>| notes.send(Note(3)))
    });
    let save = game.start(Setup::seeded(1)).unwrap().snapshot();
    let upgraded = game.upgrade(&save, Setup::seeded(2)).unwrap();
    assert_eq!(heard(&mut through_bytes(&upgraded)), [(2, 0), (1, 0), (3, 0), (4, 0)]);
}

#[test]
fn a_despawn_between_two_readers_is_heard_by_both_in_the_next_tick() {
    fn register(builder: &mut Builder) -> &mut Builder {
        let flash = |mut spawner: Spawner| {
            let id = spawner.spawn(Pawn);
            spawner.despawn(id);
        };
        let mourn = |leaving: Leaving, mut notes: Emit<Note>| {
            leaving.iter().for_each(|id| notes.send_from(id, Note(7)))
        };
        listeners(builder).component::<Pawn>().system(Phase::Move, flash).before_despawn(mourn)
    }
    let mut sim = start(register);
    assert_eq!(heard(&mut sim), []);
    assert_eq!(heard(&mut through_bytes(&sim)), [(7, 1)]);

    // Under version 1, only the reader that is still to run hears it.
    let mut old = game(register).start(version_1()).unwrap();
    old.step(&[]).unwrap();
    assert_eq!(
        (old.single::<Heard>().by_system.len(), &old.single::<Heard>().by_handler[..]),
        (0, &[7][..])
    );
}

fn version_1() -> Setup {
    Setup::seeded(1).with_version("instep", RulesVersion::FIRST)
}

#[test]
fn version_1_plays_as_it_did_and_refuses_an_upgrade_that_would_lose_an_effect() {
    let game = game(|b| listeners(b).on_start(announce).on_upgrade(announce));
    let mut old = game.start(version_1()).unwrap();
    assert_eq!(old.setup().version("instep"), None);
    assert_eq!(heard(&mut old), []);
    assert_says(
        game.upgrade(&old.snapshot(), old.setup().clone()),
        &["`note`", "with_newest_rules"],
    );
    let newest = old.setup().clone().with_newest_rules();
    assert_eq!(heard(&mut game.upgrade(&old.snapshot(), newest).unwrap()), [(2, 0), (1, 0)]);
}

#[test]
fn a_forged_effect_is_refused_on_restore() {
    let sim = start(|b| listeners(b).on_start(announce));
    for (path, text) in [("instep.effects[0].key", "other"), ("instep.effects[1].form", "1")] {
        let mut forged = sim.snapshot();
        forged.set(None, path, text).unwrap();
        assert!(matches!(sim.restore(&forged), Err(Error::Corrupt { .. })), "{path}");
    }
}
