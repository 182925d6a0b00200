//! A game with every kind of state, and what must hold for each field of it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use instep_core::{
    Angle, BitSet, Fx, Id, Name, Setup, Sim, SingleMut, SmallVec, Snapshot, Spawner, Tick, Vec2,
    Vec3, fx,
};

use crate::{Nothing, assert_says, game};

#[instep_core::state]
#[derive(Clone, Default)]
enum Mood {
    #[default]
    Calm,
    Angry(u8),
    Hunting {
        prey: Id,
        since: Tick,
    },
}

#[instep_core::state]
#[derive(Clone)]
enum Call {
    Silent,
    Words(String),
}

#[instep_core::component("animal")]
struct Animal {
    at: Vec2,
    nest: Option<Vec3>,
    facing: Angle,
    mood: Mood,
    is_tame: bool,
    legs: [i8; 2],
    maybe: Option<Option<u16>>,
    name: Name,
    mate: Option<Id>,
    rival: Option<Id>,
    last_seen: Option<Option<Id>>,
}

#[instep_core::component("diary")]
struct Diary {
    meals: Vec<(Fx, Mood)>,
    recent: VecDeque<u8>,
    friends: SmallVec<[Id; 2]>,
    calls: BTreeMap<String, Call>,
    seen: BTreeSet<i64>,
    visited: BitSet,
}

#[instep_core::component("asleep")]
struct Asleep;

#[instep_core::singleton("weather")]
#[derive(Default)]
struct Weather {
    rain: i128,
    forecast: Vec<Vec<u32>>,
}

fn populate(mut spawner: Spawner, mut weather: SingleMut<Weather>) {
    let animal = |mood| Animal {
        at: Vec2::new(fx!(1.5), -Fx::MAX),
        nest: Some(Vec3::from_ints(1, 2, 3)),
        facing: Angle::HALF_TURN,
        mood,
        is_tame: true,
        legs: [-1, 0],
        maybe: Some(None),
        name: Name::new("Émile"),
        mate: id(256),
        rival: None,
        last_seen: Some(None),
    };
    let first = spawner.spawn(animal(Mood::Angry(0)));
    let diary = Diary {
        meals: vec![(Fx::MAX, Mood::Calm), (Fx::ONE, Mood::Angry(3))],
        recent: [0, 0].into(),
        friends: [first].into_iter().collect(),
        calls: [("dawn".into(), Call::Words("hoo".into())), ("dusk".into(), Call::Silent)].into(),
        seen: [-4, 9].into(),
        visited: [3, 70].into_iter().collect(),
    };
    spawner.spawn((animal(Mood::Hunting { prey: first, since: Tick::new(4) }), diary));
    spawner.spawn(Asleep);
    spawner.spawn(());
    *weather = Weather { rain: -7, forecast: vec![vec![], vec![1, 2]] };
}

pub(crate) fn zoo() -> Sim<Nothing> {
    zoo_under(Setup::seeded(1))
}

pub(crate) fn zoo_under(setup: Setup) -> Sim<Nothing> {
    let game = game(|b| {
        b.component::<Animal>()
            .component::<Diary>()
            .component::<Asleep>()
            .singleton::<Weather>()
            .on_start(populate)
    });
    game.start(setup).unwrap()
}

fn id(number: u64) -> Option<Id> {
    Id::new(number)
}

fn shown(left: &Snapshot, right: &Snapshot) -> Vec<String> {
    let show = |d: &instep_core::Difference<'_>| {
        format!("{:?} {}: {:?} {:?}", d.id, d.path, d.left, d.right)
    };
    left.diff(right).unwrap().iter().map(show).collect()
}

