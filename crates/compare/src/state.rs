//! The hash, a snapshot and a restore: on instep and on bevy_ggrs.
//!
//! An entity is 61 bytes: its id and five components. Two tags make four archetypes, and a fifth
//! of the entities have been replaced, so that storage is not in the order of the ids.
//!
//! instep's snapshot is in one portable order and encoding, and its restore checks every value and
//! the hash. bevy_ggrs's save and load are for rollback only, and `rollback` times them at that.

use std::hint::black_box;
use std::ops::Range;

use bevy::ecs::component::Mutable;
use bevy::prelude::{App, Component, Entity, Has, With};
use bevy_ggrs::{
    Checksum, ChecksumPlugin, EntityChecksumPlugin, LoadWorld, Rollback, RollbackApp,
    RollbackOrdered, SaveWorld, SnapshotPlugin, SnapshotSetPlugin,
};
use instep::{
    Command, Draws, Game, GameBuilder, Id, Now, Phase, Query, Random, Setup, Sim, Snapshot,
    Spawner, View,
};
use xxhash_rust::xxh3::xxh3_64;

use crate::race::{AGENTS, Row, Target, race, tick, timed};

const ENTITY_BYTES: usize = 61;
const REPLACED: u32 = AGENTS / 5;

#[instep::command("nothing")]
struct Nothing;

macro_rules! components {
    ($($key:literal $name:ident $(($field:ty))?;)*) => {
        $(
            #[instep::component($key)]
            #[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $name $((pub $field))?;
        )*

        pub fn register<C: Command>(game: GameBuilder<C>) -> GameBuilder<C> {
            game $(.component::<$name>())*
        }

        fn register_with_ggrs(app: &mut App, job: Job) {
            $(job.register::<$name>(app);)*
        }
    };
}

components! {
    "position" Position([i64; 2]);
    "velocity" Velocity([i64; 2]);
    "health" Health(i32);
    "team" Team(u8);
    "memory" Memory([u8; 16]);
    "ranged" Ranged;
    "mounted" Mounted;
}

type Parts = (Position, Velocity, Health, Team, Memory);

/// The components of the entity with this number, and whether it has each tag.
fn entity(number: u32) -> (Parts, [bool; 2]) {
    let mut draws = Draws::seeded(number.into());
    let [position, velocity] = [(); 2].map(|()| [(); 2].map(|()| draws.bits() as i64 >> 20));
    let (health, team) = (Health(draws.below(100) as i32), Team(draws.below(2) as u8));
    let memory = Memory([(); 16].map(|()| draws.below(4) as u8));
    let parts = (Position(position), Velocity(velocity), health, team, memory);
    (parts, [(); 2].map(|()| draws.below(2) == 1))
}

/// The numbers of the entities that are replaced.
fn doomed() -> Vec<u32> {
    let mut numbers: Vec<u32> = (0..AGENTS).collect();
    Draws::seeded(2).shuffle(&mut numbers);
    numbers.truncate(REPLACED as usize);
    numbers
}

pub fn spawn(numbers: Range<u32>, spawner: &mut Spawner) {
    for (parts, tags) in numbers.map(entity) {
        match tags {
            [false, false] => spawner.spawn(parts),
            [true, false] => spawner.spawn((parts, Ranged)),
            [false, true] => spawner.spawn((parts, Mounted)),
            [true, true] => spawner.spawn((parts, Ranged, Mounted)),
        };
    }
}

fn on_instep() -> Sim<Nothing> {
    fn churn(all: Query<Id>, now: Now, mut spawner: Spawner) {
        if now.get() == 1 {
            let ids: Vec<Id> = all.iter().collect();
            doomed().into_iter().for_each(|number| spawner.despawn(ids[number as usize]));
            spawn(AGENTS..AGENTS + REPLACED, &mut spawner);
        }
    }
    /// Nothing else writes them, and the hash would keep their sums.
    fn touch(mut all: Query<&mut Health>) {
        black_box(all.chunks());
    }
    let game = register(Game::builder("state")).bundle::<Parts>().bundle::<(Parts, Ranged)>();
    let game = game.bundle::<(Parts, Mounted)>().bundle::<(Parts, Ranged, Mounted)>();
    let game = game.on_start(|mut spawner: Spawner| spawn(0..AGENTS, &mut spawner));
    let mut sim = game
        .system(Phase::Input, churn)
        .system(Phase::Move, touch)
        .build()
        .unwrap()
        .start(Setup::seeded(0))
        .unwrap();
    tick(&mut sim);
    sim
}

/// What `SaveWorld` does. It would do both, so each has an App of its own.
#[derive(Clone, Copy)]
pub enum Job {
    Checksum,
    Save,
}

impl Job {
    fn register<C: Component<Mutability = Mutable> + Copy + std::hash::Hash>(self, app: &mut App) {
        match self {
            Job::Checksum => app.checksum_component_with_hash::<C>(),
            Job::Save => app.rollback_component_with_copy::<C>(),
        };
    }
}

pub struct Ggrs(pub App);

impl Ggrs {
    fn new(job: Job) -> Ggrs {
        let mut app = App::new();
        match job {
            Job::Checksum => app.init_resource::<RollbackOrdered>().add_plugins((
                SnapshotSetPlugin,
                ChecksumPlugin,
                EntityChecksumPlugin,
            )),
            Job::Save => app.add_plugins(SnapshotPlugin),
        };
        let mut ggrs = Ggrs::over(app, &[job]);
        let entities = ggrs.spawn(0..AGENTS + REPLACED);
        for number in doomed() {
            ggrs.0.world_mut().despawn(entities[number as usize]);
        }
        ggrs
    }

