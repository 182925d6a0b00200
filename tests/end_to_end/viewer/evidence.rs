//! Evidence in the page, and as a report.

use std::io::Cursor;

use instep::prelude::*;
use instep::replay::{Build, Evidence, Playback, Replay, Side};
use instep::space::Body;
use instep::viewer::report;
use serde_json::json;
use skirmish::Soldier;

use super::Viewing;
use super::browser::{Browser, ESCAPE, LEFT};
use super::playing::{TEAM_COLOURS, colour_at, field, pixel_of, tick};
use crate::program::Folder;

/// The end of a replay, against itself after `spoil`, which is given a soldier.
pub(super) fn spoilt(replay: Vec<u8>, spoil: impl Fn(&mut Snapshot, Id)) -> (Evidence, Id) {
    let opened = Replay::open(Cursor::new(replay.clone())).unwrap();
    let tick = opened.last_tick();
    let playback = Playback::at(&skirmish::game().unwrap(), opened, tick).unwrap();
    let id = playback.iter::<(Id, &Soldier, &Body)>().nth(7).unwrap().0;
    let mut states = [playback.snapshot(), playback.snapshot()];
    spoil(&mut states[1], id);
    let side = |name: &str, state: Snapshot| {
        Side::caught(name, Build::of("instep", "1", &playback), state)
    };
    let [ours, theirs] = states;
    let sides = [side("server", ours), side("seat 1", theirs)];
    (Evidence::new(tick, sides, replay), id)
}

/// One soldier is elsewhere, of another health and has one more component, and a variable is off by one.
fn desync(folder: &Folder) -> (Evidence, Id) {
    folder.json("run --agents 100 --ticks 30 --record lead");
    spoilt(folder.read("lead"), |state, id| {
        let x: Fx = state.value(Some(id), "body.at.x").unwrap().to_string().parse().unwrap();
        state.set(Some(id), "body.at.x", &(x + fx!(9)).to_string()).unwrap();
        state.nudge(Some(id), "soldier.health").unwrap();
        state.add_component(id, "untargetable").unwrap();
        state.nudge(None, "tally.units_broken").unwrap();
    })
}

fn values(evidence: &Evidence, id: Option<Id>, path: &str) -> [String; 2] {
    let value = |side: &Side| side.snapshot.as_ref().unwrap().value(id, path).unwrap().to_string();
    evidence.sides.each_ref().map(value)
}

pub(super) fn leads_to_the_field(browser: &Browser) {
    let folder = Folder::new();
    let (evidence, id) = desync(&folder);
    folder.write("desync", evidence.to_bytes().unwrap());
    let viewing = Viewing::of(&folder, "desync");
    browser.open(&viewing.url);
    let hashes = evidence.sides.each_ref().map(|side| side.hash.to_string());
    assert_eq!(browser.texts("#now code"), ["30", &hashes[0], &hashes[1]]);
    let paths = ["tally.units_broken", "body.at.x", "soldier.health", "untargetable"];
    assert_eq!(browser.texts("#finding td:nth-child(2)"), paths);

    // From an earlier tick, a row leads back to the desync, to its entity and to its field.
    browser.press(LEFT);
    assert_eq!((tick(browser), browser.texts("#now code").len()), (29, 2));
    browser.click("#finding tr[data-path='soldier.health']");
    browser.wait_until(&format!("location.hash === '#tick=30&id={}'", id.get()));
    let [ours, theirs] = values(&evidence, Some(id), "soldier.health");
    assert_eq!(browser.text("#entity .sought"), format!("health{ours}seat 1 has {theirs}"));

    browser.click("#finding tr[data-path='untargetable']");
    assert!(browser.text("#entity .sought").starts_with("untargetableabsentseat 1 has "));

    let places = ["body.at.x", "body.at.y"].map(|path| values(&evidence, Some(id), path));
    let [here, there] =
        [0, 1].map(|side| places.each_ref().map(|both| both[side].parse().unwrap()));
    let [here, there] = [here, there].map(|point| pixel_of(browser, point));
    browser.press(ESCAPE);
    assert_eq!(colour_at(browser, here), json!([0xf0, 0xe4, 0x42]));
    assert!(!TEAM_COLOURS.map(|colour| json!(colour)).contains(&colour_at(browser, there)));
    // The other side's figure is on the same map.
    browser.drag(&[there]);
    assert_eq!(field(browser, "soldier.health"), ours);
    browser.click("#sides button[value='1']");
    assert_eq!(field(browser, "soldier.health"), theirs);
    assert_eq!(colour_at(browser, there), json!([0xf0, 0xe4, 0x42]));

    browser.click("#finding tr[data-path='tally.units_broken']");
    assert_eq!(browser.text("#always .sought"), "units_broken1server has 0");
    browser.press(&format!("{LEFT}{LEFT}]"));
    assert_eq!(tick(browser), 30);

    browser.press("e");
    assert_eq!(browser.texts("#entities .differs td:first-child"), [format!("{id} ◆")]);
    browser.click("#entities .only");
    assert_eq!(browser.texts("#entities td:first-child"), [format!("{id} ◆")]);

    // Both states come before the replay, whose last byte is lost or wrong.
    let mut bytes = evidence.to_bytes().unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    folder.write("damaged", &bytes);
    folder.write("cut", &bytes[..bytes.len() - 1]);
    folder.write("bare", &bytes[..bytes.len() - evidence.replay.len()]);
    for (file, has_map) in [("damaged", true), ("cut", true), ("bare", false)] {
        let viewing = Viewing::of(&folder, file);
        browser.open(&viewing.url);
        assert!(browser.text("#notices").starts_with("Only what is whole of this file is shown"));
        assert_eq!(browser.texts("#finding td:nth-child(2)"), paths);
        assert_eq!(browser.texts("#map").len(), usize::from(has_map), "{file}");
    }
    folder.write("half", &bytes[..bytes.len() - evidence.replay.len() - 100]);
    let viewing = Viewing::of(&folder, "half");
    browser.open(&format!("{}#id={}", viewing.url, id.get()));
    assert_eq!(browser.text("#finding h2"), "server and seat 1 differ at tick 30");
    assert_eq!(field(browser, "soldier.health"), ours);
}

