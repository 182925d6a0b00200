//! What `view` serves, and to whom.

use serde_json::Value;

use super::Viewing;
use super::evidence::spoilt;
use super::http::{frame, get, parts, send};
use crate::program::Folder;

#[test]
fn it_answers_only_its_own_page_and_only_with_its_own_file() {
    let folder = Folder::new();
    let end = folder.json("run --agents 20 --ticks 3 --save save");
    let viewing = Viewing::of(&folder, "save");
    let (own, secret) = parts(&viewing.url);
    let port = own.strip_prefix("127.0.0.1:").unwrap();
    let cases = [
        (200, format!("Host: {own}\r\n")),
        (200, format!("Host: localhost:{port}\r\nOrigin: http://localhost:{port}\r\n")),
        (200, format!("Host: {own}\r\nSec-Fetch-Site: cross-site\r\nSec-Fetch-Mode: navigate\r\n")),
        (403, String::new()),
        (403, format!("Host: rebound.example:{port}\r\n")),
        (403, format!("Host: {own}.example\r\n")),
        (403, "Host: 127.0.0.1\r\n".to_owned()),
        (403, format!("Host: {own}\r\nHost: rebound.example\r\n")),
        (403, format!("Host: {own}\r\nOrigin: http://site.example\r\n")),
        (403, format!("Host: {own}\r\nOrigin: http://{own}0\r\n")),
        (403, format!("Host: {own}\r\nOrigin: null\r\n")),
        (403, format!("Host: {own}\r\nSec-Fetch-Site: cross-site\r\nSec-Fetch-Mode: no-cors\r\n")),
    ];
    for (status, headers) in cases {
        for path in ["/", "/main.js", "/about", "/frame?tick=0"] {
            let answer = send(own, &format!("GET /{secret}{path}"), &headers, "").unwrap();
            assert_eq!(answer.status, status, "{path} with {headers}");
            assert!(answer.head.contains("content-security-policy: default-src 'none'"));
        }
    }
    for (path, status) in
        [("/save", 404), ("/../save", 404), ("/frame", 400), ("/frame?tick=-1", 400)]
    {
        assert_eq!(get(&viewing.url, path).status, status, "{path}");
    }
    let odd = format!("tick={}&id={}&list=none&from={}", u32::MAX, u64::MAX, u32::MAX);
    assert_eq!(frame(&viewing.url, &odd).0["hash"], end["hash"]);
    folder.run(&format!("view save --listen {own}")).expect(2, &["cannot serve on", own]);
}

#[test]
fn only_the_printed_address_gives_the_files_data() {
    let folder = Folder::new();
    folder.json("run --agents 20 --ticks 3 --record siege");
    let [viewing, other] = [(); 2].map(|()| Viewing::of(&folder, "siege"));
    let (own, secret) = parts(&viewing.url);
    let status = |path: String| {
        send(own, &format!("GET {path}"), &format!("Host: {own}\r\n"), "").unwrap().status
    };
    for data in ["about", "frame?tick=3", "index/status"] {
        assert_eq!(status(format!("/{secret}/{data}")), 200);
        assert_eq!(status(format!("/{data}")), 404);
        for wrong in [parts(&other.url).1, &secret[..5]] {
            assert_eq!(status(format!("/{wrong}/{data}")), 403);
        }
    }
}

#[test]
fn it_refuses_what_it_cannot_show_or_should_not_listen_on() {
    let folder = Folder::new();
    folder.json("run --agents 20 --ticks 3 --save save");
    folder.write("notes", "no instep file");
    folder.run("view notes").expect(2, &["notes is not an instep"]);
    folder.run("view absent").expect(2, &["cannot read absent"]);
    folder.run("view save --listen 0.0.0.0:0").expect(2, &["only on loopback"]);
}