    /// Takes an App that has the plugins for these jobs.
    pub fn over(mut app: App, jobs: &[Job]) -> Ggrs {
        jobs.iter().for_each(|&job| register_with_ggrs(&mut app, job));
        Ggrs(app)
    }

    pub fn spawn(&mut self, numbers: Range<u32>) -> Vec<Entity> {
        let spawn = |number| {
            let (parts, [is_ranged, is_mounted]) = entity(number);
            let mut entity = self.0.world_mut().spawn((parts, Rollback));
            is_ranged.then(|| entity.insert(Ranged));
            is_mounted.then(|| entity.insert(Mounted));
            entity.id()
        };
        numbers.map(spawn).collect()
    }

    pub fn save(&mut self) {
        self.0.world_mut().run_schedule(SaveWorld);
    }

    pub fn load(&mut self) {
        self.0.world_mut().run_schedule(LoadWorld);
    }

    fn checksum(&mut self) -> u128 {
        self.save();
        self.0.world().resource::<Checksum>().0
    }

    fn hurt(&mut self, damage: i32) {
        let world = self.0.world_mut();
        world.query::<&mut Health>().iter_mut(world).last().unwrap().0 -= damage;
    }

    fn despawn_all(&mut self) {
        let world = self.0.world_mut();
        let all: Vec<Entity> =
            world.query_filtered::<Entity, With<Rollback>>().iter(world).collect();
        all.into_iter().for_each(|entity| _ = world.despawn(entity));
    }

    pub fn contents(&mut self) -> Vec<(Parts, [bool; 2])> {
        let world = self.0.world_mut();
        let mut query = world.query::<(Refs, Has<Ranged>, Has<Mounted>)>();
        sorted(query.iter(world))
    }
}

type Refs<'a> = (&'a Position, &'a Velocity, &'a Health, &'a Team, &'a Memory);

fn sorted<'a>(all: impl Iterator<Item = (Refs<'a>, bool, bool)>) -> Vec<(Parts, [bool; 2])> {
    let mut all: Vec<_> =
        all.map(|((&a, &b, &c, &d, &e), x, y)| ((a, b, c, d, e), [x, y])).collect();
    all.sort();
    all
}

pub fn contents(sim: &View) -> Vec<(Parts, [bool; 2])> {
    let all = sim.iter::<(Refs, Option<&Ranged>, Option<&Mounted>)>();
    sorted(all.map(|(parts, ranged, mounted)| (parts, ranged.is_some(), mounted.is_some())))
}

fn compare_hashes(sim: &mut Sim<Nothing>) -> [Row; 2] {
    let mut ggrs = Ggrs::new(Job::Checksum);
    assert!(ggrs.contents() == contents(sim), "both hash the same entities");
    let before = ggrs.checksum();
    ggrs.hurt(1);
    assert_ne!(ggrs.checksum(), before);
    ggrs.hurt(-1);
    assert_eq!(ggrs.checksum(), before);

    // Reading the bytes works the hash out again, by its definition.
    let bytes = sim.snapshot().to_bytes();
    let mut hurt = Snapshot::from_bytes(&bytes).unwrap();
    assert_eq!(hurt.hash(), sim.hash());
    hurt.nudge(sim.iter::<Id>().last(), "health").unwrap();
    assert_ne!(sim.restore(&hurt).unwrap().hash(), sim.hash());

    let raw = &bytes[..ENTITY_BYTES * AGENTS as usize];
    assert!(bytes.len() - raw.len() < 2000, "the rest is the header");
    let [ours, limit, theirs] = race(
        25,
        [&mut || tick(sim).1, &mut || timed(|| xxh3_64(black_box(raw))), &mut || {
            timed(|| ggrs.checksum())
        }],
    );
    let row = |against, theirs, target| Row { what: "The hash", against, ours, theirs, target };
    [
        row("xxh3 over as many contiguous bytes", limit, Target::Within(1.5)),
        row("bevy_ggrs's checksum", theirs, Target::Faster(30.0)),
    ]
}

fn compare_copies(sim: &Sim<Nothing>) -> [Row; 3] {
    let (mut ggrs, snapshot, expected) = (Ggrs::new(Job::Save), sim.snapshot(), contents(sim));
    assert!(contents(&sim.restore(&snapshot).unwrap()) == expected);
    // A save drops the one before it, so the snapshot is dropped on the clock too.
    let [ours, theirs] = race(
        25,
        [&mut || timed(|| drop(black_box(sim.snapshot()))), &mut || timed(|| ggrs.save())],
    );
    let target = Target::Faster(8.0);
    let save = Row { what: "A snapshot", against: "bevy_ggrs's save", ours, theirs, target };

    let mut living = Ggrs::new(Job::Save);
    living.save();
    living.hurt(1);
    living.load();
    ggrs.despawn_all();
    ggrs.load();
    assert!(
        ggrs.contents() == expected && living.contents() == expected,
        "both loads bring all back"
    );
    // Neither is charged for getting rid of the old entities.
    let mut respawn = || {
        ggrs.despawn_all();
        timed(|| ggrs.load())
    };
    let [ours, theirs, in_place] = race(
        9,
        [&mut || timed(|| sim.restore(&snapshot).unwrap()), &mut respawn, &mut || {
            timed(|| living.load())
        }],
    );
    let row = |against, theirs, target| Row { what: "A restore", against, ours, theirs, target };
    [
        save,
        row("bevy_ggrs's load with respawn", theirs, Target::Faster(8.0)),
        row("bevy_ggrs's load in place", in_place, Target::None),
    ]
}

pub fn compare() -> Vec<Row> {
    let mut sim = on_instep();
    compare_hashes(&mut sim).into_iter().chain(compare_copies(&sim)).collect()
}
