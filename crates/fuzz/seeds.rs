//! Writes a first corpus for each target, in `corpus/`.

use std::fs;
use std::num::NonZeroU32;
use std::path::Path;

use instep::Tick;
use instep::hunt::workers::Source;
use instep::replay::{Build, Evidence, Mark, Recorder, Recording, Side};
use instep_fuzz::{GAME, SETUP, bots, forge, search};

fn seed(target: &str, bytes: &[u8]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(instep::Fingerprint::of(bytes).to_string()), bytes).unwrap();
}

fn main() {
    let mut sim = GAME.start(SETUP.clone()).unwrap();
    for _ in 0..24 {
        let recording = Recording::new(Build::default()).with_keyframes(NonZeroU32::new(12));
        let mut recorder = Recorder::start(Vec::new(), &sim, recording).unwrap();
        for _ in 0..16 {
            let inputs = bots(&sim);
            recorder
                .announce(&inputs)
                .and_then(|()| sim.step_inputs(&inputs))
                .and_then(|_| recorder.record(&inputs, &sim))
                .unwrap();
        }
        recorder.mark(Mark::new(sim.tick(), "tie", "")).unwrap();
        let replay = recorder.finish().unwrap();
        seed("snapshot", &forge::snapshot_draft(&sim.snapshot()));
        if sim.tick() > Tick::new(32) {
            continue;
        }
        [false, true].into_iter().for_each(|is_raw| seed("replay", &forge::draft(&replay, is_raw)));
        let hashes = search(|search| {
            search.export(Source::Replay { bytes: replay.clone(), is_live: false })
        })
        .unwrap();
        seed("evidence", &forge::draft(&hashes, false));
        let mut other = sim.snapshot();
        other.nudge(None, "tally.tasks_started").unwrap();
        let sides = [sim.snapshot(), other].map(|state| Side::caught("", Build::default(), state));
        let evidence = Evidence::new(sim.tick(), sides, replay);
        seed("evidence", &forge::draft(&evidence.to_bytes().unwrap(), false));
    }
    for (target, asset) in [
        ("map", "map"),
        ("table", "stone"),
        ("table", "glass"),
        ("soldiers", "soldiers"),
        ("tree", "trees.xml"),
    ] {
        seed(target, SETUP.bytes(asset).unwrap());
    }
    seed("problems", b"version 1\n0\ta.map\t8\t8\t0\t1\t7\t6\t9.07\n");
    seed("map", b"type octile\nheight 3\nwidth 5\nmap\n..@..\n.....\n.T...\n");
    seed("tree", br#"<root BTCPP_format="4" main_tree_to_execute="A"><BehaviorTree ID="A"><Sequence _skipIf="1 &gt; 2"><Script code="n := 2 * (3 + 4) / 2; s := 'a' .. 'b'"/><Repeat num_cycles="{n}"><SubTree ID="B" k="{n}" _autoremap="true"/></Repeat><Parallel success_count="1"><Sleep msec="60"/><Timeout msec="50"><ScriptCondition code="n == 7 ? true : !false"/></Timeout></Parallel></Sequence></BehaviorTree><BehaviorTree ID="B"><Switch2 variable="{k}" case_1="1" case_2="7"><AlwaysFailure/><LoopInt queue="1;2" value="{v}"><AlwaysSuccess/></LoopInt><SetBlackboard output_key="k" value="3"/></Switch2></BehaviorTree></root>"#.as_slice());
}
