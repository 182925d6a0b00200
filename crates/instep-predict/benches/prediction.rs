//! What following events and spawns adds to a rollback, among 100,000 agents.
//!
//! `cargo bench --workspace --bench prediction`. Every tick is rolled back, 8 ticks deep. The same
//! ticks are also run on bare Sims, and the difference is the Predictor's own work.

use std::time::{Duration, Instant};

use instep_core::{
    AnySim, Asset, Builder, Emit, Error, Game, Id, Input, Inputs, Module, Now, Phase, Player,
    Query, RulesVersion, Setup, SingleMut, Spawner, Tick, Vec2,
};
use instep_predict::{Predictor, PredictorOptions};

const AGENTS: u32 = 100_000;
const WINDOW: usize = 8;
const TICKS: usize = 60;

#[instep_core::command("nothing")]
struct Nothing;

#[instep_core::component("agent")]
struct Agent(Vec2);

#[instep_core::component("arrow")]
struct Arrow(Id, Tick);

#[instep_core::event("struck")]
struct Struck(Id, Vec2);

/// How many there are in a tick.
#[derive(Clone, Copy, Debug)]
struct Load {
    events: u32,
    spawns: u32,
    /// Whether each rollback gives them in another order.
    is_shuffled: bool,
}

/// How many commands there have been. A rollback always brings one more.
#[instep_core::singleton("heard")]
#[derive(Default)]
struct Heard(u32);

impl Module for Load {
    fn key(&self) -> &str {
        "load"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        builder.asset(*self).component::<Agent>().component::<Arrow>();
        builder.singleton::<Heard>().on_start(muster).system(Phase::Resolve, fight);
        Ok(())
    }
}

fn muster(mut spawner: Spawner) {
    (0..AGENTS).for_each(|_| _ = spawner.spawn(Agent(Vec2::ZERO)));
}

fn fight(
    load: Asset<Load>,
    now: Now,
    commands: Inputs<Nothing>,
    mut heard: SingleMut<Heard>,
    arrows: Query<(Id, &Arrow)>,
    mut spawner: Spawner,
    mut struck: Emit<Struck>,
) {
    heard.0 += commands.iter().len() as u32;
    let turn = if load.is_shuffled { heard.0 * 7 } else { 0 };
    let agents = |count: u32| {
        let numbers =
            (0..count).map(move |place| (now.get() * count + (place + turn) % count) % AGENTS + 1);
        numbers.filter_map(|number| Id::new(number.into()))
    };
    agents(load.events).for_each(|id| struck.send(Struck(id, Vec2::ZERO)));
    agents(load.spawns).for_each(|id| _ = spawner.spawn(Arrow(id, *now)));
    arrows.iter().for_each(|(id, _)| spawner.despawn(id));
}

/// The median time of a verified tick and a rollback: on bare Sims, and with a Predictor.
fn measure(load: Load) -> Result<[Duration; 2], Error> {
    let game = Game::<Nothing>::builder("load").module(load).build()?;
    let sim = game.start(Setup::seeded(1))?;
    let unforeseen: [Input; 1] = [sim.encode(Player::new(1), &Nothing)?];
    let (mut plain, mut ahead, mut verified) = (sim.fork()?, sim.fork()?, AnySim::from(sim));
    let mut predictor = Predictor::new(&verified, None, |_, _| (), PredictorOptions::default());
    let (known, mut times) = (vec![Vec::new(); WINDOW], [Vec::new(), Vec::new()]);
    for _ in 0..TICKS {
        let start = Instant::now();
        plain.step_inputs(&unforeseen)?;
        ahead.copy_from(&plain)?;
        known.iter().try_for_each(|inputs| ahead.step_unhashed(inputs).map(drop))?;
        times[0].push(start.elapsed());

        let start = Instant::now();
        verified.step_inputs(&unforeseen)?;
        predictor.confirm(&verified, &unforeseen);
        predictor.predict(&verified, &known);
        assert!(predictor.take_renames().iter().all(|(_, now)| now.is_some()));
        while predictor.poll_event().is_some() {}
        times[1].push(start.elapsed());
    }
    let stats = predictor.stats();
    assert_eq!(stats.confirmed_events, TICKS as u64 * u64::from(load.events));
    assert_eq!((stats.rollbacks, stats.cancelled_events), (TICKS as u64 - 1, 0));
    Ok(times.map(|mut times| *times.select_nth_unstable(TICKS / 2).1))
}

fn main() -> Result<(), Error> {
    for (events, spawns) in [(0, 0), (1_000, 0), (10_000, 0), (0, 100), (0, 1_000), (0, 10_000)] {
        for is_shuffled in [false, true] {
            let load = Load { events, spawns, is_shuffled };
            let [bare, predicted] = measure(load)?;
            let each =
                predicted.saturating_sub(bare).checked_div((events + spawns) * (WINDOW as u32 + 1));
            let each =
                each.map(|each| format!(", {each:?} for each in each tick")).unwrap_or_default();
            println!("{load:?}: {bare:.2?} bare, {predicted:.2?} in all{each}");
        }
    }
    Ok(())
}