#[test]
fn every_field_reaches_the_hash_and_the_diff() {
    let sim = zoo();
    let before = sim.snapshot();
    let mut fields = Vec::new();
    let components = before
        .entities()
        .flat_map(|entity| entity.components().map(move |part| (Some(entity.id()), part)));
    for (id, (key, value)) in before.singletons().map(|part| (None, part)).chain(components) {
        value.walk(key, &mut |path, _| fields.push((id, path.to_owned())));
    }
    let mut hashes = BTreeSet::from([before.hash().to_bits()]);
    for (id, path) in fields {
        let mut after = before.clone();
        if after.nudge(id, &path).is_err() {
            continue;
        }
        let differences = before.diff(&after).unwrap();
        assert!(
            matches!(&differences[..], [one] if one.id == id && one.path.starts_with(&path)),
            "{path}: {differences:?}"
        );
        assert_ne!(after.hash(), before.hash(), "{path}");
        hashes.insert(after.hash().to_bits());
        // The live hash agrees, so the typed value holds the change too. A bit set's last byte
        // cannot be emptied alone.
        if path == "instep.effects" {
            // The new item is an effect that no system hears.
            assert!(sim.restore(&after).is_err());
        } else if !path.starts_with("diary.visited[") {
            assert_eq!(
                sim.restore(&after).map(|sim| sim.hash()).ok(),
                Some(after.hash()),
                "{path}"
            );
        }
    }
    assert!(hashes.len() > 55, "{}", hashes.len());
}

#[test]
fn an_empty_tag_reaches_the_hash_and_the_diff() {
    let sim = zoo();
    let before = sim.snapshot();
    let mut after = before.clone();
    after.add_component(id(1).unwrap(), "asleep").unwrap();
    after.remove_component(id(3).unwrap(), "asleep").unwrap();
    assert_eq!(
        shown(&before, &after),
        ["Some(#1) asleep: None Some({})", "Some(#3) asleep: Some({}) None"]
    );
    assert_ne!(sim.restore(&after).unwrap().hash(), before.hash());

    after.remove_component(id(1).unwrap(), "asleep").unwrap();
    after.add_component(id(3).unwrap(), "asleep").unwrap();
    assert_eq!(after.to_bytes(), before.to_bytes());
}

#[test]
fn values_show_as_their_author_wrote_them() {
    let snapshot = zoo().snapshot();
    let show = |number, path| snapshot.value(id(number), path).unwrap().to_string();
    assert_eq!(show(2, "animal.mood"), "Hunting {prey: #1, since: 4}");
    assert_eq!(show(1, "animal.mood"), "Angry(0)");
    assert_eq!(show(1, "animal.maybe"), "Some(None)");
    assert_eq!(
        ["mate", "rival", "last_seen"]
            .map(|field| snapshot.value(id(1), &format!("animal.{field}")).unwrap().to_string()),
        ["#256", "None", "Some(None)"]
    );
    assert_eq!(show(1, "animal.name"), "\"Émile\"");
    assert_eq!(show(1, "animal.nest.z"), "3");
    assert_eq!(show(2, "diary.calls[\"dawn\"]"), "Words(\"hoo\")");
    assert_eq!(show(2, "diary.visited"), "{3, 70}");
    assert_eq!(show(2, "diary.seen"), "{-4, 9}");
    assert_eq!(show(0, "weather"), "{rain: -7, forecast: [[], [1, 2]]}");
}

#[test]
fn a_field_can_be_set_by_path() {
    let sim = zoo();
    let mut edited = sim.snapshot();
    edited.set(id(1), "animal.at.x", "-0.25").unwrap();
    edited.set(id(2), "diary.calls[\"dawn\"].Words", "a longer call").unwrap();
    for (path, text) in [("animal.mate", "None"), ("animal.rival", "#7"), ("animal.last_seen", "9")]
    {
        edited.set(id(1), path, text).unwrap();
    }
    let restored = sim.restore(&edited).unwrap();
    let Animal { mate, rival, last_seen, .. } = restored.get(id(1).unwrap()).unwrap();
    assert_eq!((*mate, *rival, *last_seen), (None, id(7), Some(id(9))));
    assert_eq!(restored.get::<Animal>(id(1).unwrap()).unwrap().at.x, fx!(-0.25));
    assert!(
        matches!(&restored.get::<Diary>(id(2).unwrap()).unwrap().calls["dawn"], Call::Words(words) if words == "a longer call")
    );
    assert_says(edited.set(id(1), "animal.legs[0]", "128"), &["animal.legs[0]", "range"]);
    assert_says(edited.set(id(1), "animal.is_tamed", "true"), &["did you mean `animal.is_tame`"]);
}