pub(super) fn shows_what_there_is(browser: &Browser) {
    let folder = Folder::new();
    let read = |name: &str| Evidence::from_bytes(&folder.read(name)).unwrap();

    // Only a hunt can make the joiner's state again.
    folder.run("netsim --plant stale-cache --agents 100 --ticks 34 --join 1@30 --evidence net");
    let found = std::fs::read_dir(folder.path("net")).unwrap().next().unwrap().unwrap();
    let mut evidence = read(&format!("net/{}", found.file_name().display()));
    evidence.sides[1].snapshot = None;
    folder.write("uncaught", evidence.to_bytes().unwrap());
    let said = folder.run("explain uncaught --json --html report.html").objects().remove(0);
    assert!(said["total"].as_u64() > Some(0), "{said}");
    let viewing = Viewing::of(&folder, "uncaught");
    browser.open(&viewing.url);
    assert_eq!(said["total"], browser.texts("#finding tbody tr").len());
    assert!(!browser.text("#finding").contains('`'));

    browser.open(&format!("file://{}", folder.path("report.html").display()));
    assert_eq!(browser.text("h1 code"), "server\nseat 1");
    let (text, info) = (browser.text("body"), folder.json("info uncaught"));
    for phrase in
        ["fileuncaught", "seed1", "agents100", &format!("setup{}", info["setup"].as_str().unwrap())]
    {
        assert!(text.contains(phrase), "`{phrase}` is not in: {text}");
    }
    assert!(!text.contains('`'));

    // A twin that faulted is filed under the reference's hash.
    let ours = evidence.sides[0].clone();
    evidence.sides[1] = Side::new("twin", ours.build, ours.hash);
    folder.write("faulted", evidence.to_bytes().unwrap());
    let viewing = Viewing::of(&folder, "faulted");
    browser.open(&viewing.url);
    assert_eq!(browser.texts("#now code")[1..], [&*ours.hash.to_string(), "no hash"]);
    assert_eq!(
        browser.text("#finding .rows"),
        "The fields cannot be compared without both states."
    );
    let html = report(&evidence, Some(&skirmish::game().unwrap()), &[]);
    assert!(html.contains("<td>twin<td>none<td>"));

    // A whole tree's state against none.
    let (long, _) =
        spoilt(evidence.replay, |state, id| state.remove_component(id, "mind").unwrap());
    folder.write("long", long.to_bytes().unwrap());
    let viewing = Viewing::of(&folder, "long");
    browser.open(&viewing.url);
    assert!(browser.text("#finding td:nth-child(3)").len() > 100);
    let cells = [2, 3, 4].map(|column| browser.place(&format!("#finding td:nth-child({column})")));
    assert!(
        cells.iter().all(|[.., width, height]| (width - cells[0][2]).abs() < 2.0 && *height < 90.0),
        "{cells:?}"
    );
}

#[test]
fn a_report_has_the_finding_the_fields_and_the_map_and_loads_nothing() {
    let (mut evidence, id) = desync(&Folder::new());
    let game = skirmish::game().unwrap();
    let finding = [("verdict", "It is a bug".to_owned()), ("reproduce", "instep hunt".to_owned())];
    let html = report(&evidence, Some(&game), &finding);
    let anchor = format!("id=\"e{}\"", id.get());
    for phrase in [
        "<h1>It is a bug</h1>",
        ">instep hunt</code>",
        "4 fields differ, in 1 entity",
        "<td>soldier.health",
        &anchor,
    ] {
        assert!(html.contains(phrase), "{phrase}");
    }
    assert!(html.matches("<circle").count() > 100);
    assert!(
        ["<script", "<link", "src=", "url(", "//"].iter().all(|outside| !html.contains(outside))
    );

    // The reference's state is the replay's, so it need not have been caught.
    evidence.sides[0].snapshot = None;
    assert_eq!(report(&evidence, Some(&game), &finding), html);
    let without_game = report::<skirmish::Command>(&evidence, None, &[]);
    assert!(
        without_game.contains("The state of server was not caught")
            && !without_game.contains("<svg")
    );
}
