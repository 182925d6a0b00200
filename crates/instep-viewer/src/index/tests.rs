//! An index with little room stays within it, and still gives whole answers.

use std::io::Cursor;
use std::num::NonZeroU32;
use std::sync::Arc;

use instep_core::{Emit, Game, Id, Now, Phase, Setup, Spawner, Tick};
use instep_replay::{Build, Recorder, Recording, Replay};
use serde_json::{Value as Json, json};

use super::{Index, Origin, Room, Topic};
use crate::frame::Frame;
use crate::replay_reader::ReplayReader;

const TICKS: u32 = 200;
const GNATS: u64 = 60;

#[instep_core::command("nothing")]
struct Nothing;

#[instep_core::event("buzzed", sentence = "{0} buzzed", attack(0, 0))]
struct Buzzed(Id);

#[instep_core::event("rang", sentence = "the bell rang")]
struct Rang;

/// Every gnat buzzes in every tick. A spark lives for no time at all.
fn live(now: Now, mut spawner: Spawner, mut buzzed: Emit<Buzzed>, mut rang: Emit<Rang>) {
    (1..=GNATS).filter_map(Id::new).for_each(|gnat| buzzed.send(Buzzed(gnat)));
    let spark = spawner.spawn(());
    spawner.despawn(spark);
    if now.get().is_multiple_of(50) {
        rang.send(Rang);
    }
}

fn index(room: Room) -> Index {
    let hatch = |mut spawner: Spawner| (0..GNATS).for_each(|_| _ = spawner.spawn(()));
    let game = Game::<Nothing>::builder("gnats").on_start(hatch).system(Phase::Move, live);
    let game = game.build().unwrap();
    let mut sim = game.start(Setup::seeded(1)).unwrap();
    let start = Arc::new(sim.snapshot());
    let recording =
        Recording::new(Build::of("gnats", "1", &sim)).with_keyframes(NonZeroU32::new(50));
    let mut recorder = Recorder::start(Vec::new(), &sim, recording).unwrap();
    for _ in 0..TICKS {
        sim.step(&[]).unwrap();
        recorder.record(&[], &sim).unwrap();
    }
    let reader = ReplayReader::new(Replay::open(Cursor::new(recorder.finish().unwrap())).unwrap());
    Index::start(Origin { game: (&game).into(), reader, start }, room).unwrap()
}

fn finished(index: &Index, topic: Topic, request: Json) -> Json {
    let request = serde_json::from_value(request).unwrap();
    loop {
        let answer = index.answer(topic, &request);
        if answer["is_done"] == true || answer["progress"]["is_done"] == true {
            return answer;
        }
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

#[test]
fn the_commonest_type_is_thinned_and_a_life_is_whole_all_the_same() {
    let room = Room { event_bytes: 32 << 10, ..Room::FULL };
    let (roomy, tight) = (index(Room::FULL), index(room));
    let [whole, status] = [&roomy, &tight].map(|it| finished(it, Topic::Status, json!({})));
    assert!(whole["bytes"].as_u64() > Some(500_000) && status["bytes"].as_u64() < Some(40_000));
    let types = status["types"].as_array().unwrap().iter().skip(2);
    let types = Json::from_iter(types.map(|it| json!([it["key"], it["count"], it["is_whole"]])));
    assert_eq!(types, json!([["buzzed", 12_000, false], ["rang", 4, true]]));

    // The last gnat's events are the first to be thinned away. Keyframes' ticks have theirs too.
    let request = json!({ "id": GNATS, "from": 100 });
    let life = finished(&tight, Topic::Events, request.clone());
    assert_eq!(life["events"], finished(&roomy, Topic::Events, request)["events"]);
    let frame = || {
        let mut frame = Frame::default();
        frame.tick = Tick::new(TICKS);
        frame
    };
    assert_eq!(tight.frame(Id::new(GNATS), frame).attackers, [(GNATS.to_string(), 41)]);
    assert_eq!((&life["total"], &life["events"][99]["tick"]), (&json!(TICKS), &json!(TICKS)));
    let spark = finished(&tight, Topic::Events, json!({ "id": GNATS + 7 }));
    assert_eq!([&spark["born"], &spark["died"], &spark["total"]], [7, 7, 0]);
    let never = finished(&tight, Topic::Events, json!({ "id": 9999 }));
    assert!(never["born"].is_null());
}

#[test]
fn an_index_that_has_no_room_even_to_count_says_so_and_plays_to_the_end() {
    let room = Room { event_bytes: 1024, lives: 64, answer_bytes: 1024 };
    let status = finished(&index(room), Topic::Status, json!({}));
    assert_eq!(status["progress"], json!({ "reached": TICKS, "is_done": true, "failure": null }));
    assert!(status["bytes"].as_u64() < Some(1200 + 64 * 20), "{status}");
    assert_eq!(status["notices"][1], "The index has no room for births from tick 5 on.");
    assert!(status["notices"][0].as_str().unwrap().contains("events after tick"));
}
