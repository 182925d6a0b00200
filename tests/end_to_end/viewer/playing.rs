//! A siege's replay in the page.

use serde_json::{Value, json};

use super::Viewing;
use super::browser::{Browser, END, ENTER, ESCAPE, HOME, LEFT, RIGHT, UP};
use super::http::{frame, get};
use crate::program::Folder;

const SIEGE: &str = "run --agents 200 --ticks 300 --keyframes 100 --record siege";

fn siege() -> (Folder, Viewing) {
    let folder = Folder::new();
    folder.json(SIEGE);
    let viewing = Viewing::of(&folder, "siege");
    (folder, viewing)
}

pub(super) fn tick(browser: &Browser) -> u64 {
    browser.texts("#now code")[0].parse().unwrap()
}

/// The value that the inspector shows at a path.
pub(super) fn field(browser: &Browser, path: &str) -> String {
    browser.text(&format!("aside li[data-path='{path}'] > .field > .value"))
}

/// Holds the page's tick, hash and variables against `inspect`, and gives the tick.
#[track_caller]
fn check_tick(browser: &Browser, folder: &Folder, file: &str) -> u64 {
    let tick = tick(browser);
    let state = folder.json(&format!("inspect {file} --tick {tick}"));
    assert_eq!(browser.texts("#now code")[1], state["hash"].as_str().unwrap());
    let tally = &state["singletons"]["tally"];
    let (died, broken, tasks) = (&tally["died"], &tally["units_broken"], &tally["tasks_started"]);
    let expected = format!(
        "{{died: [{}, {}], units_broken: {broken}, tasks_started: {tasks}}}",
        died[0], died[1]
    );
    assert_eq!(field(browser, "tally"), expected);
    tick
}

/// The pixel of a point on the map, worked out from what the pointer's readout says.
pub(super) fn pixel_of(browser: &Browser, point: [f64; 2]) -> [f64; 2] {
    let [left, top, width, height] = browser.place("#map canvas");
    let pixels =
        [0.3, 0.7].map(|share| [left + width * share, top + height * share].map(f64::round));
    let [near, far] = pixels.map(|pixel| {
        browser.point(pixel);
        let text = browser.text("#pointer");
        let (x, y) = text.rsplit("at ").next().unwrap().split_once(", ").unwrap();
        [x, y].map(|number| number.parse::<f64>().unwrap())
    });
    [0, 1].map(|axis| {
        let share = (point[axis] - near[axis]) / (far[axis] - near[axis]);
        pixels[0][axis] + share * (pixels[1][axis] - pixels[0][axis])
    })
}

/// The map's colour at a pixel of the window.
pub(super) fn colour_at(browser: &Browser, [x, y]: [f64; 2]) -> Value {
    let [left, top, ..] = browser.place("#map canvas");
    // From a copy, since Chromium warns of a canvas that is read often.
    browser.run(&format!(
        "const copy = new OffscreenCanvas(1, 1).getContext('2d');
         copy.drawImage(document.querySelector('#map canvas'), {}, {});
         return [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)]",
        (left - x).round(),
        (top - y).round()
    ))
}

pub(super) const TEAM_COLOURS: [[u8; 3]; 2] = [[0x56, 0xb4, 0xe9], [0xd5, 0x5e, 0x00]];

pub(super) fn agrees_with_inspect(browser: &Browser) {
    let (folder, viewing) = siege();
    browser.open(&viewing.url);
    assert_eq!(check_tick(browser, &folder, "siege"), 0);
    let [left, top, width, height] = browser.place("#scrub");
    let along = |share: f64| [left + width * share, top + height / 2.0];
    browser.drag(&[along(0.0), along(0.4), along(0.9)]);
    assert!((260..280).contains(&check_tick(browser, &folder, "siege")));
    browser.drag(&[along(0.9), along(0.7), along(0.5)]);
    let tick = check_tick(browser, &folder, "siege");
    assert!((140..160).contains(&tick));

    // A soldier who is following its squad's order.
    let inspect = |id: &Value| {
        folder.json(&format!("inspect siege --tick {tick} --id {id}"))["components"].take()
    };
    let squads =
        frame(&viewing.url, &format!("tick={tick}&list=squad")).0["sides"][0]["list"]["rows"]
            .take();
    let squads = squads
        .as_array()
        .unwrap()
        .iter()
        .map(|row| inspect(&row["id"].as_str().unwrap().parse().unwrap()));
    let members =
        squads.flat_map(|squad| squad["squad"]["members"].as_array().unwrap()[..4].to_vec());
    let is_following = |(_, agent): &(_, Value)| agent["errand"]["task"].is_u64();
    let (id, agent) = members.map(|id| (id.clone(), inspect(&id))).find(is_following).unwrap();

    // Its Id brings the map close. Then the map is dragged, and the agent is found by its place.
    browser.press(&format!("/ #{id} {ENTER}{ESCAPE}++"));
    assert_eq!(browser.text("#entity"), "Click something on the map, or enter an Id.");
    browser.drag(&[[300.0, 300.0], [340.0, 320.0], [390.0, 350.0]]);
    let at = ["x", "y"].map(|axis| agent["body"]["at"][axis].as_f64().unwrap());
    let pixel = pixel_of(browser, at);
    assert_eq!(
        colour_at(browser, pixel),
        json!(TEAM_COLOURS[agent["body"]["team"].as_u64().unwrap() as usize])
    );
    browser.drag(&[pixel]);
    browser.wait_until(&format!("location.hash === '#tick={tick}&id={id}'"));

    assert_eq!(field(browser, "soldier.health"), agent["soldier"]["health"].to_string());
    assert_eq!(field(browser, "soldier.squad"), format!("#{}", agent["soldier"]["squad"]));
    browser.click("li[data-path='body.at'] button");
    assert!((field(browser, "body.at.x").parse::<f64>().unwrap() - at[0]).abs() < 1e-9);
    assert_eq!(browser.texts(".tree .lit > .node .name"), ["ReactiveFallback", "FollowTask"]);
    assert!(browser.texts(".tree .name").len() > 8);

    let task = &agent["orders"]["ordered"];
    let template = inspect(task)["task"]["template"].take();
    assert!(
        browser.texts(".pairs > div").contains(&format!("template{}", template.as_str().unwrap()))
    );
    browser.click(&format!(".pairs a[data-id='{task}']"));
    assert_eq!(field(browser, "task.template"), template.to_string());
}

