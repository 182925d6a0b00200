//! Getting about: links, Back, the list, typing, and a server that goes away.

use serde_json::json;

use super::Viewing;
use super::browser::{Browser, ENTER, RIGHT};
use super::http::parts;
use super::playing::{field, tick};
use crate::program::Folder;

pub(super) fn about_the_page(browser: &Browser) {
    let folder = Folder::new();
    folder.json("run --agents 300 --ticks 20 --record siege");
    let viewing = Viewing::of(&folder, "siege");
    browser.open_indexed(&format!("{}#tick=7&list=soldier", viewing.url));
    let soldiers = browser.texts("#entities td:first-child");
    let [first, second] = [0, 1].map(|place| soldiers[place].trim_start_matches('#').to_owned());
    links_and_back(browser, &first);
    the_list_and_the_inspector(browser, &second);
    mistyped_ticks(browser);
    a_lost_server(browser, [&first, &second]);

    // Another file on the same port.
    folder.json("run --agents 20 --ticks 3 --save other");
    let (hash, address) = (browser.text("#now"), parts(&viewing.url).0.to_owned());
    drop(viewing);
    let _other = Viewing::of(&folder, &format!("other --listen {address}"));
    browser.press(&format!("/1{ENTER}"));
    browser.wait_for("#notices", "Another viewer has taken this port");
    assert_eq!((browser.text("#now"), browser.text("#entity .fields")), (hash, String::new()));
    browser.leave();
    assert!(browser.console().iter().all(|entry| entry.contains("status of 403")));
}

fn links_and_back(browser: &Browser, soldier: &str) {
    browser.click(&format!("#entities tr[data-id='{soldier}']"));
    browser.press(RIGHT);
    let squad = field(browser, "soldier.squad").replace('#', "");
    let link = format!(".pairs a[data-id='{squad}']");
    // This is what a new tab opens.
    assert_eq!(browser.property(&link, "hash"), format!("#tick=8&id={squad}&list=soldier"));
    let is_left_to_the_browser = browser.property(
        &link,
        "dispatchEvent((() => {
           addEventListener('click', (it) => { window.wasTaken = it.defaultPrevented; it.preventDefault(); }, { once: true });
           return new MouseEvent('click', { ctrlKey: true, bubbles: true, cancelable: true });
         })()) || !window.wasTaken",
    );
    assert_eq!(is_left_to_the_browser, true);

    browser.click(&link);
    browser.press(RIGHT);
    let place = || (tick(browser), browser.property("#id", "value"));
    assert_eq!(place(), (9, json!(squad)));
    browser.wait_until("location.hash.startsWith('#tick=9')");
    browser.go("back");
    browser.wait_for("#entity h2", "Soldier");
    assert_eq!(place(), (8, json!(soldier)));
    browser.go("forward");
    browser.wait_for("#entity .fields", "members");
    assert_eq!(place(), (9, json!(squad)));
    browser.go("back");
    browser.wait_for("#entity h2", "Soldier");
}

fn the_list_and_the_inspector(browser: &Browser, other: &str) {
    browser.run("document.querySelector('#entity').scrollTop = 150");
    browser.press(RIGHT);
    assert_eq!(browser.property("#entity", "scrollTop"), 150);
    browser.click(&format!("#entities tr[data-id='{other}']"));
    assert_eq!(browser.property("#entity", "scrollTop"), 0);

    browser.click("#search input");
    browser.press(&format!("team = 1{ENTER}"));
    browser.click("#entities [aria-label='Next page']");
    let list = || {
        let [component, search] =
            ["#search select", "#search input"].map(|it| browser.property(it, "value"));
        json!([component, search, browser.text("#entities .range")])
    };
    let left = json!(["soldier", "team = 1", "101–150 of 150"]);
    assert_eq!(list(), left);
    browser.press("ee");
    assert_eq!(list(), left);
    browser.wait_until("location.hash.includes('list=soldier&find=team')");
    browser.reload();
    assert_eq!(list(), left);
}

fn mistyped_ticks(browser: &Browser) {
    for (typed, expected, said) in [
        ("1o", 9, "“1o” is no tick. This file has ticks 0 to 20."),
        ("21", 20, "There is no tick 21. This file has ticks 0 to 20."),
        ("5", 5, ""),
    ] {
        browser.click("#tick");
        browser.press(&format!("{typed}{ENTER}"));
        assert_eq!((tick(browser), &*browser.text("#said")), (expected, said));
    }
    browser.run("location.hash = '#tick=x5'");
    browser.wait_for("#said", "“x5” is no tick.");
}

fn a_lost_server(browser: &Browser, [one, other]: [&str; 2]) {
    browser.press(&format!("/{one}{ENTER}"));
    browser.wait_for("#summary", "born");
    browser.set_offline(true);
    browser.press(&format!("/{other}{ENTER}"));
    assert!(browser.text("#notices").contains("does not answer"));
    assert_eq!(browser.text("#summary, #entity"), format!("Waiting for #{other}…"));
    browser.set_offline(false);
    browser.wait_for("#entity h2", "Soldier");
    assert_eq!(browser.text("#notices"), "");
}
