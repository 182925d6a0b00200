//! What the server's and the client's targets share: a game so small that a match takes no time.

use std::sync::{LazyLock, Mutex};

use instep_core::{Game, Id, Inputs, Phase, Query, Setup, SingleMut, Spawner, View};
use instep_net::FieldPath;
use instep_net::fuzz::{self, Reached, Victim};

const MAX_DOTS: u32 = 24;
const REPORT_RUNS: u64 = 100_000;

#[instep_core::command("call")]
#[derive(Clone)]
enum Call {
    Add(u8),
    Spawn(u8),
    Despawn(u8),
    /// It panics at 0.
    Divide(u8),
}

#[instep_core::component("dot")]
struct Dot {
    at: u8,
    trail: Vec<u8>,
}

#[instep_core::singleton("total")]
#[derive(Default)]
struct Total {
    sum: u8,
}

fn obey(calls: Inputs<Call>, mut total: SingleMut<Total>, dots: Query<Id>, mut spawner: Spawner) {
    for (_, call) in calls.iter() {
        match *call {
            Call::Add(more) => total.sum = total.sum.wrapping_add(more),
            Call::Spawn(at) if dots.count() < MAX_DOTS => {
                spawner.spawn(Dot { at, trail: vec![total.sum; usize::from(at % 3)] });
            }
            Call::Spawn(_) => {}
            Call::Despawn(place) => {
                dots.iter().nth(place.into()).into_iter().for_each(|id| spawner.despawn(id));
            }
            Call::Divide(parts) => total.sum /= parts,
        }
    }
}

fn drill(view: &View) -> Option<FieldPath> {
    let dot = view.iter::<Id>().next().map(|id| FieldPath::of_entity(id, "dot.at"));
    dot.or(Some(FieldPath::of_singleton("total.sum")))
}

/// Plays one input. Now and then it prints how often the runs so far have reached each thing.
pub fn play(victim: Victim, bytes: &[u8]) {
    static GAME: LazyLock<Game<Call>> = LazyLock::new(|| {
        let game = Game::builder("dots").component::<Dot>().singleton::<Total>();
        let game = game.system(Phase::Input, obey).build().unwrap();
        // The fuzzer's own hook ends the process even at a panic that the engine is meant to catch.
        let abort = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if panic.location().is_none_or(|place| place.file() != file!()) {
                abort(panic);
            }
        }));
        game
    });
    static TOTALS: Mutex<Reached> = Mutex::new(Reached::new());

    let reached = fuzz::play((&GAME, Setup::seeded(0), drill), victim, bytes).unwrap();
    let mut totals = TOTALS.lock().unwrap();
    for (what, times) in reached.into_iter().chain([("runs", 1)]) {
        *totals.entry(what).or_default() += times;
    }
    if totals["runs"].is_multiple_of(REPORT_RUNS) {
        eprintln!("reached: {totals:?}");
    }
}