pub(super) fn keys_and_address(browser: &Browser) {
    let (folder, viewing) = siege();
    let about: Value = serde_json::from_slice(&get(&viewing.url, "/about").body).unwrap();
    browser.open(&format!("{}#tick=101&id=99999", viewing.url));
    assert_eq!(browser.text("#entity"), "There is no entity #99999 at tick 101.");
    for (keys, expected) in
        [(&*LEFT.repeat(2), 99), (RIGHT, 100), ("}", 200), (END, 300), (RIGHT, 300), (HOME, 0)]
    {
        browser.press(keys);
        assert_eq!(check_tick(browser, &folder, "siege"), expected);
    }
    browser.press(".");
    assert_eq!(about["commands"][0], tick(browser));
    assert!(browser.text("#always").contains("Commands in this tickseat "));

    browser.click("#tick");
    browser.press(&format!(" 250 {ENTER}/2{ENTER}"));
    browser.wait_until("location.hash === '#tick=250&id=2'");
    browser.reload();
    assert_eq!(tick(browser), 250);
    assert!(field(browser, "breakable.definition").starts_with('"'));

    // It plays to the end, and stops there.
    browser.press(&format!("{UP}{UP} "));
    browser.wait_until("document.querySelector('#now code').textContent === '300'");
    assert_eq!(browser.run("return document.querySelector('#speed').value"), "4");
    assert_eq!(
        browser.run("return document.querySelector('[data-act=play]').ariaPressed"),
        "false"
    );
    assert_eq!(check_tick(browser, &folder, "siege"), 300);

    browser.press("e");
    browser.click("#entities tr[data-id='9']");
    let keep = folder.json("inspect siege --id 9")["components"]["keep"].take();
    assert_eq!(field(browser, "keep.owner"), keep["owner"].to_string());
}

pub(super) fn truncated(browser: &Browser) {
    let folder = Folder::new();
    folder.json(SIEGE);
    let whole = folder.read("siege");
    folder.write("cut", &whole[..whole.len() * 2 / 3]);
    let last = folder.run("verify cut --json").objects()[0]["tick"].as_u64().unwrap();
    assert!((100..300).contains(&last));
    let viewing = Viewing::of(&folder, "cut");
    browser.open(&viewing.url);
    browser.press(END);
    let said = format!("This replay is truncated. What it has is shown, up to tick {last}.");
    assert_eq!((browser.text("#notices"), check_tick(browser, &folder, "siege")), (said, last));
}

pub(super) fn a_hundred_thousand(browser: &Browser) {
    let folder = Folder::new();
    let end = folder.json("run --agents 100000 --ticks 6 --keyframes 0 --record host");
    let viewing = Viewing::of(&folder, "host");
    let (json, words) = frame(&viewing.url, "tick=0");
    let figures = json["sides"][0]["picture"]["figures"].as_u64().unwrap() as usize;
    assert!(figures >= 100_000 && (28 * figures..32 * figures).contains(&words.len()));
    assert!(json.to_string().len() < 20_000);

    browser.open(&viewing.url);
    assert!(browser.text("#legend").starts_with("team 0 (50,000)team 1 (50,000)"));
    // While a seek is under way the page says how far it is, draws, and takes another request.
    let seen = browser.run(
        "const $ = (selector) => document.querySelector(selector);
         const press = (key) => document.body.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
         press('End');
         return new Promise((done) => {
           const watcher = new MutationObserver(() => {
             watcher.disconnect();
             const progress = $('#seeking').textContent;
             for (const key of ['Home', 'ArrowRight', '+']) press(key);
             requestAnimationFrame(() => done(progress));
           });
           watcher.observe($('#seeking'), { childList: true });
         })",
    );
    assert!(seen.as_str().unwrap().starts_with("Seeking tick 6: at "), "{seen}");
    browser.settle();
    assert_eq!(tick(browser), 1);
    browser.press(" ");
    browser.wait_until("document.querySelector('#now code').textContent === '6'");
    assert_eq!(browser.texts("#now code")[1], end["hash"].as_str().unwrap());
}