#[test]
fn every_way_to_a_tick_gives_the_recorded_hash() {
    let folder = Folder::new();
    folder.json("run --agents 40 --ticks 90 --keyframes 25 --record siege --hashes hashes");
    let (viewing, hashes) = (Viewing::of(&folder, "siege"), folder.text("hashes"));
    let hashes = Vec::from_iter(hashes.lines());
    for tick in (0..91).map(|step| step * step * 7 % 91).chain((0..91).rev().step_by(7)) {
        let frame = frame(&viewing.url, &format!("tick={tick}")).0;
        assert!(hashes.contains(&&*format!("{tick} {}", frame["hash"].as_str().unwrap())));
    }
}

#[test]
fn a_damaged_replay_is_shown_up_to_the_damage() {
    let folder = Folder::new();
    folder.json("run --agents 40 --ticks 90 --keyframes 25 --record siege");
    let mut bytes = folder.read("siege");
    let place = bytes.len() * 2 / 3;
    bytes[place] ^= 1;
    folder.write("damaged", bytes);
    let last = folder.run("verify damaged --json").objects()[0]["tick"].take();
    let viewing = Viewing::of(&folder, "damaged");
    let about: Value = serde_json::from_slice(&get(&viewing.url, "/about").body).unwrap();
    assert!(about["last"] == last && about["notices"][0].as_str().unwrap().contains("corrupt"));
    let expected = folder.json(&format!("inspect siege --tick {last}"))["hash"].take();
    assert_eq!(frame(&viewing.url, "tick=90").0["hash"], expected);
}

#[test]
fn an_entity_past_the_end_of_the_table_still_shows_its_differences() {
    let folder = Folder::new();
    folder.json("run --agents 400 --ticks 20 --record lead");
    folder.json("run --agents 400 --ticks 19 --save earlier");
    let earlier = instep::Snapshot::from_bytes(&folder.read("earlier")).unwrap();
    let (evidence, _) = spoilt(folder.read("lead"), |state, _| *state = earlier.clone());
    folder.write("desync", evidence.to_bytes().unwrap());
    let viewing = Viewing::of(&folder, "desync");
    let about: Value = serde_json::from_slice(&get(&viewing.url, "/about").body).unwrap();
    let [ours, theirs] = evidence.sides.map(|side| side.snapshot.unwrap());
    let all = ours.diff(&theirs).unwrap();
    assert_eq!(about["evidence"]["total"], all.len());
    assert!(about["evidence"]["differences"].as_array().unwrap().len() < all.len());

    let id = all.last().unwrap().id;
    let shown =
        frame(&viewing.url, &format!("tick=20&id={}", id.unwrap().get())).0["differences"].take();
    let expected = all.iter().filter(|found| found.id.is_none() || found.id == id);
    assert!(
        shown
            .as_array()
            .unwrap()
            .iter()
            .map(|row| &row["path"])
            .eq(expected.map(|found| &found.path))
    );
}

#[test]
fn inspect_and_the_page_show_a_tables_row_by_name() {
    let folder = Folder::with_assets();
    folder.write("soldiers.toml", folder.text("soldiers.toml").replace("swordsman", "fencer"));
    folder.json("run siege.toml --agents 40 --ticks 1 --save save");
    let state = instep::Snapshot::from_bytes(&folder.read("save")).unwrap();
    let kind = |id: u64| {
        folder.json(&format!("inspect save --id {id}"))["components"]["soldier"]["kind"].take()
    };
    let mut ids = state.entities().map(|entity| entity.id().get());
    let id = ids.find(|&id| kind(id) == "fencer").expect("no soldier shows its kind's name");
    folder.run(&format!("inspect save --id {id}")).expect(0, &["fencer"]);

    let viewing = Viewing::of(&folder, "save");
    let entity = frame(&viewing.url, &format!("tick=1&id={id}")).0["sides"][0]["entity"].take();
    let step = |fields: &Value, name: &str| {
        fields.as_array().unwrap().iter().find(|field| field["step"] == name).unwrap().clone()
    };
    let shown = step(&step(&entity, "soldier")["fields"], ".kind");
    assert!(shown["text"].as_str().unwrap().contains("fencer"), "{shown}");
}
