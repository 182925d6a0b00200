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
        "<code>instep hunt</code>",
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
