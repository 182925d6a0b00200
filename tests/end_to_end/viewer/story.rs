//! What happened in a siege: the page is held against `events` and `inspect`.

use serde_json::{Value, json};

use super::Viewing;
use super::browser::{Browser, ENTER, ESCAPE, UP};
use super::playing::{field, tick};
use crate::program::{Folder, repository};

struct Siege<'a> {
    browser: &'a Browser,
    folder: Folder,
    url: String,
    events: Vec<Value>,
}

pub(super) fn text_of(event: &Value) -> &str {
    event["text"].as_str().unwrap()
}

pub(super) fn tick_of(event: &Value) -> u64 {
    event["tick"].as_u64().unwrap()
}

pub(super) fn of_a_siege(browser: &Browser) {
    let folder = Folder::new();
    folder.write("short.toml", "agents = 200\nticks = 280");
    folder.json("run short.toml --ticks 300 --keyframes 20 --record siege");
    let events = folder.run("events siege --json").objects();
    let viewing = Viewing::of(&folder, "siege");
    let siege = Siege { browser, folder, url: viewing.url.clone(), events };
    browser.sized([1366, 768], || {
        siege.outcome_and_score();
        siege.marks_and_jumps();
        siege.events_of_a_tick();
        siege.life_and_attackers();
        siege.following();
        siege.plots();
        siege.search();
    });
}

