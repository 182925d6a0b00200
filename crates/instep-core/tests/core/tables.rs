//! A reference to a table's row means the same row after an upgrade.

use std::collections::BTreeMap;

use instep_core::{
    Asset, Builder, Effects, Emit, Error, Game, Id, Input, Module, Phase, Player, Rejected, RowId,
    RulesVersion, Setup, Sim, SingleMut, Snapshot, Spawner, Table,
};

use crate::{assert_says, game};

struct Breed;

type Breeds = Table<Breed>;

#[instep_core::component("dog")]
struct Dog {
    breed: RowId<Breed>,
}

#[instep_core::singleton("prizes")]
#[derive(Default)]
struct Prizes(BTreeMap<RowId<Breed>, u8>);

#[instep_core::effect("award")]
struct Award(RowId<Breed>);

#[instep_core::command("adopt")]
struct Adopt(RowId<Breed>);

struct Kennel;

impl Module for Kennel {
    fn key(&self) -> &str {
        "kennel"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        let names: String = setup.setting("breeds")?.unwrap();
        // The table comes last, since the order of registration must not matter.
        builder.component::<Dog>().singleton::<Prizes>().on_start(open).system(Phase::Input, award);
        builder.table(Breeds::new(names.split(' ').map(|name| (name, Breed)))?);
        Ok(())
    }
}

fn open(
    breeds: Asset<Breeds>,
    mut prizes: SingleMut<Prizes>,
    mut awards: Emit<Award>,
    mut spawner: Spawner,
) {
    let find = |name| breeds.find(name).unwrap();
    spawner.spawn(Dog { breed: find("pug") });
    prizes.0.extend([(find("pug"), 1), (find("husky"), 2)]);
    awards.send(Award(find("corgi")));
}

fn award(awards: Effects<Award>, mut prizes: SingleMut<Prizes>) {
    prizes.0.extend(awards.iter().map(|award| (award.0, 3)));
}

fn kennel() -> Game<Adopt> {
    Game::builder("kennel").module(Kennel).build().unwrap()
}

fn setup(breeds: &str) -> Setup {
    Setup::seeded(1).with_setting("breeds", breeds)
}

fn start() -> Sim<Adopt> {
    kennel().start(setup("pug husky corgi spare")).unwrap()
}

fn shown(snapshot: &Snapshot) -> [String; 2] {
    let file = Snapshot::from_bytes(&snapshot.to_bytes()).unwrap();
    [(Id::new(1), "dog.breed"), (None, "prizes")]
        .map(|(id, path)| file.value(id, path).unwrap().to_string())
}

#[test]
fn fields_map_keys_and_waiting_effects_follow_their_rows_by_name() {
    let mut sim = kennel().upgrade(&start().snapshot(), setup("corgi new husky pug")).unwrap();
    sim.step(&[]).unwrap();
    assert_eq!(shown(&sim.snapshot()), ["pug", "{corgi: 3, husky: 2, pug: 1}"]);
}

#[test]
fn under_version_1_a_row_is_a_number_and_still_follows_its_name() {
    let old = kennel().start(setup("pug husky corgi").with_version("instep", RulesVersion::FIRST));
    let save = old.unwrap().snapshot();
    assert_eq!(shown(&save), ["0", "{0: 1, 1: 2}"]);
    let upgraded = kennel().upgrade(&save, setup("husky pug")).unwrap();
    assert_eq!(shown(&upgraded.snapshot()), ["pug", "{husky: 2, pug: 1}"]);
}

#[test]
fn an_upgrade_that_drops_a_row_in_use_is_refused_by_name() {
    for (left, phrases) in [
        ("husky corgi", ["`pug`", "`prizes`"]),
        ("pug corgi", ["`husky`", "`Breed`"]),
        ("pug husky", ["`corgi`", "the effect `award`"]),
    ] {
        let refusal = kennel().upgrade(&start().snapshot(), setup(left));
        assert!(matches!(refusal, Err(Error::Incompatible(_))));
        assert_says(refusal, &phrases);
    }
}

#[test]
fn a_row_that_does_not_exist_gets_into_no_match() {
    let mut sim = start();
    sim.step_inputs(&[3, 4].map(|row| Input::from_bytes(Player::new(0), vec![0, row]))).unwrap();
    assert!(sim.events::<Rejected>().map(|rejected| rejected.index).eq([1]));

    let mut edited = sim.snapshot();
    assert_says(edited.set(Id::new(1), "dog.breed", "huskie"), &["did you mean `husky`"]);
    edited.set(Id::new(1), "dog.breed", "spare").unwrap();
    edited.nudge(Id::new(1), "dog.breed").unwrap();
    assert_eq!(shown(&edited)[0], "pug");

    let old = kennel()
        .start(setup("pug husky corgi").with_version("instep", RulesVersion::FIRST))
        .unwrap();
    let mut forged = old.snapshot();
    forged.set(Id::new(1), "dog.breed", "3").unwrap();
    assert_says(
        old.restore(&forged),
        &["`dog` of entity #1", "a row that its table does not have"],
    );
}

#[test]
fn a_table_that_is_wrong_or_missing_is_named() {
    assert_says(kennel().start(setup("pug pug")), &["two rows named `pug`"]);
    let rows = |count: u32| (0..count).map(|row| (row.to_string(), Breed));
    assert_eq!(Breeds::new(rows(256)).unwrap().iter().count(), 256);
    assert_says(Breeds::new(rows(257)), &["257 rows", "256"]);
    assert_eq!(Table::<Breed, u16>::new(rows(257)).unwrap().find("256").unwrap().index(), 256);
    assert_says(
        game(|b| b.component::<Dog>()).start(Setup::seeded(1)),
        &["`dog`", "`Builder::table`"],
    );
}
