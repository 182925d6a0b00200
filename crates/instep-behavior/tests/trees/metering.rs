//! Trees that are made to exhaust a verifier stop at its limits, within the tick.

use std::num::NonZeroUsize;

use instep_behavior::{Forest, Mind, Nodes, Trees};
use instep_core::{Asset, Error, Game, Phase, Query, RunOptions, Setup, Sim, Spawner, Text};

use crate::workload::Nothing;
use crate::{after, assert_says, file, tree};

const AGENTS: u64 = 200;
const OK: &str = "<AlwaysSuccess/>";

fn spawn(forest: Asset<'_, Forest>, mut spawner: Spawner<'_>) {
    (0..AGENTS).for_each(|_| _ = spawner.spawn((forest.mind(forest.main().unwrap()),)));
}

fn switch(forest: Asset<'_, Forest>, mut minds: Query<'_, &mut Mind>) {
    if let Ok(next) = forest.tree("Next") {
        minds.for_each(|mind| mind.switch_to(next));
    }
}

fn game() -> Game<Nothing> {
    let trees = Trees::new(Nodes::<(), ()>::default()).file("main");
    let game = Game::builder("test").module(trees).on_start(spawn).system(Phase::Input, switch);
    game.build().unwrap()
}

fn start(body: &str, options: RunOptions) -> Result<Sim<Nothing>, Error> {
    let setup = Setup::seeded(0).with_text("main", &Text::new("main", file(body))?);
    game().with_options(options).start(setup)
}

/// The work of the third tick, for each agent. It must not depend on batches or threads.
fn work(body: &str) -> u64 {
    let plain = RunOptions::default().with_max_tick_work(u64::MAX - 1);
    let alone = plain.clone().with_chunk_rows(NonZeroUsize::MIN).with_threads(2).unwrap();
    let [work, other] = [plain, alone].map(|options| {
        let mut sim = start(body, options).unwrap();
        (0..3).for_each(|_| _ = sim.step(&[]).unwrap());
        sim.work()
    });
    assert_eq!(work, other, "{body}");
    work / AGENTS
}

fn script(code: &str) -> String {
    format!("<Script code=\"{code}\"/>")
}

/// Makes `long` a text of 4,096 digits.
fn with_long_text(body: &str) -> String {
    after(&format!("long := '0'{}", "; long += long".repeat(12)), body)
}

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn whatever_a_file_can_make_slow_is_counted() {
    let switch = |value: &str| {
        format!("<Switch2 variable='{value}' case_1='1' case_2='2'>{}</Switch2>", OK.repeat(3))
    };
    let unvisited = format!(
        "<Fallback><Sleep msec='900'/>{}</Fallback>",
        numbered(9, |_| format!("<Sequence>{}</Sequence>", OK.repeat(100)))
    );
    let watchers = format!(
        "<Fallback>{OK}<Sequence>{}</Sequence></Fallback>",
        "<WasEntryUpdated entry='x'/>".repeat(800)
    );
    for (body, least) in [
        (format!("<Sequence>{}</Sequence>", OK.repeat(1000)), 1000),
        (script(&"1+1;".repeat(500)), 1000),
        (format!("<AlwaysSuccess _skipIf='{}0'/>", "1+1;".repeat(500)), 1000),
        (with_long_text(&script("long == 1")), 1000),
        (with_long_text(&script(&format!("long{}", "..''".repeat(10)))), 10_000),
        (with_long_text(&switch("{long}")), 2000),
        (switch(&"0".repeat(4000)), 1000),
        (format!("<Sequence>{}{watchers}</Sequence>", script(&"x:=1;".repeat(100))), 10_000),
        // The third tick is an interruption, which wipes nodes that never ran.
        (
            after(
                "n := 0",
                &format!(
                    "<Interrupter poll_msec='0'><ScriptCondition code='(n += 1) == 3'/>{unvisited}</Interrupter>"
                ),
            ),
            1800,
        ),
    ] {
        assert!(work(&body) >= least, "{} for {body:.200}", work(&body));
    }
    assert!(
        work(&after(
            "x := 0",
            &format!("<Fallback name='a long name costs nothing'>{OK}{OK}</Fallback>")
        )) < 20
    );
}

#[test]
fn a_tick_stops_as_soon_as_its_work_or_its_text_is_past_the_limit() {
    // If the last node ran, its fault would be the error.
    let then_fault = |body: &str| with_long_text(&format!("{body}{}", script("1 / 0")));
    let options = RunOptions::default;
    let slow = then_fault(&script(&"long == 1;".repeat(100)));
    assert_says(
        start(&slow, options().with_max_tick_work(1 << 20)).unwrap().step(&[]),
        &["units of work"],
    );
    let large = then_fault(&script(&numbered(100, |n| format!("v{n} := long;"))));
    assert_says(
        start(&large, options().with_max_state_bytes(1 << 20)).unwrap().step(&[]),
        &["bytes of state"],
    );
}

#[test]
fn a_fresh_blackboard_counts_from_when_it_is_made() {
    let limited = || RunOptions::default().with_max_state_bytes(1 << 20);
    // Unset, these take 200 kB in a snapshot, and over 4 MB in memory.
    let variables =
        format!("<Fallback>{OK}{}</Fallback>", script(&numbered(1000, |n| format!("v{n};"))));
    assert_says(start(&variables, limited()), &["bytes of state"]);
    let save = start(&variables, RunOptions::default()).unwrap().snapshot();
    assert!(save.state_bytes() < 1 << 19);
    assert_says(game().with_options(limited()).restore(&save), &["bytes of state"]);
    let literals = numbered(9, |n| format!(" p{n}='{}'", "a".repeat(4000)));
    let next = tree("Next", &format!("<SubTree ID='T'{literals}/>")) + &tree("T", &script("1 / 0"));
    assert_says(
        start(&format!("{OK}|||{next}"), limited()).unwrap().step(&[]),
        &["bytes of state"],
    );
}
