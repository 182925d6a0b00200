//! A rollback of 8 ticks, as one happens in every frame of a match: on instep and on bevy_ggrs.
//!
//! One tick's real input has come, and is not what was guessed. Both then run 8 ticks of the same two
//! systems. bevy_ggrs loads its last confirmed frame, and saves and checksums after each tick, as its
//! sessions ask it to. instep runs and hashes the first tick in its verified Sim, copies that Sim, and
//! runs the other 7 without the hash. The entities are those of `state`, and none comes or goes.

use bevy::ecs::schedule::IntoScheduleConfigs;
use bevy::prelude::{App, Res, Resource};
use bevy_ggrs::{
    AdvanceWorld, AdvanceWorldSystems, ChecksumPlugin, ConfirmedFrameCount, EntityChecksumPlugin,
    RollbackFrameCount, SnapshotPlugin,
};
use instep::{
    Asset, Builder, Error, Game, Inputs, Module, Phase, Player, Query, RulesVersion, Setup, Sim,
    Spawner,
};

use crate::race::{AGENTS, Row, Target, race, timed};
use crate::state::{Ggrs, Health, Job, Position, Velocity, contents, register, spawn};

const DEPTH: i32 = 8;

/// The one input. It is guessed to be 0, and never is.
#[instep::command("wind")]
#[derive(Resource)]
struct Wind(i64);

fn fly(position: &mut Position, velocity: &Velocity, wind: i64) {
    position.0 = [0, 1].map(|axis| position.0[axis].wrapping_add(velocity.0[axis] + wind));
}

fn heal(health: &mut Health) {
    health.0 = (health.0 + 1) % 100;
}

struct OnInstep {
    verified: Sim<Wind>,
    predicted: Sim<Wind>,
}

impl OnInstep {
    fn new(entities: u32) -> OnInstep {
        fn populate(count: Asset<u32>, mut spawner: Spawner) {
            spawn(0..*count, &mut spawner);
        }
        fn fly_all(winds: Inputs<Wind>, mut all: Query<(&mut Position, &Velocity)>) {
            let wind: i64 = winds.iter().map(|(_, wind)| wind.0).sum();
            all.for_each(|(position, velocity)| fly(position, velocity, wind));
        }
        fn heal_all(mut all: Query<&mut Health>) {
            all.for_each(heal);
        }
        let game = register(Game::builder("rollback")).module(Size(entities)).on_start(populate);
        let game = game.system(Phase::Move, fly_all).system(Phase::Move, heal_all).build().unwrap();
        let verified = game.start(Setup::seeded(0)).unwrap();
        OnInstep { predicted: verified.fork().unwrap(), verified }
    }

    fn roll_back(&mut self) {
        let wind = Wind(i64::from(self.verified.tick().get()) + 1);
        self.verified.step(&[(Player::new(0), wind)]).unwrap();
        self.predicted.copy_from(&self.verified).unwrap();
        (1..DEPTH).for_each(|_| _ = self.predicted.step_unhashed(&[]).unwrap());
    }
}

/// Tells the game how many entities to start with.
struct Size(u32);

impl Module for Size {
    fn key(&self) -> &str {
        "size"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        builder.asset(self.0);
        Ok(())
    }
}

struct OnGgrs {
    ggrs: Ggrs,
    confirmed: i32,
}

impl OnGgrs {
    fn new(entities: u32) -> OnGgrs {
        use bevy::prelude::Query;
        fn fly_all(wind: Res<Wind>, mut all: Query<(&mut Position, &Velocity)>) {
            all.iter_mut()
                .for_each(|(mut position, velocity)| fly(&mut position, velocity, wind.0));
        }
        fn heal_all(mut all: Query<&mut Health>) {
            all.iter_mut().for_each(|mut health| heal(&mut health));
        }
        let mut app = App::new();
        app.add_plugins((SnapshotPlugin, ChecksumPlugin, EntityChecksumPlugin));
        app.add_systems(
            AdvanceWorld,
            (fly_all, heal_all).chain().in_set(AdvanceWorldSystems::Main),
        );
        let mut ggrs = Ggrs::over(app, &[Job::Checksum, Job::Save]);
        ggrs.spawn(0..entities);
        ggrs.save();
        OnGgrs { ggrs, confirmed: 0 }
    }

    fn roll_back(&mut self) {
        let world = self.ggrs.0.world_mut();
        world.insert_resource(ConfirmedFrameCount(self.confirmed));
        world.insert_resource(RollbackFrameCount(self.confirmed));
        self.ggrs.load();
        for ahead in 1..=DEPTH {
            let (world, frame) = (self.ggrs.0.world_mut(), self.confirmed + ahead);
            world.insert_resource(RollbackFrameCount(frame));
            world.insert_resource(Wind(if ahead == 1 { frame.into() } else { 0 }));
            world.run_schedule(AdvanceWorld);
            self.ggrs.save();
        }
        self.confirmed += 1;
    }
}

pub fn compare() -> Vec<Row> {
    let row = |(what, entities, rounds): (&'static str, u32, usize)| {
        let (mut instep, mut ggrs) = (OnInstep::new(entities), OnGgrs::new(entities));
        for _ in 0..3 {
            instep.roll_back();
            ggrs.roll_back();
            assert!(contents(&instep.predicted) == ggrs.ggrs.contents(), "both predict the same");
        }
        let times = race(
            rounds,
            [&mut || timed(|| instep.roll_back()), &mut || timed(|| ggrs.roll_back())],
        );
        let [ours, theirs] = times.map(|time| time * f64::from(AGENTS / entities));
        let against = "bevy_ggrs's load, saves and checksums";
        Row { what, against, ours, theirs, target: Target::Faster(20.0) }
    };
    let sizes = [
        ("Rolling back 8 ticks, with 1,000", 1000, 101),
        ("Rolling back 8 ticks, with 100,000", AGENTS, 5),
    ];
    sizes.map(row).into()
}
