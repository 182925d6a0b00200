//! `run`, `bench`, `info`, `inspect`, `diff` and `route`, used as they are meant to be.

use instep::{Id, Snapshot};
use serde_json::json;

use crate::program::Folder;

#[test]
fn the_built_in_siege_is_a_real_battle() {
    let folder = Folder::new();
    let summary = folder.json("run --save end");
    for key in ["agents_alive", "agents_died", "units_broken", "tasks_started"] {
        assert!(summary[key].as_u64() > Some(0), "{summary}");
    }
    let variables = &folder.json("inspect end")["singletons"];
    for (template, variable) in [
        ("advance", "arrivals"),
        ("advance", "ended"),
        ("assault", "strikes"),
        ("assault", "ended"),
    ] {
        assert!(variables[template][variable].as_u64() > Some(0), "{variables}");
    }
    let info = folder.json("info end");
    assert_eq!(
        json!([info["kind"], info["game"], info["format"], info["tick"], info["hash"]]),
        json!(["snapshot", "skirmish", 2, 1200, summary["hash"]])
    );
}

#[test]
fn the_scenario_file_in_the_assets_is_the_built_in_one() {
    let folder = Folder::with_assets();
    folder.json("run siege.toml --ticks 3 --save file");
    folder.json("run --ticks 3 --save built-in");
    assert!(folder.read("file") == folder.read("built-in"));
}

#[test]
fn any_number_of_agents_is_deployed_on_any_map() {
    let folder = Folder::new();
    folder.write("one.map", "type octile\nheight 1\nwidth 1\nmap\n.\n");
    folder.write(
        "strip.map",
        format!("type octile\nheight 2\nwidth 900\nmap\n{0}\n{0}\n", ".".repeat(900)),
    );
    for (agents, map) in
        [(1, ""), (3, ""), (801, ""), (4, " --map one.map"), (2500, " --map strip.map")]
    {
        assert_eq!(
            folder.json(&format!("run --agents {agents}{map} --ticks 0"))["agents_alive"],
            agents
        );
        assert_eq!(folder.json(&format!("run --agents {agents}{map} --ticks 90"))["tick"], 90);
    }
}

#[test]
fn bench_prints_every_figure_of_a_real_siege() {
    let figures = Folder::new().json("bench --agents 5000");
    let times = [
        "tick_ns_p50",
        "tick_ns_p99",
        "hash_ns",
        "raw_hash_ns",
        "yardstick_ns",
        "snapshot_ns",
        "restore_ns",
        "copy_ns",
        "frame_ns",
        "predicted_tick_ns",
        "state_bytes",
    ];
    assert!(
        times.iter().all(|key| figures[key].is_u64()) && figures["systems"]["space/steer"].is_u64(),
        "{figures}"
    );
    assert_eq!(json!([figures["agents"], figures["threads"]]), json!([5000, 1]));
    let at_least = [("fighting_share", 0.2), ("routing_share", 0.2), ("agents_alive_mean", 4500.0)];
    assert!(at_least.iter().all(|(key, least)| figures[key].as_f64() >= Some(*least)), "{figures}");
}

#[test]
fn bench_starts_from_the_tick_that_it_is_told() {
    for from in [0, 17, 2100] {
        let figures = Folder::new().json(&format!("bench --agents 20 --ticks 2 --from {from}"));
        assert_eq!(figures["first_tick"], from);
    }
}

#[test]
fn diff_names_the_entity_the_field_and_both_values() {
    let folder = Folder::new();
    folder.json("run --agents 40 --ticks 5 --save a");
    let mut edited = Snapshot::from_bytes(&folder.read("a")).unwrap();
    let soldier: Id = edited
        .entities()
        .find(|entity| entity.components().any(|(key, _)| key == "soldier"))
        .unwrap()
        .id();
    edited.set(Some(soldier), "soldier.health", "1").unwrap();
    edited.set(None, "advance.arrivals", "7").unwrap();
    folder.write("b", edited.to_bytes());

    let health = &folder.json(&format!("inspect a --id {}", soldier.get()))["components"]["soldier"]
        ["health"];
    let ran = folder.run("diff a b --json");
    let expected = json!([
        { "id": null, "path": "advance.arrivals", "left": 0, "right": 7 },
        { "id": soldier, "path": "soldier.health", "left": health, "right": 1 },
    ]);
    assert_eq!((ran.code, &ran.objects()[0]["differences"]), (1, &expected));
    folder.run("diff a b --limit 1").expect(1, &["1 of 2 differences"]);
    folder.run("diff a a --tick 5").expect(0, &["the state is the same"]);
    folder.run("diff a b --tick 6").expect(2, &["no tick 6"]);
    folder.json("run --agents 40 --ticks 5 --seed 2 --save c");
    folder.run("diff a c").expect(1, &["the seed is 1 against 2"]);
}

#[test]
fn inspect_saves_a_copy_and_draws_the_scene() {
    let folder = Folder::new();
    folder.json("run --agents 40 --ticks 5 --save a");
    folder.json("inspect a --tick 5 --save b --svg a.svg");
    assert!(folder.read("a") == folder.read("b"));
    assert_eq!(folder.text("a.svg").matches("<circle").count(), 40);
    folder.run("inspect a --id 9999").expect(2, &["no entity #9999"]);
}

#[test]
fn route_gives_the_exact_length_and_an_agent_walks_it() {
    let folder = Folder::new();
    folder.write(
        "u.map",
        "type octile\nheight 4\nwidth 7\nmap\n.@...@.\n.@.@.@.\n.@.@.@.\n...@.@.\n",
    );
    folder.write(
        "u.scen",
        "version 1\r\n0\tmy map.map\t7\t4\t0\t0\t4\t3\t13\r\n0 u.map 7 4 0 0 6 0 0\r\n",
    );
    let answers = folder.run("route u.map --scen u.scen --walk --json").objects();
    assert_eq!(
        json!([
            answers[0]["length"],
            answers[0]["arrived"],
            answers[1]["length"],
            answers[1]["arrived"]
        ]),
        json!([13.0, true, null, false])
    );
    assert!(answers[0]["walked"].as_f64().is_some_and(|walked| (10.0..13.5).contains(&walked)));
    folder.run("route u.map --from 2,0 --to 4,1").expect(0, &["length 3.000"]);
    folder.run("route u.map --from 2,0 --to 9,1").expect(2, &["9,1 is off the map"]);
}
