//! A small game to record: runners are launched, and run.

use std::io::{Cursor, Write};
use std::num::{NonZeroU16, NonZeroU32};

use instep_core::{
    Game, Input, Inputs, Phase, Player, Query, Random, Rng, Setup, Sim, SingleMut, Spawner,
    StateHash,
};
use instep_replay::{Build, Recorder, Recording, Replay, Verification, Verifier};

pub(crate) const TICK_RATE: u32 = 5;
pub(crate) const KEYFRAME_TICKS: u32 = 8;

#[instep_core::component("runner")]
pub(crate) struct Runner {
    at: u32,
    speed: u32,
}

#[instep_core::singleton("crowd")]
#[derive(Default)]
pub(crate) struct Crowd {
    cheers: u32,
}

#[instep_core::command("order")]
pub(crate) enum Order {
    Launch(u32),
    Trip,
}

fn launch(orders: Inputs<Order>, mut rng: Rng, mut crowd: SingleMut<Crowd>, mut spawner: Spawner) {
    crowd.cheers += orders.presence().len() as u32;
    for (_, order) in orders.iter() {
        let Order::Launch(count) = order else { panic!("a runner tripped") };
        (0..*count).for_each(|_| _ = spawner.spawn(Runner { at: 0, speed: 1 + rng.below(9) }));
    }
}

/// With a `LIMIT`, it is a build in which runners stop there.
pub(crate) fn game_with<const LIMIT: u32>() -> Game<Order> {
    let run = |mut runners: Query<&mut Runner>| {
        runners.for_each(|runner| runner.at = LIMIT.min(runner.at + runner.speed))
    };
    let builder = Game::builder("race").component::<Runner>().singleton::<Crowd>();
    builder.system(Phase::Input, launch).system(Phase::Move, run).build().unwrap()
}

pub(crate) fn game() -> Game<Order> {
    game_with::<{ u32::MAX }>()
}

pub(crate) fn setup() -> Setup {
    let rate = NonZeroU16::new(TICK_RATE as u16).unwrap();
    Setup::seeded(3).with_tick_rate(rate).with_setting("laps", 2).with_bytes("track", &b"oval"[..])
}

pub(crate) fn start() -> Sim<Order> {
    game().start(setup()).unwrap()
}

pub(crate) fn recording() -> Recording {
    Recording::new(Build::default()).with_keyframes(NonZeroU32::new(KEYFRAME_TICKS))
}

pub(crate) fn inputs(sim: &Sim<Order>) -> Vec<Input> {
    match sim.tick().get() % 7 {
        1 => vec![sim.encode(Player::new(0), &Order::Launch(1)).unwrap()],
        4 => vec![
            Input::renew_salt(sim.tick().get().into()),
            Input::presence(1, instep_core::Presence::Joined),
        ],
        _ => Vec::new(),
    }
}

/// Plays up to a tick, and gives the hashes on the way.
pub(crate) fn play<W: Write>(
    sim: &mut Sim<Order>,
    recorder: &mut Recorder<W>,
    last: u32,
) -> Vec<StateHash> {
    let ticks = sim.tick().get()..last;
    let step = |_| {
        let inputs = inputs(sim);
        let hash = sim.step_inputs(&inputs).unwrap().hash;
        recorder.record(&inputs, sim).unwrap();
        hash
    };
    ticks.map(step).collect()
}

/// A whole replay, and the hash of every tick from 0.
pub(crate) fn recorded(recording: Recording, ticks: u32) -> (Vec<u8>, Vec<StateHash>) {
    let mut sim = start();
    let (mut recorder, first) = (Recorder::start(Vec::new(), &sim, recording).unwrap(), sim.hash());
    let hashes = [vec![first], play(&mut sim, &mut recorder, ticks)].concat();
    (recorder.finish().unwrap(), hashes)
}

pub(crate) fn open(bytes: &[u8]) -> Replay<Cursor<&[u8]>> {
    Replay::open(Cursor::new(bytes)).unwrap()
}

pub(crate) fn verify(bytes: &[u8]) -> Verification {
    Verifier::new(&game()).verify(bytes)
}