impl Siege<'_> {
    fn of_type(&self, key: &str) -> Vec<&Value> {
        self.events.iter().filter(|event| event["type"] == key).collect()
    }

    fn open(&self, place: &str) {
        self.browser.open_indexed(&format!("{}#{place}", self.url));
    }

    fn outcome_and_score(&self) {
        let (browser, end) = (self.browser, self.folder.json("inspect siege --tick 280"));
        self.open("");
        assert_eq!(browser.text(".outcome"), end["outcome"].as_str().unwrap());
        assert!(browser.text("#result").contains("Decided at tick 280. The team with more points"));
        let (died, stormers) =
            (&end["singletons"]["tally"]["died"], &end["singletons"]["advance"]["stormers"]);
        let parts = [&died[1], &died[0], &stormers[0], &stormers[1]].map(|it| it.as_u64().unwrap());
        let points = [parts[0] + parts[2], parts[1] + parts[3]];
        assert_eq!(
            browser.texts(".score td"),
            Vec::from_iter(points.iter().chain(&parts).map(u64::to_string))
        );
        assert_eq!(browser.text(".so-far"), "points at tick 0: 0 – 0");
        browser.click("#result a[data-tick]");
        assert_eq!(tick(browser), 280);
    }

    fn marks_and_jumps(&self) {
        let (browser, breaks) = (self.browser, self.of_type("wall_broke"));
        let row = "#types tr[data-type='wall_broke']";
        assert_eq!(browser.text(&format!("{row} td:nth-child(2)")), breaks.len().to_string());
        browser.click(&format!("{row} a"));
        assert_eq!(tick(browser), tick_of(breaks[0]));
        assert_eq!(browser.texts("#events [data-type='wall_broke'] li")[0], text_of(breaks[0]));
        assert_eq!(browser.property("#id", "value"), breaks[0]["ids"][0].to_string());

        browser.click(&format!("{row} .mark"));
        browser.click("#types tr[data-type='died'] .mark");
        browser.wait_for(".lane", "wall_broke\ndied");
        let mut ticks = Vec::from_iter(breaks.iter().map(|event| tick_of(event)));
        ticks.dedup();
        let marks = browser.property(".lane path", "getAttribute('d')");
        assert_eq!(marks.as_str().unwrap().matches('M').count(), ticks.len());
        ticks.extend(self.of_type("died").into_iter().map(tick_of));
        ticks.sort_unstable();
        ticks.dedup();
        let place = ticks.binary_search(&tick(browser)).unwrap();
        browser.press("nnnp");
        assert_eq!(tick(browser), ticks[place + 2]);
        browser.press(&"p".repeat(place + 3));
        assert_eq!(
            (tick(browser), &*browser.text("#said")),
            (ticks[0], "There is no earlier wall_broke or died.")
        );

        browser.click("#events button[value='marked']");
        browser.wait_for("#events .log", text_of(breaks[0]));
        let marked =
            self.events.iter().filter(|it| it["type"] == "died" || it["type"] == "wall_broke");
        assert_eq!(
            browser.texts("#events .log span"),
            Vec::from_iter(marked.map(text_of).take(100))
        );
        browser.click("#events button[value='tick']");
    }

    /// A keyframe's tick is restored and not played, so its events come from the index.
    fn events_of_a_tick(&self) {
        let strikes = self.of_type("instep.strike");
        for is_keyframe in [true, false] {
            let mut ticks = strikes.iter().map(|event| tick_of(event));
            let wanted = ticks.rfind(|tick| tick.is_multiple_of(20) == is_keyframe).unwrap();
            self.open(&format!("tick={wanted}"));
            let events = self.events.iter().filter(|event| tick_of(event) == wanted);
            let mut texts = [
                self.browser.texts("#events li"),
                events.map(|it| text_of(it).to_owned()).collect(),
            ];
            texts.iter_mut().for_each(|texts| texts.sort());
            assert_eq!(texts[0], texts[1], "tick {wanted}");
        }
    }

    fn life_and_attackers(&self) {
        let (browser, death) = (self.browser, self.of_type("died")[0]);
        let ([id, killer], died) = ([0, 1].map(|place| &death["ids"][place]), tick_of(death));
        self.open(&format!("id={id}"));
        browser.wait_for(
            "#summary",
            &format!("bornat the start, tick 0endtick {died}: {}", text_of(death)),
        );
        browser.click("#summary button[value='life']");
        let life = self.folder.run(&format!("events siege --id {id} --json")).objects();
        assert_eq!(browser.texts("#life li span"), Vec::from_iter(life.iter().map(text_of)));

        let blow = life
            .iter()
            .position(|it| it["type"] == "instep.strike" && it["ids"][1] == *id)
            .unwrap();
        browser.click(&format!("#life li:nth-child({}) > a", blow + 1));
        assert_eq!(tick(browser), tick_of(&life[blow]));
        let attacker = format!("#{}", life[blow]["ids"][0]);
        assert!(browser.text("#summary").contains(&format!("attacked by{attacker}")));
        assert!(browser.text("#legend").contains("attacker"));
        browser.click("#summary button[value='state']");
        let chasers = browser.texts("#entity .pairs > div");
        assert!(
            chasers
                .iter()
                .any(|it| it.starts_with("chased or struck by") && it.contains(&attacker))
        );

        // The running leaf is in sight without scrolling.
        let leaf = browser.texts(".tree .lit > .node .name").pop().unwrap();
        let [_, top, _, height] = browser.place(".tree .lit:not(:has(.lit)) > .node");
        let [_, pane_top, _, pane_height] = browser.place("#entity");
        assert!(
            top >= pane_top && top + height <= pane_top + pane_height,
            "{top} in {pane_height}"
        );
        assert_eq!(browser.text("#summary .leaf"), leaf);

        browser.click(&format!("#summary dd:nth-of-type(2) a[data-id='{killer}']"));
        assert_eq!(
            (tick(browser), browser.property("#id", "value")),
            (died, json!(killer.to_string()))
        );
    }

    fn following(&self) {
        let (browser, death) = (self.browser, self.of_type("died")[1]);
        let (id, died) = (&death["ids"][0], tick_of(death));
        self.open(&format!("tick={}&id={id}", died - 9));
        browser.wait_for("#summary", text_of(death));
        browser.press(&format!("f{UP}{UP}{UP} "));
        browser.wait_for("#said", &format!("#{id} is gone at tick {died}"));
        browser.settle();
        let pressed = ["play", "follow"]
            .map(|act| browser.property(&format!("[data-act={act}]"), "ariaPressed"));
        assert_eq!((tick(browser), pressed), (died, ["false", "false"].map(Value::from)));
        assert!(browser.text("#life .now").contains(text_of(death)));
    }

    fn plots(&self) {
        let (browser, death) = (self.browser, self.of_type("died")[0]);
        let (id, before) = (&death["ids"][0], tick_of(death) - 1);
        self.open(&format!("tick={before}&id={id}"));
        let full = self.folder.json(&format!("inspect siege --tick 0 --id {id}"));
        let (full, left) =
            (&full["components"]["soldier"]["health"], field(browser, "soldier.health"));
        browser.click("li[data-path='soldier.health'] .plot");
        browser.wait_for("#plot .reading", &left);
        browser.wait_for("#plot .axis span", &format!("{full}\n{left}"));

        browser.click("#result [data-plot='score:for kills']");
        let [lost, other] = [0, 1].map(|team| {
            self.of_type("died").iter().filter(|it| it["value"]["team"] == team).count()
        });
        let [left, top, width, _] = browser.place("#plot .curves");
        browser.drag(&[[left + width - 1.0, top + 9.0]]);
        assert_eq!(tick(browser), 300);
        browser.wait_for("#plot .reading", &format!("team 0 {other}\nteam 1 {lost}"));
        browser.press(ESCAPE);
        browser.click("li[data-path='tally'] .name");
        browser.click("li[data-path='tally.units_broken'] .plot");
        browser.wait_for("#plot .axis span", &format!("{}\n0", self.of_type("wall_broke").len()));
        browser.click("#plot button");
        assert_eq!(browser.text("#plot"), "");
    }

    fn search(&self) {
        type Fields<'a> = &'a dyn Fn(&str) -> String;
        let browser = self.browser;
        self.folder.json("inspect siege --tick 250 --save save");
        let state = instep::Snapshot::from_bytes(&self.folder.read("save")).unwrap();
        let found = |is_it: &dyn Fn(Fields) -> bool| {
            let value = |id, path: &str| state.value(Some(id), path).map(|it| it.to_string());
            let ids = state.entities().map(|entity| entity.id());
            let ids = ids.filter(|&id| is_it(&|path| value(id, path).unwrap_or_default()));
            Vec::from_iter(ids.map(|id| id.to_string()))
        };
        let weak = found(&|at| {
            at("soldier.health").parse().is_ok_and(|it: u32| it <= 50) && at("body.team") == "1"
        });
        let gates = found(&|at| at("wall.material") == "Gate");
        assert!(!weak.is_empty() && !gates.is_empty());
        let member = &weak[0];
        let has_it = |members: String| members.split(['[', ']', ',', ' ']).any(|it| it == member);
        let own = found(&|at| has_it(at("squad.members")));
        let others = found(&|at| !at("squad.members").is_empty() && !has_it(at("squad.members")));
        assert!(own.len() == 1 && !others.is_empty());
        self.open("tick=250");
        for (search, expected, problem) in [
            ("health<=50 and body.team = 1", &weak[..], ""),
            ("material: gate", &gates, ""),
            ("keep", &found(&|at| !at("keep").is_empty()), ""),
            (&format!("members = {member}"), &own, ""),
            (&format!("members != {member}"), &others, ""),
            ("helth < 5", &[], "No entity here has a field “helth”: did you mean health?"),
            ("health < much", &[], "< and > compare numbers, and “much” is none."),
        ] {
            browser.press(&format!("/{search}{ENTER}"));
            assert_eq!(browser.texts("#entities td:first-child"), expected, "{search}");
            assert_eq!(browser.text("#entities .warning"), problem);
        }
    }
}

/// Its file states no outcome, and its match ran on with another score.
pub(super) fn of_a_released_replay(browser: &Browser) {
    let folder = Folder::new();
    folder.write(
        "old",
        std::fs::read(repository().join("tests/fixtures/format-1-relay.replay")).unwrap(),
    );
    let viewing = Viewing::of(&folder, "old");
    browser.open_indexed(&viewing.url);
    assert_eq!(browser.text(".outcome"), "team 1 wins, 65 to 64");
    assert_eq!(browser.texts(".score td")[..2], ["64", "65"]);
    let types = browser.texts("#types .mark");
    for key in ["strike", "break", "task_ended", "presence"] {
        assert!(types.contains(&format!("instep.{key}")), "{types:?}");
    }
    browser.click("#types tr[data-type='instep.presence'] a");
    assert!(browser.text("#events").contains("seat 0 joined"), "{}", browser.text("#events"));
}
