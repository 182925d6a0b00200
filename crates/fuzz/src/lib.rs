//! What the targets share: a tiny siege, and a forger who makes any bytes pass the checksums.

#![cfg(feature = "siege")]

pub mod forge;

use std::sync::LazyLock;

use instep::cli::App;
use instep::hunt::workers::{Runner, Search};
use instep::{Error, Game, Input, Player, Setup, Sim, Snapshot, View};
use skirmish::{Command, Options, Skirmish};

const MAX_ENTITIES: usize = 2000;
const MAX_STATE_BYTES: u64 = 16 << 20;
const MAX_TICK_WORK: u64 = 10_000_000;
const TICKS: u32 = 4;

pub static GAME: LazyLock<Game<Command>> = LazyLock::new(|| {
    let game = skirmish::game().unwrap();
    let options = game.options().clone().with_max_entities(MAX_ENTITIES);
    game.with_options(
        options.with_max_state_bytes(MAX_STATE_BYTES).with_max_tick_work(MAX_TICK_WORK),
    )
});

pub static SETUP: LazyLock<Setup> =
    LazyLock::new(|| skirmish::setup(None, None, &Options { agents: Some(8), map: None }).unwrap());

pub fn bots(sim: &Sim<Command>) -> Vec<Input> {
    let commands = |seat| Skirmish::bot(sim, seat).into_iter().map(move |command| (seat, command));
    sim.encode_all(&Vec::from_iter([0, 1].map(Player::new).into_iter().flat_map(commands))).unwrap()
}

/// Plays a few ticks of a match, if there is one. An error is no finding; a panic is.
pub fn play(sim: Result<Sim<Command>, Error>) {
    match sim {
        Ok(mut sim) => {
            let _ = (0..TICKS).try_for_each(|_| sim.step_inputs(&bots(&sim)).map(drop));
            look_at(&sim);
        }
        Err(error) => drop(error.to_string()),
    }
}

fn look_at(view: &View) {
    let _ = (view.scene(), view.outcome());
}

/// Plays the siege with other bytes for one asset.
pub fn play_with(asset: &str, bytes: &[u8]) {
    play(GAME.start(SETUP.clone().with_bytes(asset, bytes)));
}

/// A hunter that runs no twins.
pub fn search<R>(work: impl FnOnce(Search<'_>) -> R) -> R {
    let runner = Runner {
        program: ("fuzz", "0"),
        game: GAME.clone(),
        setup: Box::new(|_| Ok(SETUP.clone())),
        bots: Box::new(|_| Vec::new()),
        players: Box::new(Skirmish::players),
        is_over: |_| false,
        local_view: Box::new(|_, _| {}),
    };
    work(Search { spawner: &runner, variations: &[], rebuild_ticks: None, shrinks: false })
}

/// Shows every value, as `inspect` and `diff` would.
pub fn show(snapshot: &Snapshot, other: &Snapshot) {
    let values =
        snapshot.singletons().chain(snapshot.entities().flat_map(|entity| entity.components()));
    values.for_each(|(_, value)| drop(value.shortened(400)));
    let _ = instep::replay::Summary::of(snapshot, other, 8);
}
